//! `kubeadm join`, with its settings in a file, since no flag sets a taint.

use std::io::{Read, Seek, Write};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use poolkeeper_cluster::STARTUP_TAINT;
use poolkeeper_kubelet::Version;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use super::options::Options;
use crate::command::systemctl;
use crate::http::Url;
use crate::installation::KUBELET_UNIT;
use crate::preflight::{JoinConfig, Token};

const FIRST_WITH_V1BETA4: Version = Version { minor: 31 };
/// kubeadm's checks for what an interrupted join leaves behind. `preflight` has already checked the
/// port.
const LEFTOVERS: [&str; 3] = [
    "FileAvailable--etc-kubernetes-bootstrap-kubelet.conf",
    "FileAvailable--etc-kubernetes-pki-ca.crt",
    "Port-10250",
];
const MAX_OUTPUT_BYTES: u64 = 1 << 20;

/// Parses KEY=VALUE:EFFECT or KEY:EFFECT.
pub fn taint(text: &str) -> Result<Value> {
    let Some((pair, effect @ ("NoSchedule" | "PreferNoSchedule" | "NoExecute"))) =
        text.rsplit_once(':')
    else {
        bail!("the taint {text} must end in :NoSchedule, :PreferNoSchedule or :NoExecute");
    };
    let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
    Ok(json!({"key": key, "value": value, "effect": effect}))
}

pub fn taints(options: &Options) -> Result<Vec<Value>> {
    let ours = options.is_gated.then(|| format!("{STARTUP_TAINT}:NoSchedule"));
    ours.iter().chain(&options.taints).map(|text| taint(text)).collect()
}

fn configuration(
    join_config: &JoinConfig,
    token: &Token,
    taints: Vec<Value>,
    kubeadm: Version,
) -> Result<Value> {
    let endpoint = Url::parse(
        join_config.endpoint.as_deref().context("the API server's address is missing")?,
        "https",
    )?;
    let is_new = kubeadm >= FIRST_WITH_V1BETA4;
    let labels = join_config.labels.join(",");
    let flags = match is_new {
        _ if labels.is_empty() => Value::Null,
        true => json!([{"name": "node-labels", "value": labels}]),
        false => json!({"node-labels": labels}),
    };
    Ok(json!({
        "apiVersion": if is_new { "kubeadm.k8s.io/v1beta4" } else { "kubeadm.k8s.io/v1beta3" },
        "kind": "JoinConfiguration",
        "discovery": {"bootstrapToken": {
            "apiServerEndpoint": endpoint.endpoint(),
            "token": token.reveal(),
            "caCertHashes": Vec::from_iter(join_config.ca_cert_hashes.iter().map(|pin| &pin.0)),
            "unsafeSkipCAVerification": join_config.ca_cert_hashes.is_empty(),
        }},
        "nodeRegistration": {
            "name": join_config.node(),
            "criSocket": join_config.cri_socket,
            "taints": taints,
            "kubeletExtraArgs": flags,
            "ignorePreflightErrors": LEFTOVERS,
        },
    }))
}

/// Gives what kubeadm printed, without the token, if it failed or ran out of time.
pub async fn join(
    join_config: &JoinConfig,
    options: &Options<'_>,
    deadline: Instant,
) -> Result<Option<String>> {
    let token = join_config.token.as_ref().context("a machine needs a token to join")?;
    let version = Command::new("kubeadm").args(["version", "--output=short"]).output();
    let version = String::from_utf8(version.context("cannot start kubeadm")?.stdout)?;
    let settings =
        configuration(join_config, token, taints(options)?, version.parse().context("kubeadm")?)?;
    // The files have no name, so that even a kill leaves no token behind.
    let (mut input, mut output) = (tempfile::tempfile()?, tempfile::tempfile()?);
    input.write_all(settings.to_string().as_bytes())?;
    input.rewind()?;
    // A node whose kubelet is not enabled is lost at its first reboot, and kubeadm only warns of
    // that.
    systemctl(&["enable", KUBELET_UNIT]).ok();
    let mut command = Command::new("kubeadm");
    command.args(["join", "--config=/dev/stdin"]).args(&options.kubeadm_args);
    command.stdin(Stdio::from(input)).stdout(output.try_clone()?).stderr(output.try_clone()?);
    let mut child = command.spawn().context("cannot start kubeadm")?;
    let status = loop {
        match child.try_wait()? {
            Some(status) => break status,
            None if Instant::now() >= deadline => child.kill()?,
            None => {}
        }
        sleep(Duration::from_millis(100)).await;
    };
    let mut printed = Vec::new();
    output.rewind()?;
    output.take(MAX_OUTPUT_BYTES).read_to_end(&mut printed)?;
    Ok((!status.success()).then(|| token.scrub(&String::from_utf8_lossy(&printed))))
}
