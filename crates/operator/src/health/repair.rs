//! Which node gets which repair, and when none does.

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use poolkeeper_cluster::{Interval, KUBELET_HEALTHY, Mode, PoolSpec, Repair, RepairStep, Repairs};
use poolkeeper_faults::Remedy;

use crate::event::PoolEvent;
use crate::membership::{Member, Membership};

/// Restarts are counted over this long.
const WINDOW: Interval = Interval(3600);
const MAX_RECENT: usize = 100;

/// The repair that a node needs, why, and since when. The node must be down and its agent must
/// report why. A silent node gets no repair, since an outage looks the same.
fn needed_step<'a>(member: &Member<'a>) -> Option<(RepairStep, &'a str, Timestamp)> {
    let (node, report) = (member.node, member.report);
    let kubelet = report.conditions.iter().find(|condition| condition.type_ == KUBELET_HEALTHY);
    let down = [
        (!node.is_ready).then_some(node.health.changed),
        kubelet
            .filter(|_| report.is_kubelet_down())
            .map(|condition| condition.last_transition_time.0),
    ];
    let down = down.into_iter().flatten().min()?;
    let Some(diagnosis) = &report.diagnosis else {
        let kubelet = kubelet.filter(|_| report.is_kubelet_failing())?;
        return Some((RepairStep::RestartKubelet, &kubelet.reason, kubelet.last_transition_time.0));
    };
    let step = match poolkeeper_faults::find(&diagnosis.cause.id)?.remedy {
        Remedy::RestartRuntime => RepairStep::RestartRuntime,
        Remedy::RestartKubelet => RepairStep::RestartKubelet,
        Remedy::ReplaceMachine => RepairStep::MarkForReplacement,
        Remedy::ReplacingCannotCure => return None,
    };
    Some((step, &diagnosis.cause.id, down.max(diagnosis.since.0)))
}

/// Whether a person, an autoscaler, a rollout or another pool is in charge of the node now.
fn is_being_worked_on(member: &Member) -> bool {
    let node = member.node;
    node.is_cordoned
        || node.is_terminating
        || node.active_hold().is_some()
        || member.is_busy()
        || matches!(member.membership, Membership::Contested(_))
}

pub fn decide(
    repairs: &mut Repairs,
    spec: &PoolSpec,
    members: &[Member],
    is_braked: bool,
    now: Timestamp,
) -> Option<PoolEvent> {
    let policy = &spec.repair;
    let down = members.iter().filter(|member| !member.is_healthy()).count();
    let allowed = (members.len() * policy.max_unhealthy_percent as usize).div_ceil(100);
    let stop = match is_braked {
        true => Some("the brake is set".to_owned()),
        false => (down > allowed).then(|| format!("more than {allowed} of the nodes are down")),
    };
    let is_down =
        |uid: &str| members.iter().any(|member| member.node.uid == uid && !member.is_healthy());
    repairs.recent.retain(|repair| match repair.step {
        RepairStep::MarkForReplacement => policy.enabled && !is_braked && is_down(&repair.uid),
        _ => !WINDOW.has_passed(repair.at.0, now),
    });

    let due = |member: &Member| {
        let (step, reason, since) = needed_step(member)?;
        let earlier =
            Vec::from_iter(repairs.recent.iter().filter(|repair| repair.uid == member.node.uid));
        let since = earlier.iter().map(|repair| repair.at.0).fold(since, Timestamp::max);
        let is_marked = earlier.iter().any(|repair| repair.step == RepairStep::MarkForReplacement);
        let is_spent = earlier.len() >= policy.restarts as usize;
        let step = if is_spent { RepairStep::MarkForReplacement } else { step };
        let may = match step {
            RepairStep::MarkForReplacement => !is_marked,
            _ => spec.mode == Mode::Manage && member.is_manageable(),
        };
        let (node, uid) = (member.node.name.clone(), member.node.uid.clone());
        let repair = Repair { node, uid, step, reason: reason.to_owned(), at: Time(now) };
        (may && policy.after.has_passed(since, now)).then_some((since, repair))
    };
    let free = members.iter().filter(|member| policy.enabled && !is_being_worked_on(member));
    let next = free.filter_map(due).min_by_key(|&(since, _)| since).map(|(_, repair)| repair);
    let was_held = std::mem::replace(&mut repairs.held, stop.filter(|_| next.is_some())).is_some();
    if let Some(why) = &repairs.held {
        let message = format!("no node is being repaired, because {why}");
        return (!was_held).then_some(PoolEvent {
            reason: "RepairsHeld",
            message,
            is_warning: true,
        });
    }
    let is_paced =
        repairs.latest.as_ref().is_none_or(|latest| policy.every.has_passed(latest.0, now));
    let repair = next.filter(|_| is_paced && repairs.recent.len() < MAX_RECENT)?;
    let message = format!(
        "repairing {} with the step {:?}, because of {}",
        repair.node, repair.step, repair.reason
    );
    repairs.latest = Some(Time(now));
    repairs.recent.push(repair);
    Some(PoolEvent { reason: "Repair", message, is_warning: true })
}

