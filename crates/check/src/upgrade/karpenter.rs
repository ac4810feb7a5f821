//! Karpenter's release, wherever it is installed from, and the pools that rest on it.

use std::collections::HashMap;
use std::path::PathBuf;

use poolkeeper_kubelet::Version;
use poolkeeper_model::eks::Manager;
use poolkeeper_model::upgrade::{Component, Dependency, ProgramRelease};
use poolkeeper_model::{Platform, Subject};
use poolkeeper_source::{Entry, Node, Span};

use super::start::{Root, Start, inventories};
use crate::nearness::FolderIndex;
use crate::objects::{Fields, Object};
use crate::policy::absolute;
use crate::reading::{HeldGraph, Reading};
use crate::resources::{Resource, UNREAD_MODULE};

type Key = (Root, Subject);

const CHART: &str = "karpenter";
const IMAGE: &str = "karpenter/controller:";
/// Release 1.1 no longer serves the v1beta1 API.
const LAST_WITH_V1BETA1: ProgramRelease = ProgramRelease([1, 0, u16::MAX]);

/// Adds each installation to its inventory, where it lies unjudged unless there is a target version.
pub(crate) fn read(graphs: &[HeldGraph], objects: &[Object], reading: &mut Reading) {
    for held in graphs {
        for release in held.graph.all("helm_release") {
            let chart = release.at("chart").known().filter(|chart| is_chart(chart));
            let version = release.at("version").placed::<String>().filter(|_| chart.is_some());
            let found = version.and_then(|version| installed(&version.value, version.span));
            reading.inventory_mut(held.root).dependencies.extend(found);
        }
        let in_modules = held.graph.all(UNREAD_MODULE).filter_map(of_blueprints);
        reading.inventory_mut(held.root).dependencies.extend(in_modules);
    }
    reading.inventory.dependencies.extend(objects.iter().filter_map(of_object));
}

fn of_blueprints(call: &Resource) -> Option<Dependency> {
    let is_installed = call.at("source").known()?.contains("eks-blueprints-addons")
        && call.at("enable_karpenter").is_on()?;
    let version = call.at("karpenter.chart_version").placed::<String>().filter(|_| is_installed)?;
    installed(&version.value, version.span)
}

fn is_chart(name: &str) -> bool {
    name.rsplit('/').next() == Some(CHART)
}

fn installed(version: &str, span: Span) -> Option<Dependency> {
    let release = ProgramRelease::parse(version)?;
    Some(dependency(format!("Karpenter {release}"), release, span))
}

fn dependency(owner: String, release: ProgramRelease, span: Span) -> Dependency {
    let component = Component::Karpenter { release, target: None };
    Dependency { owner, span, platform: Some(Platform::Eks), component, version: None }
}

fn of_object(object: &Object) -> Option<Dependency> {
    let root = &object.root;
    let at = |entry: &Entry| installed(entry.node.as_str()?, entry.span());
    let of_chart =
        |source: &Node, key| at(source.entry(key).filter(|_| is_chart(source.text("chart")))?);
    match object.kind.as_str() {
        "ClusterConfig" => at(root.entry_at("karpenter.version")?),
        "HelmRelease" => of_chart(root.at("spec.chart.spec")?, "version"),
        "OCIRepository" if is_chart(root.text("spec.url")) => {
            at(root.entry_at("spec.ref.semver").or(root.entry_at("spec.ref.tag"))?)
        }
        // A Chart.yaml has no kind, and a kustomization needs none.
        "" | "Kustomization" | "Component" => {
            let mut charts = root.list("dependencies").iter().chain(root.list("helmCharts"));
            at(charts.find(|chart| is_chart(chart.text("name")))?.entry("version")?)
        }
        "Application" => {
            let mut sources = root.at("spec.source").into_iter().chain(root.list("spec.sources"));
            sources.find_map(|source| of_chart(source, "targetRevision"))
        }
        "Deployment" => root.list("spec.template.spec.containers").iter().find_map(|container| {
            let image = container.entry("image")?;
            installed(image.node.as_str()?.split_once(IMAGE)?.1, image.span())
        }),
        "EC2NodeClass" if object.api_version.ends_with("/v1beta1") => {
            let owner = "a Karpenter version that serves v1beta1".to_owned();
            Some(dependency(owner, LAST_WITH_V1BETA1, root.entry("apiVersion")?.span()))
        }
        _ => None,
    }
}

/// Ties each installation to the nearest clusters and pools. Also gives whether any of Karpenter's
/// pools is left without one.
pub(super) fn starts(
    reading: &Reading,
    known: &HashMap<Key, Start>,
    target: Version,
) -> (Vec<(Key, Start)>, bool) {
    let folder = |root: Root, span: Span| -> PathBuf {
        let file = &reading.sources[span.file].path;
        absolute(root.map_or(file.parent().unwrap_or(file), |at| &reading.roots[at].folder))
    };
    let (mut clusters, mut pools, mut installations) = (Vec::new(), Vec::new(), Vec::new());
    for (root, inventory) in inventories(reading) {
        let placed = |subject, span| Some((folder(root, span), known.get(&(root, subject))?));
        let own = inventory.clusters.iter().enumerate().filter(|(_, own)| own.eks().is_some());
        clusters.extend(own.filter_map(|(at, own)| placed(Subject::Cluster(at), own.span)));
        for (at, (pool, _)) in inventory.pools_with_clusters().enumerate() {
            if pool.eks().is_some_and(|eks| eks.manager == Manager::Karpenter) {
                pools.extend(placed(Subject::Pool(at), pool.span));
            }
        }
        for (at, own) in inventory.dependencies.iter().enumerate() {
            if !known.contains_key(&(root, Subject::Dependency(at))) {
                installations.push(((root, Subject::Dependency(at)), folder(root, own.span)));
            }
        }
    }
    let [near_clusters, near_pools] =
        [&clusters, &pools].map(|all| FolderIndex::new(all.iter().map(|own| own.0.as_path())));
    let mut is_served = vec![false; pools.len()];
    let mut starts = Vec::new();
    // Other clouds have a chart of the same name, with other release numbers.
    for (key, folder) in installations.into_iter().filter(|_| clusters.len() + pools.len() > 0) {
        let versions =
            near_clusters.nearest(&folder).indexes.iter().map(|&at| clusters[at].1.version);
        let served = near_pools.nearest(&folder).indexes;
        served.iter().for_each(|&at| is_served[at] = true);
        let rows = served.iter().flat_map(|&at| pools[at].1.rows.clone()).collect();
        starts.push((key, Start::at(versions.min().flatten(), rows)));
    }
    let is_unseen =
        |(pool, is_served): (&(_, &Start), bool)| !is_served && pool.1.moves_to(target, target);
    (starts, pools.iter().zip(is_served).any(is_unseen))
}
