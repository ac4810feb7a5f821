//! The fault catalog: each fault's text, rule, patterns and symptoms. Does not know how input
//! is read.
//!
//! A fault is one file in `catalog/`, and what faults share is in `common/`. `format` defines
//! those files, and `fault_file` and `common` turn them into values. A fault that `check` predicts
//! has a function in `rules`, and one that `preflight` predicts has one in `host_rules`. A fault
//! that takes more than patterns to recognise has a function in `judges`.

mod catalog;
mod common;
mod environment;
mod examples;
mod failure_mode;
mod fault;
mod fault_file;
mod format;
pub mod host_rules;
mod hypotheses;
mod indicator;
mod judges;
mod next_step;
mod recovery;
mod rules;
mod shared;
pub mod signals;
mod snippets;
mod taxonomy;

pub use catalog::{all, all_signals, extend, find, of_topic, predict, search, suggest};
pub use common::{areas, missing_inputs};
pub use environment::{Environment, EnvironmentKind, Environments};
pub use examples::{Example, Expectation};
pub use failure_mode::{FailureMode, Stage};
pub use fault::{Advice, Fault};
pub use fault_file::FaultFile;
pub use format::signal::compile_regex;
pub use next_step::MissingInput;
pub use recovery::{BadRollout, bad_rollouts, bad_target};
pub use taxonomy::{Area, Remedy, RuleSet, Specificity};
