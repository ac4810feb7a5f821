//! Telling Karpenter or Cluster API to stop replacing machines.
//!
//! The same write records the previous value in an annotation. Restoring it therefore needs no
//! other state, and works after the Pool is deleted.

use anyhow::{Context, Result};
use kube::Client;
use kube::api::{Patch, PatchParams};
use kube::core::Request;
use poolkeeper_cluster::api::call;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::json::LenientJson;
use crate::{Reader, Unreadable};

pub(crate) const NODE_POOLS: &str = "/apis/karpenter.sh/v1/nodepools";
pub(crate) const MACHINES: [&str; 2] =
    ["/apis/cluster.x-k8s.io/v1beta2/machines", "/apis/cluster.x-k8s.io/v1beta1/machines"];
const RECORD_ANNOTATION: &str = "poolkeeper.dev/brake";
const SKIP_REMEDIATION: &str = "cluster.x-k8s.io/skip-remediation";

#[derive(Debug, Clone, PartialEq)]
pub struct Switch {
    pub name: String,
    pub group: Option<String>,
    collection: String,
    resource_version: String,
    field: Field,
    value: Value,
    record: Option<PauseRecord>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Field {
    /// One of a NodePool's `spec.limits`.
    Limit(&'static str),
    Annotation,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct PauseRecord {
    pool: String,
    was: Value,
}

pub(crate) fn of_node_pool(object: &Value) -> Switch {
    // A NodePool of a fixed size may have no other limit.
    let limit = if object["spec"]["replicas"].is_null() { "cpu" } else { "nodes" };
    let (group, value) = (object["metadata"]["name"].non_empty(), &object["spec"]["limits"][limit]);
    Switch::new(object, NODE_POOLS.to_owned(), group, Field::Limit(limit), value)
}

pub(crate) fn of_machine(object: &Value) -> Switch {
    let meta = &object["metadata"];
    let (version, namespace) = (object["apiVersion"].text(), meta["namespace"].text());
    let collection = format!("/apis/{version}/namespaces/{namespace}/machines");
    let deployment = meta["labels"]["cluster.x-k8s.io/deployment-name"].non_empty();
    let group = deployment.map(|name| format!("{namespace}/{name}"));
    Switch::new(
        object,
        collection,
        group,
        Field::Annotation,
        &meta["annotations"][SKIP_REMEDIATION],
    )
}

impl Switch {
    fn new(
        object: &Value,
        collection: String,
        group: Option<String>,
        field: Field,
        value: &Value,
    ) -> Switch {
        let meta = &object["metadata"];
        Switch {
            name: meta["name"].text().to_owned(),
            resource_version: meta["resourceVersion"].text().to_owned(),
            record: serde_json::from_str(meta["annotations"][RECORD_ANNOTATION].text()).ok(),
            value: value.clone(),
            group,
            collection,
            field,
        }
    }

    /// The Pool whose brake has paused the autoscaler.
    pub fn held_by(&self) -> Option<&str> {
        self.record.as_ref().map(|record| record.pool.as_str())
    }

    fn is_paused(&self) -> bool {
        match self.field {
            Field::Limit(_) => self.value == "0" || self.value == 0,
            Field::Annotation => !self.value.is_null(),
        }
    }

    fn paused_value(&self) -> Value {
        json!(if self.field == Field::Annotation { "poolkeeper" } else { "0" })
    }

    /// The patch that pauses the autoscaler. There is none if it is paused already, or if someone
    /// has undone our pause.
    pub fn pause(&self, pool: &str) -> Option<Value> {
        let record =
            json!(PauseRecord { pool: pool.to_owned(), was: self.value.clone() }).to_string();
        (self.record.is_none() && !self.is_paused())
            .then(|| self.patch(record.into(), self.paused_value()))
    }

    /// The patch that undoes our pause. A value that someone has set since then is kept.
    pub fn restore(&self) -> Option<Value> {
        let record = self.record.as_ref()?;
        let is_ours = self.value == self.paused_value() || self.value == 0;
        Some(self.patch(Value::Null, if is_ours { &record.was } else { &self.value }.clone()))
    }

    fn patch(&self, record: Value, value: Value) -> Value {
        let meta = json!({"resourceVersion": self.resource_version, "annotations": {RECORD_ANNOTATION: record}});
        let mut patch = json!({"metadata": meta});
        match self.field {
            Field::Limit(limit) => patch["spec"]["limits"][limit] = value,
            Field::Annotation => patch["metadata"]["annotations"][SKIP_REMEDIATION] = value,
        }
        patch
    }

    /// Fails with a conflict if the object has changed since it was read.
    pub async fn apply(&self, client: &Client, patch: Value) -> Result<()> {
        let request = Request::new(&self.collection);
        let request = request.patch(&self.name, &PatchParams::default(), &Patch::Merge(patch))?;
        call(client.request::<Value>(request)).await.map(drop)
    }
}

/// Undoes every pause, once the operator is stopped.
pub async fn restore_all(client: &Client) -> Result<()> {
    let reader = Reader(client.clone());
    let pools = reader.list(NODE_POOLS, |pool| Some(of_node_pool(&pool))).await;
    for switches in [pools, reader.list_any(&MACHINES, |machine| Some(of_machine(&machine))).await]
    {
        let switches = match switches {
            Err(Unreadable::Absent) => continue,
            switches => switches.context("cannot look for autoscalers that a brake has stopped")?,
        };
        for switch in switches {
            if let Some(patch) = switch.restore() {
                switch.apply(client, patch).await?;
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_we_changed_is_restored() {
        let pool = |cpu: Value| of_node_pool(&json!({"spec": {"limits": {"cpu": cpu}}}));
        assert_eq!(pool(json!(0)).pause("p"), None);
        assert_eq!(pool(json!("0")).restore(), None);
        for was in [json!("64"), json!(8), Value::Null] {
            let mut paused = pool(was.clone()).pause("p").unwrap();
            assert_eq!(paused["spec"]["limits"]["cpu"], "0");
            assert_eq!(of_node_pool(&paused).restore().unwrap()["spec"]["limits"]["cpu"], was);

            paused["spec"]["limits"]["cpu"] = json!("100");
            assert_eq!(of_node_pool(&paused).pause("p"), None);
            assert_eq!(of_node_pool(&paused).restore().unwrap()["spec"]["limits"]["cpu"], "100");
        }
        let skipped = json!({"metadata": {"annotations": {SKIP_REMEDIATION: ""}}});
        assert_eq!(of_machine(&skipped).pause("p"), None);
    }
}
