//! Which nodes get a slot next.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use poolkeeper_cluster::{
    Canary, Disruption, DriftPolicy, Interval, Milestone, Mode, NO_REVISION, Purpose, Rollout,
    Slot, Step,
};

use super::decision::{Blocker, Decision, Inputs};
use super::verification;
use crate::membership::Member;

/// A node younger than this has almost no workload.
const NEW_NODE_AGE: Interval = Interval(900);
/// Without this pause, another tool that owns the same file would keep the kubelet restarting.
const BETWEEN_REPAIRS: Interval = Interval(600);
/// This limit keeps the Pool small when a whole pool is down, or its budget is huge.
const MAX_SLOTS: usize = 500;

/// The revision that a node should be given now, and why.
pub(super) fn due<'a>(
    rollout: &'a Rollout,
    member: &Member<'a>,
    inputs: &Inputs,
) -> Option<(&'a str, Purpose)> {
    let (current, target) = (member.report.revision(), rollout.target.as_deref()?);
    if inputs.spec.mode != Mode::Manage || !member.is_manageable() || member.node.is_terminating {
        return None;
    }
    let is_canary = rollout.canaries.iter().any(|canary| canary.uid == member.node.uid);
    let reach = rollout.milestone_of(current);
    let is_withdrawn = match current == target {
        true => !rollout.proven,
        false => reach == Some(Milestone::Canary),
    };
    let is_new =
        current == NO_REVISION && !NEW_NODE_AGE.has_passed(member.node.created, inputs.now);
    let (revision, purpose) = if rollout.halt().is_none() && (rollout.proven || is_canary) {
        let is_back =
            inputs.is_undo(rollout, target) || is_withdrawn && rollout.target == rollout.last_good;
        let purpose = if rollout.proven { Purpose::Update } else { Purpose::Canary };
        (target, if is_back { Purpose::Rollback } else { purpose })
    } else if is_withdrawn {
        (rollout.last_good.as_deref()?, Purpose::Rollback)
    } else if reach.is_none() || current == NO_REVISION && current != target {
        (rollout.last_good.as_deref().unwrap_or(current), Purpose::Update)
    } else {
        (current, Purpose::Update)
    };
    // A node that someone has cordoned is skipped, unless it runs a revision that failed.
    let is_rescue = purpose == Purpose::Rollback && rollout.failure_of(current).is_some();
    if member.failure(inputs.spec.retry).is_some_and(|failed| failed.revision == revision)
        || member.node.is_cordoned_by_others() && !is_rescue
    {
        None
    } else if revision == current {
        let purpose = if member.node.is_gated { Purpose::NewNode } else { Purpose::DriftRepair };
        needs_repair(member, inputs).then_some((current, purpose))
    } else if is_new && purpose == Purpose::Update {
        // A pause holds back the target, and never the last good revision.
        let last_good = rollout.last_good.as_deref().filter(|good| *good != NO_REVISION);
        let revision = if inputs.spec.paused { last_good? } else { revision };
        Some((revision, Purpose::NewNode))
    } else {
        Some((revision, purpose))
    }
}

fn needs_repair(member: &Member, inputs: &Inputs) -> bool {
    let last = member.report.attempt.as_ref().filter(|attempt| attempt.is_repair);
    let last = last.and_then(|attempt| attempt.healthy_since.as_ref());
    // A machine that joins again is a new node, whatever is left of its revision.
    (inputs.spec.drift == DriftPolicy::Repair || member.node.is_gated)
        && member.report.drift().is_some()
        && last.is_none_or(|repaired| BETWEEN_REPAIRS.has_passed(repaired.0, inputs.now))
}

/// Whether the pause and the windows let such work start.
pub(super) fn may_start(purpose: Purpose, is_down: bool, inputs: &Inputs) -> bool {
    matches!(purpose, Purpose::Rollback | Purpose::NewNode)
        || !inputs.spec.paused && (inputs.is_window_open || is_down)
}

