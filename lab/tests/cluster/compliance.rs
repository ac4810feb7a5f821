//! Scans, and their remediation.

use anyhow::Result;
use poolkeeper_lab::NAMESPACE;
use serde_json::{Value, json};

use crate::harness::{API, Cluster, POOL, TIMEOUT, object};

const CONFIG: &str = "/var/lib/kubelet/config.yaml";
const FRAGMENT: &str = "hardening-remediation";

/// Applies the scan, and gives its status once that spec has been scanned.
fn scan(cluster: &Cluster, spec: &Value) -> Result<Value> {
    cluster.kubectl().apply(object("ComplianceScan", "hardening", spec.clone()))?;
    wait(cluster, "the scan", |status| status["phase"] == "Done" || status["phase"] == "Invalid")
}

fn wait(cluster: &Cluster, what: &str, test: impl Fn(&Value) -> bool) -> Result<Value> {
    let mut scan = Value::Null;
    let waited = cluster.wait_for(what, TIMEOUT * 2, || {
        scan = cluster.compliance_scan("hardening")?;
        let is_current = scan["status"]["observedGeneration"] == scan["metadata"]["generation"];
        Ok(is_current && test(&scan["status"]))
    });
    waited.map_err(|error| error.context(format!("the scan is {scan}")))?;
    Ok(scan["status"].take())
}

fn wait_for_remediation(cluster: &Cluster, state: &str) -> Result<Value> {
    let test =
        |status: &Value| status["phase"] == "Done" && status["remediation"]["state"] == state;
    Ok(wait(cluster, &format!("the remediation to be {state}"), test)?["remediation"].take())
}

fn by_id<'a>(list: &'a Value, id: &str) -> &'a Value {
    list.as_array().unwrap().iter().find(|entry| entry["id"] == id).unwrap()
}

#[test]
fn three_nodes_become_compliant_in_one_revision_and_survive_a_reboot() -> Result<()> {
    let cluster = Cluster::start(3)?;
    cluster.edit_pool(json!({"rollout": {"maxUnavailable": 2}}))?;
    let mut spec = json!({"pools": [POOL], "profile": "strict", "tailoring": {"acceptRisk": ["seccomp-default"]}});
    let odd = cluster.node("node-2")?;
    odd.sh(&format!("chown 7:7 {CONFIG}"))?;
    let status = scan(&cluster, &spec)?;
    assert_eq!(status["result"], "Inconsistent", "{status:#}");
    assert_eq!(
        by_id(&status["rules"], "config-file-owner")["groups"][1]["nodes"],
        json!(["node-2"])
    );

    odd.sh(&format!("chown 0:0 {CONFIG}"))?;
    spec["rescan"] = json!(1);
    let status = scan(&cluster, &spec)?;
    assert_eq!(status["result"], "NonCompliant", "{status:#}");
    let (code, text) =
        cluster.cli_status(&["scan", "--cluster", "--profile=strict", "--format=json"])?;
    let from_api = &serde_json::from_str::<Value>(&text)?["subjects"][2]["results"];
    assert_eq!(code, 1);
    for id in ["kernel-defaults", "soft-eviction", "strong-ciphers", "config-file-mode"] {
        assert_eq!(by_id(&status["rules"], id)["outcome"], "Fail", "{id}");
        assert_eq!(
            by_id(from_api, id)["status"],
            if id.contains("file") { "manual" } else { "fail" }
        );
    }
    let proposal = wait_for_remediation(&cluster, "AwaitingApproval")?["proposal"].take();
    assert_eq!(proposal["disruption"], "Reboot");
    assert!(cluster.kubectl().list(&["nodeconfigs"])?.is_empty());

    spec["remediation"] = json!({"approved": proposal["id"]});
    scan(&cluster, &spec)?;
    wait(&cluster, "compliance", |status| {
        assert_ne!(status["remediation"]["state"], "Failed", "{status:#}");
        status["result"] == "Compliant" && status["remediation"]["state"] == "Applied"
    })?;
    let revisions = cluster.kubectl().list(&["poolrevisions"])?;
    assert_eq!((revisions.len(), cluster.kubectl().list(&["nodeconfigs"])?.len()), (1, 1));
    let content = &revisions[0]["spec"]["content"];
    assert!(
        content["kubelet"]["protectKernelDefaults"] == true
            && content["sysctls"]["kernel.panic"] == "10"
    );

    odd.reboot()?;
    cluster.wait_until_ready(&odd)?;
    for node in cluster.nodes() {
        assert_eq!(cluster.configz(node.name())?["protectKernelDefaults"], true);
        assert_eq!(node.sh(&format!("stat -c %a {CONFIG}"))?.trim(), "600");
    }
    for pod in cluster.pods("agent")? {
        let logs = ["logs", "-n", NAMESPACE, pod["metadata"]["name"].as_str().unwrap()];
        cluster.wait_slowly_for("an agent's log", TIMEOUT, || {
            Ok(cluster.kubectl().run(&logs)?.contains("started"))
        })?;
    }
    let text = cluster.cli(&["scan", "--cluster", "--profile=strict"])?;
    assert!(text.contains("node-1, node-2, node-3") && text.contains("0 fail"), "{text}");

    // The kubelet soon overwrites this condition, so it is written until the operator has seen it.
    let changed = cluster.node_state(odd.name())?["status"]["attempt"]["healthySince"].take();
    let pressure = json!({"type": "DiskPressure", "status": "True", "lastTransitionTime": changed});
    let patch = json!({"status": {"conditions": [pressure]}}).to_string();
    let status = wait(&cluster, "a harmed node to end the compliance", |scan| {
        let press = ["patch", "node", odd.name(), "--subresource=status", "--patch", &patch];
        cluster.kubectl().run(&press).unwrap();
        scan["result"] != "Compliant"
    })?;
    assert!(
        status["result"] == "Error"
            && status["message"].to_string().contains("node-2 reports DiskPressure"),
        "{status:#}"
    );
    Ok(())
}

