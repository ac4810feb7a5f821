//! Summarises a fault's candidates on one node as a cause, and ranks the causes.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use poolkeeper_faults::{Environments, Fault, Specificity, Stage};
use poolkeeper_model::Platform;
use poolkeeper_model::evidence::{
    Confidence, DownInUpdate, Evidence, Fact, NodeEvidence, RecoveryStep, Subject,
};

use super::candidate::{Candidate, is_among};
use super::timing::Status;

/// The most failures that are cited for one cause. As many supporting lines may follow.
const MAX_CITED: usize = 3;

#[derive(Debug)]
pub struct Cause {
    pub fault: &'static Fault,
    pub subject: Subject,
    pub confidence: Confidence,
    /// What people notice: "pool-b-7 cannot reach its control plane".
    pub headline: String,
    pub message: String,
    pub evidence: Vec<Evidence>,
    /// The symptoms that the cause explains, the most frequent first.
    pub explains: Vec<Symptom>,
    pub node_environments: Environments,
    /// The cure for the node's environments.
    pub cure: &'static str,
    pub confirm: String,
    /// What the nodes with this fault have that the others do not.
    pub sets_apart: Vec<String>,
    /// The recovery steps, where there are more than a cure can hold.
    pub recovery_steps: Vec<RecoveryStep>,
    stage: Stage,
    /// [`DownInUpdate::tie_break`], if OpenShift's objects and not a log show the cause.
    pub(super) update_tie_break: Option<usize>,
}

impl Cause {
    /// The most confident cause comes first, and of those the one that stops a node earliest, since
    /// later faults may follow from it. A failed step comes after every cause.
    fn rank(&self) -> impl Ord + use<> {
        let occurrences: u64 = self.evidence.iter().map(|evidence| evidence.count).sum();
        (
            self.fault.specificity == Specificity::Step,
            Reverse(self.confidence),
            self.stage,
            self.update_tie_break,
            Reverse((self.explains.len(), occurrences)),
        )
    }

    /// Whether this cause is the effect of an earlier fault of the same node, because both cite one
    /// line.
    fn follows_from(&self, other: &Cause) -> bool {
        let is_shared =
            |own: &Evidence| other.evidence.iter().any(|theirs| theirs.place() == own.place());
        self.subject == other.subject
            && other.stage < self.stage
            && self.evidence.iter().any(is_shared)
    }
}

/// Sorts the causes best first, with one entry for a fault that one subject has in several files.
pub(super) fn ranked(mut causes: Vec<Cause>) -> Vec<Cause> {
    causes.sort_by_cached_key(Cause::rank);
    let mut seen = BTreeSet::new();
    causes.retain(|cause| seen.insert((cause.fault.id, cause.subject.clone())));
    let mut certain = BTreeMap::<&Subject, Vec<usize>>::new();
    let mut places = Vec::new();
    for (index, cause) in causes.iter().enumerate() {
        let more_confident = certain.entry(&cause.subject).or_default();
        let effect = more_confident.iter().find(|&&more_confident| {
            cause.confidence == Confidence::Likely && causes[more_confident].follows_from(cause)
        });
        places.push(effect.map_or((index, 1), |&effect| (effect, 0)));
        more_confident.extend((cause.confidence == Confidence::Certain).then_some(index));
    }
    let mut placed = Vec::from_iter(places.into_iter().zip(causes));
    placed.sort_by_key(|(place, _)| *place);
    placed.into_iter().map(|(_, cause)| cause).collect()
}

/// Groups the causes by fault, in the order of each fault's best cause.
pub fn grouped(causes: &[Cause]) -> Vec<Vec<&Cause>> {
    let mut groups: Vec<Vec<&Cause>> = Vec::new();
    for cause in causes {
        match groups.iter_mut().find(|group| group[0].fault == cause.fault) {
            Some(group) => group.push(cause),
            None => groups.push(vec![cause]),
        }
    }
    groups
}

#[derive(Debug)]
pub struct Symptom {
    pub name: &'static str,
    pub count: u64,
}

/// One cause for each fault among `candidates`, which come grouped by fault.
pub(super) fn summarise(
    node: &NodeEvidence,
    node_environments: &Environments,
    candidates: &[&Candidate],
) -> Vec<Cause> {
    candidates
        .chunk_by(|a, b| a.fault == b.fault)
        .filter_map(|candidates| cause(node, node_environments, candidates))
        .collect()
}

