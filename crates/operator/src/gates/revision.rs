//! The gate that waits for a node's first revision.

use poolkeeper_cluster::{Mode, NO_REVISION, PoolSpec, Rollout};

use super::GateResult;
use crate::membership::{Member, Membership};

/// The gate stays closed on a revision that is unproven, or that has drifted on the host.
pub fn revision(member: &Member, spec: &PoolSpec, rollout: &Rollout) -> GateResult {
    let is_meant_for_us = match member.membership {
        Membership::Manageable | Membership::AgentSilent => true,
        Membership::Unmanageable(_) => member.report.observes_only,
        _ => false,
    };
    if spec.mode != Mode::Manage || !is_meant_for_us {
        return GateResult::open("NotManaged", "poolkeeper does not configure this node");
    }
    let last_good = rollout.last_good.as_deref().unwrap_or(NO_REVISION);
    let proven = (rollout.proven && rollout.halt().is_none()).then(|| rollout.target());
    let wanted = proven.filter(|_| !spec.paused).unwrap_or(last_good);
    let current = member.report.revision();
    let is_good = current == wanted
        || Some(current) == proven
        || current == last_good && current != NO_REVISION;
    let is_changing =
        member.is_busy() || rollout.slots.iter().any(|slot| slot.uid == member.node.uid);
    let drift = member.report.drift();
    if is_changing {
        GateResult::closed("Applying", "a revision is being applied")
    } else if is_good && drift.is_none() {
        GateResult::open("Applied", format!("the node runs the revision {current}"))
    } else if let Membership::Unmanageable(what_to_run) = member.membership {
        GateResult::closed("NotOptedIn", what_to_run)
    } else if let Some(attempt) = member.failure(spec.retry) {
        let why = attempt.message.as_deref().unwrap_or_default();
        let message = format!("{} failed: {why}", attempt.revision);
        GateResult { cause: attempt.cause.clone(), ..GateResult::closed("RevisionFailed", message) }
    } else if member.membership == Membership::AgentSilent {
        GateResult::closed("AgentSilent", "the node's agent has not reported")
    } else if let Some(drift) = drift {
        GateResult::closed(
            "Drifted",
            format!("the node is waiting for {current} to be applied again, because {drift}"),
        )
    } else if current == rollout.target() {
        GateResult::closed(
            "Canary",
            format!("the node runs {current}, which has not passed its soak period yet"),
        )
    } else {
        GateResult::closed("Queued", format!("the node is waiting for its turn to apply {wanted}"))
    }
}
