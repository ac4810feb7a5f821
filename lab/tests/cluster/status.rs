//! What `status` and the `rollout` commands say when the Pool alone would mislead.

use anyhow::Result;
use poolkeeper_lab::{NAMESPACE, TAINT};
use serde_json::json;

use crate::harness::{Cluster, POOL, TIMEOUT, message};

fn wait_for_status(cluster: &Cluster, expected: i32, words: &[&str]) -> Result<()> {
    cluster.wait_slowly_for(&format!("status {expected} with {words:?}"), TIMEOUT, || {
        let (status, text) = cluster.cli_status(&["status"])?;
        anyhow::ensure!(
            status == expected && words.iter().all(|word| text.contains(word)),
            "{status}: {text}"
        );
        Ok(true)
    })
}

/// The pool must have rolled out one revision.
pub fn undo_and_status_say_when_no_operator_is_there_and_name_each_way_out(
    cluster: &Cluster,
) -> Result<()> {
    // Frozen, the operator neither renews its Lease nor gives it up, as when it is cut off.
    let node = cluster.node("node-1")?;
    cluster.signal(&node, "operator", "STOP")?;
    let lease =
        format!("/apis/coordination.k8s.io/v1/namespaces/{NAMESPACE}/leases/poolkeeper-operator");
    cluster.kubectl().run(&[
        "scale",
        "deployment/poolkeeper-operator",
        "-n",
        NAMESPACE,
        "--replicas=0",
    ])?;
    cluster.wait_for("the operator's pods to go", TIMEOUT, || {
        Ok(cluster.pods("operator")?.is_empty())
    })?;
    assert_ne!(cluster.fetch(&lease)?["spec"]["holderIdentity"].as_str().unwrap(), "");
    let (status, text) = cluster.cli_status(&["rollout", "undo", POOL])?;
    assert!(status == 1 && text.contains("saved in the Pool, but no operator"), "{status}: {text}");
    wait_for_status(cluster, 1, &["No operator is running", "guard --revert"])?;

    cluster.kubectl().run(&["taint", "node", "node-1", &format!("{TAINT}:NoSchedule")])?;
    wait_for_status(
        cluster,
        1,
        &["the Pool workers still have the start-up taint", "kubectl taint node node-1"],
    )?;
    cluster.edit_pool(json!({"nodeSelector": {"matchLabels": {"a": "b"}}}))?;
    wait_for_status(cluster, 1, &["no Pool selects them"])?;
    cluster.edit_pool(json!({"nodeSelector": {"matchLabels": null}}))?;
    cluster.kubectl().run(&[
        "scale",
        "deployment/poolkeeper-operator",
        "-n",
        NAMESPACE,
        "--replicas=1",
    ])?;
    wait_for_status(cluster, 0, &["the nodes run the revision none"])?;

    node.sh("systemctl stop kubelet")?;
    wait_for_status(cluster, 1, &["The kubelet is down", "systemctl restart kubelet"])
}

pub fn with_no_working_probe_a_rollout_says_so_and_waits(cluster: &Cluster) -> Result<()> {
    cluster.kubectl().run(&["delete", "serviceaccount", "poolkeeper-probe", "-n", NAMESPACE])?;
    let settings = json!({"containerLogMaxFiles": 7, "clusterDNS": ["10.96.0.53"]});
    let files = json!({"/etc/containerd/certs.d/mirror.example/hosts.toml": {"content": "server = \"https://mirror.example\"\n[host]\n"}});
    cluster.configure("names", json!({"kubelet": settings, "files": files}))?;
    cluster.wait_for_pool("the probe to be missed", |pool| {
        assert_eq!(cluster.ordered_nodes().unwrap().len(), 0);
        message(pool, "Degraded").contains("no probe pod works")
    })?;
    wait_for_status(cluster, 1, &["poolkeeper-probe", "skipProbes"])?;

    // The lab has no cluster DNS, so that probe fails beforehand and is not asked again.
    cluster.kubectl().run(&["create", "serviceaccount", "poolkeeper-probe", "-n", NAMESPACE])?;
    let status = cluster
        .wait_for_pool("a baseline", |pool| pool["rollout"]["slots"][0]["baseline"].is_object())?;
    assert_eq!(status["rollout"]["slots"][0]["baseline"]["probes"], json!(["Network", "Pull"]));
    cluster.wait_for_rollout("none", |_| {})?;
    wait_for_status(cluster, 0, &["Updated"])
}
