//! A real node's flags and cgroup version are judged at a later release.

use anyhow::Result;
use serde_json::{Value, json};

use crate::harness::{Cluster, POOL, object};

pub fn a_live_node_and_its_plan_are_judged_at_a_target_version(cluster: &Cluster) -> Result<()> {
    let node = cluster.node("node-1")?;
    let has_cgroup_v1 = node.sh("stat -fc %T /sys/fs/cgroup")?.trim() != "cgroup2fs";
    cluster.configure(
        "gate",
        json!({"kubelet": {"featureGates": {"SizeMemoryBackedVolumes": true}}}),
    )?;
    cluster.wait_for_rollout("none", |_| {})?;

    let judge = |command: &[&str]| -> Result<Value> {
        let args = [command, &["--target-version=1.35", "--format=json"]].concat();
        let output = cluster.poolkeeper(&args)?.output()?;
        assert_eq!(output.status.code(), Some(1), "{output:?}");
        Ok(serde_json::from_slice(&output.stdout)?)
    };
    let report = judge(&["check", "--cluster"])?;
    let has = |id: &str| {
        report["findings"].as_array().unwrap().iter().any(|finding| {
            finding["id"] == id
                && finding["since"] == "1.35"
                && finding["location"]["path"] == "cluster-resources/nodes/node-1.json"
        })
    };
    assert!(has("kubelet/feature-gate-invalid"), "{report:#}");
    assert_eq!(has("kubelet/cgroup-v1-unsupported"), has_cgroup_v1, "{report:#}");

    let plan = &judge(&["rollout", "plan"])?["plans"][0]["upgrade"];
    assert!(plan["problems"].to_string().contains("SizeMemoryBackedVolumes"), "{plan:#}");
    assert_eq!(plan["not_judged"], json!([]));
    a_pool_whose_agents_have_not_reported_gets_no_plan(cluster)
}

fn a_pool_whose_agents_have_not_reported_gets_no_plan(cluster: &Cluster) -> Result<()> {
    let labels = json!({"agent": "none"});
    cluster.kubectl().apply(json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": "silent", "labels": labels}}))?;
    let spec = json!({"mode": "Manage", "nodeSelector": {"matchLabels": labels}});
    let file = tempfile::NamedTempFile::new()?;
    std::fs::write(&file, object("Pool", POOL, spec).to_string())?;
    let (status, text) =
        cluster.cli_status(&["rollout", "plan", "-f", file.path().to_str().unwrap()])?;
    assert!(status == 2 && text.contains("cannot tell what would change"), "{text}");
    Ok(())
}
