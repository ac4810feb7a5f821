//! One pass over each ComplianceScan: ask its nodes, gather their answers, and start again when due.

use std::collections::BTreeSet;

use anyhow::Result;
use futures::future::join_all;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use kube::api::PostParams;
use kube::{Api, ResourceExt};
use poolkeeper_check::hardening::Form;
use poolkeeper_cluster::api::{self, call};
use poolkeeper_cluster::status::clipped;
use poolkeeper_cluster::{
    ComplianceScan, Interval, NodeState, ScanPhase, ScanRequest, ScanResult, ScanStatus,
};
use poolkeeper_kubelet::hardening::Policy;
use poolkeeper_revision::Reservations;

use super::context::Controller;
use super::scan_remediation::fragment_name;
use super::scan_target::ScanTarget;
use crate::compliance::kubelet::form_of;
use crate::compliance::regression::regression;
use crate::compliance::schedule;
use crate::compliance::tally::tally;
use crate::membership::{Member, Selections};

const TIMEOUT: Interval = Interval(120);
/// This limit keeps a pass short, since rollouts wait for it to end.
const NODES_PER_PASS: usize = 32;

fn run_id(scan: &ComplianceScan, status: &ScanStatus) -> String {
    format!("{}-{}", scan.uid().unwrap_or_default(), status.run)
}

impl Controller {
    /// Returns whether another pass is due soon.
    pub(super) async fn reconcile_scans(&self, selections: &Selections<'_>) -> bool {
        if !self.scans.is_filled {
            return false;
        }
        let mut is_busy = self.forget_requests().await;
        for (name, scan) in &self.scans.objects {
            is_busy |=
                self.succeeded(name, self.reconcile_scan(scan, selections).await).unwrap_or(true);
        }
        is_busy
    }

    async fn reconcile_scan(
        &self,
        scan: &ComplianceScan,
        selections: &Selections<'_>,
    ) -> Result<bool> {
        let mut status = scan.status.clone().unwrap_or_default();
        let generation = scan.metadata.generation.unwrap_or_default();
        let is_edited =
            std::mem::replace(&mut status.observed_generation, generation) != generation;
        match (self.policy_of(scan, selections), status.phase) {
            (Err(why), _) => {
                status = without_results(status, ScanPhase::Invalid);
                (status.result, status.message) = (Some(ScanResult::Error), clipped(&why));
            }
            (Ok(policy), ScanPhase::Running) if !is_edited => {
                self.gather(scan, &policy, &mut status, selections).await;
            }
            (Ok(_), ScanPhase::Done) if !is_edited && !self.is_due(scan, &status) => {
                self.remediate(scan, &mut status.remediation).await?;
            }
            (Ok(_), _) => {
                status = without_results(status, ScanPhase::Running);
                (status.run, status.started) = (status.run + 1, Some(Time(api::now())));
                status.revisions = self.settled_revisions(scan).unwrap_or_default();
            }
        }
        if status.result == Some(ScanResult::Compliant)
            && let Some(regression) = self.remediation_regression(scan, selections)
        {
            status.result = Some(ScanResult::Error);
            status.message = clipped(&format!("no rule fails, but {regression}"));
        }
        let is_running = status.phase == ScanPhase::Running;
        if scan.status.as_ref() != Some(&status) {
            let (name, remediation) = (scan.name_any(), status.remediation.state);
            tracing::info!(scan = name, phase = ?status.phase, ?remediation, "{}", status.message);
            let new = ComplianceScan { status: Some(status), ..scan.clone() };
            let scans = Api::<ComplianceScan>::all(self.client.clone());
            call(scans.replace_status(&name, &PostParams::default(), &new)).await?;
        }
        Ok(is_running)
    }

    fn policy_of(&self, scan: &ComplianceScan, selections: &Selections) -> Result<Policy, String> {
        if let Some(name) =
            scan.spec.pools.iter().find(|name| !self.pools.objects.contains_key(*name))
        {
            return Err(format!("there is no Pool {name}"));
        }
        scan.spec.schedule.as_ref().map(|cron| schedule::next(cron, api::now())).transpose()?;
        let policy =
            Policy::of_json(&scan.spec.policy()).map_err(|why| format!("tailoring: {why}"))?;
        let Some(values) = scan.spec.tailoring.get("values") else { return Ok(policy) };
        let reservations = Reservations::of_settings(values);
        let objection = self.scanned(scan, selections).find_map(|member| {
            let why = reservations.exceeding(&member.node.capacity).pop()?;
            Some(format!("tailoring: {why} (on {})", member.node.name))
        });
        objection.map_or(Ok(policy), Err)
    }

