//! Runs a rule on only GKE's clusters, pools or workloads, with their details.

use std::collections::HashSet;

use poolkeeper_model::k8s::{CloudIdentity, Workload};
use poolkeeper_model::pools::{Cluster, Pool};
use poolkeeper_model::{Finding, Inventory, Platform, gke};
use poolkeeper_source::Span;

use crate::rules::each;

pub(super) fn each_cluster<'a, F: IntoIterator<Item = Finding>>(
    inventory: &'a Inventory,
    rule: impl Fn(&'a Cluster, &'a gke::Cluster) -> F,
) -> Vec<Finding> {
    each::each_cluster(inventory, |cluster| {
        cluster.gke().map(|gke| rule(cluster, gke)).into_iter().flatten()
    })
}

pub(super) fn each_pool<'a, F: IntoIterator<Item = Finding>>(
    inventory: &'a Inventory,
    rule: impl Fn(&'a Pool, &'a gke::Pool) -> F,
) -> Vec<Finding> {
    each::each_pool(inventory, |pool, _| {
        pool.gke().map(|gke| rule(pool, gke)).into_iter().flatten()
    })
}

/// Like [`each_pool`], but a default pool does not repeat the finding of a pool that it copies its
/// settings from, as a module's does.
pub(super) fn each_setting<'a>(
    inventory: &'a Inventory,
    rule: impl Fn(&'a Pool, &'a gke::Pool) -> Option<Finding>,
) -> Vec<Finding> {
    let is_default = |pool: &Pool| pool.short_name.as_deref() == Some("default-pool");
    let of = |wanted| {
        each_pool(inventory, |pool, gke| (is_default(pool) == wanted).then(|| rule(pool, gke))?)
    };
    let mut findings = of(false);
    let places = HashSet::<_>::from_iter(findings.iter().map(|finding| finding.place.span));
    findings.extend(of(true).into_iter().filter(|finding| !places.contains(&finding.place.span)));
    findings
}

pub(super) fn each_placement(
    inventory: &Inventory,
    rule: impl Fn(&Workload, &Cluster, &gke::Cluster) -> Option<Finding>,
) -> Vec<Finding> {
    each::each_placement(inventory, |workload, cluster| rule(workload, cluster, cluster.gke()?))
}

/// Runs a rule on each workload that has a Google identity, whatever its clusters are.
pub(super) fn each_identity(
    inventory: &Inventory,
    rule: impl Fn(&Workload, CloudIdentity) -> Option<Finding>,
) -> Vec<Finding> {
    let workloads = inventory.workloads.iter().map(|placement| &placement.workload);
    let findings =
        workloads.filter_map(|workload| rule(workload, workload.identity_on(Platform::Gke)?));
    findings.map(|finding| finding.on(Platform::Gke)).collect()
}

/// The pools that a workload is known to fit, and whose details pass a test.
pub(super) fn pools_fitting<'a>(
    workload: &Workload,
    cluster: &'a Cluster,
    test: impl Fn(&gke::Pool) -> bool,
) -> Vec<&'a Pool> {
    cluster.pools_fitting(workload).filter(|pool| pool.gke().is_some_and(&test)).collect()
}

/// Where a pool's nodes are made private, by a setting or by the call of a module.
pub(super) fn private_nodes(pool: &Pool) -> Option<Span> {
    let setting = pool.gke()?.has_private_nodes.requested(pool.span)?;
    setting.value.then_some(setting.span)
}
