//! Controls on what pods can do to their node.

use serde_json::json;

use crate::Distribution;
use crate::hardening::Edition;
use crate::hardening::control::{Control, Numbers, Status, Subject, Verdict};
use crate::kernel_defaults::boot_failure;

const HARD: &str = "evictionHard";
const SOFT: &str = "evictionSoft";
const GRACE: &str = "evictionSoftGracePeriod";

/// Each signal's hard threshold, which is the kubelet's default, and a soft one above it.
const THRESHOLDS: [(&str, &str, &str); 4] = [
    ("memory.available", "100Mi", "500Mi"),
    ("nodefs.available", "10%", "15%"),
    ("nodefs.inodesFree", "5%", "10%"),
    ("imagefs.available", "15%", "20%"),
];
const GRACE_PERIOD: &str = "1m30s";
/// This limit stops a fork bomb, and leaves room for a pod with thousands of threads.
const POD_PIDS: u32 = 16384;

pub(super) static CONTROLS: &[Control] = &[
    Control {
        id: "event-rate",
        title: "The kubelet's event rate is limited to a value that suits your cluster",
        numbers: Numbers::of("4.2.9", "4.2.8", "4.2.8"),
        tailorable_fields: &["eventRecordQPS"],
        judge: |subject| {
            let rate = subject.config.int("eventRecordQPS")?;
            Some(match rate.value {
                0 => Verdict::of(
                    Status::Manual,
                    "`eventRecordQPS` is 0: no event is dropped, and one node can flood the API server",
                ),
                _ => Verdict::on("eventRecordQPS", rate, |_| true),
            })
        },
        ..Control::DEFAULT
    },
    Control {
        id: "pod-pid-limit",
        title: "No pod can use up the node's process IDs",
        numbers: Numbers::of("", "4.2.13", ""),
        tailorable_fields: &["podPidsLimit"],
        judge: |subject| {
            Some(Verdict::on("podPidsLimit", subject.config.int("podPidsLimit")?, |&limit| {
                limit > 0
            }))
        },
        fix: |_| Ok(json!({"podPidsLimit": POD_PIDS})),
        ..Control::DEFAULT
    },
    Control {
        id: "seccomp-default",
        title: "Pods get the container runtime's seccomp profile by default",
        numbers: Numbers::between(Edition::V1_11, Edition::V1_12, "4.2.14"),
        judge: |subject| {
            Some(Verdict::on("seccompDefault", subject.config.seccomp_default()?, |&on| on))
        },
        fix: |_| Ok(json!({"seccompDefault": true})),
        risk: |_| {
            Some(
                "the profile applies to a pod only when the pod restarts, so failures can appear \
                long after the change",
            )
        },
        ..Control::DEFAULT
    },
    Control {
        id: "kernel-defaults",
        title: "The kubelet does not change the kernel's settings",
        numbers: Numbers::of("4.2.6", "", ""),
        is_strict: true,
        judge: kernel_defaults,
        fix: |_| Ok(json!({"protectKernelDefaults": true})),
        ..Control::DEFAULT
    },
    Control {
        id: "hard-eviction",
        title: "Pods are evicted before memory, disk or inodes run out",
        numbers: Numbers::of("", "", "4.2.1"),
        is_strict: true,
        tailorable_fields: &[HARD],
        judge: |subject| thresholds(subject, HARD),
        fix: |subject| Ok(json!({HARD: completed(subject, HARD, |(_, hard, _)| hard)})),
        ..Control::DEFAULT
    },
    Control {
        id: "soft-eviction",
        title: "Pods get time to shut down before a hard eviction threshold is reached",
        is_strict: true,
        tailorable_fields: &[SOFT, GRACE],
        judge: |subject| thresholds(subject, SOFT),
        fix: |subject| {
            Ok(
                json!({SOFT: completed(subject, SOFT, |(.., soft)| soft), GRACE: completed(subject, GRACE, |_| GRACE_PERIOD)}),
            )
        },
        ..Control::DEFAULT
    },
];

/// If every sysctl that the node sets at boot is known, those must be right as well as the setting.
fn kernel_defaults(subject: &Subject) -> Option<Verdict> {
    let Subject { layers, config, target, .. } = subject;
    let is_known = layers.sysctls.is_complete && target.distribution == Distribution::Upstream;
    let verdict = subject.must_be("protectKernelDefaults", true)?;
    if !is_known || verdict.status != Status::Pass {
        return Some(verdict);
    }
    let failure = boot_failure(layers, *target);
    let span = config.key_span("protectKernelDefaults");
    Some(failure.map_or(verdict, |reason| {
        Verdict::at(span, false, format!("`protectKernelDefaults` is true, but {reason}"))
    }))
}

fn is_in_force(subject: &Subject, field: &str, signal: &str) -> bool {
    subject
        .config
        .pairs(field)
        .any(|pair| pair.key == signal && !matches!(pair.value, "0%" | "100%"))
}

fn thresholds(subject: &Subject, field: &str) -> Option<Verdict> {
    let signals = THRESHOLDS.map(|(signal, ..)| signal);
    let missing =
        Vec::from_iter(signals.into_iter().filter(|signal| !is_in_force(subject, field, signal)));
    let detail = match missing[..] {
        [] => format!("`{field}` covers memory, disks and inodes"),
        _ => format!("`{field}` has no threshold for {}", missing.join(", ")),
    };
    (!subject.config.is_unknown(field))
        .then(|| Verdict::at(subject.config.key_span(field), missing.is_empty(), detail))
}

/// The map with its missing signals added. It must be complete, since a map in the main file
/// replaces the default one.
fn completed(
    subject: &Subject,
    field: &str,
    value_of: fn((&str, &'static str, &'static str)) -> &'static str,
) -> serde_json::Value {
    let present = subject.config.pairs(field).map(|pair| (pair.key, pair.value));
    let missing =
        THRESHOLDS.into_iter().filter(|(signal, ..)| !is_in_force(subject, field, signal));
    present.chain(missing.map(|threshold| (threshold.0, value_of(threshold)))).collect()
}
