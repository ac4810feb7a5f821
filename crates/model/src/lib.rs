//! Pools, evidence and findings, each value with its origin. This crate knows no file format.
//!
//! `k8s` holds Kubernetes' own concepts, and `pools` the clusters and pools of any platform. What
//! only one platform has is in that platform's module, such as `gke`.

pub mod aks;
pub mod cluster_api;
pub mod eks;
pub mod evidence;
mod finding;
mod fix;
pub mod gke;
pub mod host;
mod inventory;
pub mod k8s;
mod kubelet;
mod label;
pub mod node_labels;
pub mod openshift;
mod platform;
pub mod pools;
mod setting;
pub mod upgrade;

pub use finding::{Finding, Severity, Subject};
pub use fix::{BlockPath, Change, Fix, NewValue, Substitution};
pub use gke::Scope;
pub use inventory::{Inventory, MisplacedBlock, Unchecked, WorkloadPlacement};
pub use kubelet::{KubeletFix, KubeletSetup, SetupOrigin};
pub use label::Label;
pub use platform::{Platform, PlatformProfile};
pub use setting::{BY_MODULE, Entries, Given, Setting, is_placeholder};
