//! The lab itself.

use std::fs;

use anyhow::Result;
use poolkeeper_lab::{Lab, WORKLOAD_IMAGE};

use crate::harness::TIMEOUT;

/// What a kubelet would change on the machine if the lab leaked.
fn machine() -> Vec<String> {
    let files = [
        "sys/kernel/panic",
        "sys/kernel/panic_on_oops",
        "sys/vm/overcommit_memory",
        "sys/vm/swappiness",
        "net/route",
        "self/mounts",
    ];
    files.iter().map(|file| fs::read_to_string(format!("/proc/{file}")).unwrap()).collect()
}

#[test]
fn a_host_reboots_with_its_disk_kept_and_its_sysctls_reset_and_the_machine_is_untouched()
-> Result<()> {
    let before = machine();
    let lab = Lab::for_test(1)?;
    let node = lab.node("node-1")?;
    assert_eq!(node.sysctl("kernel.panic")?, "10");
    assert_eq!(lab.control_plane().sh("ip route show default")?, "");

    // A privileged pod sees its node's sysctls too, and can write no others.
    let script = "grep ' /proc/sys ' /proc/mounts; cat /proc/sys/kernel/panic";
    lab.kubectl().run(&[
        "run",
        "p",
        "--privileged",
        "--restart=Never",
        "--image",
        WORKLOAD_IMAGE,
        "--",
        "sh",
        "-c",
        script,
    ])?;
    lab.wait_slowly_for("the pod", TIMEOUT, || {
        let log = lab.kubectl().run(&["logs", "p"])?;
        Ok(log.contains(" proc ro,") && log.ends_with("\n10\n"))
    })?;

    node.sh("grep -q ' /proc/sys/vm/swappiness ' /proc/mounts; sysctl -w vm.swappiness=7; echo kept >/etc/mark")?;
    assert_eq!(machine(), before);
    node.reboot()?;
    lab.wait_until_ready(&node)?;
    assert_eq!(
        (node.sysctl("vm.swappiness")?, node.read("/etc/mark")?),
        ("60".into(), "kept\n".into())
    );

    let footprint = lab.footprint();
    assert!(footprint.len() > 1 && footprint.iter().all(|path| path.exists()));
    drop(lab);
    assert!(footprint.iter().all(|path| !path.exists()) && node.sh("true").is_err());
    assert_eq!(machine(), before);
    Ok(())
}
