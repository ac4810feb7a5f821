//! EKS's fixed limits and its own words.

use poolkeeper_model::eks::REFUSED;
use poolkeeper_model::{Platform, PlatformProfile};

use crate::manifests::IdentityScheme;

/// The name under which a default of EKS's is shown.
pub(super) const EKS: &str = "EKS";
pub(super) const ROLE_ANNOTATION: &str = "eks.amazonaws.com/role-arn";

pub(super) static PROFILE: PlatformProfile = PlatformProfile {
    platform: Platform::Eks,
    refusal: REFUSED,
    exhaustion_error: "InsufficientFreeAddresses",
    checks_summed_maxima: false,
    network_noun: "VPC",
    allowed_max_pods: 0..=i32::MAX as i64,
    refuses_label: poolkeeper_kubelet::is_reserved_label,
};

pub(super) const IDENTITY: IdentityScheme = IdentityScheme {
    platform: Platform::Eks,
    annotation: ROLE_ANNOTATION,
    token_requests: &["get-caller-identity"],
    wait_label_value: "aws-credentials",
};

/// A group that names no image gets Amazon Linux 2 before this minor version.
pub(super) const FIRST_WITH_AL2023_BY_DEFAULT: u16 = 30;
