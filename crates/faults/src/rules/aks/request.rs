//! Settings that AKS or its provider refuses, and that have no fault of their own.

use poolkeeper_model::aks::{self, NetworkMode, REFUSED};
use poolkeeper_model::pools::{Cluster, Pool};
use poolkeeper_model::{Finding, Inventory, Label, Severity};

use super::each::{each_cluster, each_requested_pool};

const LONGEST_WINDOWS_NAME: usize = 6;
const MALFORMED: &str = "The value is rejected, so nothing is created.";

pub(super) fn of_pools(inventory: &Inventory) -> Vec<Finding> {
    each_requested_pool(inventory, |pool, aks| {
        let words = aks.not_numbers.iter().map(|argument| {
            let message = format!("`{}` of {} is not a number", argument.value, pool.name);
            Finding::at(Severity::Error, message, (argument, "must be a number"), MALFORMED)
                .cure("Write a whole number.")
        });
        words.chain(conflicts(pool, aks))
    })
}

/// What a spot pool or a Windows pool may not have.
fn conflicts(pool: &Pool, aks: &aks::Pool) -> Vec<Finding> {
    let (spot, windows) = (aks.is_spot.switched_on(), aks.is_windows.switched_on());
    let system = aks.is_system.switched_on();
    let surge = aks.scaling.max_surge.given().map(|own| own.span);
    let name = aks.name.given().filter(|own| own.value.len() > LONGEST_WINDOWS_NAME);
    let kubenet = aks.network.value().filter(|&&mode| mode == NetworkMode::Kubenet).and(windows);
    let pairs = [
        (
            spot,
            surge,
            "is a spot pool, so it cannot set `max_surge`",
            "Remove its `upgrade_settings`.",
        ),
        (spot, system, "is a spot pool, so it cannot be a system pool", "Make it a user pool."),
        (
            windows,
            system,
            "is a Windows pool, so it cannot be a system pool",
            "Make it a user pool.",
        ),
        (
            windows,
            name.map(|own| own.span),
            "is a Windows pool, so its name cannot be longer than six characters",
            "Shorten the name.",
        ),
        (
            windows,
            kubenet,
            "is a Windows pool, so it cannot be in a kubenet cluster",
            "Use the network plugin `azure`.",
        ),
    ];
    let findings = pairs.into_iter().filter_map(|(kind, setting, fault, cure)| {
        let (kind, setting) = kind.zip(setting)?;
        let place = Label::new(setting, "not allowed here");
        let finding =
            Finding::new(Severity::Error, format!("{} {fault}", pool.name), place, REFUSED);
        Some(
            finding
                .see((kind != setting).then(|| Label::new(kind, "this sets the kind of pool")))
                .cure(cure),
        )
    });
    findings.collect()
}

pub(super) fn of_clusters(inventory: &Inventory) -> Vec<Finding> {
    each_cluster(inventory, |cluster, aks| {
        let ranges = aks.not_ranges.iter().map(|range| {
            let message = format!("an IP range of {} is not valid", cluster.name);
            Finding::at(Severity::Error, message, (range, "not an IPv4 CIDR"), MALFORMED)
                .cure("Write an address and a prefix length of up to 32, such as 10.40.0.0/22.")
        });
        ranges.chain(dns_address(cluster, aks))
    })
}

fn dns_address(cluster: &Cluster, aks: &aks::Cluster) -> Option<Finding> {
    let (address, range) = (aks.dns_address.given()?, aks.service_range.as_ref()?);
    let label = if !range.value.contains(&address.value) {
        "outside the Service IP range"
    } else if range.value.hosts().next() == Some(address.value) {
        "the API server's Service already uses this address"
    } else {
        return None;
    };
    let message = format!(
        "the DNS service IP of {} is not a usable address in its Service IP range",
        cluster.name
    );
    let finding = Finding::at(Severity::Error, message, (address, label), REFUSED)
        .see(range.labels("the Service IP range"));
    Some(
        finding.cure(
            "Set `dns_service_ip` to an address in `service_cidr`, such as the tenth address.",
        ),
    )
}
