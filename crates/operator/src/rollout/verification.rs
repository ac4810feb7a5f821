//! What counts as a regression on a changed node, and for how long the node is watched for one.

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use poolkeeper_cluster::status::clipped;
use poolkeeper_cluster::{
    Baseline, Cause, Interval, Milestone, Purpose, Rollout, RolloutPolicy, SkippedNode, Slot,
    Watched,
};
use poolkeeper_faults::Stage;

use super::decision::{Decision, Inputs, fail};
use crate::membership::Member;

/// A restart of the runtime, or a boot, looks like a fault for a moment.
const FAULT_GRACE_PERIOD: Interval = Interval(60);
const BETWEEN_PROBES: Interval = Interval(60);
/// These two limits keep the Pool small. A pool has at most 100 canaries.
const MAX_WATCHED: usize = 300;
const MAX_FAILED_PROBES: usize = 20;

/// A problem that a node did not have before the change.
pub(super) enum Regression<'a> {
    Confirmed(String, Option<Cause>),
    /// The fault is so new that it may still clear.
    Suspected(&'a Cause),
}

/// Whether such a change must be verified. A rollback is never delayed, and a new node that takes
/// the last good revision has its gates instead.
pub fn is_required(rollout: &Rollout, revision: &str, purpose: Purpose, is_down: bool) -> bool {
    let is_verified = match purpose {
        Purpose::Rollback | Purpose::DriftRepair => false,
        Purpose::NewNode => rollout.last_good.as_deref() != Some(revision),
        Purpose::Canary | Purpose::Update => true,
    };
    is_verified && !is_down && revision == rollout.target()
}

/// Whether the soak is over, and the canaries have only their last probe to pass.
pub fn awaits_last_probe(rollout: &Rollout, policy: &RolloutPolicy, now: Timestamp) -> bool {
    let is_soaked = |since: &Time| policy.soak.has_passed(since.0, now);
    rollout.halt().is_none() && rollout.soaking_since.as_ref().is_some_and(is_soaked)
}

/// Whether the current revision may be why no pod works, or the change is back to a good one.
pub(super) fn is_recovery(rollout: &Rollout, slot: &Slot) -> bool {
    rollout.failure_of(&slot.from).is_some()
        || rollout.milestone_of(&slot.from).is_some_and(|reached| reached < Milestone::Complete)
        || rollout.milestone_of(&slot.to) == Some(Milestone::Complete)
}

/// The node's own fault. An outage of the API server shows on every node, and does not count.
fn fault<'a>(member: &Member<'a>) -> Option<(&'a Cause, Timestamp)> {
    let diagnosis = member.report.diagnosis.as_ref()?;
    let stage = poolkeeper_faults::find(&diagnosis.cause.id).map(|fault| fault.failure_mode.stage);
    let is_outage = matches!(stage, Some(Stage::Joining | Stage::ControlPlane));
    (!is_outage).then_some((&diagnosis.cause, diagnosis.since.0))
}

pub(super) fn current_problems(member: &Member) -> Vec<String> {
    let pressures = member.node.health.pressures.iter().map(|(kind, _)| (*kind).to_owned());
    pressures.chain(fault(member).map(|(cause, _)| cause.id.clone())).collect()
}

pub(super) fn new_regression<'a>(
    member: &Member<'a>,
    baseline: &Baseline,
    now: Timestamp,
) -> Option<Regression<'a>> {
    let is_new = |name: &str| baseline.signs.iter().all(|known| known != name);
    let fault = fault(member).filter(|(cause, _)| is_new(&cause.id));
    let cause = fault.map(|(cause, _)| cause.clone());
    if let Some((kind, _)) = member.node.health.pressures.iter().find(|(kind, _)| is_new(kind)) {
        return Some(Regression::Confirmed(
            format!("the node reports {kind} since the change"),
            cause,
        ));
    }
    fault.map(|(fault, since)| match FAULT_GRACE_PERIOD.has_passed(since, now) {
        true => {
            Regression::Confirmed("the node has had a new fault since the change".to_owned(), cause)
        }
        false => Regression::Suspected(fault),
    })
}

/// The baseline is empty for a canary that had the target before it was chosen.
pub fn baseline_of(rollout: &Rollout, uid: &str) -> Baseline {
    let watched = rollout.watched.iter().find(|watched| watched.uid == uid);
    watched.map(|watched| watched.baseline.clone()).unwrap_or_default()
}

pub(super) fn start_watching(rollout: &mut Rollout, slot: &Slot, now: Timestamp) {
    let Some(baseline) = slot.baseline.clone().filter(|_| slot.to == rollout.target()) else {
        return;
    };
    rollout.watched.retain(|watched| watched.uid != slot.uid);
    if rollout.watched.len() >= MAX_WATCHED {
        rollout.watched.remove(0);
    }
    rollout.watched.push(Watched { uid: slot.uid.clone(), since: Time(now), baseline });
}

