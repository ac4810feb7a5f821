//! Whether a node's sysctls let a kubelet with `protectKernelDefaults` start.

use crate::{Distribution, Effective, Impact, Layers, Main, Problem, Target, Topic};

/// No stock kernel boots with the wanted value of these sysctls.
const NEVER_RIGHT_AT_BOOT: &[&str] = &["vm.overcommit_memory", "kernel.panic"];
/// Red Hat's kernels boot with the wanted value of this sysctl, and other kernels do not.
const SOMETIMES_RIGHT_AT_BOOT: &str = "kernel.panic_on_oops";
/// From OpenShift 4.13 a package in the node image sets the sysctls. 4.12 may have a backport.
const FIRST_OPENSHIFT_MINOR_WITH_PACKAGE: u16 = 26;
const LAST_OPENSHIFT_MINOR_WITHOUT_PACKAGE: u16 = 24;
/// Files apply in order of name, and only those that sort last surely win over the image's own.
const LAST_FILES: &str = "99-";

fn is_in_image(layers: &Layers, target: Target) -> bool {
    let has_package = target.distribution == Distribution::OpenShift
        && target
            .version
            .is_some_and(|version| version.minor >= FIRST_OPENSHIFT_MINOR_WITH_PACKAGE);
    has_package && !layers.sysctls.is_image_uncertain || matches!(layers.main, Main::Nodeadm)
}

/// The sysctls that nothing in the input sets, and that the kernel does not boot with.
pub(crate) fn unset_sysctls(layers: &Layers, target: Target) -> Vec<&'static str> {
    let needed = NEVER_RIGHT_AT_BOOT.iter().copied().chain([SOMETIMES_RIGHT_AT_BOOT]);
    let is_unset = |name: &&str| !layers.sysctls.is_set(name) && !is_in_image(layers, target);
    needed.filter(is_unset).collect()
}

/// The reason why a kubelet with `protectKernelDefaults` would not start after a boot.
pub(crate) fn boot_failure(layers: &Layers, target: Target) -> Option<String> {
    if let Some((name, wanted, persisted)) = layers.sysctls.conflict() {
        return Some(format!("{name} is set to {} at boot, not {wanted}", persisted.value));
    }
    let mut unset = unset_sysctls(layers, target);
    unset.retain(|name| NEVER_RIGHT_AT_BOOT.contains(name));
    (!unset.is_empty()).then(|| format!("no file sets {} at boot", unset.join(", ")))
}

pub(crate) fn problem(config: &Effective, layers: &Layers, target: Target) -> Option<Problem> {
    let protection = config.bool("protectKernelDefaults").filter(|protection| protection.value)?;
    let certainty = |is_certain| if is_certain { Impact::Refusal } else { Impact::Risk };
    if let Some((name, wanted, persisted)) = layers.sysctls.conflict() {
        let wins = !is_in_image(layers, target) || persisted.file_name.as_str() >= LAST_FILES;
        let message = format!(
            "`protectKernelDefaults` is on, but {name} is set to {} at boot",
            persisted.value
        );
        let problem = Problem::refusal(persisted.span, message, format!("must be {wanted}"))
            .with_related(protection.span, "turned on here")
            .cure(format!("Remove this line, or set {name} to {wanted}."));
        return Some(
            problem.about(Topic::KernelDefaults, certainty(layers.sysctls.is_complete && wins)),
        );
    }
    let unset = unset_sysctls(layers, target);
    // If the setting is the platform's own default, the platform's image has the sysctls.
    if unset.is_empty() || protection.span.is_none() {
        return None;
    }
    let is_certain = layers.sysctls.is_complete
        && target
            .version
            .is_some_and(|version| version.minor <= LAST_OPENSHIFT_MINOR_WITHOUT_PACKAGE)
        && unset.iter().any(|name| NEVER_RIGHT_AT_BOOT.contains(name));
    let problem = if is_certain {
        let message =
            format!("`protectKernelDefaults` is on, but nothing sets {}", unset.join(", "));
        protection
            .refuse(message, "the node image of this OpenShift version does not set these sysctls")
    } else {
        protection.refuse(
            "`protectKernelDefaults` stops the kubelet on a node that does not have the required \
            sysctls",
            format!("the input does not show whether the node sets {}", unset.join(", ")),
        )
    };
    Some(problem.about(Topic::KernelDefaults, certainty(is_certain)))
}
