//! Ranges that AKS refuses, and what keeps nodes from the API server or the internet.

use std::net::Ipv4Addr;

use ipnet::Ipv4Net;
use poolkeeper_model::aks::{REFUSED, RouteFault};
use poolkeeper_model::pools::{Cluster, InputKind, Scale, overlap};
use poolkeeper_model::{Finding, Inventory, Label, Severity};

use super::each::each_cluster;

const RESERVED: [Ipv4Net; 3] = [
    Ipv4Net::new_assert(Ipv4Addr::new(169, 254, 0, 0), 16),
    Ipv4Net::new_assert(Ipv4Addr::new(172, 30, 0, 0), 15),
    Ipv4Net::new_assert(Ipv4Addr::new(192, 0, 2, 0), 24),
];

/// The neutral rule compares the ranges that are written. This one takes those that AKS fills in.
pub(super) fn ranges_overlap(inventory: &Inventory) -> Vec<Finding> {
    each_cluster(inventory, |cluster, aks| {
        aks.default_ranges.iter().filter_map(|range| {
            let own = cluster.ranges.iter();
            let own = own.map(|other| (format!("its {} range", other.purpose.name()), &other.cidr));
            let others = range.neighbours.iter();
            let others = others.map(|cidr| ("a subnet of its virtual network".to_owned(), cidr));
            let (other_name, other) =
                own.chain(others).find(|(_, cidr)| overlap(cidr.value, range.cidr))?;
            let cidr = range.cidr;
            let (name, settings) = match range.is_for_services {
                true => ("Service", "`service_cidr` and `dns_service_ip`"),
                false => ("pod", "`pod_cidr`"),
            };
            let message =
                format!("the default {name} range of {} overlaps {other_name}", cluster.name);
            let place = Label::new(range.span, format!("no {name} range is set, so it is {cidr}"));
            let finding = Finding::new(Severity::Error, message, place, REFUSED)
                .see(other.labels(format!("{} overlaps {cidr}", other.value)))
                .cure(format!("Set {settings} in `network_profile`, outside the virtual network."));
            Some(finding)
        })
    })
}

pub(super) fn reserved_range(inventory: &Inventory) -> Vec<Finding> {
    each_cluster(inventory, |cluster, aks| {
        let ranges = aks.virtual_ranges.iter().filter(|_| cluster.input_kind == InputKind::Written);
        ranges.filter_map(|range| {
            let reserved = RESERVED.into_iter().find(|&own| overlap(own, range.value))?;
            let message = format!("a range of {} takes addresses that AKS reserves", cluster.name);
            let label = format!("{} overlaps {reserved}", range.value);
            Some(Finding::at(Severity::Error, message, (range, label), REFUSED))
        })
    })
}

pub(super) fn no_egress(inventory: &Inventory) -> Vec<Finding> {
    each_cluster(inventory, |cluster, aks| {
        aks.route_faults.iter().map(|fault| {
            let need = match fault {
                RouteFault::NoGateway { .. } => "a NAT gateway",
                _ => "a route table whose route for 0.0.0.0/0 goes to a firewall (`VirtualAppliance`) \
                    or a gateway",
            };
            route_finding(cluster, fault)
                .cure(format!("Give the node subnet {need}, or choose another `outbound_type`."))
        })
    })
}

fn route_finding(cluster: &Cluster, fault: &RouteFault) -> Finding {
    let routing = |&span| Label::new(span, "the nodes depend on your own default route");
    let name = &cluster.name;
    match fault {
        RouteFault::NoTable { outbound_type, subnet } => {
            let message = format!("a node subnet of {name} has no route table");
            let why = "AKS refuses the nodes with ExistingRouteTableNotAssociatedWithSubnet, unless \
                a table is associated elsewhere.";
            Finding::new(Severity::Warning, message, routing(outbound_type), why)
                .see([Label::new(*subnet, "no route table serves these nodes")])
        }
        RouteFault::NoGateway { outbound_type, subnet } => {
            let message = format!("a node subnet of {name} has no NAT gateway");
            let place = Label::new(*outbound_type, "the nodes depend on your own gateway");
            let why = "AKS refuses the nodes with SubnetNotAssociatedWithNATGateway, unless a \
                gateway is associated elsewhere.";
            Finding::new(Severity::Warning, message, place, why)
                .see([Label::new(*subnet, "no gateway serves these nodes")])
        }
        RouteFault::NoDefaultRoute { outbound_type, table } => {
            let message = format!("the route table of {name} has no default route");
            let place = Label::new(*table, "no route for 0.0.0.0/0, and none by BGP");
            let why = "The nodes have no way out, unless the route is added elsewhere.";
            Finding::new(Severity::Warning, message, place, why).see([routing(outbound_type)])
        }
        RouteFault::WrongNextHop { outbound_type, next_hop } => {
            let message = format!("the default route of {name} goes to {}", next_hop.value);
            let is_certain = next_hop.value.eq_ignore_ascii_case("Internet")
                && cluster.input_kind != InputKind::Live;
            let why = "The nodes have no way out, and AKS refuses new ones with RouteTableInvalidNextHop.";
            let place = (next_hop, "neither an appliance nor a gateway");
            Finding::at(Severity::error_if(is_certain), message, place, why)
                .see([routing(outbound_type)])
        }
    }
}

