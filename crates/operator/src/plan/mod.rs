//! What applying some objects would do, without doing it.

mod drains;
mod objects;
mod upgrade;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use k8s_openapi::api::core::v1::Node;
use kube::{Client, ResourceExt};
use poolkeeper_cluster::api::list;
use poolkeeper_cluster::install::DEFAULT_NAMESPACE;
use poolkeeper_cluster::status::some_of;
use poolkeeper_cluster::{
    Disruption, Leader, Mode, NodeConfig, NodeState, NodeSummary, Pool, PoolRevision,
};
use poolkeeper_kubelet::Version;
pub use poolkeeper_revision::Edit;
use poolkeeper_revision::NextRelease;

pub use self::drains::Eviction;
pub use self::objects::Objects;
pub use self::upgrade::{Upgrade, UpgradeProblem};
use crate::membership::{Member, Membership, selections};
use crate::render::{ValidationCache, Validator, render};
use crate::summary;

pub struct Plan {
    pub pool: String,
    pub from: String,
    /// The new revision, or `None` if the fragments cannot be merged.
    pub to: Option<String>,
    pub errors: Vec<String>,
    /// The pool manages nodes, and none of their agents has reported, so nothing could be validated.
    pub awaits_agents: bool,
    /// Warnings, nodes that are left alone, and what would hold the rollout back.
    pub notes: Vec<String>,
    pub groups: Vec<Group>,
    /// The pods on the nodes that would be drained, as they are now.
    pub evictions: Vec<Eviction>,
    /// Only a valid plan with a target version has one.
    pub upgrade: Option<Upgrade>,
}

/// Nodes that would see the same change.
pub struct Group {
    pub nodes: Vec<String>,
    pub disruption: Disruption,
    pub edits: Vec<Edit>,
}

fn by_name<K: ResourceExt>(objects: impl IntoIterator<Item = K>) -> BTreeMap<String, K> {
    objects.into_iter().map(|object| (object.name_any(), object)).collect()
}

/// One plan for each pool that the objects concern, or for every pool if there are no objects.
pub async fn plans(
    client: &Client,
    new_pools: Vec<Pool>,
    new_configs: Vec<NodeConfig>,
    target: Option<Version>,
) -> Result<Vec<Plan>> {
    let mut pools = by_name(list::<Pool, Pool>(client).await?);
    let mut configs = by_name(list::<NodeConfig, NodeConfig>(client).await?);
    let stored = by_name(list::<PoolRevision, PoolRevision>(client).await?);
    let states = by_name(list::<NodeState, NodeState>(client).await?);
    let nodes = list::<Node, NodeSummary>(client).await?;

    let mut names: Vec<String> = new_pools.iter().map(|pool| pool.name_any()).collect();
    for pool in new_pools {
        let status = pools.remove(&pool.name_any()).and_then(|old| old.status);
        pools.insert(pool.name_any(), Pool { status, ..pool });
    }
    for config in new_configs {
        names.extend(config.spec.pools.clone());
        names.extend(
            configs.insert(config.name_any(), config).into_iter().flat_map(|old| old.spec.pools),
        );
    }
    if names.is_empty() {
        names.extend(pools.keys().cloned());
    }
    names.sort();
    names.dedup();

    let selections = selections(pools.values(), &nodes);
    let plan = |name: &String| {
        let members = (nodes.iter()).map(|node| {
            Member::new(node, states.get(&node.name), name, &selections[node.name.as_str()])
        });
        let members: Vec<_> = members.filter(Member::is_selected).collect();
        plan(name, pools.get(name), &members, &configs, &stored, target)
    };
    let mut plans = Vec::from_iter(names.iter().map(plan));
    let leader = Leader::find(client).await;
    let operator = match &leader {
        Ok(leader) => (!leader.is_alive)
            .then(|| "no operator is running, so this change would not be rolled out".to_owned()),
        Err(error) => Some(format!("{error:#}")),
    };
    plans.iter_mut().for_each(|plan| plan.notes.extend(operator.clone()));
    let own_namespace = leader.as_ref().map_or(DEFAULT_NAMESPACE, |leader| &leader.namespace);
    add_evictions(client, &mut plans, &pools, own_namespace).await;
    Ok(plans)
}

