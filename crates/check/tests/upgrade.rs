//! Each fault that an upgrade brings, beside its harmless look-alike.

use poolkeeper_check::{Options, Verdict};
use poolkeeper_kubelet::Version;
use tempfile::TempDir;

/// `id severity since` for each finding, and each row's cells from today on.
fn judge(target: u16, files: &[(&str, &str)]) -> (Vec<String>, Vec<String>) {
    let folder = TempDir::new().expect("a temporary folder");
    for (name, text) in files {
        std::fs::write(folder.path().join(name), text).expect("a file");
    }
    let options = Options { is_for_upgrade: true, ..Options::default() };
    let (report, upgrade) =
        poolkeeper_check::run_upgrade(&[folder.path().into()], Version { minor: target }, &options);
    assert_eq!(report.reading.failed, []);
    let findings = report.findings.iter().map(|found| {
        let since = found.finding.since.map_or("today".to_owned(), |version| version.to_string());
        format!("{} {:?} {since}", found.fault.id, found.finding.severity).to_lowercase()
    });
    let cell = |verdict: &Verdict| match verdict {
        Verdict::Reached => '-',
        Verdict::Fine => '.',
        Verdict::NotJudged => '?',
        Verdict::Warning => 'w',
        Verdict::Error => 'E',
    };
    let rows = upgrade
        .pools
        .iter()
        .map(|pool| [&pool.today].into_iter().chain(&pool.verdicts).map(cell).collect());
    (findings.collect(), rows.collect())
}

#[track_caller]
fn expect(target: u16, files: &[(&str, &str)], findings: &[&str], rows: &[&str]) {
    let (found, table) = judge(target, files);
    assert_eq!(
        (
            Vec::from_iter(found.iter().map(String::as_str)),
            Vec::from_iter(table.iter().map(String::as_str))
        ),
        (findings.to_vec(), rows.to_vec())
    );
}

fn gke(cluster: &str, pool: &str, mode: &str) -> String {
    format!(
        r#"resource "google_container_cluster" "c" {{
  location                 = "europe-west1"
  remove_default_node_pool = true
  {cluster}
}}
resource "google_container_node_pool" "p" {{
  cluster = google_container_cluster.c.id
  {pool}
  node_config {{
    linux_node_config {{ cgroup_mode = "CGROUP_MODE_{mode}" }}
  }}
}}
"#
    )
}

fn eks(version: &str, group: &str, rest: &str) -> String {
    format!(
        r#"resource "aws_eks_cluster" "c" {{
  name    = "c"
  version = {version}
}}
resource "aws_eks_node_group" "g" {{
  cluster_name = aws_eks_cluster.c.name
  {group}
}}
variable "unset" {{}}
{rest}
"#
    )
}

fn eks_with_template(version: &str, template: &str) -> String {
    let template = format!("resource \"aws_launch_template\" \"t\" {{\n{template}\n}}");
    eks(version, "launch_template { id = aws_launch_template.t.id }", &template)
}

fn user_data(script: &str) -> String {
    format!(
        "user_data = base64encode(<<EOT\nMIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=\"B\"\n\n\
        --B\nContent-Type: text/x-shellscript\n\n#!/bin/bash\n{script}\n--B--\nEOT\n)"
    )
}

fn kubeadm(format: &str, version: &str, flags: &str) -> String {
    format!(
        "apiVersion: kubeadm.k8s.io/{format}\nkind: ClusterConfiguration\nkubernetesVersion: {version}\n---\n\
        apiVersion: kubeadm.k8s.io/{format}\nkind: InitConfiguration\nnodeRegistration:\n  kubeletExtraArgs: {{{flags}}}\n"
    )
}

const ENDED_33: &str = "runtime/removed-in-version error 1.33";
const ENDED_35: &str = "runtime/removed-in-version error 1.35";
const AT_33: &str = "min_master_version = \"1.33\"";

#[test]
fn a_pool_moves_with_its_cluster_even_beside_a_workload() {
    let pod = "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\nspec: {containers: [{image: a}]}\n";
    let with = |mode| gke(AT_33, "", mode);
    expect(36, &[("main.tf", &with("V1")), ("pod.yaml", pod)], &[ENDED_35], &["..EE"]);
    expect(34, &[("main.tf", &with("V1"))], &[], &[".."]);
    expect(36, &[("main.tf", &with("V2"))], &[], &["...."]);
    let in_step = gke(AT_33, "version = \"1.33.5\"", "V2");
    expect(37, &[("main.tf", &in_step)], &[], &["....."]);
}

