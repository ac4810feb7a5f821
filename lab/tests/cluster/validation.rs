//! Changes that must reach no node.

use anyhow::Result;
use serde_json::json;

use crate::harness::{Cluster, POOL, kubelet_invocation, message, object};

pub fn invalid_revisions_and_pools_that_may_not_manage_touch_no_node(
    cluster: &Cluster,
) -> Result<()> {
    let runs = || cluster.nodes().iter().map(kubelet_invocation).collect::<Vec<_>>();
    let first_runs = runs();
    let is_refused = |why: &'static str| {
        let status = cluster.wait_for_pool(why, |status| message(status, "Valid").contains(why))?;
        assert_eq!(
            (&status["state"], &status["rollout"]["target"]),
            (&json!("Invalid"), &json!("none"))
        );
        anyhow::Ok(())
    };
    cluster.configure("a", json!({"kubelet": {"evictionSoft": {"memory.available": "200Mi"}}}))?;
    is_refused("grace period")?;
    for command in [&["status"][..], &["rollout", "plan"]] {
        let (status, text) = cluster.cli_status(command)?;
        assert!(status == 1 && text.contains("memory.available"), "{text}");
    }

    // This fragment is valid alone, but not over one node's own file.
    cluster.node("node-2")?.sh("printf 'imageGCHighThresholdPercent: 70\nimageGCLowThresholdPercent: 60\n' >>/var/lib/kubelet/config.yaml")?;
    cluster.wait_for("the agent to see the file", crate::harness::TIMEOUT, || {
        Ok(cluster.node_state("node-2")?["status"]["base"].to_string().contains("imageGCHigh"))
    })?;
    cluster.configure("a", json!({"kubelet": {"imageGCLowThresholdPercent": 75}}))?;
    is_refused("(on node-2)")?;
    cluster.configure("b", json!({"kubelet": {"imageGCLowThresholdPercent": 50}}))?;
    is_refused("NodeConfigs a and b")?;
    assert_eq!(cluster.kubectl().list(&["poolrevisions"])?.len(), 0);

    cluster.edit_pool(json!({"mode": "Observe"}))?;
    cluster.kubectl().run(&["delete", "nodeconfig", "a"])?;
    cluster.wait_for_state("Observing")?;

    cluster.kubectl().run(&["label", "node", "node-1", "cloud.google.com/gke-nodepool=default"])?;
    cluster.kubectl().apply(object(
        "Pool",
        "rival",
        json!({"nodeSelector": {"matchLabels": {"kubernetes.io/hostname": "node-2"}}}),
    ))?;
    cluster.wait_for_pool("both nodes to be left alone", |status| {
        ["GKE manages", "rival selects it too"]
            .iter()
            .all(|why| message(status, "Manageable").contains(why))
    })?;
    cluster.edit_pool(json!({"mode": "Manage"}))?;
    cluster.wait_for_state("Refused")?;
    cluster.kubectl().run(&[
        "label",
        "node",
        "node-1",
        "node-role.kubernetes.io/control-plane=",
    ])?;
    cluster.wait_for_pool("the control plane to be left out", |status| status["nodes"] == 1)?;

    assert_eq!((runs(), cluster.ordered_nodes()?.len()), (first_runs, 0));
    for node in cluster.nodes() {
        assert_eq!(node.sh("find /etc /opt /var/lib -maxdepth 3 -name '*poolkeeper*'")?, "");
    }
    assert!(!json!(cluster.node_objects()?).to_string().contains("poolkeeper.dev"));
    for bad in [
        json!({"soak": "soon"}),
        json!({"maxUnavailable": 0}),
        json!({"maxUnavailable": "0%"}),
        json!({"canaries": 0}),
    ] {
        assert!(cluster.edit_pool(json!({"rollout": bad})).is_err(), "{bad}");
    }
    assert_eq!(cluster.cli_status(&["rollout", "undo", POOL])?.0, 2);
    Ok(())
}
