//! How faults are classified: by area, by specificity and by remedy.

use serde::Deserialize;

/// The faults whose ids begin alike.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Area {
    pub name: String,
    pub summary: String,
}

/// Of two faults that rest on the same lines, the more specific one is named.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Specificity {
    /// The fault says only which step failed, so the report also says which log to fetch.
    Step,
    Vague,
    General,
    #[default]
    Exact,
}

/// The smallest action that repairs one node. The cure, which changes the pool, is still needed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Remedy {
    RestartRuntime,
    RestartKubelet,
    /// The fault is in this machine's state, and a new one from the same pool is free of it.
    ReplaceMachine,
    /// The fault is in the pool's configuration or outside the node, so a new machine fails alike.
    #[default]
    ReplacingCannotCure,
}

impl Remedy {
    /// The name in the JSON output.
    pub fn name(self) -> &'static str {
        match self {
            Remedy::RestartRuntime => "restart-runtime",
            Remedy::RestartKubelet => "restart-kubelet",
            Remedy::ReplaceMachine => "replace-machine",
            Remedy::ReplacingCannotCure => "replacing-cannot-cure",
        }
    }
}

/// The rules of `check` for one platform or one kind of input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum RuleSet {
    Gke,
    Eks,
    Aks,
    ClusterApi,
    Openshift,
    Kubelet,
    Upgrade,
    General,
}

impl RuleSet {
    pub fn title(self) -> &'static str {
        match self {
            RuleSet::Gke => "GKE",
            RuleSet::Eks => "EKS and Karpenter",
            RuleSet::Aks => "AKS",
            RuleSet::ClusterApi => "Cluster API",
            RuleSet::Openshift => "OpenShift",
            RuleSet::Kubelet => "Kubelet configuration",
            RuleSet::Upgrade => "Upgrades",
            RuleSet::General => "Any platform",
        }
    }
}
