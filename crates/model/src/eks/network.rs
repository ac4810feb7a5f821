use std::ops::RangeInclusive;

use poolkeeper_source::Span;

#[derive(Debug, Clone)]
pub struct Subnet {
    pub name: String,
    pub span: Span,
    pub exit: Option<Exit>,
    pub assigns_public_ips: Option<bool>,
    /// The block to which `map_public_ip_on_launch` can be added, if it is not written.
    pub editable: Option<Span>,
    /// The services that nodes need and that have no endpoint in the subnet's VPC.
    pub missing_endpoints: Option<Vec<&'static str>>,
}

/// Where a subnet's default route leads.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Nowhere,
    InternetGateway,
    Nat,
    /// A NAT gateway whose own subnet has no route to an internet gateway.
    IsolatedNat,
}

/// What a pool's own security groups allow, when the cluster's group is not among them.
#[derive(Debug)]
pub struct Firewall {
    /// Where the groups are chosen.
    pub span: Span,
    pub has_egress: bool,
    /// Whether the private API endpoint is on and no rule admits these groups to it.
    pub is_kept_from_api: bool,
    /// The TCP ports that may be open to the control plane.
    pub open_ports: Vec<RangeInclusive<u16>>,
}
