//! The functions that predict faults from configuration. Each is named for its fault.
//!
//! The rules in `neutral` hold on every platform, and never look at which one it is. Those in
//! `kubelet` read a kubelet's settings, those in `dependencies` what an upgrade may leave behind,
//! and the rest one platform's details.

mod aks;
mod cluster_api;
mod dependencies;
mod each;
mod eks;
mod gke;
mod kubelet;
mod neutral;
pub(crate) mod openshift;
mod table;
mod wording;

use crate::fault::Rule;
use table::Table;

const TABLES: [Table; 8] = [
    kubelet::RULES,
    neutral::RULES,
    dependencies::RULES,
    gke::RULES,
    eks::RULES,
    aks::RULES,
    cluster_api::RULES,
    openshift::RULES,
];

/// A fault has one rule for each platform that needs its own.
pub(crate) fn of(id: &str) -> Vec<Rule> {
    TABLES.into_iter().flatten().filter(|(own, _)| *own == id).map(|&(_, rule)| rule).collect()
}

#[cfg(test)]
pub(crate) fn ids() -> impl Iterator<Item = &'static str> {
    TABLES.into_iter().flatten().map(|&(id, _)| id)
}
