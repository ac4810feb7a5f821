//! The kubelet settings that GKE lets a pool choose, and the narrower ranges that it allows.

mod pool;

use poolkeeper_source::duration::{self, MINUTE};
use serde_json::{Map, json};

use crate::{Problem, Tree, Value, quantity};
pub use pool::{NodeSize, pool_problems};

/// The kubelet's name for a signal, GKE's, and the lowest percentage that GKE allows.
pub const SIGNALS: [(&str, &str, f64); 6] = [
    ("memory.available", "memoryAvailable", 0.0),
    ("nodefs.available", "nodefsAvailable", 10.0),
    ("nodefs.inodesFree", "nodefsInodesFree", 5.0),
    ("imagefs.available", "imagefsAvailable", 15.0),
    ("imagefs.inodesFree", "imagefsInodesFree", 5.0),
    ("pid.available", "pidAvailable", 10.0),
];
const HIGHEST_PERCENT: f64 = 50.0;
const LEAST_MEMORY: f64 = (100 << 20) as f64;

/// The `kubeletConfig` of a node system configuration, unless GKE has no word for a setting.
pub fn system_config(settings: &Tree) -> Option<serde_json::Value> {
    let signals = |tree: &Tree| {
        let renamed = tree.entries().iter().map(|(signal, value)| {
            let (_, name, _) = SIGNALS.iter().find(|(known, ..)| known == signal)?;
            Some((name.to_string(), value.to_json()))
        });
        renamed.collect::<Option<Map<_, _>>>().map(serde_json::Value::from)
    };
    let entries = settings.entries().iter().map(|(field, tree)| match field.as_str() {
        "podPidsLimit" => Some((field.clone(), tree.to_json())),
        "readOnlyPort" => {
            Some(("insecureKubeletReadonlyPortEnabled".to_owned(), json!(tree.to_json() != 0)))
        }
        "evictionSoft" | "evictionSoftGracePeriod" => Some((field.clone(), signals(tree)?)),
        _ => None,
    });
    entries.collect::<Option<Map<_, _>>>().map(Into::into)
}

/// What GKE's API refuses of settings that are written with the kubelet's own names.
pub fn problems(settings: &Tree) -> Vec<Problem> {
    let mut problems = Vec::new();
    let mut judge =
        |name: &str, tree: &Tree, wanted: &str, is_allowed: Option<bool>| {
            if is_allowed != Some(true) && !tree.is_unknown() {
                let problem = Problem::refusal(
                    tree.span,
                    format!("GKE requires {name} to be {wanted}"),
                    "not allowed",
                );
                problems.push(problem.cure(
                    "Choose a value in that range, or remove the setting to get the default.",
                ));
            }
        };
    if let Some(limit) = settings.at("podPidsLimit") {
        let is_allowed = matches!(limit.value, Value::Int(1024..=4_194_303));
        judge("the PID limit per pod", limit, "from 1024 to 4194303", Some(is_allowed));
    }
    for (signal, _, lowest) in SIGNALS {
        let of = |field: &str| settings.at(field)?.entries().get(signal);
        if let Some(threshold) = of("evictionSoft") {
            let name = format!("the soft eviction threshold {signal}");
            if signal == "memory.available" {
                let bytes = threshold.as_str().and_then(quantity::parse);
                judge(
                    &name,
                    threshold,
                    "a quantity of at least 100Mi",
                    bytes.map(|bytes| bytes >= LEAST_MEMORY),
                );
            } else {
                let is_allowed =
                    percent(threshold).map(|percent| (lowest..=HIGHEST_PERCENT).contains(&percent));
                judge(
                    &name,
                    threshold,
                    &format!("from {lowest}% to {HIGHEST_PERCENT}%"),
                    is_allowed,
                );
            }
        }
        if let Some(grace) = of("evictionSoftGracePeriod") {
            let is_allowed = grace
                .as_str()
                .and_then(duration::parse)
                .map(|period| (0..=5 * MINUTE).contains(&period));
            judge(
                &format!("the grace period of {signal}"),
                grace,
                "a duration of at most 5m",
                is_allowed,
            );
        }
    }
    problems
}

fn percent(tree: &Tree) -> Option<f64> {
    tree.as_str()?.strip_suffix('%')?.parse().ok()
}
