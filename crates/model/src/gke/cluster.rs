use poolkeeper_source::Span;

use super::name::Name;
use super::network::Network;
use super::registry::Repository;
use crate::{Entries, Given, Setting};

#[derive(Debug)]
pub struct Cluster {
    pub name: Option<Given<Name>>,
    /// The zones that the cluster lists for its nodes, as far as they are known.
    pub zones: Vec<Given<String>>,
    pub resource_labels: Setting<Entries>,
    pub network: Network,
    /// The workload pool, which is set if Workload Identity is on.
    pub workload_pool: Setting<String>,
    pub has_dataplane_v2: Option<bool>,
    pub enforces_network_policies: Option<bool>,
    pub sends_logs: Option<bool>,
    pub sends_metrics: Option<bool>,
    pub provisioning: Option<Provisioning>,
    /// The repositories that are declared beside the cluster.
    pub repositories: Vec<Repository>,
}

/// Node auto-provisioning, when it is on.
#[derive(Debug)]
pub struct Provisioning {
    /// The setting that turns auto-provisioning on.
    pub span: Span,
    /// `None` if the limits are not all known, or if a compute class stands in for them.
    pub limits: Option<Vec<ResourceLimit>>,
}

#[derive(Debug)]
pub struct ResourceLimit {
    /// `cpu`, `memory` or a kind of accelerator.
    pub resource: String,
    pub minimum: Setting<i64>,
    pub maximum: Setting<i64>,
}

/// The region of a location, which is a region or a zone.
pub fn region_of(location: &str) -> &str {
    region_of_zone(location).unwrap_or(location)
}

/// `None` if the location is a region itself.
pub fn region_of_zone(location: &str) -> Option<&str> {
    let (region, zone) = location.rsplit_once('-')?;
    (zone.len() == 1).then_some(region)
}
