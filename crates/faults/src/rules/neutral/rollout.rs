//! Versions that do not go together, and plans that replace a pool.

use poolkeeper_kubelet::Skew;
use poolkeeper_model::pools::{Deprecation, Replacement};
use poolkeeper_model::{Finding, Inventory, Label, Severity};

use crate::rules::each::each_pool;

pub(crate) fn version_skew(inventory: &Inventory) -> Vec<Finding> {
    each_pool(inventory, |pool, cluster| {
        let cluster = cluster?;
        let (nodes, control_plane) = (pool.version.given()?, cluster.version.given()?);
        let (platform, limit) = (cluster.profile.platform.name(), cluster.max_minors_behind);
        let skew = nodes.value.version().skew(control_plane.value.version(), limit);
        let by_patch = nodes.value.is_later_patch_of(control_plane.value).then_some(Skew::Newer);
        let (relation, why) = match skew.or(by_patch)? {
            Skew::Newer => (
                "newer than".to_owned(),
                "rejects nodes that are newer than the control plane, unless the control plane has \
                already been upgraded.",
            ),
            Skew::TooOld => (
                further_behind_than(limit),
                "may reject the pool, or the upgrade of the control plane.",
            ),
        };
        let message = format!("{} is {relation} its control plane", pool.name);
        let (label, why) = (format!("the nodes run {}", nodes.value), format!("{platform} {why}"));
        let finding = Finding::at(Severity::Warning, message, (nodes, label), &why);
        Some(
            finding.see(
                control_plane.labels(format!("the control plane runs {}", control_plane.value)),
            ),
        )
    })
}

fn further_behind_than(minors: u16) -> String {
    match minors {
        0 => "behind".to_owned(),
        1 => "more than one minor version behind".to_owned(),
        2 => "more than two minor versions behind".to_owned(),
        _ => format!("more than {minors} minor versions behind"),
    }
}

pub(crate) fn removed_in_version(inventory: &Inventory) -> Vec<Finding> {
    each_pool(inventory, |pool, cluster| {
        let platform = pool.profile.platform.name();
        let version = match pool.version.is_omitted() {
            true => cluster.and_then(|cluster| cluster.version.given()),
            false => pool.version.given(),
        };
        pool.deprecations.iter().filter_map(move |Deprecation { feature, removed_in, fix }| {
            let message = format!(
                "{} uses {}, which {platform} does not support on 1.{removed_in} and later",
                pool.name, feature.value
            );
            let Some(version) = version else {
                let why = format!(
                    "The pool's Kubernetes version is not in the input. {platform} rejects this \
                    setting on 1.{removed_in} and later."
                );
                let finding = Finding::at(Severity::Warning, message, (feature, "removed"), &why);
                return Some(Finding { fix: fix.clone(), ..finding });
            };
            (version.value.minor >= *removed_in).then(|| Finding {
                fix: fix.clone(),
                ..Finding::at(Severity::Error, message, (feature, "removed"), pool.profile.refusal)
                    .see(version.labels(format!("the version is {}", version.value)))
            })
        })
    })
}

pub(crate) fn pool_replaced(inventory: &Inventory) -> Vec<Finding> {
    let finding = |old: &Replacement| {
        let cause = match (&old.successor, &old.reasons[..]) {
            (Some(successor), _) => format!(" It is recreated as {successor}."),
            (None, []) => String::new(),
            (None, reasons) => {
                format!(" The change to {} forces the replacement.", reasons.join(", "))
            }
        };
        let loss = match old.is_cluster {
            true => "Everything in the cluster is lost.",
            false => "The pool's pods have no nodes until the new pool is ready.",
        };
        let message = format!("the plan destroys {} before its replacement is ready", old.name);
        let place = Label::new(old.span, "replaced");
        Finding::new(Severity::Warning, message, place, &format!("{loss}{cause}")).on(old.platform)
    };
    inventory.replacements.iter().map(finding).collect()
}
