//! `diagnose` as Markdown. Users' text is set as code, so it cannot be markup, a link or a mention.

use poolkeeper_diagnose::{Cause, Report, grouped};
use poolkeeper_model::evidence::Evidence;
use poolkeeper_source::printable::safe;

use super::MAX_SHOWN;
use crate::output::subject;

const MAX_NODES_SHOWN: usize = 30;

pub fn report(report: &Report) -> String {
    let Report { reading, diagnosis } = report;
    let mut blocks = Vec::new();
    if diagnosis.causes.is_empty() {
        blocks.push(format!("## {}", super::verdict(report)));
        blocks.extend(super::readiness(report));
    }
    for group in grouped(&diagnosis.causes) {
        blocks.extend(ongoing(&group));
        blocks.extend(super::recovery_steps(&group).map(|_| "### How to roll back".to_owned()));
        for (index, step) in super::recovery_steps(&group).into_iter().flatten().enumerate() {
            blocks.push(format!("**{}.** {}", index + 1, prose(&step.text)));
            let commands = step.commands.iter().map(|command| safe(command));
            blocks.extend((!step.commands.is_empty()).then(|| fenced("sh", commands)));
        }
    }
    for group in grouped(&diagnosis.recovered) {
        blocks.push(format!("### Recovered: `{}`", group[0].fault.id));
        blocks.extend([format!("On {}.", subjects(&group)), quotes(&group[0].evidence)]);
    }
    let errors = super::ongoing_errors(report);
    if !errors.is_empty() {
        blocks.push(format!("### Unexplained\n\n{}:", super::unexplained_count(&errors)));
        blocks.push(quotes(errors.iter().take(MAX_SHOWN).copied()));
        blocks.extend(super::left_out(errors.len(), MAX_SHOWN));
    }
    blocks.extend(super::past_errors(report));
    for step in &diagnosis.next_steps {
        blocks.push(format!("### Next step\n\n{}", step.why));
        blocks.push(fenced("sh", step.commands.iter().map(|command| safe(command))));
    }
    if !reading.blind_spots.is_empty() {
        blocks.push("### Not read".to_owned());
        blocks.push(fenced(
            "text",
            reading.blind_spots.iter().take(MAX_SHOWN).map(|note| safe(note)),
        ));
        blocks.extend(super::left_out(reading.blind_spots.len(), MAX_SHOWN));
    }
    blocks.push(format!("_poolkeeper read {}._\n", super::amount_read(report)));
    blocks.join("\n\n")
}

fn ongoing(group: &[&Cause]) -> [String; 6] {
    let cause = group[0];
    let mut facts = vec![format!("- **On:** {}", subjects(group))];
    facts.extend(
        cause
            .sets_apart
            .iter()
            .map(|difference| format!("- **Only on nodes with:** {}", prose(difference))),
    );
    let shown =
        |text: &str| if cause.fault.is_user_defined { prose(text) } else { text.to_owned() };
    facts.extend(
        super::symptoms(cause).map(|symptoms| format!("- **Explains:** {}", shown(&symptoms))),
    );
    facts.push(format!("- **Cure:** {}", shown(cause.cure)));
    let (confidence, id) = (cause.confidence.name(), cause.fault.id);
    [
        format!("## {}", prose(&cause.headline)),
        format!("**Cause ({confidence}):** `{id}`. {}", prose(&cause.message)),
        quotes(&cause.evidence),
        facts.join("\n"),
        "To confirm:".to_owned(),
        fenced("sh", [safe(&cause.confirm)]),
    ]
}

fn subjects(group: &[&Cause]) -> String {
    let first = subject(&group[0].subject);
    prose(
        &super::also_on(group, MAX_NODES_SHOWN)
            .map_or(first.clone(), |rest| format!("{first}, {rest}")),
    )
}

fn quotes<'a>(evidence: impl IntoIterator<Item = &'a Evidence>) -> String {
    fenced(
        "text",
        evidence
            .into_iter()
            .map(|evidence| format!("{}\n  {}", super::origin(evidence), evidence.quote.text)),
    )
}

fn fenced(language: &str, lines: impl IntoIterator<Item = String>) -> String {
    let text = Vec::from_iter(lines).join("\n");
    let fence = ticks_around(&text, 3);
    format!("{fence}{language}\n{text}\n{fence}")
}

/// A sentence with users' words in it. Each word that is not plain becomes code.
fn prose(text: &str) -> String {
    let word = |word: &str| {
        let body = word.trim_end_matches(['.', ',', ':', ';']);
        let own_code = body.strip_prefix('`').and_then(|rest| rest.strip_suffix('`'));
        if own_code.unwrap_or(body).chars().all(|c| c.is_alphanumeric() || "-'".contains(c)) {
            return word.to_owned();
        }
        let (ticks, pad) = (ticks_around(body, 1), if body.contains('`') { " " } else { "" });
        format!("{ticks}{pad}{body}{pad}{ticks}{}", &word[body.len()..])
    };
    Vec::from_iter(safe(text).split(' ').map(word)).join(" ")
}

/// More backticks than `text` has in a row, so that it cannot end the code.
fn ticks_around(text: &str, least: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_logs_words_are_never_markup() {
        assert_eq!(prose("no [a](b) or @all, <i>."), "no `[a](b)` or `@all`, `<i>`.");
        assert_eq!(prose("a`b `plain`"), "`` a`b `` `plain`");
        assert_eq!(fenced("text", ["```".to_owned()]), "````text\n```\n````");
    }
}
