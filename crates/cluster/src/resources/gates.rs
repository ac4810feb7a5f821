use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Cause, Interval, is_default};

/// The Node condition that sums its gates up.
pub const GATES_PASSED: &str = "gates.poolkeeper.dev/Passed";
/// The start of each gate's Node condition type. The gate's name follows.
pub const GATE_PREFIX: &str = "gates.poolkeeper.dev/";
/// The Pool condition for a gate that is past its deadline.
pub const GATE_STUCK: &str = "GateStuck";
/// The Pool condition that is false for a gate that can never pass.
pub const GATES_VALID: &str = "GatesValid";
/// The variables that tell Google's clients where the metadata server is. Each client reads a
/// different one first.
pub const METADATA_VARIABLES: [&str; 3] =
    ["GCE_METADATA_HOST", "GCE_METADATA_ROOT", "GCE_METADATA_IP"];

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Gates {
    /// The gates, at most 16. All of them must pass before the operator removes the start-up taint
    /// from a node. The default is an empty list.
    #[schemars(length(max = 16))]
    #[schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["name"]))]
    pub checks: Vec<Gate>,
    /// How long a node has to pass its gates, counted from when the operator first sees it in the
    /// Pool. After that, the operator diagnoses each gate that has not passed, and applies
    /// onTimeout. The default is 5m.
    pub timeout: Interval,
    /// What happens to a node after the timeout. Hold keeps the start-up taint and keeps trying the
    /// gates. Release removes the taint, so the node accepts pods anyway. The default is Hold.
    pub on_timeout: OnTimeout,
    /// If true, the operator tries the gates on the Pool's ten newest nodes and reports the
    /// results, but removes the start-up taint without waiting for them. The default is false.
    pub dry_run: bool,
}

impl Default for Gates {
    fn default() -> Self {
        let on_timeout = OnTimeout::Hold;
        Gates { checks: Vec::new(), timeout: Interval(300), on_timeout, dry_run: false }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum OnTimeout {
    Hold,
    Release,
}

/// One gate: a name, and exactly one of daemonSet, http, tcp, metadata, image, runtimeClass and
/// revision.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Gate {
    /// The name of the gate: up to 32 lowercase letters, digits and dashes. The gate's Node
    /// condition is gates.poolkeeper.dev/NAME.
    #[schemars(regex(pattern = "^[a-z0-9]([a-z0-9-]{0,30}[a-z0-9])?$"))]
    pub name: String,
    #[serde(flatten)]
    pub check: Check,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Check {
    /// Passes when this DaemonSet's pod on the node is ready. The DaemonSet must tolerate the
    /// start-up taint.
    DaemonSet {
        /// The namespace of the DaemonSet.
        #[schemars(regex(pattern = "^[a-z0-9][a-z0-9-]*$"))]
        namespace: String,
        /// The name of the DaemonSet.
        #[schemars(regex(pattern = "^[a-z0-9][a-z0-9.-]*$"))]
        name: String,
    },
    /// Passes when a probe pod on the node gets an HTTP status from 200 to 399.
    Http {
        /// The http or https URL to request. $(NODE_IP) is replaced by the node's IP address.
        #[schemars(regex(pattern = "^https?://"))]
        url: String,
    },
    /// Passes when a probe pod on the node can open a TCP connection.
    Tcp {
        /// The HOST:PORT to connect to. $(NODE_IP) is replaced by the node's IP address.
        #[schemars(regex(pattern = "^.+:[0-9]+$"))]
        address: String,
    },
    /// Passes when a probe pod on the node gets an access token from Google's metadata server.
    Metadata {
        /// The metadata server to ask, as HOST or HOST:PORT. The default is
        /// metadata.google.internal.
        #[serde(skip_serializing_if = "Option::is_none")]
        host: Option<String>,
    },
    /// Passes when the node pulls an image with its own identity, without an image pull secret.
    /// Nothing in the image is run.
    Image {
        /// The image to pull, such as registry.example/app:stable.
        name: String,
    },
    /// Passes when a probe pod with this RuntimeClass runs on the node.
    RuntimeClass {
        /// The name of the RuntimeClass.
        name: String,
    },
    /// Passes when the node runs the Pool's last good revision, or a target that has passed its
    /// soak period. Pools in Manage mode get this gate automatically.
    Revision {},
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GatesStatus {
    /// The number of nodes that are waiting for a gate, or that would be waiting if this were not a
    /// dry run.
    #[serde(default)]
    pub gated_nodes: u32,
    /// Up to ten of the gates that nodes are waiting for. Gates that have timed out are first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub closed: Vec<ClosedGate>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ClosedGate {
    /// The name of the node that is waiting.
    pub node: String,
    /// The name of the gate.
    pub gate: String,
    /// Why the gate has not passed, in one CamelCase word, such as PodNotReady.
    pub reason: String,
    /// Why the gate has not passed, in a sentence.
    pub message: String,
    /// True if the gate has not passed within spec.gates.timeout.
    #[serde(default, skip_serializing_if = "is_default")]
    #[serde(rename = "stuck")]
    pub is_stuck: bool,
    /// The diagnosed fault, if one was found. A gate is diagnosed after the timeout, or at once in
    /// a dry run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<Cause>,
}

impl ClosedGate {
    /// Why the gate is closed, with the cause if that is known.
    pub fn why(&self) -> String {
        match &self.cause {
            Some(cause) => cause.to_string(),
            None => self.message.clone(),
        }
    }
}
