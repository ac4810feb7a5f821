use anyhow::{Result, ensure};
use poolkeeper_lab::{Lab, TIMEOUT, has_failed, metadata, workload};
use serde_json::{Value, json};

use super::output::{say, show_kubectl};

const REPLICAS: usize = 3;

pub fn play(lab: &Lab) -> Result<()> {
    let node = lab.node("node-1")?;
    metadata::install_server(&node)?;
    node.sh("systemctl start metadata.socket")?;
    let deploy = |name: &str, labels: Value| {
        let mut deployment = workload("Deployment", name, labels, metadata::pod_spec());
        deployment["spec"]["replicas"] = json!(REPLICAS);
        lab.kubectl().apply(deployment)
    };

    say("Without poolkeeper, every new pod crashes. The mock metadata server is ten seconds late.");
    deploy("bare", json!({}))?;
    lab.wait_for("the crashes", TIMEOUT, || {
        Ok(lab.pods_of("bare")?.iter().filter(|pod| has_failed(pod)).count() == REPLICAS)
    })?;
    show_kubectl(lab, &["get", "pods", "-lapp=bare"])?;
    lab.kubectl().run(&["delete", "deployment/bare"])?;

    say("With poolkeeper and the label poolkeeper.dev/wait=gcp-token, no pod crashes.");
    metadata::wait_for_injection(lab)?;
    deploy("kept", metadata::wait_label())?;
    ensure!(!lab.wait_for_pods("kept", REPLICAS)?.iter().any(has_failed), "a pod has failed");
    show_kubectl(lab, &["get", "pods", "-lapp=kept"])?;
    lab.kubectl().run(&["delete", "deployment/kept"]).map(drop)
}
