//! What OpenShift's Machine Config Operator makes of the settings in a KubeletConfig.
//!
//! It decodes them into Go's struct, lays them over its stock file, and writes that out whole.

use serde_json::json;

use super::{overlaid, template};
use crate::decode::{Decoder, Mode, decoded};
use crate::table::Table;
use crate::values::{Values, canonical_text};
use crate::{Document, Impact, Problem, Topic, Tree, Value, Version};

/// For each major release of OpenShift, the Kubernetes minor that its minor 0 stands for.
const MINOR_OFFSETS: [(&str, u16); 2] = [("4.", 13), ("5.", 36)];
/// From this release on, which is OpenShift 4.22, the stock file enforces the system's reservation.
const FIRST_MINOR_ENFORCING_SYSTEM: u16 = 35;
const RESERVED_CGROUP: &str = "systemReservedCgroup";
const ENFORCE: &str = "enforceNodeAllocatable";

/// Each setting that the operator refuses, with the first and last Kubernetes minor that does.
const DENIED: &[(&str, u16, u16)] = &[
    ("cgroupDriver", 0, u16::MAX),
    ("clusterDNS", 0, u16::MAX),
    ("clusterDomain", 0, u16::MAX),
    ("featureGates", 0, u16::MAX),
    ("staticPodPath", 0, u16::MAX),
    ("runtimeRequestTimeout", 0, 23),
    ("failSwapOn", 34, u16::MAX),
    ("memorySwap.swapBehavior", 34, u16::MAX),
];

/// The reservations that go to /etc/node-sizing-enabled.env, and their names there.
const SIZING: [(&str, &str); 3] = [
    ("systemReserved[cpu]", "SYSTEM_RESERVED_CPU"),
    ("systemReserved[memory]", "SYSTEM_RESERVED_MEMORY"),
    ("systemReserved[ephemeral-storage]", "SYSTEM_RESERVED_ES"),
];

/// The kubelet of a release such as `4.17.4` or `5.0.1`.
pub fn kubelet_of(release: &str) -> Option<Version> {
    MINOR_OFFSETS.into_iter().find_map(|(major, offset)| {
        let minor: u16 = release.strip_prefix(major)?.split(['.', '-']).next()?.parse().ok()?;
        Some(Version { minor: minor.checked_add(offset)? })
    })
}

pub(crate) fn file(written: &Tree, table: &Table, problems: &mut Vec<Problem>) -> Tree {
    let mut settings = Tree::default();
    Decoder { mode: Mode::AnyCase, table, problems }.decode(written, &mut settings);
    for &(path, first, last) in DENIED {
        let is_set = |tree: &&Tree| !table.is_omitted(path, tree);
        if let Some(tree) = settings
            .at(path)
            .filter(is_set)
            .filter(|_| (first..=last).contains(&table.version.minor))
        {
            let message = format!("OpenShift does not allow a KubeletConfig to set `{path}`");
            let problem =
                Problem::refusal(tree.span, message, "not allowed").cure("Remove the setting.");
            problems.push(problem.about(Topic::Denied, Impact::Refusal));
            settings.remove(path);
        }
    }
    let mut file = stock(table);
    if settings.at("protectKernelDefaults").is_some() {
        file.remove("protectKernelDefaults");
    }
    let names_cgroup =
        settings.at(RESERVED_CGROUP).is_some_and(|cgroup| cgroup.as_str() != Some(""));
    let mut file = overlaid(file, settings, table);
    if table.version.minor >= FIRST_MINOR_ENFORCING_SYSTEM {
        adjust_system_cgroup(&mut file, names_cgroup);
        problems.extend(differing_cgroups(&file));
    }
    file
}

/// The operator drops the system's cgroup where nothing enforces it, or whole CPUs are reserved.
fn adjust_system_cgroup(file: &mut Tree, names_cgroup: bool) {
    let is_systems =
        |item: &Tree| item.as_str().is_some_and(|name| name.starts_with("system-reserved"));
    let Some(enforced) = file.at(ENFORCE).filter(|list| !list.is_unknown()) else { return };
    let mut enforced = enforced.items().to_vec();
    let reserves_cpus = file.at("reservedSystemCPUs").is_some();
    if reserves_cpus || !names_cgroup && !enforced.iter().any(is_systems) {
        file.remove(RESERVED_CGROUP);
    }
    if reserves_cpus {
        enforced.retain(|item| !is_systems(item));
        if enforced.iter().all(|item| item.as_str() != Some("pods")) {
            enforced.insert(0, Tree::of_json(&json!("pods")));
        }
        file.slot(ENFORCE).value = Value::List(enforced);
    }
}

fn differing_cgroups(file: &Tree) -> Option<Problem> {
    let (reserved, own) = (file.at(RESERVED_CGROUP)?, file.at("systemCgroups")?);
    let names = (reserved.as_str()?, own.as_str()?);
    let message = format!(
        "OpenShift rejects a `{RESERVED_CGROUP}` ({}) that differs from `systemCgroups` ({})",
        names.0, names.1
    );
    let problem = Problem::refusal(reserved.span, message, "not allowed")
        .with_related(own.span, "differs from this")
        .cure(
            "Set both to the same cgroup. OpenShift's default configuration uses /system.slice for \
            both.",
        );
    (names.0 != names.1).then(|| problem.about(Topic::Denied, Impact::Refusal))
}

