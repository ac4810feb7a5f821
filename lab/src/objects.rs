//! Making and reading the objects that most tests need.

use anyhow::Result;
use serde_json::{Value, json};

use crate::{Lab, NAMESPACE, TIMEOUT};

pub const TAINT: &str = "startup-taint.cluster-autoscaler.kubernetes.io/poolkeeper";

/// One of poolkeeper's own kinds.
pub fn object(kind: &str, name: &str, spec: Value) -> Value {
    json!({"apiVersion": "poolkeeper.dev/v1alpha1", "kind": kind, "metadata": {"name": name}, "spec": spec})
}

/// A Deployment or a DaemonSet. Its pods also get the label `app=NAME`.
pub fn workload(kind: &str, name: &str, mut labels: Value, pod: Value) -> Value {
    labels["app"] = json!(name);
    json!({"apiVersion": "apps/v1", "kind": kind, "metadata": {"name": name},
           "spec": {"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": pod}}})
}

fn find_condition<'a>(holder: &'a Value, kind: &str) -> &'a Value {
    let mut conditions = holder["conditions"].as_array().into_iter().flatten();
    conditions.find(|condition| condition["type"] == kind).unwrap_or(&Value::Null)
}

/// The status ("True", "False" or "Unknown") of one of an object's conditions.
pub fn condition<'a>(object: &'a Value, kind: &str) -> Option<&'a str> {
    find_condition(&object["status"], kind)["status"].as_str()
}

/// The message of one of a status's conditions.
pub fn message<'a>(status: &'a Value, kind: &str) -> &'a str {
    find_condition(status, kind)["message"].as_str().unwrap_or_default()
}

/// "REASON: MESSAGE" of a gate's condition.
pub fn gate(node: &Value, name: &str) -> String {
    let condition = find_condition(&node["status"], &format!("gates.poolkeeper.dev/{name}"));
    ["reason", "message"].map(|field| condition[field].as_str().unwrap_or_default()).join(": ")
}

pub fn is_gated(node: &Value) -> bool {
    node["spec"]["taints"].as_array().into_iter().flatten().any(|taint| taint["key"] == TAINT)
}

/// Whether one of a pod's containers has ever failed.
pub fn has_failed(pod: &Value) -> bool {
    let lists =
        ["initContainerStatuses", "containerStatuses"].map(|field| pod["status"][field].as_array());
    lists.into_iter().flatten().flatten().any(|status| {
        status["restartCount"] != 0
            || status["state"]["terminated"]["exitCode"].as_i64().is_some_and(|code| code != 0)
    })
}

impl Lab {
    pub fn node_object(&self, name: &str) -> Result<Value> {
        self.fetch(&format!("/api/v1/nodes/{name}"))
    }

    pub fn pods_of(&self, app: &str) -> Result<Vec<Value>> {
        self.fetch_items(&format!("/api/v1/namespaces/default/pods?labelSelector=app%3D{app}"))
    }

    /// The pods in poolkeeper's namespace that match a label selector, which may be empty.
    pub fn poolkeeper_pods(&self, selector: &str) -> Result<Vec<Value>> {
        self.fetch_items(&format!("/api/v1/namespaces/{NAMESPACE}/pods?labelSelector={selector}"))
    }

    /// The configuration that a node's kubelet is running with, once it answers. The API server may
    /// first try a connection that it kept to an earlier kubelet.
    pub fn configz(&self, node: &str) -> Result<Value> {
        let path = format!("/api/v1/nodes/{node}/proxy/configz");
        let mut config = Value::Null;
        self.wait_for("the kubelet's /configz", TIMEOUT, || {
            config = self.fetch(&path)?["kubeletconfig"].take();
            Ok(true)
        })?;
        Ok(config)
    }

    /// Gives the Node once it passes the test.
    pub fn wait_for_node(
        &self,
        name: &str,
        what: &str,
        mut test: impl FnMut(&Value) -> bool,
    ) -> Result<Value> {
        let mut last = Value::Null;
        let waited = self.wait_for(what, TIMEOUT, || {
            last = self.node_object(name)?;
            Ok(test(&last))
        });
        waited.map_err(|error| error.context(format!("{:#}", last["status"]["conditions"])))?;
        Ok(last)
    }

    /// Gives a workload's pods once so many of them are ready.
    pub fn wait_for_pods(&self, app: &str, count: usize) -> Result<Vec<Value>> {
        self.wait_for(&format!("{count} ready pods of {app}"), TIMEOUT, || {
            let pods = self.pods_of(app)?;
            Ok(pods.iter().filter(|pod| condition(pod, "Ready") == Some("True")).count() == count)
        })?;
        self.pods_of(app)
    }

    /// Defines another project's kind with no schema, for a test that plays its controller.
    pub fn define_kind(&self, api_version: &str, kind: &str, scope: &str) -> Result<()> {
        let (group, version) = api_version.split_once('/').unwrap_or_default();
        let plural = kind.to_lowercase() + "s";
        let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
        self.kubectl().apply(json!({
            "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
            "metadata": {"name": format!("{plural}.{group}")},
            "spec": {"group": group, "scope": scope, "names": {"kind": kind, "plural": plural},
                     "versions": [{"name": version, "served": true, "storage": true, "schema": schema}]},
        }))?;
        self.wait_for(kind, TIMEOUT, || {
            self.fetch(&format!("/apis/{api_version}/{plural}")).map(|_| true)
        })
    }
}
