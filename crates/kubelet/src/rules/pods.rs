//! What pods may do and get: sysctls, user namespaces, seccomp and restart back-off.

use std::collections::HashSet;

use poolkeeper_source::duration::{MILLISECOND, MINUTE, SECOND};

use super::common::{apply_all, needs_gate};
use crate::effective::Setting;
use crate::{Effective, Problem, go};

/// The sysctls that are namespaced, besides all that lie under [`NAMESPACED_TREES`].
const NAMESPACED: &[&str] = &[
    "kernel.msg",
    "kernel.msgmax",
    "kernel.msgmnb",
    "kernel.msgmni",
    "kernel.sem",
    "kernel.shm",
    "kernel.shm_rmid_forced",
    "kernel.shmall",
    "kernel.shmmax",
    "kernel.shmmni",
];
const NAMESPACED_TREES: &[&str] = &["net.", "fs.mqueue."];
const FIRST_MINOR_NAMING_IPC_SYSCTLS: u16 = 29;
/// From this release on, `kernel.domainname` and all under `user.` count as namespaced too.
const FIRST_MINOR_WITH_USER_SYSCTLS: u16 = 37;
const MAX_SYSCTL_NAME: usize = 253;
const DEFAULT_SYSCTLS: &str = "defaultPodSysctls";

const FIRST_MINOR_COUNTING_IDS: u16 = 30;
const IDS_IN_A_BLOCK: i64 = 1 << 16;

pub(super) fn check(config: &Effective) -> Vec<Problem> {
    let sysctls =
        config.texts("allowedUnsafeSysctls").filter_map(|pattern| unsafe_sysctl(config, pattern));
    let others = apply_all(&[ids_per_pod, enough_ids, seccomp, restart_period], config);
    sysctls.chain(default_sysctls(config)).chain(others).collect()
}

fn is_sysctl_name(name: &str) -> bool {
    !name.contains(char::is_uppercase) && name.split(['.', '/']).all(|part| go::is_word(part, "-_"))
}

fn is_namespaced(config: &Effective, name: &str) -> bool {
    NAMESPACED_TREES.iter().any(|tree| name.starts_with(tree))
        || NAMESPACED.contains(&name)
        || config.minor() < FIRST_MINOR_NAMING_IPC_SYSCTLS
            && ["kernel.shm", "kernel.msg"].iter().any(|start| name.starts_with(start))
        || config.minor() >= FIRST_MINOR_WITH_USER_SYSCTLS
            && (name == "kernel.domainname" || name.starts_with("user."))
}

/// In a name whose first separator is a slash, dots and slashes have changed places.
fn with_dots(name: &str) -> String {
    let is_slashed = name.chars().find(|c| matches!(c, '.' | '/')) == Some('/');
    let swap = |c| match c {
        '.' if is_slashed => '/',
        '/' if is_slashed => '.',
        other => other,
    };
    name.chars().map(swap).collect()
}

fn default_sysctls(config: &Effective) -> Vec<Problem> {
    let Some(sysctls) = config.at(DEFAULT_SYSCTLS).filter(|tree| !tree.entries().is_empty()) else {
        return Vec::new();
    };
    let what = format!("`{DEFAULT_SYSCTLS}`");
    if let Some(gated) = needs_gate(config, "DefaultPodSysctls", &what, sysctls.key_span) {
        return vec![gated];
    }
    let mut seen = HashSet::new();
    let judged = sysctls.entries().iter().filter_map(|(name, tree)| {
        let dotted = with_dots(name);
        let defect = if !is_sysctl_name(name) || name.len() > MAX_SYSCTL_NAME {
            "is not a valid sysctl name"
        } else if !is_namespaced(config, &dotted) {
            "is not namespaced, so pods cannot set it"
        } else if !seen.insert(dotted) {
            "appears twice, with different spellings"
        } else {
            return None;
        };
        let problem =
            Problem::refusal(tree.key_span, format!("{name} in {what} {defect}"), "not allowed");
        Some(problem.cure("Remove this sysctl."))
    });
    judged.collect()
}

fn unsafe_sysctl(config: &Effective, pattern: Setting<&str>) -> Option<Problem> {
    let dotted = pattern.value.replace('/', ".");
    let name = dotted.strip_suffix('*').unwrap_or(&dotted);
    // A star may follow any prefix of a word.
    let whole = if name == dotted { dotted.clone() } else { format!("{name}x") };
    if !is_sysctl_name(&whole) {
        let problem = pattern.refuse(
            "an item of `allowedUnsafeSysctls` is not a valid sysctl name",
            "cannot be parsed",
        );
        return Some(problem.cure(
            "Write a name such as net.core.somaxconn, or a prefix followed by `*`. Do not include \
            a value, because pods set the values.",
        ));
    }
    let problem = pattern.refuse(
        format!("{} is not namespaced, so pods cannot set it", pattern.value),
        "applies to the whole node",
    );
    (!is_namespaced(config, name)).then(|| {
        problem.cure("Allow only kernel.shm*, kernel.msg*, kernel.sem, fs.mqueue.* or net.*.")
    })
}

fn ids_per_pod(config: &Effective) -> Option<Problem> {
    let is_valid =
        |ids: i64| ids % IDS_IN_A_BLOCK == 0 && (IDS_IN_A_BLOCK..=u32::MAX.into()).contains(&ids);
    let ids = config.int("userNamespaces.idsPerPod").filter(|ids| !is_valid(ids.value))?;
    Some(ids.refuse(
        "`userNamespaces.idsPerPod` must be a multiple of 65536, below 2^32",
        "invalid value",
    ))
}

/// Every pod that may run has its own block of user ids, and the first block is the node's.
fn enough_ids(config: &Effective) -> Option<Problem> {
    let most = (1 << 32) / IDS_IN_A_BLOCK - 1;
    let pods = config
        .int("maxPods")
        .filter(|pods| pods.value > most && config.minor() >= FIRST_MINOR_COUNTING_IDS)?;
    Some(pods.refuse(format!("there are enough user IDs for only {most} pods"), "too many"))
}

fn seccomp(config: &Effective) -> Option<Problem> {
    let default = config.seccomp_default().filter(|default| default.value)?;
    needs_gate(config, "SeccompDefault", "a default seccomp profile", default.span)
}

fn restart_period(config: &Effective) -> Option<Problem> {
    const PATH: &str = "crashLoopBackOff.maxContainerRestartPeriod";
    let period = config.duration(PATH)?;
    needs_gate(config, "KubeletCrashLoopBackOffMax", &format!("`{PATH}`"), period.span).or_else(
        || {
            let is_valid = (SECOND..5 * MINUTE + MILLISECOND).contains(&period.value);
            (!is_valid)
                .then(|| period.refuse(format!("`{PATH}` must be from 1s to 5m"), "out of range"))
        },
    )
}
