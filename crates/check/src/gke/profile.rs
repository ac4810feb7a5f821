//! GKE's fixed limits and its own words.

use poolkeeper_model::gke::REFUSED;
use poolkeeper_model::{Platform, PlatformProfile};

use crate::manifests::IdentityScheme;

/// The name under which a default of GKE's is shown.
pub(super) const GKE: &str = "GKE";
/// GKE sets this key on sandbox nodes, as a label and as a taint.
pub(super) const SANDBOX_LABEL: &str = "sandbox.gke.io/runtime";
pub(super) const MAX_MINORS_BEHIND: u16 = 2;

pub(super) static PROFILE: PlatformProfile = PlatformProfile {
    platform: Platform::Gke,
    refusal: REFUSED,
    exhaustion_error: "IP_SPACE_EXHAUSTED",
    checks_summed_maxima: false,
    network_noun: "VPC",
    allowed_max_pods: 8..=512,
    refuses_label: |key| key.starts_with("node-role.kubernetes.io/") || key == SANDBOX_LABEL,
};

pub(crate) const IDENTITY: IdentityScheme = IdentityScheme {
    platform: Platform::Gke,
    annotation: "iam.gke.io/gcp-service-account",
    token_requests: &[
        "metadata.google.internal",
        "169.254.169.25",
        "computeMetadata",
        "GCE_METADATA_HOST",
        "print-access-token",
        "print-identity-token",
        "--gcp-token",
    ],
    wait_label_value: "gcp-token",
};
