//! How far the target has come: taken up, failed, proven by its canaries, or everywhere.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use poolkeeper_cluster::{HistoryEntry, Milestone, Mode, Rollout};

use super::decision::{Decision, Inputs, Observation, fail};
use super::verification::{self, Regression};
use crate::membership::Member;

const MAX_HISTORY: usize = 10;
/// An autoscaler may delete one canary by chance. After two, the revision may be the cause.
const MAX_LOST_CANARIES: u32 = 2;

pub(super) fn before_slots(decision: &mut Decision, inputs: &Inputs) {
    let spec = inputs.spec;
    let rollout = &mut decision.rollout;
    let was_halted = rollout.halt().is_some();
    rollout.failures.retain(|failure| failure.retry == spec.retry);
    if was_halted && rollout.halt().is_none() {
        (rollout.lost_canaries, rollout.soaking_since) = (0, None);
    }
    rollout
        .blocked_drains
        .retain(|drain| !spec.rollout.drain_timeout.has_passed(drain.at.0, inputs.now));
    if spec.mode == Mode::Manage {
        find_last_good(rollout, inputs);
        adopt(decision, inputs);
    } else {
        rollout.watched.clear();
        rollout.failed_probes.clear();
    }
    for member in inputs.manageable() {
        if let Some(attempt) = member.failure(spec.retry) {
            let message = attempt.message.as_deref().unwrap_or("no reason was given");
            fail(
                decision,
                inputs,
                (&attempt.revision, &member.node.name),
                message,
                attempt.cause.clone(),
            );
        }
    }
    verification::watch(decision, inputs);
    verification::forget_failed_probes(&mut decision.rollout, inputs);
    drop_lost_canaries(decision, inputs);
}

/// A new pool starts from what its nodes run, if they agree.
fn find_last_good(rollout: &mut Rollout, inputs: &Inputs) {
    let mut revisions = inputs.manageable().map(|member| member.report.revision());
    if rollout.history.is_empty()
        && let Some(first) = revisions.next()
        && revisions.all(|revision| revision == first)
    {
        rollout.last_good = Some(first.to_owned());
        let at = Time(inputs.now);
        rollout.history.push(HistoryEntry {
            revision: first.to_owned(),
            at,
            reached: Milestone::Complete,
        });
    }
}

fn adopt(decision: &mut Decision, inputs: &Inputs) {
    let rollout = &mut decision.rollout;
    let Some(wanted) = inputs.wanted.filter(|wanted| Some(*wanted) != rollout.target.as_deref())
    else {
        return;
    };
    // With no node, there is neither anything to validate against nor a revision to go back to.
    if inputs.manageable().next().is_none()
        || inputs.spec.paused && !inputs.is_undo(rollout, wanted)
    {
        return;
    }
    let reached = rollout.milestone_of(wanted).unwrap_or(Milestone::Canary);
    rollout.history.retain(|adoption| adoption.revision != wanted);
    rollout.history.push(HistoryEntry {
        revision: wanted.to_owned(),
        at: Time(inputs.now),
        reached,
    });
    if rollout.history.len() > MAX_HISTORY {
        let is_last_good = Some(&rollout.history[0].revision) == rollout.last_good.as_ref();
        rollout.history.remove(is_last_good.into());
    }
    rollout.target = Some(wanted.to_owned());
    rollout.proven = rollout.target == rollout.last_good;
    rollout.awaits_nodes = rollout.proven && !is_everywhere(wanted, inputs);
    rollout.canaries.clear();
    rollout.watched.clear();
    rollout.failed_probes.clear();
    (rollout.lost_canaries, rollout.soaking_since) = (0, None);
    decision.event("RevisionAdopted", format!("the target revision is now {wanted}"));
}

fn drop_lost_canaries(decision: &mut Decision, inputs: &Inputs) {
    for canary in std::mem::take(&mut decision.rollout.canaries) {
        let member = inputs.member(&canary.uid);
        let is_gone = inputs.deleted_nodes.contains(&canary.uid)
            || member.is_some_and(|member| !member.is_selected());
        // A canary that has no order yet is dropped, since any other node would do.
        let has_slot = decision.rollout.slots.iter().any(|slot| slot.uid == canary.uid);
        if !is_gone && (canary.has_order || has_slot) {
            decision.rollout.canaries.push(canary);
        } else if canary.has_order && !decision.rollout.proven {
            decision.rollout.lost_canaries += 1;
            decision.rollout.soaking_since = None;
            if decision.rollout.lost_canaries >= MAX_LOST_CANARIES {
                let target = decision.rollout.target().to_owned();
                let message = "this node is the second canary that left the pool after it got the \
                    revision";
                fail(decision, inputs, (&target, &canary.node), message, None);
            }
        }
    }
}

