//! The rules that hold on every platform. They never read a pool's or a cluster's `details`.

mod input;
mod node;
mod ranges;
mod rollout;
mod scale;

use crate::rules::table::Table;

pub(super) const RULES: Table = &[
    ("input/not-checked", input::not_checked),
    ("join/label-forbidden", node::label_forbidden),
    ("join/label-forbidden", node::label_invalid),
    ("network/node-range-exhausted", ranges::node_range_exhausted),
    ("network/pod-range-exhausted", ranges::pod_range_exhausted),
    ("network/ranges-overlap", ranges::ranges_overlap),
    ("node/too-few-pods", node::too_few_pods),
    ("rollout/no-surge-room", ranges::no_surge_room),
    ("rollout/pool-replaced", rollout::pool_replaced),
    ("rollout/version-skew", rollout::version_skew),
    ("runtime/removed-in-version", rollout::removed_in_version),
    ("scale/bounds-invalid", scale::bounds_invalid),
    ("scale/max-exceeds-range", ranges::max_exceeds_range),
    ("scale/no-pool-fits", scale::no_pool_fits),
    ("terraform/block-misplaced", input::block_misplaced),
    ("terraform/syntax-invalid", input::syntax_invalid),
];
