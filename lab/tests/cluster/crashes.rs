//! The operator's own failures.

use std::collections::BTreeSet;

use anyhow::Result;
use poolkeeper_lab::NAMESPACE;
use serde_json::{Value, json};

use crate::harness::Cluster;

fn leader(cluster: &Cluster) -> Result<String> {
    let lease = cluster.fetch(&format!(
        "/apis/coordination.k8s.io/v1/namespaces/{NAMESPACE}/leases/poolkeeper-operator"
    ))?;
    Ok(lease["spec"]["holderIdentity"].as_str().unwrap_or_default().to_owned())
}

/// Kills an operator with SIGKILL, so that it cannot hand the Lease over.
fn kill_pod(cluster: &Cluster, pod: &Value) -> Result<()> {
    let host = cluster.node(pod["spec"]["nodeName"].as_str().unwrap())?;
    let id = pod["status"]["containerStatuses"][0]["containerID"].as_str().unwrap();
    let id = id.trim_start_matches("containerd://");
    host.sh(&format!("ctr --namespace k8s.io tasks kill --signal KILL {id}")).map(drop)
}

pub fn killing_both_operators_in_turn_never_exceeds_max_unavailable(
    cluster: &Cluster,
) -> Result<()> {
    let old = cluster.wait_for_state("Updated")?["rollout"]["target"].take();
    cluster.configure("fewer-pods", json!({"kubelet": {"maxPods": 50}}))?;
    let (mut killed_leaders, mut struck_slots) = (BTreeSet::new(), BTreeSet::new());
    cluster.wait_for_rollout(old.as_str().unwrap(), |status| {
        let mut disrupted: BTreeSet<_> = cluster.held_nodes().unwrap().into_iter().collect();
        let is_changing = |state: &Value| {
            state["spec"]["order"].is_object() && state["status"]["attempt"]["phase"] != "Applied"
        };
        let changing: Vec<_> = ["node-1", "node-2", "node-3"]
            .into_iter()
            .filter(|node| is_changing(&cluster.node_state(node).unwrap()))
            .collect();
        // A node that was held at both reads was also held between them.
        let again = cluster.held_nodes().unwrap();
        assert!(disrupted.len() <= 1 && again.len() <= 1, "{disrupted:?} {again:?}");
        disrupted.retain(|node| again.contains(node));
        if !disrupted.is_empty() {
            assert!(
                changing.iter().all(|node| disrupted.contains(*node)),
                "{disrupted:?} {changing:?}"
            );
        }

        let (slot, leader) =
            (status["rollout"]["slots"][0]["node"].to_string(), leader(cluster).unwrap());
        if !again.is_empty() && !struck_slots.contains(&slot) && !killed_leaders.contains(&leader) {
            let pods = cluster.pods("operator").unwrap();
            let is_leader =
                |pod: &&Value| leader.starts_with(pod["metadata"]["name"].as_str().unwrap());
            // In the last round, both operators are killed at once.
            let victims = pods.iter().filter(|pod| is_leader(pod) || struck_slots.len() == 2);
            if victims.filter(|pod| kill_pod(cluster, pod).is_ok()).count() > 0 {
                struck_slots.insert(slot);
                killed_leaders.insert(leader);
            }
        }
    })?;
    assert!(killed_leaders.len() >= 2, "{killed_leaders:?}");
    assert_eq!(cluster.held_nodes()?.len(), 0);
    for node in cluster.nodes() {
        assert_eq!(cluster.configz(node.name())?["maxPods"], 50);
    }
    Ok(())
}
