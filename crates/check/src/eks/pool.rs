//! What every kind of EKS pool has in common.

use std::collections::BTreeSet;

use poolkeeper_model::eks::{self, Family, InstanceType, Manager};
use poolkeeper_model::k8s::{LabelValues, NodeLabels, NodeTemplate, Release, Taint};
use poolkeeper_model::pools::{
    Deprecation, InputKind, NodeCount, Pool, PoolDetails, PoolKind, Size, Surge,
};
use poolkeeper_model::{Entries, Given, Setting};
use poolkeeper_source::Span;

use super::account::Account;
use super::policy::any;
use super::profile::{EKS, PROFILE};
use super::subnets;
use crate::reader::KubeletTexts;
use crate::resources::{Field, Item, Resource};

/// The domains in which EKS, eksctl, Karpenter or a device plugin sets labels.
const PLATFORM_DOMAINS: &[&str] = &[
    "amazonaws.com",
    "amazon.com",
    "aws.com",
    "k8s.aws",
    "eksctl.io",
    "karpenter.sh",
    "kubernetes.io",
    "k8s.io",
    "nvidia.com",
];

/// A pool as its reader has it, before what follows from that is worked out.
pub(super) struct Draft<'g> {
    pub name: String,
    pub short_name: Option<String>,
    pub span: Span,
    pub input_kind: InputKind,
    pub is_certain: bool,
    pub version: Setting<Release>,
    pub min: Setting<i64>,
    pub max: Setting<i64>,
    pub max_pods: Setting<i64>,
    pub labels: Setting<Entries>,
    pub taints: Setting<Vec<Taint>>,
    /// User data may give the nodes labels and taints that are not read.
    pub has_other_labels: bool,
    /// The network plugin gives the nodes whole prefixes, or IPv6 addresses.
    pub has_prefixes: bool,
    /// All the subnets, or none if some are not in the input.
    pub subnets: Vec<&'g Resource>,
    pub kubelet: Option<KubeletTexts>,
    pub details: eks::Pool,
}

impl<'g> Draft<'g> {
    pub fn new(name: String, span: Span, manager: Manager) -> Draft<'g> {
        Draft {
            name,
            short_name: None,
            span,
            input_kind: InputKind::Written,
            is_certain: true,
            version: Setting::Omitted,
            min: Setting::Omitted,
            max: Setting::Omitted,
            max_pods: Setting::Omitted,
            labels: Setting::Omitted,
            taints: Setting::Omitted,
            has_other_labels: false,
            has_prefixes: false,
            subnets: Vec::new(),
            kubelet: None,
            details: eks::Pool { manager, ..eks::Pool::default() },
        }
    }

    /// The kubelet's settings, if the pool has any, go to `kubelets`.
    pub fn finish(
        self,
        cluster_version: &Setting<Release>,
        kubelets: &mut Vec<KubeletTexts>,
    ) -> Pool {
        let (details, span) = (&self.details, self.span);
        let built_for = details.image().and_then(|image| {
            Some(Given {
                value: Release { minor: image.minor?, patch: None },
                span: details.images.span()?,
                origin: None,
            })
        });
        let version = built_for.map_or(self.version.clone(), Setting::Given);
        let effective = version.clone().or(cluster_version.clone());
        let al2 =
            effective.given().and(details.image()).and_then(|image| image.family?.removed_in());
        let feature = Given {
            value: "Amazon Linux 2".to_owned(),
            span: details.images.span().unwrap_or(span),
            origin: None,
        };
        let room = self.default_max_pods();
        let node = self.node();
        kubelets.extend(self.kubelet.map(|texts| KubeletTexts {
            version: effective.value().map(|release| release.version()),
            pool: Some(span),
            ..texts
        }));
        Pool {
            name: self.name,
            short_name: self.short_name,
            span,
            profile: &PROFILE,
            kind: PoolKind::Declared,
            input_kind: self.input_kind,
            is_certain: self.is_certain,
            version,
            size: size(self.min, self.max, span),
            max_pods: self
                .max_pods
                .or(room.map_or(Setting::Unknown(None), |room| Setting::Default(room, EKS))),
            addresses: Vec::new(),
            labels: self.labels,
            taints: self.taints,
            node,
            deprecations: Vec::from_iter(al2.map(|removed_in| Deprecation {
                feature,
                removed_in,
                fix: None,
            })),
            kubelet_problems: Vec::new(),
            details: PoolDetails::Eks(self.details),
        }
    }

    /// The limit on pods of the pool's smallest type, if the pool sets none.
    fn default_max_pods(&self) -> Option<i64> {
        let details = &self.details;
        let limit = |machine: &InstanceType| match details.manager {
            _ if details.is_windows() => None,
            Manager::AutoMode => None,
            Manager::Managed if details.is_bootstrapped == Some(true) => {
                let by_addresses = machine.max_pods()?;
                let cap = if machine.cpus().is_some_and(|cpus| cpus >= 30) { 250 } else { 110 };
                // With prefixes, only the smallest types have fewer addresses than the cap.
                match self.has_prefixes {
                    true => (by_addresses >= 11).then_some(cap),
                    false => Some(by_addresses.min(cap)),
                }
            }
            // A template that is not in the input may set any limit.
            Manager::Managed if details.is_bootstrapped.is_none() => None,
            _ => machine.max_pods(),
        };
        details.machines.value()?.iter().map(limit).min()?
    }

    pub fn set_subnets(&mut self, list: Field, account: &Account<'g>) {
        let (found, is_all) = subnets::resolve(list, account);
        self.details.subnets = found.iter().map(|subnet| subnets::read(subnet, account)).collect();
        self.details.subnets_span = list.item().map(|list| list.span);
        self.subnets = if is_all { found } else { Vec::new() };
    }

    fn node(&self) -> NodeTemplate {
        let (details, node_pool) = (&self.details, self.details.node_pool.as_ref());
        let labels = node_pool.map_or(&self.labels, |own| &own.labels);
        let is_open = labels.is_unknown() || self.has_other_labels;
        let others = if is_open { LabelValues::Unknown } else { LabelValues::Absent };
        let mut node =
            NodeLabels { unknown_domains: PLATFORM_DOMAINS, others, ..NodeLabels::default() };
        let mut set = |key: &str, values: Option<Vec<String>>| {
            node.listed
                .insert(key.to_owned(), values.map_or(LabelValues::Unknown, LabelValues::OneOf))
        };
        let machines = details.machines.value().filter(|machines| !machines.is_empty());
        for own in node_pool.iter().flat_map(|own| &own.requirements.0) {
            set(&own.key, node_pool.and_then(|pool| pool.requirements.values(&own.key)));
        }
        let architectures = machines.and_then(|all| {
            all.iter()
                .map(|own| Some(own.architecture()?.label().to_owned()))
                .collect::<Option<BTreeSet<_>>>()
        });
        if let Some(architectures) = architectures {
            set("kubernetes.io/arch", Some(Vec::from_iter(architectures)));
        }
        if let Some(all) = machines.filter(|all| all.iter().all(|own| own.size().is_some())) {
            set(
                "node.kubernetes.io/instance-type",
                Some(all.iter().map(InstanceType::to_string).collect()),
            );
        }
        let system = details
            .image()
            .and_then(|image| image.family)
            .map(|family| if family == Family::Windows { "windows" } else { "linux" });
        set("kubernetes.io/os", system.map(|system| vec![system.to_owned()]));
        if node_pool.is_some() {
            set("karpenter.sh/nodepool", self.short_name.clone().map(|name| vec![name]));
        }
        for (key, label) in labels.value().into_iter().flatten() {
            set(key, label.value.clone().map(|value| vec![value]));
        }
        NodeTemplate {
            labels: node,
            taints: self
                .taints
                .value()
                .into_iter()
                .flatten()
                .filter(|own| !is_lifted(own))
                .cloned()
                .collect(),
            has_unknown_taints: self.taints.is_unknown() || self.has_other_labels,
            offers_gpus: machines
                .and_then(|all| any(all.iter().map(InstanceType::has_nvidia_gpus))),
            ..NodeTemplate::default()
        }
    }
}

