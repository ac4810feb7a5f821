//! The pod on each node. It watches its own NodeState and nothing else. By default it only
//! observes. The managing agent is root on its host, and also takes orders.

mod authorization;
mod cause;
mod cluster;
mod configz;
mod follower;
mod journald;
mod manager;
mod observer;
mod repair;
mod report;
mod scan;

use std::fs;
use std::net::SocketAddr;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow};
use futures::StreamExt;
use kube::Config;
use kube::api::PostParams;
use kube::runtime::WatchStreamExt;
use kube::runtime::watcher::{self, Event};
use poolkeeper_cluster::api::{self, call};
use poolkeeper_cluster::service::{self, Heartbeat};
use poolkeeper_cluster::{NodeState, NodeStateStatus, Phase, RepairStep, ScanRequest};
use poolkeeper_revision::running_settings;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;

use self::cluster::Cluster;
use self::follower::Follower;
use self::manager::Manager;
use self::observer::Observer;
use crate::{detect, units};

const CREDENTIALS: &str = "/var/run/secrets/kubernetes.io/serviceaccount";
const IDLE_INTERVAL: Duration = Duration::from_secs(10);
const BUSY_INTERVAL: Duration = Duration::from_millis(700);
/// How long the API server must answer after a change. This is longer than a kubelet takes to
/// notice a dead connection and renew its Lease over a new one.
const STABLE_CONTACT: Duration = Duration::from_secs(90);
/// A connection that was cut silently would otherwise hold a watch for five minutes.
const WATCH_SECONDS: u32 = 60;

pub struct Options {
    pub node: String,
    pub observes_only: bool,
    /// Where the host's root is mounted.
    pub host_root: PathBuf,
    pub listen: SocketAddr,
}

pub async fn run(options: Options) -> Result<()> {
    let mut config = Config::incluster().context("the agent can only run in a pod")?;
    // The token rotates, so it must stay within reach from the host's root.
    let credentials = fs::File::open(CREDENTIALS)?;
    let folder = format!("/proc/self/fd/{}", credentials.as_raw_fd());
    config.auth_info.token_file = Some(format!("{folder}/token"));
    config.root_cert_file = Some(format!("{folder}/ca.crt").into());
    let root = options.host_root;
    let (follower, role) = if options.observes_only {
        (Follower::new(&root), Role::Observer(Box::new(Observer::new(root, None))))
    } else {
        rustix::process::chroot(&root)
            .with_context(|| format!("cannot chroot to {}", root.display()))?;
        std::env::set_current_dir("/")?;
        (Follower::new(Path::new("/")), Role::on_own_host())
    };

    let mut registry = Registry::with_prefix("poolkeeper_node");
    let metrics = Metrics::default();
    registry.register(
        "kubelet_down",
        "1 if the kubelet fails its health check",
        metrics.down.clone(),
    );
    registry.register(
        "drifted",
        "1 if the host no longer matches its revision",
        metrics.drifted.clone(),
    );
    registry.register(
        "rolled_back",
        "1 if the last attempt to apply a revision failed",
        metrics.failed.clone(),
    );
    let heartbeat = service::serve(options.listen, registry).await?;
    tracing::info!(node = options.node, options.observes_only, "started");
    let cluster = Cluster::new(config, options.node)?;
    let mut agent = Agent { cluster, role, metrics, follower, in_contact_since: None };
    service::until_stopped(agent.serve(&heartbeat)).await
}

#[derive(Default)]
struct Metrics {
    down: Gauge,
    drifted: Gauge,
    failed: Gauge,
}

enum Role {
    Observer(Box<Observer>),
    Manager(Box<Manager>),
}

impl Role {
    /// A host that has our units keeps its manager, which alone can take them off.
    fn on_own_host() -> Role {
        match detect::why_unmanageable(Path::new("/")).filter(|_| !units::are_installed()) {
            Some(why) => {
                tracing::warn!("this host is only observed, because {why}");
                Role::Observer(Box::new(Observer::new("/".into(), Some(why))))
            }
            None => Role::Manager(Box::default()),
        }
    }
}

struct Agent {
    cluster: Cluster,
    role: Role,
    metrics: Metrics,
    follower: Follower,
    in_contact_since: Option<Instant>,
}

