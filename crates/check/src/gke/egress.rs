//! Whether nodes with no public address have a way out. Each answer is `None` unless the input
//! declares the subnet or VPC itself, since NAT and routes are kept beside those.

use poolkeeper_model::Setting;
use poolkeeper_source::Span;

use super::context::ClusterContext;
use super::schema::{NAT, NETWORK, ROUTE, ROUTER, Resolve, SHARED_VPC_HOST};
use crate::resources::{Item, Resource, differ};

/// GKE turns Private Google Access on by itself, except in a Shared VPC or if Terraform sets it
/// off.
pub(super) fn google_access_off(context: &ClusterContext) -> Option<Span> {
    let subnet = context.subnet?;
    let is_shared = differ(subnet.at("project").known(), context.cluster.at("project").known())
        || context.graph.all(SHARED_VPC_HOST).next().is_some()
            && context.cluster.at("project").text() != subnet.at("project").text();
    match subnet.at("private_ip_google_access").parsed::<bool>() {
        Setting::Given(given) if !given.value => Some(given.span),
        Setting::Default(false, _) => Some(subnet.body.span),
        Setting::Omitted if is_shared => Some(subnet.body.span),
        _ => None,
    }
}

pub(super) fn without_nat(context: &ClusterContext) -> Option<Span> {
    let subnet = context.subnet.filter(|_| context.graph.is_complete)?;
    // A route to an appliance or a tunnel may lead out as well.
    let has_other_way = routes(context).any(|route| route.at("next_hop_gateway").is_absent());
    let has_nat = context.graph.all(NAT).any(|nat| may_serve(nat, subnet, context));
    (!has_other_way && !has_nat).then_some(subnet.body.span)
}

fn may_serve(nat: &Resource, subnet: &Resource, context: &ClusterContext) -> bool {
    let router = context.graph.find(ROUTER, nat.at("router"));
    let names_subnet = |entry: &Item| context.graph.names(entry.at("name"), subnet) != Some(false);
    let is_left_out = nat.at("source_subnetwork_ip_ranges_to_nat").is("LIST_OF_SUBNETWORKS")
        == Some(true)
        && nat.at("subnetwork").all().is_some_and(|listed| !listed.iter().any(names_subnet));
    nat.at("type").is("PRIVATE") != Some(true)
        && !differ(nat.at("region").known(), subnet.at("region").known())
        && router.is_none_or(|router| context.shares_network(router) != Some(false))
        && !is_left_out
}

pub(super) fn without_default_route(context: &ClusterContext) -> Option<Span> {
    let network =
        context.graph.find(NETWORK, context.subnet.unwrap_or(context.cluster).at("network"))?;
    let deleted = network.at("delete_default_routes_on_create").parsed().switched_on()?;
    let may_lead_to_google = |route: &Resource| {
        route
            .at("dest_range")
            .parsed::<ipnet::Ipv4Net>()
            .value()
            .is_none_or(|range| !range.addr().is_private())
    };
    // A router may learn a default route from a peer.
    let may_learn_one = context.graph.all(ROUTER).any(|router| !router.at("bgp").is_absent());
    (context.graph.is_complete && !may_learn_one && !routes(context).any(may_lead_to_google))
        .then_some(deleted)
}

fn routes<'g>(context: &ClusterContext<'g>) -> impl Iterator<Item = &'g Resource> {
    context.graph.all(ROUTE).filter(|route| context.shares_network(route) != Some(false))
}
