//! The kubelet's version and configuration.

use poolkeeper_kubelet::{Impact, Problem, Skew, Topic, Values};
use poolkeeper_model::evidence::Confidence::{Certain, Likely, Possible};
use poolkeeper_model::host::{HostFacts, paths};

use super::finding::HostFinding;
use crate::catalog::of_topic;

const MAX_MINORS_BEHIND: u16 = 3;

pub(super) fn values(host: &HostFacts) -> Option<&Values> {
    Some(&host.kubelet.config.as_ref()?.values)
}

pub(super) fn setting<'a>(host: &'a HostFacts, name: &str) -> Option<&'a str> {
    Some(values(host)?.get(name)?.shown())
}

/// The problems that may stop the kubelet, each with the fault of its topic.
pub(super) fn config_problems(host: &HostFacts) -> Vec<(&'static str, HostFinding)> {
    let Some(config) = &host.kubelet.config else { return Vec::new() };
    let finding = |problem: &Problem| {
        let confidence = match (problem.impact, problem.topic) {
            (Impact::Refusal, _) => Certain,
            (_, Topic::KernelDefaults) => Possible,
            _ => return None,
        };
        let message = format!("In the kubelet's settings, {}.", problem.message);
        let finding = HostFinding::new(confidence, message, config.source, &problem.label);
        Some((of_topic(problem.topic).id, finding))
    };
    config.problems.iter().filter_map(finding).collect()
}

pub(super) fn config_missing(host: &HostFacts) -> Option<HostFinding> {
    let error = host.kubelet.missing_config.as_ref()?;
    let message = "The kubelet's configuration file is missing.";
    Some(HostFinding::new(Likely, message, paths::KUBELET_CONFIG, error))
}

pub(super) fn version_skew(host: &HostFacts) -> Option<HostFinding> {
    let (kubelet, api_server) = host.kubelet.version.zip(host.api_server.version)?;
    let message = match kubelet.skew(api_server, MAX_MINORS_BEHIND)? {
        Skew::Newer => "The kubelet is newer than the API server.".to_owned(),
        Skew::TooOld => {
            format!(
                "The kubelet is more than {MAX_MINORS_BEHIND} minor versions behind the API server."
            )
        }
    };
    let quote = format!("kubelet {kubelet}, API server {api_server}");
    Some(HostFinding::new(Likely, message, "version", quote))
}

pub(super) fn cgroup_driver_mismatch(host: &HostFacts) -> Option<HostFinding> {
    let driver = values(host)?.get("cgroupDriver").map_or("cgroupfs", |driver| driver.shown());
    let has_systemd_cgroups = host.runtime.has_systemd_cgroups?;
    let message = format!(
        "The kubelet uses the cgroup driver {driver}, but containerd uses a different one."
    );
    let quote = format!("SystemdCgroup = {has_systemd_cgroups}");
    (has_systemd_cgroups != (driver == "systemd"))
        .then(|| HostFinding::new(Likely, message, paths::CONTAINERD_CONFIG, quote))
}