pub(super) fn after_slots(decision: &mut Decision, inputs: &Inputs) {
    if decision.rollout.target.is_none() || decision.rollout.halt().is_some() {
        decision.rollout.soaking_since = None;
        return;
    }
    if !decision.rollout.proven {
        soak(decision, inputs);
    }
    let rollout = &mut decision.rollout;
    if !rollout.proven || !rollout.slots.is_empty() {
        return;
    }
    // Nodes that are down or cordoned get the target when they are back.
    let mut able = inputs.manageable().filter(|member| is_schedulable(member)).peekable();
    if rollout.last_good != rollout.target
        && able.peek().is_some()
        && able.all(|member| member.report.revision() == rollout.target())
    {
        (rollout.last_good, rollout.awaits_nodes) = (rollout.target.clone(), true);
        rollout.canaries.clear();
        reach(rollout, Milestone::Complete);
    }
    if rollout.awaits_nodes && is_everywhere(rollout.target(), inputs) {
        rollout.awaits_nodes = false;
        let message = format!("{} is on every node", rollout.target());
        decision.event("RolloutComplete", message);
    }
}

fn is_schedulable(member: &Member) -> bool {
    member.node.is_ready && !member.node.is_cordoned_by_others()
}

/// Whether every node runs the revision, including the nodes that the pool cannot manage.
fn is_everywhere(revision: &str, inputs: &Inputs) -> bool {
    let members = inputs.members.iter();
    let mut staying = members.filter(|member| member.is_selected() && !member.node.is_terminating);
    staying.all(|member| member.report.revision() == revision && member.is_healthy())
}

fn soak(decision: &mut Decision, inputs: &Inputs) {
    let rollout = &mut decision.rollout;
    let target = rollout.target().to_owned();
    let settled = rollout
        .canaries
        .iter()
        .filter(|canary| rollout.slots.iter().all(|slot| slot.uid != canary.uid));
    let settled = settled.filter_map(|canary| inputs.member(&canary.uid));
    let settled: Vec<_> =
        settled.filter(|member| member.report.revision() == target && !member.is_busy()).collect();
    if let Some(member) = settled.iter().find(|member| member.report.is_kubelet_failing()) {
        let message = "the kubelet failed during the soak period";
        return fail(decision, inputs, (&target, &member.node.name), message, None);
    }
    // A canary that is only not Ready may be cut off from the API server. The soak starts again.
    let healthy = settled.iter().filter(|member| member.is_healthy()).count();
    let possible = inputs.manageable().filter(|member| is_schedulable(member)).count();
    let needed =
        possible.min(inputs.spec.rollout.canaries as usize).max(rollout.canaries.len()).max(1);
    if healthy < needed {
        rollout.soaking_since = None;
        return;
    }
    let since = rollout.soaking_since.get_or_insert(Time(inputs.now)).0;
    if inputs.is_undo(rollout, &target)
        || inputs.spec.rollout.soak.has_passed(since, inputs.now)
            && passes_last_check(decision, &settled, inputs)
    {
        let rollout = &mut decision.rollout;
        (rollout.proven, rollout.soaking_since) = (true, None);
        reach(rollout, Milestone::Proven);
        decision.event(
            "CanariesPassed",
            format!("{target} has passed its soak period on the canaries"),
        );
    }
}

/// Whether every canary can run pods now, and shows no regression.
fn passes_last_check(decision: &mut Decision, canaries: &[&Member], inputs: &Inputs) -> bool {
    let target = decision.rollout.target().to_owned();
    for canary in canaries {
        let (node, uid) = (canary.node.name.as_str(), &canary.node.uid);
        let baseline = verification::baseline_of(&decision.rollout, uid);
        match (
            verification::new_regression(canary, &baseline, inputs.now),
            inputs.observations.get(uid),
        ) {
            (None, Some(Observation::Done)) => continue,
            (Some(Regression::Confirmed(why, cause)), _) => {
                fail(decision, inputs, (&target, node), &why, cause)
            }
            (_, Some(Observation::Failed(why))) => {
                fail(decision, inputs, (&target, node), why, canary.fault().cloned());
            }
            (_, Some(Observation::Inconclusive(why))) => {
                verification::note_failed_probe(decision, node, why, inputs.now);
                decision.rollout.soaking_since = None;
            }
            (Some(Regression::Suspected(fault)), _) => {
                decision.last_check =
                    Some(format!("the new fault {} on {node} to clear", fault.id));
            }
            (None, Some(Observation::WaitingFor(probe))) => {
                decision.last_check = Some(probe.clone())
            }
            (None, _) => {}
        }
        return false;
    }
    true
}

fn reach(rollout: &mut Rollout, reached: Milestone) {
    if let Some(adoption) = rollout.history.last_mut() {
        adoption.reached = adoption.reached.max(reached);
    }
}
