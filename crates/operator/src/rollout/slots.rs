//! One node's way through its slot: hold and probe, drain, apply, confirm, release.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use poolkeeper_cluster::status::clipped;
use poolkeeper_cluster::{
    Baseline, Cause, Disruption, Interval, Order, Phase, ProbeKind, Purpose, SkippedNode, Slot,
    Step,
};

use super::decision::{Action, Decision, Inputs, Observation, fail};
use super::scheduling::{due, may_start};
use super::verification::{self, Regression};
use crate::membership::Member;

/// This is longer than a dead node stays Ready, so it counts against the budget once released.
const READY_LAG: Interval = Interval(60);

enum Next {
    Wait(Option<String>),
    Go(Step),
    Free,
}

pub(super) fn advance(decision: &mut Decision, inputs: &Inputs) {
    for mut slot in std::mem::take(&mut decision.rollout.slots) {
        let next = match inputs.member(&slot.uid) {
            _ if inputs.deleted_nodes.contains(&slot.uid) => Next::Free,
            None => Next::Wait(slot.waiting_for.clone()),
            Some(member) => SlotReconciler { decision, slot: &mut slot, member, inputs }.take(),
        };
        match next {
            Next::Free => continue,
            Next::Wait(reason) => slot.waiting_for = reason.as_deref().map(clipped),
            Next::Go(step) => {
                (slot.step, slot.since, slot.waiting_for) = (step, Time(inputs.now), None)
            }
        }
        decision.rollout.slots.push(slot);
    }
}

struct SlotReconciler<'a> {
    decision: &'a mut Decision,
    slot: &'a mut Slot,
    member: &'a Member<'a>,
    inputs: &'a Inputs<'a>,
}

