//! `preflight` and `join`, on machines that are broken in one way at a time.

use anyhow::Result;
use poolkeeper_lab::joining::{API, CONTAINERD, TOKEN};
use poolkeeper_lab::{JoiningNode, Lab, condition, gate, is_gated};
use serde_json::{Value, json};

use crate::harness::Cluster;

pub fn causes(report: &str) -> Vec<String> {
    let report: Value = serde_json::from_str(report).unwrap();
    report["causes"]
        .as_array()
        .unwrap()
        .iter()
        .map(|cause| cause["id"].as_str().unwrap().into())
        .collect()
}

#[test]
fn preflight_names_each_fault_and_none_on_a_healthy_machine() -> Result<()> {
    let lab = Lab::for_test(0)?;
    let new = JoiningNode::boot(&lab, "new")?;
    let healthy = format!("poolkeeper preflight --format json {API} {}", new.credentials);
    let mut misses = Vec::new();
    // A machine so busy that a check runs out of time says so, and is asked again.
    let mut expect_on = |node: &JoiningNode, fault: &str, command: &str| -> Result<()> {
        let mut tries = (0..5).map(|_| node.run(command).unwrap());
        let wanted = Vec::from_iter(fault.split_terminator(' '));
        let is_whole = |report: &str| {
            !["did not end", "status: 124"].iter().any(|words| report.contains(words))
        };
        let (status, report) = tries.find(|outcome| is_whole(&outcome.1)).unwrap();
        if causes(&report) != wanted || status != i32::from(!fault.is_empty()) {
            misses.push(format!("wanted {fault:?} of {command}: {report}"));
        }
        Ok(())
    };
    let old = JoiningNode::on(&lab, lab.create_node_with_containerd_1("old")?)?;
    expect_on(&old, "", &healthy)?;
    old.host.write("/etc/default/kubelet", "KUBELET_EXTRA_ARGS=--cgroup-driver=cgroupfs\n")?;
    expect_on(&old, "kubelet/cgroup-driver-mismatch", &healthy)?;
    let mut expect = |fault: &str, command: &str| expect_on(&new, fault, command);

    let files =
        "find /etc /opt /var/lib/kubelet -type f -exec cksum {} + 2>&1; ctr -n k8s.io images ls -q";
    let before = new.run(files)?;
    expect("", &healthy)?;
    assert_eq!(new.run(files)?, before);

    new.host.sh("ip link add mine up type bridge; ip address add 10.99.0.1/24 dev mine")?;
    for (fault, right, wrong) in [
        ("network/control-plane-range-shadowed", API, "10.99.0.2:6443"),
        ("network/api-dns-failure", API, "api.lab.example:6443"),
        ("network/api-refused", API, "10.77.0.1:6444"),
        ("network/api-unreachable", API, "10.77.0.99:6443"),
        ("network/proxy-misconfigured", "poolkeeper", "HTTPS_PROXY=10.77.0.1:3128 poolkeeper"),
        ("", "poolkeeper", "HTTPS_PROXY=10.77.0.1:3128 NO_PROXY=10.0.0.0/8 poolkeeper"),
        ("join/api-cert-san-missing", API, "registry.lab.example:6443"),
        ("join/ca-mismatch", &healthy[healthy.len() - 8..], "00000000"),
        ("join/token-invalid", TOKEN, "abcdef.ffffffffffffffff"),
        ("join/token-invalid", "abcdef.", "zzzzzz."),
        ("join/node-name-invalid", "json", "json --node-name my_host"),
        ("join/label-forbidden", "json", "json --label node-role.kubernetes.io/worker=yes"),
    ] {
        expect(fault, &healthy.replacen(right, wrong, 1))?;
    }
    for (fault, flag) in [
        ("kubelet/reserved-exceeds-capacity", "--system-reserved=memory=90Ti"),
        ("kubelet/reserved-exceeds-capacity", "--kube-reserved=ephemeral-storage=90Ti"),
        ("kubelet/kernel-defaults-mismatch", "--protect-kernel-defaults"),
        ("kubelet/flag-removed", "--network-plugin=cni"),
        ("kubelet/feature-gate-invalid", "--feature-gates=SCTPSupport=true"),
        // containerd 2 tells the kubelet which driver to use.
        ("", "--cgroup-driver=cgroupfs"),
        ("", "--system-reserved=memory=100Mi"),
    ] {
        new.host.write("/etc/default/kubelet", format!("KUBELET_EXTRA_ARGS=\"{flag}\"\n"))?;
        expect(fault, &healthy)?;
    }
    // The lab has only one kubelet, so a script answers for an old one.
    let too_old =
        "printf '#!/bin/sh\\necho Kubernetes v1.29.4' >/opt/kubelet; chmod +x /opt/kubelet";
    for (fault, harm, cure) in [
        (
            "kubelet/swap-enabled",
            "echo /swap file 1 0 -2 >>/dev/.lab/swaps",
            "echo Filename >/dev/.lab/swaps",
        ),
        (
            "kubelet/port-in-use",
            "busybox httpd -p 10250 >/dev/null 2>&1",
            "kill $(pgrep -f '^busybox httpd')",
        ),
        (
            "join/version-skew",
            &format!("{too_old}; mount --bind /opt/kubelet /usr/bin/kubelet"),
            "umount /usr/bin/kubelet",
        ),
        ("network/forwarding-off", "sysctl net.ipv4.ip_forward=0", "sysctl net.ipv4.ip_forward=1"),
        (
            "join/node-not-reset",
            "touch /etc/kubernetes/manifests/kube-apiserver.yaml",
            "rm /etc/kubernetes/manifests/*",
        ),
        ("runtime/down", "systemctl stop containerd", "systemctl start containerd"),
    ] {
        new.host.sh(harm)?;
        expect(fault, &healthy)?;
        new.host.sh(cure)?;
    }
    let config = new.host.read(CONTAINERD)?;
    for (fault, right, wrong) in [
        ("runtime/sandbox-image-unpullable", "pause:stock", "pause:gone"),
        ("runtime/binary-missing", "SystemdCgroup", "BinaryName = \"no-such-runc\"\nSystemdCgroup"),
        ("runtime/cri-unavailable", "\n", "\ndisabled_plugins = [\"io.containerd.grpc.v1.cri\"]\n"),
        ("", "", ""),
    ] {
        new.host.write(CONTAINERD, config.replacen(right, wrong, 1))?;
        new.restart_containerd(&lab)?;
        expect(fault, &healthy)?;
    }
    new.join("")?;
    expect("", "poolkeeper preflight --format json")?;
    expect("", &healthy)?;
    expect("join/node-not-reset", &format!("{healthy} --node-name clone"))?;
    assert!(misses.is_empty(), "{}", misses.join("\n"));
    Ok(())
}

