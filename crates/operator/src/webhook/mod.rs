//! The admission webhook. Every replica serves, and none needs a Lease.
//!
//! To add a route, write an `async fn(Client, Request) -> Result<Verdict>`, list it in [`routes`],
//! and name its path in a webhook configuration called `poolkeeper`.

mod certificates;
mod injection;
mod machine_config;
mod node_config;
mod review;
mod server;
mod watcher;

use std::net::SocketAddr;
use std::time::Duration;

use anyhow::Result;
use axum::Router;
use kube::Client;
use poolkeeper_cluster::service::{self, Heartbeat};
use poolkeeper_cluster::{api, webhook};
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;

use self::review::{Routes, Verdict};
use self::server::Identity;
use self::watcher::Watcher;

const BETWEEN_RENEWALS: Duration = Duration::from_secs(20);
const AFTER_FAILURE: Duration = Duration::from_secs(2);

pub struct Options {
    /// The address that the API server calls.
    pub listen: SocketAddr,
    pub metrics: SocketAddr,
    /// Someone else, such as cert-manager, writes the Secret and the CA bundle.
    pub has_external_certificate: bool,
    pub pauses_bad_renders: bool,
}

fn routes(routes: Routes) -> Router {
    routes
        .add("/nodeconfig", node_config::review)
        .add("/machineconfigpool", machine_config::review_pool)
        .add("/kubeletconfig", machine_config::review_source)
        .add("/wait", injection::review)
        .add("/probe", |_, _| async { Ok(Verdict::refuse(webhook::PROBE_ANSWER)) })
        .finish()
}

pub async fn run(client: Client, options: Options) -> Result<()> {
    let mut registry = Registry::with_prefix("poolkeeper_webhook");
    let routes = routes(Routes::new(client.clone(), &mut registry));
    let bad_pools = Gauge::default();
    registry.register(
        "bad_renders",
        "The number of MachineConfigPools that are rolling out a bad rendered MachineConfig",
        bad_pools.clone(),
    );
    let watcher = Watcher::new(client.clone(), options.pauses_bad_renders, bad_pools);
    let heartbeat = service::serve(options.metrics, registry).await?;
    let identity = Identity::default();
    service::until_stopped(async {
        tokio::select! {
            result = server::serve(options.listen, &identity, routes) => result,
            () = watcher.run() => Ok(()),
            () = keep_certificate(&client, &options, &identity, &heartbeat) => Ok(()),
        }
    })
    .await
}

async fn keep_certificate(
    client: &Client,
    options: &Options,
    identity: &Identity,
    heartbeat: &Heartbeat,
) {
    loop {
        let kept = certificates::keep(client, options.has_external_certificate, identity).await;
        if let Some(error) = kept.as_ref().err().filter(|error| !api::is_conflict(error)) {
            tracing::warn!("cannot load or renew the certificate: {error:#}");
        }
        heartbeat.beat(identity.is_set());
        tokio::time::sleep(if kept.is_ok() { BETWEEN_RENEWALS } else { AFTER_FAILURE }).await;
    }
}