fn cause(
    node: &NodeEvidence,
    node_environments: &Environments,
    candidates: &[&Candidate],
) -> Option<Cause> {
    let best = candidates.iter().min_by_key(|candidate| Reverse(candidate.confidence()))?;
    let (fault, hypothesis) = (best.fault, &best.hypothesis);
    let node_name = node.subject.node().unwrap_or("a node");
    let (cure, confirm) = fault.advise(node_environments, |signal| node.shows(signal));
    let mut message = hypothesis.message.clone();
    // Candidates with a placeholder are each about an image or an endpoint of their own.
    let others =
        candidates.iter().filter(|candidate| candidate.hypothesis.placeholder.is_some()).count();
    if hypothesis.placeholder.is_some() && others > 1 {
        message += &format!(" The same error occurs for {} more.", others - 1);
    }
    if best.status == Status::Stale {
        message += " The error stops before the end of the log, but the log shows no recovery.";
    }
    let logged = candidates.iter().filter(|candidate| candidate.update.is_none());
    let mut evidence = cited(logged.flat_map(|candidate| &candidate.hypothesis.failures));
    evidence.extend(cited(hypothesis.support.iter().filter(|_| best.update.is_none())));
    let updates = || candidates.iter().filter_map(|candidate| candidate.update);
    let fields = updates().flat_map(|update| &update.fields);
    evidence.extend(fields.map(|field| Evidence::new(Fact::Field, field.clone())));
    let cause = Cause {
        fault,
        subject: node.subject.clone(),
        confidence: best.confidence(),
        headline: best.failure_mode.headline.replace("{}", node_name),
        message,
        evidence,
        explains: symptoms(node, best),
        node_environments: node_environments.clone(),
        cure,
        confirm: filled_in(confirm, &node.subject, hypothesis.placeholder.as_ref()),
        sets_apart: Vec::new(),
        recovery_steps: updates()
            .next_back()
            .map(|update| update.recovery_steps.clone())
            .unwrap_or_default(),
        stage: best.failure_mode.stage,
        update_tie_break: None,
    };
    Some(match best.update {
        Some(update) => for_dead_node(cause, update),
        None => cause,
    })
}

/// Gives a cause the advice for an OpenShift node that can be reached only over SSH.
fn for_dead_node(cause: Cause, update: &DownInUpdate) -> Cause {
    let node_environments = Environments::of_platform(Some(Platform::OpenShift));
    Cause {
        headline: format!("{} of pool {}", cause.headline, update.pool),
        cure: cause.fault.advise(&node_environments, |_| false).0,
        confirm: "ssh core@NODE journalctl -u kubelet -n 50".to_owned(),
        node_environments,
        update_tie_break: Some(update.tie_break),
        ..cause
    }
}

/// Fills in a command's placeholders. A value that a shell would interpret is left out, and its
/// placeholder stays.
pub(super) fn filled_in(
    command: &str,
    subject: &Subject,
    placeholder: Option<&(&'static str, String)>,
) -> String {
    let is_plain = |value: &str| {
        value.starts_with(|c| c != '-')
            && value.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.:/@".contains(&byte))
    };
    let node = subject.node().map(|name| ("NODE", name.to_owned()));
    let values = node.iter().chain(placeholder);
    let values = values.filter(|(_, value)| is_plain(value));
    values.fold(command.to_owned(), |command, (name, value)| command.replace(name, value))
}

/// The most frequent evidence, with each fact once, since several programs often pass on one error.
fn cited<'a>(evidence: impl Iterator<Item = &'a &'a Evidence>) -> Vec<Evidence> {
    let mut evidence: Vec<_> = evidence.collect();
    evidence.sort_by_key(|evidence| Reverse(evidence.count));
    let mut cited: Vec<Evidence> = Vec::new();
    for &next in evidence {
        if cited.len() < MAX_CITED && cited.iter().all(|earlier| earlier.fact != next.fact) {
            cited.push(next.clone());
        }
    }
    cited
}

fn symptoms(node: &NodeEvidence, candidate: &Candidate) -> Vec<Symptom> {
    let is_symptom = |evidence: &&Evidence| {
        candidate.explains(evidence) && !is_among(evidence, &candidate.hypothesis.failures)
    };
    let all = candidate.failure_mode.symptoms.iter().map(|&signal| {
        let sightings = node.matching(&[signal]).into_iter();
        Symptom {
            name: signal.name,
            count: sightings.filter(is_symptom).map(|evidence| evidence.count).sum(),
        }
    });
    let mut seen: Vec<_> = all.filter(|symptom| symptom.count > 0).collect();
    seen.sort_by_key(|symptom| Reverse(symptom.count));
    seen
}
