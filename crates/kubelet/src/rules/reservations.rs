//! Reserved resources and the cgroups that enforce them.

use super::{not_a_quantity, one_of};
use crate::settings::Settings;
use crate::{Form, Problem, quantity};

const RESOURCES: &[&str] = &["cpu", "memory", "ephemeral-storage", "pid"];
const ENFORCE: &str = "enforceNodeAllocatable";
const RESERVED_CPUS: &str = "reservedSystemCPUs";
const ENFORCEMENTS: &[&str] = &["pods", "none", "system-reserved", "kube-reserved"];
const COMPRESSIBLE: &[&str] = &["system-reserved-compressible", "kube-reserved-compressible"];
const FIRST_MINOR_WITH_COMPRESSIBLE: u16 = 32;
const FIRST_MINOR_REFUSING_REPEATS: u16 = 31;

/// For each reservation: its field, its name in `enforceNodeAllocatable`, its cgroup's field.
const RESERVATIONS: [(&str, &str, &str); 2] = [
    ("systemReserved", "system-reserved", "systemReservedCgroup"),
    ("kubeReserved", "kube-reserved", "kubeReservedCgroup"),
];

pub(super) fn check(settings: &Settings) -> Vec<Problem> {
    let mut problems = enforcements(settings);
    for (field, enforcement, cgroup) in RESERVATIONS {
        problems.extend(amounts(settings, field));
        problems.extend(enforced_without_cgroup(settings, enforcement, cgroup));
        problems.extend(cgroup_beside_reserved_cpus(settings, cgroup));
    }
    let rules = [qos_cgroups, system_cgroups, reserved_cpus];
    problems.extend(rules.iter().filter_map(|rule| rule(settings)));
    problems
}

fn amounts(settings: &Settings, field: &str) -> impl Iterator<Item = Problem> {
    // Reserving whole CPUs overwrites the amount of CPU before it is parsed.
    let overwrites_cpu = settings.text(RESERVED_CPUS, "").is_none_or(|it| !it.value.is_empty());
    let judged = settings.pairs(field).filter(move |(it, _)| !(overwrites_cpu && it.key == "cpu"));
    judged.filter_map(move |(entry, value)| {
        let what = "a resource that can be reserved";
        one_of(&entry.key, entry.key_span, what, RESOURCES).or_else(|| {
            match quantity::parse(value) {
                None => Some(not_a_quantity(entry.span(), field, value)),
                Some(..0.0) => {
                    Some(Problem::refusal(entry.span(), "a reservation is negative", "below zero"))
                }
                Some(_) => None,
            }
        })
    })
}

fn enforcements(settings: &Settings) -> Vec<Problem> {
    let minor = settings.table.version.minor;
    let compressible = if minor >= FIRST_MINOR_WITH_COMPRESSIBLE { COMPRESSIBLE } else { &[] };
    let allowed = [ENFORCEMENTS, compressible].concat();
    let count = settings.items(ENFORCE).len();
    let mut seen = Vec::new();
    let judged = settings.texts(ENFORCE).filter_map(|(name, span)| {
        if let Some(problem) = one_of(name, span, &format!("a value of `{ENFORCE}`"), &allowed) {
            return Some(problem);
        }
        let target = name.trim_end_matches("-compressible");
        let message = if name == "none" && count > 1 {
            format!("\"none\" must stand alone in `{ENFORCE}`")
        } else if !seen.contains(&target) {
            seen.push(target);
            return None;
        } else {
            (minor >= FIRST_MINOR_REFUSING_REPEATS)
                .then(|| format!("`{ENFORCE}` names {target} twice"))?
        };
        Some(Problem::refusal(span, message, "one too many").cure("Remove this item."))
    });
    judged.collect()
}

fn enforced_without_cgroup(
    settings: &Settings,
    enforcement: &str,
    cgroup: &str,
) -> Option<Problem> {
    // OpenShift's template may name the cgroup.
    settings.text(cgroup, "").filter(|it| it.span.is_none() && is_whole(settings))?;
    let (name, span) = settings.texts(ENFORCE).find(|(name, _)| name.starts_with(enforcement))?;
    let problem = Problem::refusal(span, format!("enforcing {name} needs `{cgroup}`"), "no cgroup");
    Some(problem.cure(format!("Set `{cgroup}` to a cgroup that exists on the node.")))
}

fn cgroup_beside_reserved_cpus(settings: &Settings, cgroup: &str) -> Option<Problem> {
    // OpenShift may rewrite the cgroup when whole CPUs are reserved.
    let cpus = settings.text(RESERVED_CPUS, "").filter(|_| is_whole(settings))?;
    let other = settings.text(cgroup, "")?.span?;
    let problem = cpus.refuse(format!("`{RESERVED_CPUS}` excludes `{cgroup}`"), "one way")?;
    Some(problem.see(Some(other), "the other").cure("Keep one of the two."))
}

fn qos_cgroups(settings: &Settings) -> Option<Problem> {
    let per_qos = settings.bool("cgroupsPerQOS", true).filter(|it| !it.value)?;
    let enforces_pods = settings.entry(ENFORCE).is_none()
        || settings.texts(ENFORCE).any(|(name, _)| name == "pods");
    let message =
        format!("`cgroupsPerQOS` cannot be off while `{ENFORCE}` holds pods, its default");
    let problem = per_qos.refuse(message, "turned off").filter(|_| enforces_pods)?;
    Some(problem.cure(format!("Also set `{ENFORCE}: []`.")))
}

fn system_cgroups(settings: &Settings) -> Option<Problem> {
    let cgroups = settings.text("systemCgroups", "")?;
    if cgroups.value == "/" {
        return cgroups.refuse("`systemCgroups` cannot be the root cgroup", "the root");
    }
    // OpenShift's template sets the root.
    settings.text("cgroupRoot", "").filter(|it| it.span.is_none() && is_whole(settings))?;
    Some(
        cgroups
            .refuse("`systemCgroups` needs `cgroupRoot`", "no root")?
            .cure("Set `cgroupRoot: /`."),
    )
}

fn reserved_cpus(settings: &Settings) -> Option<Problem> {
    let is_range = |part: &str| {
        let (first, last) = part.split_once('-').unwrap_or((part, part));
        matches!((first.parse::<u32>(), last.parse::<u32>()), (Ok(a), Ok(b)) if a <= b)
    };
    let cpus = settings.text(RESERVED_CPUS, "").filter(|it| !it.value.split(',').all(is_range))?;
    let problem =
        cpus.refuse(format!("`{RESERVED_CPUS}` is not a list of CPUs"), "cannot be parsed")?;
    Some(problem.cure("Write it like \"0-1,4\", with no spaces."))
}

fn is_whole(settings: &Settings) -> bool {
    settings.form != Form::OpenShiftOverlay
}
