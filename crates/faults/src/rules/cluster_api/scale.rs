//! Pools that cannot make machines, or that the autoscaler passes over.

use poolkeeper_model::cluster_api::{MAX_SIZE, MIN_SIZE, Refusal};
use poolkeeper_model::{Change, Finding, Fix, Inventory, Label, Severity};

use super::each::each_pool;

pub(super) fn template_missing(inventory: &Inventory) -> Vec<Finding> {
    each_pool(inventory, |pool, details| {
        let references =
            details.bootstrap.iter().chain(&details.infrastructure).chain(&details.missing_cluster);
        references.filter(|reference| !reference.others.is_empty()).map(|reference| {
            let (kind, name) = (&reference.kind, &reference.name);
            let message =
                format!("{} refers to {kind} {}, which is not in the input", pool.name, name.value);
            let why = "No Machine is created, unless that object already exists in the management \
                cluster.";
            let others =
                reference.others.iter().map(|&span| Label::new(span, format!("another {kind}")));
            let finding = Finding::at(
                Severity::Warning,
                message,
                (name, "no object has this name in this namespace"),
                why,
            )
            .see(others)
            .cure("Make the reference match the name and namespace of the object.");
            let fix = reference.meant.as_ref().map(|meant| Fix {
                title: format!("Refer to {kind} {meant}, which nothing else uses."),
                risk: Some("it replaces the pool's machines".to_owned()),
                reminder: None,
                changes: vec![Change::ReplaceEntry { entry: name.span, text: meant.clone() }],
            });
            Finding { fix, ..finding }
        })
    })
}

pub(super) fn bounds_invalid(inventory: &Inventory) -> Vec<Finding> {
    each_pool(inventory, |pool, details| {
        let (min, max) = (&details.min_size, &details.max_size);
        let why = "Cluster API accepts this, but the cluster autoscaler does not scale the pool.";
        for (written, other, lacking) in [(min, max, MAX_SIZE), (max, min, MIN_SIZE)] {
            if let Some(span) = written.span().filter(|_| other.is_omitted()) {
                let message = format!(
                    "{} has only one of the autoscaler's minimum and maximum size annotations",
                    pool.name
                );
                let finding = Finding::new(
                    Severity::Warning,
                    message,
                    Label::new(span, "the other annotation is missing"),
                    why,
                );
                return Some(finding.cure(format!("Add the annotation {lacking}.")));
            }
        }
        let (min, max) = min.given().zip(max.given()).filter(|(min, max)| min.value > max.value)?;
        let message = format!("the minimum size of {} is above its maximum", pool.name);
        let finding = Finding::at(
            Severity::Warning,
            message,
            (min, format!("the minimum is {}", min.value)),
            why,
        );
        Some(
            finding
                .see(max.labels(format!("the maximum is {}", max.value)))
                .cure("Make the minimum no larger than the maximum."),
        )
    })
}

pub(super) fn request_invalid(inventory: &Inventory) -> Vec<Finding> {
    each_pool(inventory, |pool, details| {
        details.refusals.iter().map(|refusal| match refusal {
            Refusal::WrongType(field) => {
                let (name, wanted) = field.value;
                let message = format!("`{name}` of {} has the wrong type", pool.name);
                let why = "The management cluster rejects the object.";
                Finding::at(Severity::Error, message, (field, format!("must be {wanted}")), why)
                    .cure(format!("Write {wanted}."))
            }
            Refusal::UnselectedLabel(key) => {
                let message =
                    format!("the selector of {} does not match its own Machines", pool.name);
                let why =
                    "The management cluster rejects the object, unless a patch adds the label.";
                Finding::at(
                    Severity::Warning,
                    message,
                    (key, "the template does not have this label"),
                    why,
                )
                .cure(format!("Give {} the same value in `template.metadata.labels`.", key.value))
            }
        })
    })
}
