//! Subnets, and the way out of each.

use std::collections::BTreeSet;

use poolkeeper_model::eks::{Exit, Subnet};

use super::account::{Account, Target, elements, is_opaque};
use super::schema::{ROUTE_TABLE, SUBNET, VPC};
use crate::resources::{Field, Item, Resource};

/// A node without a way to the internet needs an endpoint for each of these.
const NEEDED_ENDPOINTS: [&str; 4] = ["ec2", "ecr.api", "ecr.dkr", "s3"];

/// The subnets of a list that are declared in the input, and whether they are all of it.
pub(super) fn resolve<'g>(list: Field, account: &Account<'g>) -> (Vec<&'g Resource>, bool) {
    if let Some(unknown) = list.item().filter(|list| is_planned(list)) {
        let linked = linked_subnets(unknown, account);
        let is_sure = !linked.is_empty() && is_made_of(unknown);
        let is_all = is_sure && !unknown.references.iter().any(|own| own.starts_with("data."));
        return (if is_sure { linked } else { Vec::new() }, is_all);
    }
    let items = elements(list);
    let found =
        Vec::from_iter(items.iter().filter_map(|item| account.find(SUBNET, Field::Present(item))));
    let is_all = !found.is_empty() && found.len() == items.len();
    (found, is_all)
}

/// Whether a list is of subnets in the input, even if it cannot be told of which.
pub(super) fn are_declared(list: Field, account: &Account) -> bool {
    match list.item().filter(|list| is_planned(list)) {
        Some(unknown) => !linked_subnets(unknown, account).is_empty(),
        None => resolve(list, account).1,
    }
}

/// A plan does not show a list of new subnets, but says which ones its expression names.
fn is_planned(list: &Item) -> bool {
    list.text().is_some() && !list.references.is_empty()
}

fn linked_subnets<'g>(list: &Item, account: &Account<'g>) -> Vec<&'g Resource> {
    account.linked(list).filter(|own| own.kind == SUBNET && !own.is_data).collect()
}

/// An expression that names anything but subnets may choose among them.
fn is_made_of(list: &Item) -> bool {
    let subnets = list.references.iter().filter_map(|own| own.strip_prefix("aws_subnet."));
    let blocks = BTreeSet::from_iter(subnets.filter_map(|name| name.split(['.', '[']).next()));
    let is_direct = |own: &String| own.starts_with("aws_subnet.") || own.starts_with("module.");
    list.references.iter().all(is_direct)
        || blocks.len() == 1 && !list.references.iter().any(|own| is_opaque(own))
}

pub(super) fn read(subnet: &Resource, account: &Account) -> Subnet {
    let public_ips = subnet.at("map_public_ip_on_launch");
    let is_unwritten = public_ips.item().is_none_or(|switch| switch.is_from_module);
    // The VPC module's switch is only for its public subnets.
    let is_editable = is_unwritten && (!subnet.body.is_from_module || !public_ips.is_absent());
    Subnet {
        name: subnet.name.clone(),
        span: subnet.body.span,
        exit: exit(subnet, account),
        assigns_public_ips: public_ips.is_on(),
        editable: is_editable
            .then_some(subnet.body.span)
            .map(|span| subnet.body.origin.unwrap_or(span)),
        missing_endpoints: missing_endpoints(subnet, account),
    }
}

/// Where a default route leads, with its NAT gateway if that is in the input.
type Route<'g> = (Exit, Option<&'g Resource>);

fn exit(subnet: &Resource, account: &Account) -> Option<Exit> {
    let (exit, gateway) = default_route(subnet, account)?;
    let is_isolated = |gateway: &Resource| {
        let home = account.find(SUBNET, gateway.at("subnet_id"));
        home.and_then(|home| default_route(home, account)).is_some_and(|(exit, next)| {
            exit == Exit::Nowhere || next.is_some_and(|next| next.id == gateway.id)
        })
    };
    Some(if gateway.is_some_and(is_isolated) { Exit::IsolatedNat } else { exit })
}

