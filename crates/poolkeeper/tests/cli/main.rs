//! The binary, as users run it.

mod bad_input;
mod check_kubelet;
mod check_terraform;
mod diagnose;
mod examples;
mod explain;
mod harness;
mod recorded;
mod terminal;
