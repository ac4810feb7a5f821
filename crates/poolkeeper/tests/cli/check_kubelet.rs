use crate::harness::{NONE, as_saved, example, run};

pub const HEADER: &str = "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n";
const INVALID: &str = "kubelet/config-invalid error";

fn findings(flags: &str, settings: &str) -> Vec<String> {
    run(
        &format!("check --format json {flags}"),
        &[("config.yaml", format!("{HEADER}{settings}\n"))],
    )
    .findings()
}

#[test]
fn a_gate_is_an_error_only_for_a_kubelet_known_to_refuse_it() {
    let gate = "featureGates: {PodSecurity: true}";
    assert_eq!(findings("--kubelet-version 1.34", gate), ["kubelet/feature-gate-invalid error"]);
    assert_eq!(findings("--kubelet-version 1.99", gate), ["kubelet/feature-gate-invalid error"]);
    assert_eq!(findings("", gate), ["kubelet/feature-gate-invalid warning"]);
    assert_eq!(
        findings("", "featureGates: {CPUManager: true}"),
        ["kubelet/feature-gate-invalid note"]
    );
    for flags in ["--kubelet-version 1.23", "--kubelet-version 1.34 --distribution openshift"] {
        assert_eq!(findings(flags, gate), NONE, "{flags}");
    }
}

#[test]
fn a_version_with_no_table_is_said_and_gets_what_always_holds() {
    let run = run(
        "check --kubelet-version v1.27.3",
        &[("config.yaml", format!("{HEADER}maxPods: -1\n"))],
    );
    assert!(run.stdout.contains("error[kubelet/config-invalid]"));
    assert!(run.stdout.contains("no data for kubelet 1.27"));
}

#[test]
fn kernel_defaults_are_a_warning_unless_the_platform_sets_them() {
    let setting = "protectKernelDefaults: true";
    let warning = ["kubelet/kernel-defaults-mismatch warning"];
    assert_eq!(findings("", setting), warning);
    assert_eq!(findings("--distribution openshift --kubelet-version 1.23", setting), warning);
    assert_eq!(findings("--distribution openshift --kubelet-version 1.29", setting), NONE);
}

#[test]
fn all_mistakes_are_reported_at_once_and_each_only_once() {
    let settings =
        "imageGCLowThresholdPercent: low\nimageGCHighThresholdPercent: 70\nport: -1\nMaxPods: 9";
    assert_eq!(findings("", settings), [INVALID, INVALID, "kubelet/setting-ignored warning"]);
}

#[test]
fn a_kubelet_config_is_judged_as_a_fragment() {
    let half = example("half-applied-kubelet-config/kubeletconfig.yaml");
    let check = |text: &str| run("check --format json", &[("kc.yaml", text)]).findings();
    assert_eq!(check(&half), [INVALID]);
    let misspelt = half.replace("kubeletConfig:", "kubeletconfig:");
    assert_eq!(check(&misspelt), ["kubelet/setting-ignored warning"]);
    let whole =
        half + "      nodefs.available: 1m\n    systemCgroups: /system.slice\n    MaxPods: 9\n";
    assert_eq!(check(&whole), NONE);
}

#[test]
fn settings_are_found_among_other_objects() {
    let kubeadm = format!("kind: InitConfiguration\n---\n{HEADER}maxPods: -1\n");
    let list = r#"{"kind": "List", "items": [{"apiVersion": "machineconfiguration.openshift.io/v1",
        "kind": "KubeletConfig", "spec": {"kubeletConfig": {"maxPods": -1}}}]}"#;
    for text in [kubeadm.as_str(), list] {
        assert_eq!(run("check --format json", &[("objects", text)]).findings(), [INVALID]);
    }
}

#[test]
fn a_file_that_the_kubelet_cannot_parse_is_a_finding() {
    assert_eq!(findings("", "maxPods: [1"), [INVALID]);
    for text in ["", "maxPods: 9\nkind: KubeletConfiguration\n", "{\"kind\": "] {
        let run = run("check --as kubelet-config file --format json", &[("file", text)]);
        assert_eq!((run.status, run.findings()), (1, vec![INVALID.to_owned()]), "{text}");
    }
}

#[test]
fn what_only_looks_like_a_configuration_raises_no_alarm() {
    let run = run(
        "check --format json",
        &[
            ("good.yaml", HEADER.to_owned()),
            ("guide.md", format!("Never write this:\n\n{HEADER}maxPods: -1\n")),
            ("helm.yaml", format!("{HEADER}maxPods: {{{{ .Values.pods }}}}\n")),
            ("envsubst.yaml", format!("{HEADER}maxPods: ${{PODS}}\n")),
            (
                "provider.yaml",
                "apiVersion: kubelet.config.k8s.io/v1\nkind: CredentialProviderConfig\n".into(),
            ),
        ],
    );
    assert_eq!(run.rows("findings", &["id", "location/path"]), ["input/not-checked helm.yaml"]);
    assert_eq!(run.json()["blind_spots"].as_array().unwrap().len(), 1);
}

#[test]
fn a_configuration_reads_the_same_however_it_was_saved() {
    let text = example("half-applied-kubelet-config/kubeletconfig.yaml");
    let plain = run("check", &[("kc.yaml", &text)]).stdout;
    for saved in as_saved(&text) {
        assert_eq!(run("check", &[("kc.yaml", saved)]).stdout, plain);
    }
}
