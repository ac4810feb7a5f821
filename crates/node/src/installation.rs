//! How a node's kubelet and container runtime are installed: their units, programs and
//! files, and how a revision gets into each. A journal keeps this, so the guard detects nothing.

use std::path::{Path, PathBuf};

use poolkeeper_model::host::paths::CONTAINERD_CONFIG;
use serde::{Deserialize, Serialize};

pub const KUBELET_UNIT: &str = "kubelet.service";
pub const CONTAINERD_UNIT: &str = "containerd.service";
pub const DEFAULT_ROOT_DIR: &str = "/var/lib/kubelet";
/// The drop-in folder for a kubelet that has no --config-dir of its own.
pub const OWN_CONFIG_DIR: &str = "/etc/poolkeeper/kubelet.conf.d";
pub const KUBELET_UNIT_FILE: &str = "/etc/systemd/system/kubelet.service.d/zz-poolkeeper.conf";
/// The variable of kubeadm's unit that holds --config.
pub const KUBEADM_VARIABLE: &str = "KUBELET_CONFIG_ARGS";

/// The default is kubeadm's, which is what a journal of release 0.1.0 was written for.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Installation {
    pub kubelet: KubeletInstallation,
    pub runtime: RuntimeInstallation,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct KubeletInstallation {
    pub program: Option<PathBuf>,
    /// The main file, which poolkeeper never writes.
    pub config: Option<PathBuf>,
    pub kubeconfig: Option<PathBuf>,
    pub root_dir: PathBuf,
    pub drop_ins: DropIns,
}

/// How the kubelet comes to read poolkeeper's drop-in.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum DropIns {
    /// The kubelet has a --config-dir of its own.
    Folder(PathBuf),
    /// The unit's command line expands this variable, so a --config-dir can be added to its value.
    Variable { name: String, value: String },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RuntimeInstallation {
    pub unit: String,
    /// containerd's program. It is unset for another runtime, and until containerd is seen running.
    pub program: Option<PathBuf>,
    /// containerd's main file, which gets a revision's handlers as a marked block.
    pub config: PathBuf,
}

impl Default for KubeletInstallation {
    fn default() -> KubeletInstallation {
        KubeletInstallation {
            program: None,
            config: None,
            kubeconfig: None,
            root_dir: DEFAULT_ROOT_DIR.into(),
            drop_ins: DropIns::Variable { name: KUBEADM_VARIABLE.into(), value: String::new() },
        }
    }
}

impl Default for RuntimeInstallation {
    fn default() -> RuntimeInstallation {
        let (unit, config) = (CONTAINERD_UNIT.into(), CONTAINERD_CONFIG.into());
        RuntimeInstallation { unit, program: None, config }
    }
}

impl DropIns {
    pub fn folder(&self) -> &Path {
        match self {
            DropIns::Folder(folder) => folder,
            DropIns::Variable { .. } => Path::new(OWN_CONFIG_DIR),
        }
    }

    /// The text of [`KUBELET_UNIT_FILE`], if the kubelet needs one.
    pub fn unit_text(&self) -> Option<String> {
        let DropIns::Variable { name, value } = self else { return None };
        Some(format!("[Service]\nEnvironment=\"{name}={value} --config-dir={OWN_CONFIG_DIR}\"\n"))
    }
}