/// An agent takes such a taint off each node as soon as it runs there.
fn is_lifted(taint: &Taint) -> bool {
    taint.key.ends_with("/agent-not-ready")
        || ["startup-taint.cluster-autoscaler.", "ignore-taint.cluster-autoscaler."]
            .iter()
            .any(|start| taint.key.starts_with(start))
}

fn size(min: Setting<i64>, max: Setting<i64>, pool: Span) -> Size {
    let placed = |bound: &Setting<i64>| {
        bound.given().cloned().or(bound.value().map(|&value| Given {
            value,
            span: pool,
            origin: None,
        }))
    };
    let count = |bound: &Setting<i64>| NodeCount {
        total: bound.value().map_or(0, |&total| total.max(0)),
        setting: placed(bound).map_or(Setting::Unknown(None), Setting::Given),
    };
    Size {
        min: count(&min),
        max: count(&max),
        is_known: min.value().and(max.value()).is_some(),
        bounds: placed(&min).zip(placed(&max)),
        surge: Surge { nodes: 0, settings: Vec::new() },
        settings: min.span().into_iter().chain(max.span()).collect(),
    }
}

pub(super) fn version(field: Field) -> Setting<Release> {
    // A version without quotes is a number, which loses the zero of 1.30.
    field.read(|item| Release::parse(item.known()?).filter(|release| release.minor >= 10))
}

pub(super) fn machines(list: Field) -> Setting<Vec<InstanceType>> {
    match list.text() {
        Some(_) => list.read(|one| Some(vec![InstanceType(one.known()?.to_owned())])),
        None => list.list(|one| Some(InstanceType(one.known()?.to_owned()))),
    }
}

/// Takes an effect in the spelling of Kubernetes or of EKS's API.
pub(super) fn effect(written: &str) -> Option<&'static str> {
    let plain = written.replace('_', "");
    ["NoSchedule", "PreferNoSchedule", "NoExecute"]
        .into_iter()
        .find(|effect| effect.eq_ignore_ascii_case(&plain))
}

pub(super) fn taint(item: &Item) -> Option<Taint> {
    let value = if item.at("value").is_absent() { "" } else { item.at("value").known()? };
    Some(Taint {
        key: item.at("key").known()?.to_owned(),
        value: value.to_owned(),
        effect: effect(item.at("effect").known()?)?,
    })
}