#[test]
fn a_pinned_pool_stays_until_the_skew_forces_it_on() {
    let pinned = eks("\"1.33\"", "version = \"1.32\"\nami_type = \"AL2_x86_64\"", "");
    expect(35, &[("main.tf", &pinned)], &["runtime/removed-in-version warning 1.33"], &[".www"]);
    let skew = "rollout/version-skew warning 1.36";
    expect(36, &[("main.tf", &pinned)], &[ENDED_33, skew], &[".EEEE"]);
}

#[test]
fn an_unknown_version_is_judged_at_the_target_in_place_of_todays_guess() {
    expect(35, &[("main.tf", &gke("", "", "V1"))], &[ENDED_35], &[".E"]);
    expect(34, &[("main.tf", &gke("", "", "V1"))], &[], &[".."]);
    let al2 = eks("var.unset", "ami_type = \"AL2_x86_64\"", "");
    expect(33, &[("main.tf", &al2)], &[ENDED_33], &[".E"]);
    expect(32, &[("main.tf", &al2)], &[], &[".."]);
    let flags = kubeadm("v1beta4", "stable", "pod-infra-container-image: a");
    expect(35, &[("a.yaml", &flags)], &["kubelet/flag-removed error 1.35"], &[".E"]);
    expect(34, &[("a.yaml", &flags)], &[], &[".."]);
}

#[test]
fn a_default_image_follows_the_platform_unless_the_group_keeps_it() {
    expect(34, &[("main.tf", &eks("\"1.32\"", "", ""))], &[], &["..."]);
    let kept = "runtime/removed-in-version warning 1.33";
    expect(33, &[("main.tf", &eks("\"1.29\"", "", ""))], &[kept], &["....w"]);
}

#[test]
fn an_image_that_is_written_out_is_pinned_and_one_built_from_the_version_is_not() {
    let with = |version: &str| {
        let path = format!(
            "/aws/service/eks/optimized-ami/{version}/amazon-linux-2023/x86_64/standard/recommended/image_id"
        );
        let script = user_data("nodeadm init");
        eks_with_template("\"1.32\"", &format!("image_id = \"resolve:ssm:{path}\"\n{script}"))
    };
    expect(36, &[("main.tf", &with("1.32"))], &["rollout/version-skew warning 1.36"], &["....w"]);
    expect(36, &[("main.tf", &with("${aws_eks_cluster.c.version}"))], &[], &["....."]);
    let by_id = eks_with_template(
        "\"1.32\"",
        &format!("image_id = \"ami-0a1\"\n{}", user_data("nodeadm init")),
    );
    expect(33, &[("main.tf", &by_id)], &["input/not-checked warning 1.33"], &[".?"]);
    let release = eks("\"1.32\"", "version = \"1.32\"\nrelease_version = \"1.32.3-20250501\"", "");
    expect(33, &[("main.tf", &release)], &[ENDED_33], &[".E"]);
}

#[test]
fn a_modules_pinned_release_counts_unless_it_takes_the_latest() {
    let call = |more: &str| {
        format!(
            r#"module "eks" {{
  source             = "terraform-aws-modules/eks/aws"
  version            = "~> 21.0"
  name               = "shop"
  kubernetes_version = "1.32"
  addons             = {{ vpc-cni = {{ before_compute = true }} }}
  eks_managed_node_groups = {{ web = {{ ami_release_version = "1.32.3-20250501", {more} }} }}
}}
"#
        )
    };
    expect(
        33,
        &[("main.tf", &call("use_latest_ami_release_version = false"))],
        &[ENDED_33],
        &[".E"],
    );
    expect(33, &[("main.tf", &call(""))], &[], &[".."]);
}

