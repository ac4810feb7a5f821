use std::fs;

use serde_json::{Value, json};

use crate::check_kubelet::HEADER;
use crate::harness::{NONE, Run, as_saved, run, run_in};
use crate::openshift_objects::{dump, kubelet_conf, machine_config, rollout};

const LOOSE: &str = "authentication: {anonymous: {enabled: true}}\nreadOnlyPort: 10255\nmakeIPTablesUtilChains: false\n";

fn scan(args: &str, settings: &str, tailoring: &str) -> Run {
    let files = [
        ("config.yaml", format!("{HEADER}{settings}")),
        ("t.yaml", format!("{tailoring}\n# end\n")),
    ];
    run(&format!("scan config.yaml --tailoring t.yaml {args}"), &files)
}

fn result(run: &Run, id: &str) -> Value {
    let results = run.json()["subjects"][0]["results"].take();
    results
        .as_array()
        .expect("a list")
        .iter()
        .find(|result| result["id"] == id)
        .cloned()
        .unwrap_or_default()
}

fn remediated_controls(run: &Run) -> Vec<String> {
    serde_json::from_value(run.json()["remediation"]["mends"].take()).expect("a list")
}

#[test]
fn a_scan_and_its_change_read_as_they_should() {
    let args = "--kubelet-version 1.34 --profile strict";
    insta::assert_snapshot!("report", scan(args, LOOSE, "").stdout);
    insta::assert_snapshot!("drop-in", scan(&format!("{args} --remediate"), LOOSE, "").stdout);
    insta::assert_snapshot!(
        "gke",
        scan(&format!("{args} --remediate --form gke"), LOOSE, "").stdout
    );
}

#[test]
fn controls_are_judged_on_effective_values() {
    let status = |args: &str, settings, id| {
        result(&scan(&format!("--format json {args}"), settings, ""), id)["status"].clone()
    };
    let no_timeout = "streamingConnectionIdleTimeout: 0s";
    assert_eq!(status("--kubelet-version 1.33", no_timeout, "stream-timeout"), "pass");
    assert_eq!(status("--kubelet-version 1.34", no_timeout, "stream-timeout"), "manual");
    assert_eq!(status("--kubelet-flags --anonymous-auth=true", "", "anonymous-auth"), "fail");
    assert_eq!(status("", "", "config-file-mode"), "manual");
    assert_eq!(status("", "serverTLSBootstrap: true", "serving-certificate"), "not-applicable");
    assert_eq!(status("", "", "hard-eviction"), Value::Null);
    assert_eq!(
        status("--profile strict", "evictionHard: {memory.available: 1Gi}", "hard-eviction"),
        "fail"
    );

    let fragment = run("scan --format json", &[("10-a.conf", format!("{HEADER}readOnlyPort: 1"))]);
    assert_eq!(
        [
            &result(&fragment, "read-only-port")["status"],
            &result(&fragment, "anonymous-auth")["status"]
        ],
        ["fail", "manual"]
    );
}

#[test]
fn numbers_follow_the_edition() {
    let number = |args: &str| {
        result(&scan(&format!("--format json {args}"), "", ""), "iptables-chains")["number"].clone()
    };
    assert_eq!(
        [
            number("--kubelet-version 1.24"),
            number("--kubelet-version 1.34"),
            number("--edition 1.23")
        ],
        ["4.2.7", "4.2.6", "4.2.7"]
    );
}

#[test]
fn a_tailoring_turns_controls_off_and_sets_values() {
    let tailoring =
        "disable:\n  read-only-port: our agent scrapes it\nvalues:\n  podPidsLimit: 2048\n";
    for saved in as_saved(tailoring) {
        let files =
            [("config.yaml", format!("{HEADER}{LOOSE}podPidsLimit: 9").into_bytes()), ("t", saved)];
        let run = run("scan config.yaml --tailoring t --remediate --format json", &files);
        assert_eq!(result(&run, "read-only-port")["status"], "not-applicable");
        assert!(
            run.json()["remediation"]["files"][0]["content"]
                .as_str()
                .unwrap()
                .contains("podPidsLimit: 2048")
        );
    }
}

#[test]
fn a_mistake_in_a_tailoring_stops_the_scan() {
    for (tailoring, said) in [
        ("disable: {read-only-prot: x}", "did you mean read-only-port"),
        ("disable: {read-only-port: }", "give a reason why"),
        ("values: {maxPods: 9}", "no control uses `maxPods`"),
        ("edition: 1.10", "quotes"),
        ("profile: [", "t.yaml: line"),
    ] {
        let run = scan("", "", tailoring);
        assert_eq!((run.status, run.stderr.contains(said)), (2, true), "{run:?}");
    }
}

#[test]
fn a_risky_control_is_remediated_only_with_consent() {
    let remediated = |args: &str| {
        remediated_controls(&scan(&format!("--remediate --format json {args}"), LOOSE, ""))
            .contains(&"read-only-port".to_owned())
    };
    assert_eq!([remediated(""), remediated("--accept-risk read-only-port")], [false, true]);
    assert!(!remediated("--accept-risk read-only-port --kubelet-flags --read-only-port=10255"));
}

