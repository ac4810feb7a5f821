//! What earlier releases stored or printed in a cluster, and the manual's own commands.

use std::path::Path;

use anyhow::Result;
use poolkeeper_lab::{Lab, Run, binary};
use serde_json::{Value, json};

use crate::harness::{Cluster, DROP_IN, POOL, TIMEOUT, object};
use crate::pages::{blocks, repository};
use crate::released::{self, assert_kept, shape};

/// A pool that has been through a good revision, a bad one, a scan and a fault.
fn exercise_pool(cluster: &Cluster) -> Result<()> {
    let checks = json!([{"name": "kubelet", "tcp": {"address": "$(NODE_IP):10250"}}]);
    let windows = json!([{"start": "00:00", "duration": "24h", "timeZone": "Europe/Oslo"}]);
    cluster.edit_pool(
        json!({"gates": {"checks": checks, "dryRun": true}, "rollout": {"windows": windows}}),
    )?;
    let content = json!({"kubelet": {"containerLogMaxFiles": 7}, "sysctls": {"vm.swappiness": "7"},
        "files": {"/etc/poolkeeper/files/a": {"content": "a", "mode": "0600"}},
        "runtimeHandlers": {"second": {"runtimeType": "io.containerd.runc.v2"}}});
    cluster.configure("good", content)?;
    cluster.wait_for_rollout("none", |_| {})?;
    cluster.kubectl().apply(object("ComplianceScan", "cis", json!({"pools": [POOL]})))?;
    cluster.wait_for("a proposal", TIMEOUT, || {
        let scan = cluster.compliance_scan("cis")?;
        Ok(scan["status"]["remediation"]["state"] == "AwaitingApproval")
    })?;
    cluster.configure(
        "bad",
        json!({"kubelet": {"authentication": {"x509": {"clientCAFile": "/missing"}}}}),
    )?;
    cluster.wait_for_halt().map(drop)
}

/// The reports' fields, without those that come and go over time.
fn report_fields(cluster: &Cluster) -> Result<Vec<String>> {
    let mut facts = Vec::new();
    for (name, args) in [
        ("status", &["status", POOL][..]),
        ("history", &["rollout", "history", POOL]),
        ("plan", &["rollout", "plan", "-f", "examples/rollout/soft-eviction.yaml"]),
    ] {
        let output = cluster.poolkeeper(args)?.arg("-ojson").current_dir(repository()).output()?;
        facts.extend(shape(name, &serde_json::from_slice(&output.stdout)?));
        facts.push(format!("{name} exits {}", output.status.code().unwrap()));
    }
    // The fields below these paths are copied from the resources, whose schemas pin them.
    let copies = [".spec.", ".status.", ".attempt.", ".diagnosis", ".conditions[]", ".failure."];
    facts.retain(|fact| !copies.iter().any(|part| fact.contains(part)));
    Ok(facts)
}

/// Each metric's name with its labels' names.
pub fn metrics(cluster: &Cluster) -> Result<Vec<String>> {
    let mut facts = Vec::new();
    for (component, port) in [("operator", 9780), ("agent", 9781), ("webhook", 9782)] {
        for pod in cluster.pods(component)? {
            let url = format!(
                "http://{}:{port}/metrics",
                pod["status"]["podIP"].as_str().unwrap_or_default()
            );
            // A pod on a node that is not Ready may not have started.
            let text = cluster.client("curl")?.args(["-fsSm10", &url]).run().unwrap_or_default();
            let samples = text
                .lines()
                .filter(|line| !line.starts_with('#'))
                .filter_map(|line| line.rsplit_once(' '));
            facts.extend(samples.map(|sample| String::from_iter(sample.0.split('"').step_by(2))));
        }
    }
    Ok(facts)
}

