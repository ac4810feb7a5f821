//! From the results of a node's gates to its conditions, and to its pool's status.

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;
use poolkeeper_cluster::status::{clipped, set_condition, some_of};
use poolkeeper_cluster::{
    Cause, Check, ClosedGate, GATE_PREFIX, GATE_STUCK, GATES_PASSED, GATES_VALID, Gate, Gates,
    GatesStatus, Mode, NodeSummary, OnTimeout, Pool, PoolSpec, PoolStatus,
};

use super::GateResult;

const MAX_CLOSED_SHOWN: usize = 10;
pub(super) const NO_POOL: &str = "NoPool";
pub(super) const CONTESTED: &str = "Contested";

/// A pool's gates, with the revision gate that every managed pool gets.
pub fn of_pool(spec: &PoolSpec) -> Gates {
    let mut gates = spec.gates.clone().unwrap_or_default();
    let revision = Check::Revision {};
    if spec.mode == Mode::Manage && gates.checks.iter().all(|gate| gate.check != revision) {
        // A user's gate name has no capitals, so this name is free.
        gates.checks.push(Gate { name: "Revision".to_owned(), check: revision });
    }
    gates
}

/// Of the pools that select a node, the one whose gates count, or why there is none.
pub fn gating_pool<'a>(selecting: &[&'a Pool]) -> Result<&'a Pool, (&'static str, String)> {
    let gating = Vec::from_iter(selecting.iter().filter(|pool| pool.spec.gates.is_some()));
    match (&gating[..], selecting.first()) {
        ([one], _) => Ok(one),
        ([], Some(first)) => Ok(first),
        ([], None) => {
            Err((NO_POOL, "no Pool selects this node, so it keeps the start-up taint".into()))
        }
        _ => {
            let names = some_of(gating.iter().flat_map(|pool| &pool.metadata.name));
            Err((CONTESTED, format!("more than one Pool with gates selects this node: {names}")))
        }
    }
}

#[derive(Debug)]
pub struct Evaluation {
    /// All of the Node's gate conditions.
    pub conditions: Vec<Condition>,
    pub closed: Vec<ClosedGate>,
    /// Whether the start-up taint is lifted.
    pub releases: bool,
}

pub fn evaluate(
    node: &NodeSummary,
    gates: &Gates,
    results: &[GateResult],
    now: Timestamp,
    diagnose: impl Fn(&str) -> Option<Cause>,
) -> Evaluation {
    let mut conditions = node.gate_conditions.clone();
    let kind = |gate: &Gate| format!("{GATE_PREFIX}{}", gate.name);
    // The time that a node spent with no pool does not count against its deadline.
    conditions.retain(|condition| match condition.type_ == GATES_PASSED {
        true => condition.reason != NO_POOL && condition.reason != CONTESTED,
        false => gates.checks.iter().any(|gate| kind(gate) == condition.type_),
    });
    let since = conditions
        .iter()
        .find(|condition| condition.type_ == GATES_PASSED && condition.status == "False");
    let is_late = gates
        .timeout
        .has_passed(since.map_or(now, |condition| condition.last_transition_time.0), now);

    let mut closed = Vec::new();
    for (gate, result) in gates.checks.iter().zip(results) {
        let mut message = result.message.clone();
        if !result.is_open {
            let cause = || result.cause.clone().or_else(|| diagnose(&result.message));
            let gate = ClosedGate {
                node: node.name.clone(),
                gate: gate.name.clone(),
                reason: result.reason.to_owned(),
                message: clipped(&result.message),
                is_stuck: is_late && !gates.dry_run,
                cause: (is_late || gates.dry_run).then(cause).flatten(),
            };
            message = gate.why();
            closed.push(gate);
        }
        set_condition(&mut conditions, &kind(gate), (result.is_open, result.reason, &message), now);
    }
    let (reason, releases) = match gates.on_timeout {
        _ if closed.is_empty() => ("Passed", true),
        _ if gates.dry_run => ("DryRun", true),
        _ if !is_late => ("Waiting", false),
        OnTimeout::Hold => ("TimedOut", false),
        OnTimeout::Release => ("Released", true),
    };
    let message =
        Vec::from_iter(closed.iter().map(|gate| format!("{}: {}", gate.gate, gate.why())));
    let summary = (closed.is_empty(), reason, &*message.join("; "));
    set_condition(&mut conditions, GATES_PASSED, summary, now);
    Evaluation { conditions, closed, releases }
}

fn describe(gate: &ClosedGate) -> String {
    format!("{} is waiting for gate {}: {}", gate.node, gate.gate, gate.why())
}

/// `waiting` has the closed gates of each node that is held, or that would be.
pub fn summarise(
    status: &mut PoolStatus,
    waiting: Vec<Vec<ClosedGate>>,
    warnings: &[String],
    now: Timestamp,
) {
    let gated_nodes = waiting.len() as u32;
    let mut closed = waiting.concat();
    closed.sort_by_key(|gate| (!gate.is_stuck, gate.cause.is_none()));
    closed.truncate(MAX_CLOSED_SHOWN);
    let stuck = closed.first().filter(|gate| gate.is_stuck).map(describe);
    let condition =
        stuck.as_deref().map_or((false, "NoneStuck", ""), |message| (true, "TimedOut", message));
    set_condition(&mut status.conditions, GATE_STUCK, condition, now);
    let reason = if warnings.is_empty() { "Valid" } else { "CannotPass" };
    let condition = (warnings.is_empty(), reason, &*warnings.join("; "));
    set_condition(&mut status.conditions, GATES_VALID, condition, now);
    status.gates = Some(GatesStatus { gated_nodes, closed });
}