#[test]
fn each_flag_and_gate_is_reported_once_at_the_version_that_removes_it() {
    let flags =
        "cloud-config: a, feature-gates: 'CPUManager=true,DevicePluginCDIDevices=true', v: '2'";
    let findings = [
        "kubelet/feature-gate-invalid error 1.33",
        "kubelet/flag-removed error 1.34",
        "kubelet/feature-gate-invalid error 1.34",
    ];
    expect(36, &[("a.yaml", &kubeadm("v1beta3", "v1.31.2", flags))], &findings, &["..EEEE"]);
    let today = kubeadm("v1beta3", "v1.34.0", "cloud-config: a");
    expect(35, &[("a.yaml", &today)], &["kubelet/flag-removed error today"], &["EE"]);
}

#[test]
fn kubeadm_drops_its_own_flag_and_an_old_format() {
    let flag = "--pod-infra-container-image=a";
    let own = format!("KUBELET_KUBEADM_ARGS=\"{flag}\"\n");
    expect(35, &[("kubeadm-flags.env", &own)], &["kubelet/flag-removed warning 1.35"], &[".w"]);
    let users = format!("KUBELET_EXTRA_ARGS=\"{flag}\"\n");
    expect(35, &[("kubelet", &users)], &["kubelet/flag-removed error 1.35"], &[".E"]);
    let file = |format| {
        format!(
            "apiVersion: kubeadm.k8s.io/{format}\nkind: ClusterConfiguration\nkubernetesVersion: v1.35.0\n"
        )
    };
    expect(37, &[("a.yaml", &file("v1beta3"))], &["join/config-invalid error 1.37"], &["..E"]);
    expect(37, &[("a.yaml", &file("v1beta4"))], &[], &["..."]);
}

#[test]
fn only_what_containerd_2_lacks_and_the_file_really_uses_is_reported() {
    let cri = "plugins.\"io.containerd.grpc.v1.cri\"";
    let harmless = format!(
        "[{cri}]\n  systemd_cgroup = false\n[{cri}.containerd.default_runtime]\n  runtime_type = \"\"\n  runtime_root = \"\"\n\
        [{cri}.registry.mirrors.\"docker.io\"]\n[plugins.\"io.containerd.runtime.v1.linux\"]\n  shim = \"containerd-shim\"\n\
        [plugins.\"io.containerd.snapshotter.v1.aufs\"]\n# runtime_type = \"io.containerd.runc.v1\"\n"
    );
    expect(37, &[("config.toml", &harmless)], &[], &[".."]);
    let runtime = |name| {
        format!("[{cri}.containerd.runtimes.{name}]\n  runtime_type = \"io.containerd.runc.v1\"")
    };
    expect(35, &[("config.toml", &runtime("runc"))], &[], &[".."]);
    expect(
        36,
        &[("config.toml", &runtime("runc"))],
        &["runtime/removed-in-version warning 1.36"],
        &[".w"],
    );
    let on_eks = |text: &str| eks_with_template("\"1.32\"", &user_data(text));
    expect(33, &[("main.tf", &on_eks(&runtime("runc")))], &[ENDED_33], &[".E"]);
    expect(
        33,
        &[("main.tf", &on_eks(&runtime("other")))],
        &["runtime/removed-in-version warning 1.33"],
        &[".w"],
    );
    expect(33, &[("main.tf", &on_eks(&harmless))], &[], &[".."]);
}

fn cluster_api(version: &str, template: &str) -> String {
    let pool = |name: &str| {
        format!(
            "apiVersion: cluster.x-k8s.io/v1beta1\nkind: MachineDeployment\nmetadata: {{name: {name}}}\nspec:\n  template:\n    spec:\n      \
            version: {version}\n      bootstrap: {{configRef: {{kind: KubeadmConfigTemplate, name: {name}}}}}\n---\n\
            apiVersion: bootstrap.cluster.x-k8s.io/v1beta1\nkind: KubeadmConfigTemplate\nmetadata: {{name: {name}}}\nspec:\n  template:\n    spec:\n"
        )
    };
    format!("{}      {template}\n---\n{}      files: []\n", pool("a"), pool("b"))
}

