//! Controls on the node's files and on other programs, which only a scan of the node can judge.

use crate::hardening::Edition;
use crate::hardening::control::{Control, Numbers, Status, Subject, Verdict};
use crate::hardening::node_file::{NodeFile, ROLES, Role, widest_mode};

const PROXY_KUBECONFIG: &str = "kube-proxy's kubeconfig, if it is a file on the node,";

const fn same(number: &'static str) -> Numbers {
    Numbers::of(number, number, number)
}

pub(super) static CONTROLS: &[Control] = &[
    Control {
        id: "unit-file-mode",
        title: "Only root can change the kubelet's systemd unit",
        numbers: same("4.1.1"),
        judge: |subject| mode(subject, Some(Role::Unit)),
        ..Control::DEFAULT
    },
    Control {
        id: "unit-file-owner",
        title: "Root owns the kubelet's systemd unit",
        numbers: same("4.1.2"),
        judge: |subject| owner(subject, Some(Role::Unit)),
        ..Control::DEFAULT
    },
    Control {
        id: "proxy-kubeconfig-mode",
        title: "Only root can use kube-proxy's credentials",
        numbers: same("4.1.3"),
        judge: |subject| mode(subject, None),
        ..Control::DEFAULT
    },
    Control {
        id: "proxy-kubeconfig-owner",
        title: "Root owns kube-proxy's credentials",
        numbers: same("4.1.4"),
        judge: |subject| owner(subject, None),
        ..Control::DEFAULT
    },
    Control {
        id: "kubeconfig-mode",
        title: "Only root can use the kubelet's credentials",
        numbers: same("4.1.5"),
        judge: |subject| mode(subject, Some(Role::Kubeconfig)),
        ..Control::DEFAULT
    },
    Control {
        id: "kubeconfig-owner",
        title: "Root owns the kubelet's credentials",
        numbers: same("4.1.6"),
        judge: |subject| owner(subject, Some(Role::Kubeconfig)),
        ..Control::DEFAULT
    },
    Control {
        id: "client-ca-mode",
        title: "Only root can change the kubelet's client CA file",
        numbers: same("4.1.7"),
        judge: |subject| mode(subject, Some(Role::ClientCa)),
        ..Control::DEFAULT
    },
    Control {
        id: "client-ca-owner",
        title: "Root owns the kubelet's client CA file",
        numbers: same("4.1.8"),
        judge: |subject| owner(subject, Some(Role::ClientCa)),
        ..Control::DEFAULT
    },
    Control {
        id: "config-file-mode",
        title: "Only root can change the kubelet's configuration",
        numbers: same("4.1.9"),
        judge: |subject| mode(subject, Some(Role::Config)),
        ..Control::DEFAULT
    },
    Control {
        id: "config-file-owner",
        title: "Root owns the kubelet's configuration",
        numbers: same("4.1.10"),
        judge: |subject| owner(subject, Some(Role::Config)),
        ..Control::DEFAULT
    },
    Control {
        id: "unit-address-filter",
        title: "systemd limits the IP addresses that the kubelet can communicate with",
        numbers: Numbers::between(Edition::V1_11, Edition::V1_11, "4.2.15"),
        judge: |_| {
            manual(
                "the kubelet's systemd unit should set IPAddressDeny=any, and allow only the \
                addresses that the kubelet needs"
                    .into(),
            )
        },
        ..Control::DEFAULT
    },
    Control {
        id: "proxy-metrics-local",
        title: "kube-proxy serves its metrics only on localhost",
        numbers: Numbers::between(Edition::V1_9, Edition::V1_12, "4.3.1"),
        judge: |_| manual("kube-proxy's `metricsBindAddress` should be on 127.0.0.1".into()),
        ..Control::DEFAULT
    },
];

// The most permissive mode that passes. Here and in the file controls, a role of `None` is
// kube-proxy's kubeconfig, whose path is not known and which may not exist.

fn mode(subject: &Subject, role: Option<Role>) -> Option<Verdict> {
    let widest = widest_mode(role, subject.edition);
    judge(subject, role, &format!("should have mode {widest:o} or stricter"), |file| {
        (file.mode & !widest == 0, format!("has mode {:o}", file.mode))
    })
}

fn owner(subject: &Subject, role: Option<Role>) -> Option<Verdict> {
    judge(subject, role, "should be owned by root:root", |file| {
        (file.owner == (0, 0), format!("is owned by {}:{}", file.owner.0, file.owner.1))
    })
}

/// `test` returns whether a file passes, and a description of the file.
fn judge(
    subject: &Subject,
    role: Option<Role>,
    wanted: &str,
    test: impl Fn(&NodeFile) -> (bool, String),
) -> Option<Verdict> {
    let files = subject.files.iter().filter(|file| Some(file.role) == role);
    Some(match files.map(|file| (test(file), &file.path)).min() {
        Some(((true, found), path)) => Verdict::of(Status::Pass, format!("{path} {found}")),
        Some(((false, found), path)) => {
            Verdict::of(Status::Fail, format!("{path} {found}, but {wanted}"))
        }
        None => {
            let file = role.map_or(PROXY_KUBECONFIG, |role| ROLES[role as usize].3);
            Verdict::of(Status::Manual, format!("{file} {wanted}"))
        }
    })
}

fn manual(detail: String) -> Option<Verdict> {
    Some(Verdict::of(Status::Manual, detail))
}
