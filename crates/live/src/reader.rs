//! Reads from the API server in pages, obeys its throttling, and records what cannot be read.

use std::fmt;
use std::time::Duration;

use http::{Request, StatusCode, header};
use http_body_util::BodyExt;
use kube::Client;
use kube::client::Body;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use poolkeeper_cluster::api::REQUEST_TIMEOUT;
use poolkeeper_cluster::status::clipped;
use serde_json::Value;
use tokio::time::{sleep, timeout};

use crate::json::LenientJson;

pub(crate) const REQUESTS_AT_ONCE: usize = 8;
const PAGE: usize = 500;
/// The most objects that one list may have.
const MAX_OBJECTS: usize = 200_000;
const MAX_ANSWER_BYTES: usize = 128 << 20;
const TRIES: u32 = 6;
const LONGEST_PAUSE_SECONDS: u64 = 60;

#[derive(Debug, Clone, PartialEq)]
pub enum Unreadable {
    Absent,
    Forbidden,
    Failed(String),
}

impl fmt::Display for Unreadable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Unreadable::Absent => "not found in this cluster",
            Unreadable::Forbidden => "forbidden for this user or service account",
            Unreadable::Failed(reason) => reason,
        })
    }
}

impl std::error::Error for Unreadable {}

/// Makes only GET requests.
#[derive(Clone)]
pub struct Reader(pub Client);

impl Reader {
    pub async fn bytes(&self, path: &str) -> Result<Vec<u8>, Unreadable> {
        let mut tries = 0;
        loop {
            tries += 1;
            let answer = timeout(REQUEST_TIMEOUT, self.request(path)).await;
            let answer = answer.map_err(|_| Unreadable::Failed("no answer".to_owned()))?;
            let (status, pause, body) =
                answer.map_err(|error| Unreadable::Failed(clipped(&format!("{error:#}"))))?;
            match status {
                _ if status.is_success() => return Ok(body),
                StatusCode::NOT_FOUND | StatusCode::MOVED_PERMANENTLY => {
                    return Err(Unreadable::Absent);
                }
                StatusCode::FORBIDDEN => return Err(Unreadable::Forbidden),
                StatusCode::TOO_MANY_REQUESTS
                    if tries < TRIES
                        && pause.is_none_or(|seconds| seconds <= LONGEST_PAUSE_SECONDS) =>
                {
                    sleep(Duration::from_secs(pause.unwrap_or(tries.into()))).await;
                }
                _ => {
                    let refusal: Value = serde_json::from_slice(&body).unwrap_or_default();
                    let reason =
                        refusal["message"].non_empty().unwrap_or_else(|| status.to_string());
                    return Err(Unreadable::Failed(clipped(&reason)));
                }
            }
        }
    }

    /// Makes one request. Returns the status, the seconds of `Retry-After` and the body.
    async fn request(&self, path: &str) -> anyhow::Result<(StatusCode, Option<u64>, Vec<u8>)> {
        let sent = self.0.send(Request::get(path).body(Body::empty())?).await;
        let (head, mut body) = match sent {
            Err(kube::Error::Service(error)) => {
                return Err(anyhow::anyhow!(error).context("cannot reach the API server"));
            }
            sent => sent?.into_parts(),
        };
        let pause = head
            .headers
            .get(header::RETRY_AFTER)
            .and_then(|header| header.to_str().ok()?.parse().ok());
        let mut bytes = Vec::new();
        while let Some(frame) = body.frame().await {
            bytes.extend_from_slice(&frame?.into_data().unwrap_or_default());
            let most = MAX_ANSWER_BYTES >> 20;
            anyhow::ensure!(bytes.len() <= MAX_ANSWER_BYTES, "the answer is over {most} MiB");
        }
        Ok((head.status, pause, bytes))
    }

    pub async fn object(&self, path: &str) -> Result<Value, Unreadable> {
        serde_json::from_slice(&self.bytes(path).await?)
            .map_err(|error| Unreadable::Failed(format!("the answer is not JSON: {error}")))
    }

