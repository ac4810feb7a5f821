//! The rules that read the details of EKS, by the area of their fault.

mod bootstrap;
mod each;
mod fixes;
mod identity;
mod network;
mod node;
mod pull;
mod scale;

use crate::rules::table::Table;

pub(super) const RULES: Table = &[
    ("identity/binding-missing", identity::binding_missing),
    ("identity/cni-role-missing", identity::cni_role_missing),
    ("identity/metadata-blocked", identity::metadata_blocked),
    ("identity/node-account-disabled", identity::node_account_disabled),
    ("identity/node-role-missing", identity::node_role_missing),
    ("identity/workload-pool-missing", identity::workload_pool_missing),
    ("join/bootstrap-missing", bootstrap::bootstrap_missing),
    ("join/egress-denied", network::egress_denied),
    ("join/node-unauthorized", identity::node_unauthorized),
    ("kubelet/bootstrap-mismatch", bootstrap::bootstrap_mismatch),
    ("network/api-unreachable", network::api_unreachable),
    ("network/cni-not-installed", network::cni_not_installed),
    ("network/control-plane-to-node-blocked", network::control_plane_to_node_blocked),
    ("network/no-egress", network::no_egress),
    ("network/node-pod-block-full", node::node_pod_block_full),
    ("network/public-ip-missing", network::public_ip_missing),
    ("node/image-arch-mismatch", node::image_arch_mismatch),
    ("node/launch-template-conflict", node::launch_template_conflict),
    ("node/too-few-pods", node::too_few_pods),
    ("node/user-data-ignored", bootstrap::user_data_ignored),
    ("node/user-data-invalid", bootstrap::user_data_invalid),
    ("pull/no-internet-route", pull::no_internet_route),
    ("pull/role-missing", pull::role_missing),
    ("scale/bounds-invalid", scale::bounds_invalid),
    ("scale/disk-key-unusable", scale::disk_key_unusable),
    ("scale/no-pool-fits", scale::no_pool_fits),
    ("scale/request-invalid", scale::request_invalid),
    ("scale/requirements-unsatisfiable", scale::requirements_unsatisfiable),
    ("scale/selector-matches-nothing", scale::selector_matches_nothing),
    ("scale/template-missing", scale::template_missing),
];
