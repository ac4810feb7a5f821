//! What the API server says, in the order in which kubeadm and then the kubelet would ask.

use anyhow::{Context, Result, bail, ensure};
use jiff::Timestamp;
use k8s_openapi::api::core::v1::Node;
use poolkeeper_cluster::NodeSummary;
use poolkeeper_model::host::{
    ApiServerFacts, CaHashes, CertificateProblem, ClockReading, ExistingNode, RejectedCertificate,
    TokenRejection, is_valid_node_name,
};
use rustls::pki_types::{CertificateDer, UnixTime};
use rustls::{CertificateError, RootCertStore};
use serde_json::Value;

use super::connection::{self, Transport};
use super::credentials::CaCertHash;
use super::join_config::ClusterAccess;
use super::probe::Unchecked;
use super::proxy;
use crate::http::{self, Url};
use crate::installation::KUBELET_UNIT;
use crate::kubeconfig::Kubeconfig;

const CLUSTER_INFO: &str = "/api/v1/namespaces/kube-public/configmaps/cluster-info";
const KUBELET_CONFIG: &str = "/api/v1/namespaces/kube-system/configmaps/kubelet-config";

/// What the cluster gives a machine that joins it, for the later probes.
#[derive(Default)]
pub struct Discovery {
    /// The CAs in cluster-info.
    pub authorities: Option<Vec<CertificateDer<'static>>>,
    /// The configuration that kubeadm would give the kubelet.
    pub kubelet_config: Option<String>,
}

pub async fn probe(
    access: &ClusterAccess,
    node: &str,
    facts: &mut ApiServerFacts,
    discovery: &mut Discovery,
    unchecked: &Unchecked,
) {
    if let Err(error) = query(access, node, facts, discovery, unchecked).await {
        unchecked.add("the cluster's version and kubelet configuration", error);
    }
}

async fn query(
    access: &ClusterAccess,
    node: &str,
    facts: &mut ApiServerFacts,
    discovery: &mut Discovery,
    unchecked: &Unchecked,
) -> Result<()> {
    let connect = async |server: &Url, proxy, caller, facts: &mut ApiServerFacts| {
        let transport = connection::find(server, proxy, caller, unchecked).await;
        let transport = transport.map_err(|failure| facts.connect_failure = failure);
        transport.ok().context("the API server could not be reached")
    };
    let knows_ca = !access.authorities.is_empty();
    let kubelet_variables = proxy::of_unit(KUBELET_UNIT).await;
    let (variables, caller) = match knows_ca {
        true => (kubelet_variables.clone(), "the kubelet"),
        false => (proxy::of_this_process(), "kubeadm"),
    };
    let mut server = access.server.clone();
    let first_proxy = proxy::for_url(&variables, &server);
    let mut transport = connect(&server, first_proxy.clone(), caller, facts).await?;

    let stream = http::secure(transport.open(&server).await?, &server, None).await;
    let stream =
        stream.with_context(|| format!("the TLS handshake with {} failed", server.endpoint()))?;
    let info = http::get(stream, &server.at(CLUSTER_INFO), &[]).await?;
    facts.clock = info.headers.get("date").and_then(|date| read_clocks(date.to_str().ok()?));
    let (status, info) = (info.status, info.text().await?);
    let data = &serde_json::from_str::<Value>(&info).unwrap_or_default()["data"];

    let mut authorities = access.authorities.clone();
    if knows_ca {
        compare_hashes(&access.ca_cert_hashes, &authorities, facts)?;
    } else {
        let text = data["kubeconfig"].as_str();
        let text = text.with_context(|| {
            format!("the request for kube-public/cluster-info returned status {status} and no CA")
        })?;
        let found = Kubeconfig::parse(text, false).context("kube-public/cluster-info")?;
        authorities = found.authorities;
        compare_hashes(&access.ca_cert_hashes, &authorities, facts)?;
        // The signature also shows that this is the token's own cluster, before the token is sent.
        facts.token_rejection = match access.token.as_ref().map(|token| token.has_signed(data)) {
            Some(None) => Some(TokenRejection::UnknownId),
            Some(Some(false)) => Some(TokenRejection::WrongSecret),
            Some(Some(true)) | None => None,
        };
        ensure!(facts.token_rejection.is_none(), "the token is not valid");
        // kubeadm hands the kubelet the address in cluster-info, and not the one that it was given.
        let kubelet_proxy = proxy::for_url(&kubelet_variables, &found.server);
        if found.server.is_tls
            && (found.server.endpoint() != server.endpoint() || kubelet_proxy != first_proxy)
        {
            if !access.ca_cert_hashes.is_empty() {
                open_verified(&transport, &server, &authorities, facts).await?;
            }
            server = found.server;
            transport = connect(&server, kubelet_proxy, "the kubelet", facts).await?;
        }
        discovery.authorities = Some(authorities.clone());
    }

    let bearer = access.token.as_ref().map(|token| format!("Bearer {}", token.reveal()));
    let headers = Vec::from_iter(bearer.as_deref().map(|bearer| ("Authorization", bearer)));
    let get = async |path: &str, facts: &mut ApiServerFacts| -> Result<(u16, Value)> {
        let stream = open_verified(&transport, &server, &authorities, facts).await?;
        let reply = http::get(stream, &server.at(path), &headers).await?;
        Ok((reply.status, serde_json::from_str(&reply.text().await?).unwrap_or_default()))
    };
    let (status, version) = get("/version", facts).await?;
    if status == 401 && bearer.is_some() {
        facts.token_rejection = Some(TokenRejection::Unauthorized);
        bail!("the token is not valid");
    }
    match version["gitVersion"].as_str() {
        Some(version) => facts.version = version.parse().ok(),
        None => unchecked
            .add("version skew", format!("the request for /version returned status {status}")),
    }
    if bearer.is_some() {
        let (_, config_map) = get(KUBELET_CONFIG, facts).await?;
        discovery.kubelet_config = config_map["data"]["kubelet"].as_str().map(String::from);
        if is_valid_node_name(node) {
            let (status, body) = get(&format!("/api/v1/nodes/{node}"), facts).await?;
            match (status, serde_json::from_value::<Node>(body).map(NodeSummary::from)) {
                (404, _) => {}
                (200, Ok(NodeSummary { created, is_ready, .. })) => {
                    facts.existing_node = Some(ExistingNode { created, is_ready });
                }
                _ => unchecked.add(
                    "whether the node name is in use",
                    format!("the request for the Node returned status {status}"),
                ),
            }
        }
    }
    Ok(())
}

