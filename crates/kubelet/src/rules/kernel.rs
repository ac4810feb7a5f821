//! `protectKernelDefaults`, which depends on the node and not on the file.

use crate::settings::Settings;
use crate::{Distribution, Impact, Problem, Topic, Version};

/// The sysctls that a kubelet sets for itself, or with `protectKernelDefaults` insists on.
pub const KERNEL_DEFAULTS: &[(&str, u32)] = &[
    ("vm.overcommit_memory", 1),
    ("vm.panic_on_oom", 0),
    ("kernel.panic", 10),
    ("kernel.panic_on_oops", 1),
    ("kernel.keys.root_maxkeys", 1_000_000),
    ("kernel.keys.root_maxbytes", 25_000_000),
];

/// From OpenShift 4.13 (Kubernetes 1.26) the node image carries the sysctls in a package.
pub(crate) fn presets_sysctls(distribution: Distribution, version: Option<Version>) -> bool {
    distribution == Distribution::OpenShift && version.is_some_and(|version| version.minor >= 26)
}

pub(super) fn check(settings: &Settings) -> Vec<Problem> {
    let protection = settings.bool("protectKernelDefaults", false).filter(|it| it.value);
    let problem = protection.and_then(|it| {
        it.refuse(
            "`protectKernelDefaults` stops the kubelet on a node whose sysctls are not set",
            "this file cannot show whether they are",
        )
    });
    Vec::from_iter(problem.map(|problem| problem.about(Topic::KernelDefaults, Impact::Risk)))
}
