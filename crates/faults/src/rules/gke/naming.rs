//! Names and zones that GKE refuses.

use poolkeeper_model::gke::{Name, REFUSED, region_of};
use poolkeeper_model::pools::InputKind;
use poolkeeper_model::{Finding, Given, Inventory, Severity, is_placeholder};

use super::each::{each_cluster, each_pool};

pub(crate) fn name_invalid(inventory: &Inventory) -> Vec<Finding> {
    let finding = |owner: &str, name: &Option<Given<Name>>, input_kind| {
        let name = name
            .as_ref()
            .filter(|_| input_kind == InputKind::Written)
            .filter(|name| !is_placeholder(&name.value.start))?;
        let message = format!("GKE does not allow the name of {owner}");
        Some(Finding::at(Severity::Error, message, (name, name.value.fault()?), REFUSED))
    };
    let clusters = each_cluster(inventory, |cluster, gke| {
        finding(&cluster.name, &gke.name, cluster.input_kind)
    });
    let pools = each_pool(inventory, |pool, gke| finding(&pool.name, &gke.name, pool.input_kind));
    [clusters, pools].concat()
}

pub(crate) fn zone_outside_cluster(inventory: &Inventory) -> Vec<Finding> {
    let clusters = each_cluster(inventory, |cluster, gke| {
        let location = cluster.location.requested(cluster.span);
        gke.zones.iter().filter_map(move |zone| outside(&cluster.name, zone, location.as_ref()?))
    });
    let pools = each_pool(inventory, |pool, gke| {
        gke.zones.iter().filter_map(|zone| outside(&pool.name, zone, gke.location.as_ref()?))
    });
    [clusters, pools].concat()
}

fn outside(owner: &str, zone: &Given<String>, location: &Given<String>) -> Option<Finding> {
    let region = region_of(&location.value);
    // Any other location is a placeholder, or a fault of its own.
    let is_region = region.contains('-') && region.ends_with(|c: char| c.is_ascii_digit());
    let is_inside = zone.value.strip_prefix(region).is_some_and(|rest| rest.starts_with('-'));
    (is_region && !is_inside && !zone.value.is_empty() && !is_placeholder(&zone.value)).then(|| {
        let message =
            format!("{owner} asks for nodes in {}, which is not a zone of {region}", zone.value);
        Finding::at(Severity::Error, message, (zone, "not a zone of the cluster's region"), REFUSED)
            .see(location.labels("the cluster's location"))
    })
}
