//! The output formats. Text from users' input passes through [`safe`], except for paths in JSON.

pub mod check;
pub mod diagnose;
pub mod diff;
pub mod explain;
mod github;
mod growth;
pub mod json;
mod location;
mod outcome;
pub mod patch;
pub mod pipeline;
pub mod pools;
pub mod progress;
pub mod rollout;
mod sarif;
pub mod scan;
pub mod scan_sarif;
mod snippet;
mod summary;
mod text;
mod upgrade;

pub use outcome::{Outcome, error_lines};
use poolkeeper_model::Severity;
use poolkeeper_model::evidence::Subject;
pub use poolkeeper_source::printable::path;
use poolkeeper_source::printable::safe;

fn subject(subject: &Subject) -> String {
    match subject {
        Subject::Node(name) => safe(name),
        Subject::Unnamed(place) => path(place),
    }
}

fn severity_name(severity: Severity) -> &'static str {
    match severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Note => "note",
    }
}
