use k8s_openapi::apimachinery::pkg::apis::meta::v1::{Condition, Time};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    BRAKED, Brake, Cause, GATE_STUCK, GATES_VALID, GatesStatus, Growth, NO_REVISION, Repairs,
    is_default,
};

/// What the operator reports about the Pool.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PoolStatus {
    /// The metadata.generation that the operator last processed.
    #[serde(default)]
    pub observed_generation: i64,
    /// What the Pool is doing, in one word: Observing, Empty, Updating, Soaking, Waiting, Paused,
    /// Updated, Halted, Invalid or Refused.
    #[serde(default)]
    pub state: String,
    /// What the Pool is doing or waiting for, in a sentence.
    #[serde(default)]
    pub message: String,
    /// The number of nodes that the Pool selects.
    #[serde(default)]
    pub nodes: u32,
    /// The number of nodes that run the target revision.
    #[serde(default)]
    pub updated_nodes: u32,
    /// The number of nodes that are being updated, are not Ready or are cordoned.
    #[serde(default)]
    pub unavailable_nodes: u32,
    /// The nodes that are waiting for gates, and why.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gates: Option<GatesStatus>,
    /// The revision that the Pool's current NodeConfigs produce. Unset if they are invalid.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rendered_revision: Option<String>,
    /// How many machines were requested, how many became usable nodes, and why the others did not.
    #[serde(default)]
    pub growth: Growth,
    /// Whether the brake is set, and the failed machines that count towards it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub brake: Brake,
    /// The Pool's recent repairs.
    #[serde(default, skip_serializing_if = "is_default")]
    pub repairs: Repairs,
    /// The state of the current rollout, and the recent revisions.
    #[serde(default)]
    pub rollout: Rollout,
    /// The Pool's conditions: Valid, Updated, Degraded, Manageable, KubeletKnown, Drifted,
    /// Upgradeable, GateStuck, GatesValid and Braked.
    #[serde(default)]
    #[schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["type"]))]
    pub conditions: Vec<Condition>,
}

/// The state of a rollout.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Rollout {
    /// The revision that the Pool is rolling out to every node.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    /// The last revision that reached every node that was Ready and not cordoned by someone else.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_good: Option<String>,
    /// True if the target is already the last good revision, but some nodes do not run it yet.
    #[serde(default, skip_serializing_if = "is_default")]
    pub awaits_nodes: bool,
    /// True if the canaries have run the target for the whole soak period.
    #[serde(default, skip_serializing_if = "is_default")]
    pub proven: bool,
    /// The nodes that get the target before all other nodes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub canaries: Vec<Canary>,
    /// The number of canaries that left the Pool after they were given the target. The second one
    /// fails the revision.
    #[serde(default, skip_serializing_if = "is_default")]
    pub lost_canaries: u32,
    /// When the current soak period started.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub soaking_since: Option<Time>,
    /// One entry for each node that is being updated. The entry is stored before the node is
    /// changed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub slots: Vec<Slot>,
    /// The nodes whose drain timed out and is not yet due to be tried again.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub blocked_drains: Vec<SkippedNode>,
    /// The nodes on which no probe pod worked before the change. The operator tries them again.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub failed_probes: Vec<SkippedNode>,
    /// The nodes that applied the target recently. A new fault or pressure condition on one of them
    /// halts the rollout.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub watched: Vec<Watched>,
    /// The revisions that have failed. They are not tried again until spec.retry changes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub failures: Vec<Failure>,
    /// The recent target revisions, oldest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub history: Vec<HistoryEntry>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Canary {
    /// The name of the node.
    pub node: String,
    /// The uid of the Node.
    pub uid: String,
    /// True if the node has been asked to apply the target.
    #[serde(default)]
    pub has_order: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Slot {
    /// The name of the node.
    pub node: String,
    /// The uid of the Node.
    pub uid: String,
    /// The number of this attempt. It increases with each change to this node, so that a late write
    /// cannot undo a newer one.
    pub attempt: i64,
    /// The revision that the node ran before this change.
    pub from: String,
    /// The revision that the node is changing to.
    pub to: String,
    /// Why the node is being changed: Canary, Update, NewNode, DriftRepair or Rollback.
    pub purpose: Purpose,
    /// What the change needs: Restart (of the kubelet), Drain or Reboot.
    pub disruption: Disruption,
    /// The current step. In order, the steps are Holding (the operator reserves and probes the
    /// node), Draining, Applying, Confirming and Releasing.
    pub step: Step,
    /// When the current step started.
    pub since: Time,
    /// True if the node was already not Ready, so its update does not have to wait for
    /// maxUnavailable.
    #[serde(default, skip_serializing_if = "is_default")]
    pub was_down: bool,
    /// True if the API server could reach the kubelet before the change. It must then also reach
    /// the kubelet afterwards.
    #[serde(default, skip_serializing_if = "is_default")]
    pub had_configz: bool,
    /// The state of the node just before the change, for comparison afterwards. Unset if the change
    /// is not compared, as for a rollback.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub baseline: Option<Baseline>,
    /// What the current step is waiting for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub waiting_for: Option<String>,
}

