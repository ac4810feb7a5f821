//! HTTPS, with a certificate that can change while it serves.

use std::net::SocketAddr;
use std::sync::{Arc, PoisonError, RwLock};
use std::time::Duration;

use anyhow::{Context, Result};
use axum::Router;
use axum::serve::Listener;
use poolkeeper_cluster::service;
use rustls::ServerConfig;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::server::TlsStream;

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(5);
const HANDSHAKES_AT_ONCE: usize = 256;

/// The certificate that new connections get.
#[derive(Clone, Default)]
pub struct Identity(Arc<RwLock<Option<TlsAcceptor>>>);

impl Identity {
    /// Both arguments are PEM. If they do not match, the last good certificate stays.
    pub fn set(&self, chain: &[u8], key: &[u8]) -> Result<()> {
        let chain = CertificateDer::pem_slice_iter(chain).collect::<Result<Vec<_>, _>>();
        let key =
            PrivateKeyDer::from_pem_slice(key).ok().context("tls.key contains no private key")?;
        #[allow(deprecated, reason = "the binary has one provider, and kube uses this one")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let config = ServerConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()?
            .with_no_client_auth()
            .with_single_cert(chain.ok().context("tls.crt contains no certificate")?, key)?;
        *self.0.write().unwrap_or_else(PoisonError::into_inner) = Some(Arc::new(config).into());
        Ok(())
    }

    pub fn is_set(&self) -> bool {
        self.get().is_some()
    }

    fn get(&self) -> Option<TlsAcceptor> {
        self.0.read().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

pub async fn serve(address: SocketAddr, identity: &Identity, routes: Router) -> Result<()> {
    let tcp = service::listen(address).await?;
    let listener = TlsListener { tcp, identity: identity.clone(), handshakes: JoinSet::new() };
    tracing::info!(%address, "started");
    Ok(axum::serve(listener, routes).await?)
}

/// Handshakes run side by side, so that a caller that stalls holds up no other.
struct TlsListener {
    tcp: TcpListener,
    identity: Identity,
    handshakes: JoinSet<Option<(TlsStream<TcpStream>, SocketAddr)>>,
}

impl Listener for TlsListener {
    type Io = TlsStream<TcpStream>;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (Self::Io, SocketAddr) {
        loop {
            let has_room = self.handshakes.len() < HANDSHAKES_AT_ONCE;
            tokio::select! {
                (stream, peer) = Listener::accept(&mut self.tcp), if has_room => {
                    let acceptor = self.identity.get();
                    self.handshakes.spawn(async move {
                        stream.set_nodelay(true).ok()?;
                        let handshake = acceptor?.accept(stream);
                        let stream = tokio::time::timeout(HANDSHAKE_TIMEOUT, handshake).await;
                        Some((stream.ok()?.ok()?, peer))
                    });
                }
                Some(done) = self.handshakes.join_next() => {
                    if let Ok(Some(connection)) = done {
                        return connection;
                    }
                }
            }
        }
    }

    fn local_addr(&self) -> std::io::Result<SocketAddr> {
        self.tcp.local_addr()
    }
}
