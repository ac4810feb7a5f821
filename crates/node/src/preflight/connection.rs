//! Connecting to the API server: proxy, DNS, route and TCP.

use std::io::ErrorKind;
use std::net::{IpAddr, SocketAddr};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use futures::StreamExt;
use futures::stream::FuturesUnordered;
use ipnet::IpNet;
use poolkeeper_model::evidence::{CallFailure, Route};
use poolkeeper_model::host::{ConnectFailure, KernelRoute};
use serde_json::Value;
use tokio::net::{TcpStream, lookup_host};
use tokio::time::timeout;

use super::probe::{Unchecked, run_program};
use super::proxy::Proxy;
use crate::http::{self, Stream, Url};
use crate::linux::read_or_empty;

/// The kernel takes 3 s to find that nobody on a link has an address.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(4);
const MAX_ADDRESSES: usize = 8;

/// A path to the API server over which a connection has been made.
pub enum Transport {
    Direct(SocketAddr),
    Proxied(Proxy),
}

impl Transport {
    pub async fn open(&self, url: &Url) -> Result<Stream> {
        match self {
            Transport::Direct(address) => Ok(Box::new(TcpStream::connect(address).await?)),
            Transport::Proxied(Proxy { url: proxy, login }) => {
                let stream = TcpStream::connect((proxy.host.as_str(), proxy.port)).await?;
                let stream = http::secure(Box::new(stream), proxy, None).await?;
                let login =
                    Vec::from_iter(login.as_deref().map(|login| ("Proxy-Authorization", login)));
                http::tunnel(stream, url, &login).await
            }
        }
    }
}

/// `caller` is the program that would make this connection. The error is `None` for a name that
/// resolves to no address.
pub async fn find(
    url: &Url,
    proxy: Option<Proxy>,
    caller: &'static str,
    unchecked: &Unchecked,
) -> Result<Transport, Option<ConnectFailure>> {
    let Some(proxy) = proxy else { return direct(url, unchecked).await };
    let (proxy, transport) = (proxy.url.endpoint(), Transport::Proxied(proxy));
    match timeout(CONNECT_TIMEOUT, transport.open(url))
        .await
        .context("the proxy does not answer")
        .flatten()
    {
        Ok(_) => Ok(transport),
        Err(error) => {
            let (host, endpoint, error) = (url.host.clone(), url.endpoint(), format!("{error:#}"));
            Err(Some(ConnectFailure::Proxy { caller, host, endpoint, proxy, error }))
        }
    }
}

async fn direct(url: &Url, unchecked: &Unchecked) -> Result<Transport, Option<ConnectFailure>> {
    let found = timeout(CONNECT_TIMEOUT, lookup_host((url.host.as_str(), url.port))).await;
    let found = found.context("the resolver does not answer").and_then(|lookup| Ok(lookup?));
    let unresolved =
        |error| ConnectFailure::Dns { host: url.host.clone(), error: format!("{error:#}") };
    let addresses = Vec::from_iter(found.map_err(unresolved)?.take(MAX_ADDRESSES));
    let address = *addresses.first().ok_or(None)?;
    let tries = addresses.iter().map(|address| {
        Box::pin(async move {
            let connected = timeout(CONNECT_TIMEOUT, TcpStream::connect(address)).await;
            connected.unwrap_or(Err(ErrorKind::TimedOut.into())).map(|_| *address)
        })
    });
    let (connected, route) = tokio::join!(first_success(tries), route_to(address.ip()));
    let error = match connected.ok_or(None)? {
        Ok(address) => return Ok(Transport::Direct(address)),
        Err(error) => error,
    };
    let route = match route {
        Ok((route, text)) => {
            let ends_at_local_bridge = !route.has_gateway && is_local_bridge(&route.device).await;
            Some(KernelRoute { route, text, ends_at_local_bridge })
        }
        Err(error) => {
            unchecked.add("the route to the API server", error);
            None
        }
    };
    let failure = match error.kind() {
        ErrorKind::ConnectionRefused => CallFailure::Refused,
        ErrorKind::TimedOut => CallFailure::ConnectTimeout,
        ErrorKind::NetworkUnreachable => CallFailure::NetworkUnreachable,
        _ => CallFailure::NoRouteToHost,
    };
    let (endpoint, error) = (url.endpoint(), error.to_string());
    Err(Some(ConnectFailure::Tcp { endpoint, address, failure, error, route }))
}

/// The first success, or else the first try's error, or `None` if there is nothing to try.
async fn first_success<T, E>(
    tries: impl Iterator<Item = impl Future<Output = Result<T, E>>>,
) -> Option<Result<T, E>> {
    let numbered = tries.enumerate().map(|(at, attempt)| async move { (at, attempt.await) });
    let (mut tries, mut first) = (FuturesUnordered::from_iter(numbered), None);
    while let Some((at, result)) = tries.next().await {
        match result {
            Ok(_) => return Some(result),
            Err(_) if at == 0 => first = Some(result),
            Err(_) => {}
        }
    }
    first
}

/// The kernel is asked, so policy rules and metrics count.
async fn route_to(address: IpAddr) -> Result<(Route, String)> {
    let json =
        run_program(&["ip", "-json", "route", "get", "fibmatch", &address.to_string()]).await?;
    let route = &serde_json::from_str::<Value>(&json)?[0];
    let destination =
        match route["dst"].as_str().context("`ip route get` printed no destination")? {
            "default" => IpNet::new(address, 0)?.trunc(),
            text => text.parse().or_else(|_| text.parse::<IpAddr>().map(IpNet::from))?,
        };
    let hop = route["nexthops"].get(0).unwrap_or(route);
    let device = hop["dev"].as_str().unwrap_or_default().to_owned();
    let via = hop["gateway"].as_str().map(|gateway| format!(" via {gateway}"));
    let text = format!("{destination}{} dev {device}", via.as_deref().unwrap_or_default());
    Ok((Route { destination, device, has_gateway: via.is_some(), is_implied: false }, text))
}

/// Whether the device is a bridge that leads only to this host's containers or virtual machines.
async fn is_local_bridge(device: &str) -> bool {
    let devices = Path::new("/sys/class/net");
    if !devices.join(device).join("bridge").exists() {
        return false;
    }
    // A network card has a `device`, and a bond, a VLAN or a tunnel has a DEVTYPE.
    let leads_out = |port: std::fs::DirEntry| {
        let port = devices.join(port.file_name());
        let has_type = read_or_empty(port.join("uevent")).contains("DEVTYPE=");
        has_type || port.join("device").exists()
    };
    let ports = std::fs::read_dir(devices.join(device).join("brif"));
    let routes = run_program(&["ip", "route", "show", "dev", device]).await.unwrap_or_default();
    !ports.into_iter().flatten().flatten().any(leads_out) && !routes.contains(" via ")
}
