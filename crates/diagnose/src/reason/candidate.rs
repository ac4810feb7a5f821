//! The faults that may be the cause on one node, and which of them replace others.

use foldhash::HashSet;
use jiff::SignedDuration;
use poolkeeper_faults::{FailureMode, Fault, Specificity, Stage};
use poolkeeper_model::evidence::{
    Confidence, DownInUpdate, Evidence, Fact, Hypothesis, Moment, NodeEvidence, Origin, Role,
};

use super::timing::{self, Readiness, Status, recurrence_limit};

/// Whichever fault a render has, it plays out by stopping the kubelet. The objects show the
/// current state, so neither a success nor a silence in a log ends it.
static DOWN_IN_UPDATE: FailureMode = FailureMode {
    stage: Stage::Kubelet,
    headline: "{} went down during an update",
    symptoms: Vec::new(),
    breaks: Vec::new(),
    ended_by: Vec::new(),
    recurs_within: None,
    is_fatal: true,
};

/// One fault as a possible cause on one node.
pub(super) struct Candidate<'a> {
    pub fault: &'static Fault,
    pub failure_mode: &'static FailureMode,
    pub hypothesis: Hypothesis<'a>,
    pub status: Status,
    /// What OpenShift's objects show, if the candidate rests on them and not on a log.
    pub update: Option<&'a DownInUpdate>,
}

pub(super) fn of_node(node: &NodeEvidence, readiness: Readiness) -> Vec<Candidate<'_>> {
    let established = node.evidence.iter().filter_map(|evidence| match evidence.fact {
        Fact::Established { fault, .. } => Some((fault, evidence)),
        _ => None,
    });
    let updates = node.evidence.iter().filter_map(|evidence| match &evidence.fact {
        Fact::DownInUpdate(update) => Some((&**update, evidence)),
        _ => None,
    });
    let (established, updates) = (Vec::from_iter(established), Vec::from_iter(updates));
    let mut candidates = Vec::new();
    let seen =
        HashSet::from_iter(node.evidence.iter().filter_map(|evidence| evidence.fact.signal()));
    for &fault in poolkeeper_faults::all() {
        let may_apply = fault.may_follow_from(|signal| seen.contains(signal));
        let judged = may_apply.then(|| fault.hypotheses(node)).into_iter().flatten();
        let own = established.iter().filter(|(id, _)| *id == fault.id);
        for hypothesis in own.filter_map(|(_, evidence)| as_hypothesis(evidence)).chain(judged) {
            let failure_mode = &fault.failure_mode;
            let status = timing::status(&hypothesis, failure_mode, node, readiness);
            candidates.push(Candidate { fault, failure_mode, hypothesis, status, update: None });
        }
        // These come last, so that the node's own log is preferred where it is as confident.
        for &(update, evidence) in updates.iter().filter(|(update, _)| update.fault == fault.id) {
            candidates.push(Candidate::of_update(fault, update, evidence, node));
        }
    }
    candidates
}

fn as_hypothesis(evidence: &Evidence) -> Option<Hypothesis<'_>> {
    let Fact::Established { confidence, message, .. } = &evidence.fact else { return None };
    Some(Hypothesis::new(*confidence, message.clone(), vec![evidence]))
}

pub(super) fn is_among(evidence: &Evidence, cited: &[&Evidence]) -> bool {
    cited.iter().any(|&other| std::ptr::eq(other, evidence))
}

impl<'a> Candidate<'a> {
    /// A node that is down may show any symptom, so all of its symptoms count as support.
    fn of_update(
        fault: &'static Fault,
        update: &'a DownInUpdate,
        evidence: &'a Evidence,
        node: &'a NodeEvidence,
    ) -> Self {
        let is_symptom = |evidence: &&Evidence| {
            evidence.fact.signal().is_some_and(|signal| signal.role == Role::Symptom)
        };
        let hypothesis = Hypothesis {
            support: node.evidence.iter().filter(is_symptom).collect(),
            ..Hypothesis::new(update.confidence, update.message.clone(), vec![evidence])
        };
        Candidate {
            fault,
            failure_mode: &DOWN_IN_UPDATE,
            hypothesis,
            status: Status::Ongoing,
            update: Some(update),
        }
    }

