//! The rules that read what only Cluster API has.

mod each;
mod join;
mod rollout;
mod scale;

use super::table::Table;

pub(super) const RULES: Table = &[
    ("join/cloud-provider-uninitialized", join::cloud_provider_uninitialized),
    ("rollout/version-skew", rollout::version_skew),
    ("scale/bounds-invalid", scale::bounds_invalid),
    ("scale/request-invalid", scale::request_invalid),
    ("scale/template-missing", scale::template_missing),
];