pub(super) fn schedule(decision: &mut Decision, inputs: &Inputs) {
    let mut members: Vec<_> = inputs.manageable().collect();
    members.sort_by_key(|member| {
        (member.node.is_control_plane, member.node.created, &member.node.name)
    });
    choose_canaries(decision, &members, inputs);
    let rollout = decision.rollout.clone();
    let mut work: Vec<_> = members
        .iter()
        .filter_map(|member| Some((due(&rollout, member, inputs)?, member)))
        .collect();
    work.sort_by_cached_key(|((_, purpose), member)| {
        (*purpose, verification::probe_failed_at(&rollout, &member.node.name))
    });
    let mut budget = Budget::of(&decision.rollout, inputs);
    for (work, member) in work {
        start(decision, member, work, &mut budget, inputs);
    }
}

fn choose_canaries(decision: &mut Decision, members: &[&Member], inputs: &Inputs) {
    let rollout = &decision.rollout;
    if rollout.proven || rollout.target.is_none() || rollout.halt().is_some() {
        return;
    }
    let target = rollout.target().to_owned();
    // Nodes that have the target come first, then those whose revision must go anyway, then those
    // that the validation knows least about.
    let mut candidates = members.to_vec();
    candidates.sort_by_cached_key(|member| {
        let current = member.report.revision();
        let is_known =
            member.report.base.as_ref().and_then(poolkeeper_revision::blind_spot).is_none();
        let is_kept = rollout.milestone_of(current) != Some(Milestone::Canary);
        let probe_failed = verification::probe_failed_at(rollout, &member.node.name);
        let is_control_plane = member.node.is_control_plane;
        (
            current != target,
            is_kept,
            !member.is_available(),
            is_control_plane,
            probe_failed,
            is_known,
        )
    });
    let mut budget = Budget::of(rollout, inputs);
    for member in candidates {
        let rollout = &mut decision.rollout;
        if rollout.canaries.len() >= inputs.spec.rollout.canaries as usize {
            return;
        }
        if rollout.canaries.iter().any(|canary| canary.uid == member.node.uid) {
            continue;
        }
        let has_order = member.report.revision() == target;
        // A new node gets the last good revision first, unless its kubelet would refuse that.
        let is_new = due(rollout, member, inputs).is_some_and(|(revision, purpose)| {
            purpose == Purpose::NewNode && (inputs.disruption)(member, revision).is_some()
        });
        rollout.canaries.push(Canary {
            node: member.node.name.clone(),
            uid: member.node.uid.clone(),
            has_order,
        });
        let purpose = due(rollout, member, inputs).map(|(_, purpose)| purpose).filter(|_| !is_new);
        let is_chosen = has_order && member.is_healthy() && !member.node.is_cordoned_by_others()
            || !has_order
                && purpose.is_some_and(|purpose| {
                    start(decision, member, (&target, purpose), &mut budget, inputs)
                });
        if !is_chosen {
            decision.rollout.canaries.pop();
        }
    }
}

struct Budget {
    limit: usize,
    /// Nodes that have a slot, or that cannot take work for any other reason.
    unavailable: usize,
    /// Slots on nodes that were up.
    taken: usize,
}

impl Budget {
    fn of(rollout: &Rollout, inputs: &Inputs) -> Budget {
        let selected = || inputs.members.iter().filter(|member| member.is_selected());
        let has_slot =
            |member: &Member| rollout.slots.iter().any(|slot| slot.uid == member.node.uid);
        Budget {
            limit: inputs.spec.rollout.max_unavailable_of(selected().count()),
            unavailable: rollout.slots.len()
                + selected().filter(|member| !member.is_available() && !has_slot(member)).count(),
            taken: rollout.slots.iter().filter(|slot| !slot.was_down).count(),
        }
    }

    /// Nodes that are down do not delay a rollback, but healthy nodes still roll back in turns.
    fn take(&mut self, member: &Member, is_down: bool, purpose: Purpose) -> bool {
        let is_free = !member.is_available() || purpose == Purpose::Rollback;
        let fits = is_down || self.taken < self.limit && (is_free || self.unavailable < self.limit);
        self.taken += usize::from(fits && !is_down);
        self.unavailable += usize::from(fits && member.is_available());
        fits
    }
}

