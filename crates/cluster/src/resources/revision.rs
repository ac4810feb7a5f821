use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Content;

/// The revision that sets nothing. It has no object.
pub const NO_REVISION: &str = "none";

/// The content of the revision, and where it came from.
#[derive(CustomResource, Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "poolkeeper.dev",
    version = "v1alpha1",
    kind = "PoolRevision",
    category = "poolkeeper",
    doc = "A PoolRevision is the merged and validated content of all NodeConfigs of one Pool. The \
           operator creates it, it cannot be changed, and its name contains a hash of its \
           content.",
    derive = "PartialEq",
    printcolumn = r#"{"name":"Pool","type":"string","jsonPath":".spec.pool"}"#,
    printcolumn = r#"{"name":"Age","type":"date","jsonPath":".metadata.creationTimestamp"}"#
)]
pub struct PoolRevisionSpec {
    /// The name of the Pool that this revision belongs to.
    pub pool: String,
    /// The merged content of the Pool's NodeConfigs.
    pub content: Content,
    /// The NodeConfigs that first produced this content.
    #[serde(default)]
    pub sources: Vec<Source>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Source {
    /// The name of the NodeConfig.
    pub name: String,
    /// The uid of the NodeConfig.
    pub uid: String,
    /// The metadata.generation of the NodeConfig when it was merged.
    pub generation: i64,
}
