use jiff::Timestamp;
use k8s_openapi::api::apps::v1::DaemonSet;
use poolkeeper_cluster::status::set_condition;
use poolkeeper_cluster::{
    GATES_PASSED, Gates, Mode, NodeState, NodeSummary, Pool, PoolSpec, Rollout, STARTUP_TAINT,
};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::evaluation::{CONTESTED, NO_POOL};
use super::*;
use crate::membership::Member;

fn parse<T: DeserializeOwned>(value: Value) -> T {
    serde_json::from_value(value).unwrap()
}

/// The reason, whether it releases and whether it is diagnosed, after a wait behind one gate.
fn after(seconds: i64, mut gates: Value, mut node: NodeSummary) -> (String, bool, bool) {
    gates["checks"] = json!([{"name": "pull", "image": {"name": "a"}}]);
    let (gates, results) = (parse(gates), [GateResult::closed("PullFailed", "no")]);
    let cause =
        |_: &str| Some(parse(json!({"id": "a/b", "confidence": "", "message": "", "cure": ""})));
    let at = |second: i64| Timestamp::from_second(10_000 + second).unwrap();
    node.gate_conditions = evaluate(&node, &gates, &results, at(0), cause).conditions;
    let evaluation = evaluate(&node, &gates, &results, at(seconds), cause);
    let summary =
        evaluation.conditions.iter().find(|condition| condition.type_ == GATES_PASSED).unwrap();
    (summary.reason.clone(), evaluation.releases, evaluation.closed[0].cause.is_some())
}

#[test]
fn the_deadline_diagnoses_and_then_holds_or_releases() {
    for (seconds, gates, reason, releases, is_diagnosed) in [
        (299, json!({"onTimeout": "Release"}), "Waiting", false, false),
        (300, json!({}), "TimedOut", false, true),
        (300, json!({"onTimeout": "Release"}), "Released", true, true),
        (0, json!({"dryRun": true}), "DryRun", true, true),
    ] {
        let wanted = (reason.to_owned(), releases, is_diagnosed);
        assert_eq!(after(seconds, gates, NodeSummary::default()), wanted);
    }
}

#[test]
fn time_without_a_pool_does_not_count() {
    let mut node = NodeSummary::default();
    set_condition(
        &mut node.gate_conditions,
        GATES_PASSED,
        (false, NO_POOL, ""),
        Timestamp::UNIX_EPOCH,
    );
    assert_eq!(after(1, json!({"onTimeout": "Release"}), node).0, "Waiting");
}

#[test]
fn a_pool_without_gates_never_overrules_one_with_them() {
    let plain = Pool::new("plain", PoolSpec::default());
    let gating =
        Pool::new("gating", PoolSpec { gates: Some(Gates::default()), ..Default::default() });
    assert_eq!(gating_pool(&[&plain, &gating]), Ok(&gating));
    assert_eq!(gating_pool(&[&gating, &gating]).unwrap_err().0, CONTESTED);
    assert_eq!(gating_pool(&[]).unwrap_err().0, NO_POOL);
}

#[test]
fn the_revision_gate_never_opens_on_a_canary() {
    let spec = PoolSpec { mode: Mode::Manage, ..Default::default() };
    let (node, pools) = (NodeSummary::default(), ["p".to_owned()]);
    for (current, proven, reason) in [
        ("none", false, "Queued"),
        ("good", false, "Applied"),
        ("new", false, "Canary"),
        ("new", true, "Applied"),
    ] {
        let mut state = NodeState::new("n", Default::default());
        let base = json!({"kubeletVersion": "v1.34.0", "arguments": []});
        state.status = Some(parse(json!({"revision": current, "base": base})));
        let rollout: Rollout =
            parse(json!({"target": "new", "lastGood": "good", "proven": proven}));
        let result = revision(&Member::new(&node, Some(&state), "p", &pools), &spec, &rollout);
        assert_eq!((result.reason, result.is_open), (reason, reason == "Applied"));
    }
}

#[test]
fn the_revision_gate_goes_by_what_is_on_the_host_now() {
    let spec = PoolSpec { mode: Mode::Manage, ..Default::default() };
    let (node, pools) = (NodeSummary::default(), ["p".to_owned()]);
    let rollout: Rollout = parse(json!({"target": "good", "lastGood": "good", "proven": true}));
    let base = json!({"kubeletVersion": "v1.34.0", "arguments": []});
    let drifted = json!({"type": "Drifted", "status": "True", "reason": "Changed",
        "message": "a changed", "lastTransitionTime": "2026-01-01T00:00:00Z"});
    for (report, reason) in [
        (json!({"revision": "good", "base": base, "conditions": [drifted]}), "Drifted"),
        (json!({"observesOnly": true, "unmanageable": "run this"}), "NotOptedIn"),
    ] {
        let mut state = NodeState::new("n", Default::default());
        state.status = Some(parse(report));
        let result = revision(&Member::new(&node, Some(&state), "p", &pools), &spec, &rollout);
        assert_eq!((result.reason, result.is_open), (reason, false));
    }
}

#[test]
fn a_daemon_set_must_tolerate_the_taint() {
    for (toleration, is_enough) in [
        (json!({"operator": "Exists"}), true),
        (json!({"key": STARTUP_TAINT, "operator": "Exists", "effect": "NoSchedule"}), true),
        (json!({"operator": "Exists", "effect": "NoExecute"}), false),
        (json!({"key": "other", "operator": "Exists"}), false),
    ] {
        let pod = json!({"spec": {"containers": [], "tolerations": [toleration]}});
        let set: DaemonSet = parse(json!({"spec": {"selector": {}, "template": pod}}));
        assert_eq!(
            daemon::why_never_passes("a/b", Some(&set)).is_none(),
            is_enough,
            "{toleration}"
        );
    }
}

#[test]
fn a_gates_message_is_diagnosed() {
    let pull = "Failed to pull image \"r.example/a:1\": failed to pull and unpack image \
        \"r.example/a:1\": pulling from host r.example failed with status code [manifests 1]: 401 \
        Unauthorized";
    let wait = "no token after 5s; cause (likely) identity/metadata-blocked: It is dropped.";
    let id = |message| Causes::default().of(message).map(|cause| cause.id);
    assert_eq!(id(pull).unwrap(), "pull/unauthorized");
    assert_eq!(id(wait).unwrap(), "identity/metadata-blocked");
    assert_eq!(id("the probe pod has no result yet"), None);
}
