//! `check` as text, in the manner of rustc.

use std::collections::BTreeSet;

use annotate_snippets::{Level, Renderer};
use poolkeeper_check::{Report, ReportedFinding, Upgrade};
use poolkeeper_model::Severity;
use poolkeeper_source::printable::safe;

use super::{snippet, summary, text};

pub fn text(report: &Report, upgrade: Option<&Upgrade>, is_verbose: bool) -> String {
    let (mut out, has_several_roots) = (String::new(), summary::has_several_roots(report));
    let heading = |found: &ReportedFinding| summary::heading(report.root_of(found));
    let is_together = |a: &ReportedFinding, b: &ReportedFinding| {
        a.finding.since == b.finding.since && (a.root == b.root || heading(a) == heading(b))
    };
    let mut last_since = None;
    for group in report.findings.chunk_by(is_together) {
        let since = group[0].finding.since;
        if upgrade.is_some() && last_since.replace(since) != Some(since) {
            out += &super::upgrade::heading(since);
        }
        if has_several_roots {
            out += &format!("{}\n\n", text::paint(text::BOLD, &heading(&group[0])));
        }
        for found in group {
            out += &render_finding(found, report);
            out += "\n\n";
        }
    }
    let snippets =
        BTreeSet::from_iter(report.findings.iter().filter_map(|found| found.fault.snippet()));
    for (title, lines) in snippets {
        let lines = String::from_iter(lines.lines().map(|line| format!("  {line}\n")));
        out += &format!("{}\n{lines}\n", text::paint(text::BOLD, title));
    }
    for rollout in poolkeeper_faults::bad_rollouts(&report.reading.inventory) {
        let title =
            format!("How to roll pool {} back from {}", rollout.pool.name, rollout.render.name);
        out += &format!(
            "{}\n{}\n",
            text::paint(text::BOLD, &safe(&title)),
            text::steps(&rollout.recovery_steps)
        );
    }
    if is_verbose {
        out += &summary::details(report);
    }
    out += &text::blind_spots(&report.reading.blind_spots);
    if has_several_roots {
        out += &summary::by_root(report);
    }
    out += &summary::total(report);
    out.extend(upgrade.map(|upgrade| super::upgrade::pools(upgrade, report)));
    out
}

fn render_finding(found: &ReportedFinding, report: &Report) -> String {
    let (ReportedFinding { fault, finding, .. }, reading) = (found, &report.reading);
    let level = match finding.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Note => Level::NOTE,
    };
    let footer = |name: &'static str, text: &str| {
        Level::NOTE.with_name(name).message(text::wrap(text, 12).join("\n"))
    };
    let fix = finding.fix.as_ref().map(|fix| match &fix.risk {
        None => format!("{} Run with `--fix` to apply this.", fix.title),
        Some(risk) => format!(
            "{} Run with `--fix --unsafe-fixes` to apply this. It is unsafe because {risk}.",
            fix.title
        ),
    });
    let group = level
        .primary_title(safe(&finding.message))
        .id(fault.id)
        .elements(snippet::of(finding, &reading.sources, &reading.secrets))
        .elements(summary::environments(report, found).map(|names| footer("in", &names)))
        .element(footer("why", &finding.why))
        .element(footer("cure", fault.cure_for(finding)))
        .elements(fix.map(|fix| footer("fix", &fix)));
    Renderer::styled().render(&[group])
}
