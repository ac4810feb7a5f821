//! `--format json`, which is a public contract: fields may be added, never changed or removed.

pub mod check;
pub mod diagnose;
pub mod diff;
pub mod explain;
pub mod pools;
pub mod rollout;
pub mod scan;
mod upgrade;

use std::path::Path;

use poolkeeper_model::evidence::RecoveryStep;
use poolkeeper_source::printable::{safe, slashed};
use poolkeeper_source::{Sources, Span, Unread};
use serde_json::{Value, json};

const SCHEMA: u32 = 1;

fn safe_strings(texts: &[String]) -> Value {
    texts.iter().map(|text| safe(text)).collect()
}

fn unread(inputs: &[Unread]) -> Value {
    inputs
        .iter()
        .map(|input| json!({"path": path(&input.path), "reason": safe(&input.reason)}))
        .collect()
}

/// A path is not masked, so that it can be opened. JSON's own escapes keep it harmless.
fn path(path: &Path) -> String {
    slashed(path)
}

/// The location in the user's own file, for a span that may lie in a nested text.
fn outer_location(span: Span, sources: &Sources) -> Value {
    location(sources.outermost(span).0, sources)
}

fn location(span: Span, sources: &Sources) -> Value {
    let file = &sources[span.file];
    let position = file.position(span.start);
    json!({"path": path(&file.path), "line": position.line, "column": position.column})
}

fn steps(steps: &[RecoveryStep]) -> Value {
    steps
        .iter()
        .map(|step| json!({"text": safe(&step.text), "commands": safe_strings(&step.commands)}))
        .collect()
}

fn document(value: Value) -> String {
    format!("{value:#}\n")
}
