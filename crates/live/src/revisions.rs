//! poolkeeper's own rollouts as evidence: a pool that has halted, and trouble that follows a revision.

use futures::StreamExt;
use jiff::Timestamp;
use poolkeeper_cluster::{Mode, NodeState, Phase, Pool, Step};
use poolkeeper_diagnose::{Manifest, Reported};
use poolkeeper_source::printable::safe;

use crate::json::LenientJson;
use crate::nodes::LiveNode;
use crate::reader::REQUESTS_AT_ONCE;
use crate::{BlindSpots, Reader};

pub(crate) const API_PATH: &str = "/apis/poolkeeper.dev/v1alpha1";
const FAILED: &str = "rollout/revision-failed";
/// A problem that begins within these seconds of a change is attributed to it. A change is dated by
/// the kubelet's first healthy moment, and the problem may begin before that.
const AFTER_CHANGE: std::ops::RangeInclusive<i64> = -60..=3600;
const MAX_NODES: usize = 200;

/// Adds the rollouts' evidence to the agents' reports, which `manifest` must already hold.
pub(crate) async fn add(
    reader: &Reader,
    nodes: &[LiveNode],
    manifest: &mut Manifest,
    blind_spots: &mut BlindSpots,
) {
    let pools = format!("{API_PATH}/pools");
    let pools = reader.list(&pools, |pool| serde_json::from_value::<Pool>(pool).ok()).await;
    let mut pools = blind_spots.or_record("poolkeeper's agents", pools);
    pools.retain(|pool| pool.spec.mode == Mode::Manage);
    let is_unhealthy = |node: &&LiveNode| {
        bad_condition(node).is_some()
            || manifest.reports.iter().any(|report| report.node == node.name)
    };
    let unhealthy = nodes.iter().filter(|_| !pools.is_empty()).filter(is_unhealthy).take(MAX_NODES);
    let states = unhealthy.map(|node| async move {
        let state = reader.object(&format!("{API_PATH}/nodestates/{}", node.name)).await.ok()?;
        Some((node, serde_json::from_value::<NodeState>(state).ok()?))
    });
    let states: Vec<_> = futures::stream::iter(states).buffered(REQUESTS_AT_ONCE).collect().await;
    manifest.reports.extend(pools.iter().filter_map(halt));
    for (node, state) in states.into_iter().flatten() {
        correlate(node, &state, &pools, &mut manifest.reports);
    }
}

fn halt(pool: &Pool) -> Option<Reported> {
    let (name, halt) = (pool.metadata.name.as_ref()?, pool.status.as_ref()?.rollout.halt()?);
    let cause = halt.cause.as_ref().map(|cause| format!("; {cause}")).unwrap_or_default();
    let message = format!(
        "The Pool {name} is halted, because {} failed on this node: {}{cause}",
        halt.revision, halt.message
    );
    Some(reported(&halt.node, "certain", message.trim_end_matches('.')))
}

fn reported(node: &str, confidence: &str, sentence: &str) -> Reported {
    let (node, confidence) = (node.to_owned(), confidence.to_owned());
    Reported { node, id: FAILED.to_owned(), confidence, message: safe(&format!("{sentence}.")) }
}

fn correlate(node: &LiveNode, state: &NodeState, pools: &[Pool], reports: &mut Vec<Reported>) {
    let Some((revision, changed)) = last_change(state, pools) else { return };
    let after = |began: Timestamp| {
        let seconds = began.duration_since(changed).as_secs();
        let when = match seconds {
            ..=0 => "as".to_owned(),
            _ => format!("{seconds} s after"),
        };
        AFTER_CHANGE
            .contains(&seconds)
            .then(|| format!("{when} the node applied the revision {revision}"))
    };
    let diagnosis = state.status.as_ref().and_then(|status| status.diagnosis.as_ref());
    let mut is_correlated = false;
    for report in reports.iter_mut().filter(|report| report.node == node.name) {
        let own = diagnosis.filter(|diagnosis| diagnosis.cause.id == report.id);
        let when = own.and_then(|diagnosis| after(diagnosis.since.0));
        is_correlated |= when.is_some() || report.id == FAILED;
        report.message.extend(when.map(|when| safe(&format!(" It began {when}."))));
    }
    if let Some((what, began)) = bad_condition(node).filter(|_| !is_correlated)
        && let Some(when) = after(began)
    {
        reports.push(reported(&node.name, "possible", &format!("{what} began {when}")));
    }
}

/// The node's latest revision and its time. The slot is read first, since a node that the change
/// has cut off cannot report it.
fn last_change<'a>(state: &'a NodeState, pools: &'a [Pool]) -> Option<(&'a str, Timestamp)> {
    let mut slots =
        pools.iter().flat_map(|pool| &pool.status).flat_map(|status| &status.rollout.slots);
    if let Some(slot) =
        slots.find(|slot| slot.uid == state.spec.node_uid && slot.step == Step::Applying)
    {
        return Some((&slot.to, slot.since.0));
    }
    let attempt = state.status.as_ref()?.attempt.as_ref()?;
    let since = attempt.healthy_since.as_ref().filter(|_| attempt.phase == Phase::Applied)?;
    Some((&attempt.revision, since.0))
}

/// The Node's first bad condition, and when it began.
fn bad_condition(node: &LiveNode) -> Option<(String, Timestamp)> {
    node.conditions.iter().find_map(|condition| {
        let what = match condition["type"].text() {
            "Ready" if !node.is_ready => "NotReady",
            kind if kind.ends_with("Pressure") => kind,
            _ => return None,
        };
        Some((format!("The condition {what}"), condition["lastTransitionTime"].time()?))
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn at(second: i64) -> String {
        Timestamp::from_second(second).unwrap().to_string()
    }

    /// The messages for a node that took its revision at second 1000.
    fn messages(fault_since: Option<i64>, pressure_since: i64) -> Vec<String> {
        let pressure = json!({"type": "DiskPressure", "status": "True", "lastTransitionTime": at(pressure_since)});
        let node = json!({"metadata": {"name": "n", "creationTimestamp": at(0)}, "status": {"conditions": [pressure]}});
        let cause =
            json!({"id": "node/disk-full", "confidence": "likely", "message": "Full.", "cure": ""});
        let attempt =
            json!({"id": 1, "revision": "r", "phase": "Applied", "healthySince": at(1000)});
        let diagnosis = fault_since.map(|since| json!({"cause": cause, "since": at(since)}));
        let state = json!({"metadata": {}, "spec": {"nodeUid": "u"}, "status": {"attempt": attempt, "diagnosis": diagnosis}});
        let mut reports =
            Vec::from_iter(fault_since.map(|_| Reported {
                id: "node/disk-full".into(),
                ..reported("n", "likely", "Full")
            }));
        correlate(
            &LiveNode::of(&node).unwrap(),
            &serde_json::from_value(state).unwrap(),
            &[],
            &mut reports,
        );
        reports.into_iter().map(|report| report.message).collect()
    }

    #[test]
    fn trouble_is_tied_to_a_revision_only_if_it_began_soon_after() {
        assert_eq!(
            messages(Some(1020), 1020),
            ["Full. It began 20 s after the node applied the revision r."]
        );
        assert_eq!(
            messages(None, 990),
            ["The condition DiskPressure began as the node applied the revision r."]
        );
        assert_eq!(messages(Some(100), 100), ["Full."]);
        assert_eq!(messages(Some(9000), 9000), ["Full."]);
    }
}
