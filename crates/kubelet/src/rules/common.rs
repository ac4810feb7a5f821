//! The checks that several groups of rules share.

use poolkeeper_source::{Span, nearest};

use crate::{Effective, Problem};

type Rule = fn(&Effective) -> Option<Problem>;

pub(super) fn apply_all(rules: &[Rule], config: &Effective) -> Vec<Problem> {
    rules.iter().filter_map(|rule| rule(config)).collect()
}

/// Refuses `value` unless it is among `allowed`. `what` names it: "an eviction signal".
pub(super) fn one_of(
    value: &str,
    span: Option<Span>,
    what: &str,
    allowed: &[&str],
) -> Option<Problem> {
    if allowed.contains(&value) {
        return None;
    }
    let cure = match nearest(value, allowed.iter().copied()) {
        Some(suggestion) => format!("Write `{suggestion}`."),
        None => format!("Use one of: {}.", allowed.join(", ")),
    };
    Some(Problem::refusal(span, format!("\"{value}\" is not {what}"), "unknown value").cure(cure))
}

pub(super) fn choice(config: &Effective, path: &str, allowed: &[&str]) -> Option<Problem> {
    let choice = config.text(path)?;
    one_of(choice.value, choice.span, &format!("a valid value of `{path}`"), allowed)
}

pub(super) fn not_a_quantity(span: Option<Span>, field: &str, value: &str) -> Problem {
    Problem::refusal(
        span,
        format!("\"{value}\" in `{field}` is not a valid quantity"),
        "cannot be parsed",
    )
    .cure("Write a number with a suffix such as m, k, M, G, Ki, Mi or Gi.")
}

/// Refuses the setting at `span`, which `what` names, if its gate is known to be off.
pub(super) fn needs_gate(
    config: &Effective,
    name: &str,
    what: &str,
    span: Option<Span>,
) -> Option<Problem> {
    let gate = config.disabled_gate(name)?;
    let message = format!("{what} needs the feature gate {name}, which is off");
    let cure = match span {
        Some(_) => format!("Set `{name}: true` under `featureGates`, or remove the setting."),
        None => "Turn the feature gate off in the main configuration file instead. The kubelet \
            applies this setting's default before it reads drop-in files."
            .to_owned(),
    };
    let problem = Problem::refusal(span, message, "needs a feature gate")
        .with_related(gate.span, "turned off here");
    Some(problem.cure(cure).version_bound().may_be_accepted_if(gate.span.is_none()))
}
