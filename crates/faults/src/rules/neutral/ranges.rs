//! Address ranges that overlap, or that are too small.

use poolkeeper_model::pools::{
    AddressBudget, Block, Cluster, InputKind, Pool, PoolKind, Purpose, Scale, overlap,
};
use poolkeeper_model::{Finding, Inventory, Label, Setting, Severity};

use crate::rules::each::each_cluster;
use crate::rules::wording::pool_names;

pub(crate) fn ranges_overlap(inventory: &Inventory) -> Vec<Finding> {
    each_cluster(inventory, |cluster| {
        cluster.ranges.iter().enumerate().filter_map(|(at, range)| {
            let earlier = cluster.ranges[..at].iter();
            let own = earlier
                .map(|other| (format!("its {} IP range", other.purpose.name()), &other.cidr));
            let network = cluster.profile.network_noun;
            let neighbours = range
                .neighbours
                .iter()
                .map(|cidr| (format!("another IP range of its {network}"), cidr));
            let (other_name, other) =
                own.chain(neighbours).find(|(_, cidr)| overlap(cidr.value, range.cidr.value))?;
            let name = range.purpose.name();
            let message = format!("the {name} IP range of {} overlaps {other_name}", cluster.name);
            let place = (&range.cidr, format!("{} overlaps {}", range.cidr.value, other.value));
            let finding = Finding::at(Severity::Error, message, place, cluster.profile.refusal);
            Some(finding.see(other.labels(other_name)))
        })
    })
}

pub(crate) fn node_range_exhausted(inventory: &Inventory) -> Vec<Finding> {
    exhausted(inventory, Purpose::Nodes, "IP address")
}

pub(crate) fn pod_range_exhausted(inventory: &Inventory) -> Vec<Finding> {
    exhausted(inventory, Purpose::Pods, "block of pod IP addresses")
}

/// Finds where the nodes that a cluster starts with, or must keep, do not fit.
fn exhausted(inventory: &Inventory, purpose: Purpose, lacking: &str) -> Vec<Finding> {
    each_budget(inventory, |budget, cluster| {
        let is_short = |&scale: &Scale| budget.space.purpose == purpose && budget.spare(scale) < 0;
        let scale = [Scale::Min, Scale::Creation].into_iter().find(is_short)?;
        let (range, nodes) = (purpose.name(), budget.nodes_at(scale));
        let message =
            format!("the {range} IP range of {} is too small for {nodes} nodes", cluster.name);
        let error = cluster.profile.exhaustion_error;
        let why = format!("A node that gets no {lacking} is not created. The error is {error}.");
        // The sizes that a platform reports may be out of date.
        let severity = Severity::error_if(cluster.input_kind != InputKind::Live);
        shortage(severity, message, budget, scale, why)
    })
}

/// Only a maximum that the user chose, and that does not fit even alone, is worth a warning.
pub(crate) fn max_exceeds_range(inventory: &Inventory) -> Vec<Finding> {
    each_budget(inventory, |budget, cluster| {
        if budget.spare(Scale::Min) < 0 || budget.spare(Scale::Max) >= 0 {
            return None;
        }
        let (nodes, range) = (budget.nodes_at(Scale::Max), budget.space.purpose.name());
        let message = format!(
            "the pools of {} can grow to {nodes} nodes, which is more than their {range} IP range \
            has room for",
            cluster.name
        );
        let error = cluster.profile.exhaustion_error;
        let spare = budget.spare(Scale::Min);
        let outgrows_alone = |pool: &&&Pool| {
            let growth = pool.nodes_at(Scale::Max) - pool.nodes_at(Scale::Min);
            budget.per_node(pool).is_some_and(|each| growth.saturating_mul(each) > spare)
        };
        let alone = budget.pools.iter().filter(outgrows_alone);
        let (severity, when) = match alone.map(|pool| pool.size.max.setting.given().is_some()).max()
        {
            None if cluster.profile.checks_summed_maxima => (
                Severity::Warning,
                "if several pools grow at once. The change itself may also be rejected",
            ),
            None => (
                Severity::Note,
                "only if several pools are near their maximum size at the same time",
            ),
            Some(true) => (Severity::Warning, "just when the load is highest"),
            Some(false) => (Severity::Note, "before a pool reaches its default maximum size"),
        };
        let why = format!("Scaling up fails with {error} {when}.");
        shortage(severity, message, budget, Scale::Max, why)
    })
}

