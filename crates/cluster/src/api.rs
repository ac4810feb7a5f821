//! Small helpers for the Kubernetes API.

use std::fmt::Debug;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use jiff::Timestamp;
use kube::api::ListParams;
use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::{Api, Client, Config, Resource};
use serde::de::DeserializeOwned;

/// The longest that any one request may take.
pub const REQUEST_TIMEOUT: Duration = Duration::from_secs(20);
const PAGE: u32 = 500;

/// Connects as kubectl would, or as a pod if there is no kubeconfig.
pub async fn connect(kubeconfig: Option<&Path>, context: Option<&str>) -> Result<Client> {
    let options = KubeConfigOptions { context: context.map(str::to_owned), ..Default::default() };
    let config = match kubeconfig {
        Some(path) => {
            let file = Kubeconfig::read_from(path).map_err(|error| anyhow!("{error}"))?;
            Config::from_custom_kubeconfig(file, &options).await
        }
        None => match Config::from_kubeconfig(&options).await {
            Err(error) if context.is_none() => Config::incluster().map_err(|_| error),
            config => config,
        },
    };
    client(config.map_err(|error| {
        anyhow!("cannot load the configuration for connecting to a cluster: {error}")
    })?)
}

pub fn client(mut config: Config) -> Result<Client> {
    // A refused eviction is a 429. The caller needs that answer to name the budget that refused.
    config.default_retry = false;
    config.connect_timeout = Some(Duration::from_secs(10));
    Ok(Client::try_from(config)?)
}

/// Runs a request with a time limit, and makes its error readable.
pub async fn call<T>(request: impl Future<Output = kube::Result<T>>) -> Result<T> {
    let answer = tokio::time::timeout(REQUEST_TIMEOUT, request).await;
    answer.context("the API server did not answer")?.map_err(|error| match error {
        kube::Error::Api(status) => ApiError { code: status.code, message: status.message }.into(),
        kube::Error::Service(error) => anyhow!(error).context("cannot reach the API server"),
        error => anyhow!("{error}"),
    })
}

#[derive(Debug)]
struct ApiError {
    code: u16,
    message: String,
}

impl std::fmt::Display for ApiError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.message.trim())
    }
}

impl std::error::Error for ApiError {}

fn code(error: &anyhow::Error) -> Option<u16> {
    error.downcast_ref::<ApiError>().map(|refusal| refusal.code)
}

/// Whether [`call`] failed because someone else wrote first.
pub fn is_conflict(error: &anyhow::Error) -> bool {
    code(error) == Some(409)
}

pub fn is_not_found(error: &anyhow::Error) -> bool {
    code(error) == Some(404)
}

/// Every object of a kind, read past any cache and in pages.
pub async fn list<K, T>(client: &Client) -> Result<Vec<T>>
where
    K: Resource<DynamicType = ()> + Clone + DeserializeOwned + Debug + Into<T>,
{
    list_labelled::<K, T>(client, "").await
}

/// An empty selector selects all.
pub async fn list_labelled<K, T>(client: &Client, selector: &str) -> Result<Vec<T>>
where
    K: Resource<DynamicType = ()> + Clone + DeserializeOwned + Debug + Into<T>,
{
    let mut all = Vec::new();
    let params = ListParams::default().labels(selector);
    for_each(client, params, |object: K| all.push(object.into())).await?;
    Ok(all)
}

/// Holds only one page of objects at a time.
pub async fn for_each<K>(client: &Client, params: ListParams, visit: impl FnMut(K)) -> Result<()>
where
    K: Resource<DynamicType = ()> + Clone + DeserializeOwned + Debug,
{
    let (api, mut params, mut visit) = (Api::<K>::all(client.clone()), params.limit(PAGE), visit);
    loop {
        let page = call(api.list(&params)).await.map_err(|error| match is_not_found(&error) {
            true => error.context(
                "poolkeeper is not installed in this cluster; see `poolkeeper install --help`",
            ),
            false => error,
        })?;
        page.items.into_iter().for_each(&mut visit);
        params.continue_token = page.metadata.continue_.filter(|token| !token.is_empty());
        if params.continue_token.is_none() {
            return Ok(());
        }
    }
}

/// The current time in whole seconds, as the API server stores times.
pub fn now() -> Timestamp {
    Timestamp::from_second(Timestamp::now().as_second()).unwrap_or_default()
}

/// Parses a Kubernetes duration, which must be above zero.
pub fn parse_duration(text: &str) -> Result<Duration> {
    let parsed =
        text.parse::<kube::core::Duration>().ok().filter(|duration| !duration.is_negative());
    let duration = parsed.map(Duration::from).filter(|duration| !duration.is_zero());
    duration.context("expected a duration above zero, such as 60s or 2m")
}
