//! The report of the agent that only observes. It is not root and cannot ask systemd, so it goes by
//! the host's /proc and by the files that anyone may read.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use poolkeeper_cluster::install::how_to_manage;
use poolkeeper_cluster::status::set_condition;
use poolkeeper_cluster::{
    Attempt, Content, DRIFTED, KUBELET_HEALTHY, NO_REVISION, NodeStateStatus, Order, Phase, api,
};
use poolkeeper_revision::health_address;

use super::report::Downtime;
use super::scan::ScanInput;
use crate::base::{base_at_root, base_without_files};
use crate::installation::KUBELET_UNIT;
use crate::linux::is_healthy;
use crate::process::{Process, host_path};
use crate::units::PROGRAM;

const VERSION_POST_DELAY: Duration = Duration::from_secs(30);

pub struct Observer {
    root: PathBuf,
    /// Why the host cannot be managed, if this is the managing agent.
    obstacle: Option<String>,
    /// The kubelet as it was last seen running.
    kubelet: Option<Process>,
    found_at: Option<Instant>,
    /// The version comes from the Node, since only root may run the kubelet's program.
    pub kubelet_version: String,
    pub downtime: Downtime,
}

impl Observer {
    pub fn new(root: PathBuf, obstacle: Option<String>) -> Observer {
        let (kubelet_version, downtime) = Default::default();
        Observer { root, obstacle, kubelet: None, found_at: None, kubelet_version, downtime }
    }

    /// Says whether to ask the Node for its version, which a new kubelet takes a moment to post.
    pub fn find_kubelet(&mut self) -> bool {
        if !self.is_kubelet_running() {
            self.search();
        }
        let is_new = self.found_at.is_some_and(|at| at.elapsed() < VERSION_POST_DELAY);
        is_new || self.kubelet.is_some() && self.kubelet_version.is_empty()
    }

    fn search(&mut self) {
        // A pod may run a kubelet of its own, as kind does.
        let is_the_hosts = |pid: &String| {
            let cgroups = self.of_process(pid, "cgroup");
            cgroups.contains(KUBELET_UNIT) && !cgroups.contains("kubepods")
        };
        let mut kubelets = self.pids().filter_map(|pid| Process::read(&self.root, &pid).ok());
        if let Some(found) = kubelets.find(|process| is_the_hosts(&process.pid)) {
            (self.kubelet, self.found_at) = (Some(found), Some(Instant::now()));
        }
    }

    fn is_kubelet_running(&self) -> bool {
        self.kubelet.as_ref().is_some_and(|known| Process::read(&self.root, &known.pid).is_ok())
    }

    fn pids(&self) -> impl Iterator<Item = String> + use<> {
        let entries = fs::read_dir(host_path(&self.root, "/proc")).into_iter().flatten().flatten();
        let names = entries.filter_map(|entry| entry.file_name().into_string().ok());
        names.filter(|name| name.parse::<u32>().is_ok())
    }

    fn of_process(&self, pid: &str, file: &str) -> String {
        fs::read_to_string(host_path(&self.root, format!("/proc/{pid}/{file}"))).unwrap_or_default()
    }

    fn kubelet(&self) -> Option<Process> {
        Some(Process { version: self.kubelet_version.clone(), ..self.kubelet.clone()? })
    }

    pub fn update(&mut self, status: &mut NodeStateStatus) {
        status.observes_only = self.obstacle.is_none();
        let advice =
            || format!("the node's agent only observes. To manage the node, {}", how_to_manage());
        status.unmanageable = Some(self.obstacle.clone().unwrap_or_else(advice));
        status.base = self.kubelet().and_then(|found| base_at_root(&found, &self.root).ok());
        status.conditions.retain(|condition| condition.type_ != DRIFTED);
        // A host such as k3s's has no kubelet.service, and so none that could be down.
        let was_seen = status.conditions.iter().any(|condition| condition.type_ == KUBELET_HEALTHY);
        if self.kubelet.is_none() && !was_seen {
            return;
        }
        // A revision that is still in force may have moved the port.
        let base = status.base.as_ref().filter(|_| status.revision() == NO_REVISION);
        let health = match base.and_then(|base| health_address(base, &Content::default())) {
            _ if !self.is_kubelet_running() => (false, "NotRunning", "no kubelet is running"),
            Some(address) if !is_healthy(address) => {
                (false, "Unresponsive", "/healthz does not answer")
            }
            _ => (true, "Healthy", ""),
        };
        self.downtime.record(health.0, api::now());
        if !self.downtime.may_be_restarting() {
            set_condition(&mut status.conditions, KUBELET_HEALTHY, health, api::now());
        }
    }

    /// Ends an attempt that a managing agent has left behind, or that it never took up, so that the
    /// operator lets the node go. The guard first ends what it has begun, which needs no agent.
    pub fn close_attempt(&self, order: Option<&Order>, status: &mut NodeStateStatus) {
        let is_open = |order: &&Order| {
            let reported = status.attempt.as_ref();
            reported.is_none_or(|attempt| attempt.id < order.attempt || !attempt.phase.is_over())
        };
        let Some(order) = order.filter(is_open) else { return };
        if self.pids().any(|pid| self.of_process(&pid, "cmdline").starts_with(PROGRAM)) {
            status.has_host_units = true;
            return;
        }
        status.attempt = Some(Attempt {
            id: order.attempt,
            revision: order.revision.clone(),
            phase: Phase::Refused,
            message: Some("the node has no managing agent to finish the change".to_owned()),
            is_inconclusive: true,
            ..Attempt::default()
        });
    }

    pub fn scan_input(&self, status: &NodeStateStatus) -> ScanInput<'_> {
        let root: &Path = &self.root;
        let partial = || Some(base_without_files(&self.kubelet()?, root));
        let is_complete =
            status.base.is_some() && !status.is_kubelet_down() && !status.has_host_units;
        ScanInput {
            root,
            base: status.base.clone().or_else(partial),
            content: Content::default(),
            is_complete,
        }
    }
}