fn read_clocks(date_header: &str) -> Option<ClockReading> {
    let server = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(date_header).ok()?;
    Some(ClockReading { local: Timestamp::now(), server })
}

/// Fails if the CA is not the expected one, so that nothing more is sent to that server.
fn compare_hashes(
    ca_cert_hashes: &[CaCertHash],
    authorities: &[CertificateDer],
    facts: &mut ApiServerFacts,
) -> Result<()> {
    facts.ca_hashes = CaHashes {
        expected: ca_cert_hashes.iter().map(|pin| pin.0.clone()).collect(),
        found: authorities.iter().filter_map(CaCertHash::of).map(|pin| pin.0).collect(),
    };
    ensure!(facts.ca_hashes.is_match(), "the cluster's CA does not match the expected hash");
    Ok(())
}

async fn open_verified(
    transport: &Transport,
    server: &Url,
    authorities: &[CertificateDer<'static>],
    facts: &mut ApiServerFacts,
) -> Result<http::Stream> {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(authorities.iter().cloned());
    let stream = http::secure(transport.open(server).await?, server, Some(roots)).await;
    if let Err(error) = &stream
        && let Some(rustls::Error::InvalidCertificate(why)) =
            error.get_ref().and_then(|inner| inner.downcast_ref())
    {
        facts.rejected_certificate = certificate_problem(why, &server.host)
            .map(|problem| RejectedCertificate { problem, error: error.to_string() });
    }
    stream.context("the API server's certificate is not accepted")
}

fn certificate_problem(error: &CertificateError, host: &str) -> Option<CertificateProblem> {
    let date = |time: &UnixTime| Timestamp::from_second(time.as_secs() as i64).unwrap_or_default();
    Some(match error {
        CertificateError::UnknownIssuer | CertificateError::BadSignature => {
            CertificateProblem::UnknownIssuer
        }
        CertificateError::NotValidForNameContext { .. } | CertificateError::NotValidForName => {
            CertificateProblem::NameMissing { host: host.to_owned() }
        }
        CertificateError::NotValidYetContext { not_before, .. } => {
            CertificateProblem::NotYetValid { not_before: date(not_before) }
        }
        CertificateError::ExpiredContext { time, not_after } => {
            CertificateProblem::Expired { now: date(time), not_after: date(not_after) }
        }
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_servers_time_is_read_from_its_date_header() {
        let clock = read_clocks("Thu, 05 Mar 2026 10:00:00 GMT").unwrap();
        assert_eq!(clock.server.to_string(), "2026-03-05T10:00:00Z");
    }
}
