//! What the kubelet is to reserve, against what the machine has.

use poolkeeper_kubelet::Values;
use poolkeeper_model::evidence::Confidence::{Certain, Likely};
use poolkeeper_model::host::{HostFacts, paths};

use super::finding::HostFinding;
use super::kubelet::{setting, values};

pub(super) fn memory(host: &HostFacts) -> Option<HostFinding> {
    let total = host.machine.memory_bytes?;
    let [kept, total] = excess_in_mebibytes(values(host)?, "memory", "memory.available", total)?;
    let message = format!(
        "The kubelet is configured to reserve {kept} MiB of memory, but the machine has only \
        {total} MiB."
    );
    Some(HostFinding::new(Certain, message, paths::MEMORY_INFO, format!("MemTotal is {total} MiB")))
}

pub(super) fn cpu(host: &HostFacts) -> Option<HostFinding> {
    let (kept, cpus) = (reserved(values(host)?, "cpu"), host.machine.cpus?);
    let message = format!(
        "The kubelet is configured to reserve {kept} CPUs, but the machine has only {cpus}."
    );
    (kept > cpus as f64 && setting(host, "reservedSystemCPUs").is_none())
        .then(|| HostFinding::new(Certain, message, paths::CPU_INFO, format!("{cpus} processors")))
}

pub(super) fn disk(host: &HostFacts) -> Option<HostFinding> {
    let is_counted = setting(host, "localStorageCapacityIsolation") != Some("false");
    let disk = host.machine.kubelet_disk.as_ref().filter(|_| is_counted)?;
    let [kept, total] =
        excess_in_mebibytes(values(host)?, "ephemeral-storage", "nodefs.available", disk.bytes)?;
    let message = format!(
        "The kubelet is configured to reserve {kept} MiB of disk space, but its file system has \
        only {total} MiB."
    );
    let quote = format!("{} is on a file system of {total} MiB", disk.folder.display());
    // A larger disk may be mounted there before the kubelet starts.
    Some(HostFinding::new(Likely, message, "statfs", quote))
}

/// The reservations with the eviction threshold, and the total, if the former exceed the latter.
fn excess_in_mebibytes(
    values: &Values,
    resource: &str,
    signal: &str,
    total: f64,
) -> Option<[f64; 2]> {
    let kept = reserved(values, resource) + threshold(values, signal, total);
    (kept > total).then(|| [kept, total].map(|bytes| (bytes / f64::from(1 << 20)).round()))
}

fn amount(values: &Values, name: &str) -> f64 {
    values.get(name).and_then(|setting| setting.amount()).unwrap_or(0.0)
}

fn reserved(values: &Values, resource: &str) -> f64 {
    amount(values, &format!("systemReserved[{resource}]"))
        + amount(values, &format!("kubeReserved[{resource}]"))
}

fn threshold(values: &Values, signal: &str, total: f64) -> f64 {
    let name = format!("evictionHard[{signal}]");
    let percent = values.get(&name).and_then(|setting| setting.shown().strip_suffix('%'));
    match percent.and_then(|percent| percent.parse::<f64>().ok()) {
        // 100% turns a threshold off.
        Some(percent) => total * (percent % 100.0) / 100.0,
        None => amount(values, &name),
    }
}
