//! Sysctls that exist only once a kernel module is loaded.
//!
//! At boot, systemd sets sysctls long before kube-proxy or a network plugin loads such a module,
//! and skips those that are not there. A revision therefore has their modules loaded first.

use std::collections::BTreeSet;

pub const FILE: &str = "/etc/modules-load.d/zz-poolkeeper.conf";

/// The start of a sysctl's name, and the module that brings it.
const MODULES: [(&str, &str); 7] = [
    ("net.bridge.bridge-nf-", "br_netfilter"),
    ("net.ipv4.vs.", "ip_vs"),
    ("net.mpls.", "mpls_router"),
    ("net.netfilter.nf_conntrack_", "nf_conntrack"),
    ("net.nf_conntrack_max", "nf_conntrack"),
    ("net.sctp.", "sctp"),
    ("sunrpc.", "sunrpc"),
];

/// The text of [`FILE`], if any of these sysctls needs a module.
pub fn text_for<'a>(sysctls: impl Iterator<Item = &'a String>) -> Option<String> {
    let module_of = |name: &String| MODULES.iter().find(|(start, _)| name.starts_with(start));
    let modules: BTreeSet<_> = sysctls.filter_map(module_of).map(|(_, module)| module).collect();
    (!modules.is_empty()).then(|| modules.iter().map(|module| format!("{module}\n")).collect())
}
