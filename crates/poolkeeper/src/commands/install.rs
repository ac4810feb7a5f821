use std::path::PathBuf;
use std::time::Duration;

use poolkeeper_cluster::api::parse_duration;
use poolkeeper_cluster::install::{self, Switch};
use poolkeeper_cluster::uninstall;
use poolkeeper_source::printable::safe;

use super::cluster::{Connection, failure};
use super::new_files;
use crate::output::Outcome;

#[derive(clap::Args)]
pub struct InstallArgs {
    /// The container image to run. Its entry point must be poolkeeper
    #[arg(long, required_unless_present = "chart")]
    image: Option<String>,
    /// Write a Helm chart to this directory, instead of printing manifests. The other flags set the
    /// chart's default values
    #[arg(long, value_name = "DIR", conflicts_with = "namespace")]
    chart: Option<PathBuf>,
    /// The namespace to install into. Use it for nothing else: it allows privileged pods, and
    /// uninstall deletes it
    #[arg(short, long, default_value = install::DEFAULT_NAMESPACE)]
    namespace: String,
    /// Add the privileged agent that changes hosts. It runs only on nodes with the label
    /// node-restriction.kubernetes.io/poolkeeper=manage
    #[arg(long, conflicts_with = "webhook_only")]
    manage: bool,
    /// Install only the admission webhook, without the operator and the agents. The webhook needs
    /// no privileges
    #[arg(long)]
    webhook_only: bool,
    /// Use cert-manager to issue the webhook's certificate
    #[arg(long)]
    cert_manager: bool,
    /// Allow the webhook to pause an OpenShift MachineConfigPool that is rolling out a bad rendered
    /// MachineConfig
    #[arg(long)]
    pause_bad_renders: bool,
}

pub fn install(args: &InstallArgs) -> Outcome {
    let switches = [
        args.manage.then_some(Switch::Manage),
        args.webhook_only.then_some(Switch::WebhookOnly),
        args.cert_manager.then_some(Switch::CertManager),
        args.pause_bad_renders.then_some(Switch::PauseBadRenders),
    ];
    let options = install::Options {
        image: args.image.as_deref().unwrap_or_default(),
        namespace: &args.namespace,
        switches: &Vec::from_iter(switches.into_iter().flatten()),
    };
    let result = match &args.chart {
        None => install::manifests(&options),
        Some(folder) => install::chart(&options).and_then(|files| {
            let files = files.iter().map(|(name, text)| (name.as_str(), text.as_str()));
            new_files::write(folder, files).map(|()| String::new()).map_err(anyhow::Error::msg)
        }),
    };
    result.map_or_else(failure, Outcome::success)
}

#[derive(clap::Args)]
pub struct UninstallArgs {
    /// How long to wait for each step, such as 90s or 5m
    #[arg(long, value_name = "DURATION", default_value = "5m", value_parser = parse_duration)]
    timeout: Duration,
    /// Continue even if some agents do not answer, nodes still register with the start-up taint, or
    /// the namespace contains other pods
    #[arg(long)]
    force: bool,
    /// Only stop the operator and clean up the nodes. Leave the other objects for Helm or a similar
    /// tool to delete
    #[arg(long)]
    nodes_only: bool,
    #[command(flatten)]
    connection: Connection,
}

pub fn uninstall(args: &UninstallArgs) -> Outcome {
    let progress = |step: &str| anstream::eprintln!("{}", safe(step));
    let options =
        uninstall::Options { timeout: args.timeout, force: args.force, progress: &progress };
    args.connection.with_client(async |client| {
        if !args.nodes_only {
            uninstall::refuse_if_helm_release(&client).await?;
        }
        if !args.force {
            uninstall::refuse_while_gating(&client).await?;
            uninstall::refuse_without_managing_agents(&client).await?;
        }
        if !args.force && !args.nodes_only {
            uninstall::refuse_if_namespace_shared(&client).await?;
        }
        // The brakes are lifted even if a host could not be released, because no operator is left
        // to do it.
        let released = uninstall::release_nodes(&client, &options).await;
        progress("resuming any autoscaler that a brake has stopped");
        released.and(poolkeeper_live::switch::restore_all(&client).await)?;
        let result = match args.nodes_only {
            true => "the operator is stopped, and the nodes are cleaned up\n",
            false if uninstall::delete_objects(&client, &options).await? == 0 => {
                "poolkeeper was not installed\n"
            }
            false => "poolkeeper is uninstalled\n",
        };
        Ok(Outcome::success(result.to_owned()))
    })
}
