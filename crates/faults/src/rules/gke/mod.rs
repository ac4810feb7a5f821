//! The rules that read GKE's details, by the area of their fault.

mod disk;
mod each;
mod identity;
mod join;
mod machine;
mod naming;
mod network;
mod node;
mod provisioning_fix;
mod pull;
mod request;
mod rollout;
mod runtime;
mod scale;
mod terraform;

use crate::rules::table::Table;

pub(super) const RULES: Table = &[
    ("gpu/machine-mismatch", machine::gpu_mismatch),
    ("gpu/machine-mismatch", machine::gpu_count),
    ("identity/auto-provisioning-default-account", identity::auto_provisioning_default_account),
    ("identity/host-network-bypass", identity::host_network_bypass),
    ("identity/metadata-blocked", identity::metadata_blocked),
    ("identity/metadata-not-ready", identity::metadata_not_ready),
    ("identity/node-account-disabled", identity::node_account_disabled),
    ("identity/node-role-missing", identity::node_role_missing),
    ("identity/pool-without-metadata-server", identity::pool_without_metadata_server),
    ("identity/workload-pool-missing", identity::workload_pool_missing),
    ("join/egress-denied", join::egress_denied),
    ("join/google-apis-unreachable", join::google_apis_unreachable),
    ("kubelet/sysctl-unsupported", node::sysctl_unsupported),
    ("network/control-plane-range-shadowed", network::control_plane_range_shadowed),
    ("network/needs-vpc-native", network::needs_vpc_native),
    ("network/reserved-range", network::reserved_range),
    ("network/secondary-range-missing", network::secondary_range_missing),
    ("network/subnet-region-mismatch", network::subnet_region_mismatch),
    ("node/disk-type-unsupported", disk::type_unsupported),
    ("node/machine-type-unknown", machine::machine_type_unknown),
    ("node/metadata-key-reserved", node::metadata_key_reserved),
    ("node/name-invalid", naming::name_invalid),
    ("node/zone-outside-cluster", naming::zone_outside_cluster),
    ("pull/no-internet-route", pull::no_internet_route),
    ("pull/role-missing", pull::role_missing),
    ("pull/scope-missing", pull::scope_missing),
    ("rollout/settings-invalid", rollout::settings_invalid),
    ("runtime/sandbox-image-type", runtime::sandbox_image_type),
    ("runtime/sandbox-needs-plain-pool", runtime::sandbox_needs_plain_pool),
    ("runtime/sandbox-pod-unsupported", runtime::sandbox_pod_unsupported),
    ("scale/auto-provisioning-limit", scale::auto_provisioning_limit),
    ("scale/bounds-invalid", scale::bounds_invalid),
    ("scale/request-invalid", request::resource_labels),
    ("scale/request-invalid", request::spot_and_preemptible),
    ("scale/request-invalid", request::taint_effects),
    ("terraform/node-count-conflict", terraform::node_count_conflict),
    ("terraform/scope-alias-unexpanded", terraform::scope_alias_unexpanded),
];
