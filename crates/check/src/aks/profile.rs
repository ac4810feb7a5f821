//! AKS's fixed limits and its own words.

use poolkeeper_kubelet::is_reserved_label;
use poolkeeper_model::aks::{REFUSED, SPOT_KEY};
use poolkeeper_model::{Platform, PlatformProfile};

use crate::manifests::IdentityScheme;

/// The names under which a default is shown.
pub(super) const AKS: &str = "AKS";
pub(super) const PROVIDER: &str = "the azurerm provider";

const PRIORITY_KEY: &str = "kubernetes.azure.com/priority";

pub(super) static PROFILE: PlatformProfile = PlatformProfile {
    platform: Platform::Aks,
    refusal: REFUSED,
    exhaustion_error: "InsufficientSubnetSize",
    checks_summed_maxima: true,
    network_noun: "virtual network",
    allowed_max_pods: 10..=250,
    // AKS reports a spot pool's priority among its labels, so users repeat it.
    refuses_label: |key| {
        is_reserved_label(key)
            || key.starts_with("kubernetes.io/")
            || key.starts_with("kubernetes.azure.com/") && ![SPOT_KEY, PRIORITY_KEY].contains(&key)
    },
};

/// A pod has its token in a file before it starts, so there is nothing to wait for.
pub(super) const IDENTITY: IdentityScheme = IdentityScheme {
    platform: Platform::Aks,
    annotation: "azure.workload.identity/client-id",
    token_requests: &[],
    wait_label_value: "",
};
