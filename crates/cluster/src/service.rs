//! What the operator and the agent share as long-running programs: logs, probes, metrics, signals.

use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicI64, Ordering};

use anyhow::{Context, Result};
use axum::Router;
use axum::http::{StatusCode, header};
use axum::routing::get;
use jiff::Timestamp;
use prometheus_client::encoding::text::encode;
use prometheus_client::registry::Registry;
use tokio::net::TcpListener;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

/// A main loop that has made no progress for this long is stuck.
const STUCK_AFTER_SECONDS: i64 = 600;
const METRICS_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

/// Logs JSON lines to standard error. Libraries may only warn, as they would log credentials.
pub fn log_as_json(is_verbose: bool) {
    let own = if is_verbose { Level::DEBUG } else { Level::INFO };
    let filter = Targets::new().with_default(Level::WARN).with_target("poolkeeper", own);
    let format = tracing_subscriber::fmt::layer().json().flatten_event(true);
    tracing_subscriber::registry().with(format.with_writer(std::io::stderr)).with(filter).init();
}

#[derive(Debug, Default)]
pub struct Heartbeat {
    is_ready: AtomicBool,
    last_beat: AtomicI64,
}

impl Heartbeat {
    pub fn beat(&self, is_ready: bool) {
        self.is_ready.store(is_ready, Ordering::Relaxed);
        self.last_beat.store(Timestamp::now().as_second(), Ordering::Relaxed);
    }

    fn is_alive(&self) -> bool {
        Timestamp::now().as_second() - self.last_beat.load(Ordering::Relaxed) < STUCK_AFTER_SECONDS
    }
}

/// Serves /healthz, /readyz and /metrics in the background.
pub async fn serve(address: SocketAddr, metrics: Registry) -> Result<Arc<Heartbeat>> {
    let heartbeat = Arc::new(Heartbeat::default());
    heartbeat.beat(false);
    let probe = |test: fn(&Heartbeat) -> bool| {
        let heartbeat = heartbeat.clone();
        get(move || async move {
            if test(&heartbeat) { StatusCode::OK } else { StatusCode::SERVICE_UNAVAILABLE }
        })
    };
    let metrics = Arc::new(metrics);
    let report = move || async move {
        let mut text = String::new();
        encode(&mut text, &metrics).map_err(|_| StatusCode::INTERNAL_SERVER_ERROR)?;
        Ok::<_, StatusCode>(([(header::CONTENT_TYPE, METRICS_TYPE)], text))
    };
    let routes = Router::new()
        .route("/healthz", probe(Heartbeat::is_alive))
        .route("/readyz", probe(|heartbeat| heartbeat.is_ready.load(Ordering::Relaxed)))
        .route("/metrics", get(report));
    tokio::spawn(axum::serve(listen(address).await?, routes).into_future());
    Ok(heartbeat)
}

pub async fn listen(address: SocketAddr) -> Result<TcpListener> {
    let listener = match TcpListener::bind(address).await {
        // A host may have no IPv6.
        Err(_) if address.ip().is_unspecified() => {
            TcpListener::bind(("0.0.0.0", address.port())).await
        }
        listener => listener,
    };
    listener.with_context(|| format!("cannot listen on {address}"))
}

/// Runs `work` until it fails, or until SIGTERM or SIGINT.
pub async fn until_stopped(work: impl Future<Output = Result<()>>) -> Result<()> {
    #[cfg(unix)]
    let mut terminate = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())?;
    #[cfg(windows)]
    let mut terminate = tokio::signal::windows::ctrl_shutdown()?;
    tokio::select! {
        // The signals are polled first, so their handlers are set before the work starts.
        biased;
        interrupted = tokio::signal::ctrl_c() => interrupted?,
        _ = terminate.recv() => {}
        result = work => return result,
    }
    tracing::info!("stopping");
    Ok(())
}
