//! Runs a real kubelet where it can change nothing.
//!
//! A kubelet sets host-wide sysctls and rearranges cgroups, so it must never start outside
//! this. Each run gets new namespaces with only loopback, a throw-away overlay of `/`, a
//! read-only `/proc/sys`, a cgroup subtree and a containerd of its own.
//!
//! Needs root, cgroup v1 or hybrid, and `unshare`, `ip` and `containerd` on PATH.

mod cgroups;
mod root;
mod supervise;

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

/// Opens the output of a run whose kubelet came up.
const SERVES: &str = "serves\n";
/// The scratch file that holds the configuration. Without it the run asks for the version.
const CONFIG: &str = "config.yaml";
const HEADER: &str = "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n";

pub enum Outcome {
    Serves { metrics: String },
    Exits { log: String },
}

/// Starts `kubelet` on a configuration file that holds `settings`, as YAML.
pub fn run(kubelet: &Path, settings: &str) -> Result<Outcome> {
    let output = enter(kubelet, Some(&format!("{HEADER}{settings}")))?;
    Ok(match output.strip_prefix(SERVES) {
        Some(metrics) => Outcome::Serves { metrics: metrics.to_owned() },
        None => Outcome::Exits { log: output },
    })
}

pub fn version(kubelet: &Path) -> Result<String> {
    let output = enter(kubelet, None)?;
    Ok(output.trim().strip_prefix("Kubernetes v").context("not a kubelet")?.to_owned())
}

fn enter(kubelet: &Path, config: Option<&str>) -> Result<String> {
    let scratch = tempfile::Builder::new().prefix("kubelet-sandbox-").tempdir()?;
    if let Some(config) = config {
        fs::write(scratch.path().join(CONFIG), config)?;
    }
    let _cgroups = cgroups::Subtrees::create(scratch.path())?;
    let output = Command::new("unshare")
        .args(["--net", "--mount", "--uts", "--ipc", "--pid", "--fork", "--kill-child"])
        .arg(env::current_exe()?)
        .arg("sandbox-init")
        .args([&kubelet.canonicalize()?, scratch.path()])
        .output()
        .context("cannot run unshare")?;
    ensure!(output.status.success(), "sandbox: {}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// Runs as process 1 of the sandbox: when it returns, the kernel ends all that it started.
pub fn init(kubelet: &Path, scratch: &Path) -> Result<()> {
    ensure!(std::process::id() == 1, "sandbox-init runs only inside a sandbox");
    let config = fs::read_to_string(scratch.join(CONFIG)).ok();
    let controllers = cgroups::join(scratch)?;
    root::enter(scratch, &controllers)?;
    match config {
        None => ensure!(Command::new(kubelet).arg("--version").status()?.success(), "no version"),
        Some(config) => match supervise::kubelet(kubelet, &config)? {
            Outcome::Serves { metrics } => print!("{SERVES}{metrics}"),
            Outcome::Exits { log } => print!("{log}"),
        },
    }
    Ok(())
}