    pub fn is_step(&self) -> bool {
        self.fault.specificity == Specificity::Step
    }

    pub fn is_over(&self) -> bool {
        self.status == Status::Over
    }

    pub fn confidence(&self) -> Confidence {
        match self.status {
            Status::Stale => Confidence::Possible,
            _ => self.hypothesis.confidence,
        }
    }

    pub fn is_confident(&self) -> bool {
        self.hypothesis.confidence >= Confidence::Likely
    }

    /// Whether this candidate makes `other` redundant. One that is only possible never replaces a
    /// more confident one.
    pub fn replaces(&self, other: &Candidate) -> bool {
        let is_its_effect =
            other.confidence() >= Confidence::Likely && other.fault.masks(self.fault);
        // That a render stopped a node is inferred, so it hides nothing that the node itself shows.
        if self.fault == other.fault || is_its_effect || self.update.is_some() {
            return false;
        }
        let rests_on = |failure: &&Evidence| {
            // All the reports in a bundle have one place, but each is about another failure.
            !matches!(failure.fact, Fact::Established { .. })
                && self.hypothesis.failures.iter().any(|own| own.place() == failure.place())
        };
        let refines = || {
            self.fault.specificity > other.fault.specificity
                && other.hypothesis.failures.iter().all(rests_on)
        };
        let masks = self.fault.masks(other.fault)
            && (self.status == Status::Ongoing || other.is_over() || other.status == self.status);
        let is_preferred = other.failure_mode.stage == Stage::LastResort
            && !self.is_step()
            && self.failure_mode.stage < Stage::Pulls
            && self.status == Status::Ongoing
            && self.confidence() >= other.confidence();
        // A fault that is no longer reported is not blamed for symptoms that an ongoing fault
        // explains.
        let has_its_symptoms = || {
            other.status == Status::Stale
                && !other.failure_mode.is_fatal
                && self.status == Status::Ongoing
                && self.hypothesis.failures.iter().any(|failure| {
                    failure
                        .fact
                        .signal()
                        .is_some_and(|signal| other.failure_mode.symptoms.contains(&signal))
                })
        };
        let could_cause =
            || (is_preferred || self.is_confident() && masks) && !other.began_long_before(self);
        let is_as_confident = self.is_confident() || !other.is_confident();
        could_cause() || is_as_confident && refines() || self.is_confident() && has_its_symptoms()
    }

    /// Whether this candidate went on, without a break, from well before `other` began. Then
    /// `other` is not its cause, however much it looks like one.
    fn began_long_before(&self, other: &Candidate) -> bool {
        const MARGIN: SignedDuration = SignedDuration::from_mins(10);
        let other_starts = other
            .hypothesis
            .failures
            .iter()
            .map(|failure| Some(failure.timeline.as_ref()?.first()));
        let other_start =
            other_starts.collect::<Option<Vec<_>>>().into_iter().flatten().reduce(Moment::earlier);
        let mut timelines = self.hypothesis.failures.iter().flat_map(|failure| &failure.timeline);
        self.is_confident()
            && timelines.any(|timeline| {
                let start = timeline.last().shifted(-timeline.persistence());
                other_start
                    .and_then(|other_start| other_start.since(start))
                    .is_some_and(|gap| gap > MARGIN)
            })
    }

    pub fn accounts_for(&self, evidence: &Evidence) -> bool {
        is_among(evidence, &self.hypothesis.failures)
            || is_among(evidence, &self.hypothesis.support)
            || self.explains(evidence)
    }

    /// A fault does not explain a symptom that outlasts it.
    pub fn explains(&self, evidence: &Evidence) -> bool {
        let outlasts = evidence
            .comes_after(&self.hypothesis.failures, recurrence_limit(self.failure_mode))
            || evidence.origin == Origin::Object && self.status != Status::Ongoing;
        evidence.fact.signal().is_some_and(|signal| self.failure_mode.symptoms.contains(&signal))
            && !outlasts
    }
}
