//! How many nodes a pool has.

use poolkeeper_model::Setting;
use poolkeeper_model::aks::{self, Scaling};
use poolkeeper_model::pools::{NodeCount, Size, Surge};

use super::context::PoolSpec;

pub(super) fn scaling(spec: &PoolSpec) -> Scaling {
    let is_count = |ignored: &String| {
        ignored == "all"
            || ignored.ends_with("node_count")
            || spec.is_default && ignored.starts_with("default_node_pool")
    };
    Scaling {
        // The switch was renamed in azurerm 4.
        is_automatic: spec.at("auto_scaling_enabled").or(spec.at("enable_auto_scaling")).parsed(),
        count: spec.at("node_count").parsed(),
        is_count_ignored: spec.resource.ignored_changes.iter().any(is_count),
        min: spec.at("min_count").parsed(),
        max: spec.at("max_count").parsed(),
        max_surge: spec.at("upgrade_settings.max_surge").string(),
    }
}

pub(super) fn totals(spec: &PoolSpec, pool: &aks::Pool) -> Size {
    let scaling = &pool.scaling;
    let count = |setting: &Setting<i64>| NodeCount {
        // The API's counts are 32 bits wide, which also keeps sums from overflowing.
        total: setting.value().map_or(0, |&nodes| nodes.clamp(0, i32::MAX.into())),
        setting: setting.clone(),
    };
    let larger = |a: NodeCount, b: NodeCount| if b.total > a.total { b } else { a };
    let start = count(&scaling.count);
    let (min, max, is_known) = match scaling.is_automatic.is_on() {
        Some(true) => {
            let min = larger(start, count(&scaling.min));
            let is_known = scaling.max.value().is_some()
                && !scaling.min.is_unknown()
                && !scaling.count.is_unknown();
            (min.clone(), larger(min, count(&scaling.max)), is_known)
        }
        is_on => (start.clone(), start, is_on.is_some() && scaling.count.value().is_some()),
    };
    let bounds = scaling.min.given().cloned().zip(scaling.max.given().cloned());
    let settings = [&scaling.count, &scaling.min, &scaling.max];
    let sure_nodes = if spec.is_default || spec.resource.is_certain { min.total } else { 0 };
    Size {
        surge: Surge {
            nodes: surge(spec, pool, sure_nodes).unwrap_or(0).clamp(0, sure_nodes),
            settings: Vec::from_iter(scaling.max_surge.span()),
        },
        min,
        max,
        is_known,
        bounds: bounds.filter(|_| scaling.is_automatic.is_on() == Some(true)),
        settings: settings.into_iter().filter_map(Setting::span).collect(),
    }
}

/// A spot pool is upgraded in place, and so is one that sets only `max_unavailable`.
fn surge(spec: &PoolSpec, pool: &aks::Pool, nodes: i64) -> Option<i64> {
    let percent = |percent: u16| (nodes * i64::from(percent) + 99) / 100;
    let max_surge = &pool.scaling.max_surge;
    if pool.is_spot.is_on()? {
        return Some(0);
    }
    if max_surge.is_omitted() {
        let surges = spec.at("upgrade_settings.max_unavailable").is_absent();
        return surges.then(|| aks::default_surge(pool.version.value(), nodes));
    }
    let written = max_surge.value()?;
    match written.strip_suffix('%') {
        Some(share) => share.parse().ok().map(percent),
        None => written.parse().ok(),
    }
}
