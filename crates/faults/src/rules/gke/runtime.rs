use std::collections::HashMap;

use poolkeeper_model::gke::REFUSED;
use poolkeeper_model::pools::{Cluster, Pool, PoolKind};
use poolkeeper_model::{
    Change, Finding, Fix, Inventory, Label, Platform, Severity, WorkloadPlacement,
};

use super::each::{each_cluster, each_pool};

pub(crate) fn sandbox_image_type(inventory: &Inventory) -> Vec<Finding> {
    let mut uses = HashMap::<_, usize>::new();
    for image in inventory.pools_with_clusters().filter_map(|(pool, _)| pool.gke()?.image.given()) {
        *uses.entry(image.written_at()).or_default() += 1;
    }
    each_pool(inventory, |pool, gke| {
        let sandbox = Label::new(gke.sandbox.switched_on()?, "GKE Sandbox is turned on here");
        let image = gke.image.given().filter(|image| image.value != "COS_CONTAINERD")?;
        let message =
            format!("{} uses GKE Sandbox, which does not run on {}", pool.name, image.value);
        let place = (image, "must be COS_CONTAINERD");
        let change = Change::replace(image, &["COS_CONTAINERD"], image.value == "COS");
        // Other pools may need the image type that they share with this one.
        let fix = (image.value == "COS" || uses[&image.written_at()] == 1)
            .then(|| Fix::safe("Use the image type COS_CONTAINERD.".to_owned(), change));
        Some(Finding {
            fix,
            ..Finding::at(Severity::Error, message, place, REFUSED).see([sandbox])
        })
    })
}

pub(crate) fn sandbox_needs_plain_pool(inventory: &Inventory) -> Vec<Finding> {
    each_cluster(inventory, |cluster, _| on_default_pool(cluster).or_else(|| on_all_pools(cluster)))
}

fn on_default_pool(cluster: &Cluster) -> Option<Finding> {
    let pool = cluster.pools.iter().find(|pool| pool.gke().is_some_and(|gke| gke.is_default))?;
    let place = Label::new(pool.gke()?.sandbox.switched_on()?, "not allowed on the default pool");
    Some(Finding::new(Severity::Error, format!("{} uses GKE Sandbox", pool.name), place, REFUSED))
}

fn on_all_pools(cluster: &Cluster) -> Option<Finding> {
    let pools = cluster.lasting_pools().filter(|pool| pool.kind != PoolKind::AutoProvisioned);
    let sandbox = |pool: &Pool| pool.gke()?.sandbox.switched_on();
    let is_empty = |pool: &Pool| {
        pool.kind == PoolKind::Declared && pool.size.is_known && pool.size.max.total == 0
    };
    let plain = pools.clone().filter(|pool| sandbox(pool).is_none());
    let mut sandboxes = pools.filter_map(sandbox).map(|span| Label::new(span, "a sandbox pool"));
    let place =
        sandboxes.next().filter(|_| !cluster.has_unseen_pools && plain.clone().all(is_empty))?;
    let message = format!("{} has no node outside its GKE Sandbox pools", cluster.name);
    let why = "System pods do not run on sandbox nodes, so GKE requires at least one ordinary node \
        for them.";
    // This is only a warning, as GKE has been seen to accept it after the default pool was deleted.
    let finding = Finding::new(Severity::Warning, message, place, why).see(sandboxes);
    Some(finding.see(plain.map(|pool| Label::new(pool.span, "this pool has no nodes"))))
}

pub(crate) fn sandbox_pod_unsupported(inventory: &Inventory) -> Vec<Finding> {
    let finding = |WorkloadPlacement { workload, clusters }: &WorkloadPlacement| {
        let sandbox = Label::new(workload.sandbox?, "the pod runs in a sandbox");
        let (first, others) = workload.host_access.split_first()?;
        let message =
            format!("{} asks for access to its node from inside a sandbox", workload.name);
        let why = "GKE Sandbox rejects the pod, so it never starts.";
        // Outside GKE, gVisor allows more.
        let severity = Severity::error_if(clusters.iter().any(|cluster| cluster.gke().is_some()));
        let finding = Finding::new(severity, message, first.clone(), why).on(Platform::Gke);
        Some(finding.see(others.iter().cloned()).see([sandbox]))
    };
    inventory.workloads.iter().filter_map(finding).collect()
}
