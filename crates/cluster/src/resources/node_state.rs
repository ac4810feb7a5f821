use std::collections::BTreeMap;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::{Condition, Time};
use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Cause, Interval, NO_REVISION, NodeDiagnosis, Repair, ScanReport, ScanRequest, is_default,
};

/// The condition that the kubelet process runs and answers its health check.
pub const KUBELET_HEALTHY: &str = "KubeletHealthy";
/// The reason of [`KUBELET_HEALTHY`] for a kubelet that was stopped on purpose.
pub const STOPPED: &str = "Stopped";
/// The condition that the host no longer matches its revision.
pub const DRIFTED: &str = "Drifted";
/// The condition that the agent can read the host's journal, and so diagnose its faults.
pub const JOURNAL_READABLE: &str = "JournalReadable";

/// What the operator asks the node's agent to do.
#[derive(CustomResource, Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "poolkeeper.dev",
    version = "v1alpha1",
    kind = "NodeState",
    category = "poolkeeper",
    doc = "A NodeState belongs to one node. The operator writes its requests for the node in \
           spec, and only that node's agent writes status.",
    status = "NodeStateStatus",
    derive = "PartialEq",
    printcolumn = r#"{"name":"Pool","type":"string","jsonPath":".spec.pool"}"#,
    printcolumn = r#"{"name":"Revision","type":"string","jsonPath":".status.revision"}"#,
    printcolumn = r#"{"name":"Attempt","type":"string","jsonPath":".status.attempt.phase"}"#,
    printcolumn = r#"{"name":"Healthy","type":"string","jsonPath":".status.conditions[?(@.type==\"KubeletHealthy\")].status"}"#,
    printcolumn = r#"{"name":"Drifted","type":"string","jsonPath":".status.conditions[?(@.type==\"Drifted\")].status"}"#,
    printcolumn = r#"{"name":"Fault","type":"string","jsonPath":".status.diagnosis.cause.id"}"#,
    printcolumn = r#"{"name":"Age","type":"date","jsonPath":".metadata.creationTimestamp"}"#
)]
#[serde(rename_all = "camelCase")]
pub struct NodeStateSpec {
    /// The uid of the Node. It distinguishes the node from an earlier node with the same name.
    pub node_uid: String,
    /// The name of the Pool that selects the node. Unset if no Pool selects it, or if several do.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pool: Option<String>,
    /// The latest revision that the operator asked the node to apply.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub order: Option<Order>,
    /// The latest restart that the operator asked the agent to carry out as a repair.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repair: Option<Repair>,
    /// If true, the agent removes poolkeeper's systemd units from the host. `poolkeeper uninstall`
    /// sets it. The default is false.
    #[serde(default, skip_serializing_if = "is_default")]
    pub uninstall: bool,
    /// The compliance scans that are waiting for this node's results.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub scans: Vec<ScanRequest>,
}

/// A request to apply one revision. The agent carries out each attempt only once.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Order {
    /// The number of this attempt. It increases with each request, and the agent carries out each
    /// attempt only once.
    pub attempt: i64,
    /// The name of the PoolRevision to apply, or none to remove poolkeeper's configuration.
    pub revision: String,
    /// If true, the host reboots as part of the change.
    pub reboot: bool,
    /// How long the restarted kubelet must stay healthy. It is copied from the Pool's
    /// spec.rollout.steadyFor.
    pub steady_for: Interval,
    /// How long the kubelet has to become healthy before the host rolls back. It is copied from the
    /// Pool's spec.rollout.healthTimeout.
    pub health_timeout: Interval,
    /// How long the host keeps watching the kubelet after the change. It is the soak period for a
    /// canary, and 0s for other nodes.
    pub watch_for: Interval,
    /// The value of the Pool's spec.retry when the request was made.
    pub retry: i64,
}

/// What the node's agent reports. Only that agent is allowed to write it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct NodeStateStatus {
    /// The revision that the node has applied and verified.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub revision: Option<String>,
    /// How the node's kubelet is configured without poolkeeper's files. Revisions are validated
    /// against this. Credentials are left out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base: Option<Base>,
    /// Why poolkeeper cannot manage this host. Unset if it can.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unmanageable: Option<String>,
    /// True if the node runs the agent that only observes, instead of the managing agent.
    #[serde(default, skip_serializing_if = "is_default")]
    pub observes_only: bool,
    /// The progress or result of the latest attempt to apply a revision.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub attempt: Option<Attempt>,
    /// The fault that the agent currently finds in the node's systemd journal. Unset if there is
    /// none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diagnosis: Option<NodeDiagnosis>,
    /// The `at` time of the last spec.repair that the agent accepted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repaired: Option<Time>,
    /// True if poolkeeper's systemd units are installed on the host.
    #[serde(default, skip_serializing_if = "is_default")]
    pub has_host_units: bool,
    /// True if the agent has carried out spec.uninstall.
    #[serde(default, skip_serializing_if = "is_default")]
    pub uninstalled: bool,
    /// The results of the scans that spec.scans requests.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub scans: Vec<ScanReport>,
    /// The node's conditions. KubeletHealthy: the kubelet runs and passes its health check.
    /// Drifted: the host no longer matches its revision. JournalReadable: the agent can read the
    /// systemd journal, which it needs to diagnose faults.
    #[serde(default)]
    #[schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["type"]))]
    pub conditions: Vec<Condition>,
}

