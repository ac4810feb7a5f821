//! Counts that the provider refuses. The neutral rule has a minimum above the maximum.

use poolkeeper_model::aks::{self, Scaling};
use poolkeeper_model::pools::{InputKind, Pool};
use poolkeeper_model::{Finding, Inventory, Severity};

use super::each::each_requested_pool;

const REFUSED_AT_APPLY: &str =
    "The provider rejects this during apply, even though the plan succeeds.";

pub(super) fn bounds_invalid(inventory: &Inventory) -> Vec<Finding> {
    each_requested_pool(inventory, |pool, aks| match aks.scaling.is_automatic.is_on()? {
        true => bound_missing(pool, aks).or_else(|| start_outside_bounds(pool, aks)),
        false => bounds_without_autoscaler(pool, &aks.scaling),
    })
}

fn bounds_without_autoscaler(pool: &Pool, scaling: &Scaling) -> Option<Finding> {
    let mut bounds = [&scaling.min, &scaling.max].into_iter().filter_map(|bound| bound.given());
    let bound = bounds.find(|bound| bound.value > 0)?;
    let message =
        format!("{} sets a minimum or maximum node count, but autoscaling is off", pool.name);
    let finding =
        Finding::at(Severity::Error, message, (bound, "needs autoscaling"), REFUSED_AT_APPLY);
    Some(finding.cure(
        "Set `auto_scaling_enabled` (`enable_auto_scaling` in azurerm 3), or remove `min_count` and \
        `max_count`.",
    ))
}

/// The provider takes a bound that is left out as zero, which only a separate pool may have.
fn bound_missing(pool: &Pool, aks: &aks::Pool) -> Option<Finding> {
    let Scaling { is_automatic, min, max, .. } = &aks.scaling;
    let name = if max.is_omitted() && (aks.is_default || min.value().is_some_and(|&min| min > 0)) {
        "max_count"
    } else if min.is_omitted() && aks.is_default {
        "min_count"
    } else {
        return None;
    };
    let message = format!("{} has autoscaling on, but does not set `{name}`", pool.name);
    let place = (is_automatic.given()?, "needs `min_count` and `max_count`");
    Some(
        Finding::at(Severity::Error, message, place, REFUSED_AT_APPLY)
            .cure(format!("Set `{name}`.")),
    )
}

fn start_outside_bounds(pool: &Pool, aks: &aks::Pool) -> Option<Finding> {
    let Scaling { count, min, max, is_count_ignored, .. } = &aks.scaling;
    let (count, min, max) = (count.given()?, min.given()?, max.given()?);
    let is_checked = aks.is_default && pool.input_kind == InputKind::Written && !is_count_ignored;
    let is_outside = min.value <= max.value && !(min.value..=max.value).contains(&count.value);
    let message =
        format!("the initial node count of {} is not between its minimum and maximum", pool.name);
    let label = format!("{} is not between {} and {}", count.value, min.value, max.value);
    let why = "The provider does not create a cluster with these counts. An existing cluster is \
        not affected.";
    (is_checked && is_outside && count.value > 0).then(|| {
        Finding::at(Severity::Warning, message, (count, label), why)
            .cure("Remove `node_count`, so that the pool starts at its minimum.")
    })
}
