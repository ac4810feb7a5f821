//! Kubelet settings in the places where people keep them.

use crate::check_kubelet::HEADER;
use crate::harness::{NONE, Run, as_saved, run};

const INVALID: &str = "kubelet/config-invalid error";
const DOUBTFUL: &str = "kubelet/config-invalid warning";
const IGNORED: &str = "kubelet/setting-ignored warning";
const SOFT: &str = "evictionSoft: {pid.available: 5%}";
const GRACE: &str = "evictionSoftGracePeriod: {pid.available: 1m}";

fn config(settings: &str) -> String {
    format!("{HEADER}{settings}\n")
}

fn check(files: &[(&str, String)]) -> Run {
    run("check --format json --kubelet-version 1.34", files)
}

fn places(run: &Run) -> Vec<String> {
    run.rows("findings", &["id", "location/path", "location/line"])
}

fn indented(text: &str, depth: usize) -> String {
    text.lines().map(|line| format!("{:depth$}{line}\n", "")).collect()
}

#[test]
fn drop_ins_are_judged_with_their_main_file_and_alone_as_fragments() {
    let main = ("var/lib/kubelet/config.yaml", config(""));
    let soft = ("etc/kubernetes/kubelet.conf.d/10-soft.conf", config(SOFT));
    let grace = ("etc/kubernetes/kubelet.conf.d/more/grace.conf", config(GRACE));
    assert_eq!(check(&[main.clone(), soft.clone()]).findings(), [INVALID]);
    assert_eq!(check(&[main, soft.clone(), grace]).findings(), NONE);
    assert_eq!(check(&[soft]).findings(), [DOUBTFUL]);
    assert_eq!(check(&[("20-pods.conf", config("maxPods: -1"))]).findings(), [INVALID]);
}

#[test]
fn drop_ins_apply_in_order_of_name_and_only_if_they_end_in_conf() {
    let files = |late: &str, early: &str| {
        [
            ("config.yaml", config("")),
            ("kubelet.conf.d/9-b.conf", config(late)),
            ("kubelet.conf.d/10-a.conf", config(early)),
        ]
    };
    assert_eq!(check(&files("maxPods: 9", "maxPods: -1")).findings(), NONE);
    assert_eq!(check(&files("maxPods: -1", "maxPods: 9")).findings(), [INVALID]);
    let overlooked =
        [("config.yaml", config("")), ("kubelet.conf.d/pods.yaml", config("maxPods: -1"))];
    assert_eq!(check(&overlooked).findings(), [IGNORED]);
}

#[test]
fn the_files_of_two_nodes_are_not_mixed() {
    let run = check(&[
        ("a/var/lib/kubelet/config.yaml", config(SOFT)),
        ("a/etc/kubelet.conf.d/10-grace.conf", config(GRACE)),
        ("b/var/lib/kubelet/config.yaml", config(SOFT)),
    ]);
    assert_eq!(places(&run), ["kubelet/config-invalid b/var/lib/kubelet/config.yaml 3"]);
}

#[test]
fn layers_can_be_given_on_the_command_line() {
    let files = [("config.yaml", config(SOFT)), ("extra/grace.conf", config(GRACE))];
    let findings =
        |args: &str| run(&format!("check config.yaml --format json {args}"), &files).findings();
    assert_eq!(findings(""), [INVALID]);
    assert_eq!(findings("--config-dir extra"), NONE);
    assert_eq!(findings("--config-dir extra --as kubelet-config"), NONE);
    assert_eq!(findings("--kubelet-flags --eviction-soft-grace-period=pid.available=1m"), NONE);
}

