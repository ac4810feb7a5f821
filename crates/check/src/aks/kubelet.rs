//! A pool's `kubelet_config`. The provider checks each value alone, but not how they go together.

use poolkeeper_kubelet::Problem;
use poolkeeper_model::pools::InputKind;

use super::context::PoolSpec;
use super::profile::AKS;

pub(super) fn problem(spec: &PoolSpec) -> Option<Problem> {
    let config = spec.at("kubelet_config");
    let low = config.at("image_gc_low_threshold").nonzero().or_default(80, AKS);
    let high = config.at("image_gc_high_threshold").nonzero().or_default(85, AKS);
    let (low_percent, high_percent) = (low.value()?, high.value()?);
    (low_percent > high_percent && spec.resource.input_kind != InputKind::Live).then(|| {
        Problem::refusal(
            low.span().or(high.span()),
            "the low threshold for image garbage collection is above the high threshold",
            format!("the low threshold is {low_percent}, and the high threshold is {high_percent}"),
        )
        .cure("Set `image_gc_low_threshold` below `image_gc_high_threshold`.")
    })
}
