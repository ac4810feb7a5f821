//! Pools whose version keeps them from making machines.

use poolkeeper_model::cluster_api::Kind;
use poolkeeper_model::{Finding, Inventory, Severity};

use super::each::each_pool;

const KUBERNETES_SKEW: u16 = 3;

/// Only minor versions count. A MachineSet's preflight checks hold back every new Machine.
pub(super) fn version_skew(inventory: &Inventory) -> Vec<Finding> {
    each_pool(inventory, |pool, details| {
        let (nodes, control_plane) =
            (details.version.given()?, details.control_plane_version.given()?);
        let has_checks = details.kind != Kind::MachinePool;
        let needs_same_minor =
            has_checks && details.joins_with_kubeadm() && !details.skips_kubeadm_check;
        let (severity, relation, why) = match control_plane
            .value
            .minor
            .checked_sub(nodes.value.minor)
        {
            None if has_checks => (
                Severity::Error,
                "newer than",
                "A preflight check of the MachineSet fails, so no Machine is created.",
            ),
            None => (
                Severity::Warning,
                "newer than",
                "Kubernetes does not support nodes that are newer than the control plane, and they \
                may fail to join.",
            ),
            Some(1..) if needs_same_minor => (
                Severity::Warning,
                "behind",
                "kubeadm can join a node only at the control plane's minor version. A preflight \
                check of the MachineSet fails, so no Machine is added or replaced until the pool \
                is upgraded.",
            ),
            Some(behind) if behind > KUBERNETES_SKEW => (
                Severity::Warning,
                "more than three minor versions behind",
                "Kubernetes does not support nodes this old, and new nodes may not be created.",
            ),
            Some(_) => return None,
        };
        let message = format!("{} is {relation} its control plane", pool.name);
        let finding = Finding::at(
            severity,
            message,
            (nodes, format!("the nodes run {}", nodes.value)),
            why,
        )
        .see(control_plane.labels(format!("the control plane runs {}", control_plane.value)))
        .cure("Upgrade the control plane first, and then give the pool the same minor version.");
        Some(finding)
    })
}
