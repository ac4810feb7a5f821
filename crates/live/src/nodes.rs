//! The parts of a Node that are kept for `diagnose` and `check`.

use anyhow::Result;
use jiff::Timestamp;
use poolkeeper_model::Platform;
use poolkeeper_model::node_labels::{self, Use};
use poolkeeper_model::openshift::{DESIRED_CONFIG, pool_of_render};
use serde_json::{Value, json};

use crate::Reader;
use crate::json::{Labels, LenientJson};

/// These labels tell failing nodes from healthy ones.
const TRAIT_LABELS: [&str; 4] = [
    "node.kubernetes.io/instance-type",
    "topology.kubernetes.io/zone",
    "kubernetes.io/arch",
    "sandbox.gke.io/runtime",
];
const NODE_INFO: [&str; 4] =
    ["kubeletVersion", "osImage", "containerRuntimeVersion", "kernelVersion"];
const OWNER: &str = "cluster.x-k8s.io/owner-name";
const OS_SKU: [&str; 2] = ["kubernetes.azure.com/os-sku-requested", "kubernetes.azure.com/os-sku"];
const OPENSHIFT: &str = "machineconfiguration.openshift.io/";
/// A node is given this long to lose its start-up taints and to get its pod network.
const STARTING_SECONDS: i64 = 60;

pub(crate) struct LiveNode {
    pub name: String,
    pub uid: String,
    pub created: Timestamp,
    pub pool: Option<String>,
    pub platform: Option<Platform>,
    pub is_karpenters: bool,
    /// On AKS, the `os_sku` that the pool asks for.
    pub os_sku: Option<String>,
    pub version: String,
    pub is_ready: bool,
    /// On OpenShift, the Node as far as its rollouts need it.
    pub openshift_object: Option<Value>,
    metadata: Value,
    pub info: Value,
    taints: Vec<Value>,
    pub conditions: Vec<Value>,
}

pub(crate) async fn read(reader: &Reader) -> Result<Vec<LiveNode>, crate::Unreadable> {
    reader.list("/api/v1/nodes", |node| LiveNode::of(&node)).await
}

fn keys(purpose: Use) -> impl Iterator<Item = &'static str> {
    node_labels::used_for(purpose).map(|(key, _)| key)
}

fn pool_of(labels: &Value, annotations: &Value) -> Option<String> {
    (keys(Use::PoolName).find_map(|key| labels[key].non_empty()))
        .or_else(|| pool_of_render(annotations[DESIRED_CONFIG].text()).map(str::to_owned))
        .or_else(|| annotations[OWNER].non_empty())
}

/// The entries of `map` that have one of these keys.
fn only<'a>(map: &Value, keys: impl IntoIterator<Item = &'a str>) -> Value {
    keys.into_iter().filter_map(|key| Some((key, map.get(key)?.clone()))).collect()
}

impl LiveNode {
    pub fn of(node: &Value) -> Option<LiveNode> {
        let (meta, status) = (&node["metadata"], &node["status"]);
        let (labels, info) = (&meta["labels"], &status["nodeInfo"]);
        let pool = pool_of(labels, &meta["annotations"]);
        let is_not_ours =
            |condition: &&Value| !condition["type"].text().starts_with("poolkeeper.dev/");
        let is_relevant =
            |condition: &&Value| condition["type"] == "Ready" || condition["status"] == "True";
        let conditions =
            status["conditions"].items().iter().filter(is_not_ours).filter(is_relevant);
        let conditions = Vec::from_iter(conditions.cloned());
        let mut annotations: Labels = meta["annotations"].labels();
        annotations.retain(|key, _| key.starts_with(OPENSHIFT));
        let openshift_object = (!annotations.is_empty()).then(|| {
            let meta = json!({"name": meta["name"], "uid": meta["uid"], "labels": labels, "annotations": annotations});
            let status = json!({"conditions": conditions, "nodeInfo": info, "capacity": status["capacity"]});
            json!({"apiVersion": "v1", "kind": "Node", "metadata": meta, "spec": node["spec"], "status": status})
        });
        let has = |key: &str| labels.get(key).or(meta["annotations"].get(key)).is_some();
        let mut marks =
            node_labels::used_for(Use::KubeletOwner).chain(node_labels::used_for(Use::Diagnosis));
        let platform = marks.find(|(key, _)| has(key)).and_then(|(_, platform)| platform);
        Some(LiveNode {
            uid: meta["uid"].text().to_owned(),
            platform,
            is_karpenters: platform == Some(Platform::Eks)
                && has(node_labels::KARPENTER_POOL)
                && !has("eks.amazonaws.com/compute-type"),
            os_sku: OS_SKU.iter().find_map(|key| labels[key].non_empty()),
            name: meta["name"].non_empty()?,
            created: meta["creationTimestamp"].time()?,
            version: info["kubeletVersion"].text().to_owned(),
            is_ready: conditions
                .iter()
                .any(|condition| condition["type"] == "Ready" && condition["status"] == "True"),
            metadata: json!({
                "name": meta["name"],
                "labels": only(labels, keys(Use::PoolName).chain(TRAIT_LABELS).chain(keys(Use::Snapshot))),
                "annotations": only(&meta["annotations"], [OWNER, DESIRED_CONFIG]),
            }),
            info: only(info, NODE_INFO),
            taints: node["spec"]["taints"]
                .items()
                .iter()
                .map(|taint| only(taint, ["key"]))
                .collect(),
            pool,
            openshift_object,
            conditions,
        })
    }

