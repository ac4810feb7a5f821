//! Settings that are judged one at a time: ranges and fixed sets of names.

use super::{not_a_quantity, one_of};
use crate::settings::Settings;
use crate::{Problem, quantity};

const UNBOUNDED: i64 = i64::MAX;

/// A written zero that means "the default" is never judged.
const RANGES: &[(&str, i64, i64)] = &[
    ("containerLogMaxFiles", 2, UNBOUNDED),
    ("containerLogMaxWorkers", 1, UNBOUNDED),
    ("eventBurst", 0, UNBOUNDED),
    ("eventRecordQPS", 0, UNBOUNDED),
    ("healthzPort", 0, 65535),
    ("imageGCHighThresholdPercent", 0, 100),
    ("imageGCLowThresholdPercent", 0, 100),
    ("iptablesDropBit", 0, 31),
    ("iptablesMasqueradeBit", 0, 31),
    ("kubeAPIBurst", 0, UNBOUNDED),
    ("kubeAPIQPS", 0, UNBOUNDED),
    ("maxOpenFiles", 0, UNBOUNDED),
    ("maxParallelImagePulls", 1, UNBOUNDED),
    ("maxPods", 0, UNBOUNDED),
    ("nodeLeaseDurationSeconds", 1, UNBOUNDED),
    ("nodeStatusMaxImages", -1, UNBOUNDED),
    ("oomScoreAdj", -1000, 1000),
    ("podsPerCore", 0, UNBOUNDED),
    ("port", 1, 65535),
    ("readOnlyPort", 0, 65535),
    ("registryBurst", 0, UNBOUNDED),
    ("registryPullQPS", 0, UNBOUNDED),
    ("tracing.samplingRatePerMillion", 0, 1_000_000),
];

const CHOICES: &[(&str, &[&str])] = &[
    ("authorization.mode", &["AlwaysAllow", "Webhook"]),
    ("configMapAndSecretChangeDetectionStrategy", &["Get", "Cache", "Watch"]),
    ("cpuManagerPolicy", &["none", "static"]),
    ("hairpinMode", &["none", "hairpin-veth", "promiscuous-bridge"]),
    ("logging.format", &["text", "json"]),
    ("memoryManagerPolicy", &["None", "Static"]),
    ("tlsMinVersion", &["VersionTLS10", "VersionTLS11", "VersionTLS12", "VersionTLS13"]),
    ("topologyManagerPolicy", &["none", "best-effort", "restricted", "single-numa-node"]),
    ("topologyManagerScope", &["container", "pod"]),
];

pub(super) fn check(settings: &Settings) -> Vec<Problem> {
    let ranges = RANGES.iter().map(|&(path, low, high)| in_range(settings, path, low, high));
    let choices = CHOICES.iter().map(|&(path, allowed)| {
        let choice = settings.text(path, "")?;
        one_of(choice.value, choice.span?, &format!("a value of `{path}`"), allowed)
    });
    let others = [log_size(settings), throttling_factor(settings), hidden_metrics(settings)];
    ranges.chain(choices).chain(others).flatten().collect()
}

fn in_range(settings: &Settings, path: &str, low: i64, high: i64) -> Option<Problem> {
    let number = settings.int(path, low).filter(|it| !(low..=high).contains(&it.value))?;
    let range = match high {
        UNBOUNDED => format!("at least {low}"),
        _ => format!("from {low} to {high}"),
    };
    let problem = number.refuse(format!("`{path}` must be {range}"), "out of range")?;
    Some(problem.cure("Choose a value in that range, or remove it to get the default."))
}

fn log_size(settings: &Settings) -> Option<Problem> {
    const PATH: &str = "containerLogMaxSize";
    let size = settings.text(PATH, "10Mi").filter(|size| quantity::parse(size.value).is_none())?;
    Some(not_a_quantity(size.span?, PATH, size.value))
}

fn throttling_factor(settings: &Settings) -> Option<Problem> {
    let factor = settings.float("memoryThrottlingFactor", 0.9)?;
    if factor.value > 0.0 && factor.value <= 1.0 {
        return None;
    }
    factor.refuse("`memoryThrottlingFactor` must be above 0 and at most 1", "out of range")
}

fn hidden_metrics(settings: &Settings) -> Option<Problem> {
    let previous = format!("1.{}", settings.table.version.minor - 1);
    let version =
        settings.text("showHiddenMetricsForVersion", "").filter(|it| it.value != previous)?;
    let message = "`showHiddenMetricsForVersion` must be the minor version before the kubelet's";
    Some(version.refuse(message, "another version")?.cure("Remove it: it breaks every upgrade."))
}
