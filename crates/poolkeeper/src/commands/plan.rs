use std::path::PathBuf;

use anyhow::ensure;
use poolkeeper_kubelet::Version;
use poolkeeper_operator::plan::{Objects, Plan};

use super::cluster::{Connection, failure};
use super::options::{Format, Output, target_version};
use crate::output::{self, Outcome};

#[derive(clap::Args)]
pub struct Args {
    /// A file or directory of NodeConfigs and Pools, or - for standard input [default: the
    /// NodeConfigs and Pools in the cluster]
    #[arg(short = 'f', long = "filename", value_name = "PATH")]
    files: Vec<PathBuf>,
    /// Also check the nodes' kubelet settings at every Kubernetes version up to this one, such as
    /// 1.37
    #[arg(long, value_name = "VERSION", value_parser = target_version)]
    target_version: Option<Version>,
    #[command(flatten)]
    output: Output,
}

pub fn run(args: &Args, connection: &Connection) -> Outcome {
    let mut objects = Objects::default();
    if let Err(error) = args.files.iter().try_for_each(|path| objects.read_path(path)) {
        return failure(error);
    }
    connection.with_client(async |client| {
        let plans = poolkeeper_operator::plan::plans(
            &client,
            objects.pools,
            objects.configs,
            args.target_version,
        )
        .await?;
        ensure!(!plans.is_empty(), "the cluster has no Pool");
        let result = match args.output.format {
            Format::Text => output::rollout::plans(&plans),
            Format::Json => output::json::rollout::plans(&plans),
        };
        let is_stuck = |plan: &Plan| plan.upgrade.as_ref().is_some_and(|own| !own.is_clear());
        let unknown = plans.iter().filter(|plan| plan.awaits_agents && plan.errors.is_empty()).map(|plan| {
            format!("no agent in the Pool {} has reported yet; try again when the agents are running", plan.pool)
        });
        Ok(Outcome {
            errors: unknown.collect(),
            has_findings: plans.iter().any(|plan| !plan.errors.is_empty() || is_stuck(plan)),
            ..Outcome::success(result)
        })
    })
}
