//! Runs a rollout's probe pods, and looks for evictions.

use std::cell::RefCell;
use std::collections::BTreeSet;

use anyhow::Result;
use futures::StreamExt;
use jiff::SignedDuration;
use k8s_openapi::api::core::v1::Pod;
use kube::api::{DeleteParams, ListParams};
use kube::{Api, ResourceExt};
use poolkeeper_cluster::api::{self, call};
use poolkeeper_cluster::status::some_of;
use poolkeeper_cluster::{Baseline, Disruption, Pool, ProbeKind, Slot};

use super::context::Controller;
use crate::membership::Member;
use crate::pod_status;
use crate::rollout::Observation;
use crate::rollout::probe::{self, Answer, KEY_LABEL, POOL_LABEL, Probe};

/// A probe that fails before a change only delays a node. One that fails after it fails the
/// revision, so its tries must outlast the pod network's start after a boot, and an API outage.
const TRIES_BEFORE: usize = 2;
const TRIES_AFTER: usize = 3;
/// A kubelet may evict before its agent has first seen it healthy.
const EVICTION_LEAD: SignedDuration = SignedDuration::from_secs(60);
const REQUESTS_AT_ONCE: usize = 16;

/// One pool's probe pods in one pass.
pub(super) struct Probes<'a> {
    controller: &'a Controller,
    pool: &'a Pool,
    pods: Vec<Pod>,
    /// The keys of the probes that are still needed.
    kept: RefCell<BTreeSet<String>>,
}

