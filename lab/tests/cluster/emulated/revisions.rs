//! Revisions on a real kernel and a real file system. A boot is slow, so the steps share one node.

use std::time::Instant;

use anyhow::Result;
use poolkeeper_lab::{Host, Lab, NAMESPACE};
use serde_json::{Value, json};

use super::NODE;
use crate::harness::{Cluster, DROP_IN, POOL, TIMEOUT, object};
use crate::rollback::{JOURNAL, take_port};

const SYSCTL_FILE: &str = "/etc/sysctl.d/zz-poolkeeper.conf";

/// A host in namespaces can set none of these.
const SYSCTLS: [(&str, &str); 3] = [
    // Debian's own file sets this one too.
    ("kernel.pid_max", "123456"),
    // The kernel sets vm.dirty_ratio to 0 when this one is written.
    ("vm.dirty_bytes", "268435456"),
    // This one exists only once its module is loaded.
    ("net.netfilter.nf_conntrack_max", "123000"),
];

#[test]
#[ignore = "needs the emulated node"]
fn revisions_roll_out_roll_back_and_survive_a_power_cut_and_a_reboot() -> Result<()> {
    let start = Instant::now();
    let cluster = start_cluster()?;
    let node = cluster.node(NODE)?;
    println!("the pool is ready after {:.0?}", start.elapsed());
    let first = roll_out_sysctls(&cluster, &node)?;
    println!("rolled out after {:.0?}", start.elapsed());
    // Probe pods have passed once, and would add a minute to each later step.
    cluster.edit_pool(json!({"rollout": {"skipProbes": true}}))?;
    roll_back_a_change_that_kills_the_kubelet(&cluster, &node)?;
    println!("rolled back after {:.0?}", start.elapsed());
    cut_the_power_during_a_change(&cluster, &node)?;
    println!("back from the power cut after {:.0?}", start.elapsed());
    protect_kernel_defaults_with_a_reboot(&cluster, &node, &first)
}

/// The pool has only the emulated node. The operator runs on another, where it is much faster.
fn start_cluster() -> Result<Cluster> {
    let lab = Lab::for_test(1)?;
    lab.install_poolkeeper()?;
    lab.kubectl().run(&["rollout", "status", "-n", NAMESPACE, "deployment", "--timeout=5m"])?;
    lab.join(&lab.create_emulated_node(NODE)?)?;
    lab.wait_for_agents()?;
    let selector = json!({"matchLabels": {"kubernetes.io/hostname": NODE}});
    let rollout = json!({"soak": "3s", "steadyFor": "4s", "healthTimeout": "4m"});
    let spec = json!({"nodeSelector": selector, "mode": "Manage", "rollout": rollout});
    lab.kubectl().apply(object("Pool", POOL, spec))?;
    let cluster = Cluster::around(lab);
    cluster.wait_for_state("Updated")?;
    Ok(cluster)
}

fn assert_has_first_sysctls(node: &Host) -> Result<()> {
    for (name, value) in SYSCTLS.into_iter().chain([("vm.dirty_ratio", "0")]) {
        assert_eq!(node.sysctl(name)?, value, "{name}");
    }
    Ok(())
}

fn our_files(node: &Host) -> Result<String> {
    node.sh(&format!("cat {DROP_IN} {SYSCTL_FILE}"))
}

fn journal(node: &Host) -> Result<Value> {
    Ok(serde_json::from_str(&node.read(JOURNAL)?)?)
}

fn first_content() -> Value {
    json!({"sysctls": Value::from_iter(SYSCTLS), "kubelet": {"containerLogMaxFiles": 7}})
}

fn roll_out_sysctls(cluster: &Cluster, node: &Host) -> Result<String> {
    cluster.configure("settings", first_content())?;
    let revision = cluster.wait_for_rollout("none", |_| {})?;
    assert_eq!(cluster.configz(NODE)?["containerLogMaxFiles"], 7);
    assert_has_first_sysctls(node)?;
    Ok(revision)
}

fn roll_back_a_change_that_kills_the_kubelet(cluster: &Cluster, node: &Host) -> Result<()> {
    let files = our_files(node)?;
    take_port(node)?;
    let sysctls = json!({"kernel.pid_max": 654321, "vm.dirty_ratio": 30});
    cluster.configure("settings", json!({"sysctls": sysctls, "kubelet": {"port": 10260}}))?;
    cluster.wait_for("the change", TIMEOUT, || Ok(node.sysctl("vm.dirty_bytes")? == "0"))?;

    let failure = cluster.wait_for_halt()?;
    assert_eq!(failure["cause"]["id"], "kubelet/port-in-use", "{failure:#}");
    assert_eq!(our_files(node)?, files);
    assert_eq!(cluster.configz(NODE)?["port"], 10250);
    assert_has_first_sysctls(node)
}

fn cut_the_power_during_a_change(cluster: &Cluster, node: &Host) -> Result<()> {
    let files = our_files(node)?;
    // The kubelet's next start never ends, which holds the guard in the middle of the change.
    let hold = "[Service]\nExecStartPre=/bin/sleep infinity\nTimeoutStartSec=infinity\n";
    node.write("/run/systemd/system/kubelet.service.d/hold.conf", hold)?;
    let mut content = first_content();
    content["kubelet"]["protectKernelDefaults"] = json!(true);
    for (name, value) in
        [("vm.overcommit_memory", 1), ("kernel.panic", 10), ("kernel.panic_on_oops", 1)]
    {
        content["sysctls"][name] = json!(value);
    }
    cluster.configure("settings", content)?;
    cluster.wait_for("the new files", TIMEOUT, || {
        Ok(node.read(DROP_IN)?.contains("protectKernelDefaults")
            && node.sh("systemctl show --value --property=SubState kubelet")? == "start-pre\n")
    })?;
    let cut_short = journal(node)?;
    assert!(cut_short["stage"]["Applying"].is_object(), "{cut_short:#}");

    cluster.cut_off(node)?;
    node.sh("echo kept >/root/synced; sync /root/synced /root; echo lost >/root/unsynced")?;
    node.power_cut()?;
    node.power_on()?;
    assert_eq!(node.sh("cat /root/synced; cat /root/unsynced || true")?, "kept\n");

    cluster.wait_for("the host to recover by itself", TIMEOUT, || {
        Ok(journal(node)?["stage"]["RolledBack"]["has_recovered"] == true)
    })?;
    assert_eq!(journal(node)?["new"]["revision"], cut_short["new"]["revision"]);
    assert_eq!(our_files(node)?, files);
    assert_has_first_sysctls(node)?;

    cluster.reconnect(node)?;
    cluster.wait_until_ready(node)?;
    cluster.wait_for_halt().map(drop)
}

fn protect_kernel_defaults_with_a_reboot(cluster: &Cluster, node: &Host, old: &str) -> Result<()> {
    let boot = node.boot_id()?;
    cluster.cli(&["rollout", "retry", POOL])?;
    cluster.wait_for("the reboot", TIMEOUT, || Ok(node.boot_id()? != boot))?;
    cluster.wait_until_ready(node)?;
    cluster.wait_for_rollout(old, |_| {})?;
    // Such a kubelet sets no sysctl, so this value came from the revision's file.
    assert_eq!(cluster.configz(NODE)?["protectKernelDefaults"], true);
    assert_eq!(node.sysctl("kernel.panic")?, "10");
    assert_has_first_sysctls(node)
}
