//! One pass over one pool: gather, decide, act, store.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use futures::StreamExt;
use k8s_openapi::api::core::v1::Node;
use kube::api::PostParams;
use kube::runtime::events::{Event, EventType, Recorder};
use kube::{Api, Resource, ResourceExt};
use poolkeeper_cluster::api::{self, call, list};
use poolkeeper_cluster::status::clipped;
use poolkeeper_cluster::{
    Interval, Mode, NO_REVISION, NodeConfig, NodeState, Pool, PoolRevision, PoolStatus, Rollout,
    Slot,
};

use super::context::Controller;
use crate::event::PoolEvent;
use crate::membership::{Member, Membership, Selections};
use crate::render::{Validator, render};
use crate::rollout::{Action, Inputs, decide, windows};
use crate::summary::{Validity, summarise};

/// A revision is validated on every node, so a pool's first revision waits this long for each
/// agent's first report.
const FIRST_REPORT: Interval = Interval(120);
const REQUESTS_AT_ONCE: usize = 16;

impl Controller {
    /// Returns whether the pool waits for something that is not watched.
    pub(super) async fn reconcile_pool(
        &self,
        pool: &Pool,
        selections: &Selections<'_>,
        took_control_plane: &mut bool,
    ) -> Result<bool> {
        let (name, uid, now) = (pool.name_any(), pool.uid().unwrap_or_default(), api::now());
        let mut status = pool.status.clone().unwrap_or_default();
        let stored = status.rollout.clone();
        let members = self.members(&name, &uid, &stored, selections);
        let rendered = render(&name, self.configs.objects.values());
        let validator = Validator {
            validations: &self.validations,
            stored: &self.revisions.objects,
            fresh: rendered.as_ref().ok(),
        };

        let is_window_open = windows::is_open(&pool.spec.rollout.windows, now);
        let mut validity: Validity = match &rendered {
            Ok(revision) => validator.validate(&members, &revision.name_any()),
            Err(errors) => Err(errors.clone()),
        };
        status.rendered_revision =
            validator.fresh.filter(|_| validity.is_ok()).map(|revision| revision.name_any());
        if let Some(pinned) = &pool.spec.pinned_revision {
            validity = validator.validate(&members, pinned);
        }
        if let Some(error) = pool.spec.selector().err().or(is_window_open.clone().err()) {
            validity = Err(vec![error]);
        }
        if let Some(revision) = validator.fresh.filter(|_| status.rendered_revision.is_some()) {
            self.store_revision(pool, revision).await?;
        }
        let wanted = pool.spec.pinned_revision.clone().or(status.rendered_revision.clone());
        let wanted = match wanted.filter(|_| validity.is_ok()) {
            Some(revision) if self.may_adopt(pool, &revision, &members).await? => Some(revision),
            _ => None,
        };

        let observations = self.observations(pool, &stored, &members, &validator).await;
        let inputs = Inputs {
            pool_uid: &uid,
            spec: &pool.spec,
            now,
            wanted: wanted.as_deref(),
            members: &members,
            deleted_nodes: &self.deleted_nodes(&stored).await?,
            observations: &self.succeeded(&name, observations).unwrap_or_default(),
            is_window_open: is_window_open.unwrap_or(false),
            is_control_plane_busy: *took_control_plane || self.is_control_plane_busy(&uid),
            disruption: &|member, revision| {
                Some(validator.validation(member, revision)?.as_ref().as_ref().ok()?.disruption)
            },
        };
        let mut decision = decide(&stored, &inputs);
        let next_release = validator.next_release(&members, |member| {
            let wanted = inputs.wanted.filter(|_| member.is_manageable());
            wanted.into_iter().chain([member.report.revision()]).collect()
        });
        summarise(&mut status, &decision, &inputs, &validity, &next_release);
        status.observed_generation = pool.metadata.generation.unwrap_or_default();
        *took_control_plane |=
            decision.rollout.slots.iter().any(|slot| self.is_control_plane(slot));

        let actions = decision.actions.iter().map(|(node, action)| async move {
            self.succeeded(node, self.act(pool, node, action).await);
        });
        futures::stream::iter(actions).buffer_unordered(REQUESTS_AT_ONCE).count().await;
        let is_busy = !status.rollout.slots.is_empty() || status.rollout.soaking_since.is_some();
        let gated =
            self.reconcile_gates(pool, &members, selections, &mut status, &mut decision.events);
        let is_busy = self.succeeded(&name, gated.await).unwrap_or(true) || is_busy;
        decision.events.extend(condition_events(pool.status.as_ref(), &status));
        decision.events.extend(self.health.assess(pool, &members, &mut status));
        self.store_status(pool, status, &decision.events).await?;
        Ok(is_busy)
    }

