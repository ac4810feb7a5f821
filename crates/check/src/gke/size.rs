//! How many nodes a pool has. GKE counts them for each zone.

use poolkeeper_model::Setting;
use poolkeeper_model::gke::{self, Autoscaling, SizeSettings, Upgrade, region_of_zone};
use poolkeeper_model::pools::{InputKind, NodeCount, Size, Surge};

use super::context::ClusterContext;
use super::profile::GKE;
use super::spec::PoolSpec;
use crate::resources::{Field, Item, Resource};

const ZONES_IN_A_REGION: i64 = 3;

pub(super) fn totals(spec: &PoolSpec, pool: &gke::Pool) -> Size {
    let settings = &pool.size;
    let count = |setting: &Setting<i64>, zones: i64| {
        // The API's counts are 32 bits wide, which also keeps sums from overflowing.
        let nodes = setting.value().map_or(0, |&nodes| nodes.clamp(0, i32::MAX.into()));
        NodeCount { total: nodes * zones, setting: setting.clone() }
    };
    let larger = |a: NodeCount, b: NodeCount| if b.total > a.total { b } else { a };
    let (zones, autoscaling) =
        (*settings.zones.value().unwrap_or(&1), settings.autoscaling.value());

    let start = if settings.count.is_omitted() { &settings.initial_count } else { &settings.count };
    let floors = autoscaling.map(|bounds| [count(&bounds.min, zones), count(&bounds.total_min, 1)]);
    let min = floors.into_iter().flatten().fold(count(start, zones), larger);
    let ceiling = autoscaling.map(|bounds| match bounds.total_max {
        Setting::Omitted => count(&bounds.max, zones),
        _ => count(&bounds.total_max, 1),
    });
    let bounds =
        autoscaling.filter(|bounds| bounds.mixed_bounds(spec.span).is_none()).and_then(|bounds| {
            let pair = |min: &Setting<i64>, max: &Setting<i64>| {
                min.requested(spec.span).zip(max.requested(spec.span))
            };
            pair(&bounds.min, &bounds.max).or(pair(&bounds.total_min, &bounds.total_max))
        });
    Size {
        max: ceiling.into_iter().fold(min.clone(), larger),
        surge: surge(if spec.is_certain { min.total } else { 0 }, spec, &pool.upgrade),
        min,
        is_known: settings.has_known_counts() && !settings.zones.is_unknown(),
        bounds,
        settings: settings.counts().chain([&settings.zones]).filter_map(Setting::span).collect(),
    }
}

/// Whether surge counts in each zone is not documented, so it is counted once.
fn surge(pool_nodes: i64, spec: &PoolSpec, upgrade: &Upgrade) -> Surge {
    let nodes = match upgrade.is_blue_green.is_on() {
        Some(true) => pool_nodes,
        Some(false) if spec.config.at("spot").is_on() == Some(false) => {
            upgrade.surge.value().map_or(0, |&surge| surge.clamp(0, pool_nodes))
        }
        _ => 0,
    };
    let settings = [upgrade.is_blue_green.switched_on(), upgrade.surge.span()];
    Surge { nodes, settings: settings.into_iter().flatten().collect() }
}

pub(super) fn settings(spec: &PoolSpec, context: Option<&ClusterContext>) -> SizeSettings {
    let autoscaling = spec.body.at("autoscaling").block().read(|block| {
        Some(Autoscaling {
            min: block.at("min_node_count").nonzero(),
            max: block.at("max_node_count").nonzero(),
            total_min: block.at("total_min_node_count").nonzero(),
            total_max: block.at("total_max_node_count").nonzero(),
        })
    });
    let (count, is_new) =
        (spec.body.at("node_count").parsed(), spec.input_kind == InputKind::Written);
    // Once an autoscaler has been at work, the size that a pool started with says nothing.
    let initial_count = match is_new || autoscaling.is_omitted() && count.is_omitted() {
        true => spec.body.at("initial_node_count").nonzero(),
        false => Setting::Omitted,
    };
    SizeSettings {
        zones: zones(spec, context),
        count: count.unless(|&nodes| nodes == 0 && is_new),
        initial_count,
        autoscaling,
    }
}

fn zones(spec: &PoolSpec, context: Option<&ClusterContext>) -> Setting<i64> {
    let listed = match (spec.kind.is_automatic(), context) {
        (true, Some(context)) => {
            context.cluster.at("cluster_autoscaling.auto_provisioning_locations")
        }
        _ if spec.is_default => Field::Absent,
        _ => spec.body.at("node_locations"),
    };
    let own = listed.read(|_| i64::try_from(listed.all()?.len()).ok());
    let own = match (own, spec.body.at("node_locations_text").item()) {
        // A module splits the user's text into the list.
        (Setting::Default(count, _), Some(text)) => Setting::Given(text.given(count)),
        (own, _) => own,
    };
    own.or(context.map_or(Setting::Unknown(None), |context| cluster_zones(context.cluster)))
}

/// A zonal cluster's `node_locations` add to its own zone.
fn cluster_zones(cluster: &Resource) -> Setting<i64> {
    let (location, listed) = (cluster.at("location"), cluster.at("node_locations"));
    let is_zonal = location.text().and_then(|text| {
        let end = text.known_end();
        end.contains('-').then(|| region_of_zone(end).is_some())
    });
    let count = listed.read(|_| {
        let zones = listed.all()?;
        let is_own = |zone: &Item| zone.text() == location.text();
        let adds_own = is_zonal? && !zones.iter().any(is_own);
        i64::try_from(zones.len() + usize::from(adds_own)).ok()
    });
    count.or(match (is_zonal, location.item()) {
        (Some(true), Some(zone)) => Setting::Given(zone.given(1)),
        (Some(false), _) => Setting::Default(ZONES_IN_A_REGION, "GKE, for a region"),
        _ => Setting::Unknown(location.item().map(|location| location.span)),
    })
}

pub(super) fn upgrade(spec: &PoolSpec) -> Upgrade {
    let parent = if spec.kind.is_automatic() { spec.config } else { spec.body };
    let settings = parent.at("upgrade_settings");
    let [surge, unavailable] =
        ["max_surge", "max_unavailable"].map(|name| settings.at(name).parsed());
    // Once either is given, the provider sends the other as zero.
    let default_surge = i64::from(unavailable.is_omitted());
    Upgrade {
        is_blue_green: settings.at("strategy").read(|name| Some(name.known()? == "BLUE_GREEN")),
        surge: surge.or_default(default_surge, GKE),
        unavailable: unavailable.or_default(0, GKE),
    }
}
