//! Growth and the brake. No autoscaler runs: its kinds are bare CRDs, and the test fills in the
//! objects.

use anyhow::Result;
use poolkeeper_lab::WORKLOAD_IMAGE;
use serde_json::{Value, json};

use crate::harness::{Cluster, POOL, TIMEOUT, message};

const KARPENTER: &str = "karpenter.sh/v1";
const CLUSTER_API: &str = "cluster.x-k8s.io/v1beta2";
const NODE_POOL: &str = "/apis/karpenter.sh/v1/nodepools/web";
const MACHINES: &str = "/apis/cluster.x-k8s.io/v1beta2/machines";

fn claim(name: &str, status: Value) -> Value {
    json!({"apiVersion": KARPENTER, "kind": "NodeClaim", "status": status,
           "metadata": {"name": name, "labels": {"karpenter.sh/nodepool": "web"}}})
}

fn wait_for_brake(cluster: &Cluster, fault: Option<&str>) -> Result<Value> {
    let what = format!("the brake's cause to be {fault:?}");
    cluster.wait_for_pool(&what, |status| status["brake"]["cause"]["id"].as_str() == fault)
}

fn wait_for_growth<const N: usize>(cluster: &Cluster, counts: [(&str, u64); N]) -> Result<Value> {
    cluster.wait_for_pool(&format!("a growth of {counts:?}"), |status| {
        counts.iter().all(|(name, count)| status["growth"][name] == *count)
    })
}

#[test]
fn three_new_nodes_that_fail_alike_stop_the_autoscaler_until_one_is_healthy() -> Result<()> {
    let cluster = Cluster::start(1)?;
    cluster.define_kind(KARPENTER, "NodePool", "Cluster")?;
    cluster.define_kind(KARPENTER, "NodeClaim", "Cluster")?;
    cluster.kubectl().apply(json!({"apiVersion": KARPENTER, "kind": "NodePool",
        "metadata": {"name": "web"}, "spec": {"limits": {"cpu": "64", "memory": "1Ti"}}}))?;
    cluster.edit_pool(json!({"brake": {"after": "5s", "stopEngine": true}}))?;

    let names = ["new-1", "new-2", "new-3"];
    for name in names {
        cluster.kubectl().apply(claim(&format!("web-{name}"), json!({"nodeName": name})))?;
    }
    cluster.kubectl().apply(claim("web-spare", json!({})))?;
    wait_for_growth(&cluster, [("asked", 2)])?;
    let mut network = String::new();
    for name in names {
        let node = cluster.create_node(name)?;
        network = node.sh("cat /etc/cni/net.d/*; rm /etc/cni/net.d/*")?;
        cluster.join(&node)?;
    }
    let status = wait_for_brake(&cluster, Some("network/cni-not-installed"))?;
    assert!(message(&status, "Braked").contains("new-1, new-2, new-3"), "{status:#}");
    wait_for_growth(&cluster, [("registered", 4), ("usable", 1)])?;
    let wait_for_limit = |cpu: &str| {
        cluster.wait_for(&format!("a limit of {cpu}"), TIMEOUT, || {
            Ok(cluster.fetch(NODE_POOL)?["spec"]["limits"] == json!({"cpu": cpu, "memory": "1Ti"}))
        })
    };
    wait_for_limit("0")?;
    assert_eq!(cluster.cli_status(&["status"])?.0, 1);

    cluster.node("new-3")?.write("/etc/cni/net.d/10-pods.conflist", network)?;
    wait_for_brake(&cluster, None)?;
    cluster.wait_for_pool("its time", |status| {
        status["growth"]["secondsToUsable"].as_u64() > Some(0)
    })?;
    wait_for_limit("64")?;
    cluster.wait_for("its metric", TIMEOUT, || {
        let metric = "poolkeeper_pool_time_to_usable_seconds{pool=}";
        Ok(crate::compatibility::metrics(&cluster)?.iter().any(|line| line == metric))
    })?;
    let events = cluster.wait_for_events("Pool", POOL, &["BrakeSet"])?;
    assert_eq!(events.matches("BrakeSet").count(), 1, "{events}");
    Ok(())
}

