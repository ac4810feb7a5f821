//! `check --target-version`: its formats, its refusals, and a live cluster's nodes.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use serde_json::{Value, json};

use crate::harness::{NONE, Run, as_saved, repository, run, run_in};

const EXAMPLE: &str = "check examples/upgrade --target-version 1.35";

#[test]
fn every_format_says_at_which_version_a_finding_begins() {
    let text = run_in(&repository(), EXAMPLE);
    assert_eq!((text.status, text.stderr.as_str()), (1, ""));
    insta::assert_snapshot!(text.stdout);
    let json = run_in(&repository(), &format!("{EXAMPLE} -o json"));
    assert_eq!(
        json.rows("findings", &["since", "id"]),
        [
            "1.33 runtime/removed-in-version",
            "1.34 kubelet/flag-removed",
            "1.35 scale/autoscaler-outdated"
        ]
    );
    assert_eq!(
        json.json()["upgrade"]["pools"][2]["versions"],
        json!({"1.33": "ok", "1.34": "error", "1.35": "error"})
    );
    let sarif = run_in(&repository(), &format!("{EXAMPLE} -o sarif")).json();
    for (at, version) in ["1.33", "1.34", "1.35"].into_iter().enumerate() {
        assert!(sarif["runs"][0]["results"][at]["message"]["text"].to_string().contains(version));
    }
    assert_eq!(run_in(&repository(), "check examples/upgrade").status, 0);
}

#[test]
fn a_target_with_no_answer_is_never_status_0() {
    for (options, status, words) in [
        ("latest", 2, "such as 1.34"),
        ("1.3", 2, "in full"),
        ("1.35 --fix", 2, "cannot be used with"),
        ("1.31", 1, "older than 1.32"),
        ("1.31 --fail-on error", 2, "no pool in the input could be checked"),
        ("1.99", 1, "knows Kubernetes up to"),
    ] {
        let run =
            run_in(&repository(), &format!("check examples/upgrade --target-version {options}"));
        assert!(
            run.status == status && (run.stdout.clone() + &run.stderr).contains(words),
            "{run:?}"
        );
    }
    let plan = run("rollout plan --target-version next", &[("unused", "")]);
    assert!(plan.status == 2 && plan.stderr.contains("such as 1.34"), "{plan:?}");
}

#[test]
fn containerds_file_is_read_however_it_was_saved_and_only_for_an_upgrade() {
    let text = "[plugins.\"io.containerd.grpc.v1.cri\"]\n  systemd_cgroup = true\n";
    for bytes in as_saved(text) {
        let run = run("check --target-version 1.36 -o json", &[("config.toml", bytes)]);
        assert_eq!(
            run.rows("findings", &["id", "location/line"]),
            ["runtime/removed-in-version 2"]
        );
    }
    assert_eq!(run("check", &[("config.toml", text)]).status, 2);
}

#[test]
fn each_environment_starts_at_its_own_version() {
    let module = "variable \"release\" {}\nresource \"aws_eks_node_group\" \"g\" {\n  version  = var.release\n  ami_type = \"AL2_x86_64\"\n}\n";
    let files = [
        ("main.tf", module),
        ("dev.tfvars", "release = \"1.33\""),
        ("prod.tfvars", "release = \"1.31\""),
    ];
    let run = run("check --target-version 1.34 -o json", &files);
    assert_eq!(
        run.rows("findings", &["since", "environments"]),
        [r#"null ["dev.tfvars"]"#, r#"1.33 ["prod.tfvars"]"#]
    );
    let prod = &run.json()["upgrade"]["pools"][1];
    assert_eq!(
        (&prod["environment"], &prod["versions"]),
        (&json!("prod.tfvars"), &json!({"1.32": "ok", "1.33": "error", "1.34": "error"}))
    );
}

/// Runs against an API server on loopback that has these paths, and no others.
fn on_cluster(target: &str, answers: Vec<(&'static str, String)>) -> Run {
    let listener = TcpListener::bind("127.0.0.1:0").expect("a port");
    let server = format!("http://{}", listener.local_addr().expect("an address"));
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let head = Vec::from_iter(lines.take_while(|line| !line.is_empty()));
            let path = head.first().and_then(|line| line.split([' ', '?']).nth(1));
            let answer = answers.iter().find(|(own, _)| Some(*own) == path);
            let (status, body) = answer.map_or((404, "{}"), |(_, body)| (200, body));
            let length = body.len();
            let _ = write!(
                stream,
                "HTTP/1.1 {status} \r\nconnection: close\r\ncontent-length: {length}\r\n\r\n{body}"
            );
        }
    });
    let config = json!({"current-context": "a", "contexts": [{"name": "a", "context": {"cluster": "a"}}],
        "clusters": [{"name": "a", "cluster": {"server": server}}]});
    let args = format!("check --cluster --kubeconfig config -o json --target-version {target}");
    run(&args, &[("config", config.to_string())])
}

