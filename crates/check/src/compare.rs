//! What differs between two kubelets, once layers, defaults and spelling are out of the way.

use std::collections::{BTreeMap, BTreeSet};

use poolkeeper_kubelet::{CanonicalValue, Impact, Main, Target, resolve};
use poolkeeper_model::KubeletSetup;
use poolkeeper_source::Span;

#[derive(Debug)]
pub struct Comparison<'a> {
    pub before: &'a KubeletSetup,
    pub after: &'a KubeletSetup,
    /// The kubelet's settings, then the sysctls that it depends on.
    pub settings: Vec<Change>,
    /// The other parts of two renders that differ, and how. Their content may be secret.
    pub other_parts: Vec<(&'a str, &'static str)>,
    pub notes: Vec<String>,
}

#[derive(Debug)]
pub struct Change {
    pub name: String,
    /// `None` means that the setting is unset, which is zero or off.
    pub before: Option<Side>,
    pub after: Option<Side>,
}

#[derive(Debug)]
pub struct Side {
    pub value: String,
    /// A default has no span.
    pub span: Option<Span>,
}

impl<'a> Comparison<'a> {
    pub fn of(before: &'a KubeletSetup, after: &'a KubeletSetup) -> Self {
        // A side that names no version would otherwise differ by the defaults of another release.
        let values = |own: &KubeletSetup, other: &KubeletSetup| {
            resolve(
                &own.layers,
                Target { version: own.target.version.or(other.target.version), ..own.target },
            )
            .values()
        };
        let side = |value: Option<CanonicalValue>| {
            value.map(|value| Side { value: value.shown().to_owned(), span: value.span })
        };
        let differences = values(before, after).differences(&values(after, before)).into_iter();
        let settings = differences.map(|difference| Change {
            name: difference.name,
            before: side(difference.before),
            after: side(difference.after),
        });
        Comparison {
            before,
            after,
            settings: settings.chain(sysctls(before, after)).collect(),
            other_parts: other_parts(before, after),
            notes: [before, after].into_iter().flat_map(notes).collect(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.settings.is_empty() && self.other_parts.is_empty()
    }
}

fn sysctls(before: &KubeletSetup, after: &KubeletSetup) -> Vec<Change> {
    let [before, after] = [before, after].map(|setup| {
        BTreeMap::from_iter(
            setup.layers.sysctls.values().map(|(name, value, span)| (name, (value, span))),
        )
    });
    let side = |sysctl: Option<&(&str, Span)>| {
        sysctl.map(|&(value, span)| Side { value: value.to_owned(), span: Some(span) })
    };
    let names = BTreeSet::from_iter(before.keys().chain(after.keys())).into_iter();
    let changed =
        names.filter(|&name| before.get(name).map(|old| old.0) != after.get(name).map(|new| new.0));
    changed
        .map(|name| Change {
            name: format!("sysctl {name}"),
            before: side(before.get(name)),
            after: side(after.get(name)),
        })
        .collect()
}

fn other_parts<'a>(
    before: &'a KubeletSetup,
    after: &'a KubeletSetup,
) -> Vec<(&'a str, &'static str)> {
    let parts = |setup: &'a KubeletSetup| {
        Some(&setup.delivery.as_ref()?.other_parts).filter(|parts| !parts.is_empty())
    };
    let (Some(before), Some(after)) = (parts(before), parts(after)) else { return Vec::new() };
    let how = |name: &'a String| match (before.get(name), after.get(name)) {
        (None, _) => Some((name.as_str(), "added")),
        (_, None) => Some((name.as_str(), "removed")),
        (old, new) => (old != new).then_some((name.as_str(), "changed")),
    };
    BTreeSet::from_iter(before.keys().chain(after.keys())).into_iter().filter_map(how).collect()
}

fn notes(setup: &KubeletSetup) -> impl Iterator<Item = String> {
    let name = &setup.name;
    let refusal = setup.problems.iter().find(|problem| problem.impact == Impact::Refusal);
    let is_fragment = matches!(setup.layers.main, Main::Unseen);
    let is_template =
        matches!(setup.layers.main, Main::OpenShift(_) | Main::Kubeadm(_) | Main::Nodeadm);
    let notes = [
        refusal.map(|problem| format!("the kubelet rejects {name}: {}", problem.message)),
        is_fragment.then(|| {
            format!(
                "{name} has no main configuration file, so it was applied on top of the kubelet's \
                defaults"
            )
        }),
        is_template.then(|| {
            format!(
                "{name} was applied on top of its platform's default configuration; values that \
                depend on the node were not compared"
            )
        }),
    ];
    notes.into_iter().flatten()
}
