use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use kube::CustomResource;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

use super::{BrakePolicy, Disruption, Gates, Interval, PoolStatus, RepairPolicy, is_default};

/// Which nodes are in the Pool, and what poolkeeper does with them.
#[derive(CustomResource, Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "poolkeeper.dev",
    version = "v1alpha1",
    kind = "Pool",
    category = "poolkeeper",
    doc = "A Pool selects a set of nodes, and defines how they are gated, repaired and given new \
           configuration.",
    status = "PoolStatus",
    derive = "PartialEq",
    printcolumn = r#"{"name":"Mode","type":"string","jsonPath":".spec.mode"}"#,
    printcolumn = r#"{"name":"Nodes","type":"integer","jsonPath":".status.nodes"}"#,
    printcolumn = r#"{"name":"Updated","type":"integer","jsonPath":".status.updatedNodes"}"#,
    printcolumn = r#"{"name":"State","type":"string","jsonPath":".status.state"}"#,
    printcolumn = r#"{"name":"Revision","type":"string","jsonPath":".status.rollout.target"}"#,
    printcolumn = r#"{"name":"Age","type":"date","jsonPath":".metadata.creationTimestamp"}"#,
    printcolumn = r#"{"name":"Message","type":"string","jsonPath":".status.message","priority":1}"#
)]
#[serde(rename_all = "camelCase")]
pub struct PoolSpec {
    /// A label selector for the Pool's nodes. An empty selector selects all nodes.
    pub node_selector: LabelSelector,
    /// In Observe mode, poolkeeper changes no host and drains no node. In Manage mode, it also
    /// rolls out revisions to the nodes. The default is Observe.
    #[serde(default)]
    pub mode: Mode,
    /// The checks that a node with the start-up taint must pass before it accepts pods. By default
    /// there are none, except that Pools in Manage mode get the revision gate automatically.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gates: Option<Gates>,
    /// If true, the Pool includes the control-plane nodes that match its selector, and they are
    /// updated one at a time. The default is false.
    #[serde(default, skip_serializing_if = "is_default")]
    pub include_control_plane: bool,
    /// If true, the Pool adopts no new revision and starts updating no more nodes. Rollbacks
    /// continue, and new nodes still get the last good revision. The default is false.
    #[serde(default, skip_serializing_if = "is_default")]
    pub paused: bool,
    /// The name of a PoolRevision to roll out, regardless of the current NodeConfigs. By default
    /// the Pool follows its NodeConfigs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pinned_revision: Option<String>,
    /// Change this number to try failed revisions again, as `poolkeeper rollout retry` does. The
    /// default is 0.
    #[serde(default, skip_serializing_if = "is_default")]
    pub retry: i64,
    /// What happens when a node no longer matches its revision. Report only sets the Drifted
    /// condition. Repair also applies the revision again. The default is Report.
    #[serde(default)]
    pub drift: DriftPolicy,
    /// Whether nodes that are down are repaired, and how often. Repairs are disabled by default.
    #[serde(default)]
    pub repair: RepairPolicy,
    /// When the brake is set because new machines keep failing with the same cause, and what the
    /// brake does.
    #[serde(default)]
    pub brake: BrakePolicy,
    /// The autoscaler's names for this Pool: a Karpenter NodePool, a MachineDeployment as
    /// NAMESPACE/NAME, or a cluster-autoscaler node group. List them if they cannot be derived from
    /// the Pool's nodes. The default is an empty list.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub groups: Vec<String>,
    /// How fast a revision is rolled out, and how nodes are drained and checked.
    #[serde(default)]
    pub rollout: RolloutPolicy,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Mode {
    #[default]
    Observe,
    Manage,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum DriftPolicy {
    #[default]
    Report,
    Repair,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct RolloutPolicy {
    /// How many nodes get a new revision before all other nodes, from 1 to 100. The default is 1.
    #[schemars(range(min = 1, max = 100))]
    pub canaries: u32,
    /// How long the canaries must stay healthy before the other nodes get the revision. The default
    /// is 5m.
    pub soak: Interval,
    /// How many nodes can be unavailable at the same time: a number, or a percentage such as "25%".
    /// A percentage is rounded down, to no less than 1. Nodes that are not Ready or that someone
    /// has cordoned count as unavailable. The default is 1.
    #[schemars(schema_with = "count_or_percentage")]
    pub max_unavailable: IntOrString,
    /// The least disruptive step to use for every change: Restart (of the kubelet), Drain or
    /// Reboot. Set it to drain or reboot nodes even if a change does not need that. The default is
    /// Restart.
    pub minimum_disruption: Disruption,
    /// How long a drain can take. After that, the operator gives up, waits for the same length of
    /// time, and tries again. The default is 15m.
    pub drain_timeout: Interval,
    /// If true, a drain evicts pods that no controller would recreate. Otherwise such pods block
    /// the drain. The default is false.
    pub evict_unmanaged_pods: bool,
    /// If true, a drain evicts pods that have an emptyDir volume, and the data in that volume is
    /// lost. Otherwise such pods block the drain. The default is false.
    #[serde(skip_serializing_if = "is_default")]
    pub delete_empty_dir_data: bool,
    /// If true, a drain evicts pods that have a hostPath volume, the annotation
    /// karpenter.sh/do-not-disrupt, or the annotation
    /// cluster-autoscaler.kubernetes.io/safe-to-evict: "false". Otherwise such pods block the
    /// drain. The default is false.
    #[serde(skip_serializing_if = "is_default")]
    pub evict_protected_pods: bool,
    /// If true, the operator does not run a probe pod on each node before and after the change. Use
    /// it in a cluster where probe pods cannot work, or for a revision that is meant to make pods
    /// work again. The default is false.
    #[serde(skip_serializing_if = "is_default")]
    pub skip_probes: bool,
    /// How long the restarted kubelet must stay healthy before the change counts as applied. The
    /// default is 10s.
    pub steady_for: Interval,
    /// How long the kubelet has to become healthy before its node rolls back. The default is 40s.
    pub health_timeout: Interval,
    /// The maintenance windows in which the update of a node can start. By default an update can
    /// start at any time.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub windows: Vec<Window>,
}

impl Default for RolloutPolicy {
    fn default() -> Self {
        RolloutPolicy {
            canaries: 1,
            soak: Interval(300),
            max_unavailable: IntOrString::Int(1),
            minimum_disruption: Disruption::Restart,
            drain_timeout: Interval(900),
            evict_unmanaged_pods: false,
            delete_empty_dir_data: false,
            evict_protected_pods: false,
            skip_probes: false,
            steady_for: Interval(10),
            health_timeout: Interval(40),
            windows: Vec::new(),
        }
    }
}

impl RolloutPolicy {
    pub fn max_unavailable_of(&self, nodes: usize) -> usize {
        let allowed = match &self.max_unavailable {
            &IntOrString::Int(count) => count.try_into().unwrap_or(1),
            IntOrString::String(share) => {
                nodes * share.trim_end_matches('%').parse().unwrap_or(0) / 100
            }
        };
        allowed.max(1)
    }
}

fn count_or_percentage(_: &mut SchemaGenerator) -> Schema {
    json_schema!({
        "x-kubernetes-int-or-string": true,
        "minimum": 1,
        "maximum": 100000,
        "pattern": "^(100|[1-9][0-9]?)%$",
    })
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Window {
    /// The days on which the window opens: Mon, Tue, Wed, Thu, Fri, Sat or Sun. By default it opens
    /// every day.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub days: Vec<Day>,
    /// The time of day at which the window opens, such as "22:00".
    #[schemars(regex(pattern = "^([01][0-9]|2[0-3]):[0-5][0-9]$"))]
    pub start: String,
    /// How long the window stays open, such as 4h or 1h30m.
    pub duration: Interval,
    /// The time zone of `start` and `days`, such as Europe/Berlin. The default is UTC.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time_zone: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Day {
    Mon,
    Tue,
    Wed,
    Thu,
    Fri,
    Sat,
    Sun,
}
