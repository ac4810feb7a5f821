//! Finding out how this host's kubelet and runtime are installed.

mod distribution;
mod kubelet;
mod runtime;

pub use distribution::why_unmanageable;
pub use kubelet::kubelet;
pub use runtime::{RuntimeDetector, running_containerd};
