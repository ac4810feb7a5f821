//! Which cluster the machine is to join, and how it reaches that cluster.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use poolkeeper_model::host::paths::KUBECONFIG;
use rustls::pki_types::CertificateDer;

use super::credentials::{CaCertHash, Token};
use crate::http::Url;
use crate::kubeconfig::{Kubeconfig, is_joined};
use crate::linux::read_or_empty;

pub const DEFAULT_CRI_SOCKET: &str = "unix:///run/containerd/containerd.sock";
const BOOTSTRAP_KUBECONFIG: &str = "/etc/kubernetes/bootstrap-kubelet.conf";

/// What the machine is to join, and as what.
#[derive(Clone)]
pub struct JoinConfig {
    /// The default is the API server in the kubelet's kubeconfig.
    pub endpoint: Option<String>,
    pub token: Option<Token>,
    pub ca_cert_hashes: Vec<CaCertHash>,
    pub node_name: Option<String>,
    /// Each label is KEY=VALUE.
    pub labels: Vec<String>,
    pub cri_socket: String,
}

impl JoinConfig {
    pub fn node(&self) -> String {
        let host = || read_or_empty("/proc/sys/kernel/hostname");
        // kubeadm also puts the name in lower case.
        self.node_name.clone().unwrap_or_else(host).trim().to_lowercase()
    }
}

/// How the machine is to reach its cluster.
pub struct ClusterAccess {
    pub server: Url,
    pub token: Option<Token>,
    pub ca_cert_hashes: Vec<CaCertHash>,
    /// The CAs that the kubelet trusts. The list is empty if they are yet to be discovered.
    pub authorities: Vec<CertificateDer<'static>>,
}

impl ClusterAccess {
    pub fn of(join_config: &JoinConfig) -> Result<ClusterAccess> {
        let (ca_cert_hashes, token) =
            (join_config.ca_cert_hashes.clone(), join_config.token.clone());
        let given = join_config.endpoint.as_ref().map(|endpoint| Url::parse(endpoint, "https"));
        let given = given.transpose().context("invalid API server address")?;
        ensure!(
            given.as_ref().is_none_or(|url| url.is_tls),
            "the API server address must use https"
        );
        if let Some(server) = given.clone().filter(|_| !is_joined()) {
            return Ok(ClusterAccess { server, token, ca_cert_hashes, authorities: Vec::new() });
        }
        let path = if is_joined() { KUBECONFIG } else { BOOTSTRAP_KUBECONFIG };
        ensure!(
            Path::new(path).exists(),
            "give the API server's address as HOST:PORT, because {KUBECONFIG} does not exist"
        );
        std::fs::File::open(path).with_context(|| format!("cannot read {path}"))?;
        let own = Kubeconfig::parse(&read_or_empty(path), true).context(path)?;
        ensure!(own.server.is_tls, "the server in {path} does not use https");
        // A node that has its certificate needs no token, and the one it came with has expired.
        let token = token.or_else(|| Token::parse(&own.token?).ok()).filter(|_| !is_joined());
        let server = given.unwrap_or(own.server);
        Ok(ClusterAccess { server, token, ca_cert_hashes, authorities: own.authorities })
    }
}
