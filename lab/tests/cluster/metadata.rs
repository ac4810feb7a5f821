//! New pods that ask a late metadata server for credentials. The server is a stand-in.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::Result;
use poolkeeper_lab::metadata::{self, SERVER, VARIABLES, install_server, pod_spec};
use poolkeeper_lab::{
    JoiningNode, Lab, NAMESPACE, Run, TAINT, WORKLOAD_IMAGE, gate, has_failed, is_gated, workload,
};
use serde_json::json;

use crate::harness::{TIMEOUT, object};

const LATE: Duration = Duration::from_secs(20);
const CLIENT: &str = "import google.auth, google.auth.transport.requests as t
credentials, _ = google.auth.default()
credentials.refresh(t.Request())
print(credentials.token)";
const CLIENT_FOLDER: &str = "/var/cache/poolkeeper-lab/google-auth";

fn wait_until_ready(lab: &Lab, app: &str, count: usize) -> Result<()> {
    let pods = lab.wait_for_pods(app, count)?;
    assert!(!pods.iter().any(has_failed), "{pods:#?}");
    Ok(())
}

/// The pod that `poolkeeper check` offers, which needs nothing of ours.
fn pasted() -> String {
    let snippet = include_str!("../../../crates/faults/catalog/identity/metadata-not-ready.yaml");
    let env = &pod_spec()["containers"][0]["env"];
    let snippet = snippet.replace("busybox:1.37", &format!("{WORKLOAD_IMAGE}\n    env: {env}"));
    assert!(snippet.contains(SERVER));
    let spec = pod_spec();
    let rest =
        format!("containers: {}\nsecurityContext: {}", spec["containers"], spec["securityContext"]);
    let head =
        "apiVersion: v1\nkind: Pod\nmetadata: {name: pasted, labels: {app: pasted}}\nspec:\n";
    snippet
        .lines()
        .chain(rest.lines())
        .fold(head.to_owned(), |text, line| format!("{text}  {line}\n"))
}

#[test]
fn with_a_gate_and_injection_no_new_pod_fails() -> Result<()> {
    let lab = Lab::for_test(1)?;
    let (kubectl, old) = (lab.kubectl(), lab.node("node-1")?);
    install_server(&old)?;
    old.sh("systemctl start metadata.socket")?;
    lab.install_poolkeeper()?;
    let gates = json!({"checks": [{"name": "token", "metadata": {"host": SERVER}}]});
    kubectl.apply(object("Pool", "workers", json!({"nodeSelector": {}, "gates": gates})))?;
    kubectl.run(&[
        "label",
        "namespace",
        "default",
        "pod-security.kubernetes.io/enforce=restricted",
    ])?;

    metadata::wait_for_injection(&lab)?;
    // With no label, and a toleration of the taint, this workload runs as it would without
    // poolkeeper.
    let mut unprotected = pod_spec();
    unprotected["tolerations"] = json!([{"key": TAINT, "operator": "Exists"}]);
    kubectl.apply(workload("Deployment", "bare", json!({}), unprotected))?;
    kubectl.apply(workload("Deployment", "kept", metadata::wait_label(), pod_spec()))?;
    kubectl.apply(pasted())?;
    let new = JoiningNode::boot(&lab, "new")?;
    install_server(&new.host)?;
    wait_until_ready(&lab, "kept", 1)?;
    wait_until_ready(&lab, "pasted", 1)?;

    // The old node is full, so the new replicas wait for a new one.
    kubectl.run(&["cordon", "node-1"])?;
    kubectl.run(&["scale", "deployment/bare", "deployment/kept", "--replicas=5"])?;
    new.join("")?;
    let joined = Instant::now();
    lab.wait_for("the bare pods to fail, and the server's time to come", TIMEOUT, || {
        assert!(lab.pods_of("kept")?.iter().all(|pod| pod["spec"]["nodeName"] != "new"));
        Ok(lab.pods_of("bare")?.iter().filter(|pod| has_failed(pod)).count() == 5
            && joined.elapsed() >= LATE)
    })?;
    kubectl.run(&["delete", "deployment/bare"])?;
    assert!(is_gated(&lab.node_object("new")?));
    new.host.sh("systemctl start metadata.socket")?;
    wait_until_ready(&lab, "kept", 5)?;
    assert!(gate(&lab.node_object("new")?, "token").starts_with("Answered"));

    kubectl.run(&["scale", "-n", NAMESPACE, "deployment/poolkeeper-webhook", "--replicas=0"])?;
    lab.wait_slowly_for("pods to be admitted with the webhook down", TIMEOUT, || {
        Ok(!metadata::is_injected(&lab)?)
    })
}

#[test]
fn googles_client_fails_alone_and_succeeds_behind_wait() -> Result<()> {
    if !std::path::Path::new(CLIENT_FOLDER).join("google/auth").exists() {
        let install = [
            "-m",
            "pip",
            "install",
            "--quiet",
            "--target",
            CLIENT_FOLDER,
            "google-auth",
            "requests",
        ];
        Command::new("python3").args(install).run()?;
    }
    let python = Command::new("python3").args(["-c", "import sys; print(sys.executable)"]).run()?;
    let lab = Lab::for_test(0)?;
    let (host, home) = (lab.control_plane(), tempfile::tempdir()?);
    install_server(&host)?;
    // The client runs in the lab's network, with no credentials but the stand-in's.
    let alone = |mut command: Command| {
        command
            .env_clear()
            .env("PATH", "/usr/bin")
            .env("HOME", home.path())
            .env("PYTHONPATH", CLIENT_FOLDER);
        command.envs(VARIABLES.map(|name| (name, SERVER)));
        command
    };
    let failure = alone(lab.client(python.trim())?).args(["-c", CLIENT]).run().unwrap_err();
    assert!(failure.to_string().contains("DefaultCredentialsError"), "{failure}");

    let wait = ["wait", "--gcp-token", "--timeout=5m", "--", python.trim(), "-c", CLIENT];
    let behind = alone(lab.poolkeeper(&wait)?).stdout(Stdio::piped()).spawn()?;
    host.sh("nft add table ip drops; nft add chain ip drops in '{ type filter hook input priority 0; }'; \
             nft add rule ip drops in tcp dport 8088 drop")?;
    let blocked =
        alone(lab.poolkeeper(&["wait", "--gcp-token", "--timeout=5s"])?).run().unwrap_err();
    assert!(blocked.to_string().contains("identity/metadata-blocked"), "{blocked}");
    host.sh("nft delete table ip drops; systemctl start metadata.socket")?;
    assert_eq!(String::from_utf8(behind.wait_with_output()?.stdout)?, "stand-in\n");
    Ok(())
}