#[test]
fn flags_are_read_from_units_and_their_variables() {
    let unit = "[Service]\n# a comment\nEnvironment=\"KUBELET_CONFIG_ARGS=--config=/c --max-pods=-1\"\n\
        ExecStart=/usr/bin/kubelet $KUBELET_CONFIG_ARGS \\\n  $KUBELET_KUBEADM_ARGS $KUBELET_EXTRA_ARGS\n";
    let files = [
        ("etc/systemd/system/kubelet.service.d/10-kubeadm.conf", unit.to_owned()),
        ("var/lib/kubelet/config.yaml", config("")),
        (
            "var/lib/kubelet/kubeadm-flags.env",
            "KUBELET_KUBEADM_ARGS=\"--network-plugin=cni --node-ip=${IP}\"\n".into(),
        ),
        (
            "etc/default/kubelet",
            "KUBELET_EXTRA_ARGS=--max-pods=9 --node-labels=node-role.kubernetes.io/a=\n".into(),
        ),
    ];
    let expected = [
        "join/label-forbidden etc/default/kubelet 1",
        "kubelet/flag-removed var/lib/kubelet/kubeadm-flags.env 1",
    ];
    assert_eq!(places(&check(&files)), expected);
    assert_eq!(check(&files[..2]).findings(), [INVALID]);
    for saved in as_saved(unit) {
        assert_eq!(run("check --format json", &[(files[0].0, saved)]).findings(), [INVALID]);
    }
}

#[test]
fn drop_ins_that_the_unit_does_not_read_are_reported() {
    let unit = "[Service]\nExecStart=/usr/bin/kubelet --config=/c\n".to_owned();
    let run = check(&[
        ("kubelet.service", unit),
        ("config.yaml", config("")),
        ("kubelet.conf.d/1.conf", config("maxPods: -1")),
    ]);
    assert_eq!(run.findings(), [IGNORED]);
}

#[test]
fn persisted_sysctls_settle_kernel_defaults() {
    let with = |sysctls: &str| {
        check(&[
            ("config.yaml", config("protectKernelDefaults: true")),
            ("sysctl.d/90-a.conf", sysctls.to_owned()),
        ])
        .findings()
    };
    assert_eq!(with("vm.overcommit_memory = 1\nkernel.panic=10\nkernel/panic_on_oops=1\n"), NONE);
    assert_eq!(
        with("vm.overcommit_memory = 1\n#kernel.panic=10\n"),
        ["kubelet/kernel-defaults-mismatch warning"]
    );
    assert_eq!(run("check", &[("sysctl.d/90-a.conf", "kernel.panic=10\n")]).status, 2);
}

#[test]
fn one_hard_threshold_is_said_to_drop_the_others() {
    let one = "evictionHard: {memory.available: 1Gi}";
    assert_eq!(
        check(&[("c.yaml", config(one))]).findings(),
        ["kubelet/eviction-defaults-dropped warning"]
    );
    assert_eq!(
        check(&[("c.yaml", config(&format!("{one}\nmergeDefaultEvictionSettings: true")))])
            .findings(),
        NONE
    );
}

#[test]
fn kubeadm_gives_the_version_and_the_flags() {
    let file = |version: &str, args: &str| {
        format!(
            "apiVersion: kubeadm.k8s.io/v1beta4\nkind: ClusterConfiguration\nkubernetesVersion: {version}\n---\n\
            apiVersion: kubeadm.k8s.io/v1beta4\nkind: InitConfiguration\nnodeRegistration:\n  kubeletExtraArgs: {args}\n---\n{}",
            config("featureGates: {PodSecurity: true}")
        )
    };
    let findings = |version, args| {
        run("check --format json", &[("kubeadm.yaml", file(version, args))]).findings()
    };
    assert_eq!(findings("v1.23.5", "{network-plugin: cni}"), NONE);
    let expected = ["kubelet/flag-removed error", "kubelet/feature-gate-invalid error"];
    assert_eq!(findings("v1.34.0", "{network-plugin: cni}"), expected);
    assert_eq!(findings("v1.34.0", "[{name: network-plugin, value: cni}]"), expected);
}

#[test]
fn cluster_api_passes_its_flags_on() {
    let template = "apiVersion: bootstrap.cluster.x-k8s.io/v1beta1\nkind: KubeadmConfigTemplate\nspec:\n  template:\n    spec:\n      \
        joinConfiguration:\n        nodeRegistration:\n          kubeletExtraArgs:\n            \
        node-ip: '{{ ds.meta_data.local_ipv4 }}'\n            node-labels: kubernetes.io/role=a\n";
    assert_eq!(check(&[("t.yaml", template.into())]).findings(), ["join/label-forbidden error"]);
}