fn start(
    decision: &mut Decision,
    member: &Member,
    (revision, purpose): (&str, Purpose),
    budget: &mut Budget,
    inputs: &Inputs,
) -> bool {
    let (node, rollout) = (member.node, &decision.rollout);
    // An agent that reports a failing kubelet can still apply a fix. A silent node may be off.
    let is_reachable = member.is_healthy() || member.report.is_kubelet_failing();
    // Only a Node that is not Ready is outside the budget. The agent's report is not enough.
    let is_down = !node.is_ready;
    if rollout.slots.len() >= MAX_SLOTS
        || rollout.slots.iter().any(|slot| slot.uid == node.uid)
        || rollout.blocked_drains.iter().any(|drain| drain.node == node.name)
        || verification::is_required(rollout, revision, purpose, is_down)
            && !verification::may_probe(rollout, &node.name, inputs)
        || node.active_hold().is_some()
        || member.is_busy()
        || !is_reachable
            && (purpose != Purpose::Rollback || !rollout.proven && revision == rollout.target())
    {
        return false;
    }
    let Some(disruption) = (inputs.disruption)(member, revision) else { return false };
    let blocker = if !may_start(purpose, is_down, inputs) {
        Some(Blocker::Window)
    } else if node.is_control_plane && !is_down && is_control_plane_busy(rollout, member, inputs) {
        Some(Blocker::ControlPlane)
    } else if !budget.take(member, is_down, purpose) {
        Some(Blocker::Budget)
    } else {
        None
    };
    if blocker.is_some() {
        decision.blocker = decision.blocker.or(blocker);
        return false;
    }
    let reported = member.report.attempt.as_ref().map(|attempt| attempt.id);
    let numbers = [
        node.hold.as_ref().map(|hold| hold.attempt),
        member.order.map(|order| order.attempt),
        reported,
    ];
    let attempt = numbers.into_iter().flatten().max().unwrap_or(0).saturating_add(1);
    let disruption = disruption.max(inputs.spec.rollout.minimum_disruption);
    let slot =
        Slot { attempt, purpose, disruption, was_down: is_down, ..slot(member, revision, inputs) };
    decision.event(
        "NodeStarted",
        format!(
            "started to change {} to {revision} (purpose: {purpose:?}, disruption: {disruption:?})",
            node.name
        ),
    );
    decision.rollout.slots.push(slot);
    true
}

fn is_control_plane_busy(rollout: &Rollout, member: &Member, inputs: &Inputs) -> bool {
    let is_busy =
        |slot: &Slot| inputs.member(&slot.uid).is_none_or(|other| other.node.is_control_plane);
    inputs.is_control_plane_busy
        || rollout.slots.iter().any(is_busy)
        || inputs.members.iter().any(|other| {
            other.node.is_control_plane && !other.is_healthy() && other.node.uid != member.node.uid
        })
}

fn slot(member: &Member, revision: &str, inputs: &Inputs) -> Slot {
    Slot {
        node: member.node.name.clone(),
        uid: member.node.uid.clone(),
        attempt: 0,
        from: member.report.revision().to_owned(),
        to: revision.to_owned(),
        purpose: Purpose::Rollback,
        disruption: Disruption::Restart,
        step: Step::Holding,
        since: Time(inputs.now),
        was_down: false,
        had_configz: false,
        baseline: None,
        waiting_for: None,
    }
}

/// A hold of ours with no slot, as after a restore from a backup, gets a slot that lifts it.
pub(super) fn adopt_stray_holds(decision: &mut Decision, inputs: &Inputs) {
    for member in inputs.members.iter().filter(|member| !member.is_busy()) {
        let hold =
            member.node.active_hold().filter(|hold| hold.pool.as_deref() == Some(inputs.pool_uid));
        if let Some(hold) =
            hold.filter(|_| decision.rollout.slots.iter().all(|slot| slot.uid != member.node.uid))
        {
            let slot = slot(member, member.report.revision(), inputs);
            decision.rollout.slots.push(Slot {
                attempt: hold.attempt,
                step: Step::Releasing,
                ..slot
            });
        }
    }
}