/// The state of a node just before a change.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Baseline {
    /// The probes that worked before the change, and must also work afterwards: Network, Dns or
    /// Pull.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub probes: Vec<ProbeKind>,
    /// The pressure conditions and the fault that the node already had before the change.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub signs: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum ProbeKind {
    Network,
    Dns,
    Pull,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Watched {
    /// The uid of the Node.
    pub uid: String,
    /// When the node finished its update.
    pub since: Time,
    /// The state of the node just before the change.
    pub baseline: Baseline,
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
pub enum Purpose {
    Rollback,
    NewNode,
    Canary,
    Update,
    DriftRepair,
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
pub enum Disruption {
    Restart,
    Drain,
    Reboot,
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
pub enum Step {
    Holding,
    Draining,
    Applying,
    Confirming,
    Releasing,
}

/// A node that the rollout skipped without changing it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SkippedNode {
    /// The name of the node.
    pub node: String,
    /// Why the node was skipped.
    pub message: String,
    /// When the node was skipped.
    pub at: Time,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Failure {
    /// The revision that failed.
    pub revision: String,
    /// The name of the node on which the revision failed.
    pub node: String,
    /// How the revision failed.
    pub message: String,
    /// The diagnosed fault, if one was found.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<Cause>,
    /// The value of spec.retry when the revision failed.
    pub retry: i64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct HistoryEntry {
    /// The name of the revision.
    pub revision: String,
    /// When the revision last became the target.
    pub at: Time,
    /// The furthest stage that the revision has reached: Canary (it has not passed a soak period),
    /// Proven (it passed on the canaries) or Complete (it reached the whole Pool).
    pub reached: Milestone,
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
pub enum Milestone {
    Canary,
    Proven,
    Complete,
}

impl std::fmt::Display for Failure {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{} failed on {}: {}", self.revision, self.node, self.message)?;
        self.cause.iter().try_for_each(|cause| write!(out, "; {cause}"))
    }
}

impl Rollout {
    pub fn target(&self) -> &str {
        self.target.as_deref().unwrap_or(NO_REVISION)
    }

    pub fn failure_of(&self, revision: &str) -> Option<&Failure> {
        self.failures.iter().find(|failure| failure.revision == revision)
    }

    /// Why the rollout has stopped.
    pub fn halt(&self) -> Option<&Failure> {
        self.failure_of(self.target())
    }

    /// Whether some nodes have the target, or are about to get it, while others lack it.
    pub fn is_in_progress(&self) -> bool {
        !self.slots.is_empty() || self.target != self.last_good || self.awaits_nodes
    }

    pub fn milestone_of(&self, revision: &str) -> Option<Milestone> {
        self.history
            .iter()
            .find(|adoption| adoption.revision == revision)
            .map(|adoption| adoption.reached)
    }

    /// The latest revision before the target that reached the whole pool.
    pub fn previous_good(&self) -> Option<&str> {
        let complete =
            self.history.iter().rev().filter(|adoption| adoption.reached == Milestone::Complete);
        complete
            .map(|adoption| adoption.revision.as_str())
            .find(|revision| *revision != self.target())
    }

    /// Every revision that the rollout refers to.
    pub fn revisions(&self) -> impl Iterator<Item = &str> {
        let slots = self.slots.iter().flat_map(|slot| [&slot.from, &slot.to]);
        let history = self.history.iter().map(|adoption| &adoption.revision);
        self.target.iter().chain(&self.last_good).chain(slots).chain(history).map(String::as_str)
    }
}

impl PoolStatus {
    /// Whether the pool cannot reach its desired state without the user's help.
    pub fn needs_attention(&self) -> bool {
        let is = |kind, status| {
            self.conditions
                .iter()
                .any(|condition| condition.type_ == kind && condition.status == status)
        };
        let is_gate_bad = is(GATE_STUCK, "True") || is(GATES_VALID, "False");
        is_gate_bad
            || is(BRAKED, "True")
            || is("Valid", "False")
            || is("Degraded", "True")
            || self.state == "Refused"
    }
}
