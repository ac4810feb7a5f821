use poolkeeper_source::Span;

use super::{Edition, NodeFile};
use crate::effective::Setting;
use crate::{Effective, Layers, Target};

/// One thing that a hardened node does.
#[derive(Debug)]
pub struct Control {
    /// A released id never changes; the benchmark's numbers do.
    pub id: &'static str,
    pub title: &'static str,
    pub(crate) numbers: Numbers,
    /// Whether the `strict` profile includes the control in every edition.
    pub(crate) is_strict: bool,
    /// The kubelet fields whose values a tailoring may set for this control.
    pub tailorable_fields: &'static [&'static str],
    /// Evaluates the control. Returns `None` if a value that it needs is unknown.
    pub(crate) judge: fn(&Subject) -> Option<Verdict>,
    /// Returns the settings that fix the control, or the reason why there are none.
    pub(crate) fix: fn(&Subject) -> Result<serde_json::Value, &'static str>,
    /// Returns what the fix may break, if that is likely or hidden enough to need the user's
    /// consent.
    pub(crate) risk: fn(&Subject) -> Option<&'static str>,
}

/// A control's number in each family of editions, or "" where it has none.
#[derive(Debug)]
pub(crate) struct Numbers {
    pub until_1_24: &'static str,
    pub from_1_7: &'static str,
    pub openshift: &'static str,
    /// The first and last edition that have the control, among the editions from 1.7.
    pub span: (Edition, Edition),
}

impl Numbers {
    pub const fn of(
        until_1_24: &'static str,
        from_1_7: &'static str,
        openshift: &'static str,
    ) -> Numbers {
        Numbers { until_1_24, from_1_7, openshift, span: (Edition::V1_7, Edition::V1_12) }
    }

    pub const fn between(first: Edition, last: Edition, number: &'static str) -> Numbers {
        Numbers { span: (first, last), ..Numbers::of("", number, "") }
    }
}

impl Control {
    /// The default values of a control's fields.
    pub(crate) const DEFAULT: Control = Control {
        id: "",
        title: "",
        numbers: Numbers::of("", "", ""),
        is_strict: false,
        tailorable_fields: &[],
        judge: |_| None,
        fix: |_| Err("it is not a setting in the kubelet's configuration file"),
        risk: |_| None,
    };

    pub fn number_in(&self, edition: Edition) -> Option<&'static str> {
        let Numbers { until_1_24, from_1_7, openshift, span: (first, last) } = self.numbers;
        let number = match edition {
            Edition::V1_23 | Edition::V1_24 => until_1_24,
            Edition::OpenShift => openshift,
            _ if (first..=last).contains(&edition) => from_1_7,
            _ => "",
        };
        Some(number).filter(|number| !number.is_empty())
    }

    /// A key that sorts by the latest number, with the controls that have none at the end.
    pub(crate) fn sort_key(&self) -> Vec<u8> {
        self.numbers.from_1_7.split('.').map(|part| part.parse().unwrap_or(u8::MAX)).collect()
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Pass,
    Fail,
    /// A person has to inspect the node, or decide.
    Manual,
    NotApplicable,
}

pub(crate) struct Verdict {
    pub status: Status,
    pub detail: String,
    pub span: Option<Span>,
}

impl Verdict {
    pub fn of(status: Status, detail: impl Into<String>) -> Verdict {
        Verdict { status, detail: detail.into(), span: None }
    }

    pub fn at(span: Option<Span>, passes: bool, detail: impl Into<String>) -> Verdict {
        Verdict { span, ..Verdict::of(if passes { Status::Pass } else { Status::Fail }, detail) }
    }

    /// The verdict for a control that one setting decides.
    pub fn on<T: std::fmt::Display>(
        path: &str,
        setting: Setting<T>,
        passes: impl Fn(&T) -> bool,
    ) -> Verdict {
        let origin = if setting.span.is_none() { " by default" } else { "" };
        Verdict::at(
            setting.span,
            passes(&setting.value),
            format!("`{path}` is {}{origin}", setting.value),
        )
    }
}

/// What a control judges.
pub(crate) struct Subject<'a> {
    pub layers: &'a Layers,
    pub config: Effective,
    pub edition: Edition,
    pub target: Target,
    /// The kubelet's files. They are known only if the scan runs on the node.
    pub files: &'a [NodeFile],
}

impl Subject<'_> {
    pub(super) fn must_be(&self, path: &str, wanted: bool) -> Option<Verdict> {
        Some(Verdict::on(path, self.config.bool(path)?, |&actual| actual == wanted))
    }
}
