//! The kubeconfigs of this machine's kubelet, and the one in cluster-info.

use std::path::Path;

use anyhow::{Context, Result, anyhow};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use poolkeeper_model::host::paths::KUBECONFIG;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use serde_json::Value;

use crate::http::Url;
use crate::linux::read_or_empty;

/// The kubelet writes its kubeconfig once it has its certificate.
pub fn is_joined() -> bool {
    Path::new(KUBECONFIG).exists()
}

/// The API server in a kubeconfig on this machine, as HOST:PORT.
pub fn server_in(kubeconfig: &Path) -> Option<String> {
    Some(Kubeconfig::parse(&read_or_empty(kubeconfig.to_str()?), true).ok()?.server.endpoint())
}

/// The first cluster and user of a kubeconfig. It has no Debug, so that the token is never printed.
pub struct Kubeconfig {
    pub server: Url,
    pub authorities: Vec<CertificateDer<'static>>,
    pub token: Option<String>,
}

impl Kubeconfig {
    /// Only a kubeconfig that is on this machine (`is_local`) may name a CA file.
    pub fn parse(text: &str, is_local: bool) -> Result<Kubeconfig> {
        // The parser's error would quote the file.
        let config: Value = serde_saphyr::from_str(text)
            .map_err(|_| anyhow!("the kubeconfig is not valid YAML"))?;
        let cluster = &config["clusters"][0]["cluster"];
        let file = cluster["certificate-authority"].as_str().filter(|_| is_local);
        let pem = match cluster["certificate-authority-data"].as_str() {
            Some(data) => {
                STANDARD.decode(data).context("the kubeconfig's CA is not valid base64")?
            }
            None => file.map(read_or_empty).unwrap_or_default().into_bytes(),
        };
        Ok(Kubeconfig {
            server: Url::parse(
                cluster["server"].as_str().context("the kubeconfig names no server")?,
                "https",
            )?,
            authorities: CertificateDer::pem_slice_iter(&pem).flatten().collect(),
            token: config["users"][0]["user"]["token"].as_str().map(String::from),
        })
    }
}
