//! Settings that are judged one at a time: ranges and fixed sets of names.

use super::common::{apply_all, choice};
use crate::{Effective, Impact, Problem, Topic, go};

const UNBOUNDED: i64 = i64::MAX;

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
    ("logging.verbosity", 0, i32::MAX as i64),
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
    ("configMapAndSecretChangeDetectionStrategy", &["Get", "Cache", "Watch"]),
    ("hairpinMode", &["none", "hairpin-veth", "promiscuous-bridge"]),
];

const FIRST_MINOR_WITHOUT_RUN_ONCE: u16 = 32;

pub(super) fn check(config: &Effective) -> Vec<Problem> {
    let ranges = RANGES.iter().map(|&(path, low, high)| in_range(config, path, low, high));
    let choices = CHOICES.iter().map(|&(path, allowed)| choice(config, path, allowed));
    let others =
        apply_all(&[sync_frequency, file_check_frequency, run_once, hidden_metrics], config);
    ranges.chain(choices).flatten().chain(others).chain(name_servers(config)).collect()
}

fn in_range(config: &Effective, path: &str, low: i64, high: i64) -> Option<Problem> {
    let number = config.int(path).filter(|number| !(low..=high).contains(&number.value))?;
    let range = match high {
        UNBOUNDED => format!("at least {low}"),
        _ => format!("from {low} to {high}"),
    };
    let problem = number.refuse(format!("`{path}` must be {range}"), "out of range");
    Some(problem.cure("Choose an allowed value, or remove the setting to get the default."))
}

fn sync_frequency(config: &Effective) -> Option<Problem> {
    let period = config.duration("syncFrequency").filter(|period| period.value <= 0)?;
    Some(period.refuse("`syncFrequency` must be above zero", "out of range"))
}

fn file_check_frequency(config: &Effective) -> Option<Problem> {
    config.nonempty_text("staticPodPath")?;
    let period = config.duration("fileCheckFrequency").filter(|period| period.value <= 0)?;
    Some(period.refuse("`fileCheckFrequency` must be above zero", "out of range"))
}

fn run_once(config: &Effective) -> Option<Problem> {
    let once = config.bool("runOnce").filter(|once| once.value)?;
    let message = if config.minor() >= FIRST_MINOR_WITHOUT_RUN_ONCE {
        "`runOnce` is no longer allowed"
    } else {
        "`runOnce` makes the kubelet run its static pods and exit"
    };
    Some(once.refuse(message, "turned on").cure("Remove the setting."))
}

fn hidden_metrics(config: &Effective) -> Option<Problem> {
    let previous = format!("1.{}", config.release.minor.saturating_sub(1));
    let version = config
        .nonempty_text("showHiddenMetricsForVersion")
        .filter(|version| version.value != previous)?;
    let message =
        "`showHiddenMetricsForVersion` must be one minor version below the kubelet's version";
    Some(
        version
            .refuse(message, "wrong version")
            .cure("Remove the setting, because it breaks every upgrade.")
            .version_bound(),
    )
}

fn name_servers(config: &Effective) -> impl Iterator<Item = Problem> {
    config.texts("clusterDNS").filter(|server| go::parse_ip(server.value).is_none()).map(|server| {
        server
            .refuse(
                "the kubelet skips an item of `clusterDNS` that is not an IP address",
                "pods will not use this DNS server",
            )
            .about(Topic::Ignored, Impact::Risk)
            .cure("Write the IP address of the cluster's DNS Service.")
    })
}