#[test]
fn a_remediation_waits_for_a_pause_and_stays_away_once_it_fails_or_is_deleted() -> Result<()> {
    let cluster = Cluster::start(1)?;
    let node = cluster.node("node-1")?;
    let mode = || anyhow::Ok(node.sh(&format!("stat -c %a {CONFIG}"))?.trim().to_owned());
    let fragments = || anyhow::Ok(cluster.fetch_items(&format!("{API}/nodeconfigs"))?.len());
    let quiet = json!({"pod-pid-limit": "it needs a drain"});
    let mut spec = json!({"pools": [POOL], "tailoring": {"disabled": quiet}, "remediation": {"mode": "Automatic"}});
    assert!(scan(&cluster, &spec)?["message"].as_str().unwrap().contains("did you mean disable"));

    cluster.edit_pool(json!({"mode": "Observe"}))?;
    cluster.wait_for_state("Observing")?;
    cluster.kubectl().run(&["label", "node", "node-1", "cloud.google.com/gke-nodepool=default"])?;
    spec["tailoring"] = json!({});
    let printed = scan(&cluster, &spec)?["remediation"]["instructions"][POOL].to_string();
    assert!(printed.contains("gcloud container") && printed.contains("podPidsLimit"), "{printed}");
    assert_eq!(fragments()?, 0);
    cluster.kubectl().run(&["label", "node", "node-1", "cloud.google.com/gke-nodepool-"])?;

    cluster.edit_pool(json!({"mode": "Manage", "paused": true}))?;
    cluster.wait_for_pool("the node to be ours", |status| status["state"] != "Refused")?;
    let missing_file = json!({"authentication": {"x509": {"clientCAFile": "/missing.crt"}}});
    spec["tailoring"] = json!({"disable": quiet, "values": missing_file});
    scan(&cluster, &spec)?;
    wait(&cluster, "the pause to be named", |status| {
        status["remediation"]["message"].to_string().contains("is paused")
    })?;
    assert!(cluster.ordered_nodes()?.is_empty());
    cluster.edit_pool(json!({"paused": false}))?;
    wait_for_remediation(&cluster, "Failed")?;
    cluster.wait_for("the withdrawal", TIMEOUT, || Ok(fragments()? == 0))?;
    cluster.wait_for_state("Updated")?;
    assert_eq!(mode()?, "644");

    spec["tailoring"] = json!({"disable": quiet});
    scan(&cluster, &spec)?;
    wait_for_remediation(&cluster, "Failed")?;
    spec["remediation"]["retry"] = json!(1);
    scan(&cluster, &spec)?;
    // A risky fix is left out, so each scan makes a new proposal, which must be the same one.
    let has_come_to = |state: &str, outcome: &str| {
        wait(&cluster, state, |status| {
            status["phase"] == "Done"
                && status["remediation"]["state"] == state
                && by_id(&status["rules"], "config-file-mode")["outcome"] == outcome
        })
    };
    let remediation = has_come_to("Applied", "Pass")?["remediation"].take();
    assert_eq!(remediation["proposal"]["id"], remediation["applied"]);
    assert!(remediation["leftOut"]["seccomp-default"].is_string(), "{remediation:#}");
    assert_eq!(mode()?, "600");

    cluster.kubectl().run(&["delete", "nodeconfig", FRAGMENT])?;
    has_come_to("Undone", "Fail")?;
    assert_eq!((mode()?.as_str(), fragments()?), ("644", 0));

    spec["schedule"] = json!("* * * * *");
    scan(&cluster, &spec)?;
    node.sh("systemctl stop kubelet")?;
    let status = wait(&cluster, "a scheduled scan", |status| status["result"] == "Error")?;
    assert_eq!(status["unscanned"][0]["nodes"][0], "node-1");
    let (code, text) = cluster.cli_status(&["scan", "--cluster", "--format=sarif"])?;
    assert!(code == 2 && text.contains(r#""executionSuccessful": false"#), "{text}");
    Ok(())
}
