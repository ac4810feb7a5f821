//! The CPU and topology managers, their options, and CPU quota.

use poolkeeper_source::duration::{MILLISECOND, SECOND};

use super::common::{apply_all, choice, needs_gate, one_of};
use super::reservations;
use crate::effective::Pair;
use crate::{Effective, Problem, go};

/// An option's name, and the first minors in which it is alpha, beta and stable.
type PolicyOption = (&'static str, [u16; 3]);
const NOT_YET: u16 = u16::MAX;

const WHOLE_CORES: &str = "full-pcpus-only";
const ACROSS_NUMA: &str = "distribute-cpus-across-numa";
const ACROSS_CORES: &str = "distribute-cpus-across-cores";
const BY_CACHE: &str = "prefer-align-cpus-by-uncorecache";
const BY_SOCKET: &str = "align-by-socket";
const MOST_NUMA_NODES: &str = "max-allowable-numa-nodes";

const CPU_OPTIONS: &[PolicyOption] = &[
    (WHOLE_CORES, [22, 23, 33]),
    (ACROSS_NUMA, [23, 33, NOT_YET]),
    (BY_SOCKET, [25, NOT_YET, NOT_YET]),
    (ACROSS_CORES, [31, NOT_YET, NOT_YET]),
    (BY_CACHE, [32, 34, 36]),
    ("strict-cpu-reservation", [32, 33, 35]),
];
const TOPOLOGY_OPTIONS: &[PolicyOption] =
    &[("prefer-closest-numa-nodes", [26, 28, 32]), (MOST_NUMA_NODES, [31, 31, 35])];
const EXCLUSIVE_OPTIONS: [(&str, &str); 4] = [
    (WHOLE_CORES, ACROSS_CORES),
    (ACROSS_NUMA, ACROSS_CORES),
    (BY_CACHE, ACROSS_CORES),
    (BY_CACHE, ACROSS_NUMA),
];

const CPU_OPTIONS_FIELD: &str = "cpuManagerPolicyOptions";
const TOPOLOGY_OPTIONS_FIELD: &str = "topologyManagerPolicyOptions";
const TOPOLOGY_POLICY: &str = "topologyManagerPolicy";
const FIRST_MINOR_WITH_MILLISECOND_QUOTA: u16 = 26;

pub(super) fn check(config: &Effective) -> Vec<Problem> {
    let mut problems = apply_all(&[reserved_cpus, quota_period], config);
    problems.extend(topology_manager(config));
    let first_option = config.pairs(CPU_OPTIONS_FIELD).next();
    let gated = ["CPUManager", "CPUManagerPolicyOptions"].into_iter().find_map(|gate| {
        needs_gate(config, gate, &format!("`{CPU_OPTIONS_FIELD}`"), first_option?.span)
    });
    if gated.is_some() {
        problems.extend(gated);
    } else if config.disabled_gate("CPUManager").is_none() {
        problems.extend(cpu_manager(config));
    }
    problems
}

fn cpu_manager(config: &Effective) -> Vec<Problem> {
    let Some(policy) = config.text("cpuManagerPolicy") else { return Vec::new() };
    let options = || config.pairs(CPU_OPTIONS_FIELD);
    if policy.value != "static" {
        let needless = options().next().map(|option| {
            option
                .refuse(
                    format!("`{CPU_OPTIONS_FIELD}` needs `cpuManagerPolicy: static`"),
                    "needs the static policy",
                )
                .with_related(policy.span, "this policy has no options")
        });
        return Vec::from_iter(
            choice(config, "cpuManagerPolicy", &["none", "static"]).or(needless),
        );
    }
    let mut problems: Vec<_> =
        options().filter_map(|pair| option(config, pair, CPU_OPTIONS, "CPUManager")).collect();
    let reserves_cpus = config.text("reservedSystemCPUs").is_none_or(|cpus| !cpus.value.is_empty());
    if !reserves_cpus && reservations::total(config, "cpu") == Some(0.0) {
        let problem = policy
            .refuse("the static CPU policy needs some CPU to be reserved", "no CPU is reserved");
        problems.push(
            problem
                .unless_set_elsewhere()
                .cure("Set `reservedSystemCPUs`, or `cpu` in `kubeReserved`."),
        );
    }
    let turned_on =
        |name| options().find(|pair| pair.key == name && go::parse_bool(pair.value) == Some(true));
    for (one, other) in EXCLUSIVE_OPTIONS.map(|(one, other)| (turned_on(one), turned_on(other))) {
        if let (Some(one), Some(other)) = (one, other) {
            let problem = one.refuse(
                format!("{} cannot be used together with {}", one.key, other.key),
                "set here",
            );
            problems.push(
                problem
                    .with_related(other.span, "conflicts with this option")
                    .cure("Remove one of the two options."),
            );
        }
    }
    let single_node =
        config.text(TOPOLOGY_POLICY).filter(|topology| topology.value == "single-numa-node");
    if let (Some(option), Some(topology)) = (turned_on(BY_SOCKET), single_node) {
        let problem = option.refuse(
            format!("{BY_SOCKET} cannot be used together with single-numa-node"),
            "set here",
        );
        problems.push(
            problem
                .with_related(topology.span, "conflicts with this policy")
                .cure("Remove either the option or the policy."),
        );
    }
    problems
}

fn topology_manager(config: &Effective) -> Vec<Problem> {
    let choices: [(&str, &[&str]); 2] = [
        (TOPOLOGY_POLICY, &["none", "best-effort", "restricted", "single-numa-node"]),
        ("topologyManagerScope", &["container", "pod"]),
    ];
    let mut problems = Vec::from_iter(choices.into_iter().filter_map(|(path, allowed)| {
        let changed = config.text(path).filter(|setting| setting.value != allowed[0])?;
        choice(config, path, allowed)
            .or_else(|| needs_gate(config, "TopologyManager", &format!("`{path}`"), changed.span))
    }));
    let options = config.at(TOPOLOGY_OPTIONS_FIELD).filter(|tree| !tree.is_unknown());
    let what = format!("`{TOPOLOGY_OPTIONS_FIELD}`");
    if let Some(gated) = options
        .and_then(|tree| needs_gate(config, "TopologyManagerPolicyOptions", &what, tree.span))
    {
        problems.push(gated);
    } else if config.text(TOPOLOGY_POLICY).is_some_and(|policy| policy.value != "none") {
        let options = config.pairs(TOPOLOGY_OPTIONS_FIELD);
        problems.extend(
            options.filter_map(|pair| option(config, pair, TOPOLOGY_OPTIONS, "TopologyManager")),
        );
    }
    problems
}

fn option(
    config: &Effective,
    option: Pair,
    all: &[PolicyOption],
    manager: &str,
) -> Option<Problem> {
    let minor = config.minor();
    let known = || all.iter().filter(|(_, [alpha, ..])| *alpha <= minor);
    let Some(&(_, [_, beta, stable])) = known().find(|(name, _)| *name == option.key) else {
        let names = Vec::from_iter(known().map(|&(name, _)| name));
        let what = format!("a policy option of kubelet {}", config.table.version);
        let is_new = all.iter().all(|(name, _)| *name != option.key);
        let problem = one_of(option.key, option.key_span, &what, &names)?;
        return Some(problem.version_bound().may_be_accepted_if(is_new));
    };
    let gate = format!("{manager}Policy{}Options", if minor < beta { "Alpha" } else { "Beta" });
    needs_gate(config, &gate, option.key, option.span).filter(|_| minor < stable).or_else(|| {
        let (is_valid, wanted) = match option.key {
            MOST_NUMA_NODES => {
                (matches!(option.value.parse(), Ok(8_i64..)), "a whole number that is 8 or greater")
            }
            _ => (go::parse_bool(option.value).is_some(), "\"true\" or \"false\""),
        };
        (!is_valid)
            .then(|| option.refuse(format!("{} must be {wanted}", option.key), "invalid value"))
    })
}

fn reserved_cpus(config: &Effective) -> Option<Problem> {
    let is_range = |part: &str| {
        let (first, last) = part.split_once('-').unwrap_or((part, part));
        matches!((first.parse::<u32>(), last.parse::<u32>()), (Ok(a), Ok(b)) if a <= b)
    };
    let cpus = config
        .nonempty_text("reservedSystemCPUs")
        .filter(|cpus| !cpus.value.split(',').all(is_range))?;
    let problem =
        cpus.refuse("`reservedSystemCPUs` is not a valid list of CPUs", "cannot be parsed");
    Some(problem.cure("Write it like \"0-1,4\", with no spaces."))
}

fn quota_period(config: &Effective) -> Option<Problem> {
    let period =
        config.duration("cpuCFSQuotaPeriod").filter(|period| period.value != 100 * MILLISECOND)?;
    let shortest =
        if config.minor() >= FIRST_MINOR_WITH_MILLISECOND_QUOTA { MILLISECOND } else { 1_000 };
    if !(shortest..=SECOND).contains(&period.value) {
        return Some(period.refuse("`cpuCFSQuotaPeriod` must be from 1ms to 1s", "out of range"));
    }
    needs_gate(config, "CustomCPUCFSQuotaPeriod", "`cpuCFSQuotaPeriod`", period.span)
}
