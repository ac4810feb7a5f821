//! Feature gates that a release does not know or will not change, and settings behind a gate.

use poolkeeper_source::{Entry, nearest};

use crate::duration::MILLISECOND;
use crate::settings::Settings;
use crate::table::TABLES;
use crate::{Distribution, Impact, Problem, Topic};

pub(super) fn check(settings: &Settings) -> Vec<Problem> {
    let gates = settings.written_gates().filter_map(|(entry, value)| gate(settings, entry, value));
    gates.chain(gated_settings(settings)).collect()
}

fn gate(settings: &Settings, entry: &Entry, value: bool) -> Option<Problem> {
    let (table, name) = (settings.table, entry.key.as_str());
    let is_openshift = settings.distribution == Distribution::OpenShift;
    match table.gates.get(name) {
        Some(gate) if gate.is_locked && gate.default != value => {
            let message = format!("kubelet {} locks {name} to {}", table.version, gate.default);
            // OpenShift patches its gate handling, and no such kubelet has been tried.
            let impact = if is_openshift { Impact::Risk } else { Impact::Refusal };
            let problem = Problem::refusal(entry.span(), message, "cannot be changed");
            Some(problem.about(Topic::FeatureGate, impact).cure("Remove the gate."))
        }
        // OpenShift's kubelet only warns of unknown gates, and its stock files hold some.
        None if !is_openshift && !table.gates.is_empty() => {
            let last_seen = TABLES.iter().rfind(|other| other.gates.contains_key(name));
            let cure = match (last_seen, nearest(name, table.gates.keys().copied())) {
                (Some(other), _) if other.version < table.version => {
                    format!("Remove the gate: it was dropped after {}.", other.version)
                }
                (Some(_), _) => "Remove the gate, or upgrade the kubelet first.".to_owned(),
                (None, Some(meant)) => format!("Write `{meant}`."),
                (None, None) => "Remove the gate.".to_owned(),
            };
            let message = format!("kubelet {} has no feature gate {name}", table.version);
            let problem = Problem::refusal(entry.key_span, message, "unknown gate");
            Some(problem.about(Topic::FeatureGate, Impact::Refusal).cure(cure))
        }
        _ => None,
    }
}

fn gated_settings(settings: &Settings) -> impl Iterator<Item = Problem> {
    type IsUsed = fn(&Settings, &str) -> bool;
    let is_set: IsUsed = |it, path| it.entry(path).is_some();
    let is_true: IsUsed = |it, path| it.bool(path, false).is_some_and(|it| it.value);
    let is_named: IsUsed = |it, path| it.text(path, "").is_some_and(|it| !it.value.is_empty());
    let is_positive: IsUsed = |it, path| it.duration(path, 0).is_some_and(|it| it.value > 0);
    let has_items: IsUsed = |it, path| !it.items(path).is_empty();
    let is_json: IsUsed = |it, path| it.text(path, "").is_some_and(|it| it.value == "json");
    let is_custom_period: IsUsed = |it, path| {
        it.duration(path, 100 * MILLISECOND).is_some_and(|it| it.value != 100 * MILLISECOND)
    };
    let gated = [
        ("cpuCFSQuotaPeriod", is_custom_period, "CustomCPUCFSQuotaPeriod"),
        ("crashLoopBackOff.maxContainerRestartPeriod", is_set, "KubeletCrashLoopBackOffMax"),
        ("enableSystemLogQuery", is_true, "NodeLogQuery"),
        ("imageMaximumGCAge", is_positive, "ImageMaximumGCAge"),
        ("logging.format", is_json, "LoggingBetaOptions"),
        ("memorySwap.swapBehavior", is_named, "NodeSwap"),
        ("serverTLSBootstrap", is_true, "RotateKubeletServerCertificate"),
        ("shutdownGracePeriod", is_positive, "GracefulNodeShutdown"),
        ("shutdownGracePeriodByPodPriority", has_items, "GracefulNodeShutdownBasedOnPodPriority"),
        ("tracing", is_set, "KubeletTracing"),
    ];
    gated.into_iter().filter_map(|(path, is_used, name)| {
        let gate = settings.gate(name).filter(|gate| !gate.value && is_used(settings, path))?;
        let message = format!("`{path}` needs the feature gate {name}, which is off");
        let problem = Problem::refusal(settings.entry(path)?.span(), message, "behind a gate");
        let cure = format!("Set `{name}: true` under `featureGates`, or remove the setting.");
        Some(problem.see(gate.span, "turned off here").cure(cure))
    })
}