#[test]
fn an_invalid_start_gets_no_change() {
    let run = scan("--remediate", "maxPods: -1", "");
    assert_eq!((run.status, run.stdout.as_str()), (2, ""));
    assert!(scan("", "maxPods: -1", "").stdout.contains("the kubelet does not start"));
}

#[test]
fn written_files_pass_check_and_remediate_what_they_say() {
    let node = tempfile::tempdir().unwrap();
    fs::write(node.path().join("config.yaml"), format!("{HEADER}{LOOSE}")).unwrap();
    let args = "--kubelet-version 1.34 --profile strict --format json";
    let write =
        || run_in(node.path(), &format!("scan config.yaml {args} --remediate --write sysctl.d"));
    let remediated = remediated_controls(&write());
    assert_eq!(write().status, 2);
    fs::rename(
        node.path().join("sysctl.d/99-hardening.conf"),
        node.path().join("99-hardening.conf"),
    )
    .unwrap();

    assert_eq!(run_in(node.path(), "check --kubelet-version 1.34 --format json").findings(), NONE);
    let after = run_in(node.path(), &format!("scan {args}"));
    assert!(remediated.contains(&"kernel-defaults".to_owned()));
    remediated.iter().for_each(|id| assert_eq!(result(&after, id)["status"], "pass", "{id}"));
}

#[test]
fn on_openshift_the_change_goes_into_the_winning_kubelet_config() {
    let objects = rollout("4.10.6", json!({"maxPods": 9}), json!({"maxPods": 9}), true);
    let change = run("scan --profile strict --remediate", &dump(&objects)).stdout;
    insta::assert_snapshot!("openshift", change);
    let [cluster] = dump(&objects);
    assert_eq!(
        run("check dump.yaml change.yaml --format json", &[cluster, ("change.yaml", change)])
            .findings(),
        NONE
    );
}

#[test]
fn no_kubelet_config_is_printed_that_would_lose_or_replace_settings() {
    let objects = rollout("4.17.4", json!({}), json!({}), true);
    let shadowing = [&objects[..], &[machine_config("99-zz", &[kubelet_conf(json!({}))])]].concat();
    for (objects, said) in
        [(&shadowing[..], "MachineConfig 99-zz"), (&objects[4..5], "not in the input")]
    {
        let run = run("scan --profile strict --remediate", &dump(objects));
        assert_eq!((run.status, run.stderr.contains(said)), (2, true), "{run:?}");
    }
}

#[test]
fn sarif_has_each_failure_at_its_line_and_names_what_was_not_judged() {
    let run = scan("--format sarif", LOOSE, "");
    let log = run.json()["runs"][0].take();
    let results = log["results"].as_array().expect("a list");
    let port =
        results.iter().find(|result| result["ruleId"] == "read-only-port").expect("a result");
    assert_eq!(
        (run.status, &port["locations"][0]["physicalLocation"]["region"]["startLine"]),
        (1, &json!(4))
    );
    assert!(log["invocations"].to_string().contains("config-file-mode"), "{log}");
}

#[test]
fn a_scan_that_judges_nothing_is_no_pass() {
    let fragment = run("scan", &[("10-a.conf", format!("{HEADER}maxPods: 9"))]);
    assert!(
        fragment.status == 2 && fragment.stderr.contains("no control could be"),
        "{fragment:?}"
    );
    let template = format!("{HEADER}{{{{ if .Values.open }}}}\nreadOnlyPort: 1\n{{{{ end }}}}\n");
    let beside = run("scan", &[("a/config.yaml", HEADER), ("b/config.yaml", &template)]);
    assert!(beside.status == 2 && beside.stderr.contains("b/config.yaml:2"), "{beside:?}");
}

#[test]
fn kubeadms_instance_configuration_is_no_second_kubelet() {
    let node = |flags: &str| {
        [
            ("var/lib/kubelet/config.yaml", HEADER.to_owned()),
            (
                "var/lib/kubelet/instance-config.yaml",
                format!("{HEADER}containerRuntimeEndpoint: unix:///a.sock"),
            ),
            ("var/lib/kubelet/kubeadm-flags.env", format!("KUBELET_KUBEADM_ARGS=\"{flags}\"")),
            ("etc/kubernetes/patches/kubeletconfiguration.yaml", format!("{HEADER}maxPods: 9")),
        ]
    };
    let scanned = run("scan --format json --remediate", &node("--anonymous-auth=true"));
    assert_eq!(scanned.rows("subjects", &["name"]), ["var/lib/kubelet/config.yaml"]);
    assert_eq!(
        (scanned.status, &result(&scanned, "anonymous-auth")["status"]),
        (1, &json!("fail"))
    );
    let checked = run("check --format json", &node("--image-gc-low-threshold=90"));
    assert_eq!(checked.findings(), ["kubelet/config-invalid error"]);
}
