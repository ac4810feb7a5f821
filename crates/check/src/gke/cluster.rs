//! Each cluster, with the pools that belong to it.

use std::rc::Rc;

use poolkeeper_model::gke::{self, Provisioning, ResourceLimit};
use poolkeeper_model::pools::{Cluster, ClusterDetails, InputKind, Pool, PoolKind};
use poolkeeper_model::{Inventory, Unchecked};

use super::addresses::Addresses;
use super::context::ClusterContext;
use super::grants::Grants;
use super::profile::{MAX_MINORS_BEHIND, PROFILE};
use super::schema::{CLUSTER, NODE_POOL, Resolve};
use super::spec::PoolSpec;
use super::{naming, network, pool};
use crate::resources::{Field, Item, Resource, ResourceGraph, differ, only};

const DEFAULT_POOL: &str = "default-pool";
/// The limit on clusters, and on separate pools. Judging them takes the square of their number.
const MAX_JUDGED: usize = 2_000;

pub(crate) fn read(graph: &ResourceGraph, inventory: &mut Inventory) {
    let grants = Grants::of(graph);
    for kind in [CLUSTER, NODE_POOL] {
        let mut left_out = graph.all(kind).skip(MAX_JUDGED);
        inventory.unchecked.extend(left_out.next().map(|first| {
            let count = left_out.count() + 1;
            let message = format!(
                "resources of type {kind} exceed the limit of {MAX_JUDGED}, and {count} were not \
                checked"
            );
            Unchecked::new(
                first.body.span,
                message,
                "Split the configuration into several root modules.",
            )
        }));
    }
    let more_pools = graph.all(NODE_POOL).skip(MAX_JUDGED).count();
    let pools = graph.all(NODE_POOL).take(MAX_JUDGED);
    let pools = Vec::from_iter(pools.map(|pool| (pool, owner_of(pool, graph))));
    for resource in graph.all(CLUSTER).take(MAX_JUDGED) {
        let own =
            pools.iter().filter(|(_, owner)| owner.is_some_and(|owner| owner.id == resource.id));
        let own = Vec::from_iter(own.map(|&(pool, _)| pool));
        let may_be_own = |(pool, owner): &(&Resource, Option<&Resource>)| {
            owner.is_none() && graph.names(pool.at("cluster"), resource) != Some(false)
        };
        let mut cluster = cluster(&ClusterContext::of(resource, graph), &own, &grants);
        cluster.has_unseen_pools |= more_pools > 0 || pools.iter().any(may_be_own);
        inventory.clusters.push(Rc::new(cluster));
    }
    let lone = pools.iter().filter(|(_, owner)| owner.is_none());
    inventory
        .lone_pools
        .extend(lone.map(|(pool, _)| pool::read(&PoolSpec::separate(pool), None, &grants)));
}

fn owner_of<'g>(pool: &Resource, graph: &'g ResourceGraph) -> Option<&'g Resource> {
    let is_named = |cluster: &&Resource| {
        graph.names(pool.at("cluster"), cluster) == Some(true)
            && !differ(pool.at("location").known(), cluster.at("location").known())
    };
    only(graph.all(CLUSTER).filter(is_named))
}

fn cluster(context: &ClusterContext, separate: &[&Resource], grants: &Grants) -> Cluster {
    let resource = context.cluster;
    let is_autopilot = resource.at("enable_autopilot").is_on();
    let provisioning = provisioning(resource).filter(|_| is_autopilot == Some(false));
    let mut specs = Vec::new();
    match is_autopilot {
        Some(true) => specs.push(PoolSpec::automatic(resource, PoolKind::FullyManaged)),
        Some(false) => specs.extend(built_in(context, separate, provisioning.is_some())),
        None => {}
    }
    specs.extend(separate.iter().map(|pool| PoolSpec::separate(pool)));
    if provisioning.is_some() {
        specs.push(PoolSpec::automatic(resource, PoolKind::AutoProvisioned));
    }
    let mut addresses = Addresses::of(context);
    let mut pools = Vec::from_iter(specs.iter().map(|spec| {
        let mut pool = pool::read(spec, Some(context), grants);
        pool.addresses = addresses.add_pool(spec, &pool.max_pods);
        pool
    }));
    drop_repeated_deprecations(&mut pools);
    let lists_its_pools =
        resource.input_kind != InputKind::Written && !resource.at("node_pool").is_absent();
    let has_unseen_pools = !(context.graph.is_complete || lists_its_pools)
        || is_autopilot.is_none()
        || resource.at("node_pool").all().is_none()
        || resource.at("remove_default_node_pool").is_on().is_none()
        || resource.at("cluster_autoscaling.enabled").is_on().is_none()
        || pools.iter().any(|pool| !pool.is_certain)
        || pools.iter().all(|pool| pool.kind == PoolKind::Temporary);
    let has_dataplane_v2 = match is_autopilot {
        Some(false) => resource.at("datapath_provider").is("ADVANCED_DATAPATH"),
        other => other,
    };
    let has_calico = resource.at("network_policy.enabled").is_on();
    let details = gke::Cluster {
        name: naming::name(Field::Present(&resource.body)),
        zones: ["node_locations", "cluster_autoscaling.auto_provisioning_locations"]
            .map(|list| naming::zones(resource.at(list)))
            .concat(),
        resource_labels: resource.at("resource_labels").entries(),
        network: network::read(context),
        workload_pool: context.workload_pool(),
        has_dataplane_v2,
        enforces_network_policies: match (has_dataplane_v2, has_calico) {
            (Some(true), _) | (_, Some(true)) => Some(true),
            (v2, calico) => v2.and(calico),
        },
        sends_logs: sends(resource, "logging"),
        sends_metrics: sends(resource, "monitoring"),
        provisioning,
        repositories: grants.repositories(),
    };
    Cluster {
        name: resource.name.clone(),
        span: resource.body.span,
        profile: &PROFILE,
        input_kind: resource.input_kind,
        location: resource.at("location").string(),
        version: context.version(),
        max_minors_behind: MAX_MINORS_BEHIND,
        ranges: addresses.ranges(&details.network),
        address_spaces: addresses.spaces(),
        pools,
        has_unseen_pools,
        bound_accounts: grants.bound_accounts(),
        details: ClusterDetails::Gke(details),
    }
}