#[test]
fn a_template_counts_for_its_own_pool_and_cgroup_v1_can_be_allowed() {
    let flag = "joinConfiguration: {nodeRegistration: {kubeletExtraArgs: {cloud-config: a}}}";
    expect(
        34,
        &[("a.yaml", &cluster_api("v1.32.1", flag))],
        &["kubelet/flag-removed error 1.34"],
        &["..E", "..."],
    );
    let command = |arguments| {
        format!(
            "preKubeadmCommands: ['grubby {arguments}=systemd.unified_cgroup_hierarchy=0 && reboot']"
        )
    };
    let refused = "kubelet/cgroup-v1-unsupported error 1.35";
    expect(
        35,
        &[("a.yaml", &cluster_api("v1.33.1", &command("--args")))],
        &[refused],
        &["..E", "..."],
    );
    expect(
        35,
        &[("a.yaml", &cluster_api("v1.34.1", &command("--remove-args")))],
        &[],
        &["..", ".."],
    );
    let allowed = format!(
        "{}\n      {}",
        command("--args"),
        flag.replace("cloud-config: a", "fail-cgroupv1: 'false'")
    );
    expect(35, &[("a.yaml", &cluster_api("v1.34.1", &allowed))], &[], &["..", ".."]);
}

#[test]
fn a_class_that_patches_flags_by_version_is_not_judged_by_todays() {
    let class = |condition: &str| {
        format!(
            r#"apiVersion: cluster.x-k8s.io/v1beta1
kind: Cluster
metadata: {{name: c}}
spec: {{topology: {{class: k, version: v1.33.1, workers: {{machineDeployments: [{{class: w, name: a}}]}}}}}}
---
apiVersion: cluster.x-k8s.io/v1beta1
kind: ClusterClass
metadata: {{name: k}}
spec:
  workers: {{machineDeployments: [{{class: w, template: {{bootstrap: {{ref: {{kind: KubeadmConfigTemplate, name: t}}}}}}}}]}}
  patches:
    - name: p
      {condition}
      definitions:
        - selector:
            apiVersion: bootstrap.cluster.x-k8s.io/v1beta1
            kind: KubeadmConfigTemplate
            matchResources: {{machineDeploymentClass: {{names: [w]}}}}
          jsonPatches: [{{op: add, path: /spec/template/spec/joinConfiguration/nodeRegistration/kubeletExtraArgs/cloud-config, value: a}}]
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta1
kind: KubeadmConfigTemplate
metadata: {{name: t}}
spec: {{template: {{spec: {{joinConfiguration: {{nodeRegistration: {{kubeletExtraArgs: {{v: "2"}}}}}}}}}}}}
"#
        )
    };
    expect(34, &[("a.yaml", &class(""))], &["kubelet/flag-removed error 1.34"], &[".E"]);
    let by_version =
        class(r#"enabledIf: '{{ semverCompare "<1.34" .builtin.machineDeployment.version }}'"#);
    expect(34, &[("a.yaml", &by_version)], &["input/not-checked warning 1.34"], &[".?"]);
}

fn karpenter(alias: &str) -> String {
    format!(
        "apiVersion: karpenter.sh/v1\nkind: NodePool\nmetadata: {{name: p}}\nspec:\n  template:\n    spec:\n      \
        nodeClassRef: {{group: karpenter.k8s.aws, kind: EC2NodeClass, name: c}}\n---\n\
        apiVersion: karpenter.k8s.aws/v1\nkind: EC2NodeClass\nmetadata: {{name: c}}\nspec:\n  amiSelectorTerms: [{{alias: {alias}}}]\n"
    )
}

#[test]
fn karpenter_and_its_pinned_alias_must_be_recent_enough() {
    let outdated = "scale/autoscaler-outdated warning 1.34";
    let chart = |version| {
        format!(
            "resource \"helm_release\" \"k\" {{\nchart = \"karpenter\"\nversion = \"{version}\"\n}}"
        )
    };
    let latest = karpenter("al2023@latest");
    for (version, findings, row) in
        [("1.5.3", &[outdated][..], "..ww"), ("1.10.0", &[], "...."), ("~> 1.0", &[], "....")]
    {
        let cluster = eks("\"1.32\"", "", &chart(version));
        expect(35, &[("main.tf", &cluster), ("k.yaml", &latest)], findings, &["....", row]);
    }
    let flux = "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: k}\nspec: {chart: {spec: {chart: karpenter, version: 1.5.0}}}\n";
    expect(34, &[("flux.yaml", flux), ("k.yaml", &latest)], &[outdated], &[".w"]);
    expect(33, &[("k.yaml", &karpenter("al2023@v20250203"))], &[ENDED_33], &[".E"]);
    expect(33, &[("k.yaml", &karpenter("al2023@v20250715"))], &[], &[".."]);
    expect(33, &[("k.yaml", &karpenter("al2@latest"))], &[ENDED_33], &[".E"]);
}

#[test]
fn a_node_class_in_a_file_counts_once_for_the_pool_of_a_cluster_in_terraform() {
    let data = "  userData: |\n    apiVersion: node.eks.aws/v1alpha1\n    kind: NodeConfig\n    spec:\n      \
        kubelet: {flags: [--cloud-config=a]}\n      containerd:\n        config: |\n          snapshotter = \"aufs\"\n";
    let files =
        [("main.tf", &*eks("\"1.32\"", "", "")), ("k.yaml", &(karpenter("al2023@latest") + data))];
    expect(34, &files, &[ENDED_33, "kubelet/flag-removed error 1.34"], &["...", ".EE"]);
}

fn aks(version: &str, pool: &str) -> String {
    format!(
        r#"resource "azurerm_subnet" "s" {{
  address_prefixes = ["10.1.0.0/26"]
}}
resource "azurerm_kubernetes_cluster" "c" {{
  kubernetes_version = {version}
  default_node_pool {{
    vnet_subnet_id = azurerm_subnet.s.id
    {pool}
  }}
  network_profile {{
    network_plugin      = "azure"
    network_plugin_mode = "overlay"
  }}
}}
variable "unset" {{}}
"#
    )
}

