//! Keys and values that eksctl, Karpenter's API or EKS does not take.

use poolkeeper_model::Label;
use poolkeeper_model::eks::RefusedSetting;
use poolkeeper_source::nearest;

use super::manifests::Manifest;
use crate::resources::{Field, Item, Resource};

const API_SERVER: &str = "the API server";
const EKSCTL: &str = "eksctl";
const OPERATORS: &[&str] = &["In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt", "Gte", "Lte"];
/// The keys of an eksctl group that are read, and those that look like them.
const GROUP_KEYS: &[&str] = &[
    "amiFamily",
    "desiredCapacity",
    "instanceName",
    "instanceType",
    "instanceTypes",
    "kubeletExtraConfig",
    "maxPodsPerNode",
    "maxSize",
    "minSize",
    "overrideBootstrapCommand",
    "privateNetworking",
];

struct Refusals {
    by: &'static str,
    owner: Option<String>,
    found: Vec<RefusedSetting>,
}

impl Refusals {
    fn by(by: &'static str) -> Refusals {
        Refusals { by, owner: None, found: Vec::new() }
    }

    fn add(&mut self, item: &Item, is_certain: bool, label: &str, cure: impl Into<String>) {
        self.found.push(RefusedSetting {
            place: Label::new(item.span, label),
            owner: self.owner.clone(),
            by: self.by,
            is_certain: is_certain && item.is_certain,
            cure: cure.into(),
        });
    }

    fn need_one_of(&mut self, field: Field, what: &str, allowed: &[&str]) {
        let is_other = |item: &&Item| item.known().is_some_and(|own| !allowed.contains(&own));
        if let Some(item) = field.item().filter(is_other) {
            self.add(
                item,
                true,
                &format!("not {what}"),
                format!("Use one of {}.", allowed.join(", ")),
            );
        }
    }

    /// A later version may have more keys, so only a key that is nearly one of `keys` counts.
    fn need_spelling(&mut self, map: Field, keys: &[&'static str]) {
        let Some(fields) = map.item().and_then(Item::fields) else { return };
        for (key, item) in fields.iter().filter(|(key, _)| !keys.contains(&key.as_str())) {
            if let Some(meant) =
                nearest(key, keys.iter().copied()).filter(|meant| !fields.contains_key(*meant))
            {
                self.add(item, self.by == EKSCTL, "not a known key", format!("Write `{meant}`."));
            }
        }
    }
}

pub(super) fn of_managed_group(group: &Resource) -> Vec<RefusedSetting> {
    let mut refusals = Refusals::by("the AWS provider");
    for taint in group.at("taint").each().iter().filter(|taint| taint.is_certain) {
        let effects = ["NO_SCHEDULE", "NO_EXECUTE", "PREFER_NO_SCHEDULE"];
        refusals.need_one_of(taint.at("effect"), "an effect that EKS accepts", &effects);
    }
    refusals.found
}

pub(super) fn of_node_pool(pool: &Manifest) -> Vec<RefusedSetting> {
    let (mut refusals, spec) = (Refusals::by(API_SERVER), pool.at("spec.template.spec"));
    refusals.need_spelling(spec, &["nodeClassRef", "requirements", "startupTaints", "taints"]);
    for requirement in spec.at("requirements").each() {
        let (operator, values) = (requirement.at("operator"), requirement.at("values"));
        refusals.need_spelling(Field::Present(requirement), &["key", "operator", "values"]);
        refusals.need_one_of(operator, "a valid operator", OPERATORS);
        if operator.is_absent() {
            refusals.add(
                requirement,
                true,
                "has no operator",
                "Give the requirement an `operator`.",
            );
        }
        if let Some(one) = values.item().filter(|values| values.known().is_some()) {
            refusals.add(one, true, "not a list", "Put the value in a list.");
        }
    }
    for taint in ["taints", "startupTaints"].iter().flat_map(|key| spec.at(key).each()) {
        let effects = ["NoSchedule", "NoExecute", "PreferNoSchedule"];
        refusals.need_one_of(taint.at("effect"), "a valid taint effect", &effects);
    }
    if let Some(settings) = spec.at("kubelet").item().filter(|_| pool.is_v1()) {
        let cure = "Move the settings to the node class's `spec.kubelet`.";
        refusals.add(settings, false, "only v1beta1 allows this field here", cure);
    }
    let is_retired = |policy: &&Item| pool.is_v1() && policy.known() == Some("WhenUnderutilized");
    if let Some(policy) = pool.at("spec.disruption.consolidationPolicy").item().filter(is_retired) {
        refusals.add(
            policy,
            true,
            "only v1beta1 has this value",
            "Write `WhenEmptyOrUnderutilized`.",
        );
    }
    refusals.found
}

pub(super) fn of_node_class(class: &Manifest) -> Vec<RefusedSetting> {
    let owner = class.name().map(|name| format!("EC2NodeClass {name}"));
    let (mut refusals, spec) = (Refusals { owner, ..Refusals::by(API_SERVER) }, class.at("spec"));
    let lacks_images = |_: &&Item| class.is_v1() && spec.at("amiSelectorTerms").is_absent();
    if let Some(spec) = spec.item().filter(lacks_images) {
        let cure = "Add `amiSelectorTerms`, which v1 needs, such as `[{alias: al2023@latest}]`.";
        refusals.add(spec, false, "has no amiSelectorTerms", cure);
    }
    let mappings = spec.at("blockDeviceMappings").each().iter();
    for size in mappings.filter_map(|mapping| mapping.at("ebs.volumeSize").item()) {
        if size.known().is_some_and(|size| size.parse::<u64>().is_ok()) {
            refusals.add(size, true, "has no unit", "Give the size a unit, as in `100Gi`.");
        }
    }
    refusals.found
}

pub(super) fn of_eksctl_config(config: &Manifest) -> Vec<RefusedSetting> {
    let mut refusals = Refusals::by(EKSCTL);
    refusals.need_spelling(Field::Present(&config.body), &["managedNodeGroups", "nodeGroups"]);
    refusals.found
}

/// `zones` are those of a VPC that eksctl makes.
pub(super) fn of_eksctl_group(group: &Item, is_managed: bool, zones: Field) -> Vec<RefusedSetting> {
    let mut refusals = Refusals::by(EKSCTL);
    refusals.need_spelling(Field::Present(group), GROUP_KEYS);
    let counts = ["desiredCapacity", "maxPodsPerNode", "maxSize", "minSize"];
    for count in counts.iter().filter_map(|key| group.at(key).item()) {
        if count.known().is_some_and(|text| text.parse::<u32>().is_err()) {
            refusals.add(
                count,
                true,
                "not a valid node count",
                "Write a whole number, zero or greater.",
            );
        }
    }
    if let Some(settings) = group.at("kubeletExtraConfig").item().filter(|_| is_managed) {
        let cure = "Move the node group to `nodeGroups`, or put the settings in a NodeConfig in \
            `overrideBootstrapCommand`.";
        refusals.add(settings, true, "only a self-managed node group supports this", cure);
    }
    if let Some(zones) = zones.list(Item::known).value() {
        let is_outside = |zone: &&Item| zone.known().is_some_and(|zone| !zones.contains(&zone));
        for zone in group.at("availabilityZones").each().iter().filter(is_outside) {
            let cure =
                "Use one of the cluster's `availabilityZones`. Only those zones have subnets.";
            refusals.add(zone, false, "not one of the cluster's zones", cure);
        }
    }
    refusals.found
}
