//! Terraform's resources that make node pools on platforms that have no reader.

use poolkeeper_model::Unchecked;
use poolkeeper_source::Node;
use poolkeeper_terraform::{Piece, Resource, Root, Value};

use super::{Declares, objects, prefer_pools, without_rules};
use crate::objects::Fields;
use crate::resources::plan;

const POOL_ENDINGS: [&str; 3] = ["_node_pool", "_node_pools", "_nodepool"];
/// These endings name other things too, so they count only beside one of [`PLATFORM_WORDS`].
const VAGUE_ENDINGS: [&str; 3] = ["_node_group", "_nodegroup", "_pool"];
const PLATFORM_WORDS: &[&str] = &[
    "container",
    "containerinfra",
    "eks",
    "k8s",
    "kaas",
    "kube",
    "kubernetes",
    "mk8s",
    "mks",
    "rhcs",
    "ske",
];
/// The clusters that hold a pool of their own, and the pools that no ending tells.
const OTHER_POOLS: &[&str] = &[
    "azurerm_kubernetes_automatic_cluster",
    "azurerm_kubernetes_cluster",
    "azurerm_redhat_openshift_cluster",
    "castai_node_template",
    "civo_kubernetes_cluster",
    "digitalocean_kubernetes_cluster",
    "ibm_container_cluster",
    "ibm_container_vpc_cluster",
    "kops_instance_group",
    "linode_lke_cluster",
    "openstack_containerinfra_cluster",
    "rancher2_cluster",
    "rke_cluster",
    "spotinst_ocean_aks_np",
    "spotinst_ocean_aws",
    "spotinst_ocean_aws_launch_spec",
    "spotinst_ocean_gke_launch_spec",
    "stackit_ske_cluster",
    "vultr_kubernetes",
];
const CLUSTER_ENDINGS: &[&str] = &[
    "_cluster_rosa_classic",
    "_cluster_rosa_hcp",
    "_containerengine_cluster",
    "_eks_cluster",
    "_k8s_cluster",
    "_kubernetes_cluster",
    "_managed_kubernetes",
];
/// Each type that applies some other declaration, with the argument that says which.
const WRAPPERS: [(&str, &str); 4] = [
    ("aws_cloudformation_stack", "template_body"),
    ("azapi_resource", "type"),
    ("kubectl_manifest", "yaml_body"),
    ("kubernetes_manifest", "manifest"),
];
/// Such a group is a pool if one of its tags ties it to a cluster.
const AUTOSCALING_GROUP: &str = "aws_autoscaling_group";
const CLUSTER_TAGS: [&str; 2] = ["kubernetes.io/cluster/", "k8s.io/cluster-autoscaler/"];

/// `has_reader` tells the types that some platform's reader takes.
fn declared_by(type_name: &str, has_reader: fn(&str) -> bool) -> Option<Declares> {
    // Some providers end each type in the version of its API, such as `_v3`.
    let versioned = type_name.rsplit_once("_v").filter(|(_, end)| end.parse::<u8>().is_ok());
    let type_name = versioned.map_or(type_name, |(name, _)| name);
    let ends_in = |endings: &[&str]| endings.iter().any(|ending| type_name.ends_with(ending));
    let names_platform = type_name.split('_').any(|word| PLATFORM_WORDS.contains(&word));
    if has_reader(type_name) || type_name.contains("_backup_") {
        None
    } else if ends_in(&POOL_ENDINGS)
        || ends_in(&VAGUE_ENDINGS) && names_platform && !type_name.contains("registry")
        || OTHER_POOLS.contains(&type_name)
    {
        Some(Declares::Pool)
    } else {
        ends_in(CLUSTER_ENDINGS).then_some(Declares::ClusterOrClass)
    }
}

