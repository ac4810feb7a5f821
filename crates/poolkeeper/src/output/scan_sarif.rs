//! `scan` as SARIF: a result for each control that fails, and a note for those that it cannot judge.

use std::collections::BTreeSet;

use poolkeeper_kubelet::hardening::Status;
use poolkeeper_model::Severity;
use poolkeeper_source::printable::safe;
use serde_json::json;

use super::location::Location;
use super::sarif::{self, Log, Rule};
use super::scan::Report;

const HELP: &str = "`poolkeeper scan --remediate` prints one validated change that fixes this \
    control, or says why it cannot be fixed.";

pub fn report(report: &Report, errors: &[String]) -> String {
    let (mut log, mut manual, sources) = (Log::default(), BTreeSet::new(), &report.reading.sources);
    for scanned in &report.scanned {
        let name = &scanned.name;
        for outcome in &scanned.outcomes {
            let (id, title) = (outcome.control.id, outcome.control.title);
            manual.extend((outcome.status == Status::Manual).then_some(id));
            if outcome.status != Status::Fail {
                continue;
            }
            let (span, _) = sources.outermost(outcome.span.unwrap_or(scanned.setup.span));
            let result = sarif::Result {
                severity: Severity::Warning,
                message: format!("{name}: {}", outcome.detail),
                place: Location::of(span, sources),
                related: Vec::new(),
                properties: json!({"subject": safe(name), "number": outcome.number, "edition": scanned.edition.to_string()}),
            };
            log.add(&Rule { id, summary: title, description: title, help: HELP }, result);
        }
        if let Some(problem) = scanned.refusal() {
            log.fail(&format!("the kubelet does not start with {name}: {}", problem.message));
        }
    }
    if !manual.is_empty() {
        log.note(&format!(
            "these controls need a manual check: {}",
            Vec::from_iter(manual).join(", ")
        ));
    }
    report.reading.blind_spots.iter().for_each(|note| log.note(note));
    errors.iter().for_each(|error| log.fail(error));
    log.finish()
}