#[test]
fn join_stops_at_a_bridge_over_the_control_plane_and_goes_on_once_it_has_moved() -> Result<()> {
    let lab = Lab::for_test(0)?;
    lab.move_api_server("172.17.0.2")?;
    let new = JoiningNode::boot(&lab, "new")?;
    new.host.sh("ip link add docker0 up type bridge; ip address add 172.17.0.1/16 dev docker0")?;

    let (status, report) = new.try_join("172.17.0.2:6443 --timeout 8s")?;
    assert_eq!(status, 1);
    for words in [
        "(certain)  network/control-plane-range-shadowed",
        "172.17.0.0/16 dev docker0",
        "get 172.17.0.2",
    ] {
        assert!(report.contains(words), "{report}");
    }
    // When the fault is ignored, kubeadm hangs and is killed, and the cause is still named.
    let unprotected = "172.17.0.2:6443 --timeout 6s --ignore network/control-plane-range-shadowed";
    let (status, report) = new.try_join(unprotected)?;
    assert!(status == 1 && report.contains("control-plane-range-shadowed"), "{report}");
    assert!(lab.node_object("new").is_err());

    new.host.sh("ip address flush dev docker0; ip address add 192.168.99.1/24 dev docker0")?;
    let join = "172.17.0.2:6443 --label pool=a --taint dedicated=a:NoSchedule --timeout 5m";
    let ready = (0, "new is Ready, and will accept pods once its Pool's gates pass\n".to_owned());
    assert_eq!(new.try_join(join)?, ready);
    let (joined, kubelet) =
        (lab.node_object("new")?, crate::harness::kubelet_invocation(&new.host));
    assert!(is_gated(&joined) && joined["metadata"]["labels"]["pool"] == "a");
    assert_eq!(new.try_join(join)?, ready);
    assert_eq!(crate::harness::kubelet_invocation(&new.host), kubelet);

    // A fault that preflight cannot see is diagnosed afterwards.
    new.host.sh("rm /etc/cni/net.d/*")?;
    lab.wait_for_node("new", "NotReady", |node| condition(node, "Ready") == Some("False"))?;
    let (status, report) = new.try_join("172.17.0.2:6443 --timeout 15s --format json")?;
    assert_eq!(
        (status, &causes(&report)[..]),
        (1, &["network/cni-not-installed".to_owned()][..]),
        "{report}"
    );
    Ok(())
}

pub fn a_machine_that_joins_again_after_a_reset_is_a_new_node(cluster: &Cluster) -> Result<()> {
    const PROFILE: &str = "/var/lib/kubelet/seccomp/profile.json";
    cluster.configure("seccomp", json!({"files": {PROFILE: {"content": "{}"}}}))?;
    cluster.wait_for_rollout("none", |_| {})?;
    let new = JoiningNode::boot(cluster, "new")?;
    let pass_the_gates = || -> Result<Value> {
        cluster.opt_in("new")?;
        let node = cluster.wait_for_node("new", "its taint to go", |node| !is_gated(node))?;
        assert!(new.host.read(PROFILE).is_ok(), "{}", gate(&node, "Revision"));
        Ok(node)
    };
    new.join("")?;
    pass_the_gates()?;

    new.host.sh("kubeadm reset --force")?;
    assert!(new.host.read(PROFILE).is_err());
    let words = "--label pool=b --taint dedicated=b:NoSchedule";
    cluster
        .wait_for_node("new", "it to be missed", |node| condition(node, "Ready") != Some("True"))?;
    let (status, report) = new.try_join(&format!("{API} {words} --timeout 40s --format json"))?;
    assert!(status == 1 && causes(&report).contains(&"join/node-name-taken".into()), "{report}");

    cluster.kubectl().run(&["delete", "node/new"])?;
    new.join(words)?;
    let node = pass_the_gates()?;
    assert!(
        node["metadata"]["labels"]["pool"] == "b" && node["spec"].to_string().contains("dedicated")
    );
    Ok(())
}
