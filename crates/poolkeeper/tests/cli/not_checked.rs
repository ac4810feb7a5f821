//! Status 0 means that every pool that was seen was judged.

use crate::harness::{NONE, Run, folder_with, run, run_in};

const POD: &str =
    "apiVersion: v1\nkind: Pod\nmetadata: {name: web}\nspec: {containers: [{image: nginx}]}\n";
const NODE_POOL: &str = "apiVersion: karpenter.sh/v1\nkind: NodePool\nmetadata:\n  name: spot\n";

fn beside_a_pod(args: &str, files: &[(&str, &str)]) -> Run {
    run(args, &[files, &[("web.yaml", POD)]].concat())
}

/// The locations of the warnings, which must be the only findings and must decide the status.
#[track_caller]
fn unchecked(args: &str, files: &[(&str, &str)]) -> Vec<String> {
    let run = beside_a_pod(&format!("check --format json {args}"), files);
    assert!(run.findings().iter().all(|found| found == "input/not-checked warning"), "{run:?}");
    assert_eq!(run.status, i32::from(!run.findings().is_empty()), "{run:?}");
    run.rows("findings", &["location/path", "location/line"])
}

#[test]
fn a_pool_of_another_platform_is_a_warning_at_its_line() {
    let plan = r#"{"format_version": "1.2", "terraform_version": "1.9.0", "resource_changes": [
        {"address": "a.b", "type": "scaleway_k8s_pool", "change": {"actions": ["create"]}}]}"#;
    let applied =
        format!("resource \"kubectl_manifest\" \"p\" {{\n yaml_body = <<E\n{NODE_POOL}E\n}}");
    let encoded = r#"resource "kubectl_manifest" "p" {
        yaml_body = jsonencode({ apiVersion = "karpenter.sh/v1", kind = "NodePool" })
    }"#;
    let group = |tag: &str| {
        format!("resource \"aws_autoscaling_group\" \"g\" {{\n tag {{ key = \"{tag}\" }}\n}}")
    };
    let window = r#"resource "azapi_resource" "w" {
        type = "Microsoft.ContainerService/managedClusters/maintenanceConfigurations@2024-02-01"
    }"#;
    let in_a_known_pool = "apiVersion: machine.openshift.io/v1beta1\nkind: MachineSet\n---\n\
        apiVersion: machineconfiguration.openshift.io/v1\nkind: MachineConfigPool\nmetadata: {name: worker, uid: u}\n\
        status: {machineCount: 0}";
    for (name, text, line) in [
        ("a.yaml", NODE_POOL, 4),
        ("a.yaml", "{apiVersion: karpenter.sh/v1, kind: NodePool}", 1),
        ("a.yaml", &format!("{{{{- if .Values.spot }}}}\n{NODE_POOL}{{{{- end }}}}"), 3),
        ("a.yaml", "apiVersion: karpenter.k8s.aws/v1\nkind: EC2NodeClass", 1),
        ("a.yaml", "Resources:\n  A:\n    Type: AWS::EKS::Nodegroup\n", 3),
        ("a.bicep", "resource a 'Microsoft.ContainerService/managedClusters@2024-02-01' = {}", 1),
        ("a.json", plan, 2),
        (
            "a.tf",
            "resource \"scaleway_k8s_cluster\" \"c\" {}\nresource \"scaleway_k8s_pool\" \"g\" { count = 2 }",
            2,
        ),
        ("a.tf", "resource \"azurerm_kubernetes_cluster\" \"c\" {}", 1),
        ("a.tf", &applied, 1),
        ("a.tf", encoded, 1),
        ("a.tf", &group("kubernetes.io/cluster/${aws_vpc.main.id}"), 1),
        ("a.yaml.tftpl", &format!("{NODE_POOL}spec: ${{spec}}"), 2),
        ("a.yaml", "Resources:\n  A:\n    Type: AWS::EKS::Nodegroup # spot\n", 3),
        ("a.json", r#"{"Resources":{"A":{"Type":"AWS::EKS::Nodegroup","Properties":{}}}}"#, 1),
        ("a.yaml", "apiVersion: cloud.google.com/v1\nkind: ComputeClass", 1),
        ("a.yaml", "apiVersion: machine.openshift.io/v1beta1\nkind: MachineSet", 1),
        (
            "a.yaml",
            "apiVersion: infrastructure.cluster.x-k8s.io/v1beta2\nkind: AWSManagedMachinePool",
            1,
        ),
    ] {
        assert_eq!(unchecked("", &[(name, text)]), [format!("{name} {line}")], "{text}");
    }
    for (name, text) in [
        ("a.yaml", "apiVersion: kafka.strimzi.io/v1\nkind: KafkaNodePool"),
        ("a.tf", "resource \"aws_eks_node_group\" \"g\" { count = 0 }"),
        ("a.tf", &group("Name")),
        ("a.tf", window),
        ("a.yaml", in_a_known_pool),
        ("a.yaml.j2", "kind: Secret\ndata: {{ data }}"),
        ("a.tf", "resource \"kubectl_manifest\" \"p\" { yaml_body = \"kind: Secret\" }"),
    ] {
        assert_eq!(unchecked("", &[(name, text)]), NONE, "{text}");
    }
}

