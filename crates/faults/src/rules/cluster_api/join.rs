//! Nodes that wait for a cloud controller manager which nothing installs.

use poolkeeper_model::{Finding, Inventory, Label, Severity};

use crate::rules::each::each_cluster;

pub(super) fn cloud_provider_uninitialized(inventory: &Inventory) -> Vec<Finding> {
    const NAMED: usize = 4;
    each_cluster(inventory, |cluster| {
        let add_ons = &cluster.cluster_api()?.add_ons_without_controller;
        let flag =
            cluster.pools.iter().find_map(|pool| pool.cluster_api()?.external_cloud_provider)?;
        let message = format!("no add-on of {} is a cloud controller manager", cluster.name);
        let place = Label::new(flag, "the nodes wait for a cloud controller manager");
        let why = "The Machines stay in the Provisioned phase and the nodes keep the \
            `uninitialized` taint, unless a cloud controller manager is installed some other way.";
        let finding = Finding::new(Severity::Warning, message, place, why)
            .see(
                add_ons
                    .iter()
                    .take(NAMED)
                    .map(|&span| Label::new(span, "an add-on of this cluster")),
            )
            .cure(
                "Install your cloud's controller manager with a HelmChartProxy or a \
                ClusterResourceSet whose selector matches the Cluster.",
            );
        (!add_ons.is_empty()).then_some(finding)
    })
}
