//! Runs a rule on each cluster, pool or workload, and marks its findings with their platform.

use poolkeeper_model::k8s::Workload;
use poolkeeper_model::pools::{Cluster, Pool};
use poolkeeper_model::{Finding, Inventory, Subject, WorkloadPlacement};

pub(super) fn each_cluster<'a, F: IntoIterator<Item = Finding>>(
    inventory: &'a Inventory,
    rule: impl Fn(&'a Cluster) -> F,
) -> Vec<Finding> {
    let findings = inventory.clusters.iter().enumerate().flat_map(|(at, cluster)| {
        let findings = rule(cluster).into_iter();
        findings
            .map(move |finding| finding.on(cluster.profile.platform).about(Subject::Cluster(at)))
    });
    findings.collect()
}

/// The rule also gets the pool's cluster, if that is in the input.
pub(super) fn each_pool<'a, F: IntoIterator<Item = Finding>>(
    inventory: &'a Inventory,
    rule: impl Fn(&'a Pool, Option<&'a Cluster>) -> F,
) -> Vec<Finding> {
    let findings = inventory.pools_with_clusters().enumerate().flat_map(|(at, (pool, cluster))| {
        let findings = rule(pool, cluster).into_iter();
        findings.map(move |finding| finding.on(pool.profile.platform).about(Subject::Pool(at)))
    });
    findings.collect()
}

pub(super) fn each_placement(
    inventory: &Inventory,
    rule: impl Fn(&Workload, &Cluster) -> Option<Finding>,
) -> Vec<Finding> {
    let placements = inventory.workloads.iter();
    placements.filter_map(|placement| on_every_cluster(placement, &rule)).collect()
}

/// A workload that may be meant for any of several clusters is at fault only if it is on all of
/// them. It gets the mildest of its findings.
pub(super) fn on_every_cluster(
    WorkloadPlacement { workload, clusters }: &WorkloadPlacement,
    rule: impl Fn(&Workload, &Cluster) -> Option<Finding>,
) -> Option<Finding> {
    let findings =
        clusters.iter().map(|cluster| Some(rule(workload, cluster)?.on(cluster.profile.platform)));
    findings.collect::<Option<Vec<_>>>()?.into_iter().min_by_key(|finding| finding.severity)
}
