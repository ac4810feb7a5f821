use poolkeeper_kubelet::Version;

use crate::{Fix, Given, Label, Platform};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Severity {
    /// The finding is only advice.
    Note,
    /// Nodes will fail, unless something that the input does not show prevents it.
    Warning,
    /// Nodes are certain to fail.
    Error,
}

impl Severity {
    pub fn error_if(is_certain: bool) -> Severity {
        if is_certain { Severity::Error } else { Severity::Warning }
    }
}

/// One place where a fault's rule fires.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Finding {
    pub severity: Severity,
    pub message: String,
    pub place: Label,
    pub related: Vec<Label>,
    /// Why nodes will fail.
    pub why: String,
    /// A cure for this place. Without one, the fault's own applies.
    pub cure: Option<String>,
    pub platform: Option<Platform>,
    pub fix: Option<Fix>,
    pub subject: Option<Subject>,
    /// The version of an upgrade at which the finding begins, or `None` if it holds today.
    pub since: Option<Version>,
}

/// What a finding is about, by its index in its inventory.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Subject {
    Cluster(usize),
    /// The index is into [`crate::Inventory::pools_with_clusters`].
    Pool(usize),
    Kubelet(usize),
    Dependency(usize),
}

impl Finding {
    pub fn new(severity: Severity, message: impl Into<String>, place: Label, why: &str) -> Finding {
        Finding {
            severity,
            message: message.into(),
            place,
            related: Vec::new(),
            why: why.to_owned(),
            cure: None,
            platform: None,
            fix: None,
            subject: None,
            since: None,
        }
    }

    /// A finding at a setting, which also shows where the setting's value comes from.
    pub fn at<T>(
        severity: Severity,
        message: impl Into<String>,
        (setting, label): (&Given<T>, impl Into<String>),
        why: &str,
    ) -> Finding {
        Finding::new(severity, message, Label::new(setting.span, label), why)
            .see(setting.origin_label())
    }

    /// Adds related places, leaving out the finding's own place and any repeats.
    pub fn see(mut self, labels: impl IntoIterator<Item = Label>) -> Finding {
        for label in labels {
            if label.span != self.place.span && !self.related.contains(&label) {
                self.related.push(label);
            }
        }
        self
    }

    pub fn cure(self, cure: impl Into<String>) -> Finding {
        Finding { cure: Some(cure.into()), ..self }
    }

    pub fn about(self, subject: Subject) -> Finding {
        Finding { subject: Some(subject), ..self }
    }

    pub fn on(self, platform: Platform) -> Finding {
        Finding { platform: Some(platform), ..self }
    }
}
