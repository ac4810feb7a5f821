//! What the input shows of a cluster's subnet and VPC.

use poolkeeper_model::Setting;
use poolkeeper_model::gke::{MissingRange, Network};
use poolkeeper_model::pools::InputKind;
use poolkeeper_source::Span;

use super::context::{ClusterContext, MORE_POD_RANGES, POD_RANGE, SERVICE_RANGE};
use super::egress;
use super::schema::{NODE_POOL, Resolve};
use crate::resources::{Item, Resource};

pub(super) fn read(context: &ClusterContext) -> Network {
    let cluster = context.cluster;
    let has_own_endpoint =
        !cluster.at("private_cluster_config.private_endpoint_subnetwork").is_absent();
    let range = cluster.at("private_cluster_config.master_ipv4_cidr_block");
    let control_plane = match has_own_endpoint && cluster.input_kind != InputKind::Written {
        // The range that GKE reports is then that of the endpoint's subnet.
        true => Setting::Omitted,
        false => range.placed().map_or_else(|| range.parsed(), Setting::Given),
    };
    Network {
        control_plane,
        uses_routes: cluster.at("networking_mode").read(|mode| Some(mode.known()? == "ROUTES")),
        subnet_region: subnet_region(context),
        missing_ranges: missing_ranges(context),
        google_access_off: egress::google_access_off(context),
        without_nat: egress::without_nat(context),
        without_default_route: egress::without_default_route(context),
    }
}

fn subnet_region(context: &ClusterContext) -> Option<(Span, Setting<String>)> {
    let named = context.cluster.at("subnetwork");
    let region = match context.subnet {
        Some(subnet) => subnet
            .at("region")
            .read(|region| region.text()?.last_segment().known().map(String::from)),
        None => named.read(|path| path.text()?.segment_after("regions/").map(String::from)),
    };
    Some((named.item()?.span, region))
}

fn missing_ranges(context: &ClusterContext) -> Vec<MissingRange> {
    let is_settled = |subnet: &&Resource| {
        let ignores = |argument: &String| argument == "all" || argument == "secondary_ip_range";
        subnet.is_certain && !subnet.ignored_changes.iter().any(ignores)
    };
    let name_of = |range: &Item| range.at("range_name").string().given().cloned();
    let present =
        context.secondary_ranges().all().and_then(|ranges| ranges.iter().map(name_of).collect());
    let Some((subnet, present)): Option<(_, Vec<_>)> =
        context.subnet.filter(is_settled).zip(present)
    else {
        return Vec::new();
    };
    let (cluster, graph) = (context.cluster, context.graph);
    // An existing cluster or pool may use ranges that GKE has added to the subnet.
    let is_new = |resource: &&Resource| resource.input_kind == InputKind::Written;
    let own = [cluster].into_iter().filter(is_new).flat_map(|resource| {
        [POD_RANGE, SERVICE_RANGE]
            .into_iter()
            .filter_map(|key| resource.at(key).item())
            .chain(resource.at(MORE_POD_RANGES).each())
    });
    let pools =
        graph.all(NODE_POOL).filter(|pool| graph.names(pool.at("cluster"), cluster) == Some(true));
    let (makers, users): (Vec<_>, Vec<_>) =
        pools.partition(|pool| pool.at("network_config.create_pod_range").is_on() != Some(false));
    let users = users
        .into_iter()
        .filter(is_new)
        .filter(|pool| pool.at("network_config.subnetwork").is_absent());
    let of_pools = users.filter_map(|pool| pool.at("network_config.pod_range").item());
    let may_be_made = |name: &str| {
        makers.iter().any(|pool| pool.at("network_config.pod_range").is(name) != Some(false))
    };
    let is_present = |name: &str| present.iter().any(|range| range.value == name);
    let missing = own.chain(of_pools).filter_map(|item| {
        let name = item.known().filter(|name| !is_present(name) && !may_be_made(name))?;
        Some(MissingRange {
            name: item.given(name.to_owned()),
            subnet: subnet.body.span,
            present: present.clone(),
        })
    });
    missing.collect()
}
