//! A stopped runtime is repaired, and an outage is not.

use anyhow::Result;
use serde_json::json;

use crate::harness::{Cluster, TIMEOUT, kubelet_invocation};

pub fn an_outage_causes_no_repair_and_a_stopped_runtime_does(cluster: &Cluster) -> Result<()> {
    let node = cluster.node("node-1")?;
    let policy = json!({"enabled": true, "after": "1s", "every": "1s", "restarts": 10});
    cluster.edit_pool(json!({"repair": policy}))?;
    cluster.wait_for_state("Updated")?;
    let runtime_run = || node.sh("systemctl show --property=InvocationID containerd");
    let before = (kubelet_invocation(&node), runtime_run()?);

    cluster.stop_api_server()?;
    cluster.wait_slowly_for("the kubelet to miss its Lease for a while", TIMEOUT, || {
        Ok(node.journal("kubelet")?.matches("Failed to ensure lease exists").count() >= 7)
    })?;
    cluster.start_api_server()?;
    cluster.edit_pool(json!({"retry": 1}))?;
    let status = cluster
        .wait_for_pool("the operator to be back", |status| status["growth"]["usable"] == 1)?;
    assert!(status["repairs"].is_null(), "{status:#}");
    assert_eq!((kubelet_invocation(&node), runtime_run()?), before);

    cluster.edit_pool(json!({"repair": {"after": "10s", "every": "5m"}}))?;
    node.sh("systemctl stop containerd")?;
    cluster.wait_for("the repair", TIMEOUT, || {
        node.sh("systemctl is-active containerd").map(|_| true)
    })?;
    let status =
        cluster.wait_for_pool("the node to be usable", |status| status["growth"]["usable"] == 1)?;
    let repairs = status["repairs"]["recent"].as_array().unwrap();
    assert_eq!(repairs.len(), 1, "{status:#}");
    assert_eq!([&repairs[0]["step"], &repairs[0]["reason"]], ["RestartRuntime", "runtime/down"]);
    Ok(())
}
