//! The gates that run a pod on the node. Only a pod has the pod network, and only the kubelet pulls
//! with the node's identity.

use anyhow::Result;
use k8s_openapi::api::core::v1::Pod;
use kube::ResourceExt;
use poolkeeper_cluster::status::clipped;
use poolkeeper_cluster::{Check, Interval, METADATA_VARIABLES, NodeSummary, Pool};
use serde_json::json;

use super::GateResult;
use crate::pod_spec::{ProbePod, own_image, probe_key, restricted_container};
use crate::pod_status::{self, containers, phase};

/// The label that holds the Pool's uid.
pub const POOL_LABEL: &str = "poolkeeper.dev/gates-of";
const KEY_LABEL: &str = "poolkeeper.dev/gate";
const ATTEMPT: &str = "poolkeeper.dev/attempt";
/// The annotation with the previous attempt's failure, which counts until this attempt has a
/// result.
const LAST_FAILURE: &str = "poolkeeper.dev/last-failure";
const LONGEST_ATTEMPT: Interval = Interval(60);
/// The least time between the starts of two attempts, for a probe that fails at once.
pub const SHORTEST_ATTEMPT: Interval = Interval(10);

/// One check on one node.
pub struct Probe<'a> {
    pub pool: &'a Pool,
    pub node: &'a NodeSummary,
    pub check: &'a Check,
}

impl Probe<'_> {
    /// The key changes with the check, so that an edited gate is tried anew.
    fn key(&self) -> String {
        probe_key(json!([self.pool.uid(), self.node.uid, self.check]))
    }

    pub fn latest<'p>(&self, pods: &'p [Pod]) -> Option<&'p Pod> {
        let key = self.key();
        pods.iter()
            .filter(|pod| pod.labels().get(KEY_LABEL) == Some(&key))
            .max_by_key(|pod| attempt(pod))
    }

    /// The next attempt's pod.
    pub fn pod(&self, deadline: Interval, earlier: Option<(&Pod, &GateResult)>) -> Result<Pod> {
        let (key, number) = (self.key(), earlier.map_or(1, |(pod, _)| attempt(pod) + 1));
        // An attempt must end before the deadline, so that there is a failure to diagnose.
        let timeout = Interval(deadline.0 / 2).clamp(Interval(5), LONGEST_ATTEMPT);
        let wait = |target: String| json!(["wait", target, format!("--timeout={timeout}")]);
        let mut container = restricted_container("probe");
        let mut env = vec![
            json!({"name": "NODE_IP", "valueFrom": {"fieldRef": {"fieldPath": "status.hostIP"}}}),
        ];
        let mut class = None;
        match self.check {
            Check::Http { url } => container["args"] = wait(format!("--http={url}")),
            Check::Tcp { address } => container["args"] = wait(format!("--tcp={address}")),
            Check::Metadata { host } => {
                container["args"] = wait("--gcp-token".to_owned());
                for host in host.iter() {
                    env.extend(METADATA_VARIABLES.map(|name| json!({"name": name, "value": host})));
                }
            }
            Check::RuntimeClass { name } => {
                (container["args"], class) = (json!(["--version"]), Some(name));
            }
            Check::Image { .. } | Check::DaemonSet { .. } | Check::Revision {} => {}
        }
        if let Check::Image { name } = self.check {
            container["image"] = json!(name);
            // A copy on the node's disk would prove nothing.
            container["imagePullPolicy"] = json!("Always");
            // This program does not exist, so the image is pulled and nothing in it runs.
            container["command"] = json!(["/poolkeeper-pulls-only"]);
        } else {
            container["image"] = json!(own_image("operator")?);
        }
        container["env"] = json!(env);
        let last_failure = earlier.map(|(_, result)| clipped(&result.message)).unwrap_or_default();
        ProbePod {
            pool: self.pool,
            node: self.node,
            component: "probe",
            key: &key,
            number,
            labels: (POOL_LABEL, KEY_LABEL),
            annotations: json!({ATTEMPT: number.to_string(), LAST_FAILURE: last_failure}),
            runtime_class: class,
            container,
        }
        .build()
    }

    /// `event` is the pod's latest warning.
    pub fn result(&self, pod: &Pod, event: Option<&str>) -> GateResult {
        let container = containers(pod).next();
        let is_pulled = container.is_some_and(|container| !container.image_id.is_empty());
        match self.check {
            Check::Image { name } if is_pulled => {
                GateResult::open("Pulled", format!("{name} was pulled"))
            }
            Check::RuntimeClass { name } if phase(pod) == "Succeeded" => {
                GateResult::open("Started", format!("a pod with the RuntimeClass {name} ran"))
            }
            _ if phase(pod) == "Succeeded" => {
                GateResult::open("Answered", "the probe pod got an answer")
            }
            _ => failure(pod, event).unwrap_or_else(|| {
                match pod.annotations().get(LAST_FAILURE).filter(|message| !message.is_empty()) {
                    Some(message) => GateResult::closed("Failed", message),
                    None if !self.node.is_ready => {
                        GateResult::closed("Probing", "the node is not Ready")
                    }
                    None => GateResult::closed("Probing", "the probe pod has no result yet"),
                }
            }),
        }
    }
}

fn attempt(pod: &Pod) -> u64 {
    pod.annotations().get(ATTEMPT).and_then(|number| number.parse().ok()).unwrap_or(0)
}

pub fn failure(pod: &Pod, event: Option<&str>) -> Option<GateResult> {
    pod_status::failure(pod, event).map(|(reason, message)| GateResult::closed(reason, message))
}
