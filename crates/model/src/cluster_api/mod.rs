//! What only Cluster API has of a cluster and of a pool.

use poolkeeper_source::Span;

use crate::k8s::Release;
use crate::{Entries, Given, Setting};

pub const MIN_SIZE: &str = "cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size";
pub const MAX_SIZE: &str = "cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size";

#[derive(Debug)]
pub struct Cluster {
    /// The add-ons that apply to the cluster, if none of them can be a cloud controller manager.
    pub add_ons_without_controller: Vec<Span>,
}

/// Cluster API accepts sizes, versions and labels that a managed platform refuses, and they fail
/// later or not at all. So they are kept here, where the neutral rules do not read them.
#[derive(Debug)]
pub struct Pool {
    pub kind: Kind,
    pub version: Setting<Release>,
    pub control_plane_version: Setting<Release>,
    /// The pool's Cluster, if the input lacks it and the pool's file has one that no pool names.
    pub missing_cluster: Option<Reference>,
    pub refusals: Vec<Refusal>,
    pub bootstrap: Option<Reference>,
    pub infrastructure: Option<Reference>,
    /// The pool's annotation turns off the check that holds it to the control plane's minor version.
    pub skips_kubeadm_check: bool,
    /// Where the kubelet is told to wait for a cloud controller manager.
    pub external_cloud_provider: Option<Span>,
    pub replicas: Setting<i64>,
    pub min_size: Setting<i64>,
    pub max_size: Setting<i64>,
    /// The labels that the kubelet gives its node.
    pub labels: Setting<Entries>,
    pub machine: Machine,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Deployment,
    Set,
    /// The provider runs these machines as one group, with no preflight checks.
    MachinePool,
}

/// Why the management cluster does not accept a pool's object.
#[derive(Debug)]
pub enum Refusal {
    /// The field's name and what it must be, at its value.
    WrongType(Given<(&'static str, &'static str)>),
    /// The key of a label that the selector asks for, and the template lacks.
    UnselectedLabel(Given<String>),
}

/// A pool's reference to a template or a Cluster.
#[derive(Debug)]
pub struct Reference {
    pub kind: String,
    pub name: Given<String>,
    /// Some templates of this kind in the input, if it has any and none of them can be the one.
    pub others: Vec<Span>,
    /// The name of the one template of this kind that nothing refers to, if there is just one.
    pub meant: Option<String>,
}

/// What the provider's template says of the machines, in that provider's words.
#[derive(Debug)]
pub struct Machine {
    pub size: Setting<String>,
    pub image: Setting<String>,
    pub identity: Setting<String>,
    pub subnet: Setting<String>,
    pub is_spot: Setting<bool>,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Kind::Deployment => "MachineDeployment",
            Kind::Set => "MachineSet",
            Kind::MachinePool => "MachinePool",
        }
    }
}

impl Pool {
    pub fn joins_with_kubeadm(&self) -> bool {
        self.bootstrap.as_ref().is_some_and(|own| own.kind.starts_with("KubeadmConfig"))
    }
}
