//! What the manifests allow, and what uninstalling leaves.

use anyhow::{Context, Result, ensure};
use poolkeeper_lab::{NAMESPACE, Run};
use serde_json::{Value, json};

use crate::harness::{Cluster, DROP_IN, TIMEOUT};

pub fn an_agents_token_writes_its_own_report_and_nothing_else(cluster: &Cluster) -> Result<()> {
    let agents = cluster.pods("agent")?;
    let agent = agents.iter().find(|pod| pod["spec"]["nodeName"] == "node-1").unwrap();
    let bound =
        cluster.kubectl().pod_token(NAMESPACE, agent["metadata"]["name"].as_str().unwrap())?;
    let unbound = cluster.kubectl().run(&[
        "create",
        "token",
        "poolkeeper-managing-agent",
        "-n",
        NAMESPACE,
    ])?;
    let try_report = |token: &str, node: &str| {
        let mut state = cluster.node_state(node)?;
        state["status"]["unmanageable"] = json!("says a test");
        let args = ["replace", "--subresource=status", "--validate=false", "-f-"];
        cluster
            .kubectl_with_token(token)?
            .command()?
            .args(args)
            .run_with_input(state.to_string().as_bytes())
    };
    // The agent writes the same object.
    let report = |token: &str, node: &str| loop {
        match try_report(token, node) {
            Err(error) if error.to_string().contains("(Conflict)") => {}
            outcome => break outcome,
        }
    };
    report(&bound, "node-1")?;
    for (token, node) in [(&bound, "node-2"), (&unbound, "node-1")] {
        let refusal = report(token, node).unwrap_err().to_string();
        assert!(refusal.contains("only the NodeState of the node"), "{refusal}");
    }
    let as_agent = cluster.kubectl_with_token(&bound)?;
    for (verb, resource) in [
        ("patch", "nodes"),
        ("update", "nodes"),
        ("delete", "nodes"),
        ("patch", "nodestates"),
        ("update", "nodestates"),
        ("create", "nodeconfigs"),
        ("create", "poolrevisions"),
        ("get", "secrets"),
        ("create", "pods"),
    ] {
        let answer = as_agent.command()?.args(["auth", "can-i", verb, resource]).output()?;
        assert_eq!(answer.stdout, b"no\n", "{verb} {resource}");
    }
    let proxy = ["get", "--raw=/api/v1/nodes/node-1/proxy/configz"];
    for args in [&proxy[..], &["label", "node/node-1", "a=b"]] {
        assert!(as_agent.run(args).unwrap_err().to_string().contains("orbidden"), "{args:?}");
    }

    cluster.edit_pool(json!({"paused": true}))?;
    cluster.configure("logs", json!({"kubelet": {"containerLogMaxFiles": 7}}))?;
    let status =
        cluster.wait_for_pool("a revision", |status| status["renderedRevision"] != "none")?;
    let patch = json!({"spec": {"content": {"kubelet": {"containerLogMaxFiles": 8}}}}).to_string();
    let edit = [
        "patch",
        "poolrevision",
        status["renderedRevision"].as_str().unwrap(),
        "--type=merge",
        "-p",
        &patch,
    ];
    assert!(cluster.kubectl().run(&edit).unwrap_err().to_string().contains("never changes"));

    let metrics = |pod: &Value, port| {
        let address = pod["status"]["podIP"].as_str().context("no address yet")?;
        cluster.client("curl")?.args(["-fsS", &format!("http://{address}:{port}/metrics")]).run()
    };
    cluster.wait_for("every pod's metrics", TIMEOUT, || {
        let of = |component, port| -> Result<String> {
            cluster.pods(component)?.iter().map(|pod| metrics(pod, port)).collect()
        };
        let all = of("agent", 9781)? + &of("operator", 9780)?;
        for (line, count) in [
            ("poolkeeper_node_kubelet_down 0", 2),
            ("poolkeeper_leader 1", 1),
            (r#"poolkeeper_pool_nodes{pool="workers",state="selected"} 2"#, 1),
        ] {
            ensure!(
                all.lines().filter(|own| *own == line).count() == count,
                "not {count} of {line} in {all}"
            );
        }
        Ok(true)
    })
}

pub fn assert_nothing_is_left(cluster: &Cluster) -> Result<()> {
    cluster.wait_for("every taint to go", TIMEOUT, || {
        Ok(cluster.node_objects()?.iter().all(|node| node["spec"]["taints"].is_null()))
    })?;
    for object in cluster.node_objects()? {
        assert!(
            object["spec"]["unschedulable"].is_null() && object["metadata"]["finalizers"].is_null()
        );
        let annotations = object["metadata"]["annotations"].to_string();
        assert!(
            ["poolkeeper", "autoscaler", "karpenter"]
                .iter()
                .all(|word| !annotations.contains(word)),
            "{annotations}"
        );
    }
    let kinds = "crds,clusterroles,clusterrolebindings,validatingadmissionpolicies,validatingadmissionpolicybindings,validatingwebhookconfigurations";
    assert!(!cluster.kubectl().run(&["get", kinds, "-oname"])?.contains("poolkeeper"));
    for host in cluster.nodes() {
        let left = host
            .sh("systemctl list-units --all; find /etc/systemd/system /opt -name 'poolkeeper*'")?;
        assert!(
            !left.contains("poolkeeper-guard")
                && !left.contains("poolkeeper-boot")
                && !left.contains("/opt/pool"),
            "{left}"
        );
    }
    Ok(())
}

pub fn uninstalling_in_mid_rollout_leaves_nothing_stuck(cluster: &Cluster) -> Result<()> {
    cluster.kubectl().run(&["run", "stranger", "-n", NAMESPACE, "--image=absent"])?;
    let (status, text) = cluster.cli_status(&["uninstall"])?;
    assert!(status == 2 && text.contains("also contains other pods: stranger"), "{text}");
    cluster.kubectl().run(&["delete", "pod/stranger", "-n", NAMESPACE, "--force"])?;

    cluster.edit_pool(json!({"rollout": {"steadyFor": "20s"}}))?;
    cluster.configure("fewer-pods", json!({"kubelet": {"maxPods": 60}}))?;
    let node = cluster.node_in_turn(0)?;
    cluster.wait_for("the drop-in", TIMEOUT, || node.read(DROP_IN).map(|_| true))?;
    assert_eq!(cluster.held_nodes()?, [node.name()]);
    assert!(node.sh("systemctl list-unit-files")?.contains("poolkeeper-guard.timer"));

    let (status, text) = cluster.cli_status(&["uninstall"])?;
    assert!(status == 0 && text.contains("workers has a rollout in progress"), "{text}");
    assert_nothing_is_left(cluster)?;
    assert!(cluster.kubectl().get(&["namespace", NAMESPACE]).is_err());
    assert_eq!(cluster.configz(node.name())?["maxPods"], 60);

    // A later installation can still take the revision off.
    cluster.install_poolkeeper()?;
    cluster.kubectl().apply(crate::harness::object(
        "Pool",
        "workers",
        json!({"nodeSelector": {}, "mode": "Manage", "rollout": {"soak": "0s", "steadyFor": "4s"}}),
    ))?;
    cluster.wait_for_state("Updated")?;
    assert_eq!(cluster.configz(node.name())?["maxPods"], 110);
    Ok(())
}