    fn scanned<'a>(
        &'a self,
        scan: &'a ComplianceScan,
        selections: &'a Selections,
    ) -> impl Iterator<Item = Member<'a>> {
        self.nodes.objects.values().zip(selections.values()).filter_map(|(node, pools)| {
            let pool = scan.spec.pools.iter().find(|pool| pools.contains(pool))?;
            Some(Member::new(node, self.states.objects.get(&node.name), pool, pools))
        })
    }

    /// What the scan's own remediation has done to some node, if it has broken one.
    fn remediation_regression(
        &self,
        scan: &ComplianceScan,
        selections: &Selections,
    ) -> Option<String> {
        let fragment = fragment_name(scan);
        self.scanned(scan, selections).filter(Member::is_manageable).find_map(|member| {
            let revision = &self.revisions.objects.get(member.report.revision())?.spec;
            revision.sources.iter().find(|source| source.name == fragment)?;
            regression(&member, &self.pools.objects.get(&revision.pool)?.status.as_ref()?.rollout)
        })
    }

    /// Whether to scan again: by the schedule, or because a remediation was applied or undone.
    fn is_due(&self, scan: &ComplianceScan, status: &ScanStatus) -> bool {
        let last = scan.spec.schedule.as_ref().zip(status.finished.as_ref());
        let next = last.and_then(|(cron, finished)| schedule::next(cron, finished.0).ok());
        let has_remediated = status.remediation.written.is_some()
            || status.remediation.state == poolkeeper_cluster::RemediationState::Undone;
        next.is_some_and(|due| due <= api::now())
            || has_remediated
                && self.settled_revisions(scan).is_some_and(|settled| settled != status.revisions)
    }

    async fn gather(
        &self,
        scan: &ComplianceScan,
        policy: &Policy,
        status: &mut ScanStatus,
        selections: &Selections<'_>,
    ) {
        let id = run_id(scan, status);
        let started = status.started.as_ref().map(|time| time.0).unwrap_or_default();
        // Newer nodes are left out, or the scan of a growing pool would never end.
        let nodes = self.nodes.objects.values().filter(|node| node.created <= started);
        let targets = Vec::from_iter(nodes.filter_map(|node| {
            let pool =
                scan.spec.pools.iter().find(|pool| selections[&*node.name].contains(pool))?;
            let state =
                self.states.objects.get(&node.name).filter(|state| state.spec.node_uid == node.uid);
            let request =
                state.and_then(|state| state.spec.scans.iter().find(|request| request.id == id));
            Some(ScanTarget { node, pool, state, request })
        }));
        let unasked =
            targets.iter().filter(|target| target.request.is_none() && target.node.is_ready);
        let unasked =
            unasked.filter_map(|target| Some((target.node, target.state?))).take(NODES_PER_PASS);
        join_all(unasked.map(async |(node, state)| {
            let request = ScanRequest {
                id: id.clone(),
                at: Time(api::now()),
                policy: scan.spec.policy(),
                configz: None,
                is_openshift: form_of(node) == Form::OpenShift,
            };
            self.set_requests(state, [&state.spec.scans[..], &[request]].concat()).await;
        }))
        .await;

        let timeout = scan.spec.timeout.unwrap_or(TIMEOUT);
        let answers: Option<Vec<_>> =
            targets.iter().map(|target| target.answer(timeout, started)).collect();
        let Some(answers) = answers else { return };
        tally(status, &answers);
        let by_files = targets.iter().filter_map(ScanTarget::report);
        let by_files = by_files.filter(|report| report.error.is_none() && report.configz.is_none());
        if let count @ 1.. = by_files.count() {
            status.message += &format!(
                "; /configz could not be read on {count} of the nodes, so their configuration \
                 files were checked instead"
            );
        }
        (status.phase, status.finished) = (ScanPhase::Done, Some(Time(api::now())));
        self.propose_remediation(scan, policy, status, (&targets, &answers), selections).await;
    }

    /// Removes the requests of finished runs, and returns whether there were any.
    async fn forget_requests(&self) -> bool {
        let running = BTreeSet::from_iter(self.scans.objects.values().filter_map(|scan| {
            Some(run_id(
                scan,
                scan.status.as_ref().filter(|status| status.phase == ScanPhase::Running)?,
            ))
        }));
        let is_wanted = |request: &ScanRequest| running.contains(&request.id);
        let stale =
            self.states.objects.values().filter(|state| !state.spec.scans.iter().all(is_wanted));
        let writes = stale.take(NODES_PER_PASS).map(|state| {
            self.set_requests(
                state,
                state.spec.scans.iter().filter(|request| is_wanted(request)).cloned().collect(),
            )
        });
        !join_all(writes).await.is_empty()
    }

    async fn set_requests(&self, state: &NodeState, requests: Vec<ScanRequest>) {
        let (name, mut state) = (state.name_any(), state.clone());
        state.spec.scans = requests;
        let states = Api::<NodeState>::all(self.client.clone());
        self.succeeded(&name, call(states.replace(&name, &PostParams::default(), &state)).await);
    }
}

/// The status without the last run's results.
fn without_results(old: ScanStatus, phase: ScanPhase) -> ScanStatus {
    let ScanStatus { observed_generation, run, mut remediation, .. } = old;
    (remediation.proposal, remediation.obstacle) = (None, None);
    (remediation.left_out, remediation.instructions) = Default::default();
    ScanStatus { observed_generation, run, remediation, phase, ..ScanStatus::default() }
}
