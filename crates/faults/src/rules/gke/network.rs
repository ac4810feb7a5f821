use std::net::Ipv4Addr;

use ipnet::Ipv4Net;
use poolkeeper_model::gke::{MissingRange, REFUSED, region_of};
use poolkeeper_model::pools::{AddressRange, InputKind, Purpose, overlap};
use poolkeeper_model::{Finding, Inventory, Label, Severity};

use super::each::each_cluster;
use crate::shared::DOCKER_RANGE;

/// The blocks in which Google Cloud refuses a subnet.
const RESERVED: [Ipv4Net; 7] = [
    net([0, 0, 0, 0], 8),
    net([127, 0, 0, 0], 8),
    net([169, 254, 0, 0], 16),
    net([199, 36, 153, 4], 30),
    net([199, 36, 153, 8], 30),
    net([224, 0, 0, 0], 4),
    net([255, 255, 255, 255], 32),
];

const fn net([a, b, c, d]: [u8; 4], prefix: u8) -> Ipv4Net {
    Ipv4Net::new_assert(Ipv4Addr::new(a, b, c, d), prefix)
}

pub(crate) fn reserved_range(inventory: &Inventory) -> Vec<Finding> {
    each_cluster(inventory, |cluster, gke| {
        cluster.ranges.iter().filter_map(|AddressRange { purpose, cidr, .. }| {
            let in_docker_range = gke.network.control_plane.given().filter(|range| {
                *purpose != Purpose::ControlPlane && DOCKER_RANGE.contains(&range.value)
            });
            let mut blocks = RESERVED.into_iter().chain(in_docker_range.map(|_| DOCKER_RANGE));
            let block = blocks.find(|&block| overlap(block, cidr.value))?;
            let control_plane = in_docker_range.filter(|_| block == DOCKER_RANGE);
            let why = match control_plane {
                Some(_) => {
                    "When the control plane is in that block, GKE requires the node, pod and \
                    Service IP ranges to be outside it."
                }
                None => "Google Cloud reserves that block, and rejects a subnet in it.",
            };
            let name = purpose.name();
            let message = format!("the {name} IP range of {} overlaps {block}", cluster.name);
            let related = control_plane
                .map(|range| Label::new(range.span, "the control plane is in the same block"));
            Some(
                Finding::at(Severity::Warning, message, (cidr, "reserved addresses"), why)
                    .see(related),
            )
        })
    })
}

pub(crate) fn control_plane_range_shadowed(inventory: &Inventory) -> Vec<Finding> {
    each_cluster(inventory, |cluster, gke| {
        let range = gke
            .network
            .control_plane
            .given()
            .filter(|range| DOCKER_RANGE.contains(&range.value))?;
        let sandboxes = cluster.pools.iter().filter_map(|pool| pool.gke()?.sandbox.switched_on());
        let message = format!("the control plane of {} is in Docker's bridge range", cluster.name);
        let label = format!("{} is inside {DOCKER_RANGE}", range.value);
        let why = "A node that has a bridge on that IP range has no route to the control plane, \
            and never joins. Users have reported this for GKE Sandbox nodes.";
        let at_risk = sandboxes.map(|span| Label::new(span, "these GKE Sandbox nodes are at risk"));
        Some(Finding::at(Severity::Warning, message, (range, label), why).see(at_risk))
    })
}

pub(crate) fn needs_vpc_native(inventory: &Inventory) -> Vec<Finding> {
    each_cluster(inventory, |cluster, gke| {
        let routes = gke.network.uses_routes.given().filter(|routes| routes.value)?;
        let needs = Vec::from_iter(cluster.pools.iter().flat_map(|pool| {
            let private = pool.gke().and_then(|pool| pool.has_private_nodes.switched_on());
            let private = private.map(|span| Label::new(span, "private nodes need VPC_NATIVE"));
            // GKE reports a limit for every pool that exists.
            let is_written = [pool.input_kind, cluster.input_kind] == [InputKind::Written; 2];
            let limit = pool.max_pods.given().filter(|_| is_written);
            let limit = limit.map(|limit| {
                Label::new(limit.span, "setting the maximum pods per node needs VPC_NATIVE")
            });
            private.into_iter().chain(limit)
        }));
        let message = format!("{} is routes-based, but needs to be VPC-native", cluster.name);
        let finding = Finding::at(Severity::Error, message, (routes, "routes-based"), REFUSED);
        (!needs.is_empty()).then(|| finding.see(needs))
    })
}

pub(crate) fn secondary_range_missing(inventory: &Inventory) -> Vec<Finding> {
    let finding = |MissingRange { name, subnet, present }: &MissingRange| {
        let message = format!("the subnet has no secondary IP range named {}", name.value);
        Finding::at(Severity::Error, message, (name, "no such range"), REFUSED)
            .see([Label::new(*subnet, "the subnet")])
            .see(
                present
                    .iter()
                    .map(|own| Label::new(own.span, format!("the subnet has {}", own.value))),
            )
    };
    each_cluster(inventory, |_, gke| gke.network.missing_ranges.iter().map(finding))
}

pub(crate) fn subnet_region_mismatch(inventory: &Inventory) -> Vec<Finding> {
    each_cluster(inventory, |cluster, gke| {
        let (named, region) = gke.network.subnet_region.as_ref()?;
        let (region, location) = (region.given()?, cluster.location.given()?);
        let own = region_of(&location.value);
        let message =
            format!("{} is in {own}, but its subnet is in {}", cluster.name, region.value);
        (!region.value.eq_ignore_ascii_case(own)).then(|| {
            Finding::new(Severity::Error, message, Label::new(*named, "in another region"), REFUSED)
                .see(region.labels("the subnet's region"))
                .see(location.labels("the cluster's location"))
        })
    })
}