    /// What `keep` makes of each object. Only one page of whole objects is held at a time.
    pub async fn list<T>(
        &self,
        path: &str,
        keep: impl Fn(Value) -> Option<T>,
    ) -> Result<Vec<T>, Unreadable> {
        let separator = if path.contains('?') { '&' } else { '?' };
        let (mut kept, mut rest) = (Vec::new(), String::new());
        for _ in 0..MAX_OBJECTS / PAGE {
            let mut page = self.object(&format!("{path}{separator}limit={PAGE}{rest}")).await?;
            match page.get_mut("items").map(Value::take) {
                Some(Value::Array(items)) => kept.extend(items.into_iter().filter_map(&keep)),
                Some(Value::Null) => {}
                _ => return Err(Unreadable::Failed("the answer is not a list".to_owned())),
            }
            let Some(token) = page["metadata"]["continue"].non_empty() else { return Ok(kept) };
            rest = format!("&continue={}", utf8_percent_encode(&token, NON_ALPHANUMERIC));
        }
        Err(Unreadable::Failed(format!("the list has more than {MAX_OBJECTS} objects")))
    }

    /// Lists the first of these paths that the API server serves.
    pub async fn list_any<T>(
        &self,
        paths: &[&str],
        keep: impl Fn(Value) -> Option<T>,
    ) -> Result<Vec<T>, Unreadable> {
        for path in paths {
            match self.list(path, &keep).await {
                Err(Unreadable::Absent) => {}
                listed => return listed,
            }
        }
        Err(Unreadable::Absent)
    }
}

/// What could not be read, each by the name that a user knows it by.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct BlindSpots(pub Vec<(String, Unreadable)>);

impl BlindSpots {
    pub fn or_record<T: Default>(&mut self, what: &str, read: Result<T, Unreadable>) -> T {
        read.map_err(|why| self.0.push((what.to_owned(), why))).unwrap_or_default()
    }

    /// One sentence for each reason.
    pub fn sentences(&self) -> Vec<String> {
        let mut reasons: Vec<(&Unreadable, Vec<&str>)> = Vec::new();
        for (what, why) in &self.0 {
            match reasons.iter_mut().find(|(reason, _)| *reason == why) {
                Some((_, all)) if all.contains(&what.as_str()) => {}
                Some((_, all)) => all.push(what),
                None => reasons.push((why, vec![what])),
            }
        }
        reasons.into_iter().map(|(why, all)| format!("{}: {why}", all.join(", "))).collect()
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;
    use std::sync::atomic::{AtomicU32, Ordering};

    use axum::Router;
    use axum::http::Uri;
    use axum::response::IntoResponse;
    use serde_json::json;

    use super::*;

    #[tokio::test]
    async fn pages_are_followed_through_throttling_and_refusals_are_told_apart() {
        let requests = Arc::new(AtomicU32::new(0));
        let counted = requests.clone();
        let answer = move |uri: Uri| async move {
            let is_throttled = counted.fetch_add(1, Ordering::Relaxed) == 1;
            let page = |items, rest| json!({"items": items, "metadata": {"continue": rest}});
            match uri.to_string().as_str() {
                _ if is_throttled => {
                    (StatusCode::TOO_MANY_REQUESTS, [("retry-after", "0")]).into_response()
                }
                "/a?limit=500" => page(json!([1, 2]), "x=").to_string().into_response(),
                "/a?limit=500&continue=x%3D" => page(json!([3]), "").to_string().into_response(),
                "/closed?limit=500" => StatusCode::FORBIDDEN.into_response(),
                "/odd?limit=500" => "{}".into_response(),
                _ => StatusCode::NOT_FOUND.into_response(),
            }
        };
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        tokio::spawn(axum::serve(listener, Router::new().fallback(answer)).into_future());
        let config = kube::Config::new(url.parse().unwrap());
        let reader = Reader(poolkeeper_cluster::api::client(config).unwrap());
        let list = async |paths: &[&str]| reader.list_any(paths, |number| number.as_u64()).await;

        assert_eq!(list(&["/a"]).await, Ok(vec![1, 2, 3]));
        assert_eq!(requests.load(Ordering::Relaxed), 3);
        assert_eq!(list(&["/gone", "/closed", "/a"]).await, Err(Unreadable::Forbidden));
        assert_eq!(list(&["/gone"]).await, Err(Unreadable::Absent));
        assert!(matches!(list(&["/odd"]).await, Err(Unreadable::Failed(_))));
    }
}
