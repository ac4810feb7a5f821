//! Tests against real kubelets. Run them with `cargo xtask lab test`.

#![allow(clippy::unwrap_used)]

mod brake;
mod combined;
mod compatibility;
mod compliance;
mod crashes;
mod diagnosis;
mod distributions;
mod drains;
mod emulated;
mod gates;
mod harness;
mod helm;
mod hosts;
mod installation;
mod joining;
mod kubelet_upgrade;
mod metadata;
mod privilege;
mod repair;
mod rollback;
mod rollout;
mod runtime;
mod status;
mod target_version;
mod upgrade;
mod validation;
mod webhook;
mod workloads;

#[path = "../../../tests/support/manual.rs"]
mod pages;
#[path = "../../../tests/support/released.rs"]
mod released;
