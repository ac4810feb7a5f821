//! Whether a kubelet that is healthy on its own host also serves the cluster.

use std::time::Duration;

use anyhow::{Context, Result};
use jiff::Timestamp;
use k8s_openapi::api::coordination::v1::Lease;
use k8s_openapi::api::core::v1::Pod;
use kube::api::{ListParams, LogParams};
use kube::{Api, Client, ResourceExt};
use poolkeeper_cluster::api::{self, call};
use poolkeeper_cluster::install::AGENTS;
use poolkeeper_cluster::{Attempt, Interval, Slot};

use crate::membership::Member;
use crate::rollout::Observation;

/// A pass waits this long for a kubelet that drops its packets.
const KUBELET_TIMEOUT: Duration = Duration::from_secs(5);
/// A kubelet renews its Lease every 10 s.
const LEASE_FRESHNESS: Interval = Interval(15);
const CONFIRM_TIMEOUT: Interval = Interval(90);

/// Has the API server call the node's kubelet, for a byte of the agent's log. Unlike `nodes/proxy`,
/// that permission gives access to no other pod.
pub async fn reach_kubelet(client: &Client, node: &str) -> Result<()> {
    let pods = Api::<Pod>::default_namespaced(client.clone());
    let running = format!("spec.nodeName={node},status.phase=Running");
    let params = ListParams::default().match_any().labels(AGENTS).fields(&running);
    let agents = call(pods.list_metadata(&params)).await?;
    let agent = agents.items.first().context("no agent is running on the node")?.name_any();
    let one_byte = LogParams { tail_lines: Some(1), limit_bytes: Some(1), ..LogParams::default() };
    let answer = tokio::time::timeout(KUBELET_TIMEOUT, call(pods.logs(&agent, &one_byte)));
    answer.await.context("the kubelet did not answer")?.map(drop)
}

pub async fn observe(client: &Client, slot: &Slot, member: &Member<'_>) -> Result<Observation> {
    let leases = Api::<Lease>::namespaced(client.clone(), "kube-node-lease");
    let renewed = call(leases.get_opt(&slot.node))
        .await?
        .and_then(|lease| lease.spec?.renew_time)
        .map(|time| time.0);
    let attempt =
        member.report.attempt.as_ref().context("the node's agent has not reported an attempt")?;
    let mismatch = match &attempt.mismatch {
        Some(mismatch) => Ok(Some(mismatch.clone())),
        None => reach_kubelet(client, &slot.node).await.map(|()| None),
    };
    Ok(judge(slot, attempt, renewed, mismatch.map_err(|error| format!("{error:#}")), api::now()))
}

/// A silent kubelet fails the revision only if its node is known to be reachable.
fn judge(
    slot: &Slot,
    attempt: &Attempt,
    renewed: Option<Timestamp>,
    mismatch: Result<Option<String>, String>,
    now: Timestamp,
) -> Observation {
    // Both times are from the node's clock, so it does not matter if that is wrong.
    let is_renewed =
        renewed.zip(attempt.healthy_since.as_ref()).is_some_and(|(at, since)| at >= since.0);
    let is_overdue = attempt.had_contact && CONFIRM_TIMEOUT.has_passed(slot.since.0, now);
    let is_reachable = renewed.is_some_and(|at| !LEASE_FRESHNESS.has_passed(at, now));
    match mismatch {
        Ok(Some(mismatch)) => Observation::Failed(mismatch),
        _ if !is_renewed && is_overdue => Observation::Failed(
            "the kubelet does not renew its Lease, though its node can reach the API server".into(),
        ),
        _ if !is_renewed => Observation::WaitingFor("the kubelet to renew its Lease".to_owned()),
        Err(error) if slot.had_configz && is_overdue && is_reachable => {
            Observation::Failed(format!("the API server can no longer reach the kubelet: {error}"))
        }
        // The error is left out, since its port numbers would change the Pool every second.
        Err(_) if slot.had_configz => {
            Observation::WaitingFor("the kubelet to answer the API server again".to_owned())
        }
        Ok(None) | Err(_) => Observation::Done,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_evidence_fails_a_revision_and_an_outage_is_none() {
        let at = |seconds| Timestamp::from_second(seconds).unwrap();
        let slot = json!({"node": "n", "uid": "u", "attempt": 1, "from": "a", "to": "b", "purpose": "Canary",
            "disruption": "Restart", "step": "Confirming", "since": at(100).to_string(), "hadConfigz": true});
        let slot: Slot = serde_json::from_value(slot).unwrap();
        let verdict = |had_contact: bool, renewed, mismatch| {
            let attempt = json!({"id": 1, "revision": "b", "phase": "Applied",
                "healthySince": at(90).to_string(), "hadContact": had_contact});
            match judge(
                &slot,
                &serde_json::from_value(attempt).unwrap(),
                Some(at(renewed)),
                mismatch,
                at(300),
            ) {
                Observation::Done => "done",
                Observation::Failed(_) => "condemned",
                _ => "waiting",
            }
        };
        let refused = || Err("refused".to_owned());
        assert_eq!(verdict(false, 95, Ok(None)), "done");
        assert_eq!(verdict(false, 95, Ok(Some("maxPods".into()))), "condemned");
        assert_eq!(verdict(false, 80, Ok(None)), "waiting");
        assert_eq!(verdict(true, 80, Ok(None)), "condemned");
        assert_eq!(verdict(true, 200, refused()), "waiting");
        assert_eq!(verdict(true, 295, refused()), "condemned");
    }
}
