//! The webhook's names, and whether the API server really reaches it.

use anyhow::Result;
use k8s_openapi::api::admissionregistration::v1::ValidatingWebhookConfiguration;
use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::core::v1::ConfigMap;
use kube::api::PostParams;
use kube::{Api, Client, ResourceExt};
use serde::Serialize;

use crate::api::call;

/// The name of the Service and of the Deployment.
pub const SERVICE: &str = "poolkeeper-webhook";
pub const SECRET: &str = "poolkeeper-webhook-tls";
/// The name of the validating and of the mutating webhook configuration.
pub const CONFIGURATION: &str = "poolkeeper";
/// The annotation that admits an object which the webhook would refuse.
pub const OVERRIDE: &str = "poolkeeper.dev/override";
const PROBE_LABEL: &str = "poolkeeper.dev/probe";
pub const PROBE_ANSWER: &str = "poolkeeper's webhook is reached";

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reachability {
    Reached,
    NotReached,
    NotInstalled,
    Unknown,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Probe {
    pub state: Reachability,
    pub message: String,
}

/// Has the API server call the webhook, with a dry run that the webhook always refuses.
pub async fn probe(client: &Client) -> Probe {
    let (state, message) = try_probe(client).await.unwrap_or_else(|error| {
        (
            Reachability::Unknown,
            format!("cannot tell whether the API server reaches the webhook: {error:#}"),
        )
    });
    Probe { state, message }
}

async fn try_probe(client: &Client) -> Result<(Reachability, String)> {
    let configurations = Api::<ValidatingWebhookConfiguration>::all(client.clone());
    let configuration = call(configurations.get_opt(CONFIGURATION)).await?;
    let mut webhooks =
        configuration.into_iter().flat_map(|configuration| configuration.webhooks).flatten();
    let Some(service) = webhooks.find_map(|webhook| webhook.client_config.service) else {
        return Ok((Reachability::NotInstalled, "the webhook is not installed".to_owned()));
    };
    let mut config_map = ConfigMap::default();
    config_map.metadata.name = Some("poolkeeper-probe".to_owned());
    config_map.labels_mut().insert(PROBE_LABEL.to_owned(), "true".to_owned());
    let maps = Api::<ConfigMap>::namespaced(client.clone(), &service.namespace);
    match call(maps.create(&PostParams { dry_run: true, field_manager: None }, &config_map)).await {
        Err(error) if error.to_string().contains(PROBE_ANSWER) => {
            return Ok((Reachability::Reached, "the API server reaches the webhook".to_owned()));
        }
        admitted => admitted?,
    };
    let deployments = Api::<Deployment>::namespaced(client.clone(), &service.namespace);
    let ready = call(deployments.get_opt(SERVICE))
        .await?
        .and_then(|deployment| deployment.status?.ready_replicas);
    let hint = match ready {
        None | Some(0) => "None of the webhook's pods is ready",
        Some(_) => {
            "The webhook's pods are ready, so look for a firewall or a NetworkPolicy that blocks \
             their port 10250, or for a CA bundle that does not match"
        }
    };
    let message = format!(
        "the API server cannot reach the webhook, so it admits every object unchecked. {hint}"
    );
    Ok((Reachability::NotReached, message))
}