pub fn machines_that_never_come_are_explained_and_braked_until_the_user_lets_go(
    cluster: &Cluster,
) -> Result<()> {
    cluster.define_kind(KARPENTER, "NodeClaim", "Cluster")?;
    cluster.define_kind(CLUSTER_API, "Machine", "Namespaced")?;
    let refusal = json!({"type": "Launched", "status": "Unknown", "reason": "LaunchFailed",
        "message": "creating instance, InsufficientInstanceCapacity"});
    cluster.kubectl().apply(claim("web-a", json!({"conditions": [refusal]})))?;
    let group = json!({"name": "MachineDeployment/default/md", "health": {"cloudProviderTarget": 9},
        "scaleUp": {"status": "Backoff", "backoffInfo": {"errorMessage": "Quota 'CPUS' exceeded."}}});
    let status = json!({"autoscalerStatus": "Running", "nodeGroups": [group]}).to_string();
    cluster
        .kubectl()
        .apply(json!({"apiVersion": "v1", "kind": "ConfigMap", "data": {"status": status},
        "metadata": {"name": "cluster-autoscaler-status", "namespace": "kube-system"}}))?;
    let container =
        json!({"name": "a", "image": WORKLOAD_IMAGE, "resources": {"requests": {"cpu": "999"}}});
    cluster
        .kubectl()
        .apply(json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "big"},
        "spec": {"containers": [container]}}))?;
    let uid = cluster.kubectl().get(&["pod", "big"])?["metadata"]["uid"].take();
    cluster.kubectl().apply(json!({"apiVersion": "v1", "kind": "Event", "metadata": {"name": "big"},
        "involvedObject": {"kind": "Pod", "namespace": "default", "name": "big", "uid": uid},
        "type": "Normal", "source": {"component": "cluster-autoscaler"}, "reason": "NotTriggerScaleUp",
        "message": "pod didn't trigger scale-up: 1 max node group size reached"}))?;
    for name in ["md-a", "md-b", "md-c"] {
        // The user has already exempted one Machine, and that one must stay exempt.
        let exempt = (name == "md-a").then(|| json!({"cluster.x-k8s.io/skip-remediation": ""}));
        cluster.kubectl().apply(json!({"apiVersion": CLUSTER_API, "kind": "Machine",
            "metadata": {"name": name, "annotations": exempt, "labels": {"cluster.x-k8s.io/deployment-name": "md"}},
            "spec": {"providerID": format!("lab://{name}")}}))?;
    }
    cluster.edit_pool(
        json!({"groups": ["default/md"], "brake": {"after": "1s", "stopEngine": true}}),
    )?;

    wait_for_brake(cluster, Some("never-joined"))?;
    wait_for_growth(cluster, [("asked", 9), ("usable", 1), ("neverJoined", 4)])?;
    let ids = ["scale/max-size-reached", "scale/quota-exceeded", "scale/stockout"];
    cluster.wait_for_pool("every obstacle", |status| {
        let obstacles = status["growth"]["obstacles"].as_array().into_iter().flatten();
        obstacles.map(|obstacle| &obstacle["id"]).eq(&ids) && status["growth"]["waitingPods"] == 1
    })?;
    let (status, text) = cluster.cli_status(&["diagnose", "--cluster"])?;
    assert!(status == 1 && ids.iter().all(|id| text.contains(id)), "{text}");

    let wait_for_exempt = |count: usize| {
        cluster.wait_for(&format!("{count} exempt Machines"), TIMEOUT, || {
            let machines = cluster.fetch_items(MACHINES)?;
            let notes = machines.iter().map(|machine| &machine["metadata"]["annotations"]);
            Ok(notes
                .filter(|annotations| annotations["cluster.x-k8s.io/skip-remediation"].is_string())
                .count()
                == count)
        })
    };
    wait_for_exempt(3)?;
    cluster.cli(&["rollout", "release-brake", POOL])?;
    wait_for_brake(cluster, None)?;
    wait_for_exempt(1)
}
