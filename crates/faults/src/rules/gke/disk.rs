//! Boot disks of a kind that their machines do not take.

use std::collections::HashMap;

use poolkeeper_model::gke;
use poolkeeper_model::pools::{InputKind, Pool};
use poolkeeper_model::{Change, Finding, Fix, Given, Inventory, Severity};
use poolkeeper_source::Span;

use super::each::each_setting;

const HYPERDISK_ONLY: [&str; 12] =
    ["n4", "a4", "a4x", "c4", "c4a", "c4d", "g4", "h4d", "m4", "n4a", "n4d", "x4"];
/// N2D is left out, since it boots from Hyperdisk in confidential mode.
const WITHOUT_HYPERDISK: [&str; 4] = ["e2", "n1", "n2", "t2d"];
/// Google's documentation adds G2, but its module's integration test runs G2 on `pd-standard`.
const WITHOUT_STANDARD: [&str; 2] = ["c3", "c3d"];
/// The only kind of Hyperdisk that a node boots from.
const BOOT_HYPERDISK: &str = "hyperdisk-balanced";
const BALANCED: &str = "pd-balanced";

struct Mismatch {
    /// What the machine type allows.
    limit: &'static str,
    suitable: &'static str,
    is_certain: bool,
}

fn mismatch(pool: &gke::Pool) -> Option<Mismatch> {
    let (machine, disk) = (pool.machine.value()?, pool.disk_type.value()?.as_str());
    let family = machine.family();
    let (limit, suitable, is_certain) =
        if HYPERDISK_ONLY.contains(&family) || family == "c3" && machine.0.ends_with("-metal") {
            disk.starts_with("pd-").then_some((
                "supports only Hyperdisk",
                BOOT_HYPERDISK,
                family == "n4",
            ))?
        } else if WITHOUT_HYPERDISK.contains(&family) && disk == BOOT_HYPERDISK {
            ("boots only from Persistent Disk", BALANCED, true)
        } else if WITHOUT_STANDARD.contains(&family) && disk == "pd-standard" {
            ("does not support pd-standard", BALANCED, true)
        } else {
            return None;
        };
    Some(Mismatch { limit, suitable, is_certain })
}

pub(crate) fn type_unsupported(inventory: &Inventory) -> Vec<Finding> {
    // A place is edited only if all the pools that get their disk there need the same change.
    let mut agreed = HashMap::new();
    for gke in inventory.pools_with_clusters().filter_map(|(pool, _)| pool.gke()) {
        let suitable = mismatch(gke).map(|mismatch| mismatch.suitable);
        let shared = agreed.entry(place(gke)).or_insert(suitable);
        *shared = shared.filter(|_| *shared == suitable);
    }
    each_setting(inventory, |pool, gke| {
        let Mismatch { limit, suitable, is_certain } = mismatch(gke)?;
        let disk = gke.disk_type.requested(pool.span)?;
        let family = gke.machine.value()?.family().to_uppercase();
        let machine = gke.machine.given();
        let default = if machine.is_some() { "" } else { "default " };
        let message = format!(
            "the {default}{family} machines of {} cannot boot from {}",
            pool.name, disk.value
        );
        let why = "GKE cannot create any of the pool's machines.";
        let label = match gke.disk_type.given() {
            Some(_) => format!("not supported on {family}"),
            None => format!("disk_type is not set, so the module uses {}", disk.value),
        };
        let finding = Finding::at(Severity::error_if(is_certain), message, (&disk, label), why)
            .see(machine.into_iter().flat_map(|machine| machine.labels(limit)));
        // Whoever asks for Hyperdisk may want another machine rather than another disk.
        if disk.value == BOOT_HYPERDISK {
            return Some(finding.cure(format!(
                "Set disk_type to {suitable}, or choose a machine family that supports Hyperdisk, \
                such as N4."
            )));
        }
        let fix = agreed[&place(gke)].and_then(|suitable| fix(pool, gke, suitable));
        Some(Finding { fix, ..finding.cure(format!("Set disk_type to {suitable}.")) })
    })
}

/// Where the disk type is written, or would be added.
fn place(pool: &gke::Pool) -> Option<Span> {
    pool.disk_type.given().map(Given::written_at).or(pool.module_entry)
}

fn fix(pool: &Pool, gke: &gke::Pool, suitable: &'static str) -> Option<Fix> {
    let change = match gke.disk_type.given() {
        Some(disk) => Change::replace(disk, &[suitable], false),
        None => Change::Add {
            to: gke.module_entry?,
            name: "disk_type",
            expression: format!("{suitable:?}"),
        },
    };
    let title = format!("Set the disk type to {suitable}.");
    (pool.input_kind == InputKind::Written).then(|| Fix::safe(title, change))
}
