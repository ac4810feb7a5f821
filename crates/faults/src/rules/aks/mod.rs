//! The rules that read what only AKS has.

mod each;
mod identity;
mod network;
mod node;
mod request;
mod scale;

use super::table::Table;

pub(super) const RULES: Table = &[
    ("identity/binding-missing", identity::binding_missing),
    ("identity/cluster-role-missing", identity::cluster_role_missing),
    ("identity/pod-not-opted-in", identity::pod_not_opted_in),
    ("identity/workload-pool-missing", identity::workload_pool_missing),
    ("join/egress-denied", network::egress_denied),
    ("network/api-dns-failure", network::api_dns_failure),
    ("network/api-unreachable", network::api_unreachable),
    ("network/no-egress", network::no_egress),
    ("network/outbound-ports-exhausted", network::outbound_ports_exhausted),
    ("network/ranges-overlap", network::ranges_overlap),
    ("network/reserved-range", network::reserved_range),
    ("node/disk-type-unsupported", node::disk_type_unsupported),
    ("node/machine-too-small", node::machine_too_small),
    ("pull/role-missing", identity::role_missing),
    ("runtime/removed-in-version", node::image_too_new),
    ("scale/bounds-invalid", scale::bounds_invalid),
    ("scale/request-invalid", request::of_clusters),
    ("scale/request-invalid", request::of_pools),
];
