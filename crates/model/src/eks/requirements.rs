//! A NodePool's requirements, and the instance types that they leave.

use std::collections::BTreeMap;

use poolkeeper_source::Span;

use super::instance::{Architecture, InstanceType, cpus_of_size};

const ARCHITECTURE: &str = "kubernetes.io/arch";
const TYPE: &str = "node.kubernetes.io/instance-type";
const CAPACITY_TYPE: &str = "karpenter.sh/capacity-type";
const SYSTEM: &str = "kubernetes.io/os";
/// The labels that can have only these values.
const CLOSED_SETS: [(&str, &[&str]); 3] = [
    (ARCHITECTURE, &["amd64", "arm64"]),
    (CAPACITY_TYPE, &["on-demand", "reserved", "spot"]),
    (SYSTEM, &["linux", "windows"]),
];
const WITHOUT_GPUS: [&str; 4] = ["c", "m", "r", "t"];
/// Families that nearly every region has.
const COMMON_FAMILIES: [&str; 12] =
    ["m5", "c5", "r5", "m6i", "c6i", "r6i", "m6g", "c6g", "r6g", "m7i", "m7g", "c7g"];

#[derive(Debug, Default)]
pub struct Requirements(pub Vec<NodeRequirement>);

#[derive(Debug)]
pub struct NodeRequirement {
    pub key: String,
    pub condition: Condition,
    pub span: Span,
}

#[derive(Debug)]
pub enum Condition {
    In(Vec<String>),
    NotIn(Vec<String>),
    Above(i64),
    Below(i64),
    /// `Exists`, or a condition that is not known.
    Other,
}

impl NodeRequirement {
    fn allows(&self, value: &str) -> bool {
        let number = value.parse::<i64>().ok();
        match &self.condition {
            Condition::In(values) => values.iter().any(|own| own == value),
            Condition::NotIn(values) => values.iter().all(|own| own != value),
            Condition::Above(bound) => number.is_none_or(|number| number > *bound),
            Condition::Below(bound) => number.is_none_or(|number| number < *bound),
            Condition::Other => true,
        }
    }

    fn listed(&self) -> Option<&[String]> {
        if let Condition::In(values) = &self.condition { Some(values) } else { None }
    }

    /// The key without the prefix, which differs between Karpenter and Auto Mode.
    fn property(&self) -> Option<&str> {
        let prefixes = ["karpenter.k8s.aws/instance-", "eks.amazonaws.com/instance-"];
        prefixes.iter().find_map(|prefix| self.key.strip_prefix(prefix))
    }

    fn needs_gpus(&self) -> bool {
        self.property().is_some_and(|property| property.starts_with("gpu-"))
            && matches!(self.condition, Condition::In(_) | Condition::Above(_))
    }

    /// Whether [`NodeRequirement::rules_out`] tells all that this does to a common type.
    fn is_understood(&self) -> bool {
        let is_known = !matches!(self.condition, Condition::Other);
        match self.property() {
            Some("category" | "cpu" | "cpu-manufacturer" | "family" | "generation" | "size") => {
                is_known
            }
            Some("hypervisor") => is_known && self.allows("nitro"),
            Some(_) => false,
            None if [ARCHITECTURE, TYPE].contains(&self.key.as_str()) => is_known,
            None if self.key == CAPACITY_TYPE => self.allows("on-demand") || self.allows("spot"),
            None => !self.key.contains("instance") && !self.key.contains("aws"),
        }
    }

    /// Whether this allows none of the types that `other` lists by some other property.
    fn excludes(&self, other: &NodeRequirement) -> bool {
        let is_excluded = |value: &String| match (other.property(), value.as_str()) {
            (Some("category"), category) => self.needs_gpus() && WITHOUT_GPUS.contains(&category),
            (Some("size"), size) if self.property() == Some("cpu") => {
                // Larger sizes have another number of vCPUs in some families.
                cpus_of_size(size).is_some_and(|cpus| cpus <= 16 && !self.allows(&cpus.to_string()))
            }
            (Some("cpu-manufacturer"), "aws") => self.key == ARCHITECTURE && !self.allows("arm64"),
            (Some("cpu-manufacturer"), "amd" | "intel") => {
                self.key == ARCHITECTURE && !self.allows("amd64")
            }
            _ => false,
        };
        other.listed().is_some_and(|values| !values.is_empty() && values.iter().all(is_excluded))
    }

    /// The values that the label can have, if this lists none of them.
    pub fn missed_values(&self) -> Option<&'static [&'static str]> {
        let (_, possible) = CLOSED_SETS.into_iter().find(|(key, _)| *key == self.key)?;
        let misses = self.listed()?.iter().all(|value| !possible.contains(&value.as_str()));
        misses.then_some(possible)
    }

    fn rules_out(&self, machine: &InstanceType) -> bool {
        let parts = machine.parts();
        let value = match (self.key.as_str(), self.property()) {
            (ARCHITECTURE, _) => machine.architecture().map(|own| own.label().to_owned()),
            (TYPE, _) => machine.size().map(|_| machine.0.clone()),
            (_, Some("family")) => Some(machine.family().to_owned()),
            (_, Some("size")) => machine.size().map(str::to_owned),
            (_, Some("category")) => parts.map(|(category, ..)| category.to_owned()),
            (_, Some("generation")) => parts.map(|(_, generation, _)| generation.to_string()),
            (_, Some("cpu")) => machine.cpus().map(|cpus| cpus.to_string()),
            (_, Some("cpu-manufacturer")) => machine.cpu_manufacturer().map(str::to_owned),
            _ if self.needs_gpus() => {
                return parts.is_some_and(|(category, ..)| WITHOUT_GPUS.contains(&category));
            }
            _ => None,
        };
        value.is_some_and(|value| !self.allows(&value))
    }
}