/// How the kubelet starts without poolkeeper's own files. Credentials are left out.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Base {
    /// The version of the kubelet.
    pub kubelet_version: String,
    /// The kubelet's command-line arguments.
    pub arguments: Vec<String>,
    /// The content of the kubelet's --config file, as JSON.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub config: Option<String>,
    /// The drop-in files in the kubelet's --config-dir, as JSON. The key is the path within that
    /// directory.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub drop_ins: BTreeMap<String, String>,
    /// The values that the host sets at boot for the sysctls that the kubelet depends on.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub boot_sysctls: BTreeMap<String, String>,
    /// Which parts of a revision the container runtime would ignore. Unset if the agent cannot
    /// tell.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub runtime: Option<Runtime>,
}

/// Which of a revision's files and runtime handlers the container runtime would ignore.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Runtime {
    /// Why the runtime would not read files in /etc/containerd/certs.d. Unset if it reads them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ignores_registry_files: Option<String>,
    /// True if the runtime ignores a hosts.toml that has no `host` table, as containerd 1.x does.
    #[serde(default, skip_serializing_if = "is_default")]
    pub needs_host_table: bool,
    /// Why a revision's runtime handlers would have no effect. Unset if they would work.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ignores_handlers: Option<String>,
    /// The names of the handlers that the runtime's own configuration defines.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub handlers: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Attempt {
    /// The number of the attempt, from spec.order.attempt.
    pub id: i64,
    /// The revision that the attempt applies.
    pub revision: String,
    /// The progress of the attempt: Applying, Verifying, Rebooting, Applied, RollingBack,
    /// RolledBack, or Refused if the agent rejected the request.
    pub phase: Phase,
    /// True if the attempt reapplied the revision that the node already had.
    #[serde(default, skip_serializing_if = "is_default")]
    #[serde(rename = "repair")]
    pub is_repair: bool,
    /// Why the attempt failed or was rejected.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    /// The fault that the agent diagnosed after the attempt failed, if it found one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<Cause>,
    /// When the restarted kubelet was first seen healthy, by the node's clock.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub healthy_since: Option<Time>,
    /// True once the agent has reached the API server for 90 s without interruption after the
    /// change. From then on, an API server outage cannot explain a kubelet that does not report.
    #[serde(default, skip_serializing_if = "is_default")]
    pub had_contact: bool,
    /// Describes a setting of the revision that has a different value in the restarted kubelet's
    /// /configz.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mismatch: Option<String>,
    /// True if the attempt failed for a reason that may have nothing to do with the revision. The
    /// operator can then request the revision again.
    #[serde(default, skip_serializing_if = "is_default")]
    #[serde(rename = "inconclusive")]
    pub is_inconclusive: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Phase {
    #[default]
    Applying,
    Verifying,
    Rebooting,
    Applied,
    RollingBack,
    RolledBack,
    Refused,
}

impl Phase {
    pub fn has_failed(self) -> bool {
        matches!(self, Phase::RolledBack | Phase::Refused)
    }

    pub fn is_over(self) -> bool {
        self == Phase::Applied || self.has_failed()
    }
}

impl NodeStateStatus {
    pub fn revision(&self) -> &str {
        self.revision.as_deref().unwrap_or(NO_REVISION)
    }

    fn condition(&self, kind: &str, status: &str) -> Option<&Condition> {
        self.conditions
            .iter()
            .find(|condition| condition.type_ == kind && condition.status == status)
    }

    pub fn is_kubelet_down(&self) -> bool {
        self.condition(KUBELET_HEALTHY, "False").is_some()
    }

    /// Whether the kubelet is down, and was not stopped on purpose.
    pub fn is_kubelet_failing(&self) -> bool {
        self.condition(KUBELET_HEALTHY, "False")
            .is_some_and(|condition| condition.reason != STOPPED)
    }

    pub fn drift(&self) -> Option<&str> {
        self.condition(DRIFTED, "True").map(|condition| condition.message.as_str())
    }
}
