//! Reads configuration into the model and runs the catalog's rules. This crate knows no one fault.
//!
//! `load` hands each file to its reader. The readers, such as `gke`, `eks` and `kubelet`, do not
//! know each other, and rest on `resources` for Terraform and on `objects` for Kubernetes objects.

pub mod admission;
mod aks;
mod cluster_api;
mod cluster_class;
mod cluster_inputs;
mod compare;
mod content;
mod edit;
mod eks;
mod fix;
mod fixtures;
mod gke;
pub mod hardening;
mod kubelet;
mod load;
mod manifests;
mod mime;
mod nearness;
mod node_settings;
mod object_index;
mod objects;
mod openshift;
mod pattern;
mod platforms;
mod policy;
mod reader;
mod reading;
mod report;
mod resources;
mod secrets;
mod selectors;
mod setup;
mod terraform;
mod unchecked;
mod upgrade;

use std::path::PathBuf;

use poolkeeper_kubelet::Version;
use poolkeeper_model::upgrade::NodeGroup;
use poolkeeper_source::Drafts;

pub use compare::{Change, Comparison, Side};
pub use fix::{AppliedFix, FileChange, FixOutcome, fix_all};
pub use kubelet::GivenLayers;
pub use load::{Kind, Options, read_objects};
pub use openshift::mentions_rollout;
pub use platforms::reads_type;
pub use policy::{CONFIG_NAME, Config};
pub use reading::{Reading, RootModule};
pub use report::{Report, ReportedFinding};
pub use secrets::Secrets;
pub use terraform::Variable;
pub use upgrade::{PoolRow, Upgrade, Verdict};

/// Reads the input into the model, and runs no rule.
pub fn read(paths: &[PathBuf], options: &Options) -> Reading {
    load::read(paths, options, &Drafts::default()).with_unchecked_as_notes()
}

pub fn run(paths: &[PathBuf], options: &Options) -> Report {
    Report::of(load::read(paths, options, &Drafts::default()), &options.config)
}

/// Checks what a live cluster showed: each text with a path, and its kubelet's version if it has one.
pub fn run_on_cluster(
    texts: impl IntoIterator<Item = (PathBuf, String, Option<Version>)>,
    options: &Options,
) -> Report {
    Report::of(load::read_versioned(texts, options.kubelet), &options.config)
}

/// Like [`run`], and adds what is new at each version up to `target`.
pub fn run_upgrade(paths: &[PathBuf], target: Version, options: &Options) -> (Report, Upgrade) {
    let reading = load::read(paths, options, &Drafts::default());
    upgrade::judge(reading, Vec::new(), target, &options.config)
}

/// Like [`run_on_cluster`], and adds what is new for the `groups` of nodes up to `target`.
pub fn run_upgrade_on_cluster(
    texts: impl IntoIterator<Item = (PathBuf, String, Option<Version>)>,
    groups: Vec<NodeGroup>,
    target: Version,
    options: &Options,
) -> (Report, Upgrade) {
    upgrade::judge(load::read_versioned(texts, options.kubelet), groups, target, &options.config)
}
