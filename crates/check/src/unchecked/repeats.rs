//! Pools that are made from a list or a map which is unknown, so that their settings are too.

use std::collections::BTreeMap;

use poolkeeper_model::Unchecked;
use poolkeeper_terraform::Root;

use crate::resources::{Data, Field, Item, ResourceGraph};

/// Each type of pool, with the settings that say what its nodes are.
const POOLS: [(&str, &[&str]); 2] = [
    (
        "azurerm_kubernetes_cluster_node_pool",
        &[
            "kubelet_config",
            "max_pods",
            "orchestrator_version",
            "os_disk_type",
            "os_sku",
            "vm_size",
        ],
    ),
    (
        "google_container_node_pool",
        &[
            "max_pods_per_node",
            "node_config.disk_type",
            "node_config.guest_accelerator",
            "node_config.image_type",
            "node_config.kubelet_config",
            "node_config.linux_node_config",
            "node_config.machine_type",
            "node_config.oauth_scopes",
        ],
    ),
];
/// The type of cluster that may hold its pools in a `dynamic` block, and that block's name.
const INLINE_POOLS: (&str, &str) = ("google_container_cluster", "node_pool");

/// A module that awaits its caller is not expected to know its own pools. What it hands to a
/// well-known module is still reported, as on EKS.
pub(crate) fn of_graph(graph: &ResourceGraph, root: &Root) -> Vec<Unchecked> {
    // A well-known module has several resources for the pools of one call.
    let mut found = BTreeMap::new();
    let awaits_caller = root.awaits_caller();
    for (kind, settings) in POOLS.into_iter().filter(|(kind, _)| graph.all(kind).next().is_some()) {
        for (pool, evaluated) in graph.all(kind).zip(root.resources(kind)) {
            if (pool.body.is_from_module || !awaits_caller)
                && root.reads_unknown_element(&evaluated)
                && settings.iter().any(|path| has_unknown(pool.at(path)))
            {
                let owner = if pool.body.is_from_module { "this module" } else { &pool.name };
                found.entry(pool.body.span).or_insert(owner);
            }
        }
    }
    for cluster in graph.all(INLINE_POOLS.0).filter(|_| !awaits_caller) {
        let blocks = cluster.at(INLINE_POOLS.1).each().iter().filter(|block| !block.is_certain);
        found.extend(blocks.map(|block| (block.span, cluster.name.as_str())));
    }
    Vec::from_iter(found.into_iter().map(|(span, owner)| {
        Unchecked::new(
            span,
            format!("the node pools of {owner} were not checked: the list of pools is not known"),
            "Pass the variables that the list depends on with `--var-file`, or check a Terraform \
            plan.",
        )
    }))
}

fn has_unknown(field: Field) -> bool {
    let is_open = |item: &Item| has_unknown(Field::Present(item));
    match field {
        Field::Absent => false,
        Field::Unknown(_) => true,
        Field::Present(item) => match &item.data {
            Data::Text(text) => text.known().is_none(),
            Data::List(items) => items.iter().any(is_open),
            Data::Map(fields) => fields.values().any(is_open),
        },
    }
}
