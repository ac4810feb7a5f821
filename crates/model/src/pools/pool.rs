use poolkeeper_kubelet::Problem;
use poolkeeper_source::Span;

use super::address::AddressDemand;
use super::size::{Scale, Size};
use crate::k8s::{Fit, NodeTemplate, Release, Taint, Workload};
use crate::{Entries, Fix, Given, PlatformProfile, Setting, aks, cluster_api, eks, gke};

#[derive(Debug)]
pub struct Pool {
    /// The name for messages: a Terraform address, or a phrase such as "pool web of cluster shop".
    pub name: String,
    /// The name that the pool has on its platform.
    pub short_name: Option<String>,
    /// The declaration or setting that brings the pool about.
    pub span: Span,
    pub profile: &'static PlatformProfile,
    pub kind: PoolKind,
    pub input_kind: InputKind,
    /// False if this stands for an unknown number of pools, which may be none.
    pub is_certain: bool,
    pub version: Setting<Release>,
    pub size: Size,
    pub max_pods: Setting<i64>,
    pub addresses: Vec<AddressDemand>,
    /// The labels as the user wrote them. `node` has the platform's own too.
    pub labels: Setting<Entries>,
    /// The taints as the user wrote them. `node` has the platform's own too.
    pub taints: Setting<Vec<Taint>>,
    pub node: NodeTemplate,
    pub deprecations: Vec<Deprecation>,
    /// What the platform refuses of the pool's kubelet settings.
    pub kubelet_problems: Vec<Problem>,
    pub details: PoolDetails,
}

/// What only one platform's rules and output read of a pool.
#[derive(Debug)]
#[allow(clippy::large_enum_variant, reason = "an input has few of these")]
pub enum PoolDetails {
    Gke(gke::Pool),
    Aks(aks::Pool),
    ClusterApi(cluster_api::Pool),
    Eks(eks::Pool),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PoolKind {
    /// A pool that the user declares, or a default pool that stays.
    Declared,
    /// A default pool that is deleted as soon as the cluster is up.
    Temporary,
    /// A stand-in for all the pools that an auto-provisioner will make for pending pods.
    AutoProvisioned,
    /// A pool that an auto-provisioner has made.
    Provisioned,
    /// A stand-in for all the nodes of a cluster whose platform manages them, as Autopilot does.
    FullyManaged,
}

/// Whether the input shows a resource as it was written, or as the platform has it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum InputKind {
    /// Configuration, or a plan to create the resource. It holds only what was written.
    Written,
    /// A plan to change the resource in place. It also holds what the platform filled in.
    Changed,
    /// The resource exists, so the platform has accepted all of it.
    Live,
}

/// Something that a pool uses, and that its platform no longer has from some version on.
#[derive(Debug)]
pub struct Deprecation {
    /// The feature in a message's words, such as "cgroup v1", at the setting that asks for it.
    pub feature: Given<String>,
    /// The first minor version without the feature.
    pub removed_in: u16,
    pub fix: Option<Fix>,
}

impl PoolKind {
    /// Whether the platform shapes the nodes to suit the pods that are pending.
    pub fn is_automatic(self) -> bool {
        matches!(self, PoolKind::AutoProvisioned | PoolKind::FullyManaged)
    }
}

impl Pool {
    pub fn gke(&self) -> Option<&gke::Pool> {
        if let PoolDetails::Gke(details) = &self.details { Some(details) } else { None }
    }

    pub fn aks(&self) -> Option<&aks::Pool> {
        if let PoolDetails::Aks(details) = &self.details { Some(details) } else { None }
    }

    pub fn cluster_api(&self) -> Option<&cluster_api::Pool> {
        if let PoolDetails::ClusterApi(details) = &self.details { Some(details) } else { None }
    }

    pub fn eks(&self) -> Option<&eks::Pool> {
        if let PoolDetails::Eks(details) = &self.details { Some(details) } else { None }
    }

    /// Whether a workload can land on this pool.
    pub fn fit(&self, workload: &Workload) -> Fit {
        workload.fit(&self.node).and(if self.is_certain { Fit::Yes } else { Fit::Maybe })
    }

    /// How many nodes the pool is sure to have at a moment.
    pub fn nodes_at(&self, scale: Scale) -> i64 {
        match (self.kind, scale) {
            _ if !self.is_certain => 0,
            (PoolKind::Temporary, Scale::Creation)
            | (PoolKind::Declared, Scale::Min)
            | (PoolKind::Provisioned, Scale::Min | Scale::Max) => self.size.min.total,
            (PoolKind::Declared, Scale::Max) => self.size.max.total,
            _ => 0,
        }
    }
}