#[test]
fn an_unchecked_pool_shows_in_sarif_and_can_be_ignored() {
    let sarif = beside_a_pod("check --format sarif", &[("a.yaml", NODE_POOL)]).json();
    assert_eq!(sarif["runs"][0]["results"][0]["ruleId"], "input/not-checked");
    let excused = format!("# poolkeeper:ignore input/not-checked tried in staging\n{NODE_POOL}");
    assert_eq!(run("check", &[("a.yaml", excused)]).status, 0);
    assert_eq!(beside_a_pod("check --fail-on error", &[("a.yaml", NODE_POOL)]).status, 0);
    assert_eq!(run("check --fail-on error", &[("a.yaml", NODE_POOL)]).status, 2);
}

#[test]
fn a_module_that_is_not_on_disk_is_a_warning_only_if_it_makes_pools() {
    let call = |source| format!("module \"m\" {{\n source = \"{source}\"\n}}\n");
    let (cluster, network) = (call("example/gke/google"), call("example/network/google"));
    assert_eq!(unchecked("", &[("main.tf", &cluster)]), ["main.tf 1"]);
    let pools = run("pools", &[("main.tf", &cluster)]);
    assert!(pools.status == 2 && pools.stderr.contains("`terraform get`"), "{pools:?}");
    let other = beside_a_pod("check", &[("main.tf", &network)]);
    assert!(other.status == 0 && other.stdout.contains("note: module \"m\""), "{other:?}");
}

#[test]
fn a_file_that_cannot_be_read_fails_the_run_beside_readable_ones() {
    let broken = format!("{NODE_POOL}spec: [");
    for (name, text) in
        [("a.yaml", "kind:\0\0\0\u{1}\0"), ("a.yaml", &broken), ("terragrunt.hcl", "inputs = {")]
    {
        let run = beside_a_pod("check", &[(name, text)]);
        assert!(run.status == 2 && run.stderr.contains(name), "{run:?}");
    }
    assert_eq!(
        unchecked("", &[("._web.yaml", "\0\u{5}\u{16}\u{7}\0"), ("tool", "\u{7f}ELF\0\0\0")]),
        NONE
    );
}

#[cfg(unix)]
#[test]
fn a_dead_link_and_a_named_pipe_fail_the_run_at_once() {
    let call = "module \"m\" {\n source = \"example/network/google\"\n}\n";
    let folder = folder_with(&[("web.yaml", POD), ("main.tf", call), (".terraform/modules/x", "")]);
    std::os::unix::fs::symlink("gone", folder.path().join("pool.yaml")).unwrap();
    let pipe = folder.path().join(".terraform/modules/modules.json");
    assert!(std::process::Command::new("mkfifo").arg(pipe).status().unwrap().success());
    let run = run_in(folder.path(), "check");
    assert_eq!(run.status, 2);
    assert!(
        run.stderr.contains("pool.yaml") && run.stderr.contains("not a regular file"),
        "{run:?}"
    );
}

#[test]
fn an_encrypted_file_is_named_and_only_terraform_needs_it_unlocked() {
    let cluster = b"resource \"google_container_cluster\" \"c\" {\n  initial_node_count = 1\n}\n";
    let locked = b"\0GITCRYPT\0\x8f\x01\xfe";
    for (name, status) in [("secrets/prod.yaml", 0), ("secrets.tf", 2)] {
        let run = run("check", &[("main.tf", &cluster[..]), (name, &locked[..])]);
        let said = format!("{}{}", run.stdout, run.stderr);
        assert!(run.status == status && said.contains("git-crypt unlock"), "{run:?}");
    }
}

#[test]
fn settings_from_a_file_beside_the_root_module_are_read_or_warned_of() {
    let pool = r#"locals {
  sizes = yamldecode(file("../sizes.yaml"))
}
resource "google_container_node_pool" "web" {
  autoscaling {
    min_node_count = local.sizes.least
    max_node_count = 3
  }
}
"#;
    let mut files = vec![("infra/main.tf", pool), ("sizes.yaml", "least: 9\n")];
    assert_eq!(run("check infra -o json", &files).findings(), ["input/not-checked warning"]);
    files.push((".git/HEAD", "ref: refs/heads/main\n"));
    assert_eq!(run("check infra -o json", &files).findings(), ["scale/bounds-invalid error"]);
}

#[test]
fn a_variable_in_a_script_does_not_make_a_broken_file_a_template() {
    let config = "apiVersion: eksctl.io/v1alpha5\nkind: ClusterConfig\nmetadata:\n  name: shop\n\
        nodeGroups:\n- name: web\n\tminSize: 1\n  preBootstrapCommands:\n  - echo ${HOME}\n";
    let broken = run("check", &[("shop.yaml", config)]);
    assert!(broken.status == 2 && broken.stderr.contains("not valid YAML"), "{broken:?}");
    let template = config.replace("\tminSize: 1", "%{ if big }\n  minSize: 9\n%{ endif }");
    let findings = run("check -o json", &[("shop.yaml", template)]).findings();
    assert_eq!(findings, ["input/not-checked warning"]);
}

#[test]
fn our_own_node_config_is_sent_to_rollout_plan() {
    let files = [
        ("config.yaml", crate::harness::example("rollout/soft-eviction.yaml")),
        ("main.tf", crate::harness::example("pool-scopes/main.tf")),
    ];
    let (beside, alone) = (run("check -o json", &files), run("check config.yaml", &files));
    assert!(beside.json()["blind_spots"].to_string().contains("rollout plan -f"), "{beside:?}");
    assert!(alone.status == 2 && alone.stderr.contains("rollout plan -f"), "{alone:?}");
}