impl SlotReconciler<'_> {
    fn take(mut self) -> Next {
        match self.slot.step {
            Step::Holding | Step::Draining => self.prepare(),
            Step::Applying => self.apply(),
            Step::Confirming => self.confirm(),
            Step::Releasing => self.release(),
        }
    }

    fn act(&mut self, action: Action) {
        self.decision.actions.push((self.slot.node.clone(), action));
    }

    fn observation(&self) -> Option<Observation> {
        self.inputs.observations.get(&self.slot.uid).cloned()
    }

    /// The Node's attempt number, and whether it is held by us or by another pool.
    fn hold(&self) -> (i64, Option<bool>) {
        let hold = self.member.node.hold.as_ref();
        let is_ours =
            hold.and_then(|hold| hold.pool.as_deref()).map(|pool| pool == self.inputs.pool_uid);
        (hold.map_or(0, |hold| hold.attempt), is_ours)
    }

    fn has_lasted(&self, interval: Interval) -> bool {
        interval.has_passed(self.slot.since.0, self.inputs.now)
    }

    /// Until the order is given, a slot yields to a pause, a window's end, a cordon or a newer target.
    fn prepare(&mut self) -> Next {
        let still_due = due(&self.decision.rollout, self.member, self.inputs);
        let is_wanted = still_due.is_some_and(|(revision, purpose)| {
            revision == self.slot.to && may_start(purpose, self.slot.was_down, self.inputs)
        });
        // A node that has come back must take its turn within the budget.
        let is_wanted = is_wanted && !(self.slot.was_down && self.member.node.is_ready);
        let (attempt, taint) = (self.slot.attempt, self.slot.step == Step::Draining);
        let (seen, is_ours) = self.hold();
        let is_held = seen == attempt && is_ours == Some(true);
        if !is_wanted || !is_held && (seen >= attempt || is_ours == Some(false)) {
            return Next::Go(Step::Releasing);
        }
        if !is_held || taint && !self.member.node.has_hold_taint() {
            self.act(Action::Hold { attempt, taint });
            return Next::Wait(None);
        }
        match (self.slot.step, self.observation()) {
            (Step::Holding, Some(Observation::Baseline { has_configz, probes })) => {
                self.slot.had_configz = has_configz;
                self.begin(probes)
            }
            (Step::Holding, Some(Observation::WaitingFor(probe))) => Next::Wait(Some(probe)),
            (Step::Draining, Some(Observation::Done)) => self.commit(),
            (Step::Draining, Some(Observation::WaitingFor(pods))) => self.drain(pods),
            _ => Next::Wait(self.slot.waiting_for.clone()),
        }
    }

    /// A probe must work before the change, or its failure afterwards would prove nothing.
    fn begin(&mut self, probes: Result<Vec<ProbeKind>, String>) -> Next {
        let (slot, rollout) = (&mut *self.slot, &mut self.decision.rollout);
        if verification::is_required(rollout, &slot.to, slot.purpose, slot.was_down) {
            let probes = match probes {
                Err(why) if !verification::is_recovery(rollout, slot) => {
                    verification::note_failed_probe(
                        self.decision,
                        &slot.node,
                        &why,
                        self.inputs.now,
                    );
                    return Next::Go(Step::Releasing);
                }
                probes => probes.unwrap_or_default(),
            };
            rollout.failed_probes.retain(|failed| failed.node != slot.node);
            slot.baseline =
                Some(Baseline { probes, signs: verification::current_problems(self.member) });
        }
        if slot.disruption >= Disruption::Drain { Next::Go(Step::Draining) } else { self.commit() }
    }

    fn drain(&mut self, pods: String) -> Next {
        let timeout = self.inputs.spec.rollout.drain_timeout;
        if !self.has_lasted(timeout) {
            self.act(Action::Evict);
            return Next::Wait(Some(pods));
        }
        let node = self.slot.node.clone();
        let message =
            clipped(&format!("the drain of {node} gave up after {timeout}, waiting for {pods}"));
        self.decision.warn("DrainBlocked", message.clone());
        self.decision.rollout.blocked_drains.push(SkippedNode {
            node,
            message,
            at: Time(self.inputs.now),
        });
        Next::Go(Step::Releasing)
    }

    fn commit(&mut self) -> Next {
        let rollout = &mut self.decision.rollout;
        let is_target = rollout.target() == self.slot.to;
        for canary in rollout.canaries.iter_mut().filter(|canary| canary.uid == self.slot.uid) {
            canary.has_order |= is_target;
        }
        Next::Go(Step::Applying)
    }

    /// There is no time limit, since freeing a silent node's slot would take down node after node.
    fn apply(&mut self) -> Next {
        let slot = &*self.slot;
        match self.member.report.attempt.as_ref().filter(|report| report.id >= slot.attempt) {
            Some(report) if !report.phase.is_over() => Next::Wait(Some(format!(
                "the host to finish the change (phase: {:?})",
                report.phase
            ))),
            // A failure is only visible together with its order, so the slot waits for that.
            Some(_) if self.member.order.is_some_and(|order| order.attempt < slot.attempt) => {
                self.order()
            }
            Some(report) if report.id > slot.attempt || report.revision != slot.to => {
                Next::Go(Step::Releasing)
            }
            Some(report) if report.phase == Phase::Applied => Next::Go(Step::Confirming),
            // The node is due again, and takes its turn like any other.
            Some(report) if report.is_inconclusive => {
                let why = report.message.as_deref().unwrap_or_default();
                let message = format!("{} did not keep {}: {why}", slot.node, slot.to);
                self.decision.warn("AttemptInconclusive", message);
                Next::Go(Step::Releasing)
            }
            Some(report) => {
                if self.member.order.is_none_or(|order| order.retry == self.inputs.spec.retry) {
                    let message = report.message.as_deref().unwrap_or_default();
                    fail(
                        self.decision,
                        self.inputs,
                        (&slot.to, &slot.node),
                        message,
                        report.cause.clone(),
                    );
                }
                Next::Go(Step::Releasing)
            }
            None => self.order(),
        }
    }

    fn order(&mut self) -> Next {
        let (slot, spec) = (&*self.slot, self.inputs.spec);
        if self.member.order.is_none_or(|order| order.attempt < slot.attempt) {
            self.act(Action::Order(Order {
                attempt: slot.attempt,
                revision: slot.to.clone(),
                reboot: slot.disruption == Disruption::Reboot,
                steady_for: spec.rollout.steady_for,
                health_timeout: spec.rollout.health_timeout,
                watch_for: if slot.purpose == Purpose::Canary {
                    spec.rollout.soak
                } else {
                    Interval(0)
                },
                retry: spec.retry,
            }));
        }
        Next::Wait(Some("the agent to start the change".to_owned()))
    }

    fn confirm(&mut self) -> Next {
        let report = self.member.report.attempt.as_ref();
        // The host may have rolled back since, during the soak or after a boot.
        if report
            .is_none_or(|report| report.id != self.slot.attempt || report.phase != Phase::Applied)
        {
            return Next::Go(Step::Applying);
        }
        if self.member.report.is_kubelet_failing() {
            return self.fail_and_roll_back(
                "the kubelet failed shortly after it had passed its health check",
                None,
            );
        }
        let (baseline, now) = (self.slot.baseline.as_ref(), self.inputs.now);
        let observation = match baseline
            .and_then(|before| verification::new_regression(self.member, before, now))
        {
            Some(Regression::Confirmed(reason, cause)) => {
                return self.fail_and_roll_back(&reason, cause);
            }
            Some(Regression::Suspected(fault)) if self.observation() == Some(Observation::Done) => {
                Some(Observation::WaitingFor(format!("the new fault {} to clear", fault.id)))
            }
            _ => self.observation(),
        };
        let reason = match observation {
            Some(Observation::Done) if self.member.node.is_ready || self.slot.was_down => {
                verification::start_watching(&mut self.decision.rollout, self.slot, now);
                self.decision
                    .event("NodeUpdated", format!("{} runs {}", self.slot.node, self.slot.to));
                return Next::Go(Step::Releasing);
            }
            Some(Observation::Failed(reason)) => {
                return self.fail_and_roll_back(&reason, self.member.fault().cloned());
            }
            Some(Observation::Done) => Some("the Node to be Ready".to_owned()),
            Some(Observation::WaitingFor(reason)) => Some(reason),
            _ => self.slot.waiting_for.clone(),
        };
        let is_superseded = due(&self.decision.rollout, self.member, self.inputs)
            .is_some_and(|(revision, _)| revision != self.slot.to);
        if is_superseded && self.has_lasted(READY_LAG) {
            Next::Go(Step::Releasing)
        } else {
            Next::Wait(reason)
        }
    }

    /// The same slot rolls the node back, so that the node stays held.
    fn fail_and_roll_back(&mut self, reason: &str, cause: Option<Cause>) -> Next {
        fail(self.decision, self.inputs, (&self.slot.to, &self.slot.node), reason, cause);
        let slot = &mut *self.slot;
        if slot.from == slot.to || slot.purpose == Purpose::Rollback {
            return Next::Go(Step::Releasing);
        }
        std::mem::swap(&mut slot.from, &mut slot.to);
        (slot.attempt, slot.baseline) = (slot.attempt.saturating_add(1), None);
        (slot.purpose, slot.disruption) =
            (Purpose::Rollback, slot.disruption.min(Disruption::Drain));
        Next::Go(Step::Applying)
    }

    /// Even a node that was never held gets the attempt number, or a former leader could hold it.
    fn release(&mut self) -> Next {
        let attempt = self.slot.attempt;
        match self.hold() {
            (_, Some(false)) => Next::Free,
            (seen, None) if seen >= attempt => Next::Free,
            (seen, _) if seen > attempt => Next::Free,
            _ => {
                self.act(Action::Release { attempt });
                Next::Wait(None)
            }
        }
    }
}
