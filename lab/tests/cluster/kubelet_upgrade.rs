//! Upgrading a node's kubelet under a revision, on a host that is laid out as Kubespray's are.

use anyhow::Result;
use poolkeeper_lab::{Host, Lab, earlier_kubelet};
use serde_json::json;

use crate::harness::{Cluster, DROP_IN, POOL, TIMEOUT, message};

/// Kubelet 1.33 knows this gate, and 1.34 exits on it.
const REMOVED_GATE: &str = "DevicePluginCDIDevices";
const PROGRAM: &str = "/usr/local/bin/kubelet";
/// The flags are in a file of variables, and the command line names more variables than that sets.
const UNIT: &str = "[Service]
EnvironmentFile=-/etc/kubernetes/kubelet.env
ExecStart=/usr/local/bin/kubelet \\
\t$KUBE_LOG_LEVEL \\
\t$KUBELET_PORT \\
\t$KUBELET_ARGS
Restart=always
RestartSec=3s
[Install]
WantedBy=multi-user.target
";
const VARIABLES: &str = r#"KUBE_LOG_LEVEL="--v=2"
KUBELET_ARGS="--bootstrap-kubeconfig=/etc/kubernetes/bootstrap-kubelet.conf \
--config=/var/lib/kubelet/config.yaml \
--kubeconfig=/etc/kubernetes/kubelet.conf"
"#;

fn add_earlier_node(lab: &Lab) -> Result<Host> {
    let node = lab.create_node("node-1")?;
    node.write(PROGRAM, std::fs::read(earlier_kubelet()?)?)?;
    node.write("/etc/systemd/system/kubelet.service", UNIT)?;
    node.write("/etc/kubernetes/kubelet.env", VARIABLES)?;
    node.sh(&format!("chmod +x {PROGRAM}; rm -r /usr/lib/systemd/system/kubelet.service.d; systemctl daemon-reload"))?;
    lab.join(&node)?;
    Ok(node)
}

#[test]
fn a_gate_that_the_next_kubelet_lacks_is_warned_of_and_taken_off_by_the_host() -> Result<()> {
    let lab = Lab::for_test(0)?;
    let node = add_earlier_node(&lab)?;
    lab.install_poolkeeper()?;
    let cluster = Cluster::in_lab(lab)?;
    let content = |gates| json!({"kubelet": {"maxPods": 60, "featureGates": gates}, "sysctls": {"vm.swappiness": 7}});
    cluster.configure("gate", content(json!({REMOVED_GATE: true})))?;
    let outdated = cluster.wait_for_rollout("none", |_| {})?;
    assert_eq!(cluster.configz("node-1")?["maxPods"], 60);
    for command in [&["status", POOL][..], &["rollout", "plan"]] {
        let text = cluster.cli(command)?;
        assert!(text.contains(REMOVED_GATE) && text.contains("1.34"), "{text}");
    }
    cluster.wait_for_events("Pool", POOL, &["UpgradeWouldFail"])?;

    // The host is on its own: its guard has ended, and its agent does not run.
    cluster.wait_for("the guard to end", TIMEOUT, || {
        Ok(node.sh("systemctl is-active poolkeeper-guard.service poolkeeper-guard.timer").is_err())
    })?;
    cluster.signal(&node, "agent", "STOP")?;
    node.sh(&format!("install /usr/bin/kubelet {PROGRAM}; systemctl restart kubelet"))?;
    cluster.wait_for_node("node-1", "the new kubelet", |node| {
        node["status"]["nodeInfo"]["kubeletVersion"].as_str().unwrap().starts_with("v1.34.")
    })?;
    assert!(node.read(DROP_IN).is_err() && node.journal("kubelet")?.contains(REMOVED_GATE));
    assert_eq!(node.sysctl("vm.swappiness")?, "60");
    cluster.signal(&node, "agent", "CONT")?;

    let status = cluster.wait_for_state("Invalid")?;
    assert!(message(&status, "Valid").contains(REMOVED_GATE), "{status:#}");
    let attempt = &cluster.node_state("node-1")?["status"]["attempt"];
    assert!(attempt["message"].as_str().unwrap().contains("removed the revision"), "{attempt:#}");
    assert!(attempt["cause"]["id"].as_str().unwrap().contains("feature-gate"), "{attempt:#}");

    cluster.configure("gate", content(json!({})))?;
    cluster.wait_for_rollout(&outdated, |_| {})?;
    assert_eq!(cluster.configz("node-1")?["maxPods"], 60);
    assert_eq!(message(&cluster.pool()?, "Upgradeable"), "");
    Ok(())
}
