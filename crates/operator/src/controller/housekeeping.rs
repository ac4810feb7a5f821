//! Work that belongs to no one pool: a NodeState for each node, and cleaning up after deleted
//! pools.

use std::collections::BTreeSet;

use anyhow::Result;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;
use kube::api::{DeleteParams, PostParams, Preconditions};
use kube::{Api, Resource, ResourceExt};
use poolkeeper_cluster::api::{self, call, list};
use poolkeeper_cluster::{Interval, NodeState, NodeStateSpec, NodeSummary, Pool, PoolRevision};

use super::context::Controller;
use crate::membership::{Member, Selections};

/// This gives a pool time to refer to a new revision, and a user time to pin one.
const UNUSED_REVISION_LIFE: Interval = Interval(3600);

impl Controller {
    pub(super) async fn housekeep(&self, selections: &Selections<'_>) -> Result<()> {
        let mut result = Ok(());
        for node in self.nodes.objects.values() {
            let pools = &selections[node.name.as_str()];
            let pool = pools.first().filter(|_| pools.len() == 1);
            match self.ensure_node_state(node, pool).await {
                Err(error) if !api::is_conflict(&error) => return Err(error),
                kept => result = result.and(kept),
            }
        }
        result.and(self.lift_orphaned_holds().await).and(self.collect_revisions().await)
    }

    async fn ensure_node_state(&self, node: &NodeSummary, pool: Option<&String>) -> Result<()> {
        let states = Api::<NodeState>::all(self.client.clone());
        match self.states.objects.get(&node.name) {
            None => {
                let spec = NodeStateSpec {
                    node_uid: node.uid.clone(),
                    pool: pool.cloned(),
                    ..Default::default()
                };
                let mut state = NodeState::new(&node.name, spec);
                state.owner_references_mut().push(OwnerReference {
                    api_version: "v1".to_owned(),
                    kind: "Node".to_owned(),
                    name: node.name.clone(),
                    uid: node.uid.clone(),
                    ..Default::default()
                });
                call(states.create(&PostParams::default(), &state)).await?;
            }
            // The NodeState is an earlier node's, and Kubernetes deletes it with its owner.
            Some(state) if state.spec.node_uid != node.uid => {}
            // `uninstall` is left over from a removal that was given up.
            Some(state) if state.spec.pool.as_ref() != pool || state.spec.uninstall => {
                let spec =
                    NodeStateSpec { pool: pool.cloned(), uninstall: false, ..state.spec.clone() };
                call(states.replace(
                    &node.name,
                    &PostParams::default(),
                    &NodeState { spec, ..state.clone() },
                ))
                .await?;
            }
            Some(_) => {}
        }
        Ok(())
    }

    async fn lift_orphaned_holds(&self) -> Result<()> {
        let is_orphan = |node: &NodeSummary, pools: &mut dyn Iterator<Item = &Pool>| {
            let owners: Vec<_> = pools.map(|pool| &pool.metadata.uid).collect();
            node.active_hold().is_some_and(|hold| !owners.contains(&&hold.pool))
        };
        let held = self.nodes.objects.values().filter(|node| node.active_hold().is_some());
        for node in held.filter(|node| is_orphan(node, &mut self.pools.objects.values())) {
            let is_busy = Member::new(node, self.states.objects.get(&node.name), "", &[]).is_busy();
            if !is_busy && is_orphan(node, &mut list::<Pool, Pool>(&self.client).await?.iter()) {
                let attempt = node.active_hold().map_or(0, |hold| hold.attempt);
                call(node.change_to(&node.released(attempt), &self.client)).await?;
                tracing::info!(
                    node = node.name,
                    "released a node that a deleted Pool was updating"
                );
            }
        }
        Ok(())
    }

    async fn collect_revisions(&self) -> Result<()> {
        let mut used = BTreeSet::new();
        for pool in self.pools.objects.values() {
            used.extend(pool.spec.pinned_revision.as_deref());
            used.extend(pool.status.iter().flat_map(|status| {
                status.rollout.revisions().chain(status.rendered_revision.as_deref())
            }));
        }
        for state in self.states.objects.values() {
            used.extend(state.spec.order.iter().map(|order| order.revision.as_str()));
            used.extend(state.status.iter().map(|status| status.revision()));
        }
        for (name, revision) in
            self.revisions.objects.iter().filter(|(name, _)| !used.contains(name.as_str()))
        {
            if revision
                .creation_timestamp()
                .is_some_and(|created| UNUSED_REVISION_LIFE.has_passed(created.0, api::now()))
            {
                let same =
                    Preconditions { uid: revision.meta().uid.clone(), resource_version: None };
                let params = DeleteParams::default().preconditions(same);
                call(Api::<PoolRevision>::all(self.client.clone()).delete(name, &params)).await?;
            }
        }
        Ok(())
    }
}
