//! The ways in which an emulated node is broken for a recording.

use anyhow::Result;
use poolkeeper_lab::{Host, Lab, TIMEOUT, WORKLOAD_IMAGE, condition, workload};
use serde_json::json;

/// Takes a node that has booted and not joined, and returns once the fault shows.
type Scene = fn(&Lab, &Host) -> Result<()>;

pub const SCENES: &[(&str, Scene)] = &[
    ("healthy-own-kernel", run_a_pod),
    ("kernel-oom-kill", use_all_memory),
    ("kernel-disk-full", fill_the_disk),
    ("kernel-io-error", break_the_runtimes_disk),
    ("kernel-overlay-missing", boot_without_overlay),
    ("kernel-swap-on", boot_with_swap),
];

fn run_a_pod(lab: &Lab, node: &Host) -> Result<()> {
    join(lab, node)?;
    deploy(lab, "web", &[])?;
    lab.wait_for_pods("web", 1).map(drop)
}

fn use_all_memory(lab: &Lab, node: &Host) -> Result<()> {
    run_a_pod(lab, node)?;
    // dd fills one buffer of this size, which is more than the node has.
    deploy(lab, "batch", &["dd", "if=/dev/zero", "of=/dev/null", "bs=1500M"])?;
    wait_for_lines(lab, node, "Out of memory: Killed process", 2)?;
    wait_for_event(lab, "BackOff")
}

fn fill_the_disk(lab: &Lab, node: &Host) -> Result<()> {
    run_a_pod(lab, node)?;
    // Each fails once it has taken all that it can.
    node.sh("fallocate --length 4G /var/log/app.log || cat /dev/zero >>/var/log/app.log || true")?;
    deploy(lab, "api", &[])?;
    lab.wait_for_node(node.name(), "disk pressure", |node| {
        condition(node, "DiskPressure") == Some("True")
    })?;
    wait_for_lines(lab, node, "no space left on device", 1)
}

fn break_the_runtimes_disk(lab: &Lab, node: &Host) -> Result<()> {
    node.sh("systemctl stop containerd
         mkfs.ext4 -q /dev/vda; mount /dev/vda /var/lib/containerd
         systemctl start containerd")?;
    run_a_pod(lab, node)?;
    node.break_spare_disk()?;
    deploy(lab, "api", &[])?;
    wait_for_lines(lab, node, "I/O error, dev vda", 1)?;
    wait_for_lines(lab, node, "Error syncing pod", 2)
}

fn boot_without_overlay(lab: &Lab, node: &Host) -> Result<()> {
    node.sh("rm $(modinfo --filename overlay); depmod")?;
    node.reboot()?;
    join(lab, node)?;
    deploy(lab, "web", &[])?;
    wait_for_lines(lab, node, "Error syncing pod", 2)
}

fn boot_with_swap(lab: &Lab, node: &Host) -> Result<()> {
    join(lab, node)?;
    node.sh("fallocate --length 256M /swap.img; chmod 600 /swap.img; mkswap /swap.img")?;
    let unit = "[Swap]\nWhat=/swap.img\n[Install]\nWantedBy=swap.target\n";
    node.write("/etc/systemd/system/swap.img.swap", unit)?;
    node.sh("systemctl enable swap.img.swap")?;
    node.reboot()?;
    wait_for_lines(lab, node, "kubelet.service: Failed", 2)?;
    let is_missed = |node: &_| condition(node, "Ready") == Some("Unknown");
    lab.wait_for_node(node.name(), "the node to be missed", is_missed).map(drop)
}

fn join(lab: &Lab, node: &Host) -> Result<()> {
    lab.join(node)?;
    lab.wait_until_ready(node)
}

/// With no command, the pod idles.
fn deploy(lab: &Lab, name: &str, command: &[&str]) -> Result<()> {
    let pod = json!({"containers": [{"name": name, "image": WORKLOAD_IMAGE, "command": command}]});
    lab.kubectl().apply(workload("Deployment", name, json!({}), pod)).map(drop)
}

fn wait_for_lines(lab: &Lab, node: &Host, text: &str, count: usize) -> Result<()> {
    lab.wait_for(&format!("{count} lines with {text:?}"), TIMEOUT, || {
        Ok(node.sh("journalctl --boot --output=cat")?.matches(text).count() >= count)
    })
}

fn wait_for_event(lab: &Lab, reason: &str) -> Result<()> {
    lab.wait_for(&format!("an Event of {reason}"), TIMEOUT, || {
        let events = lab.fetch(&format!("/api/v1/events?fieldSelector=reason%3D{reason}"))?;
        Ok(events["items"][0].is_object())
    })
}
