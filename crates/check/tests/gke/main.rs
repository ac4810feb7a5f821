//! GKE's rules and their fixes, on files as users write them.

mod fixes;
mod fixtures;
mod harness;
mod inputs;
mod machines;
mod modules;
mod networks;
mod pools;
mod replacements;
mod workloads;
