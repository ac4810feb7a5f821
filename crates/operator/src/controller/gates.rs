//! One pass over a pool's gated nodes: check the gates, write the conditions, lift the taint.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use futures::StreamExt;
use k8s_openapi::api::apps::v1::DaemonSet;
use k8s_openapi::api::core::v1::{Node, Pod};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;
use kube::api::{DeleteParams, ListParams, Patch, PatchParams};
use kube::{Api, ResourceExt};
use poolkeeper_cluster::api::{self, call};
use poolkeeper_cluster::status::set_condition;
use poolkeeper_cluster::{
    Check, GATE_STUCK, GATES_PASSED, GATES_VALID, Gates, NodeSummary, Pool, PoolStatus, Rollout,
    lift_startup_taint,
};
use serde_json::json;

use super::context::Controller;
use crate::event::PoolEvent;
use crate::gates::probe::{POOL_LABEL, Probe, SHORTEST_ATTEMPT};
use crate::gates::{self, GateResult, daemon};
use crate::membership::{Member, Selections};
use crate::pod_status;

/// A dry run leaves a finished pod for each gate on each node that it tries.
const DRY_RUN_NODES: usize = 10;
const NODES_AT_ONCE: usize = 16;

/// What all the nodes of a pool share in one pass.
struct GatePass<'a> {
    pool: &'a Pool,
    gates: &'a Gates,
    rollout: &'a Rollout,
    /// The gates' DaemonSets that exist, by `NAMESPACE/NAME`.
    daemon_sets: BTreeMap<String, DaemonSet>,
    probes: Vec<Pod>,
    /// The names of the probe pods that are still needed.
    kept: RefCell<BTreeSet<String>>,
}

