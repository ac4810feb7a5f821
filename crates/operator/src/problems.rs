//! Current problems that a Pool's status may not show, since the operator may be gone.

use std::collections::BTreeMap;

use kube::ResourceExt;
use poolkeeper_cluster::install::OPERATOR;
use poolkeeper_cluster::status::some_of;
use poolkeeper_cluster::{Leader, Mode, NodeState, NodeSummary, Pool, Rollout, STARTUP_TAINT};
use serde::Serialize;

use crate::membership::{Member, selections};

const REVERT: &str = "/opt/poolkeeper/poolkeeper guard --revert";

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    NoOperator,
    NotReadyInRollout,
    KubeletDown,
    NotReady,
    Gated,
    GatedWithoutPool,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Problem {
    pub kind: Kind,
    pub nodes: Vec<String>,
    pub message: String,
    /// The steps that solve the problem.
    pub next: Vec<Advice>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Advice {
    pub text: String,
    pub command: String,
}

fn advice(text: &str, command: impl Into<String>) -> Advice {
    Advice { text: text.to_owned(), command: command.into() }
}

/// Returns `None` while an operator is alive.
pub fn no_operator(leader: &Leader, pools: &[Pool]) -> Option<Problem> {
    let Leader { is_alive: false, namespace, renewed } = leader else { return None };
    let since = match renewed {
        Some(renewed) => format!("its Lease was last renewed at {renewed:.0}"),
        None => "no replica holds the leader Lease".to_owned(),
    };
    let message = format!(
        "No operator is running: {since}. Until an operator runs, changes to Pools have no \
         effect, and their status is not updated."
    );
    let selector = "-l app.kubernetes.io/component=operator";
    let mut next = vec![
        advice(
            "Find out why the operator's pods are not running:",
            format!("kubectl -n {namespace} describe deployment,pods {selector}"),
        ),
        advice(
            "If the pods are running, find out why they cannot reach the API server:",
            format!("kubectl -n {namespace} logs deployment/{OPERATOR}"),
        ),
    ];
    if pools.iter().any(|pool| pool.spec.mode == Mode::Manage) {
        next.push(advice(
            "If a revision has cut the operator off from the API server, run this on the \
             operator's node:",
            REVERT,
        ));
    }
    Some(Problem { kind: Kind::NoOperator, nodes: Vec::new(), message, next })
}

/// With `only`, the problems of that pool's nodes, and of the nodes that no pool selects.
pub fn of_nodes(
    pools: &[Pool],
    nodes: &[NodeSummary],
    states: &[NodeState],
    only: Option<&str>,
) -> Vec<Problem> {
    let selections = selections(pools, nodes);
    let pools = BTreeMap::from_iter(pools.iter().map(|pool| (pool.name_any(), pool)));
    let states = BTreeMap::from_iter(states.iter().map(|state| (state.name_any(), state)));
    let mut found = BTreeMap::<_, Vec<_>>::new();
    for node in nodes.iter().filter(|node| !node.is_terminating) {
        let names = &selections[node.name.as_str()];
        let pool = names.iter().find(|name| only.is_none_or(|only| only == *name));
        let kind = match pool {
            Some(name) => kind_of(
                &Member::new(node, states.get(&node.name).copied(), name, names),
                pools[name],
            ),
            None => (node.is_gated && names.is_empty()).then_some(Kind::GatedWithoutPool),
        };
        if let Some(kind) = kind {
            found.entry((kind, pool)).or_default().push(node.name.clone());
        }
    }
    let problems = found.into_iter();
    problems
        .map(|((kind, pool), nodes)| describe(kind, pool.map_or("", |pool| pool), nodes))
        .collect()
}

fn kind_of(member: &Member, pool: &Pool) -> Option<Kind> {
    let (node, is_managed) = (member.node, pool.spec.mode == Mode::Manage);
    let is_in_rollout =
        pool.status.as_ref().is_some_and(|status| has_touched(&status.rollout, member));
    // The control plane sets this reason when a kubelet has stopped reporting.
    let is_silent =
        node.health.not_ready.as_ref().is_some_and(|(reason, _)| reason == "NodeStatusUnknown");
    // A change restarts the kubelet, so during one only the host can tell if it has failed.
    let is_down = member.report.is_kubelet_down() && !member.is_busy();
    if is_in_rollout && !node.is_ready {
        Some(Kind::NotReadyInRollout)
    } else if is_managed && (is_down || is_silent) {
        Some(Kind::KubeletDown)
    } else if node.is_gated {
        Some(Kind::Gated)
    } else {
        (is_managed && !node.is_ready).then_some(Kind::NotReady)
    }
}

fn has_touched(rollout: &Rollout, member: &Member) -> bool {
    let uid = &member.node.uid;
    rollout.slots.iter().any(|slot| slot.uid == *uid)
        || rollout.watched.iter().any(|watched| watched.uid == *uid)
        || rollout.target != rollout.last_good && member.report.revision() == rollout.target()
}

fn describe(kind: Kind, pool: &str, nodes: Vec<String>) -> Problem {
    let (names, first) = (some_of(&nodes), &nodes[0]);
    let diagnose =
        advice("Find the cause:", format!("poolkeeper diagnose --cluster --node {first}"));
    let lift = advice(
        "Or remove the taint, so that the node accepts pods without passing its gates:",
        format!("kubectl taint node {first} {STARTUP_TAINT}-"),
    );
    let (message, next) = match kind {
        Kind::NotReadyInRollout => (
            format!("These nodes of the Pool {pool} are not Ready during its rollout: {names}."),
            vec![
                diagnose,
                advice(
                    "Unless the node is only rebooting, roll the revision back:",
                    format!("poolkeeper rollout undo {pool}"),
                ),
                advice("If the node cannot be reached, run this on its console:", REVERT),
            ],
        ),
        Kind::KubeletDown => (
            format!(
                "The kubelet is down or has stopped reporting on these nodes of the Pool {pool}: \
                 {names}."
            ),
            vec![
                diagnose,
                advice(
                    "Or run this on the node:",
                    "journalctl -b -u kubelet -u containerd | poolkeeper diagnose",
                ),
                advice(
                    "After you have fixed the cause, run this on the node:",
                    "systemctl restart kubelet",
                ),
            ],
        ),
        Kind::NotReady | Kind::NoOperator => {
            (format!("These nodes of the Pool {pool} are not Ready: {names}."), vec![diagnose])
        }
        Kind::Gated => (
            format!("These nodes of the Pool {pool} still have the start-up taint: {names}."),
            vec![
                advice(
                    "The Node's conditions show which gate has not passed:",
                    format!("kubectl describe node {first}"),
                ),
                lift,
            ],
        ),
        Kind::GatedWithoutPool => (
            format!(
                "These nodes have the start-up taint, but no Pool selects them, so nothing will \
                 remove the taint: {names}."
            ),
            vec![
                advice(
                    "Create or edit a Pool to select one of the node's labels:",
                    format!("kubectl get node {first} --show-labels"),
                ),
                lift,
            ],
        ),
    };
    Problem { kind, nodes, message, next }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn kinds(mode: &str, rollout: Value, node: &NodeSummary, is_kubelet_up: bool) -> Vec<Kind> {
        let spec = json!({"nodeSelector": {"matchLabels": {"pool": "p"}}, "mode": mode});
        let pool = json!({"metadata": {"name": "p"}, "spec": spec, "status": {"rollout": rollout}});
        let health = json!({"type": "KubeletHealthy", "status": if is_kubelet_up { "True" } else { "False" },
            "reason": "Stopped", "message": "", "lastTransitionTime": "2026-01-01T00:00:00Z"});
        let state = json!({"metadata": {"name": "n"}, "spec": {"nodeUid": ""},
                           "status": {"revision": "b", "conditions": [health]}});
        let pools = [serde_json::from_value(pool).unwrap()];
        let states = [serde_json::from_value(state).unwrap()];
        let problems = of_nodes(&pools, std::slice::from_ref(node), &states, Some("p"));
        problems.iter().map(|problem| problem.kind).collect()
    }

    #[test]
    fn a_node_that_is_down_or_waits_is_a_problem_and_a_healthy_one_is_none() {
        let labels = [("pool".to_owned(), "p".to_owned())].into();
        let ready =
            NodeSummary { name: "n".into(), labels, is_ready: true, ..NodeSummary::default() };
        let not_ready = NodeSummary { is_ready: false, ..ready.clone() };
        let gated = NodeSummary { is_gated: true, ..ready.clone() };
        let stray = NodeSummary { labels: BTreeMap::new(), ..gated.clone() };
        let done = || json!({"target": "b", "lastGood": "b"});
        let rolling = || json!({"target": "b", "lastGood": "a"});
        assert_eq!(kinds("Manage", rolling(), &ready, true), []);
        assert_eq!(kinds("Manage", rolling(), &not_ready, true), [Kind::NotReadyInRollout]);
        assert_eq!(kinds("Manage", done(), &not_ready, true), [Kind::NotReady]);
        assert_eq!(kinds("Manage", done(), &ready, false), [Kind::KubeletDown]);
        assert_eq!(kinds("Observe", json!({}), &ready, false), []);
        assert_eq!(kinds("Observe", json!({}), &gated, true), [Kind::Gated]);
        assert_eq!(kinds("Manage", done(), &stray, true), [Kind::GatedWithoutPool]);
    }
}
