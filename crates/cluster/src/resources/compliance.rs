use std::collections::BTreeMap;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::node_config::any_object;
use super::{Disruption, Interval, NodeConfigSpec, is_default};

/// What to scan, when to scan it, and whether to fix the failures.
#[derive(CustomResource, Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "poolkeeper.dev",
    version = "v1alpha1",
    kind = "ComplianceScan",
    category = "poolkeeper",
    doc = "A ComplianceScan checks the kubelet hardening of every node in the listed Pools, and \
           can fix the failures with one NodeConfig.",
    status = "ScanStatus",
    derive = "PartialEq",
    printcolumn = r#"{"name":"Phase","type":"string","jsonPath":".status.phase"}"#,
    printcolumn = r#"{"name":"Result","type":"string","jsonPath":".status.result"}"#,
    printcolumn = r#"{"name":"Remediation","type":"string","jsonPath":".status.remediation.state"}"#,
    printcolumn = r#"{"name":"Scanned","type":"date","jsonPath":".status.finished"}"#,
    printcolumn = r#"{"name":"Message","type":"string","jsonPath":".status.message","priority":1}"#
)]
#[serde(rename_all = "camelCase")]
pub struct ComplianceScanSpec {
    /// The names of the Pools to scan, from 1 to 32. They can be in either mode.
    #[schemars(length(min = 1, max = 32))]
    pub pools: Vec<String>,
    /// The set of controls to check: cis or strict. The default is the profile in tailoring, or
    /// else cis.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(regex(pattern = "^(cis|strict)$"))]
    pub profile: Option<String>,
    /// Adjusts the controls. It has the same keys as the file for `poolkeeper scan --tailoring`:
    /// edition, disable, acceptRisk and values. By default no control is adjusted.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    #[schemars(schema_with = "any_object")]
    pub tailoring: Map<String, Value>,
    /// When to scan again, as five cron fields in UTC, such as "0 1 * * *", or as a name such as
    /// @daily. By default the scan runs once for each change of this spec.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub schedule: Option<String>,
    /// Change this number to scan again now. The default is 0.
    #[serde(default, skip_serializing_if = "is_default")]
    pub rescan: i64,
    /// How long to wait for each node's results. The default is 2m.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout: Option<Interval>,
    /// Whether the proposed fix needs your approval before it is rolled out.
    #[serde(default)]
    pub remediation: RemediationPolicy,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RemediationPolicy {
    /// Manual waits until `approved` is set to the id of the proposal. Automatic rolls out the
    /// proposal without approval. The default is Manual.
    #[serde(default)]
    pub mode: RemediationMode,
    /// The id of the proposal that you approve. Copy it from status.remediation.proposal.id. By
    /// default no proposal is approved.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approved: Option<String>,
    /// Change this number to allow a new remediation after one failed or its NodeConfig was
    /// deleted. The default is 0.
    #[serde(default, skip_serializing_if = "is_default")]
    pub retry: i64,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum RemediationMode {
    #[default]
    Manual,
    Automatic,
}

impl ComplianceScanSpec {
    /// The tailoring with the profile in it, as JSON.
    pub fn policy(&self) -> String {
        let mut policy = self.tailoring.clone();
        policy.extend(self.profile.clone().map(|profile| ("profile".to_owned(), profile.into())));
        Value::from(policy).to_string()
    }
}

/// The results of the latest scan, and the state of the remediation.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ScanStatus {
    /// The metadata.generation that the operator last processed.
    #[serde(default)]
    pub observed_generation: i64,
    /// The progress of the scan: Pending, Running, Done or Invalid. Invalid means that the spec has
    /// a mistake, which `message` describes.
    #[serde(default)]
    pub phase: ScanPhase,
    /// The overall result. Compliant: no rule fails. NonCompliant: a rule fails. Inconsistent: a
    /// rule fails on only some nodes. Error: the spec is invalid, there are no nodes, a node could
    /// not be scanned, or the remediation has harmed a node. Unset while a scan runs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub result: Option<ScanResult>,
    /// A summary of the result.
    #[serde(default)]
    pub message: String,
    /// How many scans have been started.
    #[serde(default)]
    pub run: i64,
    /// When the latest scan started.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub started: Option<Time>,
    /// When the latest scan finished. Unset while a scan runs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub finished: Option<Time>,
    /// The revision that each Pool in Manage mode ran when the scan started, by Pool name. Empty if
    /// any of those Pools was in the middle of a rollout.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub revisions: BTreeMap<String, String>,
    /// The number of nodes that the scan covers.
    #[serde(default)]
    pub nodes: u32,
    /// The number of nodes that returned results.
    #[serde(default)]
    pub scanned_nodes: u32,
    /// The nodes that could not be scanned, grouped by reason. Only the five most common reasons
    /// are listed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unscanned: Vec<NodeGroup>,
    /// The result of each rule. A rule is one control of the profile.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rules: Vec<RuleResult>,
    /// The proposed fix, and how far it has been rolled out.
    #[serde(default)]
    pub remediation: Remediation,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum ScanPhase {
    #[default]
    Pending,
    Running,
    Done,
    Invalid,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum ScanResult {
    Compliant,
    NonCompliant,
    Inconsistent,
    Error,
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
pub enum RuleOutcome {
    Fail,
    Manual,
    Pass,
    NotApplicable,
    Inconsistent,
    Unknown,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RuleResult {
    /// The id of the control.
    pub id: String,
    /// The outcome over all nodes: Pass, Fail, Manual (a person must check it), NotApplicable,
    /// Inconsistent (the nodes differ), or Unknown (the rule passed on every scanned node, but some
    /// node was not scanned).
    pub outcome: RuleOutcome,
    /// The nodes, grouped by outcome. The largest group is first.
    pub groups: Vec<NodeGroup>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct NodeGroup {
    /// The outcome on the nodes of this group. It is Unknown for nodes that were not scanned.
    pub outcome: RuleOutcome,
    /// The number of nodes in this group.
    pub count: u32,
    /// The names of the first ten nodes in this group. For a rule, it is empty if all nodes have
    /// the same outcome.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub nodes: Vec<String>,
    /// What the scan found on the first node of this group, or why the nodes were not scanned.
    pub detail: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Remediation {
    /// None: there is nothing to write. AwaitingApproval: the proposal needs
    /// spec.remediation.approved. Blocked: the operator cannot write a proposal, and `message` says
    /// why. RollingOut: the NodeConfig is written. Applied: it has reached every node. Failed: its
    /// revision failed, and it is rolled back. Undone: someone deleted the NodeConfig.
    #[serde(default)]
    pub state: RemediationState,
    /// What the state means for this scan, and what to do next.
    #[serde(default)]
    pub message: String,
    /// The fix that the operator proposes for the Pools in Manage mode.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub proposal: Option<Proposal>,
    /// Why the operator could not create a proposal.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub obstacle: Option<String>,
    /// The failing rules that the proposal does not fix. The key is the rule's id, and the value is
    /// the reason.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub left_out: BTreeMap<String, String>,
    /// The change to apply yourself, by Pool name, for each Pool with failing nodes that poolkeeper
    /// does not manage. The change is in the form that the Pool's platform accepts.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub instructions: BTreeMap<String, String>,
    /// The id of the proposal that the scan's NodeConfig currently contains.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub written: Option<String>,
    /// The id of the last proposal that reached every node.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub applied: Option<String>,
    /// The value of spec.remediation.retry that the operator last saw.
    #[serde(default, skip_serializing_if = "is_default")]
    pub retry: i64,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum RemediationState {
    #[default]
    None,
    AwaitingApproval,
    Blocked,
    RollingOut,
    Applied,
    Failed,
    Undone,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Proposal {
    /// A hash of the proposed NodeConfig. To approve the proposal, copy this to
    /// spec.remediation.approved.
    pub id: String,
    /// The ids of the rules that the proposal fixes.
    pub mends: Vec<String>,
    /// The most disruptive step that any node needs for the proposal: Restart (of the kubelet),
    /// Drain or Reboot.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub disruption: Option<Disruption>,
    /// The settings that the proposal makes less strict on at least one node, each as NAME: BEFORE
    /// -> AFTER.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub loosens: Vec<String>,
    /// The spec of the NodeConfig that the operator would write.
    pub node_config: NodeConfigSpec,
}

/// A request from the operator to scan one node.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ScanRequest {
    /// Identifies one run of one ComplianceScan.
    pub id: String,
    /// When the operator made the request.
    pub at: Time,
    /// The profile and the tailoring to scan with, as JSON.
    pub policy: String,
    /// Unused. The agent reads the kubelet's /configz itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub configz: Option<String>,
    /// True if the node runs OpenShift's kubelet.
    #[serde(default, skip_serializing_if = "is_default")]
    #[serde(rename = "openshift")]
    pub is_openshift: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ScanReport {
    /// The id of the request in spec.scans that this report answers.
    pub id: String,
    /// Why the node could not be scanned.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// The result of each rule on this node.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub findings: Vec<RuleFinding>,
    /// The kubelet's running configuration from /configz, as JSON and without credentials. Unset if
    /// /configz could not be read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub configz: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RuleFinding {
    /// The id of the control.
    pub id: String,
    /// The outcome on this node: Pass, Fail, Manual (a person must check it) or NotApplicable.
    pub outcome: RuleOutcome,
    /// What the agent found.
    pub detail: String,
}