#[test]
fn aks_ends_a_versioned_sku_and_needs_more_room_from_1_32() {
    let ended = "runtime/removed-in-version error 1.37";
    expect(37, &[("main.tf", &aks("\"1.35\"", "os_sku = \"Ubuntu2204\""))], &[ended], &["..E"]);
    expect(37, &[("main.tf", &aks("var.unset", "os_sku = \"Ubuntu2204\""))], &[ended], &[".E"]);
    expect(37, &[("main.tf", &aks("\"1.34\"", "os_sku = \"Ubuntu\""))], &[], &["...."]);
    expect(
        37,
        &[("main.tf", &aks("\"1.36\"", "os_sku = var.unset"))],
        &["input/not-checked warning 1.37"],
        &[".?"],
    );
    let short = "rollout/no-surge-room warning 1.32";
    expect(32, &[("main.tf", &aks("\"1.30\"", "node_count = 56"))], &[short], &["..w"]);
    expect(32, &[("main.tf", &aks("\"1.30\"", "node_count = 50"))], &[], &["..."]);
}

#[test]
fn a_target_that_cannot_be_judged_is_never_an_all_clear() {
    let files = [("main.tf", &*gke("min_master_version = \"1.36\"", "", "V2"))];
    expect(35, &files, &["input/not-checked warning 1.35"], &[".-"]);
    expect(36, &files, &[], &[".-"]);
    expect(60, &files, &["input/not-checked warning 1.60"], &["..?"]);
    let foreign = "resource \"digitalocean_kubernetes_node_pool\" \"p\" {}";
    expect(
        37,
        &[files[0], ("other.tf", foreign)],
        &["input/not-checked warning today"],
        &["..", "??"],
    );
}

#[test]
fn an_ignored_finding_does_not_count_in_the_table() {
    let ignored = gke(AT_33, "# poolkeeper:ignore runtime/removed-in-version it goes first", "V1");
    expect(35, &[("main.tf", &ignored)], &[], &["..."]);
}

const UNJUDGED_35: &str = "input/not-checked warning 1.35";

#[test]
fn an_unknown_setting_leaves_a_pool_unjudged_from_the_version_where_it_matters() {
    let mode = gke(AT_33, "", "${var.unset}") + "variable \"unset\" {}";
    expect(35, &[("main.tf", &mode)], &[UNJUDGED_35], &["..?"]);
    expect(34, &[("main.tf", &mode)], &[], &[".."]);
    let with = |data: &str| eks_with_template("\"1.34\"", data);
    for data in
        ["user_data = var.unset", "user_data = filebase64(\"gone\")", &user_data("${var.unset}")]
    {
        expect(35, &[("main.tf", &with(data))], &[UNJUDGED_35], &[".?"]);
    }
    expect(35, &[("main.tf", &with(&user_data("echo ${var.unset}")))], &[], &[".."]);
}