/// A regression may show late, so a node is watched for the length of a soak after its turn.
pub(super) fn watch(decision: &mut Decision, inputs: &Inputs) {
    let rollout = &mut decision.rollout;
    let (soak, is_proven) = (inputs.spec.rollout.soak, rollout.proven);
    rollout.watched.retain(|watched| !is_proven || !soak.has_passed(watched.since.0, inputs.now));
    let regression = rollout.watched.iter().find_map(|watched| {
        let member = inputs.member(&watched.uid).filter(|member| member.is_manageable())?;
        let runs_target = member.report.revision() == rollout.target() && !member.is_busy();
        match new_regression(member, &watched.baseline, inputs.now).filter(|_| runs_target)? {
            Regression::Confirmed(message, cause) => Some((&member.node.name, message, cause)),
            Regression::Suspected(_) => None,
        }
    });
    let Some((node, message, cause)) = regression else { return };
    let target = rollout.target().to_owned();
    // The last nodes are still watched after the rollout. New nodes must not get a failed target.
    if rollout.last_good == rollout.target {
        rollout.last_good = rollout.previous_good().map(str::to_owned);
        rollout.awaits_nodes = false;
        let adoptions = rollout.history.iter_mut().filter(|adoption| adoption.revision == target);
        adoptions.for_each(|adoption| adoption.reached = Milestone::Proven);
    }
    fail(decision, inputs, (&target, node), &message, cause);
}

pub(super) fn probe_failed_at(rollout: &Rollout, node: &str) -> Option<Timestamp> {
    rollout.failed_probes.iter().find(|failed| failed.node == node).map(|failed| failed.at.0)
}

pub(super) fn may_probe(rollout: &Rollout, node: &str, inputs: &Inputs) -> bool {
    let is_due = |failed| BETWEEN_PROBES.has_passed(failed, inputs.now);
    inputs.spec.rollout.skip_probes || probe_failed_at(rollout, node).is_none_or(is_due)
}

pub(super) fn note_failed_probe(decision: &mut Decision, node: &str, why: &str, now: Timestamp) {
    let message = clipped(&format!(
        "{} cannot be verified on {node}, because no probe pod works there even without the \
         change: {why}",
        decision.rollout.target()
    ));
    if probe_failed_at(&decision.rollout, node).is_none() {
        decision.warn("ProbeFailed", message.clone());
    }
    let failed = &mut decision.rollout.failed_probes;
    failed.retain(|failed| failed.node != node);
    if failed.len() >= MAX_FAILED_PROBES {
        failed.remove(0);
    }
    failed.push(SkippedNode { node: node.to_owned(), message, at: Time(now) });
}

/// A failed probe stays on record for as long as the rollout waits for its node.
pub(super) fn forget_failed_probes(rollout: &mut Rollout, inputs: &Inputs) {
    let (target, is_proven) = (rollout.target().to_owned(), rollout.proven);
    rollout.failed_probes.retain(|failed| {
        let member = inputs.manageable().find(|member| member.node.name == failed.node);
        member.is_some_and(|member| {
            !member.node.is_cordoned_by_others()
                && (!is_proven || member.report.revision() != target)
        })
    });
}

#[cfg(test)]
mod tests {
    use poolkeeper_cluster::{NodeDiagnosis, NodeStateStatus, NodeSummary};

    use super::*;
    use crate::fixtures::{at, cause_named};
    use crate::membership::Membership;

    fn judged(
        pressure: Option<&'static str>,
        fault: Option<&str>,
        known: &str,
        now: i64,
    ) -> String {
        let mut node = NodeSummary::default();
        node.health.pressures.extend(pressure.map(|kind| (kind, at(0))));
        let diagnosis =
            fault.map(|id| NodeDiagnosis { cause: cause_named(id), since: Time(at(0)) });
        let report = NodeStateStatus { diagnosis, ..NodeStateStatus::default() };
        let member = Member {
            node: &node,
            order: None,
            report: &report,
            membership: Membership::Manageable,
        };
        let baseline = Baseline { signs: vec![known.to_owned()], ..Baseline::default() };
        match new_regression(&member, &baseline, at(now)) {
            None => "nothing",
            Some(Regression::Suspected(_)) => "doubt",
            Some(Regression::Confirmed(..)) => "harm",
        }
        .to_owned()
    }

    #[test]
    fn only_a_new_pressure_or_a_new_fault_that_lasts_is_harm() {
        assert_eq!(judged(Some("MemoryPressure"), None, "DiskPressure", 0), "harm");
        assert_eq!(judged(Some("DiskPressure"), None, "DiskPressure", 0), "nothing");
        assert_eq!(judged(None, Some("runtime/down"), "", 59), "doubt");
        assert_eq!(judged(None, Some("runtime/down"), "", 60), "harm");
        assert_eq!(judged(None, Some("runtime/down"), "runtime/down", 60), "nothing");
        for outage in ["network/api-refused", "network/api-unreachable"] {
            assert_eq!(judged(None, Some(outage), "", 600), "nothing");
        }
    }
}
