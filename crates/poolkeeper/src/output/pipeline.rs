//! `check` for pipelines: SARIF, and GitHub's annotations.

use poolkeeper_check::{Report, ReportedFinding};
use poolkeeper_model::{Label, Severity};
use poolkeeper_source::printable::safe;
use serde_json::json;

use super::location::Location;
use super::{github, sarif, summary};

/// `errors` are the inputs that could not be read.
pub fn sarif(report: &Report, errors: &[String]) -> String {
    let (mut log, sources) = (sarif::Log::default(), &report.reading.sources);
    for found in &report.findings {
        let ReportedFinding { fault, finding, .. } = found;
        let help = format!("{} To confirm: {}", fault.cure, fault.confirm);
        let rule = sarif::Rule {
            id: fault.id,
            summary: fault.summary,
            description: fault.description,
            help: &help,
        };
        let anchor = report.anchor(found);
        let labels = std::iter::once(&finding.place)
            .chain(&finding.related)
            .filter(|label| label.span != anchor);
        let related = |label: &Label| (Location::of(label.span, sources), label.text.clone());
        let root = report.root_of(found).map(|root| root.folder.to_string_lossy());
        let mut properties = root.map_or(json!({}), |root| json!({"root": root}));
        if !found.environments.is_empty() {
            properties["environments"] =
                report.environments_of(found).into_iter().map(safe).collect();
        }
        let result = sarif::Result {
            severity: finding.severity,
            message: format!(
                "{}. {} {}",
                headline(report, found),
                finding.why,
                fault.cure_for(finding)
            ),
            place: Location::of(anchor, sources),
            related: labels.map(related).collect(),
            properties,
        };
        log.add(&rule, result);
    }
    report.reading.blind_spots.iter().for_each(|spot| log.note(spot));
    errors.iter().for_each(|error| log.fail(error));
    log.finish()
}

pub fn github(report: &Report) -> String {
    let findings = report.findings.iter().map(|found| {
        let ReportedFinding { fault, finding, .. } = found;
        let place = Location::of(report.anchor(found), &report.reading.sources);
        let (why, cure) =
            (format!("Why: {}", finding.why), format!("Cure: {}", fault.cure_for(finding)));
        github::annotation(
            finding.severity,
            fault.id,
            Some(&place),
            &[&headline(report, found), &why, &cure],
        )
    });
    // GitHub shows only a few annotations of each level, so the blind spots share one.
    let spots = Vec::from_iter(report.reading.blind_spots.iter().map(String::as_str));
    let unchecked = (!spots.is_empty())
        .then(|| github::annotation(Severity::Note, "Not checked", None, &spots));
    String::from_iter(findings.chain(unchecked)) + &summary::total(report)
}

/// A line of a shared module may be wrong for one root module or environment only.
fn headline(report: &Report, found: &ReportedFinding) -> String {
    if let Some(environments) = summary::environments(report, found) {
        return format!("{} ({environments})", found.finding.message);
    }
    match report.root_of(found).filter(|_| summary::has_several_roots(report)) {
        Some(root) => {
            format!("{} (root module {})", found.finding.message, super::path(&root.folder))
        }
        None => found.finding.message.clone(),
    }
}
