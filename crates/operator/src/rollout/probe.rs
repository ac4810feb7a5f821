//! The probes that show whether a node can still run pods. This does no I/O. A probe's results are
//! all in its pods, so a new leader needs no other state.

use anyhow::Result;
use jiff::Timestamp;
use k8s_openapi::api::core::v1::Pod;
use kube::ResourceExt;
use poolkeeper_cluster::{Interval, NodeSummary, Pool, ProbeKind};
use poolkeeper_revision::Edit;
use serde_json::{Value, json};

use crate::pod_spec::{ProbePod, own_image, probe_key, restricted_container};
use crate::pod_status::{self, phase};

/// The label that holds the Pool's uid.
pub const POOL_LABEL: &str = "poolkeeper.dev/rollout-of";
pub const KEY_LABEL: &str = "poolkeeper.dev/probe-key";
/// How long a pod waits for an answer. It is also the least time between the starts of two tries.
const ANSWER_TIMEOUT: Interval = Interval(20);
/// How long a pod that reports why it does not start may take.
const START_TIMEOUT: Interval = Interval(45);
/// How long a pod with no status may take. A kubelet is slow to catch up after an outage.
const NO_STATUS_TIMEOUT: Interval = Interval(120);
/// The kubelet expands these variables. The brackets do no harm to an IPv4 address.
const API_SERVICE: &str = "[$(KUBERNETES_SERVICE_HOST)]:$(KUBERNETES_SERVICE_PORT)";
const DNS_SETTINGS: [&str; 3] = ["clusterDNS", "clusterDomain", "resolvConf"];

/// The probes that such a change calls for, besides the network's.
pub fn extras_for(edits: &[Edit]) -> Vec<ProbeKind> {
    let concerns = |edit: &Edit, kind| match kind {
        ProbeKind::Dns => DNS_SETTINGS.contains(&edit.name.as_str()),
        ProbeKind::Pull => edit.name.starts_with("file /etc/containerd/certs.d/"),
        ProbeKind::Network => false,
    };
    let is_due = |kind: &ProbeKind| edits.iter().any(|edit| concerns(edit, *kind));
    [ProbeKind::Dns, ProbeKind::Pull].into_iter().filter(is_due).collect()
}

/// One run of one kind of probe on one node.
pub struct Probe<'a> {
    pub pool: &'a Pool,
    pub node: &'a NodeSummary,
    /// The id differs for each run, so that no earlier answer counts.
    pub run_id: &'a str,
    pub kind: ProbeKind,
    /// How many pods must fail in a row.
    pub tries: usize,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Answer {
    Works,
    /// The probe has no result yet. The text is why the previous try failed.
    Pending(Option<String>),
    Fails(String),
    /// The kubelet has as many pods as it may have.
    NoRoom(String),
}