async fn add_evictions(
    client: &Client,
    plans: &mut [Plan],
    pools: &BTreeMap<String, Pool>,
    own_namespace: &str,
) {
    let mut plan_of = BTreeMap::<String, usize>::new();
    for (at, plan) in plans.iter().enumerate() {
        let drained = plan.groups.iter().filter(|group| group.disruption >= Disruption::Drain);
        plan_of.extend(drained.flat_map(|group| &group.nodes).map(|node| (node.clone(), at)));
    }
    if plan_of.is_empty() {
        return;
    }
    let policy = |at: &usize| &pools[&plans[*at].pool].spec.rollout;
    let drained = plan_of.iter().map(|(node, at)| (node.as_str(), policy(at))).collect();
    match drains::evictions(client, &drained, own_namespace).await {
        Ok(evictions) => {
            for eviction in evictions {
                plans[plan_of[&eviction.node]].evictions.push(eviction);
            }
        }
        Err(error) => {
            for at in BTreeSet::from_iter(plan_of.into_values()) {
                plans[at].notes.push(format!("cannot tell which pods would be evicted: {error:#}"));
            }
        }
    }
}

fn plan(
    name: &str,
    pool: Option<&Pool>,
    members: &[Member],
    configs: &BTreeMap<String, NodeConfig>,
    stored: &BTreeMap<String, PoolRevision>,
    target: Option<Version>,
) -> Plan {
    let rollout = pool.and_then(|pool| pool.status.clone()).unwrap_or_default().rollout;
    let (errors, notes, groups, evictions) = Default::default();
    let mut plan = Plan {
        pool: name.to_owned(),
        from: rollout.target().to_owned(),
        to: None,
        awaits_agents: pool.is_some_and(|pool| pool.spec.mode == Mode::Manage)
            && !members.is_empty()
            && members.iter().all(|member| member.membership == Membership::AgentSilent),
        errors,
        notes,
        groups,
        evictions,
        upgrade: None,
    };
    let Some(Pool { spec, .. }) = pool else {
        return Plan { errors: vec!["there is no such Pool".to_owned()], ..plan };
    };
    let revision =
        match spec.selector().map_err(|error| vec![error]).and(render(name, configs.values())) {
            Ok(revision) => revision,
            Err(errors) => return Plan { errors, ..plan },
        };
    let to = plan.to.insert(revision.name_any()).clone();
    let validator =
        Validator { validations: &ValidationCache::default(), stored, fresh: Some(&revision) };
    match validator.validate(members, &to) {
        Ok(warnings) => plan.notes = warnings,
        Err(errors) => return Plan { errors, ..plan },
    }
    let planned = (spec.mode == Mode::Manage).then_some(&revision.spec.content);
    plan.upgrade = target.map(|target| upgrade::judge(members, planned, target));
    if let NextRelease::Refuses(reasons) = validator.next_release(members, |member| {
        member.is_manageable().then_some(to.as_str()).into_iter().collect()
    }) {
        plan.notes.extend(reasons);
    }
    let blockers = [
        (spec.mode == Mode::Observe, "the Pool is in Observe mode, so no node would change"),
        (spec.paused, "the Pool is paused, so this change would wait until the Pool is resumed"),
        (
            spec.pinned_revision.is_some(),
            "the Pool is pinned to a revision, so this change would wait until the Pool is \
             unpinned",
        ),
        (
            rollout.failure_of(&to).is_some(),
            "this revision has failed before, so it would wait for `poolkeeper rollout retry`",
        ),
    ];
    plan.notes
        .extend(blockers.iter().filter(|&&(holds, _)| holds).map(|&(_, note)| note.to_owned()));
    plan.notes
        .extend(summary::unmanaged_nodes(members).into_iter().chain(summary::blind_spot(members)));
    let behind =
        members.iter().filter(|member| member.is_manageable() && member.report.revision() != to);
    let (skipped, due): (Vec<&Member>, Vec<_>) =
        behind.partition(|member| member.node.is_cordoned_by_others());
    if !skipped.is_empty() {
        plan.notes.push(format!(
            "cordoned nodes would be skipped, and count against maxUnavailable: {}",
            some_of(skipped.iter().map(|member| &member.node.name))
        ));
    }
    for member in due {
        let validation = validator.validation(member, &to);
        let Some(Ok(change)) = validation.as_deref() else { continue };
        let disruption = change.disruption.max(spec.rollout.minimum_disruption);
        let node = member.node.name.clone();
        match plan
            .groups
            .iter_mut()
            .find(|group| group.edits == change.edits && group.disruption == disruption)
        {
            Some(group) => group.nodes.push(node),
            None => plan.groups.push(Group {
                nodes: vec![node],
                disruption,
                edits: change.edits.clone(),
            }),
        }
    }
    plan
}