    fn members<'a>(
        &'a self,
        pool: &str,
        uid: &str,
        rollout: &Rollout,
        selections: &'a Selections,
    ) -> Vec<Member<'a>> {
        let known: BTreeSet<_> = named_nodes(rollout).map(|(_, uid)| uid).collect();
        let concerned =
            self.nodes.objects.values().zip(selections.values()).filter(|(node, pools)| {
                pools.iter().any(|name| name == pool)
                    || known.contains(node.uid.as_str())
                    || node.active_hold().is_some_and(|hold| hold.pool.as_deref() == Some(uid))
            });
        concerned
            .map(|(node, pools)| {
                Member::new(node, self.states.objects.get(&node.name), pool, pools)
            })
            .collect()
    }

    async fn store_revision(&self, pool: &Pool, revision: &PoolRevision) -> Result<()> {
        let name = revision.name_any();
        if pool.spec.mode == Mode::Observe
            || name == NO_REVISION
            || self.revisions.objects.contains_key(&name)
        {
            return Ok(());
        }
        match call(Api::all(self.client.clone()).create(&PostParams::default(), revision)).await {
            Err(error) if !api::is_conflict(&error) => Err(error),
            _ => Ok(()),
        }
    }

    async fn may_adopt(&self, pool: &Pool, revision: &str, members: &[Member<'_>]) -> Result<bool> {
        let is_target = pool
            .status
            .as_ref()
            .is_some_and(|status| status.rollout.target.as_deref() == Some(revision));
        if is_target
            || pool.spec.mode == Mode::Observe
            || pool.spec.pinned_revision.is_some()
            || pool.spec.paused
        {
            return Ok(true);
        }
        let is_awaited = |member: &Member| {
            let since = self
                .states
                .objects
                .get(&member.node.name)
                .and_then(|state| state.creation_timestamp());
            member.membership == Membership::AgentSilent
                && member.node.is_ready
                && since.is_none_or(|since| !FIRST_REPORT.has_passed(since.0, api::now()))
        };
        // Only the first revision waits, since a growing pool always has a node with no report.
        let is_first = pool.status.as_ref().is_none_or(|status| status.rollout.target.is_none());
        if is_first && members.iter().any(is_awaited) || !members.iter().any(Member::is_manageable)
        {
            return Ok(false);
        }
        // The watch of Pools may show a resume before the watch of NodeConfigs shows every fragment
        // that was written during the pause.
        let configs = list::<NodeConfig, NodeConfig>(&self.client).await?;
        Ok(render(&pool.name_any(), &configs).is_ok_and(|rendered| rendered.name_any() == revision))
    }

    async fn deleted_nodes(&self, rollout: &Rollout) -> Result<BTreeSet<String>> {
        let mut deleted_nodes = BTreeSet::new();
        for (name, uid) in named_nodes(rollout) {
            if self.nodes.objects.get(name).is_none_or(|node| node.uid != uid) {
                let live = call(Api::<Node>::all(self.client.clone()).get_opt(name)).await?;
                deleted_nodes.extend(
                    (live.and_then(|node| node.uid()).as_deref() != Some(uid))
                        .then(|| uid.to_owned()),
                );
            }
        }
        Ok(deleted_nodes)
    }

    fn is_control_plane(&self, slot: &Slot) -> bool {
        self.nodes.objects.get(&slot.node).is_some_and(|node| node.is_control_plane)
    }

    fn is_control_plane_busy(&self, pool_uid: &str) -> bool {
        let others = self
            .pools
            .objects
            .values()
            .filter(|pool| pool.metadata.uid.as_deref() != Some(pool_uid));
        let mut slots =
            others.flat_map(|pool| &pool.status).flat_map(|status| &status.rollout.slots);
        slots.any(|slot| self.is_control_plane(slot))
            || self.nodes.objects.values().any(|node| node.is_control_plane && !node.is_ready)
    }

    /// Each write fails if its object has changed since the decision saw it.
    async fn act(&self, pool: &Pool, name: &str, action: &Action) -> Result<()> {
        let node = self.nodes.objects.get(name).context("the Node no longer exists")?;
        let wanted = match *action {
            Action::Hold { attempt, taint } => {
                node.held(&pool.uid().unwrap_or_default(), attempt, taint)
            }
            Action::Release { attempt } => node.released(attempt),
            Action::Evict => return self.drains.evict(&self.drain(pool, name)).await,
            Action::Order(ref order) => {
                let state =
                    self.states.objects.get(name).filter(|state| state.spec.node_uid == node.uid);
                let mut state = state.context("the node has no NodeState")?.clone();
                state.spec.order = Some(order.clone());
                let states = Api::<NodeState>::all(self.client.clone());
                return call(states.replace(name, &PostParams::default(), &state)).await.map(drop);
            }
        };
        call(node.change_to(&wanted, &self.client)).await.map(drop)
    }

    async fn store_status(
        &self,
        pool: &Pool,
        status: PoolStatus,
        events: &[PoolEvent],
    ) -> Result<()> {
        if pool.status.as_ref() == Some(&status) {
            return Ok(());
        }
        let (name, new) = (pool.name_any(), Pool { status: Some(status), ..pool.clone() });
        call(Api::<Pool>::all(self.client.clone()).replace_status(
            &name,
            &PostParams::default(),
            &new,
        ))
        .await?;
        for event in events {
            tracing::info!(pool = name, reason = event.reason, "{}", event.message);
            self.metrics.count_event(&name, event.reason);
            let recorded = Event {
                type_: if event.is_warning { EventType::Warning } else { EventType::Normal },
                reason: event.reason.to_owned(),
                note: Some(clipped(&event.message)),
                action: "Rollout".to_owned(),
                secondary: None,
            };
            // A shared recorder would merge events of one reason, even with different messages.
            let recorder = Recorder::new(self.client.clone(), self.reporter.clone());
            self.succeeded(&name, call(recorder.publish(&recorded, &pool.object_ref(&()))).await);
        }
        Ok(())
    }
}

