//! A pool's state in words: its counts, its conditions, and one line that says what it waits for.

use std::collections::BTreeMap;

use poolkeeper_cluster::status::{clipped, set_condition, some_of};
use poolkeeper_cluster::{Mode, PoolStatus, Rollout, Slot};
use poolkeeper_revision::NextRelease;

use crate::membership::{Member, Membership};
use crate::rollout::{Blocker, Decision, Inputs};

/// The warnings for the revision that the user asks for, or its errors.
pub type Validity = Result<Vec<String>, Vec<String>>;

/// The nodes that the pool cannot manage, with one line for each reason.
pub fn unmanaged_nodes(members: &[Member]) -> Vec<String> {
    let mut by_reason = BTreeMap::<_, Vec<_>>::new();
    for member in members {
        let reason = match member.membership {
            Membership::Manageable | Membership::Former => continue,
            Membership::AgentSilent => "no agent has reported".to_owned(),
            Membership::Contested(other) => format!("the Pool {other} selects it too"),
            Membership::PlatformOwned(reason) | Membership::Unmanageable(reason) => {
                reason.to_owned()
            }
        };
        by_reason.entry(reason).or_default().push(&member.node.name);
    }
    by_reason
        .into_iter()
        .map(|(reason, nodes)| format!("poolkeeper does not manage {}: {reason}", some_of(nodes)))
        .collect()
}

pub fn blind_spot(members: &[Member]) -> Option<String> {
    let mut ours = members.iter().filter(|member| member.is_manageable());
    ours.find_map(|member| poolkeeper_revision::blind_spot(member.report.base.as_ref()?))
}

fn names<'a>(members: &'a [Member], test: impl Fn(&Member) -> bool) -> Vec<&'a str> {
    let chosen = members.iter().filter(|member| member.is_selected() && test(member));
    chosen.map(|member| member.node.name.as_str()).collect()
}

pub fn summarise(
    status: &mut PoolStatus,
    decision: &Decision,
    inputs: &Inputs,
    validity: &Validity,
    next_release: &NextRelease,
) {
    let (rollout, members) = (&decision.rollout, inputs.members);
    let has_slot = |member: &Member| rollout.slots.iter().any(|slot| slot.uid == member.node.uid);
    let is_updated = |member: &Member| {
        member.report.base.is_some() && member.report.revision() == rollout.target()
    };
    status.rollout = rollout.clone();
    status.nodes = names(members, |_| true).len() as u32;
    status.updated_nodes =
        names(members, |member| is_updated(member) && !has_slot(member)).len() as u32;
    status.unavailable_nodes =
        names(members, |member| !member.is_available() || has_slot(member)).len() as u32;
    let (state, message) = state(decision, inputs, validity);
    (status.state, status.message) = (state.to_owned(), clipped(&message));

    let mut set = |kind, is_true, reason: &str, message: &str| {
        set_condition(&mut status.conditions, kind, (is_true, reason, message), inputs.now);
    };
    match validity {
        Ok(warnings) => set("Valid", true, "Valid", &warnings.join("; ")),
        Err(errors) => set("Valid", false, "Invalid", &errors.join("; ")),
    }
    set("Updated", state == "Updated", state, &message);
    match (rollout.halt(), rollout.blocked_drains.first(), rollout.failed_probes.last()) {
        (Some(halt), ..) => set("Degraded", true, "RevisionFailed", &halt.to_string()),
        (_, Some(drain), _) => set("Degraded", true, "DrainBlocked", &drain.message),
        (.., Some(probe)) => set("Degraded", true, "ProbeFailed", &probe.message),
        (None, None, None) => set("Degraded", false, "Healthy", ""),
    }
    let reason = members.iter().find_map(|member| match member.membership {
        Membership::Manageable | Membership::Former => None,
        Membership::AgentSilent => Some("AgentSilent"),
        Membership::Contested(_) => Some("Contested"),
        Membership::PlatformOwned(_) => Some("PlatformOwned"),
        Membership::Unmanageable(_) => Some("Unmanageable"),
    });
    set(
        "Manageable",
        reason.is_none(),
        reason.unwrap_or("Manageable"),
        &unmanaged_nodes(members).join("; "),
    );
    match blind_spot(members) {
        Some(spot) => set("KubeletKnown", false, "NoTable", &spot),
        None => set("KubeletKnown", true, "Known", ""),
    }
    let drifted = members.iter().filter(|member| member.is_selected());
    let drifted = drifted
        .filter_map(|member| Some(format!("{}: {}", member.node.name, member.report.drift()?)));
    match some_of(drifted) {
        none if none.is_empty() => set("Drifted", false, "Matches", ""),
        some => set("Drifted", true, "Changed", &some),
    }
    let joined;
    let upgradeable = match next_release {
        NextRelease::Starts => (Some(true), "Upgradeable", ""),
        NextRelease::Refuses(reasons) => {
            joined = reasons.join("; ");
            (Some(false), "RevisionRefused", joined.as_str())
        }
        NextRelease::Unknown(why) => (None, "NotJudged", why.as_str()),
    };
    set_condition(&mut status.conditions, "Upgradeable", upgradeable, inputs.now);
}

