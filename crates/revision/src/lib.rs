//! Merging fragments, and what a revision would do to a node. This crate does no I/O. The operator,
//! the agent and `rollout plan` all get their verdicts here.

mod change;
mod disruption;
mod kubelet;
mod loosening;
mod merge;
mod next_release;
mod reservations;
mod runtime;
mod validation;

pub use change::{Change, Edit, Invalid, change};
pub use kubelet::{
    DROP_IN, SYSCTL_FILE, blind_spot, configz_mismatch, drop_in_text, health_address, layers,
    running_settings, sysctl_text, without_revision,
};
pub use loosening::loosened;
pub use merge::{merge, revision_name, sha256_hex};
pub use next_release::NextRelease;
pub use reservations::Reservations;
pub use runtime::REGISTRY_FOLDER;
pub use validation::validation_errors;