/// Gives one entry for each block that makes any instance.
pub(crate) fn of_root(
    root: &Root,
    has_reader: fn(&str) -> bool,
) -> impl Iterator<Item = Unchecked> + use<> {
    let mut found = Vec::new();
    for &type_name in root.types() {
        let wrapper = WRAPPERS.iter().find(|(wrapper, _)| *wrapper == type_name);
        let may_be_pool = wrapper.is_some() || type_name == AUTOSCALING_GROUP;
        let Some(declares) =
            declared_by(type_name, has_reader).or(may_be_pool.then_some(Declares::Pool))
        else {
            continue;
        };
        let mut instances = root.resources(type_name);
        if let Some((_, argument)) = wrapper {
            instances.retain(|instance| instance.body.value(argument).is_some_and(names_pool));
        } else if type_name == AUTOSCALING_GROUP {
            instances.retain(|instance| has_cluster_tag(instance));
        }
        instances.dedup_by_key(|instance| (instance.body.span, instance.calls.clone()));
        let unchecked = |instance: &Resource| without_rules(instance.body.span, &instance.address);
        found.extend(instances.iter().map(|instance| (declares, unchecked(instance))));
    }
    prefer_pools(found)
}

/// A string, with a space for each part that is unknown.
fn known(value: &Value) -> String {
    let pieces = value.pieces().into_iter().flatten();
    String::from_iter(pieces.map(|piece| match piece {
        Piece::Text(text) => text.to_string(),
        _ => " ".to_owned(),
    }))
}

fn has_cluster_tag(group: &Resource) -> bool {
    let mut keys = group.body.blocks_named("tag").filter_map(|tag| tag.value("key")).map(known);
    keys.any(|key| CLUSTER_TAGS.iter().any(|start| key.starts_with(start)))
}

fn names_pool(value: &Value) -> bool {
    let text = match value.as_map() {
        Some(entries) => String::from_iter(
            entries.iter().map(|(key, value)| format!("{key}: {}\n", known(value))),
        ),
        None => known(value),
    };
    // A cluster's other children, such as its maintenance windows, are no pools.
    let below = text.strip_prefix(objects::AKS_TYPE);
    below.is_some_and(|rest| rest.starts_with('@') || rest.starts_with("/agentPools@"))
        || objects::pool_kind_in(&text).is_some()
        || objects::declarations(&text).next().is_some()
}

/// Finds the pools in what `terraform show -json` prints.
pub(crate) fn of_plan(
    document: &Node,
    has_reader: fn(&str) -> bool,
) -> impl Iterator<Item = Unchecked> + use<> {
    let found = plan::staying_resources(document).filter_map(|entry| {
        let declares =
            declared_by(entry.text("type"), has_reader).filter(|_| entry.text("mode") != "data")?;
        let span = entry.entry("address").map_or(entry.span, |address| address.span());
        Some((declares, without_rules(span, entry.text("address"))))
    });
    prefer_pools(found.collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::platforms::reads_type;

    #[test]
    fn a_type_is_a_pool_only_if_it_is_kubernetes() {
        for pool in [
            "azurerm_kubernetes_automatic_cluster",
            "google_container_aws_node_pool",
            "ibm_container_vpc_worker_pool",
            "oci_containerengine_node_pool",
            "openstack_containerinfra_nodegroup_v1",
            "opentelekomcloud_cce_node_pool_v3",
            "rancher2_cluster_v2",
            "scaleway_k8s_pool",
        ] {
            assert_eq!(declared_by(pool, reads_type), Some(Declares::Pool), "{pool}");
        }
        for other in [
            "aws_cognito_user_pool",
            "aws_eks_addon",
            "aws_eks_node_group",
            "aws_rds_cluster",
            "azurerm_container_registry_agent_pool",
            "azurerm_data_protection_backup_policy_kubernetes_cluster",
            "google_cloudbuild_worker_pool",
            "google_compute_node_group",
            "google_container_node_pool",
            "openstack_lb_pool_v2",
        ] {
            assert_eq!(declared_by(other, reads_type), None, "{other}");
        }
    }
}
