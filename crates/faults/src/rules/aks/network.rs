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
            let own =
                own.map(|other| (format!("its {} IP range", other.purpose.name()), &other.cidr));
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
                format!("the default {name} IP range of {} overlaps {other_name}", cluster.name);
            let place = Label::new(
                range.span,
                format!("no {name} IP range is set, so the default is {cidr}"),
            );
            let finding = Finding::new(Severity::Error, message, place, REFUSED)
                .see(other.labels(format!("{} overlaps {cidr}", other.value)))
                .cure(format!(
                    "Set {settings} in `network_profile`, using addresses outside the virtual \
                    network."
                ));
            Some(finding)
        })
    })
}

pub(super) fn reserved_range(inventory: &Inventory) -> Vec<Finding> {
    each_cluster(inventory, |cluster, aks| {
        let ranges = aks.virtual_ranges.iter().filter(|_| cluster.input_kind == InputKind::Written);
        ranges.filter_map(|range| {
            let reserved = RESERVED.into_iter().find(|&own| overlap(own, range.value))?;
            let message =
                format!("an IP range of {} includes addresses that AKS reserves", cluster.name);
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
    let routing =
        |&span| Label::new(span, "with this outbound type, you must provide the default route");
    let name = &cluster.name;
    match fault {
        RouteFault::NoTable { outbound_type, subnet } => {
            let message = format!("a node subnet of {name} has no route table");
            let why = "AKS rejects the nodes with ExistingRouteTableNotAssociatedWithSubnet, \
                unless a route table is associated with the subnet elsewhere.";
            Finding::new(Severity::Warning, message, routing(outbound_type), why)
                .see([Label::new(*subnet, "no route table is associated with this subnet")])
        }
        RouteFault::NoGateway { outbound_type, subnet } => {
            let message = format!("a node subnet of {name} has no NAT gateway");
            let place = Label::new(
                *outbound_type,
                "with this outbound type, you must provide the NAT gateway",
            );
            let why = "AKS rejects the nodes with SubnetNotAssociatedWithNATGateway, unless a NAT \
                gateway is associated with the subnet elsewhere.";
            Finding::new(Severity::Warning, message, place, why)
                .see([Label::new(*subnet, "no NAT gateway is associated with this subnet")])
        }
        RouteFault::NoDefaultRoute { outbound_type, table } => {
            let message = format!("the route table of {name} has no default route");
            let place = Label::new(*table, "no route for 0.0.0.0/0, and no routes from BGP");
            let why = "The nodes have no outbound access, unless the route is added elsewhere.";
            Finding::new(Severity::Warning, message, place, why).see([routing(outbound_type)])
        }
        RouteFault::WrongNextHop { outbound_type, next_hop } => {
            let message = format!("the default route of {name} goes to {}", next_hop.value);
            let is_certain = next_hop.value.eq_ignore_ascii_case("Internet")
                && cluster.input_kind != InputKind::Live;
            let why = "The nodes have no outbound access, and AKS rejects new nodes with \
                RouteTableInvalidNextHop.";
            let place = (next_hop, "must be a virtual appliance or a gateway");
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
            (at(Scale::Max), "can grow to", false),
            (at(Scale::Min) + surge, "grows during an upgrade to", false),
        ];
        let (nodes, verb, is_certain) =
            needs.into_iter().find(|&(nodes, ..)| nodes > ports.nodes)?;
        let message = format!(
            "{} {verb} {nodes} nodes, but has outbound ports for only {}",
            cluster.name, ports.nodes
        );
        let label = format!(
            "each node uses {} of the {} × 64000 ports",
            ports.per_node.value, ports.addresses
        );
        let why = "AKS rejects the additional nodes with \
            InvalidLoadBalancerProfileAllocatedOutboundPorts.";
        Some(Finding::at(Severity::error_if(is_certain), message, (&ports.per_node, label), why))
    })
}

pub(super) fn egress_denied(inventory: &Inventory) -> Vec<Finding> {
    each_cluster(inventory, |cluster, aks| {
        aks.egress_denials.iter().map(|denial| {
            let message = format!(
                "a security rule blocks the nodes of {} from reaching the internet",
                cluster.name
            );
            let place =
                Label::new(denial.rule, "denies outbound TCP 443, and no earlier rule allows it");
            let why = "New nodes cannot download what they need, and fail with \
                VMExtensionError_OutboundConnFail, unless an allow rule is added elsewhere.";
            Finding::new(Severity::Warning, message, place, why).see([Label::new(
                denial.association,
                "the network security group applies to the node subnet",
            )])
        })
    })
}

pub(super) fn api_unreachable(inventory: &Inventory) -> Vec<Finding> {
    each_cluster(inventory, |cluster, aks| {
        aks.unlisted_addresses.iter().map(|unlisted| {
            let Label { span, text: address } = &unlisted.address;
            let message =
                format!("the authorized IP ranges of {} do not include {address}", cluster.name);
            let why = "The API server drops traffic from its own nodes, and they fail with \
                VMExtensionError_K8SAPIServerConnFail, unless one of these IP ranges contains the \
                address.";
            Finding::at(
                Severity::Warning,
                message,
                (&unlisted.ranges, "only these IP ranges are allowed to connect"),
                why,
            )
            .see([Label::new(*span, "the nodes connect from this address")])
            .cure("Add that address to `authorized_ip_ranges`, as a reference to its resource.")
        })
    })
}

pub(super) fn api_dns_failure(inventory: &Inventory) -> Vec<Finding> {
    each_cluster(inventory, |cluster, aks| {
        let zone = aks.unlinked_zone.as_ref()?;
        let message = format!(
            "the DNS servers of {} cannot resolve names in its private DNS zone",
            cluster.name
        );
        let why = "The zone is linked only to the cluster's own virtual network, so nodes fail \
            with VMExtensionError_K8SAPIServerDNSLookupFail, unless a link is created elsewhere.";
        let place = (&zone.servers, "outside the cluster's virtual network");
        let finding = Finding::at(Severity::Warning, message, place, why)
            .see([Label::new(
                zone.private_cluster,
                "the API server's name is in a private DNS zone",
            )])
            .see(zone.own_zone.map(|span| {
                Label::new(span, "not linked to the virtual network of the DNS servers")
            }));
        Some(finding.cure(
            "Before you create the cluster, link your own private DNS zone to the virtual network \
            of the DNS servers, and set `private_dns_zone_id` to that zone.",
        ))
    })
}
