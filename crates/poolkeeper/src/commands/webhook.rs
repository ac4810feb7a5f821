use std::net::SocketAddr;

use poolkeeper_cluster::service::log_as_json;
use poolkeeper_operator::webhook;

use super::cluster::Connection;
use crate::output::Outcome;

#[derive(clap::Args)]
pub struct Args {
    /// The IP address and port on which to serve admission requests from the API server
    #[arg(long, value_name = "ADDRESS", default_value = "[::]:10250")]
    listen: SocketAddr,
    /// The IP address and port on which to serve /metrics, /healthz and /readyz
    #[arg(long, value_name = "ADDRESS", default_value = "[::]:9782")]
    metrics: SocketAddr,
    /// Read the certificate from the Secret poolkeeper-webhook-tls, but never write it. Use this if
    /// cert-manager or another tool maintains the Secret
    #[arg(long)]
    external_certificate: bool,
    /// Pause an OpenShift MachineConfigPool that is rolling out a bad rendered MachineConfig
    #[arg(long)]
    pause_bad_renders: bool,
    #[command(flatten)]
    connection: Connection,
}

pub fn run(args: &Args) -> Outcome {
    log_as_json(false);
    let options = webhook::Options {
        listen: args.listen,
        metrics: args.metrics,
        has_external_certificate: args.external_certificate,
        pauses_bad_renders: args.pause_bad_renders,
    };
    args.connection.with_client(async |client| {
        webhook::run(client, options).await.map(|()| Outcome::success(String::new()))
    })
}
