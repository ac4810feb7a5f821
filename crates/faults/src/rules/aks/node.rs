//! Machines, disks and images that AKS refuses for a pool.

use poolkeeper_model::aks::REFUSED;
use poolkeeper_model::{BlockPath, Change, Finding, Fix, Inventory, NewValue, Severity};
use poolkeeper_source::Span;

use super::each::each_requested_pool;

/// Each `os_sku` that is not in every supported version, with the first minor version that has it.
const NEW_IMAGES: [(&str, u16); 3] = [("AzureLinux3", 28), ("Ubuntu2404", 32), ("Windows2025", 32)];

pub(super) fn disk_type_unsupported(inventory: &Inventory) -> Vec<Finding> {
    each_requested_pool(inventory, |pool, aks| {
        let disk_type = aks.disk_type.given().filter(|own| own.value == "Ephemeral")?;
        let machine = aks.machine.given()?;
        let (size, room) = (&machine.value, machine.value.ephemeral_gib()?);
        if room == 0 {
            let message =
                format!("the VM size of {} does not support an ephemeral OS disk", pool.name);
            let finding = Finding::at(Severity::Error, message, (disk_type, "needs local storage"), REFUSED)
                .see(machine.labels(format!("{size} has no cache and no temporary disk")))
                .cure("Use a managed OS disk, or a VM size with a local disk, which has a `d` in its name.");
            let fix = (!aks.is_from_module).then(|| managed_disk(disk_type.span));
            return Some(Finding { fix, ..finding });
        }
        // Without a size, AKS chooses one.
        let disk = aks.disk_gb.given().filter(|disk| disk.value > room)?;
        let message =
            format!("the ephemeral OS disk of {} is too large for its VM size", pool.name);
        let finding =
            Finding::at(Severity::Error, message, (disk, format!("{} GiB", disk.value)), REFUSED);
        Some(finding.see(machine.labels(format!("{size} has room for at most {room} GiB"))))
    })
}

fn managed_disk(disk_type: Span) -> Fix {
    Fix {
        title: "Use a managed OS disk.".to_owned(),
        risk: Some("a managed disk is slower and costs extra".to_owned()),
        reminder: None,
        changes: vec![Change::Set {
            at: BlockPath { start: disk_type, up: 0, down: Vec::new() },
            settings: vec![("os_disk_type".to_owned(), NewValue::Text("Managed".to_owned()))],
        }],
    }
}

pub(super) fn machine_too_small(inventory: &Inventory) -> Vec<Finding> {
    each_requested_pool(inventory, |pool, aks| {
        let machine = aks.machine.given().filter(|own| own.value.is_too_small_for_system_pods())?;
        let message = format!("the VM size of {} is too small for a system pool", pool.name);
        let label = format!("{} has fewer than 2 vCPUs or less than 4 GB of memory", machine.value);
        aks.is_system
            .is_on()?
            .then(|| Finding::at(Severity::Error, message, (machine, label), REFUSED))
    })
}

pub(super) fn image_too_new(inventory: &Inventory) -> Vec<Finding> {
    each_requested_pool(inventory, |pool, aks| {
        let (image, version) = (aks.os_sku.given()?, aks.version.given()?);
        let (name, first) = NEW_IMAGES.into_iter().find(|(name, _)| *name == image.value)?;
        let message = format!(
            "{} uses the OS SKU {name}, which AKS does not support before 1.{first}",
            pool.name
        );
        (version.value.minor < first).then(|| {
            Finding::at(Severity::Error, message, (image, "too new"), REFUSED)
                .see(version.labels(format!("the version is {}", version.value)))
        })
    })
}