#[test]
fn a_config_map_is_read_at_its_own_lines() {
    let map = format!(
        "apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: kubelet-config}}\ndata:\n  kubelet: |\n{}",
        indented(&config("maxPods: -1"), 4)
    );
    for saved in as_saved(&map) {
        assert_eq!(
            places(&run("check --format json", &[("cm.yaml", saved)])),
            ["kubelet/config-invalid cm.yaml 8"]
        );
    }
    let json = serde_json::json!({"apiVersion": "v1", "kind": "ConfigMapList", "items": [{"data": {"kubelet": config("maxPods: -1")}}]});
    assert_eq!(check(&[("cm.json", format!("{json:#}"))]).findings(), [INVALID]);
}

#[test]
fn configz_needs_no_header() {
    let configz = |settings: &str| {
        check(&[("configz.json", format!(r#"{{"kubeletconfig": {{{settings}}}}}"#))]).findings()
    };
    assert_eq!(configz(r#""maxPods": 110"#), NONE);
    assert_eq!(
        configz(r#""featureGates": {"PodSecurity": true}"#),
        ["kubelet/feature-gate-invalid error"]
    );
}

fn node_config(kubelet: &str) -> String {
    format!(
        "apiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\nspec:\n  kubelet:\n    {kubelet}\n"
    )
}

fn multipart(parts: &[String]) -> String {
    let parts = String::from_iter(
        parts.iter().map(|part| format!("--B\nContent-Type: application/node.eks.aws\n\n{part}\n")),
    );
    format!("MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=\"B\"\n\n{parts}--B--\n")
}

#[test]
fn a_node_config_is_a_fragment_over_what_nodeadm_writes() {
    let findings = |text: String| check(&[("user-data", text)]).findings();
    let [soft, grace] = [SOFT, GRACE].map(|setting| node_config(&format!("config: {{{setting}}}")));
    assert_eq!(findings(soft.clone()), [INVALID]);
    assert_eq!(findings(multipart(std::slice::from_ref(&soft))), [INVALID]);
    assert_eq!(findings(multipart(&[soft, grace])), NONE);
    assert_eq!(
        findings(node_config(
            "config: {protectKernelDefaults: true, evictionHard: {memory.available: 1Gi}}"
        )),
        NONE
    );
    assert_eq!(
        findings(node_config("flags: ['--v=2 --container-runtime=remote']")),
        ["kubelet/flag-removed error"]
    );
}

/// User data with a script, and then a NodeConfig whose line 17 is wrong.
fn faulty_user_data() -> String {
    let script = "--B\nContent-Type: text/x-shellscript\n\n#!/bin/sh\necho --x\n\n--B\n";
    multipart(&[node_config("config: {port: -1}")]).replacen("--B\n", script, 1)
}

#[test]
fn user_data_is_read_in_every_form_that_people_write() {
    let plain = faulty_user_data();
    let boundary = |declared: &str, used: &str| {
        plain.replace("\"B\"", declared).replace("--B", &format!("--{used}"))
    };
    let forms = [
        (plain.clone(), 17),
        (format!("\n  \n{plain}"), 19),
        (plain.replace('\n', "\r\n"), 17),
        (plain.replace("--B--\n", ""), 17),
        (plain.replace("\n\n--B--\n", ""), 17),
        (plain.replace("--B\n", "--B \n"), 17),
        (plain.replacen("\n\n", "\n", 1), 16),
        (plain.replacen('\n', "\n\n", 1), 18),
        (plain.replacen("\n\n", "\n\nA preamble.\n", 1), 18),
        (plain.replace("; boundary", ";\n  boundary"), 18),
        (plain.replace("node.eks.aws\n", "node.eks.aws; charset=\"us-ascii\"\n"), 17),
        (plain.replace("Content-Type: application", "content-type: Application"), 17),
        (plain.replace("spec:", "spec: # --B"), 17),
        (boundary("//", "//"), 17),
        (boundary("\"==B==\"", "==B=="), 17),
        (boundary("==B==", "==B=="), 17),
        (boundary("\"${boundary}\"", "${boundary}"), 17),
        (plain.replace("echo --x", "%{ if x }${script}%{ endif }"), 17),
        (
            format!(
                "Content-Type: application/node.eks.aws\n\n{}",
                node_config("config: {port: -1}")
            ),
            7,
        ),
    ];
    for (text, line) in forms {
        let found = places(&check(&[("user-data", text.clone())]));
        assert_eq!(found, [format!("kubelet/config-invalid user-data {line}")], "{text}");
    }
}

#[test]
fn a_base64_part_is_decoded_within_the_limit() {
    let encoded = |body: &str| {
        let text = multipart(&[body.to_owned()]);
        let text = text.replace("aws\n", "aws\nContent-Transfer-Encoding: base64\n");
        run("check --format json user-data", &[("user-data", text)])
    };
    let wrong = "YXBpVmVyc2lvbjogbm9kZS5la3MuYXdzL3YxYWxwaGExCmtpbmQ6IE5vZGVDb25maWcKc3BlYzoK\n\
        ICBrdWJlbGV0OgogICAgY29uZmlnOiB7cG9ydDogLTF9Cg==";
    assert_eq!(places(&encoded(wrong)), ["kubelet/config-invalid user-data 8"]);
    assert!(encoded("${node_config}").stdout.contains("it is not valid base64"));
    assert!(encoded(&"YWFh".repeat(350_000)).stdout.contains("exceeds the limit of 1 MiB"));
}

#[test]
fn a_node_config_that_is_a_template_is_reported_as_not_checked() {
    let template = node_config("config:\n%{ if big }\n      maxPods: 200\n%{ endif }");
    let run = check(&[("user-data", multipart(&[template]))]);
    assert!(run.stdout.contains("a NodeConfig in this user data was not checked"), "{run:?}");
}

#[test]
fn karpenter_settings_lie_over_the_user_data() {
    let class = |kubelet: &str, user_data: &str| {
        let text = format!(
            "apiVersion: karpenter.k8s.aws/v1\nkind: EC2NodeClass\nmetadata: {{name: a}}\nspec:\n  \
            amiSelectorTerms: [{{alias: al2023@latest}}]\n  kubelet: {{{kubelet}}}\n  userData: |\n{}",
            indented(user_data, 4)
        );
        check(&[("class.yaml", text)])
    };
    let grace = multipart(&[node_config(&format!("config: {{{GRACE}}}"))]);
    assert_eq!(class(SOFT, "#!/bin/sh").findings(), [INVALID]);
    assert_eq!(class(SOFT, &grace).findings(), NONE);
    assert_eq!(class("maxPods: 'min(110, vcpus * 8)'", &grace).findings(), NONE);
    let wrong = multipart(&[node_config("config: {port: -1}")]);
    assert_eq!(places(&class("maxPods: 9", &wrong)), ["kubelet/config-invalid class.yaml 18"]);
}

#[test]
fn a_comment_inside_a_continued_line_is_no_argument() {
    let unit = "[Service]\nExecStart=/usr/bin/kubelet \\\n# don't: --network-plugin=cni \\\n  ; old\n  --max-pods=-1\n";
    assert_eq!(
        places(&check(&[("kubelet.service", unit.to_owned())])),
        ["kubelet/config-invalid kubelet.service 5"]
    );
}

#[test]
fn a_quoted_variable_may_span_lines() {
    let text = "KUBELET_ARGS=\"--v=2\n--network-plugin=cni\n--max-pods=5\"\nOTHER=--x\n";
    assert_eq!(
        places(&check(&[("kubelet.env", text.to_owned())])),
        ["kubelet/flag-removed kubelet.env 2"]
    );
}

#[test]
fn a_patch_for_kubeadm_is_a_fragment_in_every_release() {
    let patch = |settings: &str| [("kubeletconfiguration0+merge.yaml", config(settings))];
    assert_eq!(check(&patch(SOFT)).findings(), [DOUBTFUL]);
    assert_eq!(check(&patch("maxPods: -1")).findings(), [INVALID]);
    let old = run("check --format json --kubelet-version 1.25", &patch("maxPods: 9"));
    assert_eq!(old.findings(), NONE);
}

#[test]
fn merging_default_thresholds_is_no_cure_for_a_flag() {
    let advises_it = |file| check(&[file]).stdout.contains("mergeDefaultEvictionSettings");
    assert!(advises_it(("config.yaml", config("evictionHard: {pid.available: 5%}"))));
    let flag = "KUBELET_ARGS=--eviction-hard=pid.available<5%".to_owned();
    assert!(!advises_it(("kubelet.env", flag)));
}
