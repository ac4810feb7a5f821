//! The host and its journal, as a NodeState's status.

use anyhow::{Result, anyhow, ensure};
use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use poolkeeper_cluster::api;
use poolkeeper_cluster::status::{clipped, set_condition, some_of};
use poolkeeper_cluster::{
    Attempt, Base, Cause, Content, DRIFTED, KUBELET_HEALTHY, NodeStateStatus, Phase,
};
use poolkeeper_revision::{DROP_IN, drop_in_text, health_address};

use super::cause;
use crate::base::base;
use crate::detect::{self, RuntimeDetector};
use crate::host::KubeletState;
use crate::installation::{Installation, KUBELET_UNIT, KubeletInstallation, RuntimeInstallation};
use crate::linux::{Linux, Unit};
use crate::process::Process;
use crate::transaction::{Journal, Removal, Stage};
use crate::units;

/// A kubelet that is only being restarted is not reported as down.
const SECONDS_DOWN: i64 = 10;

/// Since when the kubelet has been down, for the KubeletHealthy condition.
#[derive(Default)]
pub struct Downtime(Option<Timestamp>);

impl Downtime {
    pub fn record(&mut self, is_healthy: bool, now: Timestamp) {
        self.0 = self.0.or(Some(now)).filter(|_| !is_healthy);
    }

    /// Whether the kubelet has been down so briefly that it may only be restarting.
    pub fn may_be_restarting(&self) -> bool {
        self.0.is_some_and(|since| api::now().duration_since(since).as_secs() <= SECONDS_DOWN)
    }
}

/// Keeps what is costly to find out, or cannot be found out while the kubelet is down.
#[derive(Default)]
pub struct Reporter {
    process: Option<Process>,
    kubelet: Option<Result<KubeletInstallation, String>>,
    runtime: RuntimeDetector,
    pub downtime: Downtime,
}

impl Reporter {
    pub fn installation(&self) -> Result<Installation> {
        let kubelet =
            self.kubelet.clone().ok_or(anyhow!("the kubelet has not been seen running"))?;
        let kubelet = kubelet.map_err(|reason| anyhow!(reason))?;
        Ok(Installation { kubelet, runtime: self.runtime_installation() })
    }

    pub fn runtime_installation(&self) -> RuntimeInstallation {
        self.runtime.installation.clone().unwrap_or_default()
    }

    /// Brings `status` up to date. A field that cannot be read now keeps its value.
    pub fn update(
        &mut self,
        status: &mut NodeStateStatus,
        journal: Option<&Journal>,
    ) -> Result<()> {
        let unit = Unit::show(KUBELET_UNIT)?;
        ensure!(unit.get("LoadState") == "loaded", "the host has no kubelet.service");
        // An agent that starts while containerd is down cannot see where its file is.
        if self.runtime.installation.is_none() {
            self.runtime.installation = journal.map(|journal| journal.installation.runtime.clone());
        }
        let discovered =
            self.discover(&unit, status.base.as_ref()).map(|base| status.base = Some(base));
        status.has_host_units = units::are_installed();
        status.revision = journal.map(|journal| journal.current().revision.clone());
        let (none, now) = (Content::default(), api::now());

        let content = journal.map_or(&none, |journal| &journal.in_place().content);
        let address = status.base.as_ref().and_then(|base| health_address(base, content));
        let health = match unit.kubelet_state(address) {
            KubeletState::Healthy(_) => (true, "Healthy", ""),
            KubeletState::Unresponsive(_) => (false, "Unresponsive", "/healthz does not answer"),
            KubeletState::Exited(_) => (false, "Exited", "the kubelet has exited"),
            KubeletState::Stopped => {
                (false, poolkeeper_cluster::STOPPED, "kubelet.service is stopped")
            }
        };
        self.downtime.record(health.0, now);
        let is_over = journal.is_none_or(Journal::is_over);
        let is_lost = journal
            .is_some_and(|journal| journal.stage == Stage::RolledBack { has_recovered: false });
        if is_over && (is_lost || !self.downtime.may_be_restarting()) {
            set_condition(&mut status.conditions, KUBELET_HEALTHY, health, now);
        }
        if is_over {
            let drift = journal.and_then(|journal| {
                drift(journal).or(self.unread_drop_in(journal)).or(self.lost_handler(journal))
            });
            let reason = if drift.is_some() { "Changed" } else { "Matches" };
            let condition = (drift.is_some(), reason, drift.as_deref().unwrap_or_default());
            set_condition(&mut status.conditions, DRIFTED, condition, now);
        }
        // A refusal is newer than the journal, and is recorded nowhere else.
        let known = status.attempt.as_ref();
        if let Some(journal) =
            journal.filter(|journal| known.is_none_or(|known| known.id <= journal.order.attempt))
        {
            status.attempt = Some(attempt(journal, known));
        }
        // An attempt whose journal is gone must be closed, or the operator would wait for it for
        // ever.
        if let Some(lost) =
            status.attempt.as_mut().filter(|attempt| journal.is_none() && !attempt.phase.is_over())
        {
            lost.phase = Phase::RolledBack;
            lost.message = Some(
                "poolkeeper's record of the change (journal.json) was removed from the host, so \
                 check the host by hand"
                    .to_owned(),
            );
        }
        discovered
    }