#[cfg(test)]
mod tests {
    use poolkeeper_cluster::{NodeDiagnosis, NodeStateStatus, NodeSummary};

    use super::*;
    use crate::fixtures::{at, cause_named};

    /// A pool of ten whose first nodes are not Ready, each with this fault or with none.
    struct Pool {
        spec: PoolSpec,
        nodes: Vec<(NodeSummary, NodeStateStatus)>,
        repairs: Repairs,
        is_braked: bool,
    }

    impl Pool {
        fn with(faults: &[Option<&str>]) -> Pool {
            let node = |n: usize| {
                let name = n.to_string();
                let is_ready = n >= faults.len();
                let fault = faults.get(n).copied().flatten();
                let diagnosis =
                    fault.map(|id| NodeDiagnosis { cause: cause_named(id), since: Time(at(0)) });
                let node =
                    NodeSummary { uid: name.clone(), name, is_ready, ..NodeSummary::default() };
                (node, NodeStateStatus { diagnosis, ..NodeStateStatus::default() })
            };
            let mut spec = PoolSpec { mode: Mode::Manage, ..PoolSpec::default() };
            spec.repair.enabled = true;
            let nodes = (0..10).map(node).collect();
            Pool { spec, nodes, repairs: Repairs::default(), is_braked: false }
        }

        fn at(&mut self, second: i64) -> String {
            let members = self.nodes.iter().map(|(node, report)| Member {
                node,
                order: None,
                report,
                membership: Membership::Manageable,
            });
            let members = Vec::from_iter(members);
            let event = decide(&mut self.repairs, &self.spec, &members, self.is_braked, at(second));
            event.map(|event| event.message).unwrap_or_default()
        }
    }

    const DOWN: Option<&str> = Some("runtime/down");

    #[test]
    fn restarts_come_after_the_toleration_and_give_way_to_a_mark() {
        let mut pool = Pool::with(&[DOWN]);
        let restart = "repairing 0 with the step RestartRuntime, because of runtime/down";
        let mark = "repairing 0 with the step MarkForReplacement, because of runtime/down";
        let messages = [299, 300, 599, 600, 900, 1200].map(|second| pool.at(second));
        assert_eq!(messages, ["", restart, "", restart, mark, ""]);
        pool.nodes[0].0.is_ready = true;
        pool.at(1201);
        assert!(pool.repairs.recent.iter().all(|repair| repair.step == RepairStep::RestartRuntime));
    }

    #[test]
    fn one_node_goes_at_a_time() {
        let mut pool = Pool::with(&[DOWN, DOWN]);
        assert_eq!(
            [300, 301, 600].map(|second| pool.at(second).split(' ').nth(1).map(String::from)),
            [Some("0".into()), None, Some("1".into())]
        );
    }

    #[test]
    fn nothing_is_repaired_unless_needed_and_allowed() {
        let changes: [fn(&mut Pool); 8] = [
            |pool| pool.spec.repair = Default::default(),
            |pool| pool.spec.mode = Mode::Observe,
            |pool| pool.is_braked = true,
            |pool| pool.nodes[0].0.is_cordoned = true,
            |pool| pool.nodes[0].0.is_ready = true,
            |pool| *pool = Pool::with(&[DOWN, None, None]),
            |pool| *pool = Pool::with(&[None]),
            |pool| *pool = Pool::with(&[Some("network/api-unreachable")]),
        ];
        for (n, change) in changes.iter().enumerate() {
            let mut pool = Pool::with(&[DOWN]);
            change(&mut pool);
            pool.at(1000);
            assert_eq!(pool.repairs.recent, [], "change {n}");
        }
    }
}
