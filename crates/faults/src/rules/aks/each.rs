//! Runs a rule on only AKS's clusters, pools or workloads, with their details.

use poolkeeper_model::k8s::Workload;
use poolkeeper_model::pools::{Cluster, InputKind, Pool};
use poolkeeper_model::{Finding, Inventory, aks};

use crate::rules::each;

pub(super) fn each_cluster<'a, F: IntoIterator<Item = Finding>>(
    inventory: &'a Inventory,
    rule: impl Fn(&'a Cluster, &'a aks::Cluster) -> F,
) -> Vec<Finding> {
    each::each_cluster(inventory, |cluster| {
        cluster.aks().map(|aks| rule(cluster, aks)).into_iter().flatten()
    })
}

/// Leaves out the pools that exist as they are, since AKS has accepted those.
pub(super) fn each_requested_pool<'a, F: IntoIterator<Item = Finding>>(
    inventory: &'a Inventory,
    rule: impl Fn(&'a Pool, &'a aks::Pool) -> F,
) -> Vec<Finding> {
    each::each_pool(inventory, |pool, _| {
        let requested = pool.aks().filter(|_| pool.input_kind != InputKind::Live);
        requested.map(|aks| rule(pool, aks)).into_iter().flatten()
    })
}

pub(super) fn each_placement(
    inventory: &Inventory,
    rule: impl Fn(&Workload, &Cluster, &aks::Cluster) -> Option<Finding>,
) -> Vec<Finding> {
    each::each_placement(inventory, |workload, cluster| rule(workload, cluster, cluster.aks()?))
}
