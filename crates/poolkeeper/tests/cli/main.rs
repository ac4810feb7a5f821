//! The binary, as users run it.

mod bad_input;
mod bundles;
mod check_kubelet;
mod check_layers;
mod check_terraform;
mod cluster;
mod cluster_api;
mod compatibility;
mod diagnose;
mod diff;
mod environments;
mod examples;
mod explain;
mod exports;
mod fix;
mod harness;
mod hook;
mod limits;
mod manual;
mod not_checked;
mod openshift;
mod openshift_objects;
mod own_faults;
mod pipelines;
mod pools;
mod present;
mod recorded;
mod reference;
mod reports;
mod saved_forms;
mod scan;
mod secrets;
mod terminal;
mod terragrunt;
mod unexplained;
mod upgrade;
mod vendor_lists;
mod wait;

#[path = "../../../../tests/support/manual.rs"]
mod pages;
#[path = "../../../../tests/support/released.rs"]
mod released;
