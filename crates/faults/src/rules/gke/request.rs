//! Settings that the provider or GKE refuses, and that have no fault of their own.

use std::collections::HashSet;

use poolkeeper_model::gke::{self, REFUSED};
use poolkeeper_model::pools::InputKind;
use poolkeeper_model::{Entries, Finding, Inventory, Setting, Severity, is_placeholder};

use super::each::{each_cluster, each_pool};

const EFFECTS: [&str; 3] = ["NO_SCHEDULE", "PREFER_NO_SCHEDULE", "NO_EXECUTE"];
const LONGEST_LABEL: usize = 63;

pub(crate) fn taint_effects(inventory: &Inventory) -> Vec<Finding> {
    each_written(inventory, |_, gke| {
        let refused = gke.taint_effects.iter().filter(|effect| {
            !EFFECTS.contains(&effect.value.as_str()) && !is_placeholder(&effect.value)
        });
        Vec::from_iter(refused.map(|effect| {
            let message = format!("a taint on GKE cannot have the effect {}", effect.value);
            let why = "The provider rejects this value. It spells taint effects differently from \
                Kubernetes.";
            Finding::at(Severity::Error, message, (effect, "not one of GKE's effects"), why)
                .cure(format!("Write one of {}.", EFFECTS.join(", ")))
        }))
    })
}

pub(crate) fn spot_and_preemptible(inventory: &Inventory) -> Vec<Finding> {
    each_written(inventory, |name, gke| {
        let [spot, preemptible] = [&gke.is_spot, &gke.is_preemptible]
            .map(|switch| switch.given().filter(|switch| switch.value));
        Vec::from_iter(spot.zip(preemptible).map(|(spot, preemptible)| {
            let message = format!("{name} asks for both Spot and preemptible machines");
            Finding::at(Severity::Error, message, (preemptible, "preemptible"), REFUSED)
                .see(spot.labels("Spot is set here"))
                .cure("Remove preemptible. Spot machines replace preemptible machines.")
        }))
    })
}

pub(crate) fn resource_labels(inventory: &Inventory) -> Vec<Finding> {
    let clusters = each_cluster(inventory, |cluster, gke| match cluster.input_kind {
        InputKind::Written => refused_labels(&gke.resource_labels),
        _ => Vec::new(),
    });
    let pools = each_written(inventory, |_, gke| refused_labels(&gke.resource_labels));
    without_repeats([clusters, pools].concat())
}

fn refused_labels(labels: &Setting<Entries>) -> Vec<Finding> {
    // Google allows the letters of other alphabets, so only ASCII is judged.
    let is_allowed = |c: char| matches!(c, 'a'..='z' | '0'..='9' | '_' | '-') || !c.is_ascii();
    let is_valid = |text: &str| {
        is_placeholder(text)
            || text.chars().all(is_allowed) && text.chars().count() <= LONGEST_LABEL
    };
    Vec::from_iter(labels.value().into_iter().flatten().filter_map(|(key, label)| {
        let part = if !is_valid(key) || key.starts_with(|c| matches!(c, '0'..='9' | '_' | '-')) {
            "key"
        } else {
            label.value.as_deref().filter(|value| !is_valid(value)).map(|_| "value")?
        };
        let message = format!("Google Cloud does not allow the {part} of the resource label {key}");
        Some(Finding::at(Severity::Error, message, (label, format!("invalid {part}")), REFUSED).cure(format!(
            "Use at most {LONGEST_LABEL} lower-case letters, digits, underscores and hyphens, and start a key with a letter."
        )))
    }))
}

/// Runs a rule on the name and details of each pool that does not exist yet.
fn each_written(
    inventory: &Inventory,
    rule: impl Fn(&str, &gke::Pool) -> Vec<Finding>,
) -> Vec<Finding> {
    without_repeats(each_pool(inventory, |pool, gke| match pool.input_kind {
        InputKind::Written => rule(&pool.name, gke),
        _ => Vec::new(),
    }))
}

/// Many pools may share one list of taints or labels.
fn without_repeats(mut findings: Vec<Finding>) -> Vec<Finding> {
    let mut seen = HashSet::new();
    findings.retain(|finding| seen.insert((finding.place.span, finding.message.clone())));
    findings
}
