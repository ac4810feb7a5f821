//! Good changes.

use std::collections::BTreeSet;

use anyhow::Result;
use poolkeeper_lab::{Run, WORKLOAD_IMAGE};
use serde_json::{Value, json};

use crate::drains::is_held;
use crate::harness::{Cluster, DROP_IN, POOL, TIMEOUT, fragment, kubelet_invocation, message};

pub fn a_good_change_reaches_three_nodes_while_a_budgeted_workload_stays_available(
    cluster: &Cluster,
) -> Result<()> {
    cluster.deploy_workload(3, 2)?;
    let pod_names = || -> Result<BTreeSet<String>> {
        Ok(cluster.kubectl().run(&["get", "pods", "-oname"])?.lines().map(String::from).collect())
    };
    let first_pods = pod_names()?;
    let change = fragment("fewer-pods", json!({"kubelet": {"maxPods": 60}}));
    let plan = cluster
        .poolkeeper(&["rollout", "plan", "-f-"])?
        .run_with_input(change.to_string().as_bytes())?;
    assert!(
        plan.contains("a drain and a restart on 3 nodes") && plan.contains("110 -> 60"),
        "{plan}"
    );
    assert_eq!(cluster.kubectl().list(&["nodeconfigs"])?.len(), 0);

    cluster.kubectl().apply(change)?;
    let mut drained = BTreeSet::new();
    let revision = cluster.wait_for_rollout("none", |_| {
        assert!(cluster.available_replicas().unwrap() >= 2);
        let nodes = cluster.node_objects().unwrap();
        let held: Vec<_> = nodes.iter().filter(|node| is_held(node)).collect();
        assert!(held.len() <= 1);
        for node in held {
            assert_eq!(node["metadata"]["annotations"]["cluster-autoscaler.kubernetes.io/scale-down-disabled"], "true");
            drained.insert(node["metadata"]["name"].to_string());
        }
    })?;
    assert!(plan.contains(&revision), "{plan}");
    assert_eq!((drained.len(), cluster.held_nodes()?.len()), (3, 0));
    assert!(pod_names()?.is_disjoint(&first_pods));
    for node in cluster.nodes() {
        assert_eq!(cluster.configz(node.name())?["maxPods"], 60);
    }
    cluster.wait_for_events("Pool", POOL, &["CanariesPassed", "node-3 runs"])?;
    let status: Value = serde_json::from_str(&cluster.cli(&["status", POOL, "-o", "json"])?)?;
    assert_eq!(status["nodes"][2]["revision"], revision);
    Ok(())
}

pub fn paused_fragments_land_as_one_with_a_reboot_and_can_be_undone(
    cluster: &Cluster,
) -> Result<()> {
    let node = cluster.node("node-1")?;
    let (boot, runtime_config) = (node.boot_id()?, node.read("/etc/containerd/config.toml")?);
    cluster.cli(&["rollout", "pause", POOL])?;
    let sysctls = json!({"vm.overcommit_memory": 1, "kernel.panic": 10, "kernel.panic_on_oops": 1, "vm.swappiness": 7});
    let add = |name: &str, content: Value| {
        let before = cluster.wait_for_pool("the pause", |_| true)?["renderedRevision"].take();
        cluster.configure(name, content)?;
        cluster.wait_for_pool("the fragment to be rendered", |status| {
            status["renderedRevision"] != before
        })
    };
    add("sysctls", json!({"sysctls": sysctls}))?;
    add("protect", json!({"kubelet": {"protectKernelDefaults": true}}))?;
    let handler =
        json!({"runtimeType": "io.containerd.runc.v2", "options": {"SystemdCgroup": true}});
    let files = json!({"/var/lib/kubelet/seccomp/audit.json": {"content": "{}", "mode": "0600"}});
    add("runtime", json!({"runtimeHandlers": {"second": handler}, "files": files}))?;
    assert_eq!(cluster.ordered_nodes()?.len(), 0);
    cluster.cli(&["rollout", "resume", POOL])?;

    let revision = cluster.wait_for_rollout("none", |_| {})?;
    assert_ne!(node.boot_id()?, boot);
    assert_eq!(cluster.configz("node-1")?["protectKernelDefaults"], true);
    assert_eq!(node.sysctl("vm.swappiness")?, "7");
    assert_eq!(node.sh("stat -c %a /var/lib/kubelet/seccomp/audit.json")?, "600\n");
    let history: Value =
        serde_json::from_str(&cluster.cli(&["rollout", "history", POOL, "-ojson"])?)?;
    assert_eq!(history["history"].as_array().unwrap().len(), 2, "{history:#}");
    cluster.kubectl().apply(json!({"apiVersion": "node.k8s.io/v1", "kind": "RuntimeClass", "metadata": {"name": "second"}, "handler": "second"}))?;
    let overrides = json!({"spec": {"runtimeClassName": "second"}}).to_string();
    cluster.kubectl().run(&["run", "p", "--image", WORKLOAD_IMAGE, "--overrides", &overrides])?;
    cluster.wait_for("a pod of the new handler", TIMEOUT, || {
        Ok(cluster.fetch("/api/v1/namespaces/default/pods/p")?["status"]["phase"] == "Running")
    })?;

    // A rollback heeds neither a pause nor a window. It does not destroy a pod that has no owner.
    let never = json!([{"start": "00:00", "duration": "0s"}]);
    cluster.edit_pool(json!({"paused": true, "rollout": {"windows": never}}))?;
    cluster.cli(&["rollout", "undo", POOL])?;
    cluster.wait_for_pool("the bare pod to be named", |status| {
        message(status, "Updated").contains("default/p (no controller")
    })?;
    cluster.kubectl().run(&["delete", "pod", "p"])?;
    cluster.wait_for_pool("the undo", |status| status["rollout"]["lastGood"] != revision)?;
    assert_eq!(node.sysctl("vm.swappiness")?, "60");
    assert_eq!(node.read("/etc/containerd/config.toml")?, runtime_config);
    assert!(node.read(DROP_IN).is_err());
    Ok(())
}

