//! What to fetch when the evidence shows a failure but not its cause.

use poolkeeper_faults::{Environments, missing_inputs};
use poolkeeper_model::evidence::{Confidence, Evidence, NodeEvidence, Subject};

use super::cause::filled_in;

#[derive(Debug)]
pub struct NextStep {
    /// The first of the subjects that need this step.
    pub subject: Subject,
    pub why: &'static str,
    /// The commands whose output is the missing input.
    pub commands: Vec<String>,
}

/// The first step that fits. `open` is the evidence that no cause has settled.
pub(super) fn for_missing_input(
    node: &NodeEvidence,
    node_environments: &Environments,
    open: &[&Evidence],
    best_confidence: Option<Confidence>,
) -> Option<NextStep> {
    let (input, evidence) = missing_inputs().iter().find_map(|input| {
        let shows_failure =
            |evidence: &&&Evidence| evidence.signals().any(|seen| input.signals.contains(&seen));
        let is_open =
            best_confidence <= input.worth_up_to && node.matching(&input.unless).is_empty();
        Some((input, open.iter().find(shows_failure).filter(|_| is_open)?))
    })?;
    let unit = evidence.marker.as_ref().map(|marker| ("UNIT", marker.detail.clone()));
    let commands = input.commands_in(node_environments).iter();
    Some(NextStep {
        subject: node.subject.clone(),
        why: input.why,
        commands: commands
            .map(|command| filled_in(command, &node.subject, unit.as_ref()))
            .collect(),
    })
}

pub(super) fn for_mixed_log(node: &NodeEvidence) -> NextStep {
    NextStep {
        subject: node.subject.clone(),
        why: "Some log lines do not name their node, so a later success may come from another \
              node. Export the log again with the host name on each line, or collect the log on \
              the node:",
        commands: vec!["journalctl -b > NODE.log".to_owned()],
    }
}