/// The kubelet's unit reserves these by flag, with amounts that a script works out on the node.
pub(crate) fn add_sizing(config: &mut Tree) {
    for path in ["systemReserved.cpu", "systemReserved.memory"] {
        if config.at(path).is_none() {
            config.slot(path).value = Value::Unknown;
        }
    }
}

fn stock(table: &Table) -> Tree {
    let minor = table.version.minor;
    let known = json!({
        "authentication": {"x509": {"clientCAFile": "/etc/kubernetes/kubelet-ca.crt"}},
        "cgroupDriver": "systemd",
        "cgroupRoot": "/",
        "containerLogMaxSize": "50Mi",
        "kubeAPIBurst": 100,
        "kubeAPIQPS": 50,
        "maxPods": 250,
        "podPidsLimit": (minor >= 24).then_some(4096),
        "protectKernelDefaults": minor >= 26,
        "rotateCertificates": true,
        "serializeImagePulls": false,
        "serverTLSBootstrap": true,
        "staticPodPath": "/etc/kubernetes/manifests",
        "systemCgroups": "/system.slice",
    });
    let mut file = template(&known, &["clusterDNS", "tlsCipherSuites", "tlsMinVersion"], table);
    if minor >= 34 {
        file.overlay(&Tree::of_json(&json!({
            "enableSystemLogQuery": true,
            "failSwapOn": false,
            "memorySwap": {"swapBehavior": "NoSwap"},
        })));
    }
    if minor >= FIRST_MINOR_ENFORCING_SYSTEM {
        file.overlay(&Tree::of_json(&json!({
            ENFORCE: ["pods", "system-reserved-compressible"],
            RESERVED_CGROUP: "/system.slice",
        })));
    }
    file
}

/// What a KubeletConfig asks for, as the operator reads it: without the zeros that it drops.
pub fn requested(settings: &Document, version: Option<Version>) -> Values {
    // With no version, only the fields that every release knows can be expected anywhere.
    let table = Table::nearest(version.or(Some(Version { minor: 0 })));
    let mut config = Tree::default();
    Decoder { mode: Mode::AnyCase, table, problems: &mut Vec::new() }
        .decode(&settings.root, &mut config);
    config.prune(&|path, tree| table.fields.contains_key(path) && table.is_omitted(path, tree));
    config.remove("featureGates");
    if config.at("reservedSystemCPUs").is_some() {
        config.remove(RESERVED_CGROUP);
        config.remove(ENFORCE);
    }
    // A configuration that Go has written holds every logging option, with zero for unset.
    Values::of(&config, table)
        .filter(|name, setting| !(name.starts_with("logging.") && setting.is_zero()))
}

/// The requested values that a render's kubelet.conf and node-sizing file do not deliver.
pub fn undelivered(
    requested: &Values,
    file: &Document,
    sizing: &str,
    version: Option<Version>,
) -> Values {
    if file.root.is_unknown() {
        return Values::default();
    }
    let table = Table::nearest(version);
    let written = written(file, version);
    let sized = |name: &str| {
        let (_, name) = SIZING.iter().find(|(setting, _)| *setting == name)?;
        Some(canonical_text(
            "systemReserved",
            &Tree::of_json(&json!(variable(sizing, name)?)),
            table,
        ))
    };
    requested.filter(|name, wanted| match written.get(name) {
        // The operator's merge cannot lay a zero over a value of the stock file.
        Some(found)
            if found.text == wanted.text || wanted.is_zero() && stock(table).at(name).is_some() =>
        {
            false
        }
        _ => sized(name).is_none_or(|found| found != wanted.text),
    })
}

/// What `loser` asks for and does not get, when another object's kubelet.conf replaces its own.
///
/// Reservations go to a file of their own, which only a winner that has some replaces.
pub fn lost(loser: &Values, winner: &Values) -> Values {
    let is_sizing = |name: &str| SIZING.iter().any(|(setting, _)| *setting == name);
    let replaces_sizing = winner.iter().any(|(name, _)| is_sizing(name));
    loser.without(winner).filter(|name, _| replaces_sizing || !is_sizing(name))
}

/// The values that a whole kubelet.conf sets.
pub fn written(file: &Document, version: Option<Version>) -> Values {
    let table = Table::nearest(version);
    Values::of(&decoded(file, table, &mut Vec::new()), table)
}

/// The flag by which the kubelet's unit passes on a node-sizing file's fixed reservations.
pub fn sizing_flag(sizing: &str) -> Option<String> {
    let amounts = SIZING.iter().filter_map(|(setting, name)| {
        let resource = setting.strip_prefix("systemReserved[")?.strip_suffix(']')?;
        Some(format!("{resource}={}", variable(sizing, name).filter(|amount| !amount.is_empty())?))
    });
    let amounts = Vec::from_iter(amounts).join(",");
    let is_fixed = variable(sizing, "NODE_SIZING_ENABLED") == Some("false") && !amounts.is_empty();
    is_fixed.then(|| format!("--system-reserved={amounts}"))
}

fn variable<'a>(file: &'a str, name: &str) -> Option<&'a str> {
    file.lines().find_map(|line| Some(line.strip_prefix(name)?.strip_prefix('=')?.trim()))
}
