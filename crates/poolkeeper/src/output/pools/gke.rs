//! What `pools` says of a pool on GKE.

use poolkeeper_model::Scope;
use poolkeeper_model::gke::{self, Credentials, Metadata, Pull, SizeSettings};
use poolkeeper_model::k8s::Workload;
use poolkeeper_model::pools::{AddressBudget, Pool, PoolKind};

use super::rows::{Rows, Source, UNKNOWN};

pub(super) const COLUMNS: &[&str] =
    &["account", "scopes", "machine", "image", "sandbox", "nodes", "room"];

pub(super) fn kind_name(kind: PoolKind) -> &'static str {
    match kind {
        PoolKind::Declared | PoolKind::Temporary => "hand-made",
        PoolKind::AutoProvisioned => "auto-provisioned",
        PoolKind::Provisioned => "provisioned",
        PoolKind::FullyManaged => "autopilot",
    }
}

pub(super) fn add_settings(
    rows: &mut Rows,
    pool: &Pool,
    gke: &gke::Pool,
    budgets: &[AddressBudget],
) {
    rows.add_with("account", &gke.account, |account| vec![account.email.clone()]);
    rows.shorten(|emails| brief_account(&emails[0]));
    rows.add_with("scopes", &gke.scopes, |scopes| {
        scopes.iter().map(|scope| scope.name().to_owned()).collect()
    });
    rows.shorten(|_| brief_scopes(gke.scopes.value().map_or(&[], Vec::as_slice)));
    rows.add_with("machine", &gke.machine, |machine| vec![machine.0.clone()]);
    rows.add("image", &gke.image);
    rows.add("disk_type", &gke.disk_type);
    rows.add("disk_gb", &gke.disk_gb);
    rows.add_with("sandbox", &gke.sandbox, |&is_on| {
        vec![if is_on { "gvisor" } else { "no" }.into()]
    });
    rows.add_with("metadata_server", &gke.metadata_server, |&mode| {
        vec![if mode == Metadata::Gke { "GKE_METADATA" } else { "GCE_METADATA" }.into()]
    });
    rows.add("private_nodes", &gke.has_private_nodes);
    rows.add("version", &pool.version);
    rows.add_labels_and_taints(pool);
    add_sizes(rows, pool, &gke.size);
    rows.add("max_pods", &pool.max_pods);
    rows.add_room(pool, budgets);
}

fn add_sizes(rows: &mut Rows, pool: &Pool, size: &SizeSettings) {
    rows.add("zones", &size.zones);
    let bounds = size.autoscaling.value().into_iter().flat_map(|bounds| {
        [
            ("min_node_count", &bounds.min),
            ("max_node_count", &bounds.max),
            ("total_min_node_count", &bounds.total_min),
            ("total_max_node_count", &bounds.total_max),
        ]
    });
    let counts = [("node_count", &size.count), ("initial_node_count", &size.initial_count)];
    for (name, count) in counts.into_iter().chain(bounds).filter(|(_, count)| !count.is_omitted()) {
        rows.add(name, count);
    }

    let has_totals = size
        .autoscaling
        .value()
        .is_some_and(|bounds| !bounds.total_min.is_omitted() || !bounds.total_max.is_omitted());
    let (min, max) = (pool.size.min.total, pool.size.max.total);
    let range = if min == max { min.to_string() } else { format!("{min}-{max}") };
    let derived =
        |value: &str, how: &str| (vec![value.to_owned()], Source::Derived(how.to_owned()));
    let (values, source) = if pool.kind.is_automatic() || pool.kind == PoolKind::Provisioned {
        derived("as needed", "GKE sizes this pool to fit the pending pods")
    } else if size.zones.is_unknown() && size.has_known_counts() && !has_totals {
        derived(
            &format!("{range} per zone"),
            "node count in each zone; the number of zones is unknown",
        )
    } else if !pool.size.is_known {
        (Vec::new(), Source::Unknown(None))
    } else if min == max {
        derived(&range, "node count, summed over all zones")
    } else {
        derived(&range, "initial and maximum node count, summed over all zones")
    };
    rows.push("nodes", values, source, pool.size.settings.iter().copied());
}

/// The part before the `@`, with a `?` for each piece that is unknown.
fn brief_account(email: &str) -> String {
    let mut pieces = email.split("${");
    let start = pieces.next().unwrap_or_default().to_owned();
    let short = pieces.fold(start, |short, piece| {
        short + UNKNOWN + piece.split_once('}').map_or("", |(_, rest)| rest)
    });
    short.split('@').next().unwrap_or_default().to_owned()
}

/// Names the scope that allows pulls, since that one matters most.
fn brief_scopes(scopes: &[Scope]) -> String {
    match (scopes.iter().find(|scope| scope.allows_pulls()), scopes.len()) {
        _ if scopes == Scope::gke_default() => "gke-default".to_owned(),
        (Some(scope), 1) => scope.name().to_owned(),
        (Some(scope), count) => format!("{} +{}", scope.name(), count - 1),
        (None, count) => format!("{count}, none allows pulls"),
    }
}

/// Says whether a workload can pull its images on a pool, and whether it gets its credentials.
pub(super) fn access(
    workload: &Workload,
    cluster: &gke::Cluster,
    pool: &gke::Pool,
) -> (&'static str, &'static str) {
    let pulls = workload.images.iter().map(|image| cluster.pull(workload, image, pool));
    let pull = match pulls.max().unwrap_or(Pull::Unknown) {
        Pull::Works => "yes",
        Pull::Unknown => "unknown",
        Pull::NoScopeIfPrivate => "only if public: no scope",
        Pull::NoRole => "no: no role",
        Pull::NoScope => "no: no scope",
        Pull::NoRoute => "no: no NAT",
    };
    let credentials = match cluster.credentials(workload, pool) {
        Credentials::NotAsked => "none asked for",
        Credentials::Own => "yes",
        Credentials::Unknown => "unknown",
        Credentials::Blocked => "no: network policy",
        Credentials::NoMetadataServer => "no: gets the node's",
        Credentials::HostNetwork => "no: host network",
    };
    (pull, credentials)
}
