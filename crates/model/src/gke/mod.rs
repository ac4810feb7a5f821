//! What only GKE's clusters and pools have. No pool inherits a setting from another.

mod access;
mod account;
mod cluster;
mod machine;
mod machine_types;
mod name;
mod network;
mod pool;
mod registry;
mod scope;

pub use access::{Credentials, Pull, may_reach_metadata_server, metadata_addresses};
pub use account::{Account, AccountLoss, Grant, GrantTarget};
pub use cluster::{Cluster, Provisioning, ResourceLimit, region_of, region_of_zone};
pub use machine::Machine;
pub use machine_types::UnknownType;
pub use name::Name;
pub use network::{EgressRule, MissingRange, Network};
pub use pool::{Autoscaling, Gpu, Metadata, Pool, SizeSettings, Upgrade};
pub use registry::Repository;
pub use scope::Scope;

/// What a finding says of a setting that GKE does not accept.
pub const REFUSED: &str = "GKE rejects this, even though `terraform validate` passes.";
