//! What `pools` says of a pool on EKS.

use poolkeeper_model::eks::{self, IdentityGap, InstanceType, Manager, is_in_ecr};
use poolkeeper_model::k8s::{Image, LabelValues, Workload};
use poolkeeper_model::pools::{AddressBudget, Cluster, Pool};
use poolkeeper_model::{Platform, Setting};

use super::rows::{Rows, Source, UNKNOWN};

pub(super) const COLUMNS: &[&str] =
    &["kind", "machine", "image", "capacity", "nodes", "max_pods", "room"];

pub(super) fn kind_name(_: &Pool, eks: &eks::Pool) -> &'static str {
    match eks.manager {
        Manager::Managed => "managed",
        Manager::SelfManaged => "self-managed",
        Manager::Karpenter => "karpenter",
        Manager::AutoMode => "auto-mode",
    }
}

pub(super) fn add_settings(
    rows: &mut Rows,
    pool: &Pool,
    eks: &eks::Pool,
    budgets: &[AddressBudget],
) {
    let machines = || eks.machines.span().into_iter().chain(eks.images.span());
    rows.add_derived(
        "kind",
        Some(kind_name(pool, eks).to_owned()),
        "derived from how the pool is declared",
        [],
    );
    rows.add_with("machine", &eks.machines, |all| {
        all.iter().map(InstanceType::to_string).collect()
    });
    rows.shorten(first_and_count);
    rows.add_with("image", &eks.images, |all| all.iter().map(|image| image.name.clone()).collect());
    rows.shorten(first_and_count);
    let architecture = match pool.node.labels.get("kubernetes.io/arch") {
        LabelValues::OneOf(values) => Some(values.join(",")),
        _ => None,
    };
    rows.add_derived(
        "architecture",
        architecture,
        "derived from the pool's instance types or requirements",
        machines(),
    );
    let gpus = pool.node.offers_gpus.map(|has_gpus| if has_gpus { "yes" } else { "no" }.to_owned());
    rows.add_derived("gpus", gpus, "derived from the pool's instance types", machines());
    rows.add("capacity", &eks.capacity);
    rows.add("version", &pool.version);
    rows.add("role", &eks.role_name);
    rows.add("hop_limit", &eks.hop_limit);
    rows.add_labels_and_taints(pool);
    let nodes = match &eks.node_pool {
        Some(node_pool) => {
            rows.add("node_class", &node_pool.class);
            rows.add_with("node_labels", &node_pool.labels, |labels| {
                labels
                    .iter()
                    .map(|(key, label)| {
                        format!("{key}={}", label.value.as_deref().unwrap_or(UNKNOWN))
                    })
                    .collect()
            });
            Some("as needed".to_owned())
        }
        None if eks.manager == Manager::AutoMode => Some("as needed".to_owned()),
        None => {
            pool.size.is_known.then(|| format!("{}-{}", pool.size.min.total, pool.size.max.total))
        }
    };
    rows.add_derived(
        "nodes",
        nodes,
        "minimum and maximum node count, summed over all zones",
        pool.size.settings.iter().copied(),
    );
    rows.add("max_pods", &pool.max_pods);
    let names = Vec::from_iter(eks.subnets.iter().map(|subnet| subnet.name.clone()));
    let source = match eks.subnets_span {
        Some(at) if !names.is_empty() => Source::Written { at, from: None },
        at => Source::Unknown(at),
    };
    rows.push("subnets", names, source, []);
    add_room(rows, pool, eks, budgets);
}

fn add_room(rows: &mut Rows, pool: &Pool, eks: &eks::Pool, budgets: &[AddressBudget]) {
    let budget = budgets.iter().find(|budget| budget.serves(pool));
    let blocks = budget.map_or(&[][..], |budget| &budget.space.blocks);
    let places = || blocks.iter().filter_map(Setting::span);
    let ranges = Vec::from_iter(blocks.iter().filter_map(Setting::value).map(ToString::to_string));
    rows.add_derived(
        "node_range",
        budget.map(|_| ranges.join(",")),
        "the CIDRs of the pool's subnets",
        places(),
    );
    let room = eks.room.map(|room| format!("at most {room}"));
    let how = "how many more nodes, each full of pods, fit in the subnets when every pool is at \
               its minimum size";
    rows.add_derived(
        "room",
        room,
        how,
        places().chain(pool.max_pods.span()).chain(pool.size.settings.iter().copied()),
    );
}

fn first_and_count(values: &[String]) -> String {
    match values {
        [first, _, ..] => format!("{first} +{}", values.len() - 1),
        _ => values.concat(),
    }
}

/// Says whether a workload can pull its images on a pool, and whether it gets its credentials.
pub(super) fn access(
    workload: &Workload,
    cluster: &Cluster,
    pool: &eks::Pool,
) -> (&'static str, &'static str) {
    let region = cluster.location.value().map(String::as_str);
    let reads_ecr = pool.role.as_ref().and_then(|role| role.reads_ecr);
    let has_endpoints = !pool.subnets.is_empty()
        && pool
            .subnets
            .iter()
            .all(|subnet| subnet.missing_endpoints.as_ref().is_some_and(Vec::is_empty));
    let pull = |image: &Image| {
        let is_reached = if has_endpoints && is_in_ecr(image, region) {
            Some(true)
        } else {
            pool.has_internet()
        };
        let is_allowed = if is_in_ecr(image, None) { reads_ecr } else { Some(true) };
        match (is_reached.filter(|_| image.is_on_the_internet()), is_allowed) {
            (_, Some(false)) => "no: no role",
            (Some(false), _) => "no: no NAT",
            (Some(true), Some(true)) => "yes",
            _ => "unknown",
        }
    };
    // In the order of the alphabet, a refusal comes first and "yes" comes last.
    let pull = workload.images.iter().map(pull).min().unwrap_or("unknown");
    let Some((identity, eks)) = workload.identity_on(Platform::Eks).zip(cluster.eks()) else {
        return (pull, "none asked for");
    };
    let gap = eks.identity_gaps.iter().find_map(|gap| match *gap {
        IdentityGap::NoAgent(span) => (span == identity.span).then_some("no: no agent"),
        IdentityGap::NoProvider(span) => (span == identity.span).then_some("no: no OIDC provider"),
    });
    let is_distrusted = eks.wrong_trusts.iter().any(|trust| trust.account.span == identity.span);
    let credentials = match gap {
        Some(gap) => gap,
        None if is_distrusted => "no: not trusted",
        None if eks.working_identities.contains(&identity.span) => "yes",
        None => "unknown",
    };
    (pull, credentials)
}
