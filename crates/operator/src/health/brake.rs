//! The brake, which is set when new machines keep failing for a cause that replacing cannot cure.

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use poolkeeper_cluster::status::some_of;
use poolkeeper_cluster::{Brake, BrakePolicy, Cause, FailedMachine, GatesStatus};
use poolkeeper_faults::Remedy;
use poolkeeper_model::evidence::Confidence;

use crate::event::PoolEvent;

const MAX_FAILED_MACHINES: usize = 20;
/// The cause id for a machine that runs, has no Node, and has reported no reason.
const NEVER_JOINED: &str = "never-joined";

/// A machine of the pool, with or without a Node.
#[derive(Debug, Clone)]
pub struct PoolMachine<'a> {
    /// The name of its Node, or of its NodeClaim or Machine until the Node exists.
    pub name: &'a str,
    /// The name of its NodeClaim or Machine, once the Node exists.
    pub claim: Option<&'a str>,
    pub group: Option<&'a str>,
    pub asked: Timestamp,
    pub outcome: Outcome,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Outcome {
    Usable,
    /// The cloud has not created the machine, or nothing shows what is wrong with its Node.
    Unknown,
    NoNode,
    Faulty(Cause),
}

fn never_joined() -> Cause {
    Cause {
        id: NEVER_JOINED.to_owned(),
        confidence: Confidence::Certain.name().to_owned(),
        message: "The machines were created, but never registered a Node. The reason is not \
                  visible from inside the cluster."
            .to_owned(),
        cure: "Pass the console log of one of the machines to `poolkeeper diagnose`, or run \
               `poolkeeper collect --host` on that machine."
            .to_owned(),
    }
}

/// The likely or certain cause of a gate that holds this node past its deadline.
pub fn stuck_on<'a>(gates: &'a GatesStatus, node: &str) -> Option<&'a Cause> {
    let stuck = gates.closed.iter().filter(|gate| gate.node == node && gate.is_stuck);
    stuck.flat_map(|gate| &gate.cause).find(|cause| cause.confidence != Confidence::Possible.name())
}

fn is_incurable(id: &str) -> bool {
    let remedy = poolkeeper_faults::find(id).map(|fault| fault.remedy);
    id == NEVER_JOINED || remedy == Some(Remedy::ReplacingCannotCure)
}

/// Sets or releases the brake. Only machines that were asked for after the latest usable one count,
/// so a node that once worked never does, and neither does an outage.
pub fn decide(
    brake: &mut Brake,
    policy: &BrakePolicy,
    machines: &[PoolMachine],
    (pool_created, now): (Timestamp, Timestamp),
) -> Option<PoolEvent> {
    let from = brake.counts_from.as_ref().map_or(pool_created, |time| time.0);
    let usable = machines
        .iter()
        .filter(|machine| machine.outcome == Outcome::Usable && machine.asked > from);
    let healthy = usable.max_by_key(|machine| machine.asked);
    let is_released = brake.release != policy.release || policy.failures == 0;
    if is_released || brake.cause.is_some() && healthy.is_some() {
        let counts_from = match policy.failures == 0 && brake.cause.is_none() {
            true => None,
            false => Some(Time(now)),
        };
        let fresh = Brake { counts_from, release: policy.release, ..Brake::default() };
        let why = healthy.map_or("at the user's request".to_owned(), |machine| {
            format!("because the new node {} is healthy", machine.name)
        });
        return std::mem::replace(brake, fresh).cause.map(|_| PoolEvent {
            reason: "BrakeReleased",
            message: format!("the brake was released {why}"),
            is_warning: false,
        });
    }
    if brake.cause.is_some() {
        return None;
    }
    let from = healthy.map_or(from, |machine| machine.asked);
    brake.counts_from = healthy.map(|machine| Time(machine.asked)).or(brake.counts_from.take());
    brake.casualties.retain(|failed| failed.asked.0 > from);

    let mut causes = Vec::new();
    let is_overdue = |machine: &&PoolMachine| {
        machine.asked > from && policy.after.has_passed(machine.asked, now)
    };
    for machine in machines.iter().filter(is_overdue) {
        let cause = match &machine.outcome {
            Outcome::NoNode => Some(never_joined()),
            Outcome::Faulty(cause) => Some(cause.clone()),
            Outcome::Usable | Outcome::Unknown => None,
        };
        // A machine that was late and has since registered is judged afresh.
        brake
            .casualties
            .retain(|failed| failed.name != machine.name && Some(&*failed.name) != machine.claim);
        brake.casualties.extend(cause.iter().map(|cause| FailedMachine {
            name: machine.name.to_owned(),
            asked: Time(machine.asked),
            fault: cause.id.clone(),
            group: machine.group.map(str::to_owned),
        }));
        causes.extend(cause);
    }
    let casualties = &mut brake.casualties;
    casualties.sort_by(|a, b| (a.asked.0, &a.name).cmp(&(b.asked.0, &b.name)));
    casualties.drain(..casualties.len().saturating_sub(MAX_FAILED_MACHINES));

    let fault = &casualties.last()?.fault;
    let alike = casualties.iter().rev().take_while(|failed| failed.fault == *fault).count();
    let cause = causes.into_iter().rfind(|cause| cause.id == *fault && is_incurable(fault))?;
    if alike < policy.failures as usize {
        return None;
    }
    casualties.drain(..casualties.len() - alike);
    brake.cause = Some(cause);
    Some(PoolEvent { reason: "BrakeSet", message: describe(brake)?, is_warning: true })
}

