//! Whether a remediation has broken a node. Such a node may still pass every rule.

use poolkeeper_cluster::{Interval, Rollout};

use crate::membership::Member;

/// Pressure that begins later than this after a change is put down to the workload.
const AFTER_CHANGE: Interval = Interval(3600);
/// A kubelet may report pressure before its agent has first seen it healthy.
const BEFORE_CHANGE: Interval = Interval(60);

/// What has gone wrong on a node whose revision holds a remediation.
pub fn regression(member: &Member, rollout: &Rollout) -> Option<String> {
    let (name, revision) = (&member.node.name, member.report.revision());
    if let Some(failure) = rollout.failure_of(revision) {
        return Some(format!("{name} runs {revision}, which has failed: {}", failure.message));
    }
    let changed = member.report.attempt.as_ref()?.healthy_since.as_ref()?.0;
    let (pressure, _) = member.node.health.pressures.iter().find(|(_, since)| {
        !BEFORE_CHANGE.has_passed(*since, changed) && !AFTER_CHANGE.has_passed(changed, *since)
    })?;
    Some(format!("{name} reports {pressure} since it applied revision {revision}"))
}

#[cfg(test)]
mod tests {
    use poolkeeper_cluster::NodeSummary;
    use serde_json::json;

    use super::*;
    use crate::fixtures::at;
    use crate::membership::Membership;

    #[test]
    fn a_failed_revision_or_pressure_soon_after_the_change_is_harm() {
        let attempt = json!({"id": 1, "revision": "b", "phase": "Applied", "healthySince": at(1000).to_string()});
        let report = serde_json::from_value(json!({"revision": "b", "attempt": attempt})).unwrap();
        let has_regressed = |pressed_since: Option<i64>, failed: &str| {
            let mut node = NodeSummary::default();
            node.health.pressures.extend(pressed_since.map(|since| ("DiskPressure", at(since))));
            let failure = json!({"revision": failed, "node": "n", "message": "", "retry": 0});
            let rollout = serde_json::from_value(json!({"failures": [failure]})).unwrap();
            let member = Member {
                node: &node,
                order: None,
                report: &report,
                membership: Membership::Manageable,
            };
            regression(&member, &rollout).is_some()
        };
        assert!(
            has_regressed(None, "b")
                && has_regressed(Some(990), "a")
                && has_regressed(Some(2000), "a")
        );
        assert!(
            !has_regressed(None, "a")
                && !has_regressed(Some(0), "a")
                && !has_regressed(Some(9000), "a")
        );
    }
}
