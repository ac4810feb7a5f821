//! The kubelet that would start here, and what it would make of its configuration.

use std::path::Path;

use anyhow::{Context, Result};
use poolkeeper_cluster::Base;
use poolkeeper_kubelet::Version;
use poolkeeper_model::host::paths::KUBELET_CONFIG;
use poolkeeper_model::host::{HostFacts, KubeletConfig};

use super::join_config::JoinConfig;
use super::probe::{Unchecked, run_program};
use super::{machine, proxy};
use crate::installation::{DEFAULT_ROOT_DIR, KUBELET_UNIT};
use crate::kubeconfig::is_joined;
use crate::linux::{Unit, read_or_empty};
use crate::process::{Process, version_in};

/// What kubeadm's unit passes, besides --config.
const KUBEADM_FLAGS: [&str; 2] = [
    "--bootstrap-kubeconfig=/etc/kubernetes/bootstrap-kubelet.conf",
    "--kubeconfig=/etc/kubernetes/kubelet.conf",
];
const LAST_TO_SUPPORT_CONTAINERD_1: Version = Version { minor: 37 };

pub struct Kubelet {
    /// The arguments have no --config unless the kubelet is running.
    process: Process,
    is_running: bool,
}

pub async fn find() -> Result<Kubelet> {
    let running =
        tokio::task::spawn_blocking(|| Process::of(Unit::show(KUBELET_UNIT)?.get("MainPID")));
    if let Ok(process) = running.await? {
        return Ok(Kubelet { process, is_running: true });
    }
    let start = run_program(&["systemctl", "show", "--property=ExecStart", KUBELET_UNIT]).await;
    let start = start.unwrap_or_default();
    let path = start.split_whitespace().find_map(|word| word.strip_prefix("path="));
    let path = path.filter(|path| path.ends_with("/kubelet")).unwrap_or("kubelet");
    let version = version_in(&run_program(&[path, "--version"]).await?);
    let mut variables = proxy::assignments(&read_or_empty("/etc/default/kubelet"));
    variables.extend(proxy::assignments(&read_or_empty("/etc/sysconfig/kubelet")));
    if is_joined() {
        variables.extend(proxy::assignments(&read_or_empty("/var/lib/kubelet/kubeadm-flags.env")));
    }
    let lists = ["KUBELET_KUBEADM_ARGS", "KUBELET_EXTRA_ARGS"]
        .into_iter()
        .filter_map(|name| variables.get(name));
    let words =
        lists.flat_map(|list| list.split_whitespace()).map(|word| word.replace(['"', '\''], ""));
    let arguments = KUBEADM_FLAGS.map(String::from).into_iter().chain(words).collect();
    Ok(Kubelet { process: Process { version, arguments, ..Process::default() }, is_running: false })
}

/// Adds the facts about the kubelet and, if its configuration can be read, about the machine.
pub fn probe(
    kubelet: Kubelet,
    join_config: &JoinConfig,
    cluster_config: Option<&str>,
    facts: &mut HostFacts,
    unchecked: &Unchecked,
) {
    facts.kubelet.version = kubelet.process.version.parse().ok();
    if facts.kubelet.version >= Some(LAST_TO_SUPPORT_CONTAINERD_1) && facts.runtime.is_containerd_1
    {
        let why =
            "the runtime is containerd 1.x, and Kubernetes plans to stop supporting it in 1.38";
        unchecked.add("whether later kubelets will work with the container runtime", why);
    }
    let is_running = kubelet.is_running;
    let root = kubelet.process.flag("--root-dir").unwrap_or_else(|| DEFAULT_ROOT_DIR.into());
    match base(kubelet, join_config, cluster_config) {
        Ok((base, source)) => {
            if let Some(why) = poolkeeper_revision::blind_spot(&base) {
                unchecked.add("the kubelet's configuration", why);
            }
            let (values, problems) = poolkeeper_revision::without_revision(&base);
            facts.kubelet.config = Some(KubeletConfig { source, values, problems });
            machine::probe(&root, is_running, &mut facts.machine);
        }
        Err(error) if is_joined() && !is_running && !Path::new(KUBELET_CONFIG).exists() => {
            facts.kubelet.missing_config = Some(format!("{error:#}"));
        }
        Err(error) => unchecked.add("the kubelet's configuration against this machine", error),
    }
}

/// The kubelet's flags and files, and where its main file is from.
fn base(
    kubelet: Kubelet,
    join_config: &JoinConfig,
    cluster_config: Option<&str>,
) -> Result<(Base, &'static str)> {
    let Kubelet { mut process, is_running } = kubelet;
    if !join_config.labels.is_empty() && !is_joined() {
        process.arguments.push(format!("--node-labels={}", join_config.labels.join(",")));
    }
    let flag = format!("--config={KUBELET_CONFIG}");
    // kubeadm writes the cluster's configuration over the one that is here.
    if let Some(text) = cluster_config {
        let config: serde_json::Value =
            serde_saphyr::from_str(text).context("kube-system/kubelet-config")?;
        let mut base = Base { config: Some(config.to_string()), ..crate::base::base(&process)? };
        base.arguments.insert(0, flag);
        return Ok((base, "kube-system/kubelet-config"));
    }
    if !is_running {
        anyhow::ensure!(
            Path::new(KUBELET_CONFIG).exists(),
            "this machine has no kubelet configuration, and none could be read from the cluster"
        );
        process.arguments.insert(0, flag);
    }
    Ok((crate::base::base(&process)?, KUBELET_CONFIG))
}
