//! What only the managing agent does: turning an order into a journal, and leaving the host.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use poolkeeper_cluster::status::clipped;
use poolkeeper_cluster::{
    Attempt, Content, NO_REVISION, NodeState, NodeStateStatus, Order, Phase, PoolRevision,
    RepairStep,
};
use poolkeeper_revision::{configz_mismatch, layers, revision_name};

use super::cluster::Cluster;
use super::repair;
use super::report::Reporter;
use super::scan::ScanInput;
use crate::base::kubelet_files;
use crate::host::Host;
use crate::kubeconfig::server_in;
use crate::linux::Linux;
use crate::transaction::{self, JOURNAL, Journal, NodeFacts};
use crate::units;

#[derive(Default)]
pub struct Manager {
    pub reporter: Reporter,
}

impl Manager {
    /// Updates the status, and says whether the host is free for another change.
    pub fn refresh(&mut self, status: &mut NodeStateStatus) -> bool {
        let journal = Journal::load(&Linux);
        let is_over = !matches!(&journal, Ok(Some(journal)) if !journal.is_over());
        let seen = journal.and_then(|journal| self.reporter.update(status, journal.as_ref()));
        let obstacle = seen.and_then(|()| self.reporter.installation().map(drop)).err();
        status.unmanageable = obstacle.map(|error| clipped(&format!("{error:#}")));
        status.observes_only = false;
        is_over
    }

    /// Acts on the NodeState's spec. Call it only while no change is under way. Gives a repair to
    /// make once the status is stored.
    pub async fn execute_spec(
        &mut self,
        cluster: &Cluster,
        state: &NodeState,
        status: &mut NodeStateStatus,
    ) -> Result<Option<RepairStep>> {
        let reported = status.attempt.as_ref().map_or(0, |attempt| attempt.id);
        let order = state.spec.order.as_ref().filter(|order| order.attempt > reported);
        let repair = repair::accept(state.spec.repair.as_ref(), status);
        if state.spec.uninstall {
            if !status.uninstalled {
                uninstall()?;
                (status.uninstalled, status.has_host_units) = (true, false);
            }
        } else if let Some(order) = order {
            self.accept_order(cluster, state, order, status).await?;
        } else if repair.is_some() && cluster.authorization(state).await?.is_managed() {
            return Ok(repair);
        } else if self.has_outdated_guard(status)
            && cluster.authorization(state).await?.is_managed()
        {
            self.renew_guard(status)?;
        }
        Ok(None)
    }

    /// A pool may go without a change from one upgrade of Kubernetes to the next, so an older
    /// release's guard is not left until then.
    fn has_outdated_guard(&self, status: &NodeStateStatus) -> bool {
        let journal = Journal::load(&Linux).unwrap_or_default();
        status.has_host_units
            && self.reporter.installation().is_ok_and(|found| found.kubelet.program.is_some())
            && journal.is_some_and(|journal| journal.lacks_upgrade_guard())
    }

    fn renew_guard(&self, status: &NodeStateStatus) -> Result<()> {
        let _lock = units::lock()?;
        let journal = Journal::load(&Linux)?.filter(Journal::lacks_upgrade_guard);
        let (Some(mut journal), Some(base)) = (journal, &status.base) else { return Ok(()) };
        transaction::add_upgrade_guard(&mut journal, base, self.reporter.installation()?.kubelet);
        units::install()?;
        journal.save(&mut Linux)
    }

    async fn accept_order(
        &mut self,
        cluster: &Cluster,
        state: &NodeState,
        order: &Order,
        status: &mut NodeStateStatus,
    ) -> Result<()> {
        let last = Journal::load(&Linux).unwrap_or_default();
        let previous = last.as_ref().map(|journal| journal.old.revision.as_str());
        if let Some(refusal_reason) =
            cluster.authorization(state).await?.refusal_reason(order, previous)
        {
            status.attempt =
                Some(Attempt { is_inconclusive: true, ..refusal(order, refusal_reason) });
        } else {
            let revision = cluster.revision(&order.revision).await?;
            match self.begin(order, revision, status, &cluster.endpoint) {
                Ok(()) => drop(self.refresh(status)),
                // The guard has just begun a change of its own. The order waits for that.
                Err(_) if is_changing() => return Ok(()),
                Err(error) => status.attempt = Some(refusal(order, &format!("{error:#}"))),
            }
        }
        let refusal = status.attempt.as_ref().and_then(|attempt| attempt.message.as_deref());
        tracing::info!(
            order.attempt,
            order.revision,
            refusal,
            "received a request to apply a revision"
        );
        Ok(())
    }

