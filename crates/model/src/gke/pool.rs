use poolkeeper_source::Span;

use super::account::Account;
use super::machine::Machine;
use super::name::Name;
use super::network::EgressRule;
use super::scope::Scope;
use crate::{Entries, Given, Setting};

#[derive(Debug)]
pub struct Pool {
    pub name: Option<Given<Name>>,
    /// The location of the pool's cluster.
    pub location: Option<Given<String>>,
    /// The zones that the pool itself lists, as far as they are known.
    pub zones: Vec<Given<String>>,
    /// The object that asks a well-known module for this pool.
    pub module_entry: Option<Span>,
    /// A well-known module gives these auto-provisioned pools the account and scopes of all its pools.
    pub has_module_access: bool,
    /// The cluster is created with this pool.
    pub is_default: bool,
    /// The pool is declared in the cluster's resource, so replacing the pool replaces the cluster.
    pub is_in_cluster_resource: bool,
    pub account: Setting<Account>,
    pub scopes: Setting<Vec<Scope>>,
    /// The scopes that are written by a short name, not as a URL.
    pub short_scopes: Vec<Given<String>>,
    pub machine: Setting<Machine>,
    /// The GPUs, as far as they are known.
    pub gpus: Vec<Gpu>,
    pub is_spot: Setting<bool>,
    pub is_preemptible: Setting<bool>,
    /// The effects of the taints as they are written, as far as they are known.
    pub taint_effects: Vec<Given<String>>,
    /// Google Cloud's labels on the machines, which are not Kubernetes' labels on the nodes.
    pub resource_labels: Setting<Entries>,
    /// The image type, in capitals.
    pub image: Setting<String>,
    pub disk_type: Setting<String>,
    pub disk_gb: Setting<i64>,
    /// Whether GKE Sandbox, which is gVisor, is on.
    pub sandbox: Setting<bool>,
    pub metadata_server: Setting<Metadata>,
    pub instance_metadata: Setting<Entries>,
    pub sysctls: Setting<Entries>,
    pub size: SizeSettings,
    pub upgrade: Upgrade,
    /// The input asks, or may ask, GKE to keep the pool at its control plane's version.
    pub may_auto_upgrade: bool,
    pub cgroup_mode: Setting<String>,
    pub has_private_nodes: Setting<bool>,
    /// The firewall rules that do or may apply to what the nodes send to TCP port 443.
    pub egress: Vec<EgressRule>,
}

#[derive(Debug)]
pub struct Gpu {
    pub kind: Given<String>,
    /// How many each node has.
    pub count: Given<i64>,
}

/// Which metadata server a pool's pods talk to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Metadata {
    /// Workload Identity's server, which gives each pod its own identity.
    Gke,
    /// The machine's server, which gives every pod the node's account.
    Gce,
}

/// A pool's counts as they are written. Each is for one zone, unless its name says total.
#[derive(Debug)]
pub struct SizeSettings {
    pub zones: Setting<i64>,
    pub count: Setting<i64>,
    pub initial_count: Setting<i64>,
    pub autoscaling: Setting<Autoscaling>,
}

#[derive(Debug)]
pub struct Autoscaling {
    pub min: Setting<i64>,
    pub max: Setting<i64>,
    pub total_min: Setting<i64>,
    pub total_max: Setting<i64>,
}

#[derive(Debug)]
pub struct Upgrade {
    pub is_blue_green: Setting<bool>,
    pub surge: Setting<i64>,
    pub unavailable: Setting<i64>,
}

impl Pool {
    /// `None` if the scopes are unknown.
    pub fn has_pull_scope(&self) -> Option<bool> {
        Some(self.scopes.value()?.iter().any(Scope::allows_pulls))
    }

    pub fn has_default_account(&self) -> Option<bool> {
        Some(self.account.value()?.is_default)
    }
}

impl SizeSettings {
    /// Every count and bound, but not the number of zones.
    pub fn counts(&self) -> impl Iterator<Item = &Setting<i64>> {
        let autoscaling = self.autoscaling.value().into_iter();
        let bounds =
            autoscaling.flat_map(|own| [&own.min, &own.max, &own.total_min, &own.total_max]);
        [&self.count, &self.initial_count].into_iter().chain(bounds)
    }

    /// Whether all is known but perhaps the number of zones.
    pub fn has_known_counts(&self) -> bool {
        !self.autoscaling.is_unknown() && !self.counts().any(Setting::is_unknown)
    }
}

impl Autoscaling {
    /// A bound for each zone and a bound in total, if the pool has both. GKE takes only one kind.
    pub fn mixed_bounds(&self, pool: Span) -> Option<(Given<i64>, Given<i64>)> {
        let zonal = self.max.requested(pool).or(self.min.requested(pool));
        zonal.zip(self.total_max.requested(pool).or(self.total_min.requested(pool)))
    }
}