#[test]
fn a_pinned_bottlerocket_release_is_not_judged() {
    let with = |more| eks("\"1.34\"", &format!("ami_type = \"BOTTLEROCKET_x86_64\"\n{more}"), "");
    for release in
        ["release_version = \"1.14.1-842c7134\"", "release_version = \"1.30.0-20ab12cd\""]
    {
        expect(35, &[("main.tf", &with(release))], &[UNJUDGED_35], &[".?"]);
    }
    expect(35, &[("main.tf", &with(""))], &[], &[".."]);
}

#[test]
fn a_containerd_file_that_does_not_parse_is_not_judged_unless_it_is_a_template() {
    let with = |line| format!("[plugins.\"io.containerd.grpc.v1.cri\"]\n{line}\n");
    expect(
        36,
        &[("config.toml", &with("[plugins"))],
        &["input/not-checked warning today"],
        &["??"],
    );
    expect(36, &[("config.toml", &with("sandbox_image = {{ image }}"))], &[], &[".."]);
}

fn eksctl(version: &str, rest: &str) -> String {
    format!(
        "apiVersion: eksctl.io/v1alpha5\nkind: ClusterConfig\nmetadata: {{name: c, version: \"{version}\"}}\n{rest}\n"
    )
}

#[test]
fn only_an_old_managed_eksctl_group_keeps_amazon_linux_2() {
    let (managed, kept) =
        ("managedNodeGroups: [{name: a}]", "runtime/removed-in-version warning 1.33");
    expect(33, &[("c.yaml", &eksctl("1.29", managed))], &[kept], &["....w"]);
    expect(33, &[("c.yaml", &eksctl("1.30", managed))], &[], &["...."]);
    expect(33, &[("c.yaml", &eksctl("1.29", "nodeGroups: [{name: a}]"))], &[], &["....."]);
}

#[test]
fn kubelet_settings_count_for_their_own_pool_and_not_for_its_namesake() {
    let group = |more| eksctl("1.31", &format!("nodeGroups:\n- name: a\n  {more}"));
    let gate = group("kubeletExtraConfig: {featureGates: {SizeMemoryBackedVolumes: false}}");
    let locked = "kubelet/feature-gate-invalid error 1.32";
    expect(32, &[("a.yaml", &gate), ("b.yaml", &group(""))], &[locked], &[".E", ".."]);

    let objects = karpenter("al2023@latest") + "  kubelet: {maxPods: 20}\n";
    let apply = |(at, text)| {
        format!("resource \"kubectl_manifest\" \"m{at}\" {{\nyaml_body = <<EOT\n{text}EOT\n}}\n")
    };
    let applied = String::from_iter(objects.split("---\n").enumerate().map(apply));
    expect(35, &[("main.tf", &eks("\"1.34\"", "", &applied))], &[], &["..", ".."]);
    expect(35, &[("k.yaml", &objects)], &[], &[".."]);
}

#[test]
fn a_pool_that_its_platform_upgrades_is_not_pinned() {
    let skew = ["rollout/version-skew warning 1.35"];
    let channel = format!("{AT_33}\nrelease_channel {{ channel = \"REGULAR\" }}");
    let pool = |is_on| format!("version = \"1.32.1\"\nmanagement {{ auto_upgrade = {is_on} }}");
    expect(35, &[("main.tf", &gke(AT_33, &pool(true), "V2"))], &[], &["...."]);
    expect(35, &[("main.tf", &gke(&channel, "version = \"1.32.1\"", "V2"))], &[], &["...."]);
    expect(35, &[("main.tf", &gke(AT_33, &pool(false), "V2"))], &skew, &["...w"]);
    let with = |channel| {
        let cluster = format!("\"1.32\"\nautomatic_upgrade_channel = \"{channel}\"");
        aks(&cluster, "orchestrator_version = \"1.31\"")
    };
    expect(35, &[("main.tf", &with("stable"))], &[], &["....."]);
    expect(35, &[("main.tf", &with("patch"))], &skew, &["....w"]);
}