pub(super) fn outbound_ports_exhausted(inventory: &Inventory) -> Vec<Finding> {
    each_cluster(inventory, |cluster, aks| {
        let ports = aks.outbound_ports.as_ref()?;
        let at = |scale| cluster.pools.iter().map(|pool| pool.nodes_at(scale)).sum::<i64>();
        let surge = cluster.pools.iter().map(|pool| pool.size.surge.nodes).max().unwrap_or(0);
        let needs = [
            (at(Scale::Min), "starts with", cluster.input_kind != InputKind::Live),
            (at(Scale::Max), "may grow to", false),
            (at(Scale::Min) + surge, "is upgraded with", false),
        ];
        let (nodes, verb, is_certain) =
            needs.into_iter().find(|&(nodes, ..)| nodes > ports.nodes)?;
        let message = format!(
            "{} {verb} {nodes} nodes, and has outbound ports for {}",
            cluster.name, ports.nodes
        );
        let label = format!(
            "each node takes {} of {} × 64000 ports",
            ports.per_node.value, ports.addresses
        );
        let why = "AKS refuses the nodes past that with InvalidLoadBalancerProfileAllocatedOutboundPorts.";
        Some(Finding::at(Severity::error_if(is_certain), message, (&ports.per_node, label), why))
    })
}

pub(super) fn egress_denied(inventory: &Inventory) -> Vec<Finding> {
    each_cluster(inventory, |cluster, aks| {
        aks.egress_denials.iter().map(|denial| {
            let message =
                format!("a security rule keeps the nodes of {} from the internet", cluster.name);
            let place =
                Label::new(denial.rule, "denies outbound TCP 443, and no earlier rule allows it");
            let why = "New nodes cannot download what they need, and fail with \
                VMExtensionError_OutboundConnFail, unless a rule is added elsewhere.";
            Finding::new(Severity::Warning, message, place, why)
                .see([Label::new(denial.association, "the group applies to the node subnet")])
        })
    })
}

pub(super) fn api_unreachable(inventory: &Inventory) -> Vec<Finding> {
    each_cluster(inventory, |cluster, aks| {
        aks.unlisted_addresses.iter().map(|unlisted| {
            let Label { span, text: address } = &unlisted.address;
            let message = format!("the authorized ranges of {} leave out {address}", cluster.name);
            let why = "The API server drops what its own nodes send, and they fail with \
                VMExtensionError_K8SAPIServerConnFail, unless one of these ranges holds the address.";
            Finding::at(Severity::Warning, message, (&unlisted.ranges, "only these may connect"), why)
                .see([Label::new(*span, "the nodes connect from here")])
                .cure("Add that address to `authorized_ip_ranges`, by a reference to its resource.")
        })
    })
}

pub(super) fn api_dns_failure(inventory: &Inventory) -> Vec<Finding> {
    each_cluster(inventory, |cluster, aks| {
        let zone = aks.unlinked_zone.as_ref()?;
        let message = format!("the DNS servers of {} cannot see its private zone", cluster.name);
        let why = "The zone is linked only to the cluster's own network, so nodes fail with \
            VMExtensionError_K8SAPIServerDNSLookupFail, unless a link is made elsewhere.";
        let place = (&zone.servers, "outside the cluster's network");
        let finding = Finding::at(Severity::Warning, message, place, why)
            .see([Label::new(zone.private_cluster, "the API server's name is in a private zone")])
            .see(zone.own_zone.map(|span| Label::new(span, "not linked to the servers' network")));
        Some(finding.cure(
            "Link a zone of your own to the network of the DNS servers before the cluster is made, \
            and name it in `private_dns_zone_id`.",
        ))
    })
}
