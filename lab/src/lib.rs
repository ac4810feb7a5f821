//! A real Kubernetes cluster on one Linux machine, made of namespaces. See `docs/internals/lab.md`.
//!
//! A test starts with [`Lab::for_test`], and goes on through [`Lab::kubectl`], [`Lab::node`] and
//! [`Lab::wait_for`].

mod api;
mod cgroups;
mod command;
mod control_plane;
mod debian;
mod host;
mod image;
pub mod joining;
mod kubectl;
mod lab;
pub mod metadata;
mod node;
mod objects;
mod poll;
mod poolkeeper;
mod process;
mod registry;
mod release;
mod tools;
mod wait;

pub use command::Run;
pub use host::Host;
pub use image::{Image, pack};
pub use joining::JoiningNode;
pub use kubectl::Kubectl;
pub use lab::{DEFAULT_NODES, Lab};
pub use objects::{TAINT, condition, gate, has_failed, is_gated, message, object, workload};
pub use poolkeeper::{NAMESPACE, OPT_IN, binary};
pub use registry::{PRIVATE_IMAGE, WORKLOAD_IMAGE};
pub use release::first_release;
pub use tools::earlier_kubelet;
pub use wait::TIMEOUT;
