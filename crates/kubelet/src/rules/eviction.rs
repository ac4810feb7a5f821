//! Eviction thresholds, grace periods and minimum reclaims.

use poolkeeper_source::Entry;

use super::{not_a_quantity, one_of};
use crate::settings::Settings;
use crate::{Problem, duration, quantity};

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

const SOFT: &str = "evictionSoft";
const GRACE: &str = "evictionSoftGracePeriod";

/// Judges one value of the named map.
type ValueRule = fn(&str, &Entry, &str) -> Option<Problem>;

pub(super) fn check(settings: &Settings) -> Vec<Problem> {
    let mut signals = SIGNALS.to_vec();
    if settings.table.version.minor >= FIRST_MINOR_WITH_CONTAINER_FS {
        signals.extend(CONTAINER_FS_SIGNALS);
    }
    let maps: [(&str, ValueRule); 4] = [
        ("evictionHard", threshold),
        (SOFT, threshold),
        (GRACE, grace_period),
        ("evictionMinimumReclaim", minimum_reclaim),
    ];
    let mut problems = Vec::new();
    for (field, rule) in maps {
        problems.extend(settings.pairs(field).filter_map(|(entry, value)| {
            one_of(&entry.key, entry.key_span, "an eviction signal", &signals)
                .or_else(|| rule(field, entry, value))
        }));
    }
    problems.extend(missing_grace_periods(settings, &signals));
    problems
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
        value.trim_end_matches('%').parse().ok().map(Amount::Percent)
    } else {
        quantity::parse(value).map(Amount::Quantity)
    }
}

fn threshold(field: &str, entry: &Entry, value: &str) -> Option<Problem> {
    let wanted = match amount(value) {
        None => return Some(not_a_quantity(entry.span(), field, value)),
        Some(Amount::Percent(percent)) if !(0.0..=100.0).contains(&percent) => "from 0% to 100%",
        Some(Amount::Quantity(quantity)) if quantity <= 0.0 => "above zero",
        Some(_) => return None,
    };
    let problem = out_of_range(field, entry, wanted);
    Some(problem.cure("Choose a threshold in that range. Exactly \"0%\" switches one off."))
}

fn grace_period(field: &str, entry: &Entry, value: &str) -> Option<Problem> {
    let is_valid = duration::parse(value).is_some_and(|nanoseconds| nanoseconds >= 0);
    (!is_valid).then(|| out_of_range(field, entry, "a duration of zero or more, such as 1m30s"))
}

fn minimum_reclaim(field: &str, entry: &Entry, value: &str) -> Option<Problem> {
    match amount(value) {
        None => Some(not_a_quantity(entry.span(), field, value)),
        Some(Amount::Percent(..=0.0)) => Some(out_of_range(field, entry, "above 0%")),
        Some(Amount::Quantity(..0.0)) => Some(out_of_range(field, entry, "zero or more")),
        Some(_) => None,
    }
}

fn out_of_range(field: &str, entry: &Entry, wanted: &str) -> Problem {
    let message = format!("{} in `{field}` must be {wanted}", entry.key);
    Problem::refusal(entry.span(), message, "not allowed")
}

/// One problem for them all, since one edit mends them all.
fn missing_grace_periods(settings: &Settings, signals: &[&str]) -> Option<Problem> {
    let grace = settings.entry(GRACE);
    let lacking: Vec<&Entry> = settings
        .pairs(SOFT)
        .filter(|(entry, value)| signals.contains(&entry.key.as_str()) && !is_switched_off(value))
        .map(|(entry, _)| entry)
        .filter(|entry| grace.is_none_or(|grace| grace.node.get(&entry.key).is_none()))
        .collect();
    let (first, others) = lacking.split_first()?;
    let message = match others.len() {
        0 => format!("the soft eviction threshold {} has no grace period", first.key),
        more => format!("{} soft eviction thresholds have no grace period", more + 1),
    };
    let names: Vec<&str> = lacking.iter().map(|entry| entry.key.as_str()).collect();
    let problem = Problem::refusal(first.span(), message, "no grace period")
        .see(settings.key_span(GRACE), "missing from here")
        .cure(format!(
            "Add {} to `{GRACE}`, in the same change as the thresholds.",
            names.join(", ")
        ));
    Some(others.iter().fold(problem, |problem, it| problem.see(Some(it.span()), "nor this one")))
}
