//! `diagnose` as text.

use poolkeeper_diagnose::{Cause, NextStep, Report, grouped};
use poolkeeper_faults::EnvironmentKind;
use poolkeeper_model::evidence::{Confidence, Evidence};
use poolkeeper_source::abbreviated_list;
use poolkeeper_source::printable::safe;

use super::MAX_SHOWN;
use super::paths::BundleRoot;
use crate::output::text::{self, BOLD, DIM, GREEN, RED, YELLOW, paint};

/// If every node is Ready, errors mostly come from pods, so fewer of them are shown.
const MAX_SHOWN_IF_READY: usize = 3;

pub fn report(report: &Report) -> String {
    let Report { reading, diagnosis } = report;
    let bundle = BundleRoot::of(report);
    let mut sections = Vec::new();
    let mut last_headline = None;
    for group in grouped(&diagnosis.causes) {
        let headline = &group[0].headline;
        if last_headline.replace(headline) != Some(headline) {
            sections.push(paint(BOLD, &safe(headline)) + "\n");
        }
        sections.push(ongoing(&group, bundle));
        if let Some(steps) = super::recovery_steps(&group) {
            sections.push(format!("{}\n{}", paint(BOLD, "How to roll back"), text::steps(steps)));
        }
    }
    if diagnosis.causes.is_empty() {
        let verdict = paint(BOLD, super::verdict(report));
        let readiness =
            super::readiness(report).map(|sentence| format!(" {sentence}")).unwrap_or_default();
        sections.push(format!("{verdict} in {}.{readiness}\n", super::amount_read(report)));
    }
    sections.push(recovered(&diagnosis.recovered, bundle));
    sections.push(unexplained(report, bundle));
    sections.extend(diagnosis.next_steps.iter().map(next_step));
    let notes = reading.blind_spots.iter().map(|note| bundle.sentence(note));
    let top = bundle.name().map(|name| format!("the paths above are relative to {name}"));
    sections.push(text::blind_spots(&Vec::from_iter(top.into_iter().chain(notes))));
    sections.retain(|section| !section.is_empty());
    sections.join("\n")
}

/// The report of a preflight that found nothing.
#[cfg(target_os = "linux")]
pub fn no_fault(report: &Report) -> String {
    let verdict = paint(BOLD, "No fault found on this machine.");
    format!("{verdict}\n{}", text::blind_spots(&report.reading.blind_spots))
}

fn ongoing(group: &[&Cause], bundle: BundleRoot) -> String {
    let cause = group[0];
    let style = if cause.confidence == Confidence::Possible { YELLOW } else { RED };
    let title = paint(style, &format!("cause ({})", cause.confidence.name()));
    let mut out = format!("{title}  {}\n", paint(BOLD, cause.fault.id));
    out += &text::paragraph(&cause.message);
    out += &quotes(&cause.evidence, bundle);
    out.extend(super::symptoms(cause).map(|symptoms| text::field("explains", &symptoms)));
    if group.len() > 1 {
        out += &text::field("also on", &subjects(&group[1..], MAX_SHOWN, bundle));
    }
    out.extend(cause.sets_apart.iter().map(|difference| text::field("only with", difference)));
    out += &(text::field("cure", cause.cure) + &text::command("confirm", &cause.confirm));
    out.extend(hidden_cures(cause).map(|sentence| text::field("platform", &sentence)));
    out
}

/// A few lines of a log seldom show the platform, and its own cure is the one to act on.
fn hidden_cures(cause: &Cause) -> Option<String> {
    let is_general = cause.node_environments.get(EnvironmentKind::Platform).is_none()
        && cause.cure == cause.fault.cure;
    let titles = cause.fault.platform_cures().map(|(platform, _)| platform.title.as_str());
    let titles = Vec::from_iter(titles).join(", ");
    (is_general && !titles.is_empty()).then(|| {
        let id = cause.fault.id;
        format!("The input does not show the platform. `poolkeeper explain {id}` has a more exact cure for: {titles}.")
    })
}

/// Only a lone recovery is shown with its evidence, because a cluster has many.
fn recovered(causes: &[Cause], bundle: BundleRoot) -> String {
    let entry = |group: &Vec<&Cause>| {
        let (label, id) = (paint(GREEN, "recovered"), paint(BOLD, group[0].fault.id));
        let evidence = if causes.len() == 1 { &group[0].evidence[..] } else { &[] };
        format!("{label}  {id} on {}\n{}", subjects(group, 1, bundle), quotes(evidence, bundle))
    };
    let groups = grouped(causes);
    let more = super::left_out(groups.len(), MAX_SHOWN).map(|sentence| format!("    {sentence}\n"));
    groups.iter().take(MAX_SHOWN).map(entry).chain(more).collect()
}

fn subjects(group: &[&Cause], limit: usize, bundle: BundleRoot) -> String {
    abbreviated_list(group.iter().map(|cause| bundle.subject(&cause.subject)), limit)
}

fn unexplained(report: &Report, bundle: BundleRoot) -> String {
    let errors = super::ongoing_errors(report);
    let are_all_ready = report.diagnosis.ready_nodes >= report.reading.nodes.len().max(1);
    let shown = if are_all_ready { MAX_SHOWN_IF_READY } else { MAX_SHOWN };
    let mut out = String::new();
    if !errors.is_empty() {
        out = format!("{}  {}\n", paint(YELLOW, "unexplained"), super::unexplained_count(&errors));
        out += &quotes(errors.iter().take(shown).copied(), bundle);
        out.extend(
            super::left_out(errors.len(), shown).map(|sentence| format!("    {sentence}\n")),
        );
    }
    out + &super::past_errors(report).map(|sentence| sentence + "\n").unwrap_or_default()
}

fn next_step(step: &NextStep) -> String {
    let commands = step.commands.iter().map(|command| format!("    {}\n", safe(command)));
    format!(
        "{}\n{}{}",
        paint(BOLD, "next step"),
        text::paragraph(step.why),
        String::from_iter(commands)
    )
}

fn quotes<'a>(evidence: impl IntoIterator<Item = &'a Evidence>, bundle: BundleRoot) -> String {
    let quote = |evidence: &Evidence| {
        let origin = super::origin_in(&bundle.path(&evidence.quote.path), evidence);
        format!("    {}\n      {}\n", paint(DIM, &origin), evidence.quote.text)
    };
    evidence.into_iter().map(quote).collect()
}
