//! Cluster API's managed topologies: a Cluster's class, and what the class's patches make of its
//! templates. The readers of pools and of kubelet settings both rest on this.

mod go_template;
mod patches;
mod topology;
mod unknown;
mod variables;

pub(crate) use patches::patched;
pub(crate) use topology::{Instance, Worker, class_name, classes, workers};
pub(crate) use unknown::{UNKNOWN, has_unknown, is_unknown};
