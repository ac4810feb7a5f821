//! One GET over one connection, in steps, since which step fails is the diagnosis.

use std::io;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use http_body_util::{BodyExt, Limited};
use hyper::body::Incoming;
use hyper::{HeaderMap, Method, Request, Response, Uri};
use hyper_util::rt::TokioIo;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::CryptoProvider;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio_rustls::TlsConnector;

/// The limit is a little more than the largest ConfigMap.
const MAX_BODY_BYTES: usize = 2 << 20;

pub trait Duplex: AsyncRead + AsyncWrite + Unpin + Send {}
impl<T: AsyncRead + AsyncWrite + Unpin + Send> Duplex for T {}
pub type Stream = Box<dyn Duplex>;

#[derive(Debug, Clone, PartialEq)]
pub struct Url {
    pub is_tls: bool,
    /// An IPv6 address has no brackets here.
    pub host: String,
    pub port: u16,
    pub path: String,
}

impl Url {
    /// `scheme` is the default. An error does not quote the text, which may hold a password.
    pub fn parse(text: &str, scheme: &str) -> Result<Url> {
        let whole =
            if text.contains("://") { text.to_owned() } else { format!("{scheme}://{text}") };
        let uri: Uri = whole.parse().context("the value is not a URL or an address")?;
        let is_tls = uri.scheme_str() == Some("https");
        ensure!(
            is_tls || uri.scheme_str() == Some("http"),
            "the URL's scheme is neither http nor https"
        );
        let host = uri.host().filter(|host| !host.is_empty()).context("the URL has no host")?;
        let ends_with_host =
            uri.authority().is_some_and(|authority| authority.as_str().ends_with(host));
        ensure!(ends_with_host || uri.port_u16().is_some(), "the port is not a valid port number");
        Ok(Url {
            is_tls,
            host: host.trim_matches(['[', ']']).to_owned(),
            port: uri.port_u16().unwrap_or(if is_tls { 443 } else { 80 }),
            path: uri.path_and_query().map_or("/", |path| path.as_str()).to_owned(),
        })
    }

    /// The address as HOST:PORT.
    pub fn endpoint(&self) -> String {
        match self.host.contains(':') {
            true => format!("[{}]:{}", self.host, self.port),
            false => format!("{}:{}", self.host, self.port),
        }
    }

    pub fn at(&self, path: &str) -> Url {
        Url { path: path.to_owned(), ..self.clone() }
    }
}

#[expect(deprecated, reason = "ring is the provider that the Kubernetes client uses")]
fn default_provider() -> CryptoProvider {
    rustls::crypto::ring::default_provider()
}

/// Starts TLS on a stream, unless the URL is plain HTTP. With no `roots`, any certificate is
/// accepted.
pub async fn secure(stream: Stream, url: &Url, roots: Option<RootCertStore>) -> io::Result<Stream> {
    if !url.is_tls {
        return Ok(stream);
    }
    let builder = ClientConfig::builder_with_provider(Arc::new(default_provider()));
    let builder = builder.with_safe_default_protocol_versions().map_err(io::Error::other)?;
    let builder = match roots {
        Some(roots) => builder.with_root_certificates(roots),
        None => {
            builder.dangerous().with_custom_certificate_verifier(Arc::new(AcceptAnyCertificate))
        }
    };
    let name = ServerName::try_from(url.host.clone()).map_err(io::Error::other)?;
    let connector = TlsConnector::from(Arc::new(builder.with_no_client_auth()));
    Ok(Box::new(connector.connect(name, stream).await?))
}

pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    body: Incoming,
}

impl Reply {
    pub async fn text(self) -> Result<String> {
        let body = Limited::new(self.body, MAX_BODY_BYTES).collect().await;
        let body = body.map_err(anyhow::Error::from_boxed)?.to_bytes();
        Ok(String::from_utf8_lossy(&body).into_owned())
    }
}

pub async fn get(stream: Stream, url: &Url, headers: &[(&str, &str)]) -> Result<Reply> {
    let endpoint = url.endpoint();
    let host = endpoint.trim_end_matches(if url.is_tls { ":443" } else { ":80" });
    let (parts, body) = send(stream, Method::GET, &url.path, host, headers).await?.into_parts();
    Ok(Reply { status: parts.status.as_u16(), headers: parts.headers, body })
}

/// Asks the proxy at the other end of `stream` for a tunnel to `url`.
pub async fn tunnel(stream: Stream, url: &Url, headers: &[(&str, &str)]) -> Result<Stream> {
    let reply = send(stream, Method::CONNECT, &url.endpoint(), &url.endpoint(), headers).await?;
    ensure!(reply.status().is_success(), "the proxy returned {}", reply.status());
    Ok(Box::new(TokioIo::new(hyper::upgrade::on(reply).await?)))
}

async fn send(
    stream: Stream,
    method: Method,
    target: &str,
    host: &str,
    headers: &[(&str, &str)],
) -> Result<Response<Incoming>> {
    let (mut sender, connection) =
        hyper::client::conn::http1::handshake(TokioIo::new(stream)).await?;
    tokio::spawn(connection.with_upgrades());
    let request = Request::builder().method(method).uri(target).header("Host", host);
    let request =
        headers.iter().fold(request, |request, &(name, value)| request.header(name, value));
    Ok(sender.send_request(request.header("User-Agent", "poolkeeper").body(String::new())?).await?)
}

/// This verifier is for a peer that is sent no secret and is not trusted, or for this host's own
/// kubelet.
#[derive(Debug)]
struct AcceptAnyCertificate;

impl ServerCertVerifier for AcceptAnyCertificate {
    fn verify_server_cert(
        &self,
        _: &CertificateDer,
        _: &[CertificateDer],
        _: &ServerName,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        _: &[u8],
        _: &CertificateDer,
        _: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        Ok(HandshakeSignatureValid::assertion())
    }

    fn verify_tls13_signature(
        &self,
        _: &[u8],
        _: &CertificateDer,
        _: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        Ok(HandshakeSignatureValid::assertion())
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        default_provider().signature_verification_algorithms.supported_schemes()
    }
}

/// Runs a future to its end. A DNS look-up that hangs cannot be cancelled, so it is left behind.
pub fn block_on<T>(work: impl Future<Output = T>) -> Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let result = runtime.block_on(work);
    runtime.shutdown_background();
    Ok(result)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_are_read_as_people_write_them() {
        for (text, endpoint) in
            [("a.example", "a.example:443"), ("http://u:p@[::1]:81/x", "[::1]:81")]
        {
            assert_eq!(Url::parse(text, "https").unwrap().endpoint(), endpoint);
        }
        for text in ["", "ftp://a", "a:99999", "a b", ":80"] {
            assert!(Url::parse(text, "https").is_err(), "{text}");
        }
    }
}
