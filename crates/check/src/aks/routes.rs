//! The way out of each node subnet, for a cluster that leaves its route or its NAT gateway to the user.

use poolkeeper_model::aks::RouteFault;
use poolkeeper_source::Span;

use super::context::ClusterContext;
use super::lookup::Lookup;
use super::schema::{ROUTE, ROUTE_TABLE, SUBNET_NAT, SUBNET_ROUTES};
use crate::resources::{Item, Resource};

pub(super) const USER_ROUTING: &str = "userDefinedRouting";
pub(super) const USER_NAT: &str = "userAssignedNATGateway";
const DEFAULT_PREFIX: &str = "0.0.0.0/0";

pub(super) fn faults(context: &ClusterContext) -> Vec<RouteFault> {
    let outbound = context.network_profile("outbound_type");
    let is_routed = outbound.is(USER_ROUTING) == Some(true);
    let Some(outbound) =
        outbound.item().filter(|_| is_routed || outbound.is(USER_NAT) == Some(true))
    else {
        return Vec::new();
    };
    let outbound_type = outbound.span;
    let lack = |subnet| match is_routed {
        true => RouteFault::NoTable { outbound_type, subnet },
        false => RouteFault::NoGateway { outbound_type, subnet },
    };
    let mut default_pools = context.pools.iter().filter(|pool| pool.is_default);
    if let Some(pool) = default_pools.find(|pool| pool.at("vnet_subnet_id").is_absent()) {
        return vec![lack(pool.body.span)];
    }
    let association = if is_routed { SUBNET_ROUTES } else { SUBNET_NAT };
    let fault = |subnet| match lacks(association, subnet, context) {
        true => Some(lack(subnet.body.span)),
        false => route_fault(context.lookup, subnet, outbound_type).filter(|_| is_routed),
    };
    context.node_subnets().into_iter().filter_map(fault).collect()
}

fn lacks(association: &'static str, subnet: &Resource, context: &ClusterContext) -> bool {
    let associations = context.lookup.children(association, subnet);
    // A cluster or a subnet that exists has had its way out from somewhere.
    let exists = context.is_live() || subnet.is_data;
    associations.found.is_empty()
        && associations.is_whole
        && !exists
        && !context.lookup.has_raw("/subnets")
}

fn route_fault(lookup: &Lookup, subnet: &Resource, outbound_type: Span) -> Option<RouteFault> {
    let table = table_of(subnet, lookup)?;
    if let Some(route) = default_route(table, lookup) {
        let next_hop = route.at("next_hop_type").string().given()?.clone();
        let is_wrong =
            ["Internet", "None"].iter().any(|hop| next_hop.value.eq_ignore_ascii_case(hop));
        return is_wrong.then_some(RouteFault::WrongNextHop { outbound_type, next_hop });
    }
    let routes = lookup.members(table, "route", ROUTE);
    let is_narrower = |route: &&Item| route.at("address_prefix").is(DEFAULT_PREFIX) == Some(false);
    // The switch was renamed and inverted in azurerm 4.
    let ignores_gateways = table.at("bgp_route_propagation_enabled").known() == Some("false")
        || table.at("disable_bgp_route_propagation").known() == Some("true");
    let is_missing = routes.is_whole && routes.found.iter().all(is_narrower);
    (is_missing && ignores_gateways && !lookup.has_raw("/routes"))
        .then_some(RouteFault::NoDefaultRoute { outbound_type, table: table.body.span })
}

pub(super) fn table_of<'g>(subnet: &Resource, lookup: &Lookup<'g>) -> Option<&'g Resource> {
    lookup.find(ROUTE_TABLE, lookup.child(SUBNET_ROUTES, subnet)?.at("route_table_id"))
}

pub(super) fn default_route<'g>(table: &'g Resource, lookup: &Lookup<'g>) -> Option<&'g Item> {
    let mut routes = lookup.members(table, "route", ROUTE).found.into_iter();
    routes.find(|route| route.at("address_prefix").known() == Some(DEFAULT_PREFIX))
}
