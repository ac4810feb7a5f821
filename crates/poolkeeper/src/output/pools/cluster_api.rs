//! What `pools` says of a pool on Cluster API.

use poolkeeper_model::Setting;
use poolkeeper_model::cluster_api;
use poolkeeper_model::k8s::Workload;
use poolkeeper_model::pools::{AddressBudget, Cluster, Pool};

use super::rows::{Rows, Source, UNKNOWN};

pub(super) const COLUMNS: &[&str] =
    &["version", "control_plane", "machine", "image", "spot", "nodes"];

pub(super) fn kind_name(_: &Pool, details: &cluster_api::Pool) -> &'static str {
    details.kind.name()
}

pub(super) fn add_settings(
    rows: &mut Rows,
    pool: &Pool,
    details: &cluster_api::Pool,
    _: &[AddressBudget],
) {
    rows.add("version", &details.version);
    rows.add("control_plane", &details.control_plane_version);
    let references =
        [("bootstrap", &details.bootstrap), ("infrastructure", &details.infrastructure)];
    for (name, reference) in references {
        let shown =
            reference.as_ref().map(|own| own.name.with(format!("{} {}", own.kind, own.name.value)));
        rows.add(name, &shown.map_or(Setting::Unknown(None), Setting::Given));
    }
    let machine = &details.machine;
    rows.add("machine", &machine.size);
    rows.add("image", &machine.image);
    rows.add("identity", &machine.identity);
    rows.add("subnet", &machine.subnet);
    rows.add_with("spot", &machine.is_spot, |&is_spot| {
        vec![if is_spot { "yes" } else { "no" }.into()]
    });
    rows.add_with("labels", &details.labels, |labels| {
        let pairs = labels.iter().map(|(key, label)| (key, label.value.as_deref()));
        pairs.map(|(key, value)| format!("{key}={}", value.unwrap_or(UNKNOWN))).collect()
    });
    rows.add_with("taints", &pool.taints, |taints| {
        taints.iter().map(ToString::to_string).collect()
    });
    rows.add("replicas", &details.replicas);
    rows.add("min_size", &details.min_size);
    rows.add("max_size", &details.max_size);
    let (min, max) = (pool.size.min.total, pool.size.max.total);
    let (values, source) = match pool.size.is_known {
        true if min == max => (vec![min.to_string()], Source::Derived("a fixed node count".into())),
        true => (
            vec![format!("{min}-{max}")],
            Source::Derived("the autoscaler's minimum and maximum size".into()),
        ),
        false => (Vec::new(), Source::Unknown(None)),
    };
    rows.push("nodes", values, source, pool.size.settings.iter().copied());
}

/// Pulls and credentials depend on the infrastructure provider, whose identities are not read.
pub(super) fn access(
    _: &Workload,
    _: &Cluster,
    _: &cluster_api::Pool,
) -> (&'static str, &'static str) {
    ("unknown", "unknown")
}
