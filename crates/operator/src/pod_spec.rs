//! The pods and containers that poolkeeper runs on nodes.

use anyhow::{Context, Result};
use k8s_openapi::api::core::v1::Pod;
use kube::Resource;
use poolkeeper_cluster::install::LABEL;
use poolkeeper_cluster::{NodeSummary, Pool};
use serde_json::{Value, json};

/// The image that this program runs from, as the manifests give it. `program` is for the error.
pub fn own_image(program: &str) -> Result<String> {
    let image = std::env::var("POOLKEEPER_IMAGE").ok();
    image.with_context(|| {
        format!("the environment variable POOLKEEPER_IMAGE is not set for the {program}")
    })
}

/// A container that meets the restricted Pod Security level.
pub fn restricted_container(name: &str) -> Value {
    json!({
        "name": name,
        "imagePullPolicy": "IfNotPresent",
        "terminationMessagePolicy": "FallbackToLogsOnError",
        "securityContext": {
            "runAsNonRoot": true, "runAsUser": 65532, "allowPrivilegeEscalation": false,
            "readOnlyRootFilesystem": true, "capabilities": {"drop": ["ALL"]},
            "seccompProfile": {"type": "RuntimeDefault"},
        },
    })
}

/// A label value that identifies a probe by its inputs.
pub fn probe_key(inputs: Value) -> String {
    poolkeeper_revision::sha256_hex(inputs.to_string().as_bytes())[..16].to_owned()
}

/// A pod that runs one container once on one node, for a gate or for a rollout.
pub struct ProbePod<'a> {
    pub pool: &'a Pool,
    pub node: &'a NodeSummary,
    pub component: &'a str,
    pub key: &'a str,
    pub number: u64,
    /// The labels that hold the Pool's uid and the probe's key.
    pub labels: (&'a str, &'a str),
    pub annotations: Value,
    pub runtime_class: Option<&'a String>,
    pub container: Value,
}

impl ProbePod<'_> {
    /// The pod's name is deterministic, so two leaders create only one pod.
    pub fn build(self) -> Result<Pod> {
        let (pool_label, key_label) = self.labels;
        Ok(serde_json::from_value(json!({
            "metadata": {
                "name": format!("{}-{}-{}", self.component, self.key, self.number),
                "labels": {LABEL.0: LABEL.1, "app.kubernetes.io/component": self.component,
                           pool_label: self.pool.meta().uid, key_label: self.key},
                "annotations": self.annotations,
                "ownerReferences": Vec::from_iter(self.pool.owner_ref(&())),
            },
            "spec": {
                "nodeName": self.node.name,
                "serviceAccountName": "poolkeeper-probe",
                "restartPolicy": "Never",
                "terminationGracePeriodSeconds": 1,
                "tolerations": [{"operator": "Exists"}],
                "runtimeClassName": self.runtime_class,
                "containers": [self.container],
            },
        }))?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_probe_pod_is_named_and_labelled_by_its_key_and_has_no_empty_fields() {
        let mut pool = Pool::new("p", Default::default());
        pool.metadata.uid = Some("u".into());
        let pod = ProbePod {
            pool: &pool,
            node: &NodeSummary { name: "n".into(), ..NodeSummary::default() },
            component: "probe",
            key: "k",
            number: 2,
            labels: ("of", "key"),
            annotations: Value::Null,
            runtime_class: None,
            container: restricted_container("probe"),
        };
        let Pod { metadata, spec, .. } = pod.build().unwrap();
        let (labels, spec) = (metadata.labels.unwrap(), spec.unwrap());
        assert_eq!((metadata.name.unwrap(), metadata.annotations), ("probe-k-2".into(), None));
        assert_eq!([&labels["of"], &labels["key"], &labels[LABEL.0]], ["u", "k", LABEL.1]);
        assert_eq!((spec.node_name.unwrap(), spec.runtime_class_name), ("n".into(), None));
    }
}