    fn discover(&mut self, unit: &Unit, last: Option<&Base>) -> Result<Base> {
        if self.process.as_ref().is_none_or(|process| process.pid != unit.get("MainPID")) {
            let remembered = last.map(|base| Process {
                version: base.kubelet_version.clone(),
                arguments: base.arguments.clone(),
                ..Process::default()
            });
            let process =
                match (Process::of(unit.get("MainPID")), self.process.take().or(remembered)) {
                    (Ok(process), _) | (Err(_), Some(process)) => process,
                    (Err(error), None) => {
                        return Err(error.context("the kubelet has not been seen running"));
                    }
                };
            self.kubelet = Some(detect::kubelet(&process).map_err(|error| format!("{error:#}")));
            self.process = Some(process);
        }
        let base = base(self.process.as_ref().unwrap_or(&Process::default()))?;
        self.runtime.refresh(&base);
        let runtime = self.runtime.abilities.clone().or_else(|| last?.runtime.clone());
        Ok(Base { runtime, ..base })
    }

    /// Someone may have given the kubelet another --config-dir since we wrote ours.
    fn unread_drop_in(&self, journal: &Journal) -> Option<String> {
        let process = self.process.as_ref().filter(|process| !process.pid.is_empty())?;
        let revision = journal.current();
        drop_in_text(&revision.content)?;
        let read = process.config_dir.as_ref().map(|folder| folder.join(DROP_IN));
        let is_read = read.is_some_and(|path| revision.setup.files.contains_key(&path));
        (!is_read).then(|| "the kubelet's --config-dir changed".to_owned())
    }

    /// An import or another `version` may have voided our block since we wrote it.
    fn lost_handler(&self, journal: &Journal) -> Option<String> {
        let handlers = &journal.current().content.runtime_handlers;
        let name = self.runtime.settings.as_ref()?.missing(handlers)?;
        Some(format!(
            "containerd's effective configuration no longer has the runtime handler {name}"
        ))
    }
}

fn drift(journal: &Journal) -> Option<String> {
    let (setup, runtime) = (&journal.current().setup, &journal.installation.runtime);
    match setup.read_current(&Linux, runtime).map(|found| setup.differences(&found, runtime)) {
        Ok(places) if places.is_empty() => None,
        Ok(places) => Some(format!("{} changed", some_of(places))),
        Err(error) => Some(format!("{error:#}")),
    }
}

fn diagnose((start, end): (Timestamp, Timestamp)) -> Option<Cause> {
    let warn = |error: &anyhow::Error| tracing::warn!("cannot diagnose the failure: {error:#}");
    cause::between(start, end).inspect_err(warn).unwrap_or_default()
}

/// To the operator, a removal is a late rollback of the revision. It is inconclusive, so that the
/// revision is validated for the new kubelet, and ordered again if it passes.
fn removal_attempt(journal: &Journal, removal: &Removal, known: Option<&Attempt>) -> Attempt {
    let (id, revision) = (journal.order.attempt, journal.old.revision.clone());
    let attempt = Attempt { id, revision, ..Attempt::default() };
    let phase = match journal.stage {
        Stage::RolledBack { .. } => return Attempt { phase: Phase::Applied, ..attempt },
        Stage::Watching(_) | Stage::Applied => Phase::RolledBack,
        _ => Phase::RollingBack,
    };
    let known = known.filter(|known| known.id == id && known.phase == phase);
    let message = "the kubelet kept exiting after its binary or its main configuration file \
        changed, so the host removed the revision";
    Attempt {
        phase,
        message: Some(message.to_owned()),
        cause: known.map_or_else(|| diagnose(removal.failed_between), |known| known.cause.clone()),
        is_inconclusive: true,
        ..attempt
    }
}

fn attempt(journal: &Journal, known: Option<&Attempt>) -> Attempt {
    if let Some(removal) = &journal.removal {
        return removal_attempt(journal, removal, known);
    }
    let phase = match journal.stage {
        Stage::Applying { .. } => Phase::Applying,
        Stage::Verifying(_) => Phase::Verifying,
        Stage::Rebooting { .. } => Phase::Rebooting,
        Stage::Watching(_) | Stage::Applied => Phase::Applied,
        Stage::RollingBack | Stage::Recovering(_) => Phase::RollingBack,
        Stage::RolledBack { .. } => Phase::RolledBack,
    };
    let known = known.filter(|known| known.id == journal.order.attempt && known.phase == phase);
    let cause = match (known, &journal.failure) {
        (Some(known), _) => known.cause.clone(),
        (None, Some(failure)) => diagnose((journal.started, failure.at)),
        (None, None) => None,
    };
    let suffix = match journal.stage {
        Stage::RolledBack { has_recovered: false } => {
            ", and the kubelet is still not healthy after the rollback"
        }
        _ => "",
    };
    let whole_seconds = |time: Timestamp| Timestamp::from_second(time.as_second()).ok().map(Time);
    Attempt {
        id: journal.order.attempt,
        revision: journal.new.revision.clone(),
        phase,
        is_repair: journal.old.revision == journal.new.revision,
        message: journal
            .failure
            .as_ref()
            .map(|failure| clipped(&format!("{}{suffix}", failure.reason))),
        cause,
        healthy_since: journal.healthy_since.and_then(whole_seconds),
        had_contact: known.is_some_and(|known| known.had_contact),
        mismatch: known.and_then(|known| known.mismatch.clone()),
        is_inconclusive: journal.is_inconclusive(),
    }
}