impl Requirements {
    /// The values that a label may have, if they are listed.
    pub fn values(&self, key: &str) -> Option<Vec<String>> {
        let own = self.0.iter().filter(|requirement| requirement.key == key);
        let listed = own.clone().find_map(NodeRequirement::listed)?.iter();
        Some(listed.filter(|value| own.clone().all(|other| other.allows(value))).cloned().collect())
    }

    /// The requirement that lists types or else families, and what it lists.
    pub fn listed_machines(&self) -> Option<(&NodeRequirement, Vec<InstanceType>)> {
        let lists = self.0.iter().filter(|requirement| requirement.listed().is_some());
        let list = lists
            .clone()
            .find(|list| list.key == TYPE)
            .or(lists.clone().find(|list| list.property() == Some("family")))?;
        Some((list, list.listed()?.iter().cloned().map(InstanceType).collect()))
    }

    /// The listed types or families that meet every requirement.
    pub fn machines(&self) -> Option<Vec<InstanceType>> {
        let (_, mut machines) = self.listed_machines()?;
        machines.retain(|machine| !self.0.iter().any(|other| other.rules_out(machine)));
        Some(machines)
    }

    /// The small sizes of the listed families, or else of common ones, that are known to be allowed.
    pub fn small_machines(&self) -> Vec<InstanceType> {
        if !self.0.iter().all(NodeRequirement::is_understood) {
            return Vec::new();
        }
        let common = || COMMON_FAMILIES.map(|family| InstanceType(family.to_owned())).to_vec();
        let families = self.machines().unwrap_or_else(common).into_iter();
        let sized = families.filter(|family| family.size().is_none()).flat_map(|family| {
            ["large", "xlarge", "2xlarge"].map(|size| InstanceType(format!("{family}.{size}")))
        });
        let is_allowed = |machine: &InstanceType| {
            machine.cpus().is_some() && !self.0.iter().any(|own| own.rules_out(machine))
        };
        sized.filter(is_allowed).collect()
    }

    /// The architecture of every node, with the requirement that decides it.
    pub fn only_architecture(&self) -> Option<(Architecture, Span)> {
        let of_label =
            self.0.iter().filter(|own| own.key == ARCHITECTURE).find_map(|own| {
                match [Architecture::X86, Architecture::Arm].map(|each| own.allows(each.label())) {
                    [true, false] => Some((Architecture::X86, own.span)),
                    [false, true] => Some((Architecture::Arm, own.span)),
                    _ => None,
                }
            });
        of_label.or_else(|| {
            let machines = self.machines()?;
            let first = machines.first()?.architecture()?;
            let is_shared = machines.iter().all(|other| other.architecture() == Some(first));
            is_shared.then_some((first, self.listed_machines()?.0.span))
        })
    }

    /// Requirements that no node can meet together. The list is empty if none are known.
    pub fn contradiction(&self) -> Vec<&NodeRequirement> {
        if let Some(impossible) = self.0.iter().find(|own| own.missed_values().is_some()) {
            return vec![impossible];
        }
        let first_of = |property| self.0.iter().find(|own| own.property() == Some(property));
        for list in ["category", "size", "cpu-manufacturer"].into_iter().filter_map(first_of) {
            if let Some(other) = self.0.iter().find(|other| other.excludes(list)) {
                return vec![list, other];
            }
        }
        if let Some((list, listed)) = self.listed_machines()
            && self.machines().is_some_and(|left| left.is_empty())
        {
            let excludes =
                |other: &&NodeRequirement| listed.iter().any(|machine| other.rules_out(machine));
            return [list].into_iter().chain(self.0.iter().filter(excludes)).collect();
        }
        let mut by_key = BTreeMap::<&str, Vec<&NodeRequirement>>::new();
        self.0.iter().for_each(|own| by_key.entry(&own.key).or_default().push(own));
        let is_empty = |(key, same): &(&str, Vec<&NodeRequirement>)| {
            let above = same.iter().filter_map(|own| {
                if let Condition::Above(bound) = own.condition { Some(bound) } else { None }
            });
            let least = above.max().map(|bound| bound.saturating_add(1).to_string());
            let is_too_high = |least: String| {
                same.iter()
                    .any(|own| matches!(own.condition, Condition::Below(_)) && !own.allows(&least))
            };
            self.values(key).is_some_and(|values| values.is_empty())
                || least.is_some_and(is_too_high)
        };
        by_key.into_iter().find(is_empty).map(|(_, same)| same).unwrap_or_default()
    }
}
