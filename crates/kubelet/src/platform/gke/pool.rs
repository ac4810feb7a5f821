//! What GKE's API refuses in a pool's `kubelet_config`. The provider does not check these limits.

use std::ops::RangeInclusive;

use poolkeeper_source::duration::{self, MILLISECOND, MINUTE, SECOND};

use super::{SIGNALS, percent};
use crate::{Problem, Tree, Value, quantity};

const MIB: f64 = (1 << 20) as f64;
const GIB: f64 = (1 << 30) as f64;
const GC_LOW: &str = "imageGcLowThresholdPercent";
const GC_HIGH: &str = "imageGcHighThresholdPercent";
const MINIMUM_AGE: &str = "imageMinimumGcAge";
const MAXIMUM_AGE: &str = "imageMaximumGcAge";
const LOG_SIZE: &str = "containerLogMaxSize";
const LOG_FILES: &str = "containerLogMaxFiles";

const COUNTS: [(&str, &str, RangeInclusive<i128>); 5] = [
    (LOG_FILES, "the number of log files per container", 2..=10),
    (GC_LOW, "the low threshold for image garbage collection", 10..=85),
    (GC_HIGH, "the high threshold for image garbage collection", 10..=85),
    ("maxParallelImagePulls", "the number of parallel image pulls", 2..=5),
    ("evictionMaxPodGracePeriodSeconds", "an evicted pod's grace period in seconds", 0..=300),
];
const DURATIONS: [(&str, &str, RangeInclusive<i64>, &str); 3] = [
    ("cpuCfsQuotaPeriod", "the CPU quota period", MILLISECOND..=SECOND, "from 1ms to 1s"),
    (
        MINIMUM_AGE,
        "the minimum age for image garbage collection",
        0..=2 * MINUTE,
        "a duration of at most 2m",
    ),
    (MAXIMUM_AGE, "the maximum age of an unused image", 0..=i64::MAX, "a duration, such as 12h"),
];
const SYSCTL_GROUPS: [&str; 5] = ["kernel.shm", "kernel.msg", "kernel.sem", "fs.mqueue.", "net."];

/// What is known of a pool's machines.
#[derive(Debug, Clone, Copy, Default)]
pub struct NodeSize {
    pub memory_gib: Option<f64>,
    /// The size of the boot disk, if the logs are kept there.
    pub disk_gb: Option<i64>,
}

/// What GKE refuses in a pool's settings. Fields have the API's names, and signals the kubelet's.
/// `spell` gives the input's own name for a field or signal of the API's.
pub fn pool_problems(settings: &Tree, node: NodeSize, spell: fn(&str) -> String) -> Vec<Problem> {
    let mut problems = super::problems(settings);
    problems.extend(single_values(settings));
    // A value that is already refused by itself is not reported a second time.
    let is_new = |problem: &Problem| problems.iter().all(|other| other.span != problem.span);
    let joint = [
        collection_thresholds(settings),
        collection_ages(settings),
        log_space(settings, node),
        memory_threshold(settings, node),
    ];
    let joint = Vec::from_iter(joint.into_iter().flatten().filter(is_new));
    problems.extend(joint.into_iter().chain(grace_periods(settings, spell)));
    problems
}

fn out_of_range(tree: &Tree, name: &str, wanted: &str) -> Problem {
    Problem::refusal(tree.span, format!("GKE requires {name} to be {wanted}"), "not allowed")
        .cure("Choose an allowed value, or remove the setting to get the default.")
}

fn known<'a>(settings: &'a Tree, field: &str) -> Option<&'a Tree> {
    settings.at(field).filter(|tree| !tree.is_unknown())
}

fn count(tree: &Tree) -> Option<i128> {
    if let Value::Int(count) = tree.value { Some(count) } else { None }
}

fn nanoseconds(tree: &Tree) -> Option<i64> {
    duration::parse(tree.as_str()?)
}

fn bytes(tree: &Tree) -> Option<f64> {
    quantity::parse(tree.as_str()?)
}

