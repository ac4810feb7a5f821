//! Whether an operator is running, as its Lease shows.

use std::time::Duration;

use anyhow::{Context, Result};
use jiff::fmt::rfc2822::DateTimeParser;
use jiff::{SignedDuration, Timestamp};
use k8s_openapi::api::coordination::v1::Lease;
use kube::api::{GetParams, ListParams};
use kube::core::Request;
use kube::{Api, Client, ResourceExt};

use crate::api::call;
use crate::install::{DEFAULT_NAMESPACE, OPERATOR};

/// A Lease is free for a moment while one replica takes over from another.
const ATTEMPTS: u32 = 5;
const POLL_INTERVAL: Duration = Duration::from_secs(1);

#[derive(Debug, Clone, PartialEq)]
pub struct Leader {
    pub is_alive: bool,
    pub namespace: String,
    pub renewed: Option<Timestamp>,
}

impl Leader {
    pub async fn find(client: &Client) -> Result<Leader> {
        let mut leader = Leader::read(client).await?;
        for _ in 1..ATTEMPTS {
            if !leader.is_alive {
                tokio::time::sleep(POLL_INTERVAL).await;
                leader = Leader::read(client).await?;
            }
        }
        Ok(leader)
    }

    async fn read(client: &Client) -> Result<Leader> {
        let named = ListParams::default().fields(&format!("metadata.name={OPERATOR}"));
        let now = server_time(client).await?;
        let leases = call(Api::<Lease>::all(client.clone()).list(&named)).await;
        Ok(Leader::of(&leases.context("cannot tell whether the operator is running")?.items, now))
    }

    fn of(leases: &[Lease], now: Timestamp) -> Leader {
        let leaders = leases.iter().map(|lease| {
            let spec = lease.spec.clone().unwrap_or_default();
            let renewed = spec.renew_time.map(|time| time.0);
            let life = SignedDuration::from_secs(spec.lease_duration_seconds.unwrap_or(0).into());
            let is_alive = spec.holder_identity.is_some_and(|holder| !holder.is_empty())
                && renewed.is_some_and(|renewed| now.duration_since(renewed) <= life);
            Leader { is_alive, namespace: lease.namespace().unwrap_or_default(), renewed }
        });
        leaders.max_by_key(|leader| (leader.is_alive, leader.renewed)).unwrap_or(Leader {
            is_alive: false,
            namespace: DEFAULT_NAMESPACE.to_owned(),
            renewed: None,
        })
    }
}

/// The clock of the machine that asks may be wrong by more than a Lease lasts.
async fn server_time(client: &Client) -> Result<Timestamp> {
    let request = Request::new("/apis").get("coordination.k8s.io", &GetParams::default())?;
    let answer = call(client.send(request.map(Into::into))).await?;
    let date =
        answer.headers().get("date").context("the API server's response has no Date header")?;
    Ok(DateTimeParser::new().parse_timestamp(date.as_bytes())?)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_a_held_lease_that_has_not_run_out_shows_an_operator() {
        let is_alive = |holder: &str, now: &str| {
            let spec = json!({"holderIdentity": holder, "leaseDurationSeconds": 15,
                              "renewTime": "2026-01-01T00:00:00.000000Z"});
            let lease = serde_json::from_value(json!({"metadata": {}, "spec": spec})).unwrap();
            Leader::of(&[lease], now.parse().unwrap()).is_alive
        };
        assert!(is_alive("a", "2026-01-01T00:00:15Z"));
        assert!(!is_alive("a", "2026-01-01T00:00:16Z"));
        assert!(!is_alive("", "2026-01-01T00:00:01Z"));
        assert!(!Leader::of(&[], Timestamp::UNIX_EPOCH).is_alive);
    }
}
