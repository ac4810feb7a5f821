//! Each cluster, with the pools that belong to it.

use std::collections::HashSet;
use std::rc::Rc;

use poolkeeper_model::pools::{Cluster, ClusterDetails};
use poolkeeper_model::{Inventory, Unchecked, aks};

use super::addresses::Addresses;
use super::context::{ClusterContext, PoolSpec};
use super::grants::Grants;
use super::lookup::Lookup;
use super::profile::PROFILE;
use super::schema::{CLUSTER, NODE_POOL};
use super::{
    allowed_ranges, federation, literals, outbound_ports, pool, private_dns, roles, routes,
    security_groups,
};
use crate::resources::{Resource, ResourceGraph};

/// Each cluster is compared with every role assignment, credential and subnet of its network.
const MAX_CLUSTERS: usize = 200;
const FIRST_WITH_THREE_MINORS_OF_SKEW: u16 = 28;

pub(super) fn read(graph: &ResourceGraph, inventory: &mut Inventory) {
    let lookup = Lookup::of(graph);
    let grants = Grants::of(&lookup);
    let clusters = lookup.all(CLUSTER);
    let mut owned = HashSet::new();
    for &resource in clusters.iter().take(MAX_CLUSTERS) {
        let separate = lookup.children(NODE_POOL, resource);
        owned.extend(separate.found.iter().map(|pool| pool.id));
        let block = resource.at("default_node_pool").block().item();
        let default_pool = block.map(|body| PoolSpec { resource, body, is_default: true });
        if default_pool.is_none() {
            inventory.unchecked.push(without_default_pool(resource));
        }
        let pools =
            default_pool.into_iter().chain(separate.found.into_iter().map(PoolSpec::separate));
        let context = ClusterContext { lookup: &lookup, cluster: resource, pools: pools.collect() };
        let shows_all_pools = default_pool.is_some() && separate.is_whole;
        inventory.clusters.push(Rc::new(cluster(&context, &grants, shows_all_pools)));
    }
    if let Some(first) = clusters.get(MAX_CLUSTERS) {
        let count = clusters.len() - MAX_CLUSTERS;
        inventory.unchecked.push(Unchecked::new(
            first.body.span,
            format!(
                "resources of type {CLUSTER} exceed the limit of {MAX_CLUSTERS}, and {count} were \
                not checked"
            ),
            "Split the configuration into several root modules.",
        ));
    }
    let lone = lookup.all(NODE_POOL).iter().filter(|pool| !owned.contains(&pool.id));
    inventory.lone_pools.extend(lone.map(|&pool| pool::read(&PoolSpec::separate(pool), None)));
}

fn without_default_pool(cluster: &Resource) -> Unchecked {
    Unchecked::new(
        cluster.body.span,
        format!(
            "the default pool of {} was not checked: its block is missing or unknown",
            cluster.name
        ),
        "Pass the variables that the block depends on with `--var-file`, or check a Terraform \
        plan.",
    )
}

fn cluster(context: &ClusterContext, grants: &Grants, shows_all_pools: bool) -> Cluster {
    let resource = context.cluster;
    let mut addresses = Addresses::of(context);
    let pools = Vec::from_iter(context.pools.iter().map(|spec| {
        let mut pool = pool::read(spec, Some(context));
        pool.addresses = addresses.add_pool(spec, &pool);
        pool
    }));
    let ranges = addresses.finish();
    let (subjects, declares_its_subjects) = federation::subjects(context);
    let details = aks::Cluster {
        is_from_module: resource.body.is_from_module,
        may_auto_upgrade: may_auto_upgrade(context),
        virtual_ranges: ranges.virtual_ranges,
        default_ranges: ranges.defaults,
        route_faults: routes::faults(context),
        outbound_ports: outbound_ports::read(context),
        dns_address: context.network_profile("dns_service_ip").parsed(),
        service_range: ranges.services,
        not_ranges: literals::not_ranges(context),
        egress_denials: security_groups::denials(context),
        unlisted_addresses: allowed_ranges::unlisted(context),
        unlinked_zone: private_dns::unlinked_zone(context),
        missing_roles: roles::missing_for_control_plane(context, grants),
        registries: roles::registries(context, grants),
        workload_identity: resource.at("workload_identity_enabled").parsed(),
        has_own_webhook: federation::has_own_webhook(context.lookup),
        subjects,
        declares_its_subjects,
    };
    let version = context.version();
    let is_old = version.value().is_some_and(|own| own.minor < FIRST_WITH_THREE_MINORS_OF_SKEW);
    Cluster {
        name: resource.name.clone(),
        span: resource.body.span,
        profile: &PROFILE,
        input_kind: resource.input_kind,
        location: resource.at("location").string(),
        version,
        max_minors_behind: if is_old { 2 } else { 3 },
        ranges: ranges.written,
        address_spaces: ranges.spaces,
        pools,
        has_unseen_pools: !shows_all_pools || may_add_nodes(context),
        bound_accounts: Vec::new(),
        details: ClusterDetails::Aks(details),
    }
}

/// The other channels keep the minor version. The provider renamed the argument in its version 4.
fn may_auto_upgrade(context: &ClusterContext) -> bool {
    let cluster = context.cluster;
    let channel =
        cluster.at("automatic_upgrade_channel").or(cluster.at("automatic_channel_upgrade"));
    !channel.is_absent() && matches!(channel.known(), None | Some("stable" | "rapid"))
}

/// Auto-provisioning, KAITO, virtual nodes and `azapi` bring nodes that no pool's resource shows.
fn may_add_nodes(context: &ClusterContext) -> bool {
    context.cluster.at("node_provisioning_profile.mode").is("Auto") != Some(false)
        || context.cluster.at("ai_toolchain_operator_enabled").is_on() != Some(false)
        || !context.cluster.at("aci_connector_linux").is_absent()
        || context.lookup.has_raw("/managedclusters")
        || context.lookup.has_raw("/agentpools")
}