fn list(item: Value) -> String {
    json!({"items": [item]}).to_string()
}

fn node(
    labels: Value,
    [kubelet, system, runtime]: [&str; 3],
    cgroups: u8,
) -> Vec<(&'static str, String)> {
    let info = json!({"kubeletVersion": kubelet, "osImage": system, "kernelVersion": "6.1.0-1",
        "containerRuntimeVersion": format!("containerd://{runtime}")});
    let node = json!({"metadata": {"name": "n", "uid": "u", "labels": labels, "creationTimestamp": "2026-01-01T00:00:00Z"},
        "status": {"nodeInfo": info, "conditions": [{"type": "Ready", "status": "True"}]}});
    let running = json!({"kubeletconfig": {"failCgroupV1": false, "featureGates": {"SizeMemoryBackedVolumes": true}}});
    vec![
        ("/api/v1/nodes", list(node)),
        ("/api/v1/nodes/n/proxy/configz", running.to_string()),
        (
            "/api/v1/nodes/n/proxy/metrics",
            format!("# TYPE kubelet_cgroup_version gauge\nkubelet_cgroup_version {cgroups}\n"),
        ),
        ("/version", json!({"gitVersion": "v1.34.1"}).to_string()),
    ]
}

fn state(arguments: &[&str], settings: Value) -> (&'static str, String) {
    let mut config =
        json!({"apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration"});
    config.as_object_mut().expect("a map").extend(settings.as_object().expect("a map").clone());
    let base =
        json!({"kubeletVersion": "v1.34.1", "arguments": arguments, "config": config.to_string()});
    let state = json!({"apiVersion": "poolkeeper.dev/v1alpha1", "kind": "NodeState", "metadata": {"name": "n"},
        "spec": {"nodeUid": "u"}, "status": {"base": base}});
    ("/apis/poolkeeper.dev/v1alpha1/nodestates", list(state))
}

fn dated(run: &Run) -> Vec<String> {
    run.rows("findings", &["since", "id", "severity"])
}

#[test]
fn a_node_with_an_agent_is_judged_by_its_flags_cgroups_and_runtime() {
    let with = |runtime, cgroups, state| {
        [node(json!({}), ["v1.34.1", "Debian 12", runtime], cgroups), vec![state]].concat()
    };
    let old =
        on_cluster("1.37", with("1.7.28", 1, state(&["--config=a", "--containerd=a"], json!({}))));
    assert_eq!(
        dated(&old),
        [
            "1.35 kubelet/cgroup-v1-unsupported error",
            "1.36 runtime/removed-in-version warning",
            "1.37 kubelet/flag-removed error"
        ]
    );
    let allowed = on_cluster(
        "1.37",
        with("2.2.1", 1, state(&["--config=a"], json!({"failCgroupV1": false}))),
    );
    let new = on_cluster("1.37", with("2.2.1", 2, state(&["--config=a"], json!({}))));
    assert_eq!((allowed.status, new.status), (0, 0), "{allowed:?} {new:?}");
}

#[test]
fn without_an_agent_flags_are_unknown_and_a_default_in_configz_is_no_choice() {
    let run = on_cluster("1.35", node(json!({}), ["v1.34.1", "Debian 12", "2.2.1"], 1));
    assert_eq!(
        dated(&run),
        [
            "1.35 input/not-checked warning",
            "1.35 kubelet/cgroup-v1-unsupported warning",
            "1.35 kubelet/feature-gate-invalid error"
        ]
    );
}

#[test]
fn a_platform_renews_its_own_settings_but_not_an_ended_image_or_a_pool_left_behind() {
    let gke =
        |kubelet| node(json!({"cloud.google.com/gke-nodepool": "a"}), [kubelet, "COS", "1.7.1"], 2);
    assert_eq!(dated(&on_cluster("1.37", gke("v1.34.1-gke.1"))), NONE);
    assert_eq!(
        dated(&on_cluster("1.36", gke("v1.32.1-gke.1"))),
        ["1.36 rollout/version-skew warning"]
    );
    let al2 = node(
        json!({"eks.amazonaws.com/nodegroup": "a"}),
        ["v1.32.1-eks-1", "Amazon Linux 2", "1.7.1"],
        1,
    );
    assert_eq!(dated(&on_cluster("1.33", al2)), ["1.33 runtime/removed-in-version error"]);
}