impl Agent {
    async fn serve(&mut self, heartbeat: &Heartbeat) -> Result<()> {
        let node = &self.cluster.node.clone();
        let own = watcher::Config::default().fields(&format!("metadata.name={node}"));
        let watch = watcher::watcher(self.cluster.states(), own.timeout(WATCH_SECONDS));
        let mut events = watch.default_backoff().boxed();
        let (mut state, mut pause) = (None::<NodeState>, IDLE_INTERVAL);
        loop {
            heartbeat.beat(state.is_some());
            match tokio::time::timeout(pause, events.next()).await {
                Ok(Some(Ok(Event::Apply(seen) | Event::InitApply(seen)))) => state = Some(seen),
                Ok(Some(Ok(Event::Delete(_) | Event::Init))) => state = None,
                Ok(Some(Err(error))) => {
                    tracing::warn!("the watch of the NodeState failed: {error}")
                }
                Ok(Some(Ok(Event::InitDone)) | None) | Err(_) => {}
            }
            let Some(state) = &mut state else { continue };
            pause = match self.reconcile(state).await {
                Ok(pause) => pause,
                Err(error) => {
                    if !api::is_conflict(&error) {
                        tracing::warn!("{error:#}");
                        self.in_contact_since = None;
                    }
                    // The watch may have lost its connection without reporting it.
                    if let Ok(fresh) = call(self.cluster.states().get(node)).await {
                        *state = fresh;
                    }
                    BUSY_INTERVAL * 3
                }
            };
        }
    }

    /// Reports the status, acts on the spec, and says when to reconcile again.
    async fn reconcile(&mut self, state: &mut NodeState) -> Result<Duration> {
        let mut status = state.status.clone().unwrap_or_default();
        status.uninstalled &= state.spec.uninstall;
        let repair = self.update_status(state, &mut status).await?;
        self.run_scans(&state.spec.scans, &mut status).await;
        self.track_contact(state, &mut status).await?;

        let phase = status.attempt.as_ref().map(|attempt| attempt.phase);
        self.metrics.down.set(status.is_kubelet_down().into());
        self.metrics.drifted.set(status.drift().is_some().into());
        self.metrics.failed.set(phase.is_some_and(Phase::has_failed).into());
        if state.status.as_ref() != Some(&status) {
            let (new, states) =
                (NodeState { status: Some(status), ..state.clone() }, self.cluster.states());
            *state = call(states.replace_status(&self.cluster.node, &PostParams::default(), &new))
                .await?;
        }
        if let (Some(step), Role::Manager(manager)) = (repair, &self.role) {
            repair::run(step, &manager.reporter.runtime_installation())?;
        }
        let downtime = match &self.role {
            Role::Observer(observer) => &observer.downtime,
            Role::Manager(manager) => &manager.reporter.downtime,
        };
        let is_busy = phase.is_some_and(|phase| !phase.is_over()) || downtime.may_be_restarting();
        Ok(if is_busy { BUSY_INTERVAL } else { IDLE_INTERVAL })
    }

    /// Gives a repair to make once the status is stored.
    async fn update_status(
        &mut self,
        state: &NodeState,
        status: &mut NodeStateStatus,
    ) -> Result<Option<RepairStep>> {
        match &mut self.role {
            Role::Observer(observer) => {
                if observer.find_kubelet() {
                    observer.kubelet_version = self.cluster.kubelet_version().await?;
                }
                observer.update(status);
                observer.close_attempt(state.spec.order.as_ref(), status);
                self.follower.update(status);
                Ok(None)
            }
            Role::Manager(manager) => {
                let is_free = manager.refresh(status);
                self.follower.update(status);
                manager::check_configz(&self.cluster, state, status).await;
                if is_free {
                    manager.execute_spec(&self.cluster, state, status).await
                } else {
                    Ok(None)
                }
            }
        }
    }

    /// A host that is in the middle of a change is scanned after the change.
    async fn run_scans(&self, requests: &[ScanRequest], status: &mut NodeStateStatus) {
        status.scans.retain(|report| requests.iter().any(|request| request.id == report.id));
        let is_settled = status.attempt.as_ref().is_none_or(|attempt| attempt.phase.is_over());
        for request in requests.iter().filter(|_| is_settled) {
            if status.scans.iter().all(|report| report.id != request.id) {
                let configz = self.cluster.configz().await;
                let configz =
                    configz.and_then(|body| running_settings(body).map_err(|why| anyhow!(why)));
                let scan_input = match &self.role {
                    Role::Observer(observer) => observer.scan_input(status),
                    Role::Manager(_) => manager::scan_input(status),
                };
                status.scans.push(scan::run(request, &scan_input, configz));
            }
        }
    }

    async fn track_contact(
        &mut self,
        state: &NodeState,
        status: &mut NodeStateStatus,
    ) -> Result<()> {
        let attempt = status
            .attempt
            .as_mut()
            .filter(|attempt| attempt.phase == Phase::Applied && !attempt.had_contact);
        let Some(attempt) = attempt else {
            self.in_contact_since = None;
            return Ok(());
        };
        let asked = Instant::now();
        call(self.cluster.states().get(&self.cluster.node)).await?;
        // A slow answer may have waited out an outage.
        self.in_contact_since =
            self.in_contact_since.filter(|_| asked.elapsed() < BUSY_INTERVAL * 3);
        attempt.had_contact =
            self.in_contact_since.get_or_insert_with(Instant::now).elapsed() >= STABLE_CONTACT;
        if attempt.had_contact && matches!(self.role, Role::Manager(_)) {
            manager::roll_back_if_unacknowledged(&self.cluster, state, attempt.id).await?;
        }
        Ok(())
    }
}
