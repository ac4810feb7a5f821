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

use std::sync::LazyLock;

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

/// Every rule with its fault's id, in order of id.
pub(crate) fn all() -> &'static [(&'static str, Rule)] {
    static SORTED: LazyLock<Vec<(&str, Rule)>> = LazyLock::new(|| {
        let mut rules = TABLES.concat();
        rules.sort_by_key(|&(id, _)| id);
        rules
    });
    &SORTED
}

/// A fault has one rule for each platform that needs its own.
pub(crate) fn of(id: &str) -> Vec<Rule> {
    all().iter().filter(|(own, _)| *own == id).map(|&(_, rule)| rule).collect()
}
