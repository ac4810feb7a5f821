use std::rc::Rc;

use poolkeeper_source::{Span, SyntaxError};

use crate::k8s::Workload;
use crate::openshift::{MachinePool, UnmatchedSelector};
use crate::pools::{Cluster, Pool, PoolKind, Replacement};
use crate::upgrade::Dependency;
use crate::{BlockPath, KubeletSetup, Platform};

/// Everything that `check` has read, as the rules see it.
#[derive(Debug, Default)]
pub struct Inventory {
    pub clusters: Vec<Rc<Cluster>>,
    /// Pools whose cluster is not in the input.
    pub lone_pools: Vec<Pool>,
    pub unchecked: Vec<Unchecked>,
    pub workloads: Vec<WorkloadPlacement>,
    pub replacements: Vec<Replacement>,
    pub kubelets: Vec<KubeletSetup>,
    /// The setups that reach no node, such as old renders. They can be compared, but are not judged.
    pub unused_kubelets: Vec<KubeletSetup>,
    pub dependencies: Vec<Dependency>,
    pub machine_pools: Vec<MachinePool>,
    pub unmatched_selectors: Vec<UnmatchedSelector>,
    pub misplaced_blocks: Vec<MisplacedBlock>,
    pub terraform_errors: Vec<SyntaxError>,
}

impl Inventory {
    /// Whether the input has nothing to do with node pools, which is not the same as passing.
    pub fn is_empty(&self) -> bool {
        self.has_nothing_to_judge() && self.unchecked.is_empty()
    }

    /// An inventory with nothing to judge may still list pools in `unchecked`.
    pub fn has_nothing_to_judge(&self) -> bool {
        self.clusters.is_empty()
            && self.lone_pools.is_empty()
            && self.workloads.is_empty()
            && self.kubelets.is_empty()
            && self.machine_pools.is_empty()
            && self.terraform_errors.is_empty()
    }

    /// The pools that will run workloads.
    pub fn pools(&self) -> impl Iterator<Item = &Pool> {
        self.pools_with_clusters()
            .map(|(pool, _)| pool)
            .filter(|pool| pool.kind != PoolKind::Temporary)
    }

    /// Every pool, with its cluster if that is in the input. Temporary pools have to come up too.
    pub fn pools_with_clusters(&self) -> impl Iterator<Item = (&Pool, Option<&Cluster>)> {
        let clusters = self.clusters.iter().map(Rc::as_ref);
        let owned = clusters
            .flat_map(|cluster| cluster.pools.iter().map(move |pool| (pool, Some(cluster))));
        owned.chain(self.lone_pools.iter().map(|pool| (pool, None)))
    }
}

/// A workload, with the clusters in the input that it may be meant for.
#[derive(Debug)]
pub struct WorkloadPlacement {
    pub workload: Workload,
    /// Workloads that may be meant for the same clusters share this list.
    pub clusters: Rc<[Rc<Cluster>]>,
}

/// Node pools, or settings of theirs, that are in the input and were not judged.
#[derive(Debug, Clone)]
pub struct Unchecked {
    pub span: Span,
    /// What was not judged, and why.
    pub message: String,
    /// How to get it checked.
    pub cure: String,
    /// The place holds a kubelet's settings, so `scan` misses it too.
    pub is_kubelet: bool,
}

impl Unchecked {
    pub fn new(span: Span, message: impl Into<String>, cure: impl Into<String>) -> Unchecked {
        Unchecked { span, message: message.into(), cure: cure.into(), is_kubelet: false }
    }

    pub fn of_kubelet(
        span: Span,
        message: impl Into<String>,
        cure: impl Into<String>,
    ) -> Unchecked {
        Unchecked { is_kubelet: true, ..Unchecked::new(span, message, cure) }
    }
}

/// A block that the provider knows, under a parent that does not take it.
#[derive(Debug)]
pub struct MisplacedBlock {
    pub name: String,
    pub span: Span,
    pub platform: Platform,
    pub parent: String,
    pub parent_span: Span,
    /// Where to move the block, as a phrase: "directly into the cluster".
    pub destination: &'static str,
    /// The route to the destination, if the resource has just one place for the block.
    pub route: Option<BlockPath>,
    /// What the provider replaces when an existing one gains such a block: "pool".
    pub replaces: Option<&'static str>,
}
