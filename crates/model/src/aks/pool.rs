use super::machine::Machine;
use super::network::NetworkMode;
use crate::k8s::Release;
use crate::{Given, Setting};

/// AKS sets this key on spot nodes, as a label and as a taint.
pub const SPOT_KEY: &str = "kubernetes.azure.com/scalesetpriority";
const FIRST_WITH_SURGE_BY_PERCENT: u16 = 32;
/// Each `os_sku` that ends, with the first minor version without it.
const ENDING_IMAGES: [(&str, u16); 5] = [
    ("Windows2019", 33),
    ("Windows2022", 37),
    ("Ubuntu2204", 37),
    ("AzureLinux3", 37),
    ("Ubuntu2404", 39),
];

pub fn os_sku_removed_in(sku: &str) -> Option<u16> {
    ENDING_IMAGES.iter().find(|(name, _)| *name == sku).map(|&(_, removed_in)| removed_in)
}

/// The nodes that an upgrade adds to a pool of this size, if the pool does not say.
pub fn default_surge(version: Option<&Release>, nodes: i64) -> i64 {
    let is_recent = version.is_some_and(|own| own.minor >= FIRST_WITH_SURGE_BY_PERCENT);
    if is_recent { (nodes + 9) / 10 } else { 1 }
}

#[derive(Debug)]
pub struct Pool {
    /// The pool is the cluster's `default_node_pool`.
    pub is_default: bool,
    /// The pool is known only from a module's call, so the provider's arguments cannot be edited.
    pub is_from_module: bool,
    /// The name that AKS knows the pool by.
    pub name: Setting<String>,
    pub is_system: Setting<bool>,
    pub is_spot: Setting<bool>,
    pub is_windows: Setting<bool>,
    /// The pool's own version, or else its cluster's.
    pub version: Setting<Release>,
    pub machine: Setting<Machine>,
    pub os_sku: Setting<String>,
    pub disk_type: Setting<String>,
    pub disk_gb: Setting<i64>,
    pub zones: Setting<Vec<String>>,
    pub network: Setting<NetworkMode>,
    pub subnet: Setting<String>,
    /// The identity that the nodes pull images as.
    pub identity: Setting<String>,
    pub scaling: Scaling,
    /// The arguments that must be numbers, and hold words.
    pub not_numbers: Vec<Given<&'static str>>,
}

/// A pool's counts as they are written. Each is a total over its zones.
#[derive(Debug)]
pub struct Scaling {
    pub is_automatic: Setting<bool>,
    pub count: Setting<i64>,
    /// Terraform is told to leave `node_count` alone once the pool exists.
    pub is_count_ignored: bool,
    pub min: Setting<i64>,
    pub max: Setting<i64>,
    /// A number of nodes, or a percentage.
    pub max_surge: Setting<String>,
}
