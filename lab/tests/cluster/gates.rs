//! Nodes that register with the start-up taint.

use anyhow::Result;
use poolkeeper_lab::{
    JoiningNode, Lab, NAMESPACE, OPT_IN, PRIVATE_IMAGE, Run, TAINT, WORKLOAD_IMAGE, gate, is_gated,
    workload,
};
use serde_json::{Value, json};

use crate::harness::{Cluster, TIMEOUT, message, object};

fn pods(kind: &str, name: &str, tolerations: Value) -> Value {
    let pod = json!({"containers": [{"name": name, "image": WORKLOAD_IMAGE}], "tolerations": tolerations});
    workload(kind, name, json!({}), pod)
}

fn wait_for_status(lab: &Lab, pool: &str, what: &str, test: impl Fn(&Value) -> bool) -> Result<()> {
    let path = format!("/apis/poolkeeper.dev/v1alpha1/pools/{pool}");
    let waited = lab.wait_for(what, TIMEOUT, || Ok(test(&lab.fetch(&path)?["status"])));
    waited.map_err(|error| {
        error.context(format!("{:#}", lab.fetch(&path).unwrap_or_default()["status"]))
    })
}

#[test]
fn a_pool_without_credentials_or_a_shim_takes_no_work_and_says_why() -> Result<()> {
    let lab = Lab::for_test(0)?;
    lab.start_private_registry()?;
    for (name, shim) in [("good", "io.containerd.runc.v2"), ("bad", "io.containerd.absent.v1")] {
        let new = JoiningNode::boot(&lab, name)?;
        if name == "good" {
            new.host.log_in_to_registry()?;
        }
        new.add_handler("second", shim)?;
        new.restart_containerd(&lab)?;
        new.join(&format!("--label pool={name}"))?;
    }
    // Every node is gated, and poolkeeper starts all the same.
    lab.install_observer()?;
    lab.wait_for_node("good", "a reason", |node| {
        is_gated(node) && gate(node, "Passed").starts_with("NoPool")
    })?;

    let kubectl = lab.kubectl();
    kubectl.apply(json!({"apiVersion": "node.k8s.io/v1", "kind": "RuntimeClass", "metadata": {"name": "second"}, "handler": "second"}))?;
    kubectl.apply(pods("DaemonSet", "logs", json!([])))?;
    kubectl.apply(pods("Deployment", "web", json!([])))?;
    kubectl.run(&["scale", "deployment/web", "--replicas=2"])?;
    let checks = json!([
        {"name": "pull", "image": {"name": PRIVATE_IMAGE}},
        {"name": "sandbox", "runtimeClass": {"name": "second"}},
        {"name": "logs", "daemonSet": {"namespace": "default", "name": "logs"}},
        {"name": "registry", "http": {"url": "http://10.77.0.1:5000/v2/"}},
        {"name": "kubelet", "tcp": {"address": "$(NODE_IP):10250"}},
    ]);
    let pool = |name: &str, mut gates: Value| {
        gates["checks"] = checks.clone();
        kubectl.apply(object(
            "Pool",
            name,
            json!({"nodeSelector": {"matchLabels": {"pool": name}}, "gates": gates}),
        ))
    };
    pool("good", json!({}))?;
    pool("bad", json!({"timeout": "10s"}))?;
    wait_for_status(&lab, "good", "a warning", |status| {
        message(status, "GatesValid").contains("does not tolerate")
    })?;
    assert!(is_gated(&lab.node_object("good")?));
    kubectl.apply(pods("DaemonSet", "logs", json!([{"key": TAINT, "operator": "Exists"}])))?;
    let good = lab.wait_for_node("good", "its gates to pass", |node| !is_gated(node))?;
    assert!(
        gate(&good, "pull").starts_with("Pulled") && gate(&good, "sandbox").starts_with("Started")
    );

    lab.wait_for_node("bad", "both causes", |node| {
        assert!(is_gated(node));
        gate(node, "pull").contains("pull/unauthorized")
            && gate(node, "sandbox").contains("runtime/binary-missing")
    })?;
    wait_for_status(&lab, "bad", "the Pool to name the 401", |status| {
        message(status, "GateStuck").contains("401")
    })?;
    let status = lab.poolkeeper(&["status", "bad"])?.output()?;
    assert!(
        status.status.code() == Some(1)
            && String::from_utf8(status.stdout)?.contains("pull/unauthorized")
    );
    lab.wait_for("the workload, on the good node alone", TIMEOUT, || {
        let web = lab.pods_of("web")?;
        assert!(web.iter().all(|pod| pod["spec"]["nodeName"] != "bad"));
        Ok(web.iter().filter(|pod| pod["status"]["phase"] == "Running").count() == 2)
    })?;

    let refusal = lab.poolkeeper(&["uninstall"])?.run().unwrap_err().to_string();
    assert!(refusal.contains("register with"), "{refusal}");
    let operator = format!("--as=system:serviceaccount:{NAMESPACE}:poolkeeper-operator");
    let run =
        ["run", "x", "-n", NAMESPACE, "--image=x", "--privileged", "--dry-run=server", &operator];
    assert!(kubectl.run(&run).unwrap_err().to_string().contains("only unprivileged probes"));

    pool("bad", json!({"timeout": "10s", "onTimeout": "Release"}))?;
    let bad = lab.wait_for_node("bad", "its release", |node| !is_gated(node))?;
    assert!(gate(&bad, "Passed").starts_with("Released"));
    let probes = "app.kubernetes.io/component=probe";
    lab.wait_for("the probes to go", TIMEOUT, || Ok(lab.poolkeeper_pods(probes)?.is_empty()))?;

    pool("bad", json!({"dryRun": true}))?;
    wait_for_status(&lab, "bad", "the dry run", |status| {
        status["gates"]["closed"].to_string().contains("pull/unauthorized")
    })?;
    assert!(!is_gated(&lab.node_object("bad")?));
    Ok(())
}

pub fn a_new_node_gets_the_last_good_revision_before_it_takes_work(
    cluster: &Cluster,
) -> Result<()> {
    cluster.configure("pods", json!({"kubelet": {"maxPods": 120}}))?;
    let good = cluster.wait_for_rollout("none", |_| {})?;
    cluster.edit_pool(json!({"rollout": {"soak": "1h"}}))?;
    cluster.configure("pods", json!({"kubelet": {"maxPods": 130}}))?;
    cluster.wait_for_state("Soaking")?;

    JoiningNode::boot(cluster, "new")?.join("")?;
    cluster.wait_for_node("new", "its gate to say what to run", |node| {
        assert!(is_gated(node));
        gate(node, "Revision").starts_with("NotOptedIn") && gate(node, "Revision").contains(OPT_IN)
    })?;
    cluster.opt_in("new")?;
    let new = cluster.wait_for_node("new", "its taint to go", |node| !is_gated(node))?;
    assert_eq!(gate(&new, "Revision"), format!("Applied: the node runs the revision {good}"));
    assert_eq!(cluster.configz("new")?["maxPods"], 120);
    assert!(cluster.cli(&["uninstall"]).unwrap_err().to_string().contains("register with"));
    cluster.cli(&["uninstall", "--nodes-only", "--force"])?;
    assert!(
        !cluster.node_object("new")?["status"]["conditions"].to_string().contains("poolkeeper.dev")
    );
    Ok(())
}
