//! The settings that this host's kubelet runs with, which `nodes/configz` lets an agent read.

use std::net::{IpAddr, Ipv4Addr};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use k8s_openapi::api::core::v1::Node;
use serde_json::Value;
use tokio::net::TcpStream;

use crate::http::{self, Url};

const TIMEOUT: Duration = Duration::from_secs(5);

/// Most kubelets sign their own certificate, so it is not checked. The call never leaves the host,
/// and the token is one that the kubelet itself gave this pod.
pub async fn read(node: &Node, token_file: &str) -> Result<Value> {
    let status = node.status.as_ref().context("the Node has no status")?;
    let port = status.daemon_endpoints.as_ref().and_then(|all| all.kubelet_endpoint.as_ref());
    let port =
        u16::try_from(port.context("the Node's status does not give the kubelet's port")?.port)?;
    let named = status.addresses.iter().flatten().filter_map(|named| named.address.parse().ok());
    let is_own = |address: &IpAddr| std::net::UdpSocket::bind((*address, 0)).is_ok();
    let addresses = [Ipv4Addr::LOCALHOST.into()].into_iter().chain(named).filter(is_own);
    let addresses = Vec::from_iter(addresses.map(|address| (address, port).into()));
    let login = format!("Bearer {}", std::fs::read_to_string(token_file)?.trim());
    let ask = async {
        let url = Url::parse(&format!("localhost:{port}/configz"), "https")?;
        let stream = TcpStream::connect::<&[std::net::SocketAddr]>(&addresses).await?;
        let stream = http::secure(Box::new(stream), &url, None).await?;
        let reply = http::get(stream, &url, &[("Authorization", &login)]).await?;
        ensure!(
            reply.status != 403,
            "the kubelet denied access; the agent is allowed to read /configz only on Kubernetes \
             1.33 and later"
        );
        ensure!(reply.status == 200, "the kubelet returned HTTP status {}", reply.status);
        Ok(serde_json::from_str(&reply.text().await?)?)
    };
    tokio::time::timeout(TIMEOUT, ask).await.context("the kubelet does not answer")?
}
