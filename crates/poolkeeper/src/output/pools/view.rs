//! What each pool will be, in words and with no secrets, for both the text and the JSON.

use std::collections::HashMap;
use std::rc::Rc;

use poolkeeper_check::{Reading, RootModule, Secrets};
use poolkeeper_model::WorkloadPlacement;
use poolkeeper_model::k8s::{Fit, Workload};
use poolkeeper_model::pools::{AddressBudget, Cluster, Pool, PoolDetails};
use poolkeeper_source::Span;

use super::rows::{Row, Rows};
use super::{aks, cluster_api, eks, gke};

/// A workload is listed under each cluster that it may be meant for, up to this many.
const MOST_CLUSTERS: usize = 50;

pub struct ClusterView<'a> {
    /// `None` for the pools whose cluster is not in the input.
    pub name: Option<String>,
    pub location: Option<String>,
    pub root: Option<&'a RootModule>,
    pub pools: Vec<PoolView>,
    pub workloads: Vec<WorkloadView>,
}

pub struct PoolView {
    pub name: String,
    pub short_name: Option<String>,
    /// The name in the overview's table.
    pub label: String,
    pub kind: &'static str,
    pub span: Span,
    pub rows: Vec<Row>,
    /// The names of the rows that the overview's table shows.
    pub columns: &'static [&'static str],
}

pub struct WorkloadView {
    pub name: String,
    pub candidates: Vec<CandidatePool>,
}

/// A pool that a workload can or may land on.
pub struct CandidatePool {
    pub pool: String,
    pub is_certain: bool,
    pub pull: &'static str,
    pub credentials: &'static str,
}

pub fn clusters(reading: &Reading) -> Vec<ClusterView<'_>> {
    let secrets = &reading.secrets;
    let roots = reading.roots.iter().map(|root| (Some(root), &root.inventory));
    let (mut views, mut workloads) = (Vec::new(), workloads_by_cluster(reading));
    for (root, inventory) in roots.chain([(None, &reading.inventory)]) {
        for cluster in &inventory.clusters {
            let budgets = cluster.address_budgets();
            let own = workloads.remove(&Rc::as_ptr(cluster)).unwrap_or_default();
            let location =
                cluster.location.given().filter(|location| !secrets.covers(location.span));
            views.push(ClusterView {
                name: Some(secrets.scrub(&cluster.name)),
                location: location.map(|location| location.value.clone()),
                root,
                pools: cluster
                    .lasting_pools()
                    .map(|pool| PoolView::of(pool, &budgets, secrets))
                    .collect(),
                workloads: own
                    .into_iter()
                    .map(|workload| WorkloadView::of(workload, cluster, secrets))
                    .collect(),
            });
        }
        // Each platform's table has its own columns.
        for lone in inventory.lone_pools.chunk_by(|a, b| a.profile.platform == b.profile.platform) {
            let pools = lone.iter().map(|pool| PoolView::of(pool, &[], secrets)).collect();
            views.push(ClusterView {
                name: None,
                location: None,
                root,
                pools,
                workloads: Vec::new(),
            });
        }
    }
    views
}

fn placements(reading: &Reading) -> impl Iterator<Item = &WorkloadPlacement> {
    reading.inventories().flat_map(|inventory| &inventory.workloads)
}

fn is_listed(placement: &&WorkloadPlacement) -> bool {
    placement.clusters.len() <= MOST_CLUSTERS
}

fn workloads_by_cluster(reading: &Reading) -> HashMap<*const Cluster, Vec<&Workload>> {
    let mut workloads = HashMap::<_, Vec<_>>::new();
    for placement in placements(reading).filter(is_listed) {
        for cluster in placement.clusters.iter() {
            workloads.entry(Rc::as_ptr(cluster)).or_default().push(&placement.workload);
        }
    }
    workloads
}

/// The note about the workloads that [`clusters`] leaves out, if there are any.
pub fn unlisted_workloads(reading: &Reading) -> Option<String> {
    let count = placements(reading).filter(|placement| !is_listed(placement)).count();
    let subject =
        if count == 1 { "1 workload is".to_owned() } else { format!("{count} workloads are") };
    (count > 0).then(|| {
        format!(
            "{subject} not listed, because more than {MOST_CLUSTERS} clusters in the input are \
             equally close matches; pass only the directories of one cluster and its workloads"
        )
    })
}

impl PoolView {
    fn of(pool: &Pool, budgets: &[AddressBudget], secrets: &Secrets) -> PoolView {
        let mut rows = Rows { all: Vec::new(), secrets };
        let columns = match &pool.details {
            PoolDetails::Gke(details) => {
                gke::add_settings(&mut rows, pool, details, budgets);
                gke::COLUMNS
            }
            PoolDetails::Aks(details) => {
                aks::add_settings(&mut rows, pool, details, budgets);
                aks::COLUMNS
            }
            PoolDetails::ClusterApi(details) => {
                cluster_api::add_settings(&mut rows, pool, details, budgets);
                cluster_api::COLUMNS
            }
            PoolDetails::Eks(details) => {
                eks::add_settings(&mut rows, pool, details, budgets);
                eks::COLUMNS
            }
        };
        PoolView {
            name: secrets.scrub(&pool.name),
            short_name: pool.short_name.as_deref().map(|name| secrets.scrub(name)),
            label: label(pool, secrets),
            kind: kind_name(pool),
            span: pool.span,
            rows: rows.all,
            columns,
        }
    }

    /// Whether `name` is what the platform or Terraform calls the pool, or is the pool's kind.
    pub fn is_called(&self, name: &str) -> bool {
        self.short_name.as_deref() == Some(name) || self.name == name || self.kind == name
    }
}

impl WorkloadView {
    fn of(workload: &Workload, cluster: &Cluster, secrets: &Secrets) -> WorkloadView {
        let candidate = |pool: &Pool| {
            let fit = Some(pool.fit(workload)).filter(|fit| !matches!(fit, Fit::No(_)))?;
            let (pull, credentials) = match &pool.details {
                PoolDetails::Gke(details) => gke::access(workload, cluster.gke()?, details),
                PoolDetails::Aks(details) => aks::access(workload, cluster, details),
                PoolDetails::ClusterApi(details) => cluster_api::access(workload, cluster, details),
                PoolDetails::Eks(details) => eks::access(workload, cluster, details),
            };
            Some(CandidatePool {
                pool: label(pool, secrets),
                is_certain: fit == Fit::Yes,
                pull,
                credentials,
            })
        };
        let candidates = cluster.lasting_pools().filter_map(candidate).collect();
        WorkloadView { name: workload.name.clone(), candidates }
    }
}

fn label(pool: &Pool, secrets: &Secrets) -> String {
    secrets.scrub(match pool.kind.is_automatic() {
        true => kind_name(pool),
        false => pool.short_name.as_deref().unwrap_or(&pool.name),
    })
}

fn kind_name(pool: &Pool) -> &'static str {
    match &pool.details {
        PoolDetails::Gke(_) => gke::kind_name(pool.kind),
        PoolDetails::Aks(details) => aks::kind_name(pool, details),
        PoolDetails::ClusterApi(details) => cluster_api::kind_name(pool, details),
        PoolDetails::Eks(details) => eks::kind_name(pool, details),
    }
}
