//! The default route of each node subnet, for a cluster with `userDefinedRouting`.

use poolkeeper_model::aks::RouteFault;
use poolkeeper_source::Span;

use super::context::ClusterContext;
use super::lookup::Lookup;
use super::schema::{ROUTE, ROUTE_TABLE, SUBNET_ROUTES};
use crate::resources::{Item, Resource};

pub(super) const USER_ROUTING: &str = "userDefinedRouting";
const DEFAULT_PREFIX: &str = "0.0.0.0/0";

pub(super) fn faults(context: &ClusterContext) -> Vec<RouteFault> {
    let outbound = context.network_profile("outbound_type");
    let Some(outbound) = outbound.item().filter(|_| outbound.is(USER_ROUTING) == Some(true)) else {
        return Vec::new();
    };
    let outbound_type = outbound.span;
    let mut default_pools = context.pools.iter().filter(|pool| pool.is_default);
    if let Some(pool) = default_pools.find(|pool| pool.at("vnet_subnet_id").is_absent()) {
        return vec![RouteFault::NoTable { outbound_type, subnet: pool.body.span }];
    }
    let subnets = context.node_subnets().into_iter();
    subnets.filter_map(|subnet| fault(context, subnet, outbound_type)).collect()
}

fn fault(context: &ClusterContext, subnet: &Resource, outbound_type: Span) -> Option<RouteFault> {
    let lookup = context.lookup;
    let associations = lookup.children(SUBNET_ROUTES, subnet);
    if associations.found.is_empty() {
        // A cluster or a subnet that exists has had its table from somewhere.
        let exists = context.is_live() || subnet.is_data;
        let is_missing = associations.is_whole && !exists && !lookup.has_raw("/subnets");
        return is_missing
            .then_some(RouteFault::NoTable { outbound_type, subnet: subnet.body.span });
    }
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