    fn begin(
        &self,
        order: &Order,
        revision: Option<PoolRevision>,
        status: &NodeStateStatus,
        own_endpoint: &str,
    ) -> Result<()> {
        let (pool, content) = revision.map_or((String::new(), Content::default()), |found| {
            (found.spec.pool, found.spec.content)
        });
        ensure!(
            revision_name(&pool, &content) == order.revision,
            "the PoolRevision {} is missing, or its content does not match the hash in its name",
            order.revision
        );
        ensure!(
            status.unmanageable.is_none(),
            "{}",
            status.unmanageable.as_deref().unwrap_or_default()
        );
        for path in content.files.keys() {
            // The allowed folders themselves may be links, as /var/lib/kubelet often is.
            let link = Path::new(path)
                .ancestors()
                .find(|part| part.iter().count() > 4 && part.is_symlink());
            ensure!(link.is_none(), "the path {path} goes through a symbolic link");
        }
        let base = status.base.clone().context("the kubelet's configuration is unknown")?;
        let _lock = units::lock()?;
        let installation = self.reporter.installation()?;
        let mut files = Vec::new();
        if !content.permissions.is_empty() {
            let (layers, target) = layers(&base, &content);
            files = kubelet_files(&base, (&layers, target), Path::new("/"));
        }
        // The agent's endpoint is checked too, because the kubelet's may be a load balancer on this
        // host, which answers whatever happens.
        let kubelets = installation.kubelet.kubeconfig.as_deref().and_then(server_in);
        let endpoints = kubelets.into_iter().chain([own_endpoint.to_owned()]).collect();
        let last = Journal::load(&Linux)?;
        let node = NodeFacts { base, installation, files, endpoints };
        let journal = transaction::prepare(&Linux, order, content, &node)?;
        units::install()?;
        last.iter().try_for_each(|last| last.release_rollback(&mut Linux))?;
        journal.save(&mut Linux)
    }
}

/// Compares a revision that has just been committed with what the kubelet runs with.
pub async fn check_configz(cluster: &Cluster, state: &NodeState, status: &mut NodeStateStatus) {
    let applied = |status: &NodeStateStatus| {
        status
            .attempt
            .as_ref()
            .filter(|attempt| attempt.phase == Phase::Applied)
            .map(|attempt| attempt.id)
    };
    if applied(status).is_none() || applied(status) == state.status.as_ref().and_then(applied) {
        return;
    }
    match (cluster.configz().await, &status.base, &mut status.attempt) {
        (Ok(configz), Some(base), Some(attempt)) => {
            attempt.mismatch = configz_mismatch(base, &committed(), &configz);
        }
        (Err(error), ..) => tracing::info!("cannot compare the revision with /configz: {error:#}"),
        _ => {}
    }
}

/// Takes a committed attempt back if the operator, which may run on this node, has not seen it.
pub async fn roll_back_if_unacknowledged(
    cluster: &Cluster,
    state: &NodeState,
    attempt: i64,
) -> Result<()> {
    if state.spec.uninstall || !cluster.authorization(state).await?.is_unacknowledged(attempt) {
        return Ok(());
    }
    tracing::warn!(attempt, "no operator has verified the change, so it is rolled back");
    let _lock = units::lock()?;
    units::start_timer()?;
    transaction::roll_back_unacknowledged(&mut Linux, attempt)
}

fn is_changing() -> bool {
    Journal::load(&Linux).unwrap_or_default().is_some_and(|journal| !journal.is_over())
}

fn committed() -> Content {
    let journal = Journal::load(&Linux).unwrap_or_default();
    journal.map(|journal| journal.current().content.clone()).unwrap_or_default()
}

pub fn scan_input(status: &NodeStateStatus) -> ScanInput<'static> {
    let is_complete = status.base.is_some() && !status.is_kubelet_down();
    ScanInput { root: Path::new("/"), base: status.base.clone(), content: committed(), is_complete }
}

fn refusal(order: &Order, why: &str) -> Attempt {
    Attempt {
        id: order.attempt,
        revision: order.revision.clone(),
        phase: Phase::Refused,
        message: Some(clipped(why)),
        ..Attempt::default()
    }
}

/// A revision stays in force, with the journal that a later installation needs to take it off.
fn uninstall() -> Result<()> {
    let _lock = units::lock()?;
    let journal = Journal::load(&Linux).unwrap_or_default();
    ensure!(journal.as_ref().is_none_or(Journal::is_over), "a change is in progress on this host");
    units::remove()?;
    journal.iter().try_for_each(|journal| journal.release_rollback(&mut Linux))?;
    match journal {
        Some(journal) if journal.current().revision != NO_REVISION => {
            journal.retired().save(&mut Linux)
        }
        _ => {
            Linux.replace(Path::new(JOURNAL), None)?;
            fs::remove_dir(Path::new(JOURNAL).with_file_name("")).ok();
            Ok(())
        }
    }
}