    pub fn is_starting(&self, now: Timestamp) -> bool {
        now.duration_since(self.created).as_secs() < STARTING_SECONDS
    }

    /// The Node, reduced to what a diagnosis needs. A node that is still starting shows no faults.
    pub fn object(&self, now: Timestamp) -> Value {
        let is_starting = self.is_starting(now);
        let taints = if is_starting { &[][..] } else { &self.taints };
        let conditions = if is_starting && !self.is_ready { &[][..] } else { &self.conditions };
        let status = json!({"conditions": conditions, "nodeInfo": self.info});
        json!({"metadata": self.metadata, "kind": "Node", "spec": {"taints": taints}, "status": status})
    }
}

#[cfg(test)]
mod tests {
    use poolkeeper_faults::EnvironmentKind;

    use super::*;
    use crate::Bundle;

    #[test]
    fn each_key_of_the_table_shows_diagnose_its_platform() {
        for (key, platform) in node_labels::used_for(Use::Diagnosis) {
            let full = json!({"type": "DiskPressure", "status": "True"});
            let metadata = json!({"name": "n", "labels": {key: "a"}});
            let node =
                json!({"kind": "Node", "metadata": metadata, "status": {"conditions": [full]}});
            let mut bundle = Bundle::default();
            bundle.add_objects("nodes", vec![node]);
            let report = bundle.diagnose(Default::default());
            let found = report.diagnosis.causes[0].node_environments.get(EnvironmentKind::Platform);
            assert_eq!(found.map(|found| &*found.title), platform.map(|own| own.name()), "{key}");
        }
    }

    #[test]
    fn conditions_become_causes_on_their_own_nodes() {
        let (now, mut nodes) = (Timestamp::now(), Vec::new());
        let (old, new) = ("2020-01-01T00:00:00Z".to_owned(), now.to_string());
        let ready = ("Ready", "True", "KubeletReady", "kubelet is posting ready status");
        let full = ("DiskPressure", "True", "KubeletHasDiskPressure", "kubelet has disk pressure");
        let no_network = ("Ready", "False", "KubeletNotReady", "cni plugin not initialized");
        for (name, created, conditions) in [
            ("well", &old, vec![ready]),
            ("full", &old, vec![ready, full]),
            ("bare", &old, vec![no_network]),
            ("starting", &new, vec![no_network]),
        ] {
            let conditions = conditions.iter().map(|(kind, status, reason, message)| {
                json!({"type": kind, "status": status, "reason": reason, "message": message, "lastHeartbeatTime": created})
            });
            let meta = json!({"name": name, "creationTimestamp": created,
                "annotations": {"cluster.x-k8s.io/owner-name": "md-0"}});
            let node =
                json!({"metadata": meta, "status": {"conditions": Vec::from_iter(conditions)}});
            nodes.push(LiveNode::of(&node).unwrap().object(now));
        }
        let mut bundle = Bundle::default();
        bundle.add_objects("nodes", nodes);
        let report = bundle.diagnose(Default::default());
        let causes = report
            .diagnosis
            .causes
            .iter()
            .map(|cause| (cause.subject.node().unwrap(), cause.fault.id));
        assert_eq!(
            Vec::from_iter(causes),
            [("full", "node/disk-full"), ("bare", "network/cni-not-installed")]
        );
        assert_eq!(
            (report.reading.nodes.len(), report.reading.pools),
            (4, vec!["md-0".to_owned()])
        );
    }
}
