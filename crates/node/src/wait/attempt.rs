//! One try at a target.

use std::io::ErrorKind;
use std::rc::Rc;
use std::time::Duration;

use anyhow::Result;
use futures::FutureExt;
use futures::future::select_ok;
use poolkeeper_model::host::ProbeFailure;
use tokio::net::{TcpStream, lookup_host};
use tokio::time::timeout;

use super::target::{Kind, Target};
use crate::http;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(2);
/// With one new attempt a second, this also bounds how many are open.
const RESPONSE_TIMEOUT: Duration = Duration::from_secs(30);
const MAX_QUOTED_CHARS: usize = 300;

/// Counts the attempts that wait for a resolver, and for a server that has accepted them.
#[derive(Default)]
pub struct Pending {
    resolving: Rc<()>,
    connected: Rc<()>,
}

impl Pending {
    pub fn reason(&self) -> Option<ProbeFailure> {
        let any = |count: &Rc<()>| Rc::strong_count(count) > 1;
        any(&self.connected)
            .then_some(ProbeFailure::Silent)
            .or(any(&self.resolving).then_some(ProbeFailure::Unresolved))
    }
}

pub async fn attempt(target: &Target, pending: &Pending) -> Result<(), ProbeFailure> {
    let resolving = Rc::clone(&pending.resolving);
    let addresses = lookup_host((target.url.host.as_str(), target.url.port)).await;
    drop(resolving);
    let addresses = Vec::from_iter(addresses.into_iter().flatten());
    match target.kind {
        _ if addresses.is_empty() => return Err(ProbeFailure::Unresolved),
        Kind::Dns => return Ok(()),
        _ => {}
    }
    let connections =
        select_ok(addresses.into_iter().map(|address| TcpStream::connect(address).boxed()));
    let connected =
        timeout(CONNECT_TIMEOUT, connections).await.map_err(|_| ProbeFailure::Dropped)?;
    let (stream, _) = connected.map_err(|error| match error.kind() {
        ErrorKind::ConnectionRefused => ProbeFailure::Refused,
        _ => ProbeFailure::Unreachable,
    })?;
    if target.kind == Kind::Tcp {
        return Ok(());
    }
    let _connected = Rc::clone(&pending.connected);
    let answer = timeout(RESPONSE_TIMEOUT, request(target, stream))
        .await
        .map_err(|_| ProbeFailure::Silent)?;
    answer.unwrap_or_else(|error| Err(ProbeFailure::Malformed(format!("{error:#}"))))
}

async fn request(
    Target { kind, url }: &Target,
    stream: TcpStream,
) -> Result<Result<(), ProbeFailure>> {
    // The certificate is not checked, as in a kubelet's probe.
    let stream = http::secure(Box::new(stream), url, None).await?;
    if *kind == Kind::Http {
        let status = http::get(stream, url, &[]).await?.status;
        let is_good = (200..400).contains(&status);
        return Ok(if is_good { Ok(()) } else { Err(ProbeFailure::Status(status, String::new())) });
    }
    let reply = http::get(stream, url, &[("Metadata-Flavor", "Google")]).await?;
    let (status, body) = (reply.status, reply.text().await?);
    let json: serde_json::Value = serde_json::from_str(&body).unwrap_or_default();
    Ok(match status {
        200 if json["access_token"].as_str().is_some_and(|token| !token.is_empty()) => Ok(()),
        ..400 => Err(ProbeFailure::Malformed(format!(
            "its response has status {status} but contains no token"
        ))),
        _ if body.contains("access_token") => Err(ProbeFailure::Status(status, String::new())),
        _ => {
            Err(ProbeFailure::Status(status, body.trim().chars().take(MAX_QUOTED_CHARS).collect()))
        }
    })
}
