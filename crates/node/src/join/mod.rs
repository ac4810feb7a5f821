//! Makes this machine a node, or says why it did not become one.

mod kubeadm;
mod options;

use std::time::Duration;

use anyhow::{Result, ensure};
use jiff::Timestamp;
use k8s_openapi::api::core::v1::Node;
use kube::Api;
use poolkeeper_cluster::api;
use poolkeeper_diagnose::{Investigation, Report};
use poolkeeper_model::evidence::Confidence;
use poolkeeper_model::host::paths::KUBECONFIG;
use tokio::time::{Instant, sleep, timeout_at};

pub use self::options::Options;
use crate::http::block_on;
use crate::kubeconfig::is_joined;
use crate::preflight::{self, JoinConfig};

const POLL_INTERVAL: Duration = Duration::from_secs(1);
/// How long preflight is retried. At boot, the network, the runtime and a new token's signature may
/// each come a moment late.
const PREFLIGHT_GRACE: Duration = Duration::from_secs(15);
const KUBEADM_LINES_SHOWN: usize = 8;

pub enum JoinOutcome {
    Ready {
        is_gated: bool,
    },
    /// The step that failed, and the diagnosis.
    Failed(String, Box<Report>),
}

pub fn run(join_config: &JoinConfig, options: &Options) -> Result<JoinOutcome> {
    kubeadm::taints(options)?;
    block_on(join(join_config, options))?
}

async fn join(join_config: &JoinConfig, options: &Options<'_>) -> Result<JoinOutcome> {
    let (start, since, name) = (Instant::now(), Timestamp::now(), join_config.node());
    let deadline = start + options.timeout;
    (options.progress)("checking this machine");
    loop {
        let report = preflight::check(join_config, Investigation::new(Default::default())).await?;
        let causes = &report.diagnosis.causes;
        let mut firm = causes.iter().filter(|cause| cause.confidence > Confidence::Possible);
        if firm.all(|cause| options.ignored.iter().any(|id| id == cause.fault.id)) {
            for cause in causes {
                (options.progress)(&format!(
                    "continuing despite {}: {}",
                    cause.fault.id, cause.message
                ));
            }
            break;
        }
        if start.elapsed() >= PREFLIGHT_GRACE.min(options.timeout / 4) {
            return Ok(JoinOutcome::Failed(
                "preflight failed, and nothing was changed".into(),
                report.into(),
            ));
        }
        sleep(POLL_INTERVAL).await;
    }

    let mut investigation = Investigation::new(Default::default());
    let mut failure = None;
    if is_joined() {
        (options.progress)("this machine has already joined");
    } else {
        (options.progress)("running kubeadm join");
        if let Some(printed) = kubeadm::join(join_config, options, deadline).await? {
            let lines = Vec::from_iter(printed.lines());
            let last = &lines[lines.len().saturating_sub(KUBEADM_LINES_SHOWN)..];
            last.iter().for_each(|line| (options.progress)(&format!("kubeadm: {line}")));
            investigation.feed("kubeadm".as_ref(), printed.as_bytes());
            failure = Some("kubeadm join did not succeed".to_owned());
        }
    }
    if failure.is_none() {
        (options.progress)(&format!("waiting for {name} to be Ready"));
        let mut seen = None;
        if let Ok(is_gated) = timeout_at(deadline, until_ready(&name, &mut seen)).await {
            let missing = missing_from(&serde_json::json!(seen), join_config, options)?;
            ensure!(
                missing.is_empty(),
                "{name} is Ready but does not have {}, because a Node gets labels and taints only \
                 when it first registers. Set them with kubectl, or delete the Node and reset \
                 this machine",
                missing.join(", ")
            );
            return Ok(JoinOutcome::Ready { is_gated });
        }
        investigation
            .read_objects("node".as_ref(), seen.map(|node| serde_json::json!(node)).as_slice());
        failure = Some(format!("{name} was not Ready within {:?}", options.timeout));
    }
    let journal = journal_since(since).unwrap_or_default();
    let journal = join_config.token.iter().fold(journal, |text, token| token.scrub(&text));
    investigation.feed("journal".as_ref(), journal.as_bytes());
    let report = preflight::check(join_config, investigation).await?;
    Ok(JoinOutcome::Failed(failure.unwrap_or_default(), report.into()))
}

/// The labels and taints that were asked for, and that the Node does not have.
fn missing_from(
    node: &serde_json::Value,
    join_config: &JoinConfig,
    options: &Options,
) -> Result<Vec<String>> {
    let has_label = |label: &&String| {
        let (key, value) = label.split_once('=').unwrap_or((label, ""));
        node["metadata"]["labels"][key] == value
    };
    let mut missing =
        Vec::from_iter(join_config.labels.iter().filter(|label| !has_label(label)).cloned());
    for text in &options.taints {
        let (wanted, taints) = (kubeadm::taint(text)?, node["spec"]["taints"].as_array());
        if !taints.into_iter().flatten().any(|taint| taint["key"] == wanted["key"]) {
            missing.push(text.clone());
        }
    }
    Ok(missing)
}

/// Polls the Node with the kubelet's own credentials. Says whether the Ready Node is gated.
async fn until_ready(name: &str, seen: &mut Option<Node>) -> bool {
    loop {
        let get = async {
            let client = api::connect(Some(KUBECONFIG.as_ref()), None).await?;
            api::call(Api::<Node>::all(client).get(name)).await
        };
        if let Ok(node) = get.await {
            let machine = poolkeeper_cluster::NodeSummary::from(seen.insert(node).clone());
            if machine.is_ready {
                return machine.is_gated;
            }
        }
        sleep(POLL_INTERVAL).await;
    }
}

fn journal_since(since: Timestamp) -> Result<String> {
    let since = format!("--since=@{}", since.as_second());
    let units = ["--unit=kubelet", "--unit=containerd", "--unit=crio"];
    let form = ["--output=short-iso-precise", "--quiet", "--lines=5000", &since];
    crate::command::run("journalctl", &[&units[..], &form].concat())
}
