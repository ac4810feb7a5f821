use std::collections::BTreeMap;

use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use kube::CustomResource;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// The Pools that this NodeConfig applies to, and what it sets on their nodes.
#[derive(CustomResource, Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "poolkeeper.dev",
    version = "v1alpha1",
    kind = "NodeConfig",
    category = "poolkeeper",
    doc = "A NodeConfig is a piece of configuration for the nodes of one or more Pools. The \
           operator merges all NodeConfigs of a Pool into one PoolRevision.",
    derive = "PartialEq",
    printcolumn = r#"{"name":"Pools","type":"string","jsonPath":".spec.pools"}"#,
    printcolumn = r#"{"name":"Priority","type":"integer","jsonPath":".spec.priority"}"#,
    printcolumn = r#"{"name":"Age","type":"date","jsonPath":".metadata.creationTimestamp"}"#
)]
pub struct NodeConfigSpec {
    /// The names of the Pools that this NodeConfig applies to. At least one is required.
    #[schemars(length(min = 1))]
    pub pools: Vec<String>,
    /// If two NodeConfigs of a Pool set the same field, the one with the higher priority wins.
    /// Different values at the same priority are an error. The default is 0.
    #[serde(default)]
    pub priority: i64,
    #[serde(flatten)]
    pub content: Content,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Content {
    /// Fields of a KubeletConfiguration, such as maxPods. They are applied as a drop-in on top of
    /// each node's own kubelet configuration. By default none is set.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    #[schemars(schema_with = "any_object")]
    pub kubelet: Map<String, Value>,
    /// Kernel parameters by name, such as vm.max_map_count. They are set immediately, and again at
    /// every boot. By default none is set.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[schemars(schema_with = "sysctls")]
    pub sysctls: BTreeMap<String, Sysctl>,
    /// Files to write on each node, by absolute path. A path must be inside
    /// /etc/containerd/certs.d/, /etc/poolkeeper/files/ or /var/lib/kubelet/seccomp/. By default
    /// none is written.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub files: BTreeMap<String, File>,
    /// Runtime handlers to add to containerd. The key is the name that a RuntimeClass gives in its
    /// handler field. By default none is added.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub runtime_handlers: BTreeMap<String, RuntimeHandler>,
    /// The mode and owner of the kubelet's own files, wherever a node keeps them. The key is unit,
    /// kubeconfig, clientCA or config. By default they are not changed.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub permissions: BTreeMap<String, Permission>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Permission {
    /// The most permissive mode that the file is allowed to have, as an octal string such as
    /// "0600". Permission bits outside this mode are cleared, and no bit is added. By default the
    /// mode is not changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(regex(pattern = "^0?[4-7][0-7]{2}$"))]
    pub mode: Option<String>,
    /// If true, the file's owner is changed to root:root. The default is false.
    #[serde(default, skip_serializing_if = "super::is_default")]
    pub root_owned: bool,
}

impl Permission {
    pub fn mask(&self) -> Option<u32> {
        u32::from_str_radix(self.mode.as_deref()?, 8)
            .ok()
            .filter(|mode| (0o400..=0o777).contains(mode))
    }
}

/// A sysctl's value, which may be written as a number of any size.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(from = "Value")]
pub struct Sysctl(pub String);

impl From<Value> for Sysctl {
    fn from(value: Value) -> Sysctl {
        Sysctl(value.as_str().map_or_else(|| value.to_string(), str::to_owned))
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct File {
    /// The text of the file.
    pub content: String,
    /// The mode of the file, as an octal string. The default is "0644".
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(regex(pattern = "^0?[0-7]{3}$"))]
    pub mode: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RuntimeHandler {
    /// The handler's runtime_type in containerd, such as io.containerd.runsc.v1.
    pub runtime_type: String,
    /// The options for the handler's shim. Each value is a string, an integer or a boolean. By
    /// default none is set.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    #[schemars(schema_with = "any_object")]
    pub options: Map<String, Value>,
}

pub(super) fn any_object(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"type": "object", "x-kubernetes-preserve-unknown-fields": true})
}

fn sysctls(generator: &mut SchemaGenerator) -> Schema {
    BTreeMap::<String, IntOrString>::json_schema(generator)
}
