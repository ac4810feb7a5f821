//! Whether the API server's authorized ranges hold the addresses that nodes connect from.

use std::collections::BTreeMap;
use std::net::Ipv4Addr;

use ipnet::Ipv4Net;
use poolkeeper_model::Label;
use poolkeeper_model::aks::Unlisted;

use super::context::{ClusterContext, subnet_ranges};
use super::lookup::Lookup;
use super::routes::{self, USER_NAT, USER_ROUTING};
use super::schema::{
    FIREWALL, NAT, NAT_ADDRESS, NAT_PREFIX, PUBLIC_ADDRESS, PUBLIC_PREFIX, SUBNET, SUBNET_NAT,
};
use crate::resources::{Item, Resource, only};

/// AKS lists the addresses of a load balancer by itself.
pub(super) fn unlisted(context: &ClusterContext) -> Vec<Unlisted> {
    let (cluster, lookup) = (context.cluster, context.lookup);
    let ranges = cluster
        .at("api_server_access_profile.authorized_ip_ranges")
        .or(cluster.at("api_server_authorized_ip_ranges"));
    let is_public = cluster.at("private_cluster_enabled").is_on() == Some(false)
        && context.has_network_integration() == Some(false)
        && cluster.at("http_proxy_config").is_absent();
    let (Some(list), Some(elements), true) = (ranges.item(), ranges.all(), is_public) else {
        return Vec::new();
    };
    let outbound = context.network_profile("outbound_type");
    let sources = context.node_subnets().into_iter().flat_map(|subnet| match outbound.known() {
        Some(USER_NAT) => nat_addresses(subnet, lookup),
        Some(USER_ROUTING) => firewall_addresses(subnet, lookup).unwrap_or_default(),
        _ => Vec::new(),
    });
    let sources = BTreeMap::from_iter(sources.map(|source| (source.id, source)));
    let missing = sources.into_values().filter(|source| {
        elements.iter().all(|element| covers(element, source, lookup) == Some(false))
    });
    let unlisted = |source: &Resource| Unlisted {
        ranges: list.given(()),
        address: Label::new(source.body.span, &source.name),
    };
    missing.map(unlisted).collect()
}

/// The public addresses and prefixes of a subnet's NAT gateway.
fn nat_addresses<'g>(subnet: &Resource, lookup: &Lookup<'g>) -> Vec<&'g Resource> {
    let association = lookup.child(SUBNET_NAT, subnet);
    let Some(nat) = association.and_then(|own| lookup.find(NAT, own.at("nat_gateway_id"))) else {
        return Vec::new();
    };
    let kinds = [
        (NAT_ADDRESS, "public_ip_address_id", PUBLIC_ADDRESS),
        (NAT_PREFIX, "public_ip_prefix_id", PUBLIC_PREFIX),
    ];
    let each = kinds.into_iter().flat_map(|(kind, argument, target)| {
        let associations = lookup.children(kind, nat).found.into_iter();
        associations.filter_map(move |own| lookup.find(target, own.at(argument)))
    });
    each.collect()
}

fn firewall_addresses<'g>(subnet: &Resource, lookup: &Lookup<'g>) -> Option<Vec<&'g Resource>> {
    let route = routes::default_route(routes::table_of(subnet, lookup)?, lookup)?;
    let firewall = firewall_at(route.at("next_hop_in_ip_address").item()?, lookup)?;
    // With forced tunnelling the firewall hands traffic on, and its own address is not the source.
    if !firewall.at("management_ip_configuration").is_absent() {
        return None;
    }
    // A NAT gateway on the firewall's subnet takes the place of the firewall's addresses.
    if !lookup.all(SUBNET_NAT).is_empty() {
        let own_subnet = firewall_subnet(firewall, lookup)?;
        if !lookup.children(SUBNET_NAT, own_subnet).found.is_empty() {
            return Some(nat_addresses(own_subnet, lookup));
        }
    }
    let blocks = firewall.at("ip_configuration").each().iter();
    Some(
        blocks
            .filter_map(|own| lookup.find(PUBLIC_ADDRESS, own.at("public_ip_address_id")))
            .collect(),
    )
}

/// The declared firewall that has a private address.
pub(super) fn firewall_at<'g>(address: &Item, lookup: &Lookup<'g>) -> Option<&'g Resource> {
    let Some(text) = address.known() else {
        return lookup.any(address).filter(|linked| linked.kind == FIREWALL);
    };
    let address = text.parse::<Ipv4Addr>().ok()?;
    only(lookup.all(FIREWALL).iter().copied().filter(|firewall| {
        let ranges = firewall_subnet(firewall, lookup).and_then(|own| subnet_ranges(&own.body));
        ranges.into_iter().flatten().any(|range| range.value.contains(&address))
    }))
}

pub(super) fn firewall_subnet<'g>(
    firewall: &Resource,
    lookup: &Lookup<'g>,
) -> Option<&'g Resource> {
    let mut blocks = firewall.at("ip_configuration").each().iter();
    blocks.find_map(|block| lookup.find(SUBNET, block.at("subnet_id")))
}

/// Whether one authorized range holds a public address or prefix.
fn covers(range: &Item, source: &Resource, lookup: &Lookup) -> Option<bool> {
    let parse =
        |text: &str| text.parse().ok().or_else(|| Ipv4Net::new(text.parse().ok()?, 32).ok());
    let Some(written) = range.known() else {
        let linked = &lookup.graph.resources[only(range.links.iter().copied())?];
        let is_another = linked.kind == PUBLIC_ADDRESS && source.kind == PUBLIC_ADDRESS;
        return if linked.id == source.id { Some(true) } else { is_another.then_some(false) };
    };
    let written: Ipv4Net = parse(written)?;
    match source.at("ip_address").or(source.at("ip_prefix")).known() {
        Some(own) => Some(written.contains(&parse(own)?)),
        // An address from a prefix can be foreseen. Any other is chosen when it is made.
        None if !source.at("public_ip_prefix_id").is_absent() => None,
        None => (written.prefix_len() > 8).then_some(false),
    }
}
