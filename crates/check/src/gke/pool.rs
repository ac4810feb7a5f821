//! One pool, with the defaults that the provider and GKE fill in.

use poolkeeper_model::Setting;
use poolkeeper_model::gke::{self, Gpu, Machine};
use poolkeeper_model::pools::{Pool, PoolDetails, PoolKind};

use super::context::ClusterContext;
use super::grants::Grants;
use super::profile::{GKE, PROFILE};
use super::spec::PoolSpec;
use super::{account, deprecations, firewall, kubelet, naming, node_config, scheduling, size};
use crate::resources::{Field, Item};

/// `context` is the pool's cluster, if that is in the input. The cluster fills in `addresses`.
pub(super) fn read(spec: &PoolSpec, context: Option<&ClusterContext>, grants: &Grants) -> Pool {
    let details = details(spec, context, grants);
    let labels = node_config::labels(spec, &details.sandbox);
    let taints = node_config::taints(spec.config);
    let default_max_pods = match spec.kind {
        PoolKind::FullyManaged => Setting::Unknown(None),
        _ => context.map_or(Setting::Unknown(None), |context| {
            context.cluster.at("default_max_pods_per_node").nonzero().or_default(110, GKE)
        }),
    };
    Pool {
        name: spec.name.clone(),
        short_name: spec.short_name.clone(),
        span: spec.span,
        profile: &PROFILE,
        kind: spec.kind,
        input_kind: spec.input_kind,
        is_certain: spec.is_certain,
        version: spec.body.at(if spec.is_default { "node_version" } else { "version" }).release(),
        size: size::totals(spec, &details),
        max_pods: spec.body.at("max_pods_per_node").nonzero().or(default_max_pods),
        addresses: Vec::new(),
        node: scheduling::node_template(spec, &details, &labels, &taints),
        labels,
        taints,
        deprecations: deprecations::of(&details),
        kubelet_problems: kubelet::problems(spec, &details),
        details: PoolDetails::Gke(details),
    }
}

fn details(spec: &PoolSpec, context: Option<&ClusterContext>, grants: &Grants) -> gke::Pool {
    let (config, is_automatic) = (spec.config, spec.kind.is_automatic());
    let account = account::of(spec, context, grants);
    let (scopes, short_scopes) = account::scopes(spec, &account);
    let machine = config.at("machine_type").read(|name| Some(Machine(name.known()?.to_owned())));
    let private_nodes = spec.body.at("network_config.enable_private_nodes");
    let tags = match is_automatic {
        true => spec.in_cluster(context, "node_pool_auto_config.network_tags.tags"),
        false => config.at("tags"),
    };
    let location = spec.in_cluster(context, "location");
    // A default pool's body is its cluster's.
    let own = if spec.is_default { Field::Absent } else { spec.body };
    gke::Pool {
        name: naming::name(own),
        location: location.placed().or(own.at("location").placed()),
        zones: naming::zones(own.at("node_locations")),
        module_entry: own.item().filter(|body| body.is_from_module).and_then(|body| body.origin),
        has_module_access: !config.at("has_module_access").is_absent(),
        gpus: gpus(config),
        is_spot: config.at("spot").parsed(),
        is_preemptible: config.at("preemptible").parsed(),
        taint_effects: Vec::from_iter(
            config.at("taint").each().iter().filter_map(|taint| taint.at("effect").placed()),
        ),
        resource_labels: config.at("resource_labels").entries(),
        is_default: spec.is_default || spec.kind == PoolKind::Temporary,
        is_in_cluster_resource: spec.is_in_cluster_resource,
        account,
        scopes,
        short_scopes,
        machine: if is_automatic {
            machine
        } else {
            machine.or_default(Machine("e2-medium".into()), GKE)
        },
        image: config
            .at("image_type")
            .read(|name| Some(name.known()?.to_uppercase()))
            .or_default("COS_CONTAINERD".to_owned(), GKE),
        disk_type: config.at("boot_disk.disk_type").string().or(config.at("disk_type").string()),
        disk_gb: ["boot_disk.size_gb", "disk_size_gb", "disk_size"]
            .into_iter()
            .fold(Setting::Omitted, |found, path| found.or(config.at(path).nonzero()))
            .or_default(100, GKE),
        sandbox: node_config::sandbox(config),
        metadata_server: node_config::metadata_server(spec, context),
        instance_metadata: config.at("metadata").entries(),
        sysctls: config.at("linux_node_config.sysctls").entries(),
        size: size::settings(spec, context),
        upgrade: size::upgrade(spec),
        may_auto_upgrade: may_auto_upgrade(own, context),
        cgroup_mode: match is_automatic {
            true => spec.in_cluster(context, "node_pool_auto_config.linux_node_config.cgroup_mode"),
            false => config.at("linux_node_config.cgroup_mode"),
        }
        .string(),
        has_private_nodes: private_nodes
            .or(spec.in_cluster(context, "private_cluster_config.enable_private_nodes"))
            .parsed(),
        egress: context.map_or(Vec::new(), |context| {
            firewall::rules_for(context, tags, config.at("service_account"))
        }),
    }
}

/// A release channel upgrades every pool that does not opt out.
fn may_auto_upgrade(pool: Field, context: Option<&ClusterContext>) -> bool {
    let switch = pool.at("management.auto_upgrade");
    if !switch.is_absent() {
        return switch.is_on() != Some(false);
    }
    let channel = context.map_or(Field::Absent, |own| own.cluster.at("release_channel.channel"));
    !channel.is_absent() && channel.known() != Some("UNSPECIFIED")
}

/// The GPUs that are sure to be asked for.
fn gpus(config: Field) -> Vec<Gpu> {
    let is_counted = |gpu: &&Item| gpu.is_certain && gpu.at("count").nonzero().value().is_some();
    let counted = config.at("guest_accelerator").each().iter().filter(is_counted);
    let read =
        |gpu: &Item| Some(Gpu { kind: gpu.at("type").placed()?, count: gpu.at("count").placed()? });
    counted.filter_map(read).collect()
}
