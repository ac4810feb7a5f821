//! What only AKS has of a cluster and of a pool.

mod cluster;
mod identity;
mod machine;
mod network;
mod pool;

pub use cluster::Cluster;
pub use identity::{
    Credentials, FederatedSubject, MissingRole, OPT_IN_LABEL, Registry, is_opted_in,
};
pub use machine::Machine;
pub use network::{
    DefaultRange, EgressDenial, NetworkMode, OutboundPorts, RouteFault, UnlinkedZone, Unlisted,
};
pub use pool::{Pool, SPOT_KEY, Scaling, default_surge, os_sku_removed_in};

/// What a finding says of a setting that AKS does not accept.
pub const REFUSED: &str = "AKS rejects this, even though `terraform validate` passes.";
