//! `diagnose` as one page, with no script and nothing to fetch. `maud` escapes all that it is given.

use maud::{DOCTYPE, Markup, PreEscaped, html};
use poolkeeper_diagnose::{Cause, Report, grouped};
use poolkeeper_faults::EnvironmentKind;
use poolkeeper_model::evidence::Evidence;
use poolkeeper_source::printable::safe;

use super::timeline;
use crate::output::subject;

const STYLE: &str = include_str!("page.css");
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";
/// The most entries shown of each list. A page has more room than a terminal.
const MAX_SHOWN: usize = 50;

pub fn report(report: &Report) -> String {
    let Report { reading, diagnosis } = report;
    let causes = grouped(&diagnosis.causes);
    let errors = super::ongoing_errors(report);
    let title =
        causes.first().map_or(super::verdict(report).into(), |group| safe(&group[0].headline));
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) }
                style { (PreEscaped(STYLE)) }
            }
            body {
                h1 { (title) }
                p.dim { "poolkeeper read " (super::amount_read(report)) "." }
                @for (index, group) in causes.iter().enumerate() {
                    @if index > 0 { h2 { (safe(&group[0].headline)) } }
                    (ongoing(group))
                }
                @for step in &diagnosis.next_steps {
                    h2 { "Next step" }
                    p { (step.why) }
                    @for command in &step.commands { pre.command { (safe(command)) } }
                }
                @if !diagnosis.recovered.is_empty() { h2 { "Recovered" } }
                @for group in grouped(&diagnosis.recovered) { (recovered(&group)) }
                (timelines(report))
                @if !errors.is_empty() {
                    h2 { "Unexplained" }
                    p { (super::unexplained_count(&errors)) "." }
                    @for error in errors.iter().take(MAX_SHOWN) { (quote(error)) }
                    (left_out(errors.len()))
                }
                @if let Some(sentence) = super::past_errors(report) { p.dim { (sentence) } }
                @if !reading.blind_spots.is_empty() {
                    h2 { "Not read" }
                    ul { @for spot in reading.blind_spots.iter().take(MAX_SHOWN) { li { (safe(spot)) } } }
                    (left_out(reading.blind_spots.len()))
                }
            }
        }
    };
    page.into_string() + "\n"
}

fn ongoing(group: &[&Cause]) -> Markup {
    let cause = group[0];
    let confidence = cause.confidence.name();
    html! {
        section class=(confidence) {
            h3 { span.badge { (confidence) } " " code { (cause.fault.id) } }
            p { (safe(&cause.message)) }
            @if !cause.explains.is_empty() {
                div.chain {
                    span.root { (cause.fault.summary.replace('`', "")) }
                    span.arrow aria-label="leads to" { "→" }
                    ul { @for symptom in &cause.explains {
                        li { (symptom.name) " " span.dim { "×" (symptom.count) } }
                    } }
                }
            }
            dl {
                dt { "On" } dd { (subjects(group)) }
                @for difference in &cause.sets_apart {
                    dt { "Only on nodes with" } dd { (safe(difference)) }
                }
                dt { "Cure" @if let Some(platform) = cause.node_environments.get(EnvironmentKind::Platform) { " on " (platform.title) } }
                dd { (with_code(cause.cure)) }
                dt { "Confirm" } dd { pre.command { (safe(&cause.confirm)) } }
                @if let Some(steps) = super::recovery_steps(group) {
                    dt { "How to roll back" }
                    dd { ol { @for step in steps { li {
                        (with_code(&safe(&step.text)))
                        @for command in &step.commands { pre.command { (safe(command)) } }
                    } } } }
                }
                dt { "Evidence" }
                dd {
                    @for evidence in &cause.evidence { (quote(evidence)) }
                    @for other in group.iter().skip(1).take(MAX_SHOWN) {
                        details {
                            summary { (subject(&other.subject)) " (" (other.confidence.name()) ")" }
                            p { (safe(&other.message)) }
                            @for evidence in &other.evidence { (quote(evidence)) }
                        }
                    }
                }
            }
        }
    }
}

fn recovered(group: &[&Cause]) -> Markup {
    html! {
        section.over {
            h3 { span.badge { "recovered" } " " code { (group[0].fault.id) } }
            p { "On " (subjects(group)) "." }
            @for evidence in &group[0].evidence { (quote(evidence)) }
        }
    }
}

fn timelines(report: &Report) -> Markup {
    let is_ongoing = |wanted| report.diagnosis.causes.iter().any(|cause| &cause.subject == wanted);
    let mut histories: Vec<_> =
        report.diagnosis.histories.iter().filter(|history| !history.episodes.is_empty()).collect();
    histories.sort_by_cached_key(|history| !is_ongoing(&history.subject));
    html! {
        @if !histories.is_empty() { h2 { "Timeline" } }
        @for history in histories.iter().take(MAX_SHOWN) {
            h3 { (subject(&history.subject)) }
            (timeline::charts(history))
        }
        (left_out(histories.len()))
    }
}

fn subjects(group: &[&Cause]) -> Markup {
    html! { (subject(&group[0].subject)) @if let Some(rest) = super::also_on(group, MAX_SHOWN) { ", " (rest) } }
}

fn quote(evidence: &Evidence) -> Markup {
    html! { figure { figcaption { (super::origin(evidence)) } pre { (evidence.quote.text) } } }
}

/// The catalog puts code between backticks.
fn with_code(text: &str) -> Markup {
    html! { @for (index, part) in text.split('`').enumerate() {
        @if index % 2 == 1 { code { (part) } } @else { (part) }
    } }
}

fn left_out(all: usize) -> Markup {
    html! { @if let Some(sentence) = super::left_out(all, MAX_SHOWN) { p.dim { (sentence) } } }
}