/// A module shapes its default pool like the first of the user's. One finding is enough, unless
/// the default pool keeps nodes.
fn drop_repeated_deprecations(pools: &mut [Pool]) {
    let [first, others @ ..] = pools else { return };
    let is_repeated = |span| {
        others.iter().flat_map(|pool| &pool.deprecations).any(|other| other.feature.span == span)
    };
    if first.kind == PoolKind::Temporary || first.size.is_known && first.size.max.total == 0 {
        first.deprecations.retain(|own| !is_repeated(own.feature.span));
    }
}

/// The default pool, or the inline ones. A cluster that exists lists every pool that it has.
fn built_in<'g>(
    context: &ClusterContext<'g>,
    separate: &[&Resource],
    provisions: bool,
) -> Vec<PoolSpec<'g>> {
    let cluster = context.cluster;
    let exists = cluster.input_kind != InputKind::Written;
    let keeps_default = exists || cluster.at("remove_default_node_pool").is_on() == Some(false);
    let default_kind = if keeps_default { PoolKind::Declared } else { PoolKind::Temporary };
    let inline = cluster.at("node_pool");
    if inline.is_absent() && !exists {
        return vec![PoolSpec::default_pool(cluster, default_kind)];
    }
    let deleted = context.graph.destroyed.iter().map(|(old, _)| old).filter(|old| {
        old.kind == NODE_POOL && context.graph.names(old.at("cluster"), cluster) == Some(true)
    });
    let elsewhere = separate.iter().copied().chain(deleted).filter(|_| exists);
    let elsewhere = Vec::from_iter(elsewhere.filter_map(|pool| pool.at("name").known()));
    let spec = |block: &'g Item| {
        let name = block.at("name").known().unwrap_or_default();
        // The state does not have the flag, but only auto-provisioning may use this prefix.
        let is_provisioned = block.at("autoscaling.autoprovisioned").is_on() == Some(true)
            || exists && provisions && name.starts_with("nap-");
        let kind = match name {
            _ if elsewhere.contains(&name) => return None,
            _ if is_provisioned => PoolKind::Provisioned,
            DEFAULT_POOL => default_kind,
            _ => PoolKind::Declared,
        };
        Some(PoolSpec::inline(cluster, block, kind))
    };
    inline.each().iter().filter_map(spec).collect()
}

fn provisioning(cluster: &Resource) -> Option<Provisioning> {
    let autoscaling = cluster.at("cluster_autoscaling");
    let limit = |block: &Item| {
        Some(ResourceLimit {
            resource: block.at("resource_type").known()?.to_owned(),
            minimum: block.at("minimum").parsed(),
            maximum: block.at("maximum").parsed(),
        })
    };
    let needs_limits = autoscaling.at("default_compute_class_enabled").is_on() == Some(false);
    let limits = autoscaling.at("resource_limits").all().filter(|_| needs_limits);
    Some(Provisioning {
        span: autoscaling.at("enabled").parsed().switched_on()?,
        limits: limits.and_then(|blocks| blocks.iter().map(limit).collect()),
    })
}

/// Whether the cluster sends `logging` or `monitoring` data. Each is on unless it is turned off.
fn sends(cluster: &Resource, what: &str) -> Option<bool> {
    let config = cluster.at(&format!("{what}_config"));
    let written = config.block().item().and_then(|block| block.fields()?.get("enable_components"));
    let lists_none = written.is_some() && config.at("enable_components").is_absent();
    Some(!lists_none && !cluster.at(&format!("{what}_service")).is("none")?)
}
