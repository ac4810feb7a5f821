//! Changes that leave the kubelet healthy and harm what it is for.

use anyhow::Result;
use poolkeeper_lab::{NAMESPACE, condition};
use serde_json::{Value, json};

use crate::harness::{Cluster, DROP_IN, POOL, TIMEOUT, fragment, message, object};

fn soft_eviction(threshold: &str) -> Value {
    json!({"kubelet": {"evictionSoft": {"memory.available": threshold},
                       "evictionSoftGracePeriod": {"memory.available": "1m30s"}}})
}

/// Asserts a refusal by `plan`, by the webhook, and by the operator if the webhook is overridden.
fn assert_refused(cluster: &Cluster, content: Value, why: &str) -> Result<()> {
    let mut config = fragment("harmful", content.clone());
    config["metadata"]["annotations"].take();
    let file = tempfile::NamedTempFile::new()?;
    std::fs::write(&file, config.to_string())?;
    let (status, plan) =
        cluster.cli_status(&["rollout", "plan", "-ojson", "-f", file.path().to_str().unwrap()])?;
    assert!(status == 1 && plan.contains(why), "{plan}");

    cluster.wait_for_webhook("reached")?;
    let refusal = cluster.kubectl().apply(config).unwrap_err().to_string();
    assert!(refusal.contains(why), "{refusal}");

    cluster.configure("harmful", content)?;
    cluster.wait_for_pool("the refusal", |pool| message(pool, "Valid").contains(why))?;
    assert_eq!(cluster.ordered_nodes()?.len(), 0);
    Ok(())
}

/// Gives the failure's message, once the canary has been taken back.
fn wait_for_withdrawal(cluster: &Cluster) -> Result<String> {
    let canary = cluster.node_in_turn(0)?;
    let status = cluster.wait_for_pool("the canary to be taken back", |pool| {
        assert!(
            pool["rollout"]["target"] == "none" || pool["rollout"]["proven"] != true,
            "{pool:#}"
        );
        pool["state"] == "Halted"
            && pool["rollout"]["slots"].is_null()
            && canary.read(DROP_IN).is_err()
    })?;
    assert_eq!(cluster.ordered_nodes()?, [canary.name()]);
    assert_eq!(cluster.cli_status(&["status"])?.0, 1);
    Ok(status["rollout"]["failures"][0]["message"].as_str().unwrap().to_owned())
}

pub fn a_threshold_beyond_the_memory_is_refused_and_one_just_within_it_stops_at_the_canary(
    cluster: &Cluster,
) -> Result<()> {
    assert_refused(cluster, soft_eviction("500Gi"), "evictionSoft[memory.available] at 500Gi")?;
    let tailoring = json!({"values": soft_eviction("500Gi")["kubelet"]});
    let spec = json!({"pools": [POOL], "profile": "strict", "tailoring": tailoring});
    cluster.kubectl().apply(object("ComplianceScan", "strict", spec))?;
    cluster.wait_for("the tailoring to be refused", TIMEOUT, || {
        let scan = cluster.compliance_scan("strict")?;
        Ok(scan["status"]["phase"] == "Invalid"
            && scan["status"]["message"].to_string().contains("500Gi"))
    })?;

    let file = tempfile::NamedTempFile::new()?;
    std::fs::write(&file, tailoring.to_string())?;
    let tailored = format!("--tailoring={}", file.path().display());
    let (status, text) =
        cluster.cli_status(&["scan", "--cluster", "--profile=strict", "--remediate", &tailored])?;
    assert!(status == 2 && text.contains("would break a node"), "{text}");

    cluster.edit_pool(json!({"rollout": {"soak": "2m"}}))?;
    cluster.configure("harmful", soft_eviction("99.99%"))?;
    let failure = wait_for_withdrawal(cluster)?;
    assert!(failure.contains("MemoryPressure"), "{failure}");
    let canary = cluster.node_in_turn(0)?;
    cluster.wait_for_node(canary.name(), "the pressure to end", |node| {
        condition(node, "MemoryPressure") == Some("False")
    })?;
    let (status, report) = cluster.cli_status(&["diagnose", "--cluster", "-ojson"])?;
    let causes = serde_json::from_str::<Value>(&report)?["causes"].take();
    let is_halt = |cause: &Value| {
        cause["id"] == "rollout/revision-failed" && cause["subject"] == canary.name()
    };
    assert!(status == 1 && causes.as_array().unwrap().iter().any(is_halt), "{report}");
    Ok(())
}

#[test]
fn forwarding_cannot_be_turned_off_and_a_change_that_cuts_pods_off_stops_at_the_canary()
-> Result<()> {
    let cluster = Cluster::start(2)?;
    assert_refused(
        &cluster,
        json!({"sysctls": {"net.ipv4.ip_forward": 0}}),
        "turns forwarding off",
    )?;

    // The scheduler only tries to spread the operator's pods, and one must be left to judge.
    let (canary, other) = (cluster.node_in_turn(0)?, cluster.node_in_turn(1)?);
    let is_apart = |pod: &Value| pod["spec"]["nodeName"] == other.name();
    if !cluster.pods("operator")?.iter().any(is_apart) {
        let pinned =
            json!({"spec": {"template": {"spec": {"nodeName": other.name()}}}}).to_string();
        let operator = ["deployment/poolkeeper-operator", "-n", NAMESPACE];
        cluster.kubectl().run(&[&["patch", "--patch", &pinned], &operator[..]].concat())?;
        cluster.kubectl().run(&[&["rollout", "status"], &operator[..]].concat())?;
    }
    // Forwarding is turned off for the pods' bridge alone, which validation cannot tell from
    // another device.
    cluster.configure("harmful", json!({"kubelet": {"containerLogMaxFiles": 7}, "sysctls": {"net.ipv4.conf.cni0.forwarding": 0}}))?;
    let failure = wait_for_withdrawal(&cluster)?;
    assert!(failure.contains("reach the cluster's network"), "{failure}");
    assert_eq!(canary.sysctl("net.ipv4.conf.cni0.forwarding")?, "1");
    cluster
        .wait_for("the probe pods to go", TIMEOUT, || Ok(cluster.pods("rollout-probe")?.is_empty()))
}

#[test]
fn a_change_that_cuts_off_the_only_operator_is_taken_back_by_its_host_and_halted() -> Result<()> {
    const FORWARDING: &str = "net.ipv4.conf.cni0.forwarding";
    let cluster = Cluster::start(1)?;
    let node = cluster.node("node-1")?;
    cluster.configure("harmful", json!({"sysctls": {FORWARDING: 0}}))?;
    // The first rollback blames nothing, since the operator may only have been down.
    for value in ["0", "1", "0", "1"] {
        let what = format!("forwarding to be {value}");
        cluster.wait_for(&what, TIMEOUT, || Ok(node.sysctl(FORWARDING)? == value))?;
    }
    let failure = cluster.wait_for_halt()?;
    assert!(failure["message"].to_string().contains("cut the operator off"), "{failure:#}");
    Ok(())
}
