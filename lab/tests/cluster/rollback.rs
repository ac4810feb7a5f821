//! Changes that pass validation, and kill the kubelet or cut the host off.

use std::time::{Duration, Instant};

use anyhow::Result;
use poolkeeper_lab::Host;
use poolkeeper_lab::joining::CONTAINERD;
use serde_json::{Value, json};

use crate::harness::{Cluster, DROP_IN, POOL, TIMEOUT, kubelet_invocation};

const RECOVERY_LIMIT: Duration = Duration::from_secs(60);
pub const JOURNAL: &str = "/var/lib/poolkeeper/journal.json";

fn taken_port() -> Value {
    json!({"kubelet": {"port": 10260}})
}

/// A service that takes the port at every boot, before the kubelet.
fn install_port_holder(host: &Host) -> Result<()> {
    let unit = "[Unit]\nBefore=kubelet.service\n[Service]\nType=forking\n\
                ExecStart=/bin/busybox httpd -p 10260\n[Install]\nWantedBy=multi-user.target\n";
    host.write("/etc/systemd/system/squatter.service", unit)?;
    host.sh("systemctl enable squatter").map(drop)
}

pub fn take_port(host: &Host) -> Result<()> {
    install_port_holder(host)?;
    host.sh("systemctl start squatter").map(drop)
}

fn wait_for_write(cluster: &Cluster, host: &Host) -> Result<Instant> {
    cluster.wait_for("the drop-in", TIMEOUT, || host.read(DROP_IN).map(|_| true))?;
    Ok(Instant::now())
}

/// Waits until the host has recovered by itself.
fn wait_for_recovery(cluster: &Cluster, host: &Host) -> Result<()> {
    let check = format!(
        "test ! -e {DROP_IN}; curl -fsm2 127.0.0.1:10248/healthz; ss -ltnp | grep ':10250.*kubelet'"
    );
    cluster.wait_for("the old kubelet", TIMEOUT, || host.sh(&check).map(|_| true))
}

#[test]
fn a_change_that_kills_the_kubelet_reaches_one_node_which_recovers_within_a_minute() -> Result<()> {
    let cluster = Cluster::start(3)?;
    cluster.nodes().iter().try_for_each(take_port)?;
    cluster.edit_pool(json!({"rollout": {"maxUnavailable": 3, "steadyFor": null}}))?;
    cluster.configure("port", taken_port())?;
    let canary = cluster.node_in_turn(0)?;
    let written = wait_for_write(&cluster, &canary)?;
    wait_for_recovery(&cluster, &canary)?;
    println!("healthy again {:.0?} after the write", written.elapsed());
    assert!(written.elapsed() < RECOVERY_LIMIT, "{:?}", written.elapsed());

    let failure = cluster.wait_for_halt()?;
    assert_eq!(failure["cause"]["id"], "kubelet/port-in-use", "{failure:#}");
    assert_eq!(cluster.ordered_nodes()?, [canary.name()]);
    let (status, text) = cluster.cli_status(&["status", POOL])?;
    assert!(status == 1 && text.contains("kubelet/port-in-use"), "{text}");

    cluster.nodes().iter().try_for_each(|node| node.sh("systemctl stop squatter").map(drop))?;
    cluster.edit_pool(json!({"rollout": {"steadyFor": "4s"}}))?;
    cluster.cli(&["rollout", "retry", POOL])?;
    cluster.wait_for_rollout("none", |_| {})?;
    assert_eq!(cluster.configz("node-3")?["port"], 10260);
    Ok(())
}

pub fn a_node_rolls_back_with_the_api_server_cut_off_and_the_agent_and_guard_killed(
    cluster: &Cluster,
) -> Result<()> {
    let node = cluster.node("node-1")?;
    take_port(&node)?;
    let old_kubelet = kubelet_invocation(&node);
    cluster.configure("port", taken_port())?;
    let written = wait_for_write(cluster, &node)?;
    cluster.cut_off(&node)?;
    // The old kubelet would start a killed agent again, so until it goes the agent is frozen.
    cluster.signal(&node, "agent", "STOP")?;
    cluster.signal(&node, "guard", "KILL")?;
    cluster.wait_for("the old kubelet to go", TIMEOUT, || {
        Ok(kubelet_invocation(&node) != old_kubelet)
    })?;
    cluster.signal(&node, "agent", "KILL")?;
    wait_for_recovery(cluster, &node)?;
    println!("healthy again {:.0?} after the write", written.elapsed());
    assert!(written.elapsed() < RECOVERY_LIMIT, "{:?}", written.elapsed());
    assert!(node.sh("pgrep -f '^/[a-z/]*/poolkeeper agent'").is_err());

    cluster.reconnect(&node)?;
    assert_eq!(cluster.wait_for_halt()?["cause"]["id"], "kubelet/port-in-use");
    Ok(())
}

pub fn an_api_outage_does_not_fail_a_good_revision(cluster: &Cluster) -> Result<()> {
    let node = cluster.node("node-1")?;
    // The host watches for as long as the soak, so the outage cannot come too late.
    cluster.edit_pool(json!({"rollout": {"soak": "1h"}}))?;
    cluster.configure("logs", json!({"kubelet": {"containerLogMaxFiles": 7}}))?;
    wait_for_write(cluster, &node)?;
    cluster.stop_api_server()?;
    cluster.wait_for("the needless rollback", TIMEOUT, || {
        Ok(node.read(JOURNAL)?.contains("RolledBack"))
    })?;
    cluster.start_api_server()?;
    cluster.edit_pool(json!({"rollout": {"soak": "3s"}}))?;
    cluster.wait_for_rollout("none", |_| {})?;
    assert_eq!(cluster.configz("node-1")?["containerLogMaxFiles"], 7);
    Ok(())
}

