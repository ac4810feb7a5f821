//! Settings that a pool may not give its nodes.

use poolkeeper_kubelet::{is_label_value, is_qualified_name, is_reserved_label};
use poolkeeper_model::pools::{InputKind, PoolKind};
use poolkeeper_model::{Finding, Inventory, Severity, is_placeholder};

use crate::rules::each::each_pool;

pub(crate) fn label_forbidden(inventory: &Inventory) -> Vec<Finding> {
    each_pool(inventory, |pool, _| {
        let labels = pool.labels.value().filter(|_| pool.input_kind != InputKind::Live);
        labels.into_iter().flatten().filter_map(|(key, label)| {
            let platform = pool.profile.platform.name();
            let (severity, why) = if (pool.profile.refuses_label)(key) {
                (Severity::Error, pool.profile.refusal.to_owned())
            } else if is_reserved_label(key) {
                let why = format!(
                    "A kubelet is not allowed to set this label, so either {platform} rejects the \
                    pool or the nodes never join."
                );
                (Severity::Warning, why)
            } else {
                return None;
            };
            let message = format!("a pool is not allowed to set the node label {key}");
            Some(Finding::at(severity, message, (label, "reserved"), &why))
        })
    })
}

pub(crate) fn label_invalid(inventory: &Inventory) -> Vec<Finding> {
    each_pool(inventory, |pool, _| {
        let labels = pool.labels.value().filter(|_| pool.input_kind != InputKind::Live);
        labels.into_iter().flatten().filter_map(move |(key, label)| {
            let is_refused = |value: &str| !is_label_value(value) && !is_placeholder(value);
            let message = if !is_qualified_name(key) && !is_placeholder(key) {
                format!("{key:?} is not a valid key for a node label")
            } else if label.value.as_deref().is_some_and(is_refused) {
                format!("the value of the node label {key} is not valid")
            } else {
                return None;
            };
            let why = "Kubernetes does not accept this label, so either the pool is rejected or \
                its nodes never join.";
            Some(Finding::at(Severity::Error, message, (label, "not a valid label"), why).cure(
                "Use at most 63 letters, digits, '-', '_' and '.', with a letter or a digit at \
                each end. A key can also have a prefix: a DNS name and a slash.",
            ))
        })
    })
}

pub(crate) fn too_few_pods(inventory: &Inventory) -> Vec<Finding> {
    const ENOUGH: i64 = 16;
    each_pool(inventory, |pool, _| {
        let limit = pool.max_pods.given()?;
        let (pods, allowed) = (limit.value, &pool.profile.allowed_max_pods);
        if !allowed.contains(&pods) {
            let platform = pool.profile.platform.name();
            let message = format!("{platform} does not allow a maximum of {pods} pods per node");
            let label = format!("must be from {} to {}", allowed.start(), allowed.end());
            return Some(Finding::at(
                Severity::Error,
                message,
                (limit, label),
                pool.profile.refusal,
            ));
        }
        let message = format!("a maximum of {pods} pods per node leaves little room for workloads");
        let why = "System pods use most of that maximum, so workloads stay Pending or each needs \
            its own node.";
        (pods < ENOUGH && pool.kind != PoolKind::Temporary)
            .then(|| Finding::at(Severity::Warning, message, (limit, "system pods count too"), why))
    })
}
