//! All that an agent asks of the API server and of its kubelet.

use anyhow::{Context, Result};
use k8s_openapi::api::core::v1::Node;
use kube::{Api, Client, Config};
use poolkeeper_cluster::api::{self, call};
use poolkeeper_cluster::{NO_REVISION, NodeState, PoolRevision};
use serde_json::Value;

use super::authorization::Authorization;
use super::configz;
use crate::http::Url;

pub struct Cluster {
    client: Client,
    pub node: String,
    /// Where the client calls the API server, as HOST:PORT.
    pub endpoint: String,
    token_file: String,
}

impl Cluster {
    pub fn new(config: Config, node: String) -> Result<Cluster> {
        let endpoint = Url::parse(&config.cluster_url.to_string(), "https")?.endpoint();
        let token_file =
            config.auth_info.token_file.clone().context("the pod has no service account token")?;
        Ok(Cluster { client: api::client(config)?, node, endpoint, token_file })
    }

    pub fn states(&self) -> Api<NodeState> {
        Api::all(self.client.clone())
    }

    async fn node(&self) -> Result<Node> {
        call(Api::all(self.client.clone()).get(&self.node)).await
    }

    pub async fn kubelet_version(&self) -> Result<String> {
        let info = self.node().await?.status.and_then(|status| status.node_info);
        Ok(info.map(|info| info.kubelet_version).unwrap_or_default())
    }

    pub async fn configz(&self) -> Result<Value> {
        configz::read(&self.node().await?, &self.token_file).await
    }

    pub async fn revision(&self, name: &str) -> Result<Option<PoolRevision>> {
        if name == NO_REVISION {
            return Ok(None);
        }
        call(Api::all(self.client.clone()).get_opt(name)).await
    }

    pub async fn authorization(&self, state: &NodeState) -> Result<Authorization> {
        let pool = match &state.spec.pool {
            Some(name) => call(Api::all(self.client.clone()).get_opt(name)).await?,
            None => None,
        };
        Ok(Authorization { pool, node: self.node().await?.into() })
    }
}
