//! Starts containerd and the kubelet inside the sandbox, and waits for the outcome.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Child, Command};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use super::Outcome;

const PATIENCE: Duration = Duration::from_secs(60);
const READ_ONLY_PORT: u16 = 10255;
/// "Started kubelet" comes before the listeners and the container manager, which can still fail.
const KUBELET_IS_UP: &str = "Starting Kubelet Plugin Manager";

/// Overlay mounts do not stack on the sandbox's own overlay.
const CONTAINERD_CONFIG: &str = r#"version = 2
[plugins."io.containerd.grpc.v1.cri".containerd]
snapshotter = "native"
"#;

pub fn kubelet(kubelet: &Path, config: &str) -> Result<Outcome> {
    fs::write("/run/containerd.toml", CONTAINERD_CONFIG)?;
    let mut containerd = Command::new("containerd");
    containerd.arg("--config=/run/containerd.toml");
    if let Some(log) = start(containerd, "/run/containerd.log", "successfully booted")? {
        bail!("containerd did not start:\n{log}");
    }

    fs::write("/run/kubelet.yaml", config)?;
    // In a cgroup namespace the subtree that is mounted is also the root that /proc reports.
    let mut command = Command::new("unshare");
    command.arg("--cgroup").arg(kubelet).args([
        "--config=/run/kubelet.yaml",
        // These two need an API server.
        "--authentication-token-webhook=false",
        "--authorization-mode=AlwaysAllow",
        "--anonymous-auth=true",
        &format!("--read-only-port={READ_ONLY_PORT}"),
    ]);
    Ok(match start(command, "/run/kubelet.log", KUBELET_IS_UP)? {
        Some(log) => Outcome::Exits { log },
        None => Outcome::Serves { metrics: metrics()? },
    })
}

/// Runs `command` until it logs `is_up`. If it exits first, gives its log.
fn start(mut command: Command, log_path: &str, is_up: &str) -> Result<Option<String>> {
    let log = File::create(log_path)?;
    let mut child: Child = command.stdout(log.try_clone()?).stderr(log).spawn()?;
    let deadline = Instant::now() + PATIENCE;
    while Instant::now() < deadline {
        let has_exited = child.try_wait()?.is_some();
        let log = String::from_utf8_lossy(&fs::read(log_path)?).into_owned();
        if has_exited || log.contains(is_up) {
            return Ok(has_exited.then_some(log));
        }
        thread::sleep(Duration::from_millis(30));
    }
    bail!("{command:?} neither came up nor exited in {PATIENCE:?}")
}

fn metrics() -> Result<String> {
    let mut stream = TcpStream::connect(("127.0.0.1", READ_ONLY_PORT))?;
    stream.set_read_timeout(Some(PATIENCE))?;
    stream.write_all(b"GET /metrics HTTP/1.0\r\n\r\n")?;
    let mut response = String::new();
    stream.read_to_string(&mut response)?;
    Ok(response)
}
