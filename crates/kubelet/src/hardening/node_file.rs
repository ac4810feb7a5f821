//! The kubelet's files on a node, and the modes that the benchmark allows them.

use super::Edition;

/// One of the kubelet's own files.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// The kubelet's systemd unit, or a drop-in of the unit.
    Unit,
    Kubeconfig,
    ClientCa,
    Config,
}

/// Each role's name, its controls for the mode and the owner, and its description in messages.
pub(super) const ROLES: [(Role, &str, [&str; 2], &str); 4] = [
    (Role::Unit, "unit", ["unit-file-mode", "unit-file-owner"], "the kubelet's unit file"),
    (
        Role::Kubeconfig,
        "kubeconfig",
        ["kubeconfig-mode", "kubeconfig-owner"],
        "the kubelet's kubeconfig",
    ),
    (Role::ClientCa, "clientCA", ["client-ca-mode", "client-ca-owner"], "the client CA file"),
    (
        Role::Config,
        "config",
        ["config-file-mode", "config-file-owner"],
        "the kubelet's configuration file",
    ),
];

impl Role {
    pub fn all() -> [Role; 4] {
        ROLES.map(|row| row.0)
    }

    pub fn name(self) -> &'static str {
        ROLES[self as usize].1
    }
}

/// A file as it is on a node.
#[derive(Debug, Clone)]
pub struct NodeFile {
    pub role: Role,
    pub path: String,
    pub mode: u32,
    /// The ids of the owning user and group.
    pub owner: (u32, u32),
}

pub(super) fn widest_mode(role: Option<Role>, edition: Edition) -> u32 {
    let may_be_read = match edition {
        Edition::V1_23 => true,
        Edition::OpenShift => role != Some(Role::Config),
        edition => role == Some(Role::ClientCa) && edition >= Edition::V1_11,
    };
    if may_be_read { 0o644 } else { 0o600 }
}
