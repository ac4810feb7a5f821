//! What `az aks show` and `az aks nodepool show` print, as resources in the provider's shape.

use std::collections::BTreeMap;

use poolkeeper_model::pools::InputKind;
use poolkeeper_source::{Entry, Node, Span, Value};

use super::schema::{CLUSTER, NODE_POOL};
use crate::objects::Fields;
use crate::resources::{Data, Item, Resource, ResourceGraph, Text};

/// Only AKS's answers have these keys. A template or a file of parameters has the others too.
pub(super) const KEYS: [&str; 3] =
    ["currentKubernetesVersion", "currentOrchestratorVersion", "nodeImageVersion"];

/// Each argument of the provider, and its path in the API. A later path overrides an earlier one.
const CLUSTER_PATHS: &[(&str, &str)] = &[
    ("name", "name"),
    ("location", "location"),
    ("kubernetes_version", "kubernetesVersion"),
    ("kubernetes_version", "currentKubernetesVersion"),
    ("ai_toolchain_operator_enabled", "aiToolchainOperatorProfile.enabled"),
    ("workload_identity_enabled", "securityProfile.workloadIdentity.enabled"),
    ("aci_connector_linux.subnet_name", "addonProfiles.aciConnectorLinux.config.SubnetName"),
    ("kubelet_identity.user_assigned_identity_id", "identityProfile.kubeletidentity.resourceId"),
    ("service_principal.client_id", "servicePrincipalProfile.clientId"),
    ("network_profile.network_plugin", "networkProfile.networkPlugin"),
    ("network_profile.network_plugin_mode", "networkProfile.networkPluginMode"),
    ("network_profile.pod_cidr", "networkProfile.podCidr"),
    ("network_profile.service_cidr", "networkProfile.serviceCidr"),
    ("node_provisioning_profile.mode", "nodeProvisioningProfile.mode"),
];
const POOL_PATHS: &[(&str, &str)] = &[
    ("name", "name"),
    ("mode", "mode"),
    ("vm_size", "vmSize"),
    ("priority", "scaleSetPriority"),
    ("zones", "availabilityZones"),
    ("orchestrator_version", "orchestratorVersion"),
    ("orchestrator_version", "currentOrchestratorVersion"),
    ("auto_scaling_enabled", "enableAutoScaling"),
    ("node_count", "count"),
    ("min_count", "minCount"),
    ("max_count", "maxCount"),
    ("max_pods", "maxPods"),
    ("node_labels", "nodeLabels"),
    ("node_taints", "nodeTaints"),
    ("os_type", "osType"),
    ("os_sku", "osSku"),
    ("os_disk_type", "osDiskType"),
    ("os_disk_size_gb", "osDiskSizeGb"),
    ("vnet_subnet_id", "vnetSubnetId"),
    ("pod_subnet_id", "podSubnetId"),
    ("upgrade_settings.max_surge", "upgradeSettings.maxSurge"),
];
/// A cluster with a managed identity has this in place of a service principal's id.
const NO_PRINCIPAL: &str = "msi";

type Arguments = BTreeMap<String, Item>;

/// `None` if the object is neither a cluster nor a pool.
pub(super) fn read(object: &Node) -> Option<ResourceGraph> {
    let name = object.entry("name").filter(|_| object.get("apiVersion").is_none())?;
    find(object, "provisioningState")?;
    let mut resources = Vec::new();
    match find(object, "agentPoolProfiles") {
        Some(pools) => add_cluster(object, name, pools.node.items(), &mut resources)?,
        None => {
            find(object, "nodeImageVersion")?;
            add(NODE_POOL, name, arguments(object, POOL_PATHS), &mut resources)?
        }
    }
    // A cluster's description lists all of its pools.
    Some(ResourceGraph { resources, is_complete: true, ..ResourceGraph::default() })
}

/// The first system pool stands for the provider's `default_node_pool`.
fn add_cluster(
    object: &Node,
    name: &Entry,
    pools: &[Node],
    resources: &mut Vec<Resource>,
) -> Option<()> {
    let mut cluster = arguments(object, CLUSTER_PATHS);
    cluster.retain(|_, block| block.at("client_id").known() != Some(NO_PRINCIPAL));
    let default = pools.iter().position(|pool| pool.text("mode") == "System").unwrap_or(0);
    if let Some(pool) = pools.get(default) {
        let block = Item::new(Data::Map(arguments(pool, POOL_PATHS)), pool.entry("name")?.span());
        cluster.insert("default_node_pool".into(), block);
    }
    let id = Item::new(Data::Text(Text::of(name.node.as_str()?)), name.span());
    cluster.insert("id".into(), id.clone());
    add(CLUSTER, name, cluster, resources)?;
    for (_, pool) in pools.iter().enumerate().filter(|&(at, _)| at != default) {
        let mut own = arguments(pool, POOL_PATHS);
        own.insert("kubernetes_cluster_id".into(), id.clone());
        add(NODE_POOL, pool.entry("name")?, own, resources)?;
    }
    Some(())
}

fn add(
    kind: &str,
    name: &Entry,
    arguments: Arguments,
    resources: &mut Vec<Resource>,
) -> Option<()> {
    let noun = if kind == CLUSTER { "cluster" } else { "pool" };
    resources.push(Resource {
        id: resources.len(),
        name: format!("{noun} {}", name.node.as_str()?),
        kind: kind.to_owned(),
        is_data: false,
        is_certain: true,
        input_kind: InputKind::Live,
        ignored_changes: Vec::new(),
        body: Item::new(Data::Map(arguments), name.span()),
    });
    Some(())
}

fn arguments(object: &Node, paths: &[(&str, &str)]) -> Arguments {
    let mut arguments = Arguments::new();
    for (argument, path) in paths {
        let Some(value) = find(object, path).and_then(|own| item(&own.node, own.span())) else {
            continue;
        };
        let Some((block, inner)) = argument.split_once('.') else {
            arguments.insert((*argument).into(), value);
            continue;
        };
        let empty = Item::new(Data::Map(Arguments::new()), value.span);
        if let Data::Map(block) = &mut arguments.entry(block.into()).or_insert(empty).data {
            block.insert(inner.into(), value);
        }
    }
    arguments
}

/// The REST API keeps most values under `properties`, and spells `osSKU` where `az` has `osSku`.
fn find<'a>(object: &'a Node, path: &str) -> Option<&'a Entry> {
    let inside = |map: &'a Node, key: &str| {
        map.entries().iter().find(|own| own.key.eq_ignore_ascii_case(key))
    };
    let mut keys = path.split('.');
    let first = keys.next()?;
    let top = inside(object, first).or_else(|| inside(object.get("properties")?, first))?;
    keys.try_fold(top, |entry, key| inside(&entry.node, key))
}

fn item(node: &Node, span: Span) -> Option<Item> {
    let field = |entry: &Entry| Some((entry.key.clone(), item(&entry.node, entry.span())?));
    let data = match &node.value {
        Value::List(all) => Data::List(all.iter().filter_map(|own| item(own, own.span)).collect()),
        Value::Map(entries) => Data::Map(entries.iter().filter_map(field).collect()),
        _ => Data::Text(Text::of_scalar(node)?),
    };
    Some(Item::new(data, span))
}
