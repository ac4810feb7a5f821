//! Hosts that are not as kubeadm leaves them.

use anyhow::Result;
use poolkeeper_lab::{Lab, NAMESPACE, condition};
use serde_json::json;

use crate::harness::{Cluster, POOL, TIMEOUT, message, object};

pub fn a_host_that_cannot_be_managed_says_why_once_and_is_still_observed(lab: Lab) -> Result<()> {
    let node = lab.node("node-1")?;
    // Such a system has few of the usual programs.
    node.sh("echo ID=bottlerocket >/etc/os-release; rm /usr/bin/timeout")?;
    lab.install_poolkeeper()?;
    lab.kubectl().apply(object("Pool", POOL, json!({"nodeSelector": {}, "mode": "Manage"})))?;
    let cluster = Cluster::around(lab);
    let status = cluster.wait_for_state("Refused")?;
    assert!(message(&status, "Manageable").contains("Bottlerocket manages"), "{status:#}");
    let logs = ["logs", "-n", NAMESPACE, "daemonset/poolkeeper-managing-agent"];
    let log = cluster.kubectl().run(&logs)?;
    assert_eq!(log.matches("Bottlerocket").count(), 1, "{log}");

    node.sh("systemctl stop kubelet")?;
    cluster.wait_for("the agent to miss the kubelet", TIMEOUT, || {
        let state = cluster.node_state("node-1")?;
        Ok(condition(&state, "KubeletHealthy") == Some("False")
            && condition(&state, "JournalReadable") == Some("True"))
    })
}
