//! `preflight` and `join` with a real kernel, cgroup v2 and kubeadm's own checks.

use anyhow::Result;
use poolkeeper_lab::joining::API;
use poolkeeper_lab::{JoiningNode, Lab, WORKLOAD_IMAGE, workload};
use serde_json::{Value, json};

use super::NODE;
use crate::harness::TIMEOUT;
use crate::joining::causes;

/// The causes that preflight names. The emulated CPU may need several tries to run every check in time.
fn preflight(lab: &Lab, node: &JoiningNode) -> Result<Vec<String>> {
    let command = format!("poolkeeper preflight --format json {API} {}", node.credentials);
    let mut found = Vec::new();
    lab.wait_for("a preflight that leaves nothing out", TIMEOUT, || {
        let (status, report) = node.run(&command)?;
        let blind_spots = &serde_json::from_str::<Value>(&report)?["blind_spots"];
        anyhow::ensure!(blind_spots == &json!([]), "{report}");
        found = causes(&report);
        assert_eq!(status, i32::from(!found.is_empty()), "{report}");
        Ok(true)
    })?;
    Ok(found)
}

#[test]
#[ignore = "needs the emulated node"]
fn a_machine_with_cgroup_v2_passes_preflight_joins_and_runs_a_pod() -> Result<()> {
    let lab = Lab::for_test(0)?;
    let new = JoiningNode::on(&lab, lab.create_emulated_node(NODE)?)?;
    let host = &new.host;
    assert_eq!(host.sh("stat -fc %T /sys/fs/cgroup")?, "cgroup2fs\n");
    assert_eq!(preflight(&lab, &new)?, [""; 0]);

    host.sh("mkswap /dev/vda; swapon /dev/vda")?;
    assert_eq!(preflight(&lab, &new)?, ["kubelet/swap-enabled"]);
    host.sh("swapoff /dev/vda")?;

    let flags = host.read("/etc/default/kubelet")?;
    host.write("/etc/default/kubelet", "KUBELET_EXTRA_ARGS=--protect-kernel-defaults\n")?;
    assert_eq!(preflight(&lab, &new)?, ["kubelet/kernel-defaults-mismatch"]);
    host.write("/etc/default/kubelet", flags)?;

    // Only kubeadm's own preflight looks for this program.
    host.sh("mv /usr/sbin/losetup /root/")?;
    let (status, report) = new.try_join(&format!("{API} --timeout 5m --format json"))?;
    assert_eq!((status, causes(&report)), (1, vec!["node/tool-missing".to_owned()]), "{report}");
    host.sh("mv /root/losetup /usr/sbin/")?;

    new.join("")?;
    let runtime = lab.node_object(NODE)?["status"]["nodeInfo"]["containerRuntimeVersion"].take();
    assert!(runtime.as_str().unwrap().starts_with("containerd://2."), "{runtime}");
    assert_eq!(preflight(&lab, &new)?, [""; 0]);

    let container = json!({"name": "web", "image": WORKLOAD_IMAGE, "resources": {"limits": {"memory": "64Mi"}}});
    let pod = json!({"containers": [container], "tolerations": [{"operator": "Exists"}]});
    lab.kubectl().apply(workload("Deployment", "web", json!({}), pod))?;
    lab.wait_for_pods("web", 1)?;
    // Slices and scopes are the systemd driver's layout.
    let limits = host.sh("cat /sys/fs/cgroup/kubepods.slice/*/*.slice/*.scope/memory.max")?;
    assert!(limits.lines().any(|limit| limit == (64 << 20).to_string()), "{limits}");
    Ok(())
}
