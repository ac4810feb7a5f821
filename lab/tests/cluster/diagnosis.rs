//! Live faults are named, published and cleared, and a bundle gives the same answer.

use std::time::Instant;

use anyhow::Result;
use poolkeeper_lab::{Lab, WORKLOAD_IMAGE, condition};
use serde_json::{Value, json};

use crate::harness::{Cluster, TIMEOUT, message};

const FAULT: &str = "poolkeeper.dev/Fault";
const NO_NETWORK: &str = "network/cni-not-installed";

fn diagnose(lab: &Lab, args: &[&str]) -> Result<Value> {
    let output = lab.poolkeeper(&[&["diagnose", "--format=json"], args].concat())?.output()?;
    Ok(serde_json::from_slice(&output.stdout)?)
}

fn causes(report: &Value) -> Vec<String> {
    let causes = report["causes"].as_array().unwrap().iter();
    causes.map(|cause| format!("{} {}", cause["id"], cause["subject"]).replace('"', "")).collect()
}

fn wait_for_causes(cluster: &Cluster, wanted: Option<&str>) -> Result<()> {
    let wanted = wanted.map(|id| format!("{id} node-1"));
    cluster.wait_slowly_for(&format!("the first cause to be {wanted:?}"), TIMEOUT, || {
        let report = diagnose(cluster, &["--cluster"])?;
        anyhow::ensure!(causes(&report).first() == wanted.as_ref(), "{report}");
        Ok(true)
    })
}

fn wait_for_condition(cluster: &Cluster, status: &str, id: &str) -> Result<()> {
    cluster.wait_for(&format!("the Node's condition to be {status} {id}"), TIMEOUT, || {
        let node = cluster.fetch("/api/v1/nodes/node-1")?;
        Ok(condition(&node, FAULT) == Some(status)
            && message(&node["status"], FAULT).starts_with(id))
    })
}

#[test]
fn live_faults_are_named_and_clear_after_their_cure() -> Result<()> {
    let cluster = Cluster::start(1)?;
    let node = cluster.node("node-1")?;
    wait_for_causes(&cluster, None)?;
    let (status, checked) = cluster.cli_status(&["check", "--cluster", "--verbose"])?;
    assert!(status == 0 && checked.contains("configz/node-1.json"), "{checked}");

    let config = "/var/lib/kubelet/config.yaml";
    let restart = "systemctl restart kubelet";
    let flags =
        |args: &str| format!("echo KUBELET_EXTRA_ARGS={args} >>/etc/default/kubelet; {restart}");
    let drop_last_line = |file: &str| format!("sed -i '$d' {file}; {restart}");
    for (id, harm, cure) in [
        (
            "runtime/down",
            "systemctl stop containerd".to_owned(),
            "systemctl start containerd".to_owned(),
        ),
        (
            "kubelet/flag-removed",
            flags("--network-plugin=cni"),
            drop_last_line("/etc/default/kubelet"),
        ),
        (
            "kubelet/config-invalid",
            format!("echo 'imageGCHighThresholdPercent: 200' >>{config}; {restart}"),
            drop_last_line(config),
        ),
        (
            NO_NETWORK,
            "mv /etc/cni/net.d/* /root/".to_owned(),
            "cp /root/*.conflist /etc/cni/net.d/".to_owned(),
        ),
    ] {
        node.sh(&format!("mkdir -p /root; {harm}"))?;
        let start = Instant::now();
        wait_for_causes(&cluster, Some(id))?;
        eprintln!("{id}: named after {:.0?}", start.elapsed());
        wait_for_condition(&cluster, "True", id)?;
        if id == NO_NETWORK {
            survives_the_agent_and_a_bundle(&cluster)?;
        }
        node.sh(&cure)?;
        let start = Instant::now();
        wait_for_condition(&cluster, "False", "")?;
        wait_for_causes(&cluster, None)?;
        eprintln!("{id}: cleared after {:.0?}", start.elapsed());
    }

    let image = format!("{}:missing", WORKLOAD_IMAGE.rsplit_once(':').unwrap().0);
    let pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "typo"},
        "spec": {"containers": [{"name": "a", "image": image}]}});
    cluster.kubectl().apply(&pod)?;
    let start = Instant::now();
    wait_for_causes(&cluster, Some("pull/not-found"))?;
    eprintln!("pull/not-found: named after {:.0?}", start.elapsed());
    cluster.kubectl().run(&["set", "image", "pod/typo", &format!("a={WORKLOAD_IMAGE}")])?;
    wait_for_causes(&cluster, None)?;

    cluster.wait_for_events("Node", "node-1", &["runtime/down", "FaultCleared"])?;
    what_is_forbidden_is_named(&cluster)
}

