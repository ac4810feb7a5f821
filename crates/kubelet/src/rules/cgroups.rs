//! The cgroups that the kubelet makes, and the reservations that it enforces with them.

use super::common::{apply_all, choice, one_of};
use crate::effective::Setting;
use crate::{Effective, Impact, Problem, Topic};

const ENFORCE: &str = "enforceNodeAllocatable";
const ENFORCEMENTS: &[&str] = &["pods", "none", "system-reserved", "kube-reserved"];
const COMPRESSIBLE: &[&str] = &["system-reserved-compressible", "kube-reserved-compressible"];
const FIRST_MINOR_WITH_COMPRESSIBLE: u16 = 32;
/// From this release on, repeats are refused, and "none" needs no cgroups.
const FIRST_MINOR_READING_EACH_ITEM: u16 = 31;

/// For each reservation: its field, its name in `enforceNodeAllocatable`, its cgroup's field.
const RESERVATIONS: [(&str, &str, &str); 2] = [
    ("systemReserved", "system-reserved", "systemReservedCgroup"),
    ("kubeReserved", "kube-reserved", "kubeReservedCgroup"),
];

pub(super) fn check(config: &Effective) -> Vec<Problem> {
    let mut problems = enforcements(config);
    for (field, enforcement, cgroup) in RESERVATIONS {
        let enforced = config.texts(ENFORCE).find(|item| item.value.starts_with(enforcement));
        problems.extend(enforced.and_then(|item| {
            without_cgroup(config, item, cgroup)
                .or_else(|| with_nothing_reserved(config, item, field))
        }));
        problems.extend(conflict_with_reserved_cpus(config, cgroup));
    }
    problems.extend(apply_all(&[qos_cgroups, system_cgroups, driver], config));
    problems
}

fn enforcements(config: &Effective) -> Vec<Problem> {
    let has_compressible = config.minor() >= FIRST_MINOR_WITH_COMPRESSIBLE;
    let allowed = [ENFORCEMENTS, if has_compressible { COMPRESSIBLE } else { &[] }].concat();
    let count = config.items(ENFORCE).len();
    let mut seen = Vec::new();
    let judged = config.texts(ENFORCE).filter_map(|item| {
        if let Some(problem) =
            one_of(item.value, item.span, &format!("a valid value of `{ENFORCE}`"), &allowed)
        {
            return Some(problem);
        }
        let target = item.value.trim_end_matches("-compressible");
        let message = if target == "none" && count > 1 {
            format!("\"none\" must be the only item in `{ENFORCE}`")
        } else if !seen.contains(&target) {
            seen.push(target);
            return None;
        } else {
            (config.minor() >= FIRST_MINOR_READING_EACH_ITEM)
                .then(|| format!("`{ENFORCE}` lists {target} twice"))?
        };
        Some(item.refuse(message, "not allowed with the other items").cure("Remove this item."))
    });
    judged.collect()
}

fn without_cgroup(config: &Effective, enforced: Setting<&str>, cgroup: &str) -> Option<Problem> {
    let name = config.text(cgroup).filter(|name| name.value.is_empty())?;
    let problem = enforced.refuse(
        format!("enforcing {} needs `{cgroup}`", enforced.value),
        "no cgroup is set for this",
    );
    Some(
        problem
            .with_related(name.span, "empty")
            .cure(format!("Set `{cgroup}` to a cgroup that exists on the node.")),
    )
}

fn with_nothing_reserved(
    config: &Effective,
    enforced: Setting<&str>,
    field: &str,
) -> Option<Problem> {
    // Reserving whole CPUs puts their number among the system's reservations.
    let reserves_cpus = field == "systemReserved"
        && config.text("reservedSystemCPUs").is_none_or(|cpus| !cpus.value.is_empty());
    if reserves_cpus
        || config
            .at(field)
            .is_some_and(|reserved| reserved.is_unknown() || !reserved.entries().is_empty())
    {
        return None;
    }
    let message = format!("{} is enforced, but `{field}` reserves nothing", enforced.value);
    let problem = enforced.refuse(message, "nothing to enforce").unless_set_elsewhere();
    Some(problem.cure(format!("Set `{field}`, or remove this item.")))
}

fn conflict_with_reserved_cpus(config: &Effective, cgroup: &str) -> Option<Problem> {
    let (cpus, other) =
        (config.nonempty_text("reservedSystemCPUs")?, config.nonempty_text(cgroup)?);
    let problem = cpus.refuse(
        format!("`reservedSystemCPUs` cannot be used together with `{cgroup}`"),
        "set here",
    );
    Some(match other.span {
        Some(_) => problem
            .with_related(other.span, "conflicts with this setting")
            .cure("Remove one of the two settings."),
        None => problem.cure(format!(
            "The platform sets `{cgroup}` by default, so set it to \"\" explicitly."
        )),
    })
}

fn qos_cgroups(config: &Effective) -> Option<Problem> {
    let per_qos = config.bool("cgroupsPerQOS").filter(|per_qos| !per_qos.value)?;
    let needs_cgroups = |item: &Setting<&str>| {
        item.value != "none" || config.minor() < FIRST_MINOR_READING_EACH_ITEM
    };
    let enforced = config.texts(ENFORCE).find(needs_cgroups)?;
    let message =
        format!("`cgroupsPerQOS` cannot be off while `{ENFORCE}` contains {}", enforced.value);
    let problem =
        per_qos.refuse(message, "turned off").with_related(enforced.span, "enforced here");
    Some(problem.cure(format!("Also set `{ENFORCE}: []`. Its default value is `[pods]`.")))
}

fn system_cgroups(config: &Effective) -> Option<Problem> {
    let cgroups = config.nonempty_text("systemCgroups")?;
    if cgroups.value == "/" {
        return Some(
            cgroups.refuse("`systemCgroups` cannot be the root cgroup", "the root cgroup"),
        );
    }
    let root = config.text("cgroupRoot").filter(|root| root.value.is_empty())?;
    let problem = cgroups.refuse("`systemCgroups` needs `cgroupRoot`", "`cgroupRoot` is not set");
    Some(problem.with_related(root.span, "empty").cure("Set `cgroupRoot: /`."))
}

/// The kubelet takes any other name for cgroupfs, and says nothing.
fn driver(config: &Effective) -> Option<Problem> {
    config.nonempty_text("cgroupDriver")?;
    Some(
        choice(config, "cgroupDriver", &["systemd", "cgroupfs"])?
            .about(Topic::Ignored, Impact::Risk),
    )
}
