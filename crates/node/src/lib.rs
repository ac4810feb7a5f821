//! The node agent, and its transaction on the host. Knows nothing of the operator.
//!
//! The `agent` is a pod: it reports, and where it manages, turns an order into a journal. The `guard`
//! is a systemd unit: it carries the journal's `transaction` out, and needs neither the pod nor the
//! API server.

#![cfg(target_os = "linux")]

pub mod agent;
mod base;
mod command;
mod containerd;
mod detect;
pub mod guard;
mod host;
mod http;
mod installation;
pub mod join;
mod kubeconfig;
mod linux;
pub mod preflight;
mod process;
mod transaction;
mod units;
pub mod wait;
