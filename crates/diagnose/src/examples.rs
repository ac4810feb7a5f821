//! Runs the examples in a fault's file, by the same path as any user's paste.

use poolkeeper_faults::{Example, Expectation};
use poolkeeper_model::evidence::{Component, Key, NodeEvidence, Pattern, Role, Signal};

use crate::record::Record;
use crate::{Cause, Investigation, Options, message, reason};

/// Runs one example. The error describes what happened in place of the expected result.
pub fn try_example(example: &Example) -> Result<(), String> {
    let mut investigation = Investigation::new(Options::default());
    investigation.read("example".as_ref(), example.input.as_bytes());
    let nodes = investigation.evidence();
    let causes = reason::diagnose(&nodes, true).causes;
    let why = match example.expectation {
        Expectation::Missing => "this pattern has no example; add one under `matches`".to_owned(),
        Expectation::Ignores(signal) if shows(&nodes, signal) => {
            format!("\"{}\" should ignore this example, but matches it", signal.name)
        }
        Expectation::Matches(signal, pattern, _)
            if !shows(&nodes, signal) || !is_found_by(pattern, &example.input, &nodes) =>
        {
            format!(
                "the pattern does not match this example, for which diagnose reports {}",
                named(&causes)
            )
        }
        Expectation::Matches(.., Some(fault))
            if causes.first().is_none_or(|first| first.fault != fault) =>
        {
            format!("the pattern matches, but for this example diagnose reports {}", named(&causes))
        }
        Expectation::Gives(fault, confidence) => {
            let found = causes.iter().map(|cause| (cause.fault, cause.confidence));
            if found.eq(confidence.map(|confidence| (fault, confidence))) {
                return Ok(());
            }
            format!("for this example, diagnose reports {}", named(&causes))
        }
        Expectation::Ignores(_) | Expectation::Matches(..) => return Ok(()),
    };
    Err(why)
}

fn shows(nodes: &[NodeEvidence], signal: &Signal) -> bool {
    let mut all = nodes.iter().flat_map(|node| &node.evidence);
    match signal.role {
        // A line that matches a noise signal leaves no evidence.
        Role::Noise => all.all(|evidence| evidence.severity.is_none()),
        _ => all.any(|evidence| evidence.signals().any(|seen| seen == signal)),
    }
}

/// Whether this very pattern matches, and not only another pattern of the same signal.
fn is_found_by(pattern: &Pattern, input: &str, nodes: &[NodeEvidence]) -> bool {
    // The writer of an event or a JSON entry is known only once all of it is read. `shows` has
    // already tested the writer.
    let component = pattern.components.first().copied().unwrap_or(Component::Unknown);
    let is_in = |text: &str| message::is_found_by(pattern, text, component);
    let is_in_line = |line: &str| is_in(&Record::parse(line).message) || is_in(line.trim());
    let mut quotes =
        nodes.iter().flat_map(|node| &node.evidence).map(|evidence| &evidence.quote.text);
    match pattern.key {
        Key::Text(_) | Key::Failure(..) => {
            input.lines().any(is_in_line) || quotes.any(|text| is_in(text))
        }
        Key::Condition(name, _) | Key::Taint(name) | Key::Field(name) => input.contains(name),
    }
}

fn named(causes: &[Cause]) -> String {
    let names =
        causes.iter().map(|cause| format!("{} ({})", cause.fault.id, cause.confidence.name()));
    if causes.is_empty() { "no cause".to_owned() } else { Vec::from_iter(names).join(" and ") }
}
