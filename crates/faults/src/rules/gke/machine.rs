//! Machine types that do not exist, or that do not go with their GPU or their disk.

use std::collections::BTreeSet;

use poolkeeper_model::gke::{self, REFUSED};
use poolkeeper_model::pools::{InputKind, Pool};
use poolkeeper_model::{Change, Finding, Fix, Given, Inventory, Severity};

use super::each::each_setting;

/// The machine families that take only Hyperdisk. Only N4's refusal has been seen in reports.
const HYPERDISK_ONLY: [&str; 12] =
    ["n4", "a4", "a4x", "c4", "c4a", "c4d", "g4", "h4d", "m4", "n4a", "n4d", "x4"];
/// The only kind of Hyperdisk that a node boots from.
const BOOT_HYPERDISK: &str = "hyperdisk-balanced";

pub(crate) fn machine_type_unknown(inventory: &Inventory) -> Vec<Finding> {
    each_setting(inventory, |pool, gke| {
        let machine = gke.machine.given().filter(|_| pool.input_kind != InputKind::Live)?;
        let unknown = machine.value.unknown_type()?;
        let message =
            format!("the machine type {} of {} does not exist", machine.value.0, pool.name);
        let why = match unknown.is_certain {
            true => REFUSED,
            false => "GKE refuses the pool, unless Google has added this type lately.",
        };
        Some(Finding::at(
            Severity::error_if(unknown.is_certain),
            message,
            (machine, unknown.hint),
            why,
        ))
    })
}

pub(crate) fn gpu_mismatch(inventory: &Inventory) -> Vec<Finding> {
    each_setting(inventory, |pool, gke| {
        let machine = gke.machine.value().filter(|_| pool.input_kind != InputKind::Live)?;
        let (gpu, holders) =
            gke.gpus.iter().find_map(|gpu| Some((gpu, machine.needed_for(&gpu.value)?)))?;
        let default = if gke.machine.given().is_some() { "" } else { "default " };
        let message = format!(
            "the {default}{} machines of {} cannot hold {}",
            machine.0, pool.name, gpu.value
        );
        let holders = holders.join(" or ");
        let why = "None of the pool's machines can be made.";
        let written = gke.machine.given().map(|machine| machine.labels("the machine type"));
        let finding = Finding::at(Severity::Error, message, (gpu, format!("needs {holders}")), why);
        Some(finding.see(written.into_iter().flatten()).cure(format!(
            "Set machine_type to a type that starts with {holders}, or choose a GPU that this one holds."
        )))
    })
}

pub(crate) fn disk_type_unsupported(inventory: &Inventory) -> Vec<Finding> {
    // Where other machines get their disk type. They may be unable to boot from Hyperdisk.
    let others = inventory.pools_with_clusters().filter_map(|(pool, _)| pool.gke());
    let others = others.filter(|gke| !takes_only_hyperdisk(gke));
    let shared =
        BTreeSet::from_iter(others.filter_map(|gke| gke.disk_type.given()).map(Given::written_at));
    each_setting(inventory, |pool, gke| {
        let machine = gke.machine.given().filter(|_| takes_only_hyperdisk(gke))?;
        let disk =
            gke.disk_type.requested(pool.span).filter(|disk| disk.value.starts_with("pd-"))?;
        let family = machine.value.family().to_uppercase();
        let message =
            format!("the {family} machines of {} cannot boot from {}", pool.name, disk.value);
        let why = "None of the pool's machines can be made.";
        let severity = Severity::error_if(family == "N4");
        let label = match gke.disk_type.given() {
            Some(_) => "not Hyperdisk".to_owned(),
            None => format!("no disk_type here, so the module takes {}", disk.value),
        };
        let finding = Finding::at(severity, message, (&disk, label), why);
        let fix = disk_fix(pool, gke).filter(|_| !shared.contains(&disk.written_at()));
        Some(Finding { fix, ..finding.see(machine.labels("takes only Hyperdisk")) })
    })
}

fn takes_only_hyperdisk(pool: &gke::Pool) -> bool {
    pool.machine.value().is_some_and(|machine| HYPERDISK_ONLY.contains(&machine.family()))
}

fn disk_fix(pool: &Pool, gke: &gke::Pool) -> Option<Fix> {
    let change = match gke.disk_type.given() {
        Some(disk) => Change::replace(disk, &[BOOT_HYPERDISK], false),
        None => Change::Add {
            to: gke.module_entry?,
            name: "disk_type",
            expression: format!("{BOOT_HYPERDISK:?}"),
        },
    };
    let title = format!("Set the disk type to {BOOT_HYPERDISK}.");
    (pool.input_kind == InputKind::Written).then(|| Fix::safe(title, change))
}
