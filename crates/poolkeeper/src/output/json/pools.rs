use poolkeeper_check::Reading;
use poolkeeper_source::printable::safe;
use serde_json::{Value, json};

use super::{SCHEMA, document, outer_location, path, unread};
use crate::output::pools::rows::{Row, Source};
use crate::output::pools::view::{ClusterView, PoolView, WorkloadView};

pub fn report(clusters: &[ClusterView], reading: &Reading) -> String {
    let cluster = |cluster: &ClusterView| {
        json!({
            "name": cluster.name.as_deref().map(safe),
            "location": cluster.location.as_deref().map(safe),
            "root": cluster.root.map(|root| path(&root.folder)),
            "environment": cluster.root.and_then(|root| root.environment.as_ref()).map(|own| safe(&own.name)),
            "pools": Value::from_iter(cluster.pools.iter().map(|view| pool(view, reading))),
            "workloads": Value::from_iter(cluster.workloads.iter().map(workload)),
        })
    };
    document(json!({
        "schema": SCHEMA,
        "clusters": Value::from_iter(clusters.iter().map(cluster)),
        "blind_spots": Value::from_iter(reading.blind_spots.iter().map(|spot| safe(spot))),
        "skipped": unread(&reading.skipped),
        "failed": unread(&reading.failed),
    }))
}

fn pool(pool: &PoolView, reading: &Reading) -> Value {
    let location = |span| outer_location(span, &reading.sources);
    let setting = |row: &Row| {
        let (source, by, at, from) = match &row.source {
            Source::Written { at, from } => ("written", None, Some(*at), *from),
            Source::Default(by) => ("default", Some(*by), None, None),
            Source::Derived(how) => ("derived", Some(how.as_str()), None, None),
            Source::Unset => ("unset", None, None, None),
            Source::Unknown(at) => ("unknown", None, *at, None),
        };
        json!({
            "name": row.name,
            "values": Value::from_iter(row.values.iter().map(|value| safe(value))),
            "source": source,
            "detail": by,
            "location": at.map(location),
            "origin": from.map(location),
        })
    };
    json!({
        "name": pool.short_name.as_deref().map(safe),
        "address": safe(&pool.name),
        "kind": pool.kind,
        "location": location(pool.span),
        "settings": Value::from_iter(pool.rows.iter().map(setting)),
    })
}

fn workload(workload: &WorkloadView) -> Value {
    let candidates = workload.candidates.iter().map(|candidate| {
        json!({"pool": safe(&candidate.pool), "certain": candidate.is_certain, "pull": candidate.pull, "credentials": candidate.credentials})
    });
    json!({"name": safe(&workload.name), "lands_on": Value::from_iter(candidates)})
}