/// Pools are taken to be upgraded one at a time.
pub(crate) fn no_surge_room(inventory: &Inventory) -> Vec<Finding> {
    each_budget(inventory, |budget, _| {
        let is_stuck = |pool: &&Pool| {
            pool.kind == PoolKind::Declared
                && budget.room_for(pool).is_some_and(|room| room < pool.size.surge.nodes)
        };
        let stuck = Vec::from_iter(budget.pools.iter().copied().filter(is_stuck));
        let first = stuck.first().filter(|_| budget.spare(Scale::Min) >= 0)?;
        let range = budget.space.purpose.name();
        let message = format!(
            "the {range} IP range has no room for the surge nodes needed to upgrade {}",
            pool_names(&stuck)
        );
        let why = format!(
            "An upgrade first raises the pool's node count by {}, but there is room for {} more, \
            so the upgrade fails.",
            first.size.surge.nodes,
            budget.room_for(first)?
        );
        let settings = first.size.surge.settings.iter();
        let finding = shortage(Severity::Warning, message, budget, Scale::Min, why)?;
        Some(
            finding
                .see(settings.map(|&span| Label::new(span, "this sets the number of surge nodes"))),
        )
    })
}

fn each_budget(
    inventory: &Inventory,
    rule: impl Fn(&AddressBudget, &Cluster) -> Option<Finding>,
) -> Vec<Finding> {
    each_cluster(inventory, |cluster| {
        Vec::from_iter(cluster.address_budgets().iter().filter_map(|budget| rule(budget, cluster)))
    })
}

/// A finding that points at the size of the largest pool, and then at the ranges and other pools.
fn shortage(
    severity: Severity,
    message: String,
    budget: &AddressBudget,
    scale: Scale,
    mut why: String,
) -> Option<Finding> {
    let is_counted = |pool: &&Pool| pool.nodes_at(scale) > 0 && budget.per_node(pool).is_some();
    let mut pools = Vec::from_iter(budget.pools.iter().copied().filter(is_counted));
    pools.sort_by_key(|pool| std::cmp::Reverse(pool.nodes_at(scale)));
    let largest = pools.first()?;
    let (per_node, capacity) = (budget.per_node(largest)?, budget.capacity_for(largest)?);
    let each = match budget.space.purpose {
        Purpose::Pods => format!(", at a /{} each", 32 - per_node.ilog2()),
        _ if per_node > 1 => format!(", at {per_node} addresses each"),
        _ => String::new(),
    };
    let blocks = &budget.space.blocks;
    let nodes = if capacity == 1 { "node" } else { "nodes" };
    let holds = |block: &Block| match blocks.len() {
        1 => format!("{block} has room for {capacity} {nodes}{each}"),
        _ => format!("{block} and the other IP ranges have room for {capacity} {nodes}{each}"),
    };
    let defaults = blocks.iter().filter(|block| block.given().is_none()).filter_map(Setting::value);
    why.extend(defaults.map(|block| format!(" By default, {}.", holds(block))));
    let written = blocks.iter().filter_map(Setting::given);
    let ranges = written.flat_map(|block| block.labels(holds(&block.value)));
    let mut sizes = pools.iter().flat_map(|pool| size_labels(pool, scale));
    Some(Finding::new(severity, message, sizes.next()?, &why).see(ranges).see(sizes))
}

fn size_labels(pool: &Pool, scale: Scale) -> Vec<Label> {
    let count = if scale == Scale::Max { &pool.size.max } else { &pool.size.min };
    let (nodes, Some(written)) = (count.total, count.setting.requested(pool.span)) else {
        return Vec::new();
    };
    let text = match nodes / written.value.max(1) {
        ..=1 if nodes == 1 => "1 node".to_owned(),
        ..=1 => format!("{nodes} nodes"),
        zones => format!("{} in each of {zones} zones makes {nodes} nodes", written.value),
    };
    written.labels(text).collect()
}