fn default_route<'g>(subnet: &Resource, account: &Account<'g>) -> Option<Route<'g>> {
    let is_hidden = || account.may_hide(&["route_table", "nat_", "transit"]);
    let (associations, is_all) =
        account.referring(("aws_route_table_association", "subnet_id", SUBNET), subnet);
    let Some(association) = associations.first() else {
        // The main route table of a new VPC has no default route.
        account.find_from(subnet, VPC, subnet.at("vpc_id"))?;
        let may_be_main =
            |route: &Resource| account.find(ROUTE_TABLE, route.at("route_table_id")).is_none();
        let is_changed = ["aws_default_route_table", "aws_main_route_table_association"]
            .iter()
            .any(|kind| account.all(kind).next().is_some())
            || account.all("aws_route").any(may_be_main);
        return (is_all && !is_changed && !is_hidden()).then_some((Exit::Nowhere, None));
    };
    let table = account
        .find(ROUTE_TABLE, association.at("route_table_id"))
        .filter(|_| associations.len() == 1)?;
    let (separate, is_all) = account.referring(("aws_route", "route_table_id", ROUTE_TABLE), table);
    let inline = elements(table.at("route")).iter().map(|route| (route, route.is_certain));
    let routes = inline.chain(separate.iter().map(|route| (&route.body, route.is_certain)));
    let mut is_open = !is_all
        || !table.at("propagating_vgws").is_absent()
        || table.ignored_changes.iter().any(|name| name == "route");
    for (route, is_certain) in routes {
        let destination = route.at("destination_cidr_block").or(route.at("cidr_block"));
        match destination.known().and_then(|cidr| cidr.parse::<ipnet::Ipv4Net>().ok()) {
            Some(net) if net.prefix_len() == 0 => {
                return target(route, table, account).filter(|_| is_certain);
            }
            Some(net) if net.prefix_len() >= 8 => {}
            _ => is_open = true,
        }
    }
    (!is_open && !is_hidden()).then_some((Exit::Nowhere, None))
}

/// `None` for a transit gateway or an appliance, which may lead anywhere.
fn target<'g>(route: &Item, table: &Resource, account: &Account<'g>) -> Option<Route<'g>> {
    let gateway = route.at("nat_gateway_id").or(route.at("gateway_id")).item()?;
    // A plan has the references of a table's own routes only for all of them together.
    let is_bare = gateway.links.is_empty() && gateway.known().is_none();
    let gateway = table
        .at("route")
        .item()
        .filter(|routes| is_bare && routes.links.len() == 1)
        .unwrap_or(gateway);
    let nat = account.find("aws_nat_gateway", Field::Present(gateway));
    if nat.is_some() || !route.at("nat_gateway_id").is_absent() {
        return Some((Exit::Nat, nat));
    }
    let is_declared = matches!(account.target("aws_internet_gateway", gateway), Target::Found(_));
    (is_declared || gateway.known()?.starts_with("igw-")).then_some((Exit::InternetGateway, None))
}

fn missing_endpoints(subnet: &Resource, account: &Account) -> Option<Vec<&'static str>> {
    let vpc = account
        .find_from(subnet, VPC, subnet.at("vpc_id"))
        .filter(|_| !account.may_hide(&["vpc-endpoints"]))?;
    let endpoints = account.all_referring(("aws_vpc_endpoint", "vpc_id", VPC), vpc)?;
    let service = |endpoint: &&Resource| {
        Some(endpoint.at("service_name").text()?.known_end().to_owned())
            .filter(|end| !end.is_empty())
    };
    let services = endpoints.iter().map(service).collect::<Option<Vec<_>>>()?;
    let is_missing =
        |needed: &&str| !services.iter().any(|service| service.ends_with(&format!(".{needed}")));
    Some(NEEDED_ENDPOINTS.into_iter().filter(is_missing).collect())
}
