//! How OpenShift carries kubelet settings to nodes: from a KubeletConfig, through a pool's
//! renders, to the nodes that are sent to each.

use std::collections::BTreeMap;
use std::fmt;

use poolkeeper_kubelet::hardening::KubeletConfig;
use poolkeeper_kubelet::{Problem, Values};
use poolkeeper_source::Span;

/// The annotation on a Node that names the render that the node is sent to.
pub const DESIRED_CONFIG: &str = "machineconfiguration.openshift.io/desiredConfig";

/// The pool in a name such as `rendered-worker-92bb60a9`.
pub fn pool_of_render(render: &str) -> Option<&str> {
    Some(render.strip_prefix("rendered-")?.rsplit_once('-')?.0)
}

#[derive(Debug)]
pub struct MachinePool {
    pub name: String,
    /// Where the pool says that it is paused, if it is.
    pub paused: Option<Span>,
    /// The pool's target render, if some nodes have yet to be sent there.
    pub waiting: Option<String>,
    /// The object whose kubelet.conf wins, if someone wrote it.
    pub source: Option<Source>,
    pub shadowed: Vec<Shadowed>,
    /// The target render, and any other that nodes are sent to.
    pub renders: Vec<Render>,
}

impl MachinePool {
    /// A sentence on where one of its renders has got to.
    pub fn rollout_status(&self, render: &Render) -> String {
        const NAMED: usize = 10;
        let describe = |node: &AssignedNode| {
            format!("{}{}", node.name, if node.not_ready.is_some() { " (not Ready)" } else { "" })
        };
        let nodes = poolkeeper_source::abbreviated_list(render.nodes.iter().map(describe), NAMED);
        let (pool, name) = (&self.name, &render.name);
        match render.nodes.len() {
            0 if self.paused.is_some() => {
                format!("Pool {pool} will roll out {name} when it is unpaused.")
            }
            0 => format!("{name} is the target of pool {pool}."),
            _ => format!("Pool {pool} has assigned {name} to {nodes}."),
        }
    }
}

/// A KubeletConfig, or a MachineConfig that holds a kubelet.conf.
#[derive(Debug, Clone)]
pub struct Source {
    pub kind: &'static str,
    pub name: String,
    pub span: Span,
    /// A kubelet would start on the object's settings as they are written.
    pub is_valid: bool,
    /// The object is in the cluster, so its place in the order of merging is settled.
    pub is_applied: bool,
    /// The operator made the object, and would undo an edit.
    pub is_generated: bool,
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.kind, self.name)
    }
}

/// An object whose kubelet.conf is replaced by another's.
#[derive(Debug)]
pub struct Shadowed {
    pub source: Source,
    pub winner: Source,
    pub lost: Values,
}

#[derive(Debug)]
pub struct Render {
    pub name: String,
    /// The place of the render's kubelet.conf.
    pub span: Span,
    pub is_target: bool,
    /// What the pool's source asks for and does not get.
    pub lacks: Values,
    /// The gravest reason why a kubelet may not start on the render.
    pub worst_problem: Option<Problem>,
    pub nodes: Vec<AssignedNode>,
}

/// A node that has been told to run a render.
#[derive(Debug, Clone)]
pub struct AssignedNode {
    pub name: String,
    /// The annotation that names the render.
    pub desired_config: Span,
    /// The render that the node ran before, if it has not finished the update.
    pub previous: Option<String>,
    /// Where the node says that it is not Ready, if so.
    pub not_ready: Option<Span>,
    pub machine: Option<String>,
    pub is_control_plane: bool,
}

/// A KubeletConfig that selects no pool.
#[derive(Debug)]
pub struct UnmatchedSelector {
    pub name: String,
    pub span: Span,
    /// The labels that the selector asks for. With none, it selects nothing by definition.
    pub keys: Vec<String>,
    pub pools: Vec<String>,
}

/// How a kubelet's configuration reaches the nodes, and so how it is changed.
#[derive(Debug, Default)]
pub struct Delivery {
    pub pool: Option<String>,
    pub settings_source: SettingsSource,
    /// For a render, a sentence on where it has got to.
    pub rollout_status: Option<String>,
    /// For a render, a digest of each part other than the kubelet's files. They may be secret.
    pub other_parts: BTreeMap<String, u64>,
}

/// What holds the pool's own kubelet settings.
#[derive(Debug, Clone, Default)]
pub enum SettingsSource {
    #[default]
    Nothing,
    /// A KubeletConfig that is not in the input.
    Unseen,
    KubeletConfig(KubeletConfig),
    /// A whole kubelet.conf in the MachineConfig of this name, which no KubeletConfig can change.
    MachineConfig(String),
}
