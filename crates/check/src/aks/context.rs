//! A cluster's resource and its pools, among the resources around them.

use std::collections::HashSet;

use ipnet::Ipv4Net;
use poolkeeper_model::k8s::Release;
use poolkeeper_model::pools::InputKind;
use poolkeeper_model::{Given, Setting};

use super::lookup::Lookup;
use super::schema::{NETWORK, SUBNET};
use crate::resources::{Field, Item, Resource};

pub(super) struct ClusterContext<'a, 'g> {
    pub lookup: &'a Lookup<'g>,
    pub cluster: &'g Resource,
    pub pools: Vec<PoolSpec<'g>>,
}

/// A `default_node_pool` block or a pool's resource. Both have the same arguments.
#[derive(Clone, Copy)]
pub(super) struct PoolSpec<'g> {
    /// The resource that declares the pool.
    pub resource: &'g Resource,
    pub body: &'g Item,
    pub is_default: bool,
}

impl<'g> PoolSpec<'g> {
    pub fn separate(resource: &'g Resource) -> PoolSpec<'g> {
        PoolSpec { resource, body: &resource.body, is_default: false }
    }

    pub fn at(&self, path: &str) -> Field<'g> {
        self.body.at(path)
    }
}

impl<'g> ClusterContext<'_, 'g> {
    pub fn is_live(&self) -> bool {
        self.cluster.input_kind == InputKind::Live
    }

    pub fn network_profile(&self, name: &str) -> Field<'g> {
        self.cluster.at("network_profile").at(name)
    }

    pub fn version(&self) -> Setting<Release> {
        self.cluster.at("kubernetes_version").release()
    }

    /// A pool that names no subnet goes into that of the default pool.
    pub fn subnet_of(&self, pool: &PoolSpec<'g>) -> Field<'g> {
        pool.at("vnet_subnet_id").or(self.cluster.at("default_node_pool.vnet_subnet_id"))
    }

    /// The declared subnets that nodes are in, each once.
    pub fn node_subnets(&self) -> Vec<&'g Resource> {
        let mut seen = HashSet::new();
        let subnets =
            self.pools.iter().filter_map(|pool| self.lookup.find(SUBNET, self.subnet_of(pool)));
        subnets.filter(|subnet| seen.insert(subnet.id)).collect()
    }

    pub fn network_of(&self, subnet: &Resource) -> Option<&'g Resource> {
        self.lookup.parent(subnet, "virtual_network_name", NETWORK)
    }

    /// The cluster's virtual network, if that is declared.
    pub fn network(&self) -> Option<&'g Resource> {
        self.node_subnets().into_iter().find_map(|subnet| self.network_of(subnet))
    }

    /// Whether nodes reach the API server at an address in their own network, with no name.
    pub fn has_network_integration(&self) -> Option<bool> {
        let profile = self.cluster.at("api_server_access_profile");
        profile
            .at("virtual_network_integration_enabled")
            .or(profile.at("vnet_integration_enabled"))
            .is_on()
    }
}

/// The IPv4 ranges of a list, or `None` unless all are known.
pub(super) fn ipv4_ranges(list: Field) -> Option<Vec<Given<Ipv4Net>>> {
    let whole = list.item()?;
    let elements = if whole.known().is_some() { std::slice::from_ref(whole) } else { list.all()? };
    let ipv4 = elements.iter().filter(|item| item.known().is_none_or(|text| !text.contains(':')));
    let range = |item: &Item| {
        let origin = item.origin.or(whole.origin);
        Some(Given { value: item.known()?.parse().ok()?, span: whole.span, origin })
    };
    ipv4.map(range).collect()
}

/// The ranges of a subnet's resource or block. Before azurerm 4, a block had only one.
pub(super) fn subnet_ranges(subnet: &Item) -> Option<Vec<Given<Ipv4Net>>> {
    ipv4_ranges(subnet.at("address_prefixes").or(subnet.at("address_prefix")))
}