fn single_values(settings: &Tree) -> Vec<Problem> {
    let mut problems = Vec::new();
    let mut judge =
        |tree: Option<&Tree>, name: &str, wanted: &str, allows: &dyn Fn(&Tree) -> bool| {
            let refused = tree.filter(|tree| !tree.is_unknown() && !allows(tree));
            problems.extend(refused.map(|tree| out_of_range(tree, name, wanted)));
        };
    for (field, name, range) in COUNTS {
        let wanted = format!("from {} to {}", range.start(), range.end());
        judge(settings.at(field), name, &wanted, &|tree| {
            count(tree).is_some_and(|number| range.contains(&number))
        });
    }
    for (field, name, range, wanted) in DURATIONS {
        let allows = |tree: &Tree| nanoseconds(tree).is_some_and(|length| range.contains(&length));
        judge(settings.at(field), name, wanted, &allows);
    }
    judge(
        settings.at(LOG_SIZE),
        "the maximum size of a container's log file",
        "from 10Mi to 500Mi",
        &|tree| bytes(tree).is_some_and(|size| (10.0 * MIB..=500.0 * MIB).contains(&size)),
    );
    for (signal, tree) in settings.at("evictionMinimumReclaim").into_iter().flat_map(Tree::entries)
    {
        let name = format!("the minimum reclaim of {signal}");
        judge(Some(tree), &name, "a percentage of at most 10%", &|tree| {
            percent(tree).is_some_and(|share| (0.0..=10.0).contains(&share))
        });
    }
    for tree in settings.at("allowedUnsafeSysctls").into_iter().flat_map(Tree::items) {
        let name = format!("the unsafe sysctl {}", tree.as_str().unwrap_or_default());
        let wanted = "within kernel.shm*, kernel.msg*, kernel.sem, fs.mqueue.* or net.*";
        judge(Some(tree), &name, wanted, &|sysctl| {
            SYSCTL_GROUPS
                .iter()
                .any(|group| sysctl.as_str().is_some_and(|pattern| pattern.starts_with(group)))
        });
    }
    problems
}

/// A field's value or else the default, with its span. `None` if the value is unknown or malformed.
fn or_default<T>(
    settings: &Tree,
    field: &str,
    read: fn(&Tree) -> Option<T>,
    default: T,
) -> Option<(T, Option<poolkeeper_source::Span>)> {
    settings.at(field).map_or(Some((default, None)), |tree| Some((read(tree)?, tree.span)))
}

fn collection_thresholds(settings: &Tree) -> Option<Problem> {
    let (low, low_span) = or_default(settings, GC_LOW, count, 80)?;
    let (high, high_span) = or_default(settings, GC_HIGH, count, 85)?;
    let message = format!(
        "the low threshold for image garbage collection ({low}) must be below the high threshold \
        ({high})"
    );
    (low >= high).then(|| {
        Problem::refusal(low_span, message, "not allowed")
            .with_related(high_span, "the high threshold")
            .cure(
                "Set both thresholds, with the low threshold below the high one. The defaults are \
                80 and 85.",
            )
    })
}

fn collection_ages(settings: &Tree) -> Option<Problem> {
    let (minimum, span) = or_default(settings, MINIMUM_AGE, nanoseconds, 2 * MINUTE)?;
    let maximum = known(settings, MAXIMUM_AGE)?;
    (1..=minimum).contains(&nanoseconds(maximum)?).then(|| {
        let wanted = "0s or above the minimum age, which is 2m by default";
        out_of_range(maximum, "the maximum age of an unused image", wanted)
            .with_related(span, "the minimum age")
    })
}

fn log_space(settings: &Tree, node: NodeSize) -> Option<Problem> {
    let (size, size_span) = or_default(settings, LOG_SIZE, bytes, 10.0 * MIB)?;
    let (files, files_span) = or_default(settings, LOG_FILES, count, 5)?;
    let (total, disk) = (size * files as f64, node.disk_gb?);
    let message = format!(
        "a container's logs can use {:.0}Mi, which is more than 1% of the {disk} GB disk",
        total / MIB
    );
    (total > disk as f64 * GIB / 100.0 && size_span.or(files_span).is_some()).then(|| {
        Problem::refusal(size_span, message, "too large")
            .with_related(files_span, "multiplied by this number of files")
            .cure("Keep fewer or smaller log files, or use a larger boot disk.")
    })
}

fn memory_threshold(settings: &Tree, node: NodeSize) -> Option<Problem> {
    let (threshold, memory) =
        (settings.at("evictionSoft")?.entries().get("memory.available")?, node.memory_gib?);
    let wanted = format!("at most half of the machine's {memory} GiB");
    (bytes(threshold)? > memory * GIB / 2.0)
        .then(|| out_of_range(threshold, "the soft eviction threshold memory.available", &wanted))
}

fn grace_periods(settings: &Tree, spell: fn(&str) -> String) -> Option<Problem> {
    const FIELD: &str = "evictionSoftGracePeriod";
    let (soft, grace) = (settings.at("evictionSoft")?, settings.at(FIELD));
    let lacking = SIGNALS.iter().filter_map(|&(signal, name, _)| {
        // An unknown threshold may turn out to be null.
        let threshold = soft.entries().get(signal).filter(|tree| !tree.is_unknown())?;
        let is_lacking = grace
            .is_none_or(|periods| !periods.is_unknown() && !periods.entries().contains_key(signal));
        is_lacking.then(|| (spell(name), threshold.span))
    });
    let lacking = Vec::from_iter(lacking);
    let lacking = lacking.iter().map(|(name, span)| (name.as_str(), *span)).collect();
    Problem::of_grace_periods(lacking, &spell(FIELD), grace.and_then(|periods| periods.key_span))
}
