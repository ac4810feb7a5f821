use poolkeeper_model::gke::{Machine, REFUSED, ResourceLimit};
use poolkeeper_model::pools::{Cluster, InputKind, Pool, Scale};
use poolkeeper_model::{Finding, Inventory, Label, Severity};
use poolkeeper_source::Span;

use super::each::{each_cluster, each_pool};

type Measure = fn(&Machine) -> Option<f64>;

const RESOURCES: [(&str, Measure); 2] = [("cpu", Machine::cpus), ("memory", Machine::memory_gib)];

pub(crate) fn bounds_invalid(inventory: &Inventory) -> Vec<Finding> {
    each_pool(inventory, |pool, gke| {
        let bounds = gke.size.autoscaling.value()?;
        let (zonal, total) = bounds.mixed_bounds(pool.span)?;
        let message = format!("{} sets both per-zone and total autoscaling limits", pool.name);
        let finding = Finding::at(Severity::Error, message, (&zonal, "a per-zone limit"), REFUSED);
        let finding = finding.see(total.labels("a total limit"));
        Some(match bounds.min.given().or(bounds.max.given()) {
            Some(_) => finding,
            None => finding.cure(
                "Set both the total minimum and the total maximum. If you leave one out, the \
                module sets a per-zone limit in its place.",
            ),
        })
    })
}

pub(crate) fn auto_provisioning_limit(inventory: &Inventory) -> Vec<Finding> {
    each_cluster(inventory, |cluster, gke| {
        let Some(provisioning) = &gke.provisioning else { return Vec::new() };
        let Some(limits) = &provisioning.limits else { return Vec::new() };
        let too_low = RESOURCES.into_iter().filter_map(|(name, measure)| {
            limit_too_low(cluster, limits.iter().find(|limit| limit.resource == name)?, measure)
        });
        limit_missing(cluster, limits, provisioning.span).into_iter().chain(too_low).collect()
    })
}

fn limit_missing(cluster: &Cluster, limits: &[ResourceLimit], switch: Span) -> Option<Finding> {
    let lacks = |name: &&str| {
        !limits.iter().any(|limit| limit.resource == *name && !limit.maximum.is_omitted())
    };
    let lacking = Vec::from_iter(RESOURCES.map(|(name, _)| name).into_iter().filter(lacks));
    let message =
        format!("auto-provisioning in {} has no {} limit", cluster.name, lacking.join(" or "));
    let place = Label::new(switch, "this needs a maximum for cpu and for memory");
    let severity = Severity::error_if(cluster.input_kind != InputKind::Live);
    (!lacking.is_empty()).then(|| Finding::new(severity, message, place, REFUSED))
}

fn limit_too_low(cluster: &Cluster, limit: &ResourceLimit, measure: Measure) -> Option<Finding> {
    let (resource, maximum) = (&limit.resource, limit.maximum.given()?);
    if let Some(minimum) = limit.minimum.given().filter(|minimum| minimum.value > maximum.value) {
        let message =
            format!("the maximum {resource} limit of {} is below its minimum", cluster.name);
        let finding = Finding::at(Severity::Error, message, (maximum, "too low"), REFUSED);
        return Some(finding.see(minimum.labels("the minimum")));
    }
    let share = |pool: &Pool| {
        Some(measure(pool.gke()?.machine.value()?)? * pool.nodes_at(Scale::Min) as f64)
    };
    let used: f64 = cluster.declared_pools().filter_map(share).sum();
    let message = format!("manually created pools use up the {resource} limit of {}", cluster.name);
    let label = format!("those pools use {used}, and the limit is {}", maximum.value);
    let why = "The limit counts every node in the cluster, so GKE never auto-provisions a pool, \
        and no pool scales up.";
    let sizes = cluster.declared_pools().filter_map(|pool| {
        Some(Label::new(pool.size.min.setting.span()?, format!("these nodes use {}", share(pool)?)))
    });
    (used > 0.0 && used >= maximum.value as f64)
        .then(|| Finding::at(Severity::Warning, message, (maximum, label), why).see(sizes))
}
