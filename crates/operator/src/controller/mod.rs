//! The operator's main loop. Every replica watches, and the one that holds the Lease writes.

mod autoscaler_poll;
mod cache;
mod confirm;
mod context;
mod drain;
mod gates;
mod health;
mod health_actions;
mod housekeeping;
mod metrics;
mod observations;
mod pool;
mod rollout_probes;
mod scan;
mod scan_proposal;
mod scan_remediation;
mod scan_target;

use std::net::SocketAddr;
use std::time::Duration;

use anyhow::{Context, Result};
use kube::Client;
use kube::runtime::events::Reporter;
use kube_lease_manager::LeaseManagerBuilder;
use poolkeeper_cluster::install::OPERATOR;
use poolkeeper_cluster::service::{self, Heartbeat};
use tokio::sync::watch::Receiver;
use tokio::time::{Instant, sleep_until, timeout};

use self::context::Controller;
use self::metrics::Metrics;
use crate::membership::selections;

const LEASE_SECONDS: u64 = 15;
const RENEWAL_MARGIN_SECONDS: u64 = 10;
/// Events that come this close together share a pass.
const DEBOUNCE: Duration = Duration::from_millis(100);
/// After a long pass the loop waits as long again, up to this limit, for the watches to show its
/// writes. The next pass would otherwise repeat them.
const MAX_DEBOUNCE: Duration = Duration::from_secs(3);
/// Pods, Leases and the clock are not watched, but polled while a rollout waits for them.
const BUSY_INTERVAL: Duration = Duration::from_secs(1);
const IDLE_INTERVAL: Duration = Duration::from_secs(20);

pub struct Options {
    pub listen: SocketAddr,
}

pub async fn run(client: Client, options: Options) -> Result<()> {
    let (metrics, registry) = Metrics::new();
    let heartbeat = service::serve(options.listen, registry).await?;
    // A restarted container is a new candidate, and must not inherit its predecessor's Lease.
    let host = std::env::var("HOSTNAME").unwrap_or_else(|_| OPERATOR.to_owned());
    let identity = format!("{host}_{}", jiff::Timestamp::now().as_millisecond());
    let election = LeaseManagerBuilder::new(client.clone(), OPERATOR)
        .with_namespace(client.default_namespace())
        .with_identity(&identity)
        .with_duration(LEASE_SECONDS)
        .with_grace(RENEWAL_MARGIN_SECONDS);
    let (leads, election) =
        election.build().await.context("cannot join the leader election")?.watch().await;
    tracing::info!(identity, "started");

    let reporter =
        Reporter { controller: "poolkeeper.dev/operator".to_owned(), instance: Some(host) };
    let mut controller = Controller::new(client, &leads, reporter, metrics);
    let result = service::until_stopped(controller.serve(leads, &heartbeat)).await;
    // With `leads` dropped, the election gives the Lease up.
    drop(controller);
    timeout(Duration::from_secs(5), election).await.ok();
    result
}

impl Controller {
    async fn serve(&mut self, mut leads: Receiver<bool>, heartbeat: &Heartbeat) -> Result<()> {
        let (mut due, mut debounce) = (Instant::now(), DEBOUNCE);
        loop {
            let is_filled = self.nodes.is_filled
                && self.states.is_filled
                && self.pools.is_filled
                && self.configs.is_filled
                && self.revisions.is_filled;
            heartbeat.beat(is_filled);
            tokio::select! {
                () = self.health.change() => {}
                () = self.nodes.change() => {}
                () = self.states.change() => {}
                () = self.pools.change() => {}
                () = self.configs.change() => {}
                () = self.revisions.change() => {}
                () = self.scans.change() => {}
                changed = leads.changed() => {
                    changed.context("the leader election has ended")?;
                    self.without_probes.take();
                    tracing::info!(leads = *leads.borrow(), "the leader has changed");
                }
                () = sleep_until(due) => {
                    self.metrics.lead(*leads.borrow());
                    let start = Instant::now();
                    let is_busy = is_filled && self.pass(&leads, heartbeat).await;
                    debounce = start.elapsed().clamp(DEBOUNCE, MAX_DEBOUNCE);
                    due = Instant::now() + if is_busy { BUSY_INTERVAL.max(debounce) } else { IDLE_INTERVAL };
                    continue;
                }
            }
            due = due.min(Instant::now() + debounce);
        }
    }

    /// Returns whether another pass is due soon.
    async fn pass(&self, leads: &Receiver<bool>, heartbeat: &Heartbeat) -> bool {
        if !*leads.borrow() {
            return false;
        }
        let selections = selections(self.pools.objects.values(), self.nodes.objects.values());
        let mut is_busy =
            self.succeeded("housekeeping", self.housekeep(&selections).await).is_none();
        is_busy |= self.succeeded("gates", self.explain_stray_gates(&selections).await).is_none();
        // Only one pool in a pass may start on the control plane, as the cache lacks its new slot.
        let mut took_control_plane = false;
        for (name, pool) in self.pools.objects.iter().take_while(|_| *leads.borrow()) {
            let reconciled = self.reconcile_pool(pool, &selections, &mut took_control_plane).await;
            is_busy |= self.succeeded(name, reconciled).unwrap_or(true);
            heartbeat.beat(true);
        }
        let still_leads = *leads.borrow();
        is_busy |= still_leads && self.reconcile_scans(&selections).await;
        self.metrics.show(self.pools.objects.values());
        if *leads.borrow() {
            self.apply_health(&selections).await;
        }
        is_busy
    }
}
