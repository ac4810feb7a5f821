//! Watches OpenShift's pools for bad renders. Admission cannot lock other objects, so one may
//! follow an unpause that was allowed.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::{Duration, Instant};

use anyhow::Result;
use futures::StreamExt;
use k8s_openapi::api::events::v1::Event;
use kube::api::{Patch, PatchParams, PostParams};
use kube::runtime::{WatchStreamExt, watcher};
use kube::{Api, Client};
use poolkeeper_cluster::api::{self, call};
use poolkeeper_cluster::status::clipped;
use poolkeeper_cluster::webhook::SERVICE;
use prometheus_client::metrics::gauge::Gauge;
use serde_json::{Value, json};
use tokio::time::{sleep, timeout};

use super::machine_config::{is_overridden, is_paused, judge_target};
use crate::openshift::{self, is_settled, target_of};

const POOL: &str = "MachineConfigPool";
const PAUSED_FOR: &str = "poolkeeper.dev/paused-for";
/// Every edit of a KubeletConfig leaves the target partial until the next render.
const RENDER_LAG: Duration = Duration::from_secs(60);
const POLL_INTERVAL: Duration = Duration::from_secs(30);
const DEBOUNCE: Duration = Duration::from_millis(500);

pub struct Watcher {
    client: Client,
    pauses: bool,
    bad_pools: Gauge,
    /// When each target was first seen to be bad.
    since: BTreeMap<String, Instant>,
}

impl Watcher {
    pub fn new(client: Client, pauses: bool, bad_pools: Gauge) -> Watcher {
        Watcher { client, pauses, bad_pools, since: BTreeMap::new() }
    }

    pub async fn run(mut self) {
        while openshift::all(&self.client, POOL).await.is_err_and(|error| api::is_not_found(&error))
        {
            sleep(POLL_INTERVAL).await;
        }
        let changes = watcher(openshift::api(&self.client, POOL), watcher::Config::default());
        let mut changes = changes.default_backoff().ready_chunks(1024).boxed();
        loop {
            timeout(POLL_INTERVAL, changes.next()).await.ok();
            if let Err(error) = self.check_pools().await {
                tracing::warn!("cannot check the rendered MachineConfigs: {error:#}");
            }
            sleep(DEBOUNCE).await;
        }
    }

    async fn check_pools(&mut self) -> Result<()> {
        let (mut since, mut bad_pools, mut result) = (BTreeMap::new(), 0, Ok(()));
        for pool in openshift::all(&self.client, POOL).await? {
            let is_rolling_out = !is_paused(&pool) && !is_settled(&pool);
            let Some(render) = target_of(&pool).filter(|_| is_rolling_out) else { continue };
            let verdict = judge_target(&self.client, &pool).await?;
            let Some(refusal) = verdict.refusal else { continue };
            let first = self.since.get(render).copied().unwrap_or_else(Instant::now);
            since.insert(render.to_owned(), first);
            if verdict.is_fatal || first.elapsed() >= RENDER_LAG {
                bad_pools += 1;
                result = result.and(self.act(&pool, render, &refusal).await);
            }
        }
        self.since = since;
        self.bad_pools.set(bad_pools);
        result
    }

    async fn act(&self, pool: &Value, render: &str, refusal: &str) -> Result<()> {
        let metadata = &pool["metadata"];
        let name = metadata["name"].as_str().unwrap_or_default();
        if !self.pauses || is_overridden(pool) {
            let note = format!("Pause pool {name}. {refusal}");
            return self.report(pool, "BadRender", &note).await;
        }
        // The patch fails if the pool has changed, since its target may have moved on.
        let patch = json!({"spec": {"paused": true}, "metadata":
            {"resourceVersion": metadata["resourceVersion"], "annotations": {PAUSED_FOR: render}}});
        let pools = openshift::api(&self.client, POOL);
        match call(pools.patch(name, &PatchParams::default(), &Patch::Merge(patch))).await {
            Err(error) if api::is_conflict(&error) => return Ok(()),
            patched => patched?,
        };
        self.report(pool, "PausedBadRender", &format!("Paused pool {name}. {refusal}")).await
    }

    /// The event's name is a hash of its note, so the replicas create only one event.
    async fn report(&self, pool: &Value, reason: &str, note: &str) -> Result<()> {
        let (metadata, mut hash) = (&pool["metadata"], DefaultHasher::new());
        note.hash(&mut hash);
        let event = json!({
            "metadata": {"name": format!("poolkeeper.{:x}", hash.finish())},
            "regarding": {"apiVersion": pool["apiVersion"], "kind": POOL, "name": metadata["name"], "uid": metadata["uid"]},
            "eventTime": format!("{:.6}", api::now()),
            "reportingController": "poolkeeper.dev/webhook", "reportingInstance": SERVICE,
            "type": "Warning", "action": "Watch", "reason": reason, "note": clipped(note),
        });
        let events = Api::<Event>::namespaced(self.client.clone(), "default");
        match call(events.create(&PostParams::default(), &serde_json::from_value(event)?)).await {
            Err(error) if api::is_conflict(&error) => Ok(()),
            created => created.map(|_| tracing::warn!(reason, "{note}")),
        }
    }
}
