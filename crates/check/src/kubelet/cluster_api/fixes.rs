//! The fixes for a template's flags, where there is one right answer.

use poolkeeper_kubelet::Topic;
use poolkeeper_model::{Change, Fix, KubeletFix};
use poolkeeper_source::{Entry, Node, Span};

use super::template;
use super::users::User;
use crate::objects::{Fields, Object};

/// Cluster API copies labels with these prefixes from a Machine to its node.
const COPIED_PREFIXES: [&str; 2] = ["node-role.kubernetes.io/", "node-restriction.kubernetes.io/"];
const STUCK_MACHINES: &str =
    "Delete the Machines that never joined, so that Cluster API recreates them.";

/// One of `kubeletExtraArgs`, which are a map in v1beta1 and a list in v1beta2.
struct Flag<'a> {
    name: &'a str,
    /// The place of the flag's problems: its entry in the map, or its name in the list.
    span: Span,
    value: &'a Entry,
    removal: Change,
}

pub(super) fn of(object: &Object, users: &[User]) -> Vec<KubeletFix> {
    let mut fixes = Vec::new();
    for phase in template::phases(object) {
        let flags = flags(&phase.node);
        for flag in &flags {
            let fix = match flag.name {
                "node-labels" => move_labels(flag, users).map(|fix| (Topic::NodeLabel, fix)),
                _ => is_needless(flag, &flags).then(|| (Topic::UnknownFlag, remove(flag, object))),
            };
            fixes.extend(fix.map(|(topic, fix)| KubeletFix { topic, span: flag.span, fix }));
        }
    }
    fixes
}

fn flags(phase: &Node) -> Vec<Flag<'_>> {
    let Some(all) = phase.at("nodeRegistration.kubeletExtraArgs") else { return Vec::new() };
    let mapped = all.entries().iter().map(|value| Flag {
        name: &value.key,
        span: value.span(),
        value,
        removal: Change::RemoveEntry { entry: value.span() },
    });
    let listed = all.items().iter().filter_map(|item| {
        let span = item.entry("name")?.span();
        let removal = Change::RemoveItem { entry: span };
        Some(Flag { name: item.text("name"), span, value: item.entry("value")?, removal })
    });
    mapped.chain(listed).collect()
}

/// Whether nothing has taken the flag's place, so that a kubelet which lacks it needs nothing else.
fn is_needless(flag: &Flag, all: &[Flag]) -> bool {
    let is = |flag: &Flag, value| flag.value.node.as_str() == Some(value);
    match flag.name {
        "cloud-config" => all.iter().any(|own| own.name == "cloud-provider" && is(own, "external")),
        "container-runtime" => is(flag, "remote"),
        name => name == "pod-infra-container-image",
    }
}

fn remove(flag: &Flag, template: &Object) -> Fix {
    let is_control_plane = template.kind.contains("ControlPlane");
    Fix {
        title: format!("Remove the flag `{}`.", flag.name),
        risk: is_control_plane.then(|| "it replaces the control plane's machines".to_owned()),
        reminder: (!is_control_plane).then_some(STUCK_MACHINES),
        changes: vec![flag.removal.clone()],
    }
}

fn move_labels(flag: &Flag, users: &[User]) -> Option<Fix> {
    let is_copied = |label: &&str| COPIED_PREFIXES.iter().any(|prefix| label.starts_with(prefix));
    let (moved, kept): (Vec<_>, Vec<_>) =
        flag.value.node.as_str()?.split(',').map(str::trim).partition(is_copied);
    let moved =
        Vec::from_iter(moved.iter().map(|label| label.split_once('=').unwrap_or((label, ""))));
    let mut changes = vec![match kept.is_empty() {
        true => flag.removal.clone(),
        false => Change::ReplaceEntry { entry: flag.value.span(), text: kept.join(",") },
    }];
    for user in users {
        changes.extend(add_labels(user.holder, &moved)?);
    }
    (!moved.is_empty() && !users.is_empty()).then(|| Fix {
        title: "Move the label to the deployment's `template.metadata.labels`.".to_owned(),
        risk: None,
        reminder: Some(STUCK_MACHINES),
        changes,
    })
}

/// `None` unless the user is a deployment, whose labels reach its nodes with no rollout.
fn add_labels(user: &Object, labels: &[(&str, &str)]) -> Option<Option<Change>> {
    let template = user.root.at("spec.template").filter(|_| user.kind == "MachineDeployment")?;
    let (map, within) = match (template.get("metadata"), template.at("metadata.labels")) {
        (_, Some(labels)) => (labels, vec![]),
        (Some(metadata), None) => (metadata, vec!["labels"]),
        (None, None) => (template, vec!["metadata", "labels"]),
    };
    let missing = labels.iter().filter(|(key, _)| map.get(key).is_none());
    let entries = Vec::from_iter(missing.map(|&(key, value)| (key.to_owned(), value.to_owned())));
    let beside = map.entries().first()?.span();
    Some((!entries.is_empty()).then_some(Change::AddEntries { beside, within, entries }))
}
