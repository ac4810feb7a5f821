//! The refusals that come after decoding. Most are not in the kubelet's validation function:
//! they come later, as it builds its parts and opens its ports.

mod bounds;
mod eviction;
mod gates;
mod kernel;
mod lifecycle;
mod reservations;
mod serving;
mod taints;

use poolkeeper_source::{Span, nearest};

use crate::Problem;
use crate::settings::Settings;

pub use kernel::KERNEL_DEFAULTS;
pub(crate) use kernel::presets_sysctls;

pub(crate) fn apply(settings: &Settings) -> Vec<Problem> {
    let groups = [
        bounds::check,
        eviction::check,
        gates::check,
        kernel::check,
        lifecycle::check,
        reservations::check,
        serving::check,
        taints::check,
    ];
    groups.iter().flat_map(|check| check(settings)).collect()
}

/// Refuses `value` unless it is among `allowed`. `what` names it: "an eviction signal".
fn one_of(value: &str, span: Span, what: &str, allowed: &[&str]) -> Option<Problem> {
    if allowed.contains(&value) {
        return None;
    }
    let cure = match nearest(value, allowed.iter().copied()) {
        Some(meant) => format!("Write `{meant}`."),
        None => format!("Use one of: {}.", allowed.join(", ")),
    };
    Some(Problem::refusal(span, format!("\"{value}\" is not {what}"), "unknown value").cure(cure))
}

fn not_a_quantity(span: Span, field: &str, value: &str) -> Problem {
    Problem::refusal(
        span,
        format!("\"{value}\" in `{field}` is not a quantity"),
        "cannot be parsed",
    )
    .cure("Write a number with a suffix such as m, k, M, G, Ki, Mi or Gi.")
}