impl<'a> Probes<'a> {
    pub async fn of(controller: &'a Controller, pool: &'a Pool) -> Result<Probes<'a>> {
        let pods = controller.probe_pods(POOL_LABEL, pool).await?;
        Ok(Probes { controller, pool, pods, kept: RefCell::default() })
    }

    /// The kinds of probe that work, or why the network probe does not. The outer `Err` is what is
    /// still awaited.
    pub async fn before(
        &self,
        slot: &Slot,
        member: &Member<'_>,
        extras: Vec<ProbeKind>,
    ) -> Result<Result<Vec<ProbeKind>, String>, Observation> {
        let run_id = format!("before {}", slot.attempt);
        let kinds = Vec::from_iter([ProbeKind::Network].into_iter().chain(extras));
        let mut working = Vec::new();
        for (kind, answer) in self.ask(member, &run_id, &kinds, TRIES_BEFORE).await {
            match answer {
                Ok(Answer::Works) => working.push(kind),
                Ok(Answer::Pending(why)) => return Err(waiting(kind, "before the change", why)),
                _ if kind != ProbeKind::Network => {}
                Ok(Answer::Fails(why) | Answer::NoRoom(why)) => return Ok(Err(why)),
                Err(error) => return Ok(Err(format!("{error:#}"))),
            }
        }
        Ok(Ok(working))
    }

    pub async fn after(
        &self,
        slot: &Slot,
        member: &Member<'_>,
        baseline: &Baseline,
    ) -> Result<Observation> {
        let run_id = format!("after {}", slot.attempt);
        for (kind, answer) in self.ask(member, &run_id, &baseline.probes, TRIES_AFTER).await {
            match answer {
                Ok(Answer::Works) => {}
                // Other pods have filled the node, which is possible only if it was not drained.
                Ok(Answer::NoRoom(_)) if slot.disruption == Disruption::Restart => {}
                Ok(Answer::Fails(why) | Answer::NoRoom(why)) => return Ok(failed(kind, &why)),
                Ok(Answer::Pending(why)) => return Ok(waiting(kind, "after the change", why)),
                Err(error) => {
                    return Ok(waiting(kind, "after the change", Some(format!("{error:#}"))));
                }
            }
        }
        self.evictions(member, baseline).await
    }

    /// A canary passes only on a probe that works, whether or not one worked before.
    pub async fn last(
        &self,
        member: &Member<'_>,
        baseline: &Baseline,
        run_id: &str,
    ) -> Result<Observation> {
        let kinds =
            if baseline.probes.is_empty() { &[ProbeKind::Network][..] } else { &baseline.probes };
        for (kind, answer) in self.ask(member, run_id, kinds, TRIES_AFTER).await {
            return Ok(match answer {
                Ok(Answer::Works) => continue,
                Ok(Answer::Pending(why)) => waiting(kind, "at the end of the soak", why),
                Ok(Answer::Fails(why)) if baseline.probes.contains(&kind) => failed(kind, &why),
                Ok(Answer::Fails(why) | Answer::NoRoom(why)) => Observation::Inconclusive(why),
                Err(error) => Observation::Inconclusive(format!("{error:#}")),
            });
        }
        self.evictions(member, baseline).await
    }

    async fn ask(
        &self,
        member: &Member<'_>,
        run_id: &str,
        kinds: &[ProbeKind],
        tries: usize,
    ) -> Vec<(ProbeKind, Result<Answer>)> {
        let mut answers = Vec::new();
        for &kind in kinds.iter().filter(|_| !self.pool.spec.rollout.skip_probes) {
            let probe = Probe { pool: self.pool, node: member.node, run_id, kind, tries };
            answers.push((kind, self.run(&probe).await));
        }
        answers
    }

    async fn run(&self, probe: &Probe<'_>) -> Result<Answer> {
        self.kept.borrow_mut().insert(probe.key());
        let tries = probe.tries_among(&self.pods);
        let event = match tries.last() {
            Some(latest) => self.controller.last_warning(latest).await?,
            None => None,
        };
        let (answer, is_next_due) = probe.answer(&tries, event.as_deref(), api::now());
        if is_next_due {
            self.controller.create_probe_pod(&probe.pod(tries.len() + 1)?).await?;
        }
        Ok(answer)
    }

    /// A node that was under pressure already would have evicted anyway.
    async fn evictions(&self, member: &Member<'_>, baseline: &Baseline) -> Result<Observation> {
        let was_pressed = baseline.signs.iter().any(|sign| sign.ends_with("Pressure"));
        let attempt = member.report.attempt.as_ref().filter(|_| !was_pressed);
        let Some(healthy) = attempt.and_then(|attempt| attempt.healthy_since.as_ref()) else {
            return Ok(Observation::Done);
        };
        let since = healthy.0.checked_sub(EVICTION_LEAD)?;
        let failed = format!("spec.nodeName={},status.phase=Failed", member.node.name);
        let pods = Api::<Pod>::all(self.controller.client.clone());
        // `match_any` reads from the API server's cache, which indexes pods by node.
        let pods = call(pods.list(&ListParams::default().match_any().fields(&failed))).await?;
        let evicted = pods.iter().filter(|pod| pod_status::was_evicted(pod, since));
        Ok(match some_of(evicted.map(pod_status::qualified_name)) {
            none if none.is_empty() => Observation::Done,
            pods => Observation::Failed(format!("the kubelet has evicted {pods} since the change")),
        })
    }

    /// Deletes the pods of the probes that this pass did not use.
    pub async fn delete_unused(self) {
        let (kept, controller) = (self.kept.take(), self.controller);
        let api = &Api::<Pod>::default_namespaced(controller.client.clone());
        let is_spent = |pod: &&Pod| {
            pod.metadata.deletion_timestamp.is_none()
                && pod.labels().get(KEY_LABEL).is_none_or(|key| !kept.contains(key))
        };
        let deletions = self.pods.iter().filter(is_spent).map(|pod| async move {
            let deleted = call(api.delete(&pod.name_any(), &DeleteParams::default())).await;
            if !deleted.as_ref().is_err_and(api::is_not_found) {
                controller.succeeded(&pod.name_any(), deleted);
            }
        });
        futures::stream::iter(deletions).buffer_unordered(REQUESTS_AT_ONCE).count().await;
    }

    pub fn is_empty(&self) -> bool {
        self.pods.is_empty() && self.kept.borrow().is_empty()
    }
}

fn waiting(kind: ProbeKind, when: &str, last_failure: Option<String>) -> Observation {
    let failure =
        last_failure.map(|why| format!(" (the last attempt failed: {why})")).unwrap_or_default();
    Observation::WaitingFor(format!("a probe pod to {} {when}{failure}", probe::task(kind)))
}

fn failed(kind: ProbeKind, why: &str) -> Observation {
    Observation::Failed(format!("a new pod can no longer {}: {why}", probe::task(kind)))
}
