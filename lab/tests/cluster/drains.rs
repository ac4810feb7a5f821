//! What a drain spares, and other people's cordons.

use anyhow::Result;
use poolkeeper_lab::{Run, WORKLOAD_IMAGE, workload};
use serde_json::{Value, json};

use crate::harness::{Cluster, POOL, fragment, kubelet_invocation, message};

const HOLD_TAINT: &str = "status-taint.cluster-autoscaler.kubernetes.io/poolkeeper";

impl Cluster {
    /// The nodes that a rollout keeps new pods off.
    pub fn held_nodes(&self) -> Result<Vec<String>> {
        let nodes = self.node_objects()?;
        let held = nodes.iter().filter(|node| is_held(node));
        Ok(held.map(|node| node["metadata"]["name"].as_str().unwrap().to_owned()).collect())
    }
}

pub fn is_held(node: &Value) -> bool {
    node["spec"]["taints"].as_array().into_iter().flatten().any(|taint| taint["key"] == HOLD_TAINT)
}

fn fewer_pods() -> Value {
    json!({"kubelet": {"maxPods": 60}})
}

pub fn a_drain_spares_local_data_and_marked_pods_until_the_pool_opts_in(
    cluster: &Cluster,
) -> Result<()> {
    let apps = [
        ("plain", json!({}), json!([])),
        ("scratch", json!({}), json!([{"name": "work", "emptyDir": {}}])),
        ("job", json!({"karpenter.sh/do-not-disrupt": "true"}), json!([])),
        ("kept", json!({"cluster-autoscaler.kubernetes.io/safe-to-evict": "false"}), json!([])),
    ];
    for (app, annotations, volumes) in &apps {
        let pod = json!({"containers": [{"name": app, "image": WORKLOAD_IMAGE}], "volumes": volumes,
                         "terminationGracePeriodSeconds": 1});
        let mut deployment = workload("Deployment", app, json!({}), pod);
        deployment["spec"]["template"]["metadata"]["annotations"] = annotations.clone();
        cluster.kubectl().apply(deployment)?;
    }
    apps.iter().try_for_each(|(app, ..)| cluster.wait_for_pods(app, 1).map(drop))?;
    // Each pod's name, and whether it is being deleted.
    let pods = || -> Result<Vec<(Value, bool)>> {
        let pods = cluster.fetch_items("/api/v1/namespaces/default/pods")?;
        let metadata = pods.iter().map(|pod| &pod["metadata"]);
        Ok(metadata
            .map(|pod| (pod["name"].clone(), pod["deletionTimestamp"].is_string()))
            .collect())
    };
    let first_pods = pods()?;
    let change = fragment("fewer-pods", fewer_pods());
    let plan = cluster
        .poolkeeper(&["rollout", "plan", "-f-"])?
        .run_with_input(change.to_string().as_bytes())?;

    let wait_for_block = |named: &[&str], unnamed: &str| {
        cluster.wait_for_pool("the drain to name the pods that it spares", |pool| {
            assert_eq!(pods().unwrap(), first_pods, "a pod was evicted");
            let said = message(pool, "Updated");
            named.iter().all(|name| said.contains(name)) && !said.contains(unnamed)
        })
    };
    cluster.kubectl().apply(change)?;
    wait_for_block(
        &["default/scratch-", "emptyDir work", "default/job-", "default/kept-"],
        "gave up",
    )?;
    let (evicted, blocking) = plan.split_once("3 pods would block").expect(&plan);
    assert!(evicted.contains("default/plain-") && blocking.contains("default/scratch-"), "{plan}");

    cluster.edit_pool(json!({"rollout": {"deleteEmptyDirData": true}}))?;
    wait_for_block(&["do-not-disrupt=true", "safe-to-evict=false"], "emptyDir")?;
    cluster.edit_pool(json!({"rollout": {"evictProtectedPods": true}}))?;
    cluster.wait_for_rollout("none", |_| {})?;
    assert!(pods()?.iter().all(|pod| first_pods.iter().all(|first| first.0 != pod.0)));
    Ok(())
}

pub fn a_cordoned_node_is_skipped_and_a_cordon_during_our_drain_stays(
    cluster: &Cluster,
) -> Result<()> {
    let (first, second) = (cluster.node_in_turn(0)?, cluster.node_in_turn(1)?);
    let first_run = kubelet_invocation(&first);
    cluster.kubectl().run(&["cordon", first.name()])?;
    cluster.configure("fewer-pods", fewer_pods())?;
    cluster.wait_for_pool("the cordon to be named", |pool| {
        assert!(pool["rollout"]["canaries"].is_null(), "{pool:#}");
        message(pool, "Updated").contains("someone else has cordoned")
    })?;

    cluster.edit_pool(json!({"rollout": {"maxUnavailable": 2, "steadyFor": "10s"}}))?;
    cluster.wait_for_pool("the other node's order", |pool| {
        pool["rollout"]["slots"][0]["step"] == "Applying"
    })?;
    assert_eq!(cluster.held_nodes()?, [second.name()]);
    cluster.kubectl().run(&["cordon", second.name()])?;
    cluster.wait_for_pool("the canary to pass", |pool| pool["rollout"]["proven"] == true)?;
    assert_eq!((cluster.cordoned_nodes()?.len(), cluster.held_nodes()?.len()), (2, 0));

    cluster.kubectl().run(&["uncordon", second.name()])?;
    let status =
        cluster.wait_for_pool("the skipped node", |pool| pool["rollout"]["awaitsNodes"] == true)?;
    let events = cluster.wait_for_events("Pool", POOL, &["CanariesPassed"])?;
    assert!(
        status["state"] == "Waiting" && !events.contains("RolloutComplete"),
        "{status:#}{events}"
    );
    assert_eq!(kubelet_invocation(&first), first_run);
    cluster.kubectl().run(&["uncordon", first.name()])?;
    cluster.wait_for_events("Pool", POOL, &["RolloutComplete"])?;
    assert_eq!(cluster.configz(first.name())?["maxPods"], 60);
    Ok(())
}
