use std::io::Write;
use std::time::Duration;

use anyhow::Result;
use k8s_openapi::api::core::v1::Node;
use kube::Client;
use poolkeeper_cluster::api::{is_not_found, list};
use poolkeeper_cluster::webhook::{self, Reachability};
use poolkeeper_cluster::{Leader, NodeState, NodeSummary, Pool, PoolStatus};
use poolkeeper_operator::problems;

use super::cluster::{self, Connection};
use super::options::{Format, Output};
use crate::output::{self, Outcome};

const POLL_INTERVAL: Duration = Duration::from_secs(2);

#[derive(clap::Args)]
pub struct Args {
    /// Show only this Pool, with a row for each of its nodes
    #[arg(value_parser = cluster::pool_name)]
    pool: Option<String>,
    /// Keep running, and print the status again whenever it changes
    #[arg(short, long)]
    watch: bool,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    connection: Connection,
}

pub fn run(args: &Args) -> Outcome {
    args.connection.with_client(async |client| {
        let first = fetch(&client, args).await?;
        if !args.watch {
            return Ok(first);
        }
        Outcome::failure(first.errors).print();
        Ok(watch(&client, args, first.result).await)
    })
}

async fn fetch(client: &Client, args: &Args) -> Result<Outcome> {
    let probe = webhook::probe(client).await;
    // What this account may not read is named, and the rest is still shown.
    let mut errors = Vec::new();
    let nodes = or_default(list::<Node, NodeSummary>(client).await, &mut errors);
    let (mut pools, is_installed) = match list::<Pool, Pool>(client).await {
        // The webhook can be installed alone, and a node can wait for an operator that never was.
        Err(error)
            if is_not_found(&error)
                && (probe.state != Reachability::NotInstalled
                    || nodes.iter().any(|node| node.is_gated)) =>
        {
            (Vec::new(), false)
        }
        pools => (pools?, true),
    };
    let (mut states, mut leader) = (Vec::new(), None);
    if is_installed {
        states = or_default(list::<NodeState, NodeState>(client).await, &mut errors);
        leader = or_default(Leader::find(client).await.map(Some), &mut errors);
    }
    let mut found =
        Vec::from_iter(leader.and_then(|leader| problems::no_operator(&leader, &pools)));
    found.extend(problems::of_nodes(&pools, &nodes, &states, args.pool.as_deref()));
    if let Some(name) = &args.pool {
        pools = vec![cluster::pool(client, name).await?];
    }
    states.retain(|state| args.pool.is_some() && state.spec.pool == args.pool);
    let result = match args.output.format {
        Format::Text => {
            output::rollout::problems(&found)
                + &output::rollout::status(&pools, &states)
                + &output::rollout::webhook(&probe)
        }
        Format::Json => {
            let states = args.pool.as_ref().map(|_| &states[..]);
            output::json::rollout::status(&pools, states, &found, &probe)
        }
    };
    let mut statuses = pools.iter().flat_map(|pool| &pool.status);
    let has_findings = !found.is_empty() || statuses.any(PoolStatus::needs_attention);
    Ok(Outcome { result, errors, has_findings })
}

fn or_default<T: Default>(read: Result<T>, errors: &mut Vec<String>) -> T {
    read.map_err(|error| errors.push(format!("{error:#}"))).unwrap_or_default()
}

/// Keeps polling through an outage of the API server, and ends when standard output is closed.
async fn watch(client: &Client, args: &Args, mut result: String) -> Outcome {
    let mut last_error = None;
    while writeln!(anstream::stdout(), "{result}").is_ok() {
        loop {
            tokio::time::sleep(POLL_INTERVAL).await;
            match fetch(client, args).await {
                Ok(new) if last_error.take().is_some() || new.result != result => {
                    break result = new.result;
                }
                Ok(_) => {}
                Err(error) if last_error.replace(error.to_string()).is_none() => {
                    cluster::failure(error).print();
                }
                Err(_) => {}
            }
        }
    }
    Outcome::success(String::new())
}