/// The name and uid of each node that the rollout names.
fn named_nodes(rollout: &Rollout) -> impl Iterator<Item = (&str, &str)> {
    let slots = rollout.slots.iter().map(|slot| (slot.node.as_str(), slot.uid.as_str()));
    slots.chain(rollout.canaries.iter().map(|canary| (canary.node.as_str(), canary.uid.as_str())))
}

/// An event for each condition that has turned bad.
fn condition_events(before: Option<&PoolStatus>, after: &PoolStatus) -> Vec<PoolEvent> {
    let bad = [
        ("Valid", "False", "RevisionInvalid"),
        ("Manageable", "False", "NodesLeftAlone"),
        ("Drifted", "True", "Drifted"),
        ("Upgradeable", "False", "UpgradeWouldFail"),
        ("GateStuck", "True", "GateStuck"),
        ("GatesValid", "False", "GateCannotPass"),
    ];
    let event = |(kind, value, reason): (&str, &str, &'static str)| {
        let message = |status: &PoolStatus| {
            let found = status
                .conditions
                .iter()
                .find(|condition| condition.type_ == kind && condition.status == value);
            found
                .filter(|condition| condition.reason != "AgentSilent")
                .map(|condition| condition.message.clone())
        };
        let new = message(after).filter(|text| before.and_then(message).as_ref() != Some(text))?;
        Some(PoolEvent { reason, message: new, is_warning: true })
    };
    bad.into_iter().filter_map(event).collect()
}