fn state(decision: &Decision, inputs: &Inputs, validity: &Validity) -> (&'static str, String) {
    let (rollout, spec, members) = (&decision.rollout, inputs.spec, inputs.members);
    let target = rollout.target();
    let behind =
        names(members, |member| member.is_manageable() && member.report.revision() != target);
    let unmanaged_nodes = unmanaged_nodes(members).join("; ");
    if let Err(errors) = validity {
        ("Invalid", errors.join("; "))
    } else if spec.mode == Mode::Observe && rollout.slots.is_empty() {
        ("Observing", "the Pool is in Observe mode, so poolkeeper changes no host".to_owned())
    } else if let Some(halt) = rollout.halt() {
        ("Halted", halt.to_string())
    } else if !rollout.slots.is_empty() {
        ("Updating", some_of(rollout.slots.iter().map(slot)))
    } else if names(members, |_| true).is_empty() {
        ("Empty", "the selector matches no node".to_owned())
    } else if names(members, |member| {
        member.is_manageable() || member.membership == Membership::AgentSilent
    })
    .is_empty()
    {
        ("Refused", unmanaged_nodes)
    } else if spec.paused {
        let next = inputs
            .wanted
            .filter(|wanted| *wanted != target)
            .map(|wanted| format!("; {wanted} will roll out when the Pool is resumed"));
        (
            "Paused",
            format!(
                "the rollout is paused, so no more nodes are updated{}",
                next.unwrap_or_default()
            ),
        )
    } else if inputs.wanted != rollout.target.as_deref() || rollout.target.is_none() {
        let silent = some_of(names(members, |member| member.membership == Membership::AgentSilent));
        match silent.is_empty() {
            true => ("Waiting", "preparing the revision".to_owned()),
            false => {
                ("Waiting", format!("waiting for the agents of these nodes to report: {silent}"))
            }
        }
    } else if let Some(since) = &rollout.soaking_since {
        let canaries = some_of(rollout.canaries.iter().map(|canary| &canary.node));
        let how_long = match &decision.last_check {
            Some(check) => format!("waiting for {check}"),
            None => format!("for {}, starting at {}", spec.rollout.soak, since.0),
        };
        ("Soaking", format!("testing {target} on {canaries}, {how_long}"))
    } else if behind.is_empty() && rollout.proven {
        let pin = if spec.pinned_revision.is_some() { ", which is pinned" } else { "" };
        let but =
            if unmanaged_nodes.is_empty() { String::new() } else { format!("; {unmanaged_nodes}") };
        ("Updated", format!("the nodes run the revision {target}{pin}{but}"))
    } else {
        ("Waiting", blocker(decision.blocker, rollout, members, &behind))
    }
}

fn blocker(
    blocker: Option<Blocker>,
    rollout: &Rollout,
    members: &[Member],
    behind: &[&str],
) -> String {
    let is_cordoned = |member: &Member| member.node.is_cordoned_by_others();
    let down = names(members, |member| !member.is_available() && !is_cordoned(member));
    let cordoned = names(members, is_cordoned);
    let skipped = format!("{}, which someone else has cordoned", some_of(&cordoned));
    match (blocker, rollout.blocked_drains.first().or(rollout.failed_probes.last())) {
        (Some(Blocker::Window), _) => "waiting for a maintenance window".to_owned(),
        (Some(Blocker::ControlPlane), _) => {
            "waiting for every other control-plane node to be healthy".to_owned()
        }
        (Some(Blocker::Budget), _) if down.is_empty() => {
            format!(
                "maxUnavailable is used up by {skipped}; remove that cordon, or raise \
                 maxUnavailable"
            )
        }
        (Some(Blocker::Budget), _) => {
            format!("maxUnavailable is used up by {}", some_of(down.iter().chain(&cordoned)))
        }
        (None, Some(failure)) => failure.message.clone(),
        (None, None) if !down.is_empty() => format!("waiting for {} to be healthy", some_of(down)),
        (None, None) if !cordoned.is_empty() => format!("waiting for {skipped}"),
        (None, None) => {
            format!("{} cannot be updated to {} now", some_of(behind), rollout.target())
        }
    }
}

fn slot(slot: &Slot) -> String {
    let waiting = slot.waiting_for.as_ref().map(|reason| format!(", waiting for {reason}"));
    format!("{} ({:?}): {:?}{}", slot.node, slot.purpose, slot.step, waiting.unwrap_or_default())
}
