//! What only EKS has of a cluster and of a pool. An `Option` of a fact is `None` if it is unknown.

mod cluster;
mod image;
mod instance;
mod network;
mod pool;
mod registry;
mod requirements;
mod role;
mod user_data;

pub use cluster::{Cluster, Cni, IdentityGap, MetadataUser, SystemPod, Webhook, WrongTrust};
pub use image::{Family, Image};
pub use instance::{Architecture, InstanceType};
pub use network::{Exit, Firewall, Subnet};
pub use pool::{Conflict, Manager, NodePool, Pool, RefusedSetting, UnusableKey};
pub use registry::is_in_ecr;
pub use requirements::{Condition, NodeRequirement, Requirements};
pub use role::{Access, Role};
pub use user_data::UserData;

pub const REFUSED: &str = "EKS rejects this, so the nodes never start.";
