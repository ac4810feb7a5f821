use anyhow::{Result, ensure};
use poolkeeper_lab::{JoiningNode, Lab, PRIVATE_IMAGE, TIMEOUT, object, workload};
use serde_json::json;

use super::output::{printed, say, show, show_kubectl};

const COLUMNS: &str = "-ocustom-columns=POD:.metadata.name,NODE:.spec.nodeName,PHASE:.status.phase,\
                       WAITING:.status.containerStatuses[0].state.waiting.reason";

pub fn play(lab: &Lab) -> Result<()> {
    lab.start_private_registry()?;
    let deploy = |name: &str| {
        let spread = json!({"maxSkew": 1, "topologyKey": "kubernetes.io/hostname", "nodeTaintsPolicy": "Honor",
            "whenUnsatisfiable": "DoNotSchedule", "labelSelector": {"matchLabels": {"app": name}}});
        let pod = json!({"containers": [{"name": "web", "image": PRIVATE_IMAGE}], "topologySpreadConstraints": [spread]});
        let mut deployment = workload("Deployment", name, json!({}), pod);
        deployment["spec"]["replicas"] = json!(2);
        lab.kubectl().apply(deployment)
    };
    let show_pods =
        |name: &str| show_kubectl(lab, &["get", "pods", &format!("-lapp={name}"), COLUMNS]);

    say("Without poolkeeper, the new node is Ready and gets a pod, but cannot start it.");
    JoiningNode::boot(lab, "ungated")?.join("--no-gates")?;
    lab.wait_for_node("ungated", "its taints to go", |node| node["spec"]["taints"].is_null())?;
    deploy("web")?;
    lab.wait_for("the failed pull", TIMEOUT, || {
        Ok(json!(lab.pods_of("web")?).to_string().contains("ImagePull"))
    })?;
    lab.wait_for_pods("web", 1)?;
    show_pods("web")?;
    lab.kubectl().run(&["delete", "deployment/web"])?;
    lab.delete_node("ungated")?;

    say("With poolkeeper, a gate keeps pods off the new node, and says why.");
    let gates =
        json!({"timeout": "5s", "checks": [{"name": "pull", "image": {"name": PRIVATE_IMAGE}}]});
    let pool = json!({"nodeSelector": {"matchLabels": {"pool": "new"}}, "gates": gates});
    lab.kubectl().apply(object("Pool", "new", pool))?;
    JoiningNode::boot(lab, "gated")?.join("--label pool=new")?;
    deploy("shop")?;
    let pods = lab.wait_for_pods("shop", 2)?;
    ensure!(pods.iter().all(|pod| pod["spec"]["nodeName"] == "node-1"), "a pod got past the gate");
    show_pods("shop")?;
    let mut status = String::new();
    lab.wait_slowly_for("the gate's cause", TIMEOUT, || {
        status = printed(&mut lab.poolkeeper(&["status", "new"])?)?;
        Ok(status.contains("pull/unauthorized"))
    })?;
    show("poolkeeper status new", &status);
    Ok(())
}
