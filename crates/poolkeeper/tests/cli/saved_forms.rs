//! Files as terminals, chats and PowerShell leave them.

use crate::harness::{as_saved, example, run};
use crate::openshift_objects::{dump, list, rollout, soft, soft_with_grace};

const KUBELET: &str = "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n";
const POD: &str =
    "apiVersion: v1\nkind: Pod\nmetadata:\n  name: a\nspec:\n  containers: [{name: a, image: a}]\n";

fn with_paste_noise(text: &str) -> [String; 4] {
    let stars = "**********************";
    [
        format!("$ oc get -o yaml\n{text}\n$ "),
        format!("Here it is\n```\n{text}\n```\nThanks"),
        format!(
            "{stars}\nWindows PowerShell transcript start\n{stars}\nPS C:\\> oc get\n{text}\n{stars}\n"
        ),
        format!("\x1b[33mWarning:\x1b[0m it is deprecated\n{text}"),
    ]
}

fn utf16(text: &str) -> Vec<u8> {
    as_saved(text).remove(1)
}

#[test]
fn pasted_objects_are_diagnosed_and_check_does_not_pass_them_over() {
    let objects = rollout("4.10.6", soft_with_grace(), soft(), false);
    let [(_, yaml)] = dump(&objects);
    for text in
        [with_paste_noise(&yaml), with_paste_noise(&format!("{:#}", list(&objects)))].concat()
    {
        let files = [("a.yaml", text.as_str()), ("fine.yaml", KUBELET)];
        assert_eq!(
            run("diagnose a.yaml -ojson", &files).causes(),
            ["rollout/partial-render likely"],
            "{text}"
        );
        let run = run("check", &files);
        assert!(run.status == 2 && run.stderr.contains("a.yaml: line "), "{run:?}");
    }
}

#[test]
fn a_pasted_plan_is_not_passed_over() {
    for text in with_paste_noise(r#"{"format_version": "1.2", "terraform_version": "1.9.0"}"#) {
        let run = run("check", &[("plan.json", text.as_str()), ("fine.yaml", KUBELET)]);
        assert!(run.status == 2 && run.stderr.contains("plan.json: line "), "{run:?}");
    }
}

#[test]
fn joined_logs_may_each_have_a_byte_order_mark() {
    let (first, routes) = (
        example("control-plane-range/journal.log"),
        "172.17.0.0/16 dev docker0 proto kernel scope link src 172.17.0.1\r\n",
    );
    let joined = [first.as_str(), "\u{feff}", routes].concat();
    let run = run("diagnose log -ojson", &[("log", joined)]);
    assert_eq!(run.causes(), ["network/control-plane-range-shadowed certain"]);
}

#[test]
fn joined_manifests_may_each_have_a_byte_order_mark() {
    let text = format!("\u{feff}{POD}---\r\n\u{feff}{KUBELET}maxPods: -1\n");
    let run = run("check -ojson", &[("a.yaml", text)]);
    assert_eq!(run.rows("findings", &["id", "location/line"]), ["kubelet/config-invalid 10"]);
}

#[test]
fn what_cannot_be_read_as_it_was_meant_is_named() {
    let indented =
        String::from_iter(format!("{POD}---\n{POD}").lines().map(|line| format!("    {line}\n")));
    let wrapped = "{\"kubeletconfig\":{\"kind\":\"KubeletConfiguration\",\"maxP\nods\":9}}";
    for (bytes, complaint) in [
        (
            POD.replace("\n  ", "\n\u{a0}\u{a0}").into_bytes(),
            "line 4 is indented with no-break spaces",
        ),
        (indented.into_bytes(), "is not valid YAML"),
        (utf16(wrapped), "is not valid YAML or JSON"),
    ] {
        let run = run("check", &[("a.yaml", bytes), ("fine.yaml", KUBELET.into())]);
        assert!(run.status == 2 && run.stderr.contains(complaint), "{run:?}");
    }
    let unclosed =
        run("check piped -ojson", &[("piped", "resource \"google_container_cluster\" \"c\" {\n")]);
    assert_eq!(unclosed.findings(), ["terraform/syntax-invalid error"]);
}

#[test]
fn utf16_terraform_is_read_with_a_note_about_other_tools() {
    let files = [("main.tf", utf16(&example("pool-scopes/main.tf")))];
    assert!(run("check", &files).stdout.contains("main.tf: it is UTF-16, which Terraform rejects"));
    assert!(run("check --diff", &files).stdout.contains("which patch cannot edit"));
}

#[test]
fn flow_style_is_read_and_fixed_like_block_style() {
    let text = "{apiVersion: machineconfiguration.openshift.io/v1, kind: KubeletConfig, metadata: {name: a},
  spec: {machineConfigPoolSelector: {}, kubeletConfig: {evictionSoft: {memory.available: 1Gi}}}}\n";
    assert!(
        run("check -ojson", &[("a.yaml", text)])
            .findings()
            .contains(&"kubelet/config-invalid error".into())
    );
    let fixed = run("check -ojson --fix --unsafe-fixes", &[("a.yaml", text)]);
    assert_eq!(fixed.rows("fixed", &["path"]), ["a.yaml"]);
    let tailored = run(
        "scan a.yaml --tailoring t.yaml",
        &[("a.yaml", KUBELET), ("t.yaml", "{profile: strict}")],
    );
    assert!(tailored.stdout.contains("profile strict"), "{tailored:?}");
}
