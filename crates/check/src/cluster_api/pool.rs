//! One pool, joined to its templates.

use std::borrow::Cow;

use poolkeeper_model::cluster_api::{self, MAX_SIZE, MIN_SIZE};
use poolkeeper_model::k8s::{LabelValues, NodeLabels, NodeTemplate, Release};
use poolkeeper_model::pools::{InputKind, NodeCount, Pool, PoolDetails, PoolKind, Size, Surge};
use poolkeeper_model::{Platform, PlatformProfile, Setting};

use super::bootstrap::{self, Registration};
use super::declarations::Declaration;
use super::fields::{number, release, scalar};
use super::templates::Templates;
use super::{machine, refusals};
use crate::cluster_class::patched;

const SKIP_CHECKS: &str = "machineset.cluster.x-k8s.io/skip-preflight-checks";

pub(super) static PROFILE: PlatformProfile = PlatformProfile {
    platform: Platform::ClusterApi,
    refusal: "Cluster API cannot create a Machine with this setting.",
    exhaustion_error: "CIDRNotAvailable",
    checks_summed_maxima: false,
    network_noun: "network",
    allowed_max_pods: 1..=i64::MAX,
    refuses_label: |_| false,
};

pub(super) fn read<'a>(
    declared: &Declaration<'a>,
    control_plane_version: Setting<Release>,
    templates: &Templates<'a>,
) -> Pool {
    let references = [declared.bootstrap, declared.infrastructure];
    let [bootstrap_template, machine_template] = references.map(|reference| {
        let template = templates.find(reference?, declared.holder)?;
        match declared.instance {
            Some(instance) => patched(template, instance).map(Cow::Owned),
            None => Some(Cow::Borrowed(template)),
        }
    });
    let [bootstrap, infrastructure] =
        references.map(|reference| templates.reference(reference?, declared.holder));
    let registration = bootstrap::registration(bootstrap_template.as_deref());
    let node = node_template(&registration);
    let [min_size, max_size] = [MIN_SIZE, MAX_SIZE].map(|key| {
        let own = number(declared.annotation(key));
        if declared.lacks_class { own.or(Setting::Unknown(None)) } else { own }
    });
    let details = cluster_api::Pool {
        kind: declared.kind,
        version: release(declared.version),
        control_plane_version,
        missing_cluster: templates.missing_cluster(declared.object),
        refusals: refusals::of(declared),
        bootstrap,
        infrastructure,
        skips_kubeadm_check: declared.annotation(SKIP_CHECKS).is_some_and(|checks| {
            let is_skipped = |check: &str| ["All", "KubeadmVersionSkew"].contains(&check.trim());
            scalar(&checks.node).is_none_or(|checks| checks.split(',').any(is_skipped))
        }),
        external_cloud_provider: registration.external_cloud_provider,
        replicas: number(declared.replicas),
        min_size,
        max_size,
        labels: registration.labels,
        machine: machine::read(machine_template.as_deref()),
    };
    Pool {
        name: declared.name.clone(),
        short_name: Some(declared.short_name.to_owned()),
        span: declared.span,
        profile: &PROFILE,
        kind: PoolKind::Declared,
        input_kind: if declared.object.is_live() { InputKind::Live } else { InputKind::Written },
        is_certain: true,
        version: details.version.clone(),
        size: size(&details),
        max_pods: Setting::Unknown(None),
        addresses: Vec::new(),
        // The kubelet's reader judges the labels, at the flag that sets them.
        labels: Setting::Unknown(None),
        taints: registration.taints,
        node,
        deprecations: Vec::new(),
        kubelet_problems: Vec::new(),
        details: PoolDetails::ClusterApi(details),
    }
}

/// Controllers add labels of their own, so no label is known to be absent.
fn node_template(registration: &Registration) -> NodeTemplate {
    let labels = registration.labels.value().into_iter().flatten();
    let listed = labels.map(|(key, label)| (key.clone(), LabelValues::of(label.value.as_deref())));
    NodeTemplate {
        labels: NodeLabels { listed: listed.collect(), ..NodeLabels::default() },
        taints: registration.taints.value().cloned().unwrap_or_default(),
        has_unknown_taints: registration.taints.is_unknown(),
        ..NodeTemplate::default()
    }
}

fn size(pool: &cluster_api::Pool) -> Size {
    let is_autoscaled = !pool.min_size.is_omitted() && !pool.max_size.is_omitted();
    let fixed = pool.replicas.clone().or_default(1, "Cluster API");
    let [min, max] = match is_autoscaled {
        true => [pool.min_size.clone(), pool.max_size.clone()],
        false => [fixed.clone(), fixed],
    };
    let count = |setting: Setting<i64>| NodeCount {
        total: setting.value().map_or(0, |&nodes| nodes.max(0)),
        setting,
    };
    Size {
        is_known: min.value().zip(max.value()).is_some_and(|(min, max)| min <= max),
        settings: min.span().into_iter().chain(max.span()).collect(),
        min: count(min),
        max: count(max),
        bounds: None,
        surge: Surge { nodes: 0, settings: Vec::new() },
    }
}