#[test]
fn a_failure_that_appears_only_after_the_rollouts_reboot_is_rolled_back() -> Result<()> {
    let cluster = Cluster::start(2)?;
    cluster.nodes().iter().try_for_each(install_port_holder)?;
    cluster.edit_pool(json!({"rollout": {"minimumDisruption": "Reboot"}}))?;
    let canary = cluster.node_in_turn(0)?;
    let boot = canary.boot_id()?;
    cluster.configure("port", taken_port())?;
    cluster.wait_for("the reboot", TIMEOUT, || Ok(canary.boot_id()? != boot))?;
    let booted = Instant::now();
    wait_for_recovery(&cluster, &canary)?;
    println!("healthy again {:.0?} after the boot", booted.elapsed());
    assert!(booted.elapsed() < RECOVERY_LIMIT, "{:?}", booted.elapsed());

    let failure = cluster.wait_for_halt()?;
    assert!(failure["message"].as_str().unwrap().starts_with("after a reboot"), "{failure:#}");
    assert_eq!(failure["cause"]["id"], "kubelet/port-in-use");
    assert_eq!(
        (cluster.ordered_nodes()?, cluster.held_nodes()?.len()),
        (vec![canary.name().to_owned()], 0)
    );
    Ok(())
}

pub fn a_committed_revision_that_fails_after_a_power_cut_is_rolled_back_by_the_host_alone(
    cluster: &Cluster,
) -> Result<()> {
    let node = cluster.node("node-1")?;
    install_port_holder(&node)?;
    cluster.configure("port", taken_port())?;
    cluster.wait_for_rollout("none", |_| {})?;
    assert!(node.read(DROP_IN).is_ok());
    cluster.cut_off(&node)?;
    node.power_cut()?;
    node.power_on()?;
    wait_for_recovery(cluster, &node)?;
    cluster.wait_for("the rollback's record", TIMEOUT, || {
        Ok(node.read(JOURNAL)?.contains("RolledBack"))
    })
}

pub fn a_kubelet_that_is_healthy_but_shuts_out_the_api_server_is_rolled_back(
    cluster: &Cluster,
) -> Result<()> {
    cluster.configure("loopback", json!({"kubelet": {"address": "127.0.0.1"}}))?;
    let failure = cluster.wait_for_halt()?;
    assert!(failure["message"].as_str().unwrap().contains("reach the kubelet"), "{failure:#}");
    assert_eq!(cluster.configz("node-1")?["address"], "0.0.0.0");
    Ok(())
}

pub fn a_revision_that_cuts_the_host_off_is_rolled_back_by_the_host_and_halted(
    cluster: &Cluster,
) -> Result<()> {
    let node = cluster.node("node-1")?;
    let sysctls = json!({"net.ipv4.conf.all.arp_ignore": 8,
        "net.ipv4.neigh.eth0.mcast_solicit": 0, "net.ipv4.neigh.eth0.ucast_solicit": 0});
    cluster.configure("deaf", json!({"sysctls": sysctls}))?;
    let arp_ignore = || node.sysctl("net.ipv4.conf.all.arp_ignore");
    cluster.wait_for("the change", TIMEOUT, || Ok(arp_ignore()? == "8"))?;
    let written = Instant::now();
    cluster.wait_for("the host to roll back", TIMEOUT, || Ok(arp_ignore()? == "0"))?;
    println!("in contact again {:.0?} after the write", written.elapsed());

    let failure = cluster.wait_for_halt()?;
    assert!(failure["message"].to_string().contains("cut the host off"), "{failure:#}");
    assert_eq!(
        (arp_ignore()?, node.sysctl("net.ipv4.neigh.eth0.mcast_solicit")?),
        ("0".into(), "3".into())
    );
    cluster.wait_until_ready(&node)
}

pub fn a_rollback_needs_no_free_disk_and_keeps_labels(cluster: &Cluster) -> Result<()> {
    const FILE: &str = "/etc/poolkeeper/files/theirs";
    let node = cluster.node("node-1")?;
    node.write(FILE, "theirs")?;
    node.sh(&format!("setfattr -n security.selinux -v theirs_t {FILE} {CONTAINERD}"))?;
    let labels =
        || node.sh(&format!("getfattr --only-values -n security.selinux {FILE} {CONTAINERD}"));
    let texts = || node.sh(&format!("cat {FILE} {CONTAINERD}"));
    let before = (labels()?, texts()?);

    cluster.edit_pool(json!({"rollout": {"steadyFor": "10m", "healthTimeout": "10m"}}))?;
    let handlers = json!({"second": {"runtimeType": "io.containerd.runc.v2"}});
    cluster.configure(
        "both",
        json!({"files": {FILE: {"content": "ours"}}, "runtimeHandlers": handlers}),
    )?;
    cluster.wait_for("the change", TIMEOUT, || Ok(node.read(JOURNAL)?.contains("Verifying")))?;
    assert!(labels()? == before.0 && texts()? != before.1);

    // The filler goes on, as a log would, and takes whatever the rollback frees.
    node.sh("mount -o remount,size=$(($(df --output=used -k / | tail -n 1) + 1024))k /
         systemd-run sh -c 'while :; do head -c 1M /dev/zero >>/filler 2>/dev/null; sleep 0.01; done'")?;
    cluster.wait_for("a full disk", TIMEOUT, || {
        Ok(node.sh("head -c 8k /dev/zero >>/probe").is_err())
    })?;
    node.sh("systemd-run /opt/poolkeeper/poolkeeper guard --revert")?;
    cluster.wait_for("the rollback", TIMEOUT, || Ok(node.read(JOURNAL)?.contains("Recovering")))?;
    assert_eq!((labels()?, texts()?), before);
    Ok(())
}
