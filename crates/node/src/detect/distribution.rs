//! Hosts that poolkeeper can never manage, because something else writes their kubelet's settings.

use std::fs;
use std::path::Path;

use poolkeeper_model::Platform;

use crate::base::kubelet_unit_file;
use crate::process::host_path;

const SYSTEMS: [(&str, &str); 2] = [
    ("talos", "Talos manages the kubelet; change its settings in the machine configuration"),
    (
        "bottlerocket",
        "Bottlerocket manages the kubelet; change its settings in `settings.kubernetes`",
    ),
];
const SUPERVISORS: [(&str, Platform); 2] = [("k3s", Platform::K3s), ("rke2", Platform::Rke2)];

/// Goes by files alone, since such a host may have none of the programs that an agent runs.
pub fn why_unmanageable(root: &Path) -> Option<String> {
    let releases = ["/etc/os-release", "/usr/lib/os-release"].map(|path| host_path(root, path));
    let release =
        releases.iter().find_map(|path| fs::read_to_string(path).ok()).unwrap_or_default();
    let id = release.lines().find_map(|line| line.strip_prefix("ID="));
    let id = id.unwrap_or_default().trim().trim_matches(['"', '\'']);
    if let Some((_, why)) = SYSTEMS.iter().find(|(system, _)| *system == id) {
        return Some((*why).to_owned());
    }
    // A host that was moved to kubeadm may still have the folder.
    let is_supervised = |(name, _): &&(&str, Platform)| {
        host_path(root, format!("/var/lib/rancher/{name}/agent")).exists()
            && kubelet_unit_file(root).is_none()
    };
    if let Some((name, platform)) = SUPERVISORS.iter().find(is_supervised) {
        let platform = platform.name();
        return Some(format!(
            "{platform} manages the kubelet; change its settings with `kubelet-arg` in \
             /etc/rancher/{name}/config.yaml"
        ));
    }
    let has_systemd = host_path(root, "/run/systemd/system").exists();
    (!has_systemd)
        .then(|| "the host does not run systemd, which poolkeeper needs for rollbacks".to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_host_is_unmanageable_only_if_something_else_runs_its_kubelet() {
        let systemd = ("run/systemd/system/x", "");
        let unit = ("etc/systemd/system/kubelet.service", "");
        let k3s = ("var/lib/rancher/k3s/agent/x", "");
        for (files, expected) in [
            (&[("etc/os-release", "NAME=\"Talos\"\nID=talos\n")][..], Some("Talos")),
            (
                &[systemd, unit, ("usr/lib/os-release", "ID=\"bottlerocket\"\r\n")],
                Some("Bottlerocket"),
            ),
            (&[systemd, k3s], Some("k3s manages")),
            (&[k3s], Some("k3s manages")),
            (&[systemd, ("var/lib/rancher/rke2/agent/x", "")], Some("RKE2 manages")),
            (&[("etc/os-release", "ID=alpine\n")], Some("systemd")),
            (&[systemd, unit, k3s], None),
            (&[systemd, unit, ("etc/os-release", "ID=ubuntu\nVARIANT_ID=talos\n")], None),
        ] {
            let root = tempfile::tempdir().unwrap();
            for (path, text) in files {
                fs::create_dir_all(root.path().join(path).parent().unwrap()).unwrap();
                fs::write(root.path().join(path), text).unwrap();
            }
            let why = why_unmanageable(root.path()).unwrap_or_default();
            assert!(
                expected.map_or(why.is_empty(), |words| why.contains(words)),
                "{files:?}: {why}"
            );
        }
    }
}
