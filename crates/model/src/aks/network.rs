//! How a cluster's nodes get addresses, and what stands between them and what they must reach.

use std::fmt;

use ipnet::Ipv4Net;
use poolkeeper_source::Span;

use crate::{Given, Label};

/// Where a pool's pods get their addresses.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NetworkMode {
    /// Azure CNI, with pods in the nodes' subnet.
    NodeSubnet,
    /// Azure CNI, with pods in a subnet of their own.
    PodSubnet,
    Overlay,
    Kubenet,
    /// No plugin is named. The sources disagree on whether that means kubenet or overlay.
    KubenetOrOverlay,
    /// The user brings a network plugin.
    Custom,
}

/// A range that AKS fills in, and the ranges that it must not overlap.
#[derive(Debug)]
pub struct DefaultRange {
    /// False for the pod range.
    pub is_for_services: bool,
    pub cidr: Ipv4Net,
    /// The block in which the range would be set.
    pub span: Span,
    pub neighbours: Vec<Given<Ipv4Net>>,
}

/// The load balancer's ports, where each node gets a fixed number of them.
#[derive(Debug)]
pub struct OutboundPorts {
    pub per_node: Given<u16>,
    pub addresses: i64,
    /// The most nodes that get their ports.
    pub nodes: i64,
}

/// Why a node subnet lacks the way out that `outbound_type` leaves to the user.
#[derive(Debug)]
pub enum RouteFault {
    /// `subnet` is the cluster's default pool if that names no subnet.
    NoTable { outbound_type: Span, subnet: Span },
    /// `subnet` is as for `NoTable`.
    NoGateway { outbound_type: Span, subnet: Span },
    /// The table has no default route, and takes none from a gateway.
    NoDefaultRoute { outbound_type: Span, table: Span },
    /// The default route goes to neither an appliance nor a gateway.
    WrongNextHop { outbound_type: Span, next_hop: Given<String> },
}

/// A security rule that keeps a node subnet from TCP port 443 on the internet.
#[derive(Debug)]
pub struct EgressDenial {
    pub rule: Span,
    pub association: Span,
}

/// A public address that nodes connect from, and that the API server's allowed ranges lack.
#[derive(Debug)]
pub struct Unlisted {
    pub ranges: Given<()>,
    /// The name and the declaration of the address or prefix.
    pub address: Label,
}

/// A private cluster's DNS zone, which is not linked to the network of the nodes' DNS servers.
#[derive(Debug)]
pub struct UnlinkedZone {
    pub private_cluster: Span,
    pub servers: Given<()>,
    /// `None` if AKS makes the zone.
    pub own_zone: Option<Span>,
}

impl NetworkMode {
    pub fn default_max_pods(self) -> Option<i64> {
        match self {
            NetworkMode::NodeSubnet => Some(30),
            NetworkMode::PodSubnet | NetworkMode::Kubenet => Some(110),
            NetworkMode::Overlay => Some(250),
            NetworkMode::KubenetOrOverlay | NetworkMode::Custom => None,
        }
    }

    /// Whether each node takes a /24 of the cluster's `pod_cidr`.
    pub fn uses_pod_cidr(self) -> bool {
        matches!(self, NetworkMode::Overlay | NetworkMode::Kubenet | NetworkMode::KubenetOrOverlay)
    }
}

impl fmt::Display for NetworkMode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            NetworkMode::NodeSubnet => "node subnet",
            NetworkMode::PodSubnet => "pod subnet",
            NetworkMode::Overlay => "overlay",
            NetworkMode::Kubenet => "kubenet",
            NetworkMode::KubenetOrOverlay => "kubenet or overlay",
            NetworkMode::Custom => "own plugin",
        })
    }
}
