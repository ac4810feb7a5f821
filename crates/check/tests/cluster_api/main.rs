//! Cluster API's rules and their fixes. Those for its kubelets are also tested with the command line.

mod classes;
mod fixes;
mod harness;
mod pools;
