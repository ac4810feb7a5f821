//! Moves the model to one version.

use std::rc::Rc;

use poolkeeper_kubelet::{Version, upgrade};
use poolkeeper_model::k8s::Release;
use poolkeeper_model::pools::{Pool, PoolDetails};
use poolkeeper_model::{Given, KubeletSetup, Setting, Subject, aks};
use poolkeeper_source::{Sources, Span};

use super::start::inventories_mut;
use super::survey::Survey;
use super::workloads;
use crate::reading::Reading;
use crate::setup;

/// With `keeps_pins`, a pinned pool is put back to its own version.
pub(super) fn to(version: Version, keeps_pins: bool, survey: &Survey, reading: &mut Reading) {
    let detached = workloads::detach(reading);
    let sources = std::mem::take(&mut reading.sources);
    for (root, inventory) in inventories_mut(reading) {
        let moving = |subject| {
            survey.start(root, Some(subject)).filter(|start| start.moves_to(version, survey.target))
        };
        let mut pools = Vec::new();
        for (at, cluster) in inventory.clusters.iter_mut().enumerate() {
            let cluster =
                Rc::get_mut(cluster).expect("the workloads have let go of their clusters");
            if moving(Subject::Cluster(at)).is_some() {
                raise(&mut cluster.version, version, cluster.span);
            }
            pools.extend(&mut cluster.pools);
        }
        for (at, pool) in pools.into_iter().chain(&mut inventory.lone_pools).enumerate() {
            let Some(start) = moving(Subject::Pool(at)) else { continue };
            raise(&mut pool.version, version, pool.span);
            if let Some(pin) = start.pin.as_ref().filter(|_| keeps_pins) {
                pool.version = Setting::Given(pin.version.clone());
            }
            follow(pool, version);
        }
        for (at, own) in inventory.dependencies.iter_mut().enumerate() {
            own.version = moving(Subject::Dependency(at)).map(|_| version).or(own.version);
        }
        for (at, own) in inventory.kubelets.iter_mut().enumerate() {
            if !keeps_pins && moving(Subject::Kubelet(at)).is_some() {
                judge_kubelet(own, version, &sources);
            }
        }
    }
    reading.sources = sources;
    detached.attach(reading);
}

/// `span` is where to point if the version is not written.
fn raise(setting: &mut Setting<Release>, version: Version, span: Span) {
    if setting.value().is_none_or(|own| own.minor < version.minor) {
        let (value, span) =
            (Release { minor: version.minor, patch: None }, setting.span().unwrap_or(span));
        *setting = Setting::Given(Given { value, span, origin: None });
    }
}

/// Renews what a platform's reader has worked out from the pool's version.
fn follow(pool: &mut Pool, control_plane: Version) {
    match &mut pool.details {
        PoolDetails::Aks(details) => {
            details.version = pool.version.clone();
            let surge = &mut pool.size.surge;
            if details.scaling.max_surge.is_omitted() && surge.nodes > 0 {
                surge.nodes = aks::default_surge(pool.version.value(), pool.size.min.total);
            }
        }
        PoolDetails::ClusterApi(details) => {
            details.version = pool.version.clone();
            raise(&mut details.control_plane_version, control_plane, pool.span);
        }
        PoolDetails::Gke(_) | PoolDetails::Eks(_) => {}
    }
}

fn judge_kubelet(own: &mut KubeletSetup, version: Version, sources: &Sources) {
    setup::judge_at(own, version, sources);
    let is_started_by_kubeadm = own.layers.is_started_by_kubeadm();
    for problem in &mut own.problems {
        let Some(path) = problem.span.map(|span| &sources[span.file].path) else { continue };
        // A live node's report does not say which file each flag is from.
        let is_reported = path.extension().is_some_and(|extension| extension == "json");
        if path.ends_with("kubeadm-flags.env") || is_reported && is_started_by_kubeadm {
            upgrade::allow_for_kubeadm(problem);
        }
    }
}