#[test]
fn what_releases_stored_is_accepted_and_what_they_printed_is_kept() -> Result<()> {
    let cluster = Cluster::start(1)?;
    cluster.wait_for_webhook("reached")?;
    exercise_pool(&cluster)?;
    assert_kept("cluster-reports.txt", report_fields(&cluster)?);

    cluster.node("node-1")?.sh("systemctl stop containerd")?;
    let released = released::texts("metrics.txt").concat();
    cluster.wait_for("each metric to have a sample", TIMEOUT, || {
        let now = metrics(&cluster)?;
        let missing =
            Vec::from_iter(released.lines().filter(|line| !now.iter().any(|now| now == line)));
        anyhow::ensure!(missing.is_empty(), "{missing:?}");
        Ok(true)
    })?;
    assert_kept("metrics.txt", metrics(&cluster)?);
    released::pin("bundle.tar.gz", cluster.poolkeeper(&["collect", "-"])?.output()?.stdout);
    let mut stored =
        cluster.kubectl().get(&["pools,nodeconfigs,poolrevisions,nodestates,compliancescans"])?;
    for item in stored["items"].as_array_mut().unwrap() {
        item["metadata"] = json!({"name": item["metadata"]["name"]});
    }
    released::pin("resources.json", format!("{stored:#}\n"));

    for text in released::texts("resources.json") {
        for mut item in
            serde_json::from_value::<Vec<Value>>(text.parse::<Value>()?["items"].take())?
        {
            item["metadata"] =
                json!({"name": "released", "annotations": {"poolkeeper.dev/override": "a test"}});
            let mut create = cluster.kubectl().command()?;
            create.args(["create", "--dry-run=server", "--validate=strict", "-f-"]);
            create.run_with_input(item.to_string().as_bytes())?;
        }
    }
    Ok(())
}

#[test]
fn the_quick_start_and_the_recovery_by_hand_work_as_written() -> Result<()> {
    let (lab, bin) = (Lab::for_test(1)?, tempfile::tempdir()?);
    std::os::unix::fs::symlink(binary()?, bin.path().join("poolkeeper"))?;
    let path = std::env::join_paths([
        bin.path(),
        &lab.programs(),
        Path::new("/usr/bin"),
        Path::new("/bin"),
    ])?;
    let image = lab.push_poolkeeper()?;
    let run = |block: &str| {
        let mut bash = lab.client("bash")?;
        bash.args(["-euo", "pipefail", "-c", &block.replace("IMAGE", &image)]);
        bash.env("PATH", &path).current_dir(repository()).run()
    };
    let steps = blocks("docs/start/kubeadm.md".as_ref(), "sh");
    let [install, plan, apply, ..] = &steps[..] else { panic!("{steps:?}") };
    run(install)?;
    lab.wait_for_agents()?;
    assert!(run(plan)?.contains("evictionSoft"));
    run(apply)?;
    assert!(lab.configz("node-1")?["evictionSoft"].is_object());

    let (node, cluster) = (lab.node("node-1")?, Cluster::around(lab));
    let steps = blocks("docs/guides/operating.md".as_ref(), "sh");
    cluster.cut_off(&node)?;
    node.sh(steps.last().unwrap())?;
    assert!(node.read(DROP_IN).is_err());
    cluster.reconnect(&node)?;
    assert!(cluster.wait_for_halt()?["message"].to_string().contains("by hand"));
    assert!(cluster.configz("node-1")?["evictionSoft"].is_null());

    // A journal that is removed in the middle of a change must not hold the pool for ever.
    cluster.edit_pool(json!({"rollout": {"steadyFor": "10m", "healthTimeout": "10m"}}))?;
    cluster.cli(&["rollout", "retry", POOL])?;
    cluster.wait_for("the change to be under way", TIMEOUT, || {
        Ok(cluster.node_state("node-1")?["status"]["attempt"]["phase"] == "Verifying")
    })?;
    node.sh("flock /run/poolkeeper.lock rm /var/lib/poolkeeper/journal.json")?;
    cluster
        .wait_for_pool("the halt", |status| {
            status["rollout"]["failures"].to_string().contains("was removed")
        })
        .map(drop)
}