/// Returns `None` unless the brake is set.
pub fn describe(brake: &Brake) -> Option<String> {
    let Cause { id, message, cure, .. } = brake.cause.as_ref()?;
    let names = some_of(brake.casualties.iter().map(|failed| &failed.name));
    Some(format!(
        "new machines keep failing for the same reason ({names}), so creating more will not help: \
         {id}. {message} {cure}"
    ))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixtures::{at, cause_named};

    const NAMES: [&str; 6] = ["a", "b", "c", "d", "e", "f"];

    fn faulty(id: &str) -> Outcome {
        Outcome::Faulty(cause_named(id))
    }

    fn no_network() -> Outcome {
        faulty("network/cni-not-installed")
    }

    /// Machine `n` is asked for at second `n + 1`.
    fn step(
        brake: &mut Brake,
        release: i64,
        outcomes: &[(usize, Outcome)],
        now: i64,
    ) -> &'static str {
        let machines = Vec::from_iter(outcomes.iter().map(|(n, outcome)| PoolMachine {
            name: NAMES[*n],
            claim: None,
            group: None,
            asked: at(*n as i64 + 1),
            outcome: outcome.clone(),
        }));
        let policy = BrakePolicy { release, ..BrakePolicy::default() };
        decide(brake, &policy, &machines, (at(0), at(now))).map_or("", |event| event.reason)
    }

    fn verdict(outcomes: impl IntoIterator<Item = Outcome>) -> &'static str {
        step(&mut Brake::default(), 0, &Vec::from_iter(outcomes.into_iter().enumerate()), 1000)
    }

    #[test]
    fn only_consecutive_failures_of_one_incurable_cause_set_the_brake() {
        assert_eq!(verdict(vec![no_network(); 3]), "BrakeSet");
        assert_eq!(verdict(vec![Outcome::NoNode; 3]), "BrakeSet");
        assert_eq!(verdict(vec![no_network(); 2]), "");
        assert_eq!(verdict(vec![Outcome::Unknown; 5]), "");
        assert_eq!(verdict(vec![faulty("node/disk-full"); 3]), "");
        assert_eq!(verdict([no_network(), no_network(), Outcome::Usable, no_network()]), "");
        assert_eq!(verdict([no_network(), no_network(), Outcome::NoNode, no_network()]), "");
    }

    #[test]
    fn a_gate_counts_once_it_is_stuck_for_a_firm_cause() {
        let verdict_on = |is_stuck, confidence: &str| {
            let cause = Cause { confidence: confidence.into(), ..cause_named("pull/unauthorized") };
            let closed = NAMES.map(|node| poolkeeper_cluster::ClosedGate {
                node: node.into(),
                gate: "pull".into(),
                reason: "ErrImagePull".into(),
                message: "401 Unauthorized".into(),
                is_stuck,
                cause: Some(cause.clone()),
            });
            let gates = GatesStatus { gated_nodes: 6, closed: closed.to_vec() };
            assert_eq!(stuck_on(&gates, "other"), None);
            verdict(NAMES.map(|name| {
                stuck_on(&gates, name).cloned().map_or(Outcome::Unknown, Outcome::Faulty)
            }))
        };
        assert_eq!(verdict_on(true, "likely"), "BrakeSet");
        assert_eq!(verdict_on(true, "possible"), "");
        assert_eq!(verdict_on(false, "likely"), "");
    }

    #[test]
    fn machines_get_their_time_and_those_that_once_worked_never_count() {
        let all = |outcome: Outcome| Vec::from_iter((0..3).map(|n| (n, outcome.clone())));
        let mut brake = Brake::default();
        assert_eq!(step(&mut brake, 0, &all(no_network()), 100), "");
        assert_eq!(step(&mut brake, 0, &all(Outcome::Usable), 200), "");
        assert_eq!(step(&mut brake, 0, &all(no_network()), 1000), "");
    }

    #[test]
    fn replaced_machines_add_up_and_give_one_event_until_one_is_healthy() {
        let mut brake = Brake::default();
        let reasons = [0, 1, 2, 3].map(|n| step(&mut brake, 0, &[(n, no_network())], 1000));
        assert_eq!(reasons, ["", "", "BrakeSet", ""]);
        assert_eq!(step(&mut brake, 0, &[(4, Outcome::Usable)], 1000), "BrakeReleased");
        assert_eq!((brake.cause, brake.casualties), (None, vec![]));
    }

    #[test]
    fn a_machine_counts_once_under_both_its_names() {
        let mut brake = Brake::default();
        step(&mut brake, 0, &[(0, Outcome::NoNode)], 1000);
        let node = PoolMachine {
            name: "n",
            claim: Some("a"),
            group: None,
            asked: at(1),
            outcome: no_network(),
        };
        decide(&mut brake, &BrakePolicy::default(), &[node], (at(0), at(1000)));
        assert_eq!(Vec::from_iter(brake.casualties.iter().map(|failed| &*failed.name)), ["n"]);
    }

    #[test]
    fn the_same_machines_do_not_set_the_brake_again_after_a_release() {
        let (mut brake, outcomes) = (Brake::default(), [0, 1, 2].map(|n| (n, no_network())));
        let reasons = [0, 1, 1].map(|release| step(&mut brake, release, &outcomes, 1000));
        assert_eq!(reasons, ["BrakeSet", "BrakeReleased", ""]);
    }
}
