//! Images that nodes cannot pull.

use poolkeeper_model::eks::is_in_ecr;
use poolkeeper_model::{Finding, Inventory, Label, Severity};

use super::each::each_pool;
use crate::rules::each::each_placement;

pub(super) fn role_missing(inventory: &Inventory) -> Vec<Finding> {
    each_pool(inventory, |_, eks, _| {
        let role = eks.role.as_ref().filter(|role| role.reads_ecr == Some(false))?;
        let message = format!("{} is not allowed to pull from ECR", role.name);
        let why = "The images of the network plugin and kube-proxy are in ECR, so the nodes never \
            become Ready.";
        Some(Finding::new(
            Severity::Warning,
            message,
            Label::new(role.span, "the nodes' role"),
            why,
        ))
    })
}

pub(super) fn no_internet_route(inventory: &Inventory) -> Vec<Finding> {
    each_placement(inventory, |workload, cluster| {
        let region = cluster.location.value().map(String::as_str);
        let image = workload
            .images
            .iter()
            .find(|image| image.is_on_the_internet() && !is_in_ecr(image, region))?;
        let mut pools = cluster.pools_fitting(workload);
        let pool =
            pools.find_map(|pool| pool.eks().filter(|eks| eks.has_internet() == Some(false)))?;
        // Without the endpoints the nodes never come up, which is a finding of its own.
        let subnet = pool
            .subnets
            .first()
            .filter(|subnet| subnet.missing_endpoints.as_ref().is_none_or(Vec::is_empty))?;
        let message = format!("the nodes of {} have no route to {}", workload.name, image.host());
        let why = "The pods stay in ImagePullBackOff, unless the nodes use a registry mirror.";
        let finding = Finding::new(
            Severity::Warning,
            message,
            Label::new(image.span, "outside the region's ECR"),
            why,
        );
        Some(finding.see([Label::new(
            subnet.span,
            format!("{} has no route to the internet", subnet.name),
        )]))
    })
}
