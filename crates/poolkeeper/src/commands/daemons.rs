//! The commands that run the operator, the agent and the guard.

use std::net::SocketAddr;

use poolkeeper_cluster::service::log_as_json;

use super::cluster::Connection;
use crate::output::Outcome;

#[derive(clap::Args)]
pub struct OperatorArgs {
    /// The IP address and port on which to serve /metrics, /healthz and /readyz
    #[arg(long, value_name = "ADDRESS", default_value = "[::]:9780")]
    metrics: SocketAddr,
    /// Also log debug messages, such as harmless conflicts that are retried
    #[arg(short, long)]
    verbose: bool,
    #[command(flatten)]
    connection: Connection,
}

pub fn operator(args: &OperatorArgs) -> Outcome {
    log_as_json(args.verbose);
    args.connection.with_client(async |client| {
        poolkeeper_operator::run(client, poolkeeper_operator::Options { listen: args.metrics })
            .await?;
        Ok(Outcome::success(String::new()))
    })
}

#[cfg(target_os = "linux")]
#[derive(clap::Args)]
pub struct AgentArgs {
    /// The name of the Node that this agent runs on
    #[arg(long, value_name = "NAME")]
    node: String,
    /// Only read the host, which needs no privileges, and reject every request to change it
    #[arg(long)]
    observe: bool,
    /// The directory at which the host's root file system is mounted
    #[arg(long, value_name = "DIR", default_value = "/host")]
    host_root: std::path::PathBuf,
    /// The IP address and port on which to serve /metrics, /healthz and /readyz
    #[arg(long, value_name = "ADDRESS", default_value = "[::]:9781")]
    metrics: SocketAddr,
}

#[cfg(target_os = "linux")]
pub fn agent(args: &AgentArgs) -> Outcome {
    use poolkeeper_node::agent::{Options, run};
    log_as_json(false);
    let options = Options {
        node: args.node.clone(),
        observes_only: args.observe,
        host_root: args.host_root.clone(),
        listen: args.metrics,
    };
    super::cluster::block_on(async { run(options).await.map(|()| Outcome::success(String::new())) })
}

#[cfg(target_os = "linux")]
#[derive(clap::Args)]
pub struct GuardArgs {
    /// Only undo a half-written or failed revision. This runs at boot, before the kubelet starts
    #[arg(long)]
    boot: bool,
    /// Roll this host back to how it was before its latest revision. The Pool then halts that
    /// rollout
    #[arg(long, conflicts_with = "boot")]
    revert: bool,
}

#[cfg(target_os = "linux")]
pub fn guard(args: &GuardArgs) -> Outcome {
    use poolkeeper_node::guard::{check_boot, revert, run};
    log_as_json(false);
    let result = match (args.boot, args.revert) {
        (true, _) => check_boot(),
        (_, true) => revert(),
        _ => run(),
    };
    result.map_or_else(super::cluster::failure, |()| Outcome::success(String::new()))
}
