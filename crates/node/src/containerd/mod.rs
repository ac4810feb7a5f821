//! containerd's configuration: reading it, adding handlers to it, and asking containerd what it
//! makes of the result.

pub mod block;
mod config;
mod program;

pub use config::{Config, Handlers, PLUGINS};
pub use program::Containerd;
