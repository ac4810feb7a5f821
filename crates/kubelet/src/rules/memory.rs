//! The memory manager, swap and throttling.

use std::collections::{BTreeMap, HashSet};

use super::common::{apply_all, choice, needs_gate};
use super::{eviction, reservations};
use crate::{Effective, Problem, Tree, Value, quantity};

const RESERVED: &str = "reservedMemory";
const POLICY: &str = "memoryManagerPolicy";
const FIRST_MINOR_WITH_NO_SWAP: u16 = 30;
const QOS_GATE: &str = "MemoryQoS";
/// From this release on, a throttling factor needs the gate, unless it is the one that used to be
/// the default.
const FIRST_MINOR_GATING_FACTOR: u16 = 37;
const FORMER_DEFAULT_FACTOR: f64 = 0.9;

pub(super) fn check(config: &Effective) -> Vec<Problem> {
    let mut problems = reserved_limits(config);
    if problems.is_empty() && config.disabled_gate("MemoryManager").is_none() {
        problems
            .extend(choice(config, POLICY, &["None", "Static"]).or_else(|| static_policy(config)));
    }
    problems.extend(apply_all(&[swap, throttling_factor, reservation_policy], config));
    problems
}

/// (NUMA node, resource, limit) for all that `reservedMemory` holds.
fn limits(config: &Effective) -> impl Iterator<Item = (String, &str, &Tree)> {
    config.items(RESERVED).iter().flat_map(|item| {
        let node = item.at("numaNode").map_or("0".to_owned(), |node| node.to_json().to_string());
        let limits = item.at("limits").into_iter().flat_map(Tree::entries);
        limits.map(move |(resource, limit)| (node.clone(), resource.as_str(), limit))
    })
}

fn amount(limit: &Tree) -> Option<f64> {
    match &limit.value {
        Value::Text(text) => quantity::parse(text.trim()),
        &Value::Int(bytes) => Some(bytes as f64),
        &Value::Float(bytes) => Some(bytes),
        _ => None,
    }
}

fn reserved_limits(config: &Effective) -> Vec<Problem> {
    let mut seen = HashSet::new();
    let judged = limits(config).filter_map(|(node, resource, limit)| {
        let message = if resource != "memory" && !resource.starts_with("hugepages-") {
            format!("`{RESERVED}` accepts only memory and hugepages, not {resource}")
        } else if amount(limit) == Some(0.0) {
            format!("a limit in `{RESERVED}` cannot be zero")
        } else if !seen.insert((node.clone(), resource)) {
            format!("`{RESERVED}` lists {resource} twice for NUMA node {node}")
        } else {
            return None;
        };
        Some(Problem::refusal(limit.span, message, "not allowed").cure("Remove this limit."))
    });
    judged.collect()
}

/// The static policy requires `reservedMemory` to assign all reserved memory to NUMA nodes, to the
/// byte.
fn static_policy(config: &Effective) -> Option<Problem> {
    let policy = config
        .text(POLICY)
        .filter(|policy| policy.value == "Static" && !config.is_unknown(RESERVED))?;
    let mut totals = BTreeMap::<&str, f64>::new();
    for (_, resource, limit) in limits(config) {
        *totals.entry(resource).or_default() += amount(limit)?;
    }
    let Some(placed) = totals.remove("memory") else {
        let problem = policy.refuse(
            format!("the static memory policy needs memory in `{RESERVED}`"),
            "no memory is reserved",
        );
        return Some(
            problem.with_related(config.key_span(RESERVED), "missing from here").cure(CURE),
        );
    };
    if let Some(resource) = totals.keys().next() {
        let message = format!(
            "`{RESERVED}` includes {resource}, which no other setting can reserve to match it"
        );
        return Some(
            Problem::refusal(config.key_span(RESERVED), message, "in this list")
                .cure("Remove that limit."),
        );
    }
    let reserved =
        reservations::total(config, "memory")? + eviction::hard_memory_threshold(config)?;
    let [placed_text, reserved_text] = [placed, reserved].map(quantity::format);
    let message =
        format!("`{RESERVED}` adds up to {placed_text}, but must add up to {reserved_text}");
    let problem = Problem::refusal(config.key_span(RESERVED), message, "wrong total");
    (placed_text != reserved_text).then(|| {
        problem
            .with_related(policy.span, "this policy requires an exact match")
            .unless_set_elsewhere()
            .cure(CURE)
    })
}

const CURE: &str = "Make `reservedMemory` add up to the memory in `kubeReserved` and \
    `systemReserved` plus the hard eviction threshold for memory, which is 100Mi by default.";

fn swap(config: &Effective) -> Option<Problem> {
    const PATH: &str = "memorySwap.swapBehavior";
    let behavior = config.nonempty_text(PATH)?;
    let other = if config.minor() >= FIRST_MINOR_WITH_NO_SWAP { "NoSwap" } else { "UnlimitedSwap" };
    needs_gate(config, "NodeSwap", &format!("`{PATH}`"), behavior.span)
        .or_else(|| choice(config, PATH, &["LimitedSwap", other]))
}

fn throttling_factor(config: &Effective) -> Option<Problem> {
    let factor = config.float("memoryThrottlingFactor")?;
    if factor.value <= 0.0 || factor.value > 1.0 {
        let message = "`memoryThrottlingFactor` must be above 0 and at most 1";
        return Some(factor.refuse(message, "out of range"));
    }
    needs_gate(config, QOS_GATE, "`memoryThrottlingFactor`", factor.span).filter(|_| {
        config.minor() >= FIRST_MINOR_GATING_FACTOR && factor.value != FORMER_DEFAULT_FACTOR
    })
}

fn reservation_policy(config: &Effective) -> Option<Problem> {
    const PATH: &str = "memoryReservationPolicy";
    let policy = config.text(PATH).filter(|policy| policy.value != "None")?;
    choice(config, PATH, &["None", "TieredReservation"])
        .or_else(|| needs_gate(config, QOS_GATE, &format!("`{PATH}`"), policy.span))
}