impl Probe<'_> {
    pub fn key(&self) -> String {
        probe_key(json!([self.pool.uid(), self.node.uid, self.run_id, self.kind]))
    }

    /// This probe's pods, oldest first.
    pub fn tries_among<'p>(&self, pods: &'p [Pod]) -> Vec<&'p Pod> {
        let key = self.key();
        let is_own = |pod: &&Pod| pod.labels().get(KEY_LABEL) == Some(&key);
        let mut tries = Vec::from_iter(pods.iter().filter(is_own));
        tries.sort_by_key(|pod| &pod.metadata.name);
        tries
    }

    /// The pod for the try with this number.
    pub fn pod(&self, number: usize) -> Result<Pod> {
        let wait = |target: &str| json!(["wait", target, format!("--timeout={ANSWER_TIMEOUT}")]);
        let mut container = restricted_container("probe");
        container["image"] = json!(own_image("operator")?);
        container["args"] = match self.kind {
            ProbeKind::Network => wait(&format!("--tcp={API_SERVICE}")),
            ProbeKind::Dns => wait("--dns=kubernetes.default"),
            ProbeKind::Pull => json!(["--version"]),
        };
        if self.kind == ProbeKind::Pull {
            container["imagePullPolicy"] = json!("Always");
        }
        ProbePod {
            pool: self.pool,
            node: self.node,
            component: "rollout-probe",
            key: &self.key(),
            number: number as u64,
            labels: (POOL_LABEL, KEY_LABEL),
            annotations: Value::Null,
            runtime_class: None,
            container,
        }
        .build()
    }

    /// Also returns whether another try is due. `event` is the latest try's latest warning.
    pub fn answer(&self, tries: &[&Pod], event: Option<&str>, now: Timestamp) -> (Answer, bool) {
        if tries.iter().any(|pod| phase(pod) == "Succeeded") {
            return (Answer::Works, false);
        }
        let Some((latest, earlier)) = tries.split_last() else {
            return (Answer::Pending(None), true);
        };
        let has_had = |timeout: Interval| {
            latest.creation_timestamp().is_some_and(|created| timeout.has_passed(created.0, now))
        };
        let failure_of = |pod, event| pod_status::failure(pod, event).map(|(_, message)| message);
        let failure = match failure_of(latest, event) {
            Some(why) if phase(latest) == "Failed" || has_had(START_TIMEOUT) => why,
            None if self.node.is_ready && has_had(NO_STATUS_TIMEOUT) => {
                "the probe pod did not start".to_owned()
            }
            _ => {
                return (
                    Answer::Pending(earlier.last().and_then(|pod| failure_of(pod, None))),
                    false,
                );
            }
        };
        let reason = latest.status.as_ref().and_then(|status| status.reason.as_deref());
        match tries.len() < self.tries {
            true => (Answer::Pending(Some(failure)), has_had(ANSWER_TIMEOUT)),
            false if reason == Some("OutOfpods") => (Answer::NoRoom(failure), false),
            false => (Answer::Fails(failure), false),
        }
    }
}

/// What a pod of this kind does when it works.
pub fn task(kind: ProbeKind) -> &'static str {
    match kind {
        ProbeKind::Network => "start and reach the cluster's network",
        ProbeKind::Dns => "look up a Service's name",
        ProbeKind::Pull => "pull its image",
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixtures::{at, pod};

    fn answer(tries: &[&Value], event: Option<&str>, is_ready: bool, now: i64) -> (Answer, bool) {
        let (pool, node) = (
            Pool::new("p", Default::default()),
            NodeSummary { is_ready, ..NodeSummary::default() },
        );
        let probe =
            Probe { pool: &pool, node: &node, run_id: "", kind: ProbeKind::Network, tries: 2 };
        let pods = Vec::from_iter(tries.iter().copied().map(pod));
        probe.answer(&Vec::from_iter(&pods), event, at(now))
    }

    #[test]
    fn a_probe_fails_only_when_every_try_has() {
        let (failed, good) =
            (json!({"phase": "Failed", "message": "no"}), json!({"phase": "Succeeded"}));
        let (waiting, again) = (json!({}), Answer::Pending(Some("no".into())));
        assert_eq!(answer(&[], None, true, 0), (Answer::Pending(None), true));
        assert_eq!(answer(&[&failed], None, true, 1), (again.clone(), false));
        assert_eq!(answer(&[&failed], None, true, 20), (again.clone(), true));
        assert_eq!(answer(&[&failed, &waiting], None, true, 44), (again.clone(), false));
        assert_eq!(answer(&[&failed, &good], None, true, 1).0, Answer::Works);
        assert_eq!(answer(&[&failed, &failed], None, true, 1).0, Answer::Fails("no".into()));
        let stuck = answer(&[&failed, &waiting], Some("no sandbox"), true, 45);
        assert_eq!(stuck.0, Answer::Fails("no sandbox".into()));
        assert!(matches!(answer(&[&failed, &waiting], None, true, 120).0, Answer::Fails(_)));
        assert_eq!(answer(&[&failed, &waiting], None, false, 900), (again, false));
        let full = json!({"phase": "Failed", "reason": "OutOfpods", "message": "full"});
        assert_eq!(answer(&[&full, &full], None, true, 1).0, Answer::NoRoom("full".into()));
    }
}
