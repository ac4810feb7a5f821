//! One pool, with the defaults that the provider and AKS fill in.

use poolkeeper_model::Setting;
use poolkeeper_model::aks::{self, Machine, NetworkMode};
use poolkeeper_model::pools::{Deprecation, Pool, PoolDetails, PoolKind};

use super::context::{ClusterContext, PoolSpec};
use super::lookup::Lookup;
use super::profile::{AKS, PROFILE, PROVIDER};
use super::schema::{IDENTITY, SUBNET};
use super::{kubelet, literals, scheduling, size};
use crate::resources::Field;

/// Of the `os_sku`s that end, only this one is worth a warning for a pool whose version is not known.
const RETIRED_IMAGE: &str = "Windows2019";

/// `context` is the pool's cluster, if that is in the input. The cluster fills in `addresses`.
pub(super) fn read(spec: &PoolSpec, context: Option<&ClusterContext>) -> Pool {
    let details = details(spec, context);
    let labels = spec.at("node_labels").entries();
    let taints = scheduling::taints(spec);
    let default_max_pods = details.network.value().and_then(|mode| mode.default_max_pods());
    let default_max_pods =
        default_max_pods.map_or(Setting::Unknown(None), |pods| Setting::Default(pods, AKS));
    let resource = spec.resource;
    Pool {
        name: match spec.is_default {
            true => format!("the default pool of {}", resource.name),
            false => resource.name.clone(),
        },
        short_name: spec.at("name").known().map(String::from),
        span: spec.body.span,
        profile: &PROFILE,
        kind: PoolKind::Declared,
        input_kind: resource.input_kind,
        // Whatever cluster exists has its default pool.
        is_certain: spec.is_default || resource.is_certain,
        size: size::totals(spec, &details),
        max_pods: spec.at("max_pods").nonzero().or(default_max_pods),
        addresses: Vec::new(),
        node: scheduling::node_template(spec, &details, &labels, &taints),
        labels,
        taints,
        deprecations: Vec::from_iter(deprecation(&details)),
        kubelet_problems: Vec::from_iter(kubelet::problem(spec)),
        version: spec.at("orchestrator_version").release(),
        details: PoolDetails::Aks(details),
    }
}

fn details(spec: &PoolSpec, context: Option<&ClusterContext>) -> aks::Pool {
    let is = |name: &str, wanted: &str| {
        spec.at(name).read(|text| Some(text.known()?.eq_ignore_ascii_case(wanted)))
    };
    let is_windows = is("os_type", "Windows").or_default(false, PROVIDER);
    let default_image = match is_windows.value() {
        Some(false) => Setting::Default("Ubuntu".to_owned(), AKS),
        _ => Setting::Unknown(None),
    };
    aks::Pool {
        is_default: spec.is_default,
        is_from_module: spec.resource.body.is_from_module,
        name: spec.at("name").string(),
        is_system: is("mode", "System").or_default(spec.is_default, PROVIDER),
        is_spot: is("priority", "Spot").or_default(false, PROVIDER),
        is_windows,
        machine: spec.at("vm_size").read(|name| Some(Machine::new(name.known()?))),
        os_sku: spec.at("os_sku").string().or(default_image),
        disk_type: spec.at("os_disk_type").string().or_default("Managed".to_owned(), PROVIDER),
        disk_gb: spec.at("os_disk_size_gb").nonzero(),
        zones: spec.at("zones").list(|zone| zone.known().map(String::from)),
        network: context.map_or(Setting::Unknown(None), |context| network_mode(spec, context)),
        subnet: context.map_or(Setting::Unknown(None), |context| {
            name_of(context.subnet_of(spec), SUBNET, context.lookup)
                .or_default("aks-subnet".to_owned(), AKS)
        }),
        identity: context.map_or(Setting::Unknown(None), kubelet_identity),
        scaling: size::scaling(spec),
        not_numbers: literals::not_numbers(spec),
        version: spec
            .at("orchestrator_version")
            .release()
            .or(context.map_or(Setting::Unknown(None), ClusterContext::version)),
    }
}

fn network_mode(spec: &PoolSpec, context: &ClusterContext) -> Setting<NetworkMode> {
    let mode = context.network_profile("network_plugin").read(|plugin| {
        Some(match plugin.known()?.to_lowercase().as_str() {
            "kubenet" => NetworkMode::Kubenet,
            "none" => NetworkMode::Custom,
            "azure" if context.network_profile("network_plugin_mode").is("overlay")? => {
                NetworkMode::Overlay
            }
            "azure" => return flat_mode(spec, context),
            _ => return None,
        })
    });
    mode.or_default(NetworkMode::KubenetOrOverlay, AKS)
}

fn flat_mode(spec: &PoolSpec, context: &ClusterContext) -> Option<NetworkMode> {
    let own = spec.at("pod_subnet_id");
    if own.is_absent() {
        let is_flat = context.cluster.at("default_node_pool.pod_subnet_id").is_absent();
        return is_flat.then_some(NetworkMode::NodeSubnet);
    }
    // An unknown value may turn out to be null, unless it is a subnet's id.
    let is_set = own.known().is_some() || context.lookup.find(SUBNET, own).is_some();
    is_set.then_some(NetworkMode::PodSubnet)
}

fn kubelet_identity(context: &ClusterContext) -> Setting<String> {
    let own = context.cluster.at("kubelet_identity.user_assigned_identity_id");
    let principal = context.cluster.at("service_principal").block();
    name_of(own, IDENTITY, context.lookup)
        .or(principal.read(|_| Some("service principal".to_owned())))
        .or_default("created by AKS".to_owned(), AKS)
}

/// The name of the resource with this id.
fn name_of(id: Field, kind: &str, lookup: &Lookup) -> Setting<String> {
    id.read(|item| match lookup.find(kind, id) {
        Some(resource) => {
            let name = resource.at("name").item().filter(|name| !name.is_sensitive);
            Some(name.and_then(|name| name.known()).unwrap_or(&resource.name).to_owned())
        }
        None => item.text()?.last_segment().known().map(String::from),
    })
}

fn deprecation(pool: &aks::Pool) -> Option<Deprecation> {
    let image = pool.os_sku.given()?;
    let (name, removed_in) = (&image.value, aks::os_sku_removed_in(&image.value)?);
    (pool.version.value().is_some() || name == RETIRED_IMAGE).then(|| Deprecation {
        feature: image.with(format!("the OS SKU {name}")),
        removed_in,
        fix: None,
    })
}
