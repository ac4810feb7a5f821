//! What `pools` says of a pool on AKS.

use poolkeeper_model::aks::{self, Credentials, Machine, NetworkMode};
use poolkeeper_model::k8s::Workload;
use poolkeeper_model::pools::{AddressBudget, Cluster, Pool, Purpose};

use super::rows::{Rows, Source};

pub(super) const COLUMNS: &[&str] =
    &["mode", "machine", "image", "version", "spot", "network", "nodes", "room"];

pub(super) fn kind_name(_: &Pool, _: &aks::Pool) -> &'static str {
    "hand-made"
}

pub(super) fn add_settings(
    rows: &mut Rows,
    pool: &Pool,
    aks: &aks::Pool,
    budgets: &[AddressBudget],
) {
    let either = |on: &'static str, off: &'static str| {
        move |&is_on: &bool| vec![if is_on { on } else { off }.to_owned()]
    };
    rows.add_with("mode", &aks.is_system, either("system", "user"));
    rows.add("identity", &aks.identity);
    rows.add("machine", &aks.machine);
    let machine = aks.machine.value();
    let has_gpus = machine.and_then(Machine::has_gpus).map(|has| if has { "yes" } else { "no" });
    for (name, value) in
        [("architecture", machine.and_then(Machine::architecture)), ("gpus", has_gpus)]
    {
        let value = value.map(String::from);
        rows.add_derived(name, value, "derived from the name of the VM size", aks.machine.span());
    }
    rows.add("image", &aks.os_sku);
    rows.add("version", &aks.version);
    rows.add_with("spot", &aks.is_spot, either("yes", "no"));
    rows.add("disk_type", &aks.disk_type);
    rows.add("disk_gb", &aks.disk_gb);
    rows.add_labels_and_taints(pool);
    let written = pool.taints.value().map_or(0, Vec::len);
    let added = Vec::from_iter(pool.node.taints.iter().skip(written).map(ToString::to_string));
    if !added.is_empty() {
        let how =
            "AKS adds these taints to spot pools and to pools for critical add-ons".to_owned();
        rows.push("added_taints", added, Source::Derived(how), []);
    }
    rows.add_with("zones", &aks.zones, Vec::clone);
    add_sizes(rows, pool, &aks.scaling);
    rows.add("max_pods", &pool.max_pods);
    rows.add("network", &aks.network);
    rows.add("subnet", &aks.subnet);
    match aks.network.value() {
        Some(NetworkMode::NodeSubnet) => rows.add_room_in(&[Purpose::Nodes], pool, budgets),
        _ => rows.add_room(pool, budgets),
    }
}

fn add_sizes(rows: &mut Rows, pool: &Pool, scaling: &aks::Scaling) {
    let counts =
        [("node_count", &scaling.count), ("min_count", &scaling.min), ("max_count", &scaling.max)];
    for (name, count) in counts.into_iter().filter(|(_, count)| !count.is_omitted()) {
        rows.add(name, count);
    }
    rows.add("max_surge", &scaling.max_surge);
    let (min, max) = (pool.size.min.total, pool.size.max.total);
    let (range, how) = match min == max {
        true => (min.to_string(), "node count, summed over all zones"),
        false => (format!("{min}-{max}"), "initial and maximum node count, summed over all zones"),
    };
    rows.add_derived("nodes", pool.size.is_known.then_some(range), how, pool.size.settings.clone());
}

/// Says whether a workload can pull its images on a pool, and whether it gets its credentials.
pub(super) fn access(
    workload: &Workload,
    cluster: &Cluster,
    _: &aks::Pool,
) -> (&'static str, &'static str) {
    let Some(aks) = cluster.aks() else { return ("unknown", "unknown") };
    let pulls = Vec::from_iter(workload.images.iter().map(|image| aks.may_pull(workload, image)));
    let pull = if pulls.contains(&Some(false)) {
        "no: no role"
    } else if pulls.is_empty() || pulls.contains(&None) {
        "unknown"
    } else {
        "yes"
    };
    let credentials = match aks.credentials(workload) {
        Credentials::NotAsked => "none asked for",
        Credentials::Own => "yes",
        Credentials::Unknown => "unknown",
        Credentials::NotOptedIn => "no: no label",
        Credentials::NoWebhook => "no: off in the cluster",
        Credentials::NoSubject => "no: no federated credential",
    };
    (pull, credentials)
}
