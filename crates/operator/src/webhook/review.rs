//! Reading and answering AdmissionReviews. If a handler fails or is late, the object is admitted
//! with a warning.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, anyhow};
use axum::Router;
use axum::body::{Body, to_bytes};
use axum::http::{StatusCode, header};
use axum::routing::post;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use kube::Client;
use poolkeeper_cluster::status::clipped;
use poolkeeper_cluster::webhook::OVERRIDE;
use poolkeeper_source::printable::safe;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::registry::Registry;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::Semaphore;
use tokio::time::timeout;

/// A review holds an object twice, and the API server takes none over 3 MiB.
const MAX_BODY_BYTES: usize = 7 << 20;
const REVIEWS_AT_ONCE: usize = 8;
/// This is within the 10 s that the API server waits, so that the user sees the warning.
const REVIEW_TIMEOUT: Duration = Duration::from_secs(8);
const MAX_WARNINGS: usize = 8;

#[derive(Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Request {
    pub uid: String,
    pub name: String,
    pub namespace: String,
    pub object: Value,
    /// The old object is null unless the request is an update.
    pub old_object: Value,
}

impl Request {
    /// Whether the update leaves the spec alone, as when a controller writes a finalizer.
    pub fn keeps_spec(&self) -> bool {
        self.old_object.is_object() && self.old_object["spec"] == self.object["spec"]
    }
}

/// The default admits the object as it is.
#[derive(Debug, Default, PartialEq)]
pub struct Verdict {
    pub refusal: Option<String>,
    pub warnings: Vec<String>,
    /// JSON Patch operations, for a mutating route.
    pub patch: Vec<Value>,
}

impl Verdict {
    pub fn refuse(reason: impl Into<String>) -> Verdict {
        Verdict { refusal: Some(reason.into()), ..Verdict::default() }
    }

    pub fn warn(warnings: impl IntoIterator<Item = String>) -> Verdict {
        Verdict { warnings: warnings.into_iter().collect(), ..Verdict::default() }
    }

    /// Turns a refusal into a warning, if the object's annotation asks for that.
    pub fn unless_overridden(mut self, request: &Request) -> Verdict {
        let reason = request.object["metadata"]["annotations"][OVERRIDE].as_str();
        match (self.refusal.take(), reason.filter(|reason| !reason.is_empty())) {
            (Some(refusal), Some(_)) => self
                .warnings
                .insert(0, format!("admitted only because of the override annotation: {refusal}")),
            (Some(refusal), None) => {
                let way = format!("To apply it anyway, add the annotation {OVERRIDE}=REASON");
                self.refusal = Some(format!("{refusal}. {way}"));
            }
            (None, _) => {}
        }
        self
    }

    fn answer(&self, uid: &str) -> String {
        let warnings = self.warnings.iter().take(MAX_WARNINGS);
        let warnings = warnings.map(|warning| clipped(&safe(&format!("poolkeeper: {warning}"))));
        let mut response = json!({"uid": uid, "allowed": self.refusal.is_none(), "warnings": Value::from_iter(warnings)});
        if let Some(reason) = &self.refusal {
            response["status"] = json!({"code": 403, "message": safe(reason)});
        } else if !self.patch.is_empty() {
            response["patchType"] = json!("JSONPatch");
            response["patch"] = json!(STANDARD.encode(json!(self.patch).to_string()));
        }
        json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response})
            .to_string()
    }
}

pub struct Routes {
    router: Router,
    client: Client,
    permits: Arc<Semaphore>,
    reviews: Family<[(&'static str, &'static str); 2], Counter>,
}

impl Routes {
    pub fn new(client: Client, registry: &mut Registry) -> Routes {
        let reviews = Family::default();
        registry.register(
            "reviews",
            "The number of admission reviews, by route and outcome",
            reviews.clone(),
        );
        let permits = Arc::new(Semaphore::new(REVIEWS_AT_ONCE));
        Routes { router: Router::new(), client, permits, reviews }
    }

    pub fn add<F>(mut self, path: &'static str, handler: fn(Client, Request) -> F) -> Routes
    where
        F: Future<Output = Result<Verdict>> + Send + 'static,
    {
        let (client, permits, reviews) =
            (self.client.clone(), self.permits.clone(), self.reviews.clone());
        let serve = move |body: Body| async move {
            let _permit = timeout(REVIEW_TIMEOUT, permits.acquire()).await.map_err(|_| BUSY)?;
            let request = timeout(REVIEW_TIMEOUT, read(body)).await.map_err(|_| BUSY)??;
            let (uid, name) = (request.uid.clone(), request.name.clone());
            let judged = timeout(REVIEW_TIMEOUT, handler(client, request)).await;
            let (outcome, verdict) = settle(judged.unwrap_or(Err(anyhow!("the check timed out"))));
            reviews.get_or_create(&[("route", path), ("outcome", outcome)]).inc();
            if outcome != "admitted" && path != "/probe" {
                let reason = verdict.refusal.as_ref().or(verdict.warnings.first());
                tracing::info!(path, name, outcome, reason);
            }
            let answer = ([(header::CONTENT_TYPE, "application/json")], verdict.answer(&uid));
            Ok::<_, StatusCode>(answer)
        };
        self.router = self.router.route(path, post(serve));
        self
    }

    pub fn finish(self) -> Router {
        self.router
    }
}

const BUSY: StatusCode = StatusCode::SERVICE_UNAVAILABLE;

async fn read(body: Body) -> Result<Request, StatusCode> {
    #[derive(Deserialize)]
    struct Review {
        request: Request,
    }
    let bytes = to_bytes(body, MAX_BODY_BYTES).await.map_err(|_| StatusCode::PAYLOAD_TOO_LARGE)?;
    let review: Review = serde_json::from_slice(&bytes).map_err(|_| StatusCode::BAD_REQUEST)?;
    Ok(review.request)
}

fn settle(judged: Result<Verdict>) -> (&'static str, Verdict) {
    match judged {
        Ok(verdict) if verdict.refusal.is_some() => ("refused", verdict),
        Ok(verdict) if verdict.warnings.is_empty() => ("admitted", verdict),
        Ok(verdict) => ("warned", verdict),
        Err(error) => {
            ("unchecked", Verdict::warn([format!("this object was not checked: {error:#}")]))
        }
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    #[test]
    fn a_body_must_be_a_review_of_bounded_size() {
        let read =
            |text: String| read(text.into()).now_or_never().unwrap().map(|request| request.uid);
        let review = r#"{"request": {"uid": "u"}}"#.to_owned();
        assert_eq!(read(review.clone()), Ok("u".to_owned()));
        assert_eq!(read("{}".to_owned()), Err(StatusCode::BAD_REQUEST));
        assert_eq!(read(review + &" ".repeat(MAX_BODY_BYTES)), Err(StatusCode::PAYLOAD_TOO_LARGE));
    }

    #[test]
    fn a_handler_that_fails_admits_and_says_so() {
        let answer = settle(Err(anyhow!("no answer"))).1.answer("u");
        let response = &serde_json::from_str::<Value>(&answer).unwrap()["response"];
        assert_eq!(response["allowed"], true);
        assert_eq!(response["warnings"][0], "poolkeeper: this object was not checked: no answer");
    }
}