pub fn a_rollout_waits_for_its_window_and_names_a_blocking_budget(cluster: &Cluster) -> Result<()> {
    cluster.deploy_workload(1, 1)?;
    let never = json!([{"start": "00:00", "duration": "0s", "timeZone": "Asia/Tokyo"}]);
    cluster.edit_pool(json!({"rollout": {"windows": never, "drainTimeout": "12s"}}))?;
    cluster.configure("fewer-pods", json!({"kubelet": {"maxPods": 60}}))?;
    cluster.wait_for_pool("the closed window", |status| {
        status["message"] == "waiting for a maintenance window"
    })?;
    assert_eq!(cluster.ordered_nodes()?.len(), 0);

    cluster.edit_pool(json!({"rollout": {"windows": [{"start": "00:00", "duration": "24h"}]}}))?;
    let status = cluster.wait_for_pool("the drain to give up", |status| {
        message(status, "Degraded").contains("gave up")
    })?;
    assert!(message(&status, "Degraded").contains("disruption budget web"), "{status:#}");
    assert_eq!(cluster.available_replicas()?, 1);
    let plan = cluster.cli(&["rollout", "plan"])?;
    assert!(plan.contains("the disruption budget web allows no eviction"), "{plan}");
    cluster.kubectl().run(&["delete", "pdb", "web"])?;
    cluster.wait_for_rollout("none", |_| {})?;
    assert_eq!(cluster.held_nodes()?.len(), 0);
    Ok(())
}

pub fn nodes_come_and_go_midway_and_drift_is_reported_then_repaired(
    cluster: &Cluster,
) -> Result<()> {
    let second = cluster.node_in_turn(1)?;
    cluster.edit_pool(json!({"rollout": {"steadyFor": "12s"}}))?;
    cluster.configure("logs", json!({"kubelet": {"containerLogMaxFiles": 7}}))?;
    cluster.wait_for_pool("the second node's turn", |status| {
        status["rollout"]["slots"][0]["node"] == second.name()
    })?;
    cluster.delete_node(second.name())?;
    let new = cluster.add_node("node-3")?;
    cluster.wait_for_pool("the new node", |status| {
        status["state"] == "Updated" && status["updatedNodes"] == 2
    })?;
    assert_eq!(cluster.configz("node-3")?["containerLogMaxFiles"], 7);

    let (wanted, run) = (new.read(DROP_IN)?, kubelet_invocation(&new));
    new.write(DROP_IN, wanted.replace('7', "8"))?;
    let status = cluster
        .wait_for_pool("the drift", |status| message(status, "Drifted").contains(DROP_IN))?;
    assert!(status["rollout"]["slots"].is_null() && kubelet_invocation(&new) == run);
    cluster.edit_pool(json!({"drift": "Repair"}))?;
    cluster.wait_for_pool("the repair", |status| {
        message(status, "Drifted").is_empty() && status["state"] == "Updated"
    })?;
    assert_eq!(new.read(DROP_IN)?, wanted);
    Ok(())
}
