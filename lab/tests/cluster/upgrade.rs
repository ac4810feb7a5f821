//! Upgrading from the first release's own install to the current one.

use anyhow::Result;
use poolkeeper_lab::{Lab, first_release};
use serde_json::json;

use crate::harness::{Cluster, DROP_IN, POOL, TIMEOUT};
use crate::privilege::assert_nothing_is_privileged;

#[test]
fn an_upgrade_in_mid_rollout_strands_no_node_even_without_the_managing_agent() -> Result<()> {
    let release = first_release()?;
    let lab = Lab::for_test(2)?;
    lab.install_first_release(&release)?;
    let cluster = Cluster::in_lab(lab)?;
    // The time is long enough for the agent to be replaced before the host has committed.
    cluster.edit_pool(json!({"rollout": {"steadyFor": "75s"}}))?;
    cluster.configure("fewer-pods", json!({"kubelet": {"maxPods": 60}}))?;
    let canary = cluster.node_in_turn(0)?;
    cluster.wait_for("the drop-in", TIMEOUT, || canary.read(DROP_IN).map(|_| true))?;
    assert_eq!(cluster.cordoned_nodes()?, [canary.name()]);

    // The upgrade follows 0.1.0's manual, which has no --manage.
    cluster.install_observer()?;
    cluster.wait_for_pool("the pool to let go, and say what to run", |status| {
        status["rollout"]["slots"].is_null() && status["state"] == "Refused"
    })?;
    assert!(cluster.node_objects()?.iter().all(|node| node["spec"]["unschedulable"].is_null()));
    assert_nothing_is_privileged(&cluster)?;
    let (status, text) = cluster.cli_status(&["status", POOL])?;
    assert!(status == 1 && text.contains("install --manage"), "{text}");
    let (status, text) = cluster.cli_status(&["uninstall"])?;
    assert!(status == 2 && text.contains("only the managing agent"), "{text}");

    cluster.edit_pool(json!({"rollout": {"steadyFor": "4s"}}))?;
    cluster.install_poolkeeper()?;
    cluster.wait_for_rollout("none", |_| {})?;
    for node in cluster.nodes() {
        assert_eq!(cluster.configz(node.name())?["maxPods"], 60);
        // A host that 0.1.0 has changed gets the guard that notices a kubelet's upgrade.
        let hook = "test -L /etc/systemd/system/kubelet.service.wants/poolkeeper-guard.service";
        cluster.wait_for("the new guard", TIMEOUT, || node.sh(hook).map(|_| true))?;
    }
    Ok(())
}
