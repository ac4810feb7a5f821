//! The parts of a Pool and a NodeState that are about growth, repair and the brake.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Cause, Interval, is_default};

/// The Pool condition that is true while new machines keep failing for one cause.
pub const BRAKED: &str = "Braked";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct RepairPolicy {
    /// If true, the operator repairs nodes that are down and whose agent reports why. Restarts also
    /// need Manage mode. The default is false.
    pub enabled: bool,
    /// How long a node must be down with the same fault before it is repaired. It is also the
    /// minimum time between two repairs of one node. The default is 5m.
    pub after: Interval,
    /// The minimum time between two repairs in this Pool. The default is 5m.
    pub every: Interval,
    /// How many times the kubelet or container runtime of one node is restarted within an hour,
    /// from 1 to 10. If the node is still down after that, it is marked for replacement. The
    /// default is 2.
    #[schemars(range(min = 1, max = 10))]
    pub restarts: u32,
    /// No node is repaired while more than this percentage of the Pool's nodes is down, from 1
    /// to 100. The resulting number of nodes is rounded up. The default is 20.
    #[schemars(range(min = 1, max = 100))]
    pub max_unhealthy_percent: u32,
}

impl Default for RepairPolicy {
    fn default() -> Self {
        RepairPolicy {
            enabled: false,
            after: Interval(300),
            every: Interval(300),
            restarts: 2,
            max_unhealthy_percent: 20,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct BrakePolicy {
    /// How many new machines in a row must fail with the same cause before the brake is set, up
    /// to 20. Set it to 0 to disable the brake. The default is 3.
    #[schemars(range(max = 20))]
    pub failures: u32,
    /// How long a new machine has to become usable before it can count as failed. The default is
    /// 8m.
    pub after: Interval,
    /// If true, the brake also stops Karpenter from launching machines for the NodePool, or stops
    /// Cluster API from replacing unhealthy Machines. The default is false.
    pub stop_engine: bool,
    /// Change this number to release the brake, as `poolkeeper rollout release-brake` does. The
    /// default is 0.
    pub release: i64,
}

impl Default for BrakePolicy {
    fn default() -> Self {
        BrakePolicy { failures: 3, after: Interval(480), stop_engine: false, release: 0 }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Growth {
    /// The number of machines that Karpenter, Cluster API or cluster-autoscaler has requested,
    /// including those that are already nodes. If no autoscaler is visible, it is the number of
    /// registered nodes.
    pub asked: u32,
    /// The number of machines that have registered a Node.
    pub registered: u32,
    /// The number of nodes that have a start-up taint.
    pub gated: u32,
    /// The number of nodes that are Ready and have no start-up taint.
    pub usable: u32,
    /// The number of machines that did not register a Node in time.
    pub never_joined: u32,
    /// The names of the first few machines that did not register in time, if the autoscaler names
    /// them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub missing: Vec<String>,
    /// The median time, in seconds, from the request for a machine until its node was usable, over
    /// the most recent nodes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seconds_to_usable: Option<u32>,
    /// The number of unschedulable pods whose node selector and affinity match this Pool.
    pub waiting_pods: u32,
    /// The faults that stop the autoscaler from adding nodes, such as an exhausted quota.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub obstacles: Vec<Cause>,
    /// What the operator could not read. The counts do not include it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub blind_spots: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Brake {
    /// Only machines that were requested after this time count towards the brake.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub counts_from: Option<Time>,
    /// The new machines that have failed, oldest first. A machine stays in this list after it is
    /// deleted. While the brake is set, these are the machines that set it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub casualties: Vec<FailedMachine>,
    /// The fault that set the brake. Unset while the brake is not set.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<Cause>,
    /// The value of spec.brake.release that the operator last acted on.
    #[serde(skip_serializing_if = "is_default")]
    pub release: i64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FailedMachine {
    /// The name of the Node, or of the NodeClaim or Machine if no Node registered.
    pub name: String,
    /// When the machine was requested.
    pub asked: Time,
    /// The id of the machine's fault, or never-joined if it did not register a Node.
    pub fault: String,
    /// The machine's Karpenter NodePool, or its MachineDeployment as NAMESPACE/NAME.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub group: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Repairs {
    /// When the operator decided on the most recent repair.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub latest: Option<Time>,
    /// The restarts of the last hour, and the nodes that are still marked for replacement. Each
    /// repair is recorded here before it is carried out.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub recent: Vec<Repair>,
    /// Why a repair that is due is not being carried out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub held: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Repair {
    /// The name of the node.
    pub node: String,
    /// The uid of the Node.
    pub uid: String,
    /// What the repair does: RestartRuntime, RestartKubelet or MarkForReplacement.
    pub step: RepairStep,
    /// Why the node needs the repair: the id of its fault, or the reason of its KubeletHealthy
    /// condition.
    pub reason: String,
    /// When the operator decided on the repair.
    pub at: Time,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum RepairStep {
    RestartRuntime,
    RestartKubelet,
    MarkForReplacement,
}
