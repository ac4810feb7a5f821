//! `diagnose` for people: the wording that its text, Markdown and HTML share.

pub mod html;
pub mod markdown;
mod paths;
pub mod text;
mod timeline;

use std::collections::HashSet;

use poolkeeper_diagnose::{Cause, Report};
use poolkeeper_model::evidence::Evidence;
use poolkeeper_model::evidence::RecoveryStep;
use poolkeeper_source::printable::safe;

use super::text::{count, left_out};

/// The most entries that a report shows of a list. JSON shows them all.
const MAX_SHOWN: usize = 5;

/// The heading of a report with no cause.
fn verdict(Report { reading, diagnosis }: &Report) -> &'static str {
    let has_errors = diagnosis.unexplained.iter().any(|error| error.is_ongoing);
    match has_errors || !reading.failed.is_empty() {
        true => "No known cause found",
        false => "No ongoing fault found",
    }
}

/// Says how many nodes are Ready, if the input shows that any is.
fn readiness(Report { reading, diagnosis }: &Report) -> Option<String> {
    match (diagnosis.ready_nodes, reading.nodes.len()) {
        (0, _) => None,
        (1, 1) => Some("The node is Ready.".to_owned()),
        (ready, all) if ready == all => Some(format!("All {all} nodes are Ready.")),
        (ready, all) => Some(format!("The input shows {ready} of {all} nodes as Ready.")),
    }
}

/// The ongoing errors, worst first. An error that several nodes have is given once.
fn ongoing_errors(report: &Report) -> Vec<&Evidence> {
    let mut seen = HashSet::new();
    let ongoing = report.diagnosis.unexplained.iter().filter(|error| error.is_ongoing);
    ongoing.map(|error| &error.evidence).filter(|evidence| seen.insert(&evidence.fact)).collect()
}

fn past_errors(report: &Report) -> Option<String> {
    let past = report.diagnosis.unexplained.iter().filter(|error| !error.is_ongoing).count();
    let verb = if past == 1 { "has" } else { "have" };
    (past > 0).then(|| {
        format!("{} {verb} stopped; --format json lists them.", count(past, "earlier error"))
    })
}

fn amount_read(Report { reading, .. }: &Report) -> String {
    format!("{} from {}", count(reading.lines, "line"), count(reading.files, "file"))
}

/// The subjects of a group after its first, or `None` if there are none.
fn also_on(group: &[&Cause], limit: usize) -> Option<String> {
    let others = group.get(1..).filter(|others| !others.is_empty())?;
    Some(poolkeeper_source::abbreviated_list(
        others.iter().map(|cause| super::subject(&cause.subject)),
        limit,
    ))
}

fn recovery_steps<'a>(group: &[&'a Cause]) -> Option<&'a [RecoveryStep]> {
    group.iter().map(|cause| &cause.recovery_steps[..]).find(|steps| !steps.is_empty())
}

fn symptoms(cause: &Cause) -> Option<String> {
    let symptoms =
        cause.explains.iter().map(|symptom| format!("{} ({})", symptom.name, symptom.count));
    Some(Vec::from_iter(symptoms).join(", ")).filter(|text| !text.is_empty())
}

/// The evidence's file and line, the program that logged it, and how often.
fn origin(evidence: &Evidence) -> String {
    origin_in(&super::path(&evidence.quote.path), evidence)
}

fn origin_in(path: &str, evidence: &Evidence) -> String {
    let place = format!("{path}:{}", evidence.quote.line);
    let parts = [Some(place), evidence.speaker.as_deref().map(safe), frequency(evidence)];
    Vec::from_iter(parts.into_iter().flatten()).join(", ")
}

fn frequency(evidence: &Evidence) -> Option<String> {
    let period = match evidence.timeline.as_ref().map_or(0, |timeline| timeline.length().as_secs())
    {
        ..=0 => String::new(),
        seconds @ ..120 => format!(" in {seconds} s"),
        seconds @ ..7200 => format!(" in {} min", seconds / 60),
        seconds => format!(" in {} h", seconds / 3600),
    };
    (evidence.count > 1).then(|| format!("{} times{period}", evidence.count))
}

fn unexplained_count(errors: &[&Evidence]) -> String {
    format!("{} that no known fault explains", count(errors.len(), "error"))
}
