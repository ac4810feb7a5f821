//! The kernel's state, against what pods and the kubelet's settings ask of it.

use poolkeeper_kubelet::KERNEL_DEFAULTS;
use poolkeeper_model::evidence::Confidence::Certain;
use poolkeeper_model::host::{HostFacts, paths};

use super::finding::HostFinding;
use super::kubelet::{setting, values};

pub(super) fn forwarding_off(host: &HostFacts) -> Option<HostFinding> {
    let (name, _) = host.machine.forwarding.filter(|(_, value)| *value == 0)?;
    let message =
        "IP forwarding is off on this machine, so its pods would not be able to reach anything.";
    Some(HostFinding::new(Certain, message, paths::SYSCTLS, format!("{name} = 0")))
}

pub(super) fn swap_enabled(host: &HostFacts) -> Option<HostFinding> {
    let fails = values(host)?.get("failSwapOn").is_none_or(|switch| switch.shown() == "true");
    let swap = host.machine.swap.as_ref().filter(|_| fails)?;
    let message = "Swap is on, and the kubelet's `failSwapOn` is not set to false.";
    Some(HostFinding::new(Certain, message, paths::SWAPS, swap))
}

pub(super) fn cgroup_v1_unsupported(host: &HostFacts) -> Option<HostFinding> {
    let switch = values(host)?.get("failCgroupV1")?;
    // The default turns on in 1.35, so it counts only if the version is known.
    let is_known = switch.span.is_some() || host.kubelet.version.is_some();
    let message = "This machine uses cgroup v1, and the kubelet's `failCgroupV1` is on.";
    (is_known && switch.shown() == "true" && !host.machine.cgroups.as_ref()?.is_v2)
        .then(|| HostFinding::new(Certain, message, paths::CGROUP_V2_CONTROLLERS, "no such file"))
}

pub(super) fn cgroup_controller_missing(host: &HostFacts) -> Option<HostFinding> {
    let cgroups = host.machine.cgroups.as_ref()?;
    let (source, needed): (_, &[&str]) = match cgroups.is_v2 {
        true => (paths::CGROUP_V2_CONTROLLERS, &["cpu", "memory"]),
        false => (paths::CGROUP_V1_CONTROLLERS, &["cpu", "cpuacct", "cpuset", "memory"]),
    };
    let present = cgroups.controllers.as_ref()?;
    let missing = needed.iter().find(|name| !present.iter().any(|present| present == *name))?;
    let message = format!("The {missing} cgroup controller is not enabled.");
    Some(HostFinding::new(Certain, message, source, format!("no {missing}")))
}

/// This rule judges the current values. Those of the next boot are among the configuration's
/// problems.
pub(super) fn kernel_defaults_mismatch(host: &HostFacts) -> Option<HostFinding> {
    let wrong = KERNEL_DEFAULTS.iter().filter_map(|(name, wanted)| {
        let value = *host.machine.kernel_defaults.get(name)?;
        (value != i64::from(*wanted)).then(|| format!("{name} is {value}, not {wanted}"))
    });
    let wrong = Vec::from_iter(wrong).join("; ");
    let message = "`protectKernelDefaults` is on, but this machine's sysctls do not have the \
        values that the kubelet requires.";
    (setting(host, "protectKernelDefaults") == Some("true") && !wrong.is_empty())
        .then(|| HostFinding::new(Certain, message, paths::SYSCTLS, wrong))
}

/// The kubelet exits if its main port is taken, and only logs about the others.
pub(super) fn port_in_use(host: &HostFacts) -> Option<HostFinding> {
    let port: u16 = setting(host, "port")?.parse().ok()?;
    let listens_everywhere = setting(host, "enableServer") != Some("false")
        && matches!(setting(host, "address"), None | Some("0.0.0.0" | "::"));
    let socket = host.machine.listening_ports.iter().find(|socket| socket.port == port)?;
    let message = format!("Another program is already listening on the kubelet's port, {port}.");
    listens_everywhere
        .then(|| HostFinding::new(Certain, message, socket.table, format!("LISTEN on port {port}")))
}