pub fn with_nothing_installed_a_kubelets_own_log_names_the_cause(lab: &Lab) -> Result<()> {
    let node = lab.node("node-1")?;
    let serve_logs = "featureGates: {NodeLogQuery: true}\nenableSystemLogQuery: true";
    node.sh(&format!(
        "echo '{serve_logs}' >>/var/lib/kubelet/config.yaml; systemctl restart kubelet"
    ))?;
    let log = "cluster-resources/logs/node-1/journal.log";
    lab.configz("node-1")?;
    node.sh("systemctl stop containerd")?;
    lab.wait_slowly_for("a cause from the log", TIMEOUT, || {
        let report = diagnose(lab, &["--cluster", "--node=node-1"])?;
        let cause = &report["causes"][0];
        let mut evidence = cause["evidence"].as_array().into_iter().flatten();
        Ok(cause["id"] == "runtime/down" && evidence.any(|quote| quote["path"] == log))
    })
}

fn survives_the_agent_and_a_bundle(cluster: &Cluster) -> Result<()> {
    let diagnosis =
        || Ok::<_, anyhow::Error>(cluster.node_state("node-1")?["status"]["diagnosis"].take());
    let (before, node) = (diagnosis()?, cluster.node("node-1")?);
    cluster.signal(&node, "agent", "KILL")?;
    cluster.wait_for("a new agent's first look", TIMEOUT, || {
        let pod = &cluster.pods("agent")?[0];
        node.sh("curl -fsS --noproxy '*' http://127.0.0.1:9781/readyz")?;
        Ok(pod["status"]["containerStatuses"][0]["restartCount"].as_u64() > Some(0))
    })?;
    assert_eq!(diagnosis()?, before);

    let folder = tempfile::tempdir()?;
    let bundle = folder.path().join("bundle.tar.gz").display().to_string();
    cluster.cli(&["collect", &bundle])?;
    assert_eq!(
        causes(&diagnose(cluster, &[&bundle])?),
        causes(&diagnose(cluster, &["--cluster"])?)
    );
    assert_eq!(cluster.cli_status(&["collect", &bundle])?.0, 2, "it must not overwrite");

    let program = "/proc/$(pgrep -of '^/[a-z/]*/poolkeeper agent')/exe";
    let report = node.sh(&format!("{program} collect --host - | {program} diagnose - || true"))?;
    assert!(report.contains(NO_NETWORK), "{report}");
    Ok(())
}

fn what_is_forbidden_is_named(cluster: &Cluster) -> Result<()> {
    let token = cluster.kubectl().run(&["create", "token", "default"])?;
    let limited = cluster.kubectl_with_token(&token)?;
    let command = limited.command()?;
    let file = command.get_envs().find(|variable| variable.0 == "KUBECONFIG").unwrap().1.unwrap();
    let args = ["diagnose", "--cluster", "--kubeconfig", file.to_str().unwrap()];
    let (status, text) = cluster.cli_status(&args)?;
    assert!(status == 2 && text.contains("forbidden"), "{text}");

    cluster.kubectl().run(&[
        "create",
        "clusterrole",
        "nodes",
        "--verb=list",
        "--resource=nodes",
    ])?;
    let binding = ["nodes", "--clusterrole=nodes", "--serviceaccount=default:default"];
    cluster.kubectl().run(&[&["create", "clusterrolebinding"], &binding[..]].concat())?;
    cluster.wait_slowly_for("the blind spots to be named", TIMEOUT, || {
        let (status, text) = cluster.cli_status(&args)?;
        Ok(status == 0 && text.contains("Leases, pods, events") && text.contains("forbidden"))
    })
}