impl Controller {
    /// Returns whether another pass is due soon.
    pub(super) async fn reconcile_gates(
        &self,
        pool: &Pool,
        members: &[Member<'_>],
        selections: &Selections<'_>,
        status: &mut PoolStatus,
        events: &mut Vec<PoolEvent>,
    ) -> Result<bool> {
        let gates = gates::of_pool(&pool.spec);
        let mut nodes = Vec::from_iter(members.iter().filter(|member| {
            (member.node.is_gated || gates.dry_run)
                && self
                    .gating_pool(member.node, selections)
                    .is_ok_and(|gating| gating.uid() == pool.uid())
        }));
        if nodes.is_empty() && pool.spec.gates.is_none() && status.gates.is_none() {
            return Ok(false);
        }
        nodes.sort_by_key(|member| Reverse(member.node.created));
        let nodes = nodes.into_iter().enumerate();
        let nodes = nodes.filter(|(at, member)| member.node.is_gated || *at < DRY_RUN_NODES);

        let (daemon_sets, warnings) = self.gated_daemon_sets(&gates).await?;
        let pods = Api::<Pod>::default_namespaced(self.client.clone());
        let probes = self.probe_pods(POOL_LABEL, pool).await?;
        let (rollout, kept) = (status.rollout.clone(), RefCell::default());
        let pass = &GatePass { pool, gates: &gates, rollout: &rollout, daemon_sets, probes, kept };
        let evaluations = nodes.map(|(_, member)| self.evaluate_node(pass, member));
        let evaluations: Vec<_> =
            futures::stream::iter(evaluations).buffered(NODES_AT_ONCE).collect().await;

        let mut is_busy = false;
        let mut waiting = Vec::new();
        for (evaluation, is_stored) in evaluations {
            is_busy |=
                !is_stored || !gates.dry_run && evaluation.closed.iter().any(|gate| !gate.is_stuck);
            if evaluation.releases && is_stored && !gates.dry_run {
                events.extend(evaluation.closed.iter().map(|gate| {
                    let message = format!(
                        "the start-up taint was removed from {} although gate {} did not pass: {}",
                        gate.node,
                        gate.gate,
                        gate.why()
                    );
                    PoolEvent { reason: "GateTimedOut", message, is_warning: true }
                }));
            } else if !evaluation.closed.is_empty() {
                waiting.push(evaluation.closed);
            }
        }
        let kept = pass.kept.take();
        for pod in pass.probes.iter().filter(|pod| pod.metadata.deletion_timestamp.is_none()) {
            if !kept.contains(&pod.name_any()) {
                match call(pods.delete(&pod.name_any(), &DeleteParams::default())).await {
                    Err(error) if !api::is_not_found(&error) => return Err(error),
                    _ => {}
                }
            }
        }
        if pool.spec.gates.is_none() && waiting.is_empty() {
            status.gates = None;
            status.conditions.retain(|condition| {
                condition.type_ != GATE_STUCK && condition.type_ != GATES_VALID
            });
        } else {
            gates::summarise(status, waiting, &warnings, api::now());
        }
        Ok(is_busy)
    }

    /// Writes on each gated node that has no gating pool why it stays gated.
    pub(super) async fn explain_stray_gates(&self, selections: &Selections<'_>) -> Result<()> {
        for node in self.nodes.objects.values().filter(|node| node.is_gated) {
            if let Err((reason, message)) = self.gating_pool(node, selections) {
                let mut conditions = node.gate_conditions.clone();
                conditions.retain(|condition| condition.type_ == GATES_PASSED);
                set_condition(&mut conditions, GATES_PASSED, (false, reason, &message), api::now());
                self.store_gates(node, &conditions, false).await?;
            }
        }
        Ok(())
    }

    fn gating_pool(
        &self,
        node: &NodeSummary,
        selections: &Selections,
    ) -> Result<&Pool, (&'static str, String)> {
        let names = selections.get(node.name.as_str()).into_iter().flatten();
        gates::gating_pool(&Vec::from_iter(names.filter_map(|name| self.pools.objects.get(name))))
    }

    async fn gated_daemon_sets(
        &self,
        gates: &Gates,
    ) -> Result<(BTreeMap<String, DaemonSet>, Vec<String>)> {
        let (mut sets, mut warnings) = (BTreeMap::new(), Vec::new());
        for gate in &gates.checks {
            if let Check::DaemonSet { namespace, name } = &gate.check {
                let api = Api::<DaemonSet>::namespaced(self.client.clone(), namespace);
                let (set, name) = (call(api.get_opt(name)).await?, format!("{namespace}/{name}"));
                warnings.extend(
                    daemon::why_never_passes(&name, set.as_ref())
                        .map(|why_never_passes| why_never_passes.message),
                );
                sets.extend(set.map(|set| (name, set)));
            }
        }
        Ok((sets, warnings))
    }

    /// Also returns whether the result was stored on the Node.
    async fn evaluate_node(
        &self,
        pass: &GatePass<'_>,
        member: &Member<'_>,
    ) -> (gates::Evaluation, bool) {
        let (node, mut results) = (member.node, Vec::new());
        for gate in &pass.gates.checks {
            let result = match &gate.check {
                Check::Revision {} => Ok(gates::revision(member, &pass.pool.spec, pass.rollout)),
                Check::DaemonSet { namespace, name } => {
                    self.check_daemon_set(pass, node, namespace, name).await
                }
                check => self.check_probe(pass, &Probe { pool: pass.pool, node, check }).await,
            };
            results.push(
                result.unwrap_or_else(|error| {
                    GateResult::closed("CannotProbe", format!("{error:#}"))
                }),
            );
        }
        let evaluation = gates::evaluate(node, pass.gates, &results, api::now(), |message| {
            self.causes.of(message)
        });
        let stored = match node.is_gated {
            true => self.store_gates(node, &evaluation.conditions, evaluation.releases).await,
            false => Ok(()),
        };
        (evaluation, self.succeeded(&node.name, stored).is_some())
    }

    async fn check_daemon_set(
        &self,
        pass: &GatePass<'_>,
        node: &NodeSummary,
        namespace: &str,
        name: &str,
    ) -> Result<GateResult> {
        let here =
            ListParams::default().match_any().fields(&format!("spec.nodeName={}", node.name));
        let pods = call(Api::<Pod>::namespaced(self.client.clone(), namespace).list(&here)).await?;
        let name = format!("{namespace}/{name}");
        let set = pass.daemon_sets.get(&name);
        let pod = set.and_then(|set| daemon::pod_of(set, &pods.items));
        let event = match pod {
            Some(pod) => self.last_warning(pod).await?,
            None => None,
        };
        Ok(daemon::result(&name, set, pod, event.as_deref()))
    }

    async fn check_probe(&self, pass: &GatePass<'_>, probe: &Probe<'_>) -> Result<GateResult> {
        let start = async |earlier: Option<(&Pod, &GateResult)>| {
            let pod = probe.pod(pass.gates.timeout, earlier)?;
            self.create_probe_pod(&pod).await.map(|()| probe.result(&pod, None))
        };
        let Some(pod) = probe.latest(&pass.probes) else { return start(None).await };
        pass.kept.borrow_mut().insert(pod.name_any());
        let result = probe.result(pod, self.last_warning(pod).await?.as_deref());
        let is_due = pod
            .creation_timestamp()
            .is_some_and(|created| SHORTEST_ATTEMPT.has_passed(created.0, api::now()));
        if !result.is_open && pod_status::phase(pod) == "Failed" && is_due {
            start(Some((pod, &result))).await?;
        }
        Ok(result)
    }

    /// Fails if the Node has changed since it was evaluated. The conditions are written before the
    /// taint is lifted, so a released node always shows why.
    async fn store_gates(
        &self,
        node: &NodeSummary,
        wanted: &[Condition],
        releases: bool,
    ) -> Result<()> {
        let old = &node.gate_conditions;
        let changed = wanted
            .iter()
            .filter(|condition| !old.contains(condition))
            .map(|condition| json!(condition));
        let gone =
            old.iter().filter(|old| wanted.iter().all(|condition| condition.type_ != old.type_));
        let gone = gone.map(|condition| json!({"type": condition.type_, "$patch": "delete"}));
        let conditions = Vec::from_iter(changed.chain(gone));
        if conditions.is_empty() && !releases {
            return Ok(());
        }
        let patch = Patch::Strategic(json!({
            "metadata": {"resourceVersion": node.resource_version},
            "status": {"conditions": conditions},
        }));
        let nodes = Api::<Node>::all(self.client.clone());
        let stored = call(nodes.patch_status(&node.name, &PatchParams::default(), &patch)).await?;
        if releases {
            call(lift_startup_taint(&self.client, &stored)).await?;
            tracing::info!(node = node.name, "removed the start-up taint");
        }
        Ok(())
    }
}
