//! Eviction thresholds, grace periods and minimum reclaims.

use poolkeeper_source::duration;

use super::common::{not_a_quantity, one_of};
use crate::effective::Pair;
use crate::{Effective, Impact, Problem, Topic, defaults, quantity};

const SIGNALS: &[&str] = &[
    "memory.available",
    "allocatableMemory.available",
    "nodefs.available",
    "nodefs.inodesFree",
    "imagefs.available",
    "imagefs.inodesFree",
    "pid.available",
];
const CONTAINER_FS_SIGNALS: &[&str] = &["containerfs.available", "containerfs.inodesFree"];
const FIRST_MINOR_WITH_CONTAINER_FS: u16 = 29;

const HARD: &str = "evictionHard";
const SOFT: &str = "evictionSoft";
const GRACE: &str = "evictionSoftGracePeriod";

/// Judges one value of the named map.
type ValueRule = fn(&str, Pair) -> Option<Problem>;

pub(super) fn check(config: &Effective) -> Vec<Problem> {
    let mut signals = SIGNALS.to_vec();
    if config.minor() >= FIRST_MINOR_WITH_CONTAINER_FS {
        signals.extend(CONTAINER_FS_SIGNALS);
    }
    let maps: [(&str, ValueRule); 4] = [
        (HARD, threshold),
        (SOFT, threshold),
        (GRACE, grace_period),
        ("evictionMinimumReclaim", minimum_reclaim),
    ];
    let mut problems = Vec::new();
    for (field, rule) in maps {
        problems.extend(config.pairs(field).filter_map(|pair| {
            one_of(pair.key, pair.key_span, "an eviction signal", &signals)
                .or_else(|| rule(field, pair))
        }));
    }
    if problems.is_empty() {
        problems.extend(dropped_defaults(config));
    }
    problems.extend(missing_grace_periods(config, &signals));
    problems
}

/// The hard eviction threshold for memory in bytes, or `None` if it is unknown or a percentage.
pub(super) fn hard_memory_threshold(config: &Effective) -> Option<f64> {
    match config
        .pairs(HARD)
        .find(|pair| pair.key == "memory.available" && !is_switched_off(pair.value))
    {
        Some(threshold) => quantity::parse(threshold.value),
        None => (!config.is_unknown(HARD)).then_some(0.0),
    }
}

/// Exactly these two spellings switch a threshold off; `0.0%` does not.
fn is_switched_off(threshold: &str) -> bool {
    matches!(threshold, "0%" | "100%")
}

enum Amount {
    Percent(f64),
    Quantity(f64),
}

fn amount(value: &str) -> Option<Amount> {
    if value.ends_with('%') {
        value.trim_end_matches('%').replace('_', "").parse().ok().map(Amount::Percent)
    } else {
        quantity::parse(value).map(Amount::Quantity)
    }
}

fn threshold(field: &str, pair: Pair) -> Option<Problem> {
    let wanted = match amount(pair.value) {
        None => return Some(not_a_quantity(pair.span, field, pair.value)),
        Some(Amount::Percent(percent))
            if !percent.is_nan() && !(0.0..=100.0).contains(&percent) =>
        {
            "from 0% to 100%"
        }
        Some(Amount::Quantity(quantity)) if quantity <= 0.0 => "above zero",
        Some(_) => return None,
    };
    let problem = out_of_range(field, pair, wanted);
    Some(
        problem.cure(
            "Choose a threshold in that range. To turn a threshold off, write exactly \"0%\".",
        ),
    )
}

fn grace_period(field: &str, pair: Pair) -> Option<Problem> {
    let is_valid = duration::parse(pair.value).is_some_and(|nanoseconds| nanoseconds >= 0);
    (!is_valid).then(|| out_of_range(field, pair, "a duration of zero or more, such as 1m30s"))
}

fn minimum_reclaim(field: &str, pair: Pair) -> Option<Problem> {
    match amount(pair.value) {
        None => Some(not_a_quantity(pair.span, field, pair.value)),
        Some(Amount::Percent(..=0.0)) => Some(out_of_range(field, pair, "above 0%")),
        Some(Amount::Quantity(..0.0)) => Some(out_of_range(field, pair, "zero or more")),
        Some(_) => None,
    }
}

fn out_of_range(field: &str, pair: Pair, wanted: &str) -> Problem {
    pair.refuse(format!("{} in `{field}` must be {wanted}", pair.key), "not allowed")
}

fn missing_grace_periods(config: &Effective, signals: &[&str]) -> Option<Problem> {
    let grace = config.at(GRACE);
    let lacking = config
        .pairs(SOFT)
        .filter(|pair| signals.contains(&pair.key) && !is_switched_off(pair.value))
        .filter(|pair| {
            grace.is_none_or(|grace| !grace.is_unknown() && !grace.entries().contains_key(pair.key))
        })
        .map(|pair| (pair.key, pair.span));
    Problem::of_grace_periods(lacking.collect(), GRACE, config.key_span(GRACE))
}

fn dropped_defaults(config: &Effective) -> Option<Problem> {
    // If some thresholds are not written, they come from the defaults or from the platform.
    let is_written = |map: &&crate::Tree| {
        !map.is_unknown() && map.entries().values().all(|entry| entry.span.is_some())
    };
    let thresholds = config.at(HARD).filter(is_written)?;
    let defaults = defaults::thresholds_of(config.table).entries().keys();
    let lost: Vec<&str> = defaults
        .filter(|signal| !thresholds.entries().contains_key(*signal))
        .map(String::as_str)
        .collect();
    // Several platforms leave out the imagefs thresholds, and an empty map is deliberate.
    let is_serious = !thresholds.entries().is_empty()
        && lost.iter().any(|signal| !signal.starts_with("imagefs"));
    // A flag replaces the whole map, whatever the file has merged into it.
    let can_merge = config.table.fields.contains_key("mergeDefaultEvictionSettings")
        && config.flag("eviction-hard").is_none();
    let cure = format!(
        "List every threshold that you want{}.",
        if can_merge {
            ", or set `mergeDefaultEvictionSettings: true` in the main file"
        } else {
            ""
        }
    );
    let message = format!("setting `{HARD}` drops the default thresholds that it does not list");
    let problem = Problem::refusal(
        thresholds.key_span,
        message,
        format!("no threshold for {}", lost.join(", ")),
    );
    let impact = if is_serious { Impact::Risk } else { Impact::Remark };
    (!lost.is_empty()).then(|| problem.about(Topic::EvictionDefaults, impact).cure(cure))
}
