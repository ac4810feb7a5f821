//! Terragrunt's units: which module each applies, and with what values. Nothing is run.
//!
//! [`crate::Workspace::add_units`] evaluates each unit's file with those that it includes and reads. What
//! only a run can tell is unknown, such as a dependency's outputs. Mock outputs are never used.

mod cache;
mod config;
mod context;
mod files;
mod functions;
mod generate;
mod inputs;
mod merge;
mod source;
mod unit;

pub use unit::{Unit, Units};
