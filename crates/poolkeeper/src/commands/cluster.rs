//! What the commands that talk to a cluster share.

use std::path::PathBuf;

use anyhow::{Result, anyhow};
use kube::{Api, Client};
use poolkeeper_cluster::Pool;
use poolkeeper_cluster::api::{self, call, list};
use poolkeeper_cluster::status::some_of;

use crate::output::Outcome;

#[derive(clap::Args)]
pub struct Connection {
    /// The kubeconfig file to use, instead of $KUBECONFIG or ~/.kube/config
    #[arg(long, value_name = "FILE", global = true)]
    kubeconfig: Option<PathBuf>,
    /// The kubeconfig context to use, instead of the current context
    #[arg(long, value_name = "NAME", global = true)]
    context: Option<String>,
}

impl Connection {
    /// Refuses the connection flags if a command was not given `--cluster`, and so reads files.
    pub fn require_cluster_flag(&self, is_live: bool) -> Option<Outcome> {
        let is_given = self.kubeconfig.is_some() || self.context.is_some();
        (is_given && !is_live)
            .then(|| failure(anyhow!("--kubeconfig and --context can only be used with --cluster")))
    }

    pub fn with_client(&self, work: impl AsyncFnOnce(Client) -> Result<Outcome>) -> Outcome {
        block_on(async {
            work(api::connect(self.kubeconfig.as_deref(), self.context.as_deref()).await?).await
        })
    }
}

pub fn block_on(work: impl Future<Output = Result<Outcome>>) -> Outcome {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    runtime.map_err(Into::into).and_then(|runtime| runtime.block_on(work)).unwrap_or_else(failure)
}

pub fn failure(error: anyhow::Error) -> Outcome {
    Outcome::failure(vec![format!("{error:#}")])
}

/// Accepts a bare name, or the form that `kubectl get -o name` prints.
pub fn pool_name(text: &str) -> Result<String> {
    let name =
        ["pool/", "pool.poolkeeper.dev/"].iter().find_map(|prefix| text.strip_prefix(prefix));
    Ok(name.unwrap_or(text).to_owned())
}

pub async fn pool(client: &Client, name: &str) -> Result<Pool> {
    if let Some(pool) = call(Api::all(client.clone()).get_opt(name)).await? {
        return Ok(pool);
    }
    let pools = list::<Pool, Pool>(client).await?;
    let others = some_of(pools.iter().filter_map(|pool| pool.metadata.name.as_ref()));
    let others = if others.is_empty() {
        others
    } else {
        format!("; the Pools in the cluster are: {others}")
    };
    Err(anyhow!("there is no Pool {name}{others}"))
}
