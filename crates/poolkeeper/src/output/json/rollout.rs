use kube::ResourceExt;
use poolkeeper_cluster::webhook::Probe;
use poolkeeper_cluster::{NodeState, Pool, PoolRevision, Rollout};
use poolkeeper_operator::plan::{Edit, Eviction, Group, Plan};
use poolkeeper_operator::problems::Problem;
use serde_json::{Value, json};

use super::{SCHEMA, document};
use crate::output::rollout::{outcome, sources};

pub fn status(
    pools: &[Pool],
    nodes: Option<&[NodeState]>,
    problems: &[Problem],
    webhook: &Probe,
) -> String {
    let pool =
        |pool: &Pool| json!({"name": pool.name_any(), "spec": pool.spec, "status": pool.status});
    let node = |state: &NodeState| {
        let report = state.status.clone().unwrap_or_default();
        json!({"name": state.name_any(), "revision": report.revision(), "attempt": report.attempt,
               "diagnosis": report.diagnosis,
               "unmanageable": report.unmanageable, "conditions": report.conditions})
    };
    let mut report = json!({"schema": SCHEMA, "pools": Value::from_iter(pools.iter().map(pool))});
    report["problems"] = json!(problems);
    report["webhook"] = json!(webhook);
    if let Some(nodes) = nodes {
        report["nodes"] = nodes.iter().map(node).collect();
    }
    document(report)
}

pub fn history(rollout: &Rollout, revisions: &[PoolRevision]) -> String {
    let entries = rollout.history.iter().map(|adoption| {
        json!({"revision": adoption.revision, "adopted": adoption.at, "outcome": outcome(rollout, adoption),
               "target": Some(&adoption.revision) == rollout.target.as_ref(),
               "node_configs": Vec::from_iter(sources(&adoption.revision, revisions)), "failure": rollout.failure_of(&adoption.revision)})
    });
    document(json!({"schema": SCHEMA, "history": Value::from_iter(entries)}))
}

pub fn plans(plans: &[Plan]) -> String {
    let edit = |edit: &Edit| json!({"name": edit.name, "before": edit.before, "after": edit.after, "needs": edit.needs});
    let group = |group: &Group| json!({"nodes": group.nodes, "disruption": group.disruption, "changes": Value::from_iter(group.edits.iter().map(edit))});
    let eviction = |Eviction { node, pod, obstacle }: &Eviction| json!({"node": node, "pod": pod, "obstacle": obstacle});
    let plan = |plan: &Plan| {
        json!({"pool": plan.pool, "from": plan.from, "to": plan.to, "errors": plan.errors, "notes": plan.notes,
               "groups": Value::from_iter(plan.groups.iter().map(group)),
               "evictions": Value::from_iter(plan.evictions.iter().map(eviction)),
               "upgrade": plan.upgrade.as_ref().map(super::upgrade::of_plan)})
    };
    document(json!({"schema": SCHEMA, "plans": Value::from_iter(plans.iter().map(plan))}))
}
