//! Judges one kubelet by every control that applies to it.

use poolkeeper_source::{SourceFile, Span};

use super::control::{Subject, Verdict};
use super::{Control, NodeFile, Policy, Profile, Status, controls};
use crate::{Document, Layers, Main, Target, Tree, Value, documents, resolve};

/// One control's result for one kubelet.
#[derive(Debug)]
pub struct Outcome {
    pub control: &'static Control,
    /// The control's number in the edition that was used, if that edition has the control.
    pub number: Option<&'static str>,
    pub status: Status,
    pub detail: String,
    /// The setting that decided the result, unless it is a default.
    pub span: Option<Span>,
}

/// The main layer for the settings that /configz shows, given without their wrapper object.
pub fn running(settings: &SourceFile) -> Main {
    Main::Running(match documents(settings).next() {
        Some(Ok(root)) => Document::fragment(&root),
        _ => Document::of_tree(Tree::new(Value::Unknown, None)),
    })
}

pub fn scan(layers: &Layers, target: Target, policy: &Policy) -> Vec<Outcome> {
    scan_node(layers, target, policy, &[])
}

/// Like [`scan`], but also judges the node's files.
pub fn scan_node(
    layers: &Layers,
    target: Target,
    policy: &Policy,
    files: &[NodeFile],
) -> Vec<Outcome> {
    let subject = Subject { files, ..subject_of(layers, target, policy) };
    let outcomes = controls().filter_map(|control| {
        let number = control.number_in(subject.edition);
        let Verdict { status, detail, span } = verdict(control, &subject, policy);
        (number.is_some() || policy.profile == Profile::Strict && control.is_strict)
            .then_some(Outcome { control, number, status, detail, span })
    });
    outcomes.collect()
}

pub(super) fn subject_of<'a>(layers: &'a Layers, target: Target, policy: &Policy) -> Subject<'a> {
    let config = resolve(layers, target);
    let target = Target { distribution: config.distribution, ..target };
    Subject { layers, config, edition: policy.edition_for(target), target, files: &[] }
}

pub(super) fn verdict(control: &Control, subject: &Subject, policy: &Policy) -> Verdict {
    if let Some(reason) = policy.disabled.get(control.id) {
        return Verdict::of(
            Status::NotApplicable,
            format!("turned off by the tailoring: {reason}"),
        );
    }
    let own = (control.judge)(subject)
        .unwrap_or_else(|| Verdict::of(Status::Manual, "the input does not show the value"));
    let verdict = match policy.compare(control, &subject.config) {
        Some(tailored) if tailored.status == Status::Fail || own.status == Status::Manual => {
            tailored
        }
        _ => own,
    };
    let depends_on_default =
        verdict.span.is_none() && matches!(verdict.status, Status::Pass | Status::Fail);
    if depends_on_default && !subject.config.is_main_seen {
        return Verdict::of(
            Status::Manual,
            "it depends on the main configuration file, which is not in the input",
        );
    }
    verdict
}
