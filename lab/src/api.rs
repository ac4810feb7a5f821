//! Requests to the API server that start no program, and so are cheap enough for polling.
//!
//! They go through `kubectl proxy` on the control plane, which keeps one TLS connection open.

use std::io::{Read, Write};
use std::os::unix::net::UnixStream;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::Lab;

/// `api-proxy.service` listens here.
const SOCKET: &str = "/run/api-proxy.sock";
const RESPONSE_TIMEOUT: Duration = Duration::from_secs(30);

impl Lab {
    /// Gets an object by its API path, as the cluster's administrator.
    pub fn fetch(&self, path: &str) -> Result<Value> {
        Ok(serde_json::from_str(&self.request("GET", path, "")?)?)
    }

    /// Gets the items of a list by its API path.
    pub fn fetch_items(&self, path: &str) -> Result<Vec<Value>> {
        serde_json::from_value(self.fetch(path)?["items"].take())
            .with_context(|| format!("{path} is not a list"))
    }

    /// Changes an object with a JSON merge patch.
    pub fn patch(&self, path: &str, patch: &Value) -> Result<()> {
        self.request("PATCH", path, &patch.to_string()).map(drop)
    }

    pub(crate) fn request(&self, method: &str, path: &str, patch: &str) -> Result<String> {
        let mut stream = UnixStream::connect(self.control_plane().path_from_machine(SOCKET)?)?;
        stream.set_read_timeout(Some(RESPONSE_TIMEOUT))?;
        // In HTTP/1.0 a response has no chunks, and ends when the connection closes.
        let request = format!(
            "{method} {path} HTTP/1.0\r\nHost: localhost\r\n\
             Content-Type: application/merge-patch+json\r\nContent-Length: {}\r\n\r\n{patch}",
            patch.len()
        );
        stream.write_all(request.as_bytes())?;
        let mut response = String::new();
        stream.read_to_string(&mut response)?;
        let (head, body) = response.split_once("\r\n\r\n").context("the proxy gave no response")?;
        let status = head.lines().next().unwrap_or_default();
        ensure!(status.ends_with("200 OK"), "{method} {path} gave {status}: {body}");
        Ok(body.to_owned())
    }
}
