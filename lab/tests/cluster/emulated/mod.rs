//! Tests on a node with its own kernel. Run them with `cargo xtask lab test --emulated`.

mod joining;
mod revisions;

const NODE: &str = "emulated";