#[test]
fn a_cluster_on_fargate_alone_needs_no_pool() {
    let fargate = "fargateProfiles: [{name: a}]";
    expect(35, &[("c.yaml", &eksctl("1.34", fargate))], &[], &[".."]);
    let with_karpenter = format!("{fargate}\nkarpenter: {{version: 1.10.0}}");
    for rest in ["", &with_karpenter] {
        expect(35, &[("c.yaml", &eksctl("1.34", rest))], &[UNJUDGED_35], &[".?"]);
    }
}

#[test]
fn a_beta_node_class_has_the_latest_image_of_its_family() {
    let findings = |family| {
        let objects = karpenter("a").replace("/v1\n", "/v1beta1\n");
        let objects =
            objects.replace("amiSelectorTerms: [{alias: a}]", &format!("amiFamily: {family}"));
        judge(33, &[("k.yaml", &objects)]).0
    };
    let outdated = "scale/autoscaler-outdated warning 1.33";
    assert_eq!(findings("AL2023"), [outdated]);
    assert!(findings("AL2").iter().any(|found| found == ENDED_33));
    assert!(findings("Custom").iter().any(|found| found.starts_with("input/not-checked")));
}

#[test]
fn a_cluster_api_image_moves_with_a_pool_that_is_at_its_control_planes_version() {
    let findings = |control_plane: &str| {
        let objects = format!(
            "apiVersion: cluster.x-k8s.io/v1beta1
kind: Cluster
metadata: {{name: c}}
spec: {{controlPlaneRef: {{kind: KubeadmControlPlane, name: p}}}}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta1
kind: KubeadmControlPlane
metadata: {{name: p}}
spec: {{version: {control_plane}}}
---
apiVersion: cluster.x-k8s.io/v1beta1
kind: MachineDeployment
metadata: {{name: a}}
spec:
  clusterName: c
  template:
    spec:
      version: v1.32.3
      bootstrap: {{configRef: {{kind: KubeadmConfigTemplate, name: t}}}}
      infrastructureRef: {{kind: VSphereMachineTemplate, name: m}}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta1
kind: KubeadmConfigTemplate
metadata: {{name: t}}
spec: {{template: {{spec: {{files: []}}}}}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: VSphereMachineTemplate
metadata: {{name: m}}
spec: {{template: {{spec: {{template: ubuntu-2204-kube-v1.32.3}}}}}}
"
        );
        judge(34, &[("c.yaml", &objects)]).0
    };
    assert_eq!(findings("v1.32.3"), [""; 0]);
    assert!(findings("v1.33.0").iter().any(|found| found.starts_with("rollout/version-skew")));
}

#[test]
fn karpenters_release_is_found_in_each_list_of_charts() {
    let sources = [
        (
            "Chart.yaml",
            "apiVersion: v2\nname: k\ndependencies: [{name: karpenter, version: 1.5.0}]\n",
        ),
        ("kustomization.yaml", "helmCharts: [{name: karpenter, version: 1.5.0}]\n"),
        (
            "flux.yaml",
            "apiVersion: source.toolkit.fluxcd.io/v1\nkind: OCIRepository\nspec: {url: 'oci://a/karpenter', ref: {tag: 1.5.0}}\n",
        ),
        (
            "addons.tf",
            "module \"a\" {\nsource = \"aws-ia/eks-blueprints-addons/aws\"\nenable_karpenter = true\nkarpenter = { chart_version = \"1.5.0\" }\n}\n",
        ),
    ];
    let (cluster, pool) = (eks("\"1.33\"", "", ""), karpenter("al2023@latest"));
    for (name, text) in sources {
        let findings =
            |text| judge(34, &[("main.tf", &cluster), ("k.yaml", &pool), (name, text)]).0;
        let other = text
            .replace("karpenter,", "karpenter-crd,")
            .replace("karpenter'", "karpenter-crd'")
            .replace("true", "false");
        assert_eq!(findings(text), ["scale/autoscaler-outdated warning 1.34"], "{name}");
        assert_eq!(findings(&other), [""; 0], "{name}");
    }
}

#[test]
fn a_modules_own_default_image_is_certain_to_stay() {
    let call = r#"module "eks" {
  source                   = "terraform-aws-modules/eks/aws"
  version                  = "~> 20.0"
  cluster_version          = "1.32"
  self_managed_node_groups = { a = {} }
}
"#;
    expect(33, &[("main.tf", call)], &[ENDED_33], &[".E"]);
}
