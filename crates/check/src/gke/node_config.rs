//! The parts of `node_config` that take more than a look-up.

use poolkeeper_model::gke::Metadata;
use poolkeeper_model::k8s::Taint;
use poolkeeper_model::pools::InputKind;
use poolkeeper_model::{Entries, Setting};

use super::context::ClusterContext;
use super::profile::{GKE, SANDBOX_LABEL};
use super::spec::PoolSpec;
use crate::resources::{Field, Item};

/// The labels that a module makes of the names that it is given.
const MODULE_LABELS: [&str; 2] = ["cluster_name", "node_pool"];

/// The setting is unknown for any sandbox but gVisor.
pub(super) fn sandbox(config: Field) -> Setting<bool> {
    let is_gvisor = |block: &Item| {
        let kind = block.at("type").known().or(block.at("sandbox_type").known())?;
        kind.eq_ignore_ascii_case("gvisor").then_some(true)
    };
    config.at("sandbox_config").block().read(is_gvisor).or_default(false, GKE)
}

/// The user's labels, without the one that GKE adds to an existing sandbox pool.
pub(super) fn labels(spec: &PoolSpec, sandbox: &Setting<bool>) -> Setting<Entries> {
    let field = spec.config.at("labels");
    let entries = field.item().and_then(Item::fields).into_iter().flatten();
    let mut written = entries
        .filter(|(key, label)| !label.is_from_module && !MODULE_LABELS.contains(&key.as_str()));
    let labels = match (field.entries(), written.next()) {
        // A module merges the user's labels into its own.
        (Setting::Default(labels, _), Some((_, first))) => Setting::Given(first.given(labels)),
        (labels, _) => labels,
    };
    labels.and_then(|mut labels| {
        if spec.input_kind != InputKind::Written && sandbox.is_on() != Some(false) {
            labels.remove(SANDBOX_LABEL);
        }
        Some(labels)
    })
}

pub(super) fn metadata_server(
    spec: &PoolSpec,
    context: Option<&ClusterContext>,
) -> Setting<Metadata> {
    let config = spec.config.at("workload_metadata_config");
    let mode = config.at("mode").string().or(config.at("node_metadata").string());
    let written =
        mode.unless(|mode| mode.ends_with("UNSPECIFIED")).and_then(|mode| match mode.as_str() {
            "GKE_METADATA" | "GKE_METADATA_SERVER" => Some(Metadata::Gke),
            "GCE_METADATA" | "EXPOSE" | "SECURE" => Some(Metadata::Gce),
            _ => None,
        });
    // A pool that exists may be older than its cluster's Workload Identity.
    let is_new = spec.input_kind == InputKind::Written || spec.kind.is_automatic();
    written.or(match context.map(ClusterContext::workload_pool) {
        Some(Setting::Omitted) => Setting::Default(Metadata::Gce, "GKE, without Workload Identity"),
        Some(pool) if pool.value().is_some() && is_new => {
            Setting::Default(Metadata::Gke, "GKE, with Workload Identity")
        }
        _ => Setting::Unknown(None),
    })
}

pub(super) fn accelerators(config: Field) -> Setting<Vec<String>> {
    let kind = |accelerator: &Item| {
        if accelerator.at("count").known() == Some("0") {
            return Some(None);
        }
        accelerator
            .at("type")
            .or(accelerator.at("accelerator_type"))
            .known()
            .map(|name| Some(name.to_owned()))
    };
    let kinds = config.at("guest_accelerator").list(kind);
    kinds.and_then(|kinds| Some(Vec::from_iter(kinds.into_iter().flatten()))).unless(Vec::is_empty)
}

pub(super) fn taints(config: Field) -> Setting<Vec<Taint>> {
    config.at("taint").list(|taint| {
        let effect = match taint.at("effect").known()? {
            "NO_SCHEDULE" => "NoSchedule",
            "PREFER_NO_SCHEDULE" => "PreferNoSchedule",
            "NO_EXECUTE" => "NoExecute",
            _ => return None,
        };
        let value = taint.at("value").string().or_default(String::new(), GKE).value()?.clone();
        Some(Taint { key: taint.at("key").known()?.to_owned(), value, effect })
    })
}
