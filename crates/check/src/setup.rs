//! A kubelet's layers on their way to being judged.

use poolkeeper_kubelet::{Layers, Main, Problem, Target, Topic, Version, assess};
use poolkeeper_model::{KubeletFix, KubeletSetup, SetupOrigin};
use poolkeeper_source::{Sources, Span};

use crate::pattern::Pattern;
use crate::reading::Reading;

/// How much of a line inside an encoded file is quoted.
const MAX_QUOTED: usize = 80;

static PLACEHOLDER: Pattern =
    Pattern::new(&["{{", "{%", "%{", "<%", "$"], r"\{\{|\{%|<%|[$%]\{|\$[A-Z(]");

pub(crate) fn has_placeholder(text: &str) -> bool {
    PLACEHOLDER.is_match(text)
}

pub(crate) struct SetupBuilder {
    pub name: String,
    pub span: Span,
    pub layers: Layers,
    /// The version that the input gives. One that the user gives comes first.
    pub version: Option<Version>,
    /// This field, `topic`, `may_be_partial`, `may_lose_flags`, `users` and `fixes` go into [`SetupOrigin`].
    pub problems: Vec<Problem>,
    pub topic: Option<Topic>,
    /// Another object that sets the kubelet's version, with a label for it.
    pub version_source: Option<(Span, String)>,
    pub may_be_partial: bool,
    pub may_lose_flags: bool,
    pub users: Vec<Span>,
    pub fixes: Vec<KubeletFix>,
    /// The settings are a patch that has gone into another builder's main file.
    pub is_superseded: bool,
}

impl SetupBuilder {
    pub fn new(name: impl ToString, span: Span, layers: Layers) -> SetupBuilder {
        SetupBuilder {
            name: name.to_string(),
            span,
            layers,
            version: None,
            problems: Vec::new(),
            topic: None,
            version_source: None,
            may_be_partial: false,
            may_lose_flags: false,
            users: Vec::new(),
            fixes: Vec::new(),
            is_superseded: false,
        }
    }

    pub fn build(self, target: Target, reading: &mut Reading) -> KubeletSetup {
        let mut setup = self.build_nested(target, reading);
        setup
            .problems
            .iter_mut()
            .for_each(|problem| point_at_outer_file(problem, &reading.sources));
        setup
    }

    /// Builds a setup whose problems may still point into texts that are nested in the user's
    /// files.
    pub fn build_nested(mut self, target: Target, reading: &mut Reading) -> KubeletSetup {
        let main = match &mut self.layers.main {
            Main::File(document)
            | Main::Running(document)
            | Main::Kubeadm(document)
            | Main::OpenShift(document) => Some(document),
            Main::Unseen | Main::Absent | Main::Nodeadm => None,
        };
        let documents = main.into_iter().chain(&mut self.layers.drop_ins);
        let mut unfilled: usize =
            documents.map(|document| document.mark_unknown(&has_placeholder)).sum();

        let version_source = self.version_source.filter(|_| target.version.is_none());
        let target = Target { version: target.version.or(self.version), ..target };
        let mut setup = KubeletSetup::new(self.name, self.span, self.layers, target);
        setup.origin = SetupOrigin {
            problems: self.problems,
            topic: self.topic,
            may_be_partial: self.may_be_partial,
            may_lose_flags: self.may_lose_flags,
            users: self.users,
            fixes: self.fixes,
        };
        unfilled += settle(&mut setup, &reading.sources);
        if unfilled > 0 {
            let path = reading.sources[self.span.file].path.display();
            reading
                .blind_spots
                .push(format!("{path}: values that are still placeholders are not checked"));
        }
        for problem in &mut setup.problems {
            if matches!(problem.topic, Topic::UnknownFlag | Topic::FeatureGate) {
                problem.related.extend(version_source.clone());
            }
        }
        setup.is_superseded = self.is_superseded;
        setup
    }
}

/// Judges a setup again, for the kubelet of another version.
pub(crate) fn judge_at(setup: &mut KubeletSetup, version: Version, sources: &Sources) {
    setup.target.version = Some(version);
    setup.problems = assess(&setup.layers, setup.target);
    settle(setup, sources);
    setup.problems.iter_mut().for_each(|problem| point_at_outer_file(problem, sources));
}

/// Adds what the reader knows to the kubelet's own problems. Gives how many were of placeholders.
fn settle(setup: &mut KubeletSetup, sources: &Sources) -> usize {
    let is_unfilled = |problem: &mut Problem| {
        problem
            .span
            .is_some_and(|span| has_placeholder(&sources[span.file].text[span.start..span.end]))
    };
    let unfilled = setup.problems.extract_if(.., is_unfilled).count();
    setup.problems.extend(setup.origin.problems.iter().cloned());
    for problem in &mut setup.problems {
        problem.topic = setup.origin.topic.unwrap_or(problem.topic);
        if setup.origin.may_be_partial {
            problem.downgrade_if_incomplete(
                "This object may be a patch for another one that has the missing settings.",
            );
        }
    }
    unfilled
}

/// Moves a problem to the user's own file. What is encoded there is quoted in the label.
pub(crate) fn point_at_outer_file(problem: &mut Problem, sources: &Sources) {
    let point_at_outer_file = |span: &mut Span, label: &mut String| {
        let (outer, is_exact) = sources.outermost(*span);
        if !is_exact {
            let file = &sources[span.file];
            let text = file.text[span.start..span.end].lines().next().unwrap_or_default();
            let quote: String = text.chars().take(MAX_QUOTED).collect();
            *label = format!(
                "line {} of the embedded file, `{quote}`: {label}",
                file.position(span.start).line
            );
        }
        *span = outer;
    };
    if let Some(span) = &mut problem.span {
        point_at_outer_file(span, &mut problem.label);
    }
    problem.related.iter_mut().for_each(|(span, label)| point_at_outer_file(span, label));
}
