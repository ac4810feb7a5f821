//! A cluster's resource, in the graph of the resources around it.

use poolkeeper_model::Setting;
use poolkeeper_model::gke::region_of;
use poolkeeper_model::k8s::Release;

use super::schema::{NETWORK, Resolve, SUBNET};
use crate::resources::{Field, Resource, ResourceGraph, differ, only};

pub(super) const POD_RANGE: &str = "ip_allocation_policy.cluster_secondary_range_name";
pub(super) const SERVICE_RANGE: &str = "ip_allocation_policy.services_secondary_range_name";
pub(super) const MORE_POD_RANGES: &str =
    "ip_allocation_policy.additional_pod_ranges_config.pod_range_names";

pub(super) struct ClusterContext<'g> {
    pub graph: &'g ResourceGraph,
    pub cluster: &'g Resource,
    pub subnet: Option<&'g Resource>,
}

impl<'g> ClusterContext<'g> {
    pub fn of(cluster: &'g Resource, graph: &'g ResourceGraph) -> ClusterContext<'g> {
        let mut context = ClusterContext { graph, cluster, subnet: None };
        let named = cluster.at("subnetwork");
        // A bare name means a subnet in the cluster's own region, whatever others share it.
        let is_match = |subnet: &&Resource| {
            graph.names(named, subnet) == Some(true)
                && (named.item().is_some_and(|named| named.links.contains(&subnet.id))
                    || !differ(subnet.at("region").known(), context.region()))
        };
        context.subnet = only(graph.all(SUBNET).filter(is_match));
        context
    }

    fn region(&self) -> Option<&'g str> {
        self.cluster.at("location").known().map(region_of)
    }

    /// Whether a resource's `network` is the cluster's.
    pub fn shares_network(&self, resource: &Resource) -> Option<bool> {
        let own = self.subnet.unwrap_or(self.cluster).at("network");
        if own.is_absent() {
            return resource
                .at("network")
                .text()?
                .last_segment()
                .known()
                .map(|name| name == "default");
        }
        self.graph.are_same(NETWORK, own, resource.at("network"))
    }

    pub fn is_another_subnet(&self, subnet: Field) -> bool {
        !subnet.is_absent()
            && self.graph.are_same(SUBNET, subnet, self.cluster.at("subnetwork")) != Some(true)
    }

    pub fn secondary_ranges(&self) -> Field<'g> {
        self.subnet.map_or(Field::Unknown(self.cluster.body.span), |subnet| {
            subnet.at("secondary_ip_range")
        })
    }

    pub fn version(&self) -> Setting<Release> {
        let [running, least] =
            ["master_version", "min_master_version"].map(|name| self.cluster.at(name).release());
        match (running.value(), least.value()) {
            (Some(now), Some(next)) if next > now => least,
            (Some(_), _) => running,
            _ => least,
        }
    }

    pub fn workload_pool(&self) -> Setting<String> {
        let name = |key| {
            self.cluster
                .at("workload_identity_config")
                .at(key)
                .read(|name| Some(name.text()?.with_placeholders()))
        };
        let written = name("workload_pool").or(name("identity_namespace"));
        match self.cluster.at("enable_autopilot").is_on() {
            Some(true) => written.or_default("PROJECT.svc.id.goog".to_owned(), "Autopilot"),
            Some(false) => written,
            None => written.or(Setting::Unknown(None)),
        }
    }
}
