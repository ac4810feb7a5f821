//! Carries out what the Pools' stored statuses say of repairs and the brake, and publishes faults.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::Result;
use futures::StreamExt;
use k8s_openapi::api::core::v1::{Node, ObjectReference};
use kube::Api;
use kube::api::{Patch, PatchParams, PostParams};
use kube::runtime::events::{Event, EventType, Recorder};
use poolkeeper_cluster::api::{self, call};
use poolkeeper_cluster::status::clipped;
use poolkeeper_cluster::{
    Interval, NEEDS_REPLACEMENT, NODE_FAULT, NodeState, NodeSummary, Repair, RepairStep,
};
use poolkeeper_live::switch::Switch;
use serde_json::json;

use super::context::Controller;
use crate::membership::{Member, Selections};

/// A restart that could not be ordered within this time is dropped.
const ORDER_LIFE: Interval = Interval(120);
/// This limit keeps a fault on every node from delaying the rollouts.
const CONDITIONS_IN_A_PASS: usize = 64;

/// A Node condition's type, with its reason and message if it should be true.
type Wanted = (&'static str, Option<(String, String)>);

impl Controller {
    pub(super) async fn apply_health(&self, selections: &Selections<'_>) {
        if let Some(startup_timer) = &mut *self.health.startup_timer.borrow_mut() {
            startup_timer.keep_only(self.nodes.objects.values());
        }
        let mut marked = BTreeMap::new();
        for pool in self.pools.objects.values().filter(|pool| pool.spec.repair.enabled) {
            for repair in pool.status.iter().flat_map(|status| &status.repairs.recent) {
                match repair.step {
                    RepairStep::MarkForReplacement => drop(marked.insert(&repair.uid, repair)),
                    _ => drop(self.succeeded(&repair.node, self.order(repair).await)),
                }
            }
        }

        let (mut faults, mut changes) = (Vec::new(), Vec::new());
        for (node, pools) in self.nodes.objects.values().zip(selections.values()) {
            let member = Member::new(node, self.states.objects.get(&node.name), "", &[]);
            let fault = pools.first().zip(member.fault());
            faults.extend(fault.map(|(pool, cause)| [pool, &node.name, &cause.id]));
            let fault = fault.map(|(_, cause)| {
                (camel_case(&cause.id), format!("{}: {} {}", cause.id, cause.message, cause.cure))
            });
            let mark = marked.get(&node.uid).map(|repair| {
                (
                    camel_case(&repair.reason),
                    format!("{}: this machine needs to be replaced", repair.reason),
                )
            });
            let wanted = [(NODE_FAULT, fault), (NEEDS_REPLACEMENT, mark)];
            changes.extend(
                wanted
                    .into_iter()
                    .filter(|condition| differs(node, condition))
                    .map(|condition| (node, condition)),
            );
        }
        self.metrics.show_health(self.pools.objects.values(), faults);
        let changes =
            changes.into_iter().take(CONDITIONS_IN_A_PASS).map(|(node, wanted)| async move {
                self.succeeded(&node.name, self.publish(node, wanted).await);
            });
        futures::stream::iter(changes).buffer_unordered(8).count().await;
        self.update_switches().await;
    }

    async fn order(&self, repair: &Repair) -> Result<()> {
        let state = self.states.objects.get(&repair.node).filter(|state| {
            state.spec.node_uid == repair.uid
                && state.spec.repair.as_ref().is_none_or(|ordered| ordered.at.0 < repair.at.0)
                && !ORDER_LIFE.has_passed(repair.at.0, api::now())
        });
        let Some(mut state) = state.cloned() else { return Ok(()) };
        state.spec.repair = Some(repair.clone());
        let states = Api::<NodeState>::all(self.client.clone());
        call(states.replace(&repair.node, &PostParams::default(), &state)).await.map(drop)
    }

    /// The write fails if the Node has changed, so each transition gives one event.
    async fn publish(&self, node: &NodeSummary, (kind, wanted): Wanted) -> Result<()> {
        let (is_true, now) = (wanted.is_some(), api::now().to_string());
        let (reason, message) = wanted.unwrap_or_else(|| ("Cleared".to_owned(), String::new()));
        let condition = json!({
            "type": kind, "status": if is_true { "True" } else { "False" }, "reason": reason,
            "message": clipped(&message), "lastTransitionTime": now, "lastHeartbeatTime": now,
        });
        let patch = json!({"metadata": {"resourceVersion": node.resource_version},
            "status": {"conditions": [condition]}});
        let nodes = Api::<Node>::all(self.client.clone());
        call(nodes.patch_status(&node.name, &PatchParams::default(), &Patch::Strategic(patch)))
            .await?;

        let name = kind.trim_start_matches("poolkeeper.dev/");
        let event = Event {
            type_: if is_true { EventType::Warning } else { EventType::Normal },
            reason: if is_true { name.to_owned() } else { format!("{name}Cleared") },
            note: is_true.then(|| clipped(&message)),
            action: "Diagnose".to_owned(),
            secondary: None,
        };
        let about = ObjectReference {
            api_version: Some("v1".to_owned()),
            kind: Some("Node".to_owned()),
            name: Some(node.name.clone()),
            uid: Some(node.uid.clone()),
            ..ObjectReference::default()
        };
        call(Recorder::new(self.client.clone(), self.reporter.clone()).publish(&event, &about))
            .await
    }

    async fn update_switches(&self) {
        let Some(snapshot) = self.health.snapshots.borrow().clone() else { return };
        if !Arc::ptr_eq(&self.health.changed_switches.borrow().0, &snapshot) {
            self.health.changed_switches.replace((snapshot.clone(), BTreeSet::new()));
        }
        let mut stopped = BTreeMap::new();
        for (name, pool) in
            self.pools.objects.iter().filter(|(_, pool)| pool.spec.brake.stop_engine)
        {
            let brakes = pool
                .status
                .iter()
                .map(|status| &status.brake)
                .filter(|brake| brake.cause.is_some());
            let groups =
                brakes.flat_map(|brake| &brake.casualties).flat_map(|failed| &failed.group);
            stopped.extend(groups.map(|group| (group, name)));
        }
        let autoscalers = &snapshot.autoscalers;
        let machines = autoscalers.claims.iter().flat_map(|claim| &claim.switch);
        for switch in autoscalers.switches.iter().chain(machines) {
            let patch = match switch.group.as_ref().and_then(|group| stopped.get(group)) {
                Some(pool) => switch.pause(pool),
                None => switch.restore(),
            };
            let Switch { group, name, .. } = switch;
            if let Some(patch) = patch
                && self.health.changed_switches.borrow_mut().1.insert((group.clone(), name.clone()))
                && self.succeeded(name, switch.apply(&self.client, patch).await).is_some()
            {
                tracing::info!(
                    name,
                    was_held_by = switch.held_by(),
                    "stopped or resumed an autoscaler for a brake"
                );
            }
        }
    }
}

/// Whether the condition must be written. A missing condition counts as false.
fn differs(node: &NodeSummary, (kind, wanted): &Wanted) -> bool {
    let shown = node
        .health
        .own_conditions
        .iter()
        .find(|condition| condition.type_ == *kind && condition.status == "True");
    shown.and_then(|condition| condition.reason.as_ref())
        != wanted.as_ref().map(|(reason, _)| reason)
}

/// Turns `runtime/down` into `RuntimeDown`.
fn camel_case(id: &str) -> String {
    let words = id.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.take(8).map(|word| word[..1].to_uppercase() + &word[1..word.len().min(32)]).collect()
}
