//! Machine types that do not exist, or that do not go with their GPU.

use poolkeeper_model::gke::{Gpu, REFUSED};
use poolkeeper_model::pools::InputKind;
use poolkeeper_model::{Finding, Inventory, Severity};

use super::each::each_setting;

pub(crate) fn machine_type_unknown(inventory: &Inventory) -> Vec<Finding> {
    each_setting(inventory, |pool, gke| {
        let machine = gke.machine.given().filter(|_| pool.input_kind != InputKind::Live)?;
        let unknown = machine.value.unknown_type()?;
        let message =
            format!("the machine type {} of {} does not exist", machine.value.0, pool.name);
        let why = match unknown.is_certain {
            true => REFUSED,
            false => "GKE rejects the pool, unless Google has added this machine type recently.",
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
        let (gpu, holders) = gke
            .gpus
            .iter()
            .find_map(|Gpu { kind: gpu, .. }| Some((gpu, machine.needed_for(&gpu.value)?)))?;
        let default = if gke.machine.given().is_some() { "" } else { "default " };
        let message = format!(
            "the {default}{} machines of {} do not support the GPU {}",
            machine.0, pool.name, gpu.value
        );
        let holders = holders.join(" or ");
        let why = "GKE cannot create any of the pool's machines.";
        let written = gke.machine.given().map(|machine| machine.labels("the machine type"));
        let finding = Finding::at(Severity::Error, message, (gpu, format!("needs {holders}")), why);
        Some(finding.see(written.into_iter().flatten()).cure(format!(
            "Set machine_type to a type that starts with {holders}, or choose a GPU that the \
            current machine type supports."
        )))
    })
}

pub(crate) fn gpu_count(inventory: &Inventory) -> Vec<Finding> {
    each_setting(inventory, |pool, gke| {
        let machine = gke.machine.given().filter(|_| pool.input_kind != InputKind::Live)?;
        let mut suited =
            gke.gpus.iter().filter(|gpu| machine.value.needed_for(&gpu.kind.value).is_none());
        suited.find_map(|Gpu { kind, count }| {
            let counts = machine.value.gpu_counts(&kind.value).filter(|counts| !counts.contains(&count.value))?;
            // No report shows what GKE makes of fewer GPUs than a machine comes with.
            let is_certain = count.value > counts[0];
            let why = match is_certain {
                true => "GKE cannot create any of the pool's machines.",
                false => "This machine type comes with more GPUs than the pool asks for, so GKE \
                    may reject the pool.",
            };
            let counts = Vec::from_iter(counts.iter().map(i64::to_string)).join(" or ");
            let message = format!(
                "the {} machines of {} do not support a GPU count of {} for {}",
                machine.value.0, pool.name, count.value, kind.value
            );
            let finding = Finding::at(Severity::error_if(is_certain), message, (count, format!("must be {counts}")), why);
            Some(finding.see(machine.labels("the machine type")).cure(format!(
                "Set the number of GPUs to {counts}, or choose a machine type that has as many as you need."
            )))
        })
    })
}
