//! Machines that do not suit their image, their template or their number of pods.

use poolkeeper_model::eks::{self, Architecture, Family, InstanceType, REFUSED};
use poolkeeper_model::{Finding, Fix, Inventory, Label, Setting, Severity};

use super::each::each_pool;
use super::fixes::adding;

pub(super) fn image_arch_mismatch(inventory: &Inventory) -> Vec<Finding> {
    each_pool(inventory, |pool, eks, _| {
        let images = eks.images.value()?;
        let image = images.first()?;
        let built_for = image
            .architecture
            .filter(|&own| images.iter().all(|other| other.architecture == Some(own)))?;
        let (span, label, why) = match &eks.node_pool {
            Some(node_pool) => {
                let (wanted, span) = node_pool
                    .requirements
                    .only_architecture()
                    .filter(|(wanted, _)| *wanted != built_for)?;
                (
                    span,
                    format!("allows only {}", wanted.label()),
                    "Karpenter finds no instance type that can run the images, so it launches \
                    nothing.",
                )
            }
            None => {
                let mut machines = eks
                    .machines
                    .value()?
                    .iter()
                    .filter_map(|machine| Some((machine, machine.architecture()?)));
                let (machine, own) = machines.find(|(_, own)| *own != built_for)?;
                let default = if eks.machines.given().is_some() { "" } else { "the default " };
                (
                    eks.machines.span().unwrap_or(pool.span),
                    format!("{default}{machine} is {}", own.label()),
                    REFUSED,
                )
            }
        };
        let message = format!(
            "the instance types of {} cannot run its {} image",
            pool.name,
            built_for.label()
        );
        let why = match eks.images.given() {
            Some(_) => why.to_owned(),
            None => format!("{why} The image is {} by default.", image.name),
        };
        let origin = eks
            .machines
            .given()
            .and_then(|machines| machines.origin)
            .map(|span| Label::new(span, "the value comes from here"));
        let finding =
            Finding::new(Severity::Error, message, Label::new(span, label), &why).see(origin).see(
                eks.images
                    .span()
                    .map(|span| Label::new(span, format!("built for {}", built_for.label()))),
            );
        Some(Finding { fix: arm_image(eks), ..finding })
    })
}

/// A group whose machines are all Arm and have no GPUs needs the Arm form of its default image.
fn arm_image(pool: &eks::Pool) -> Option<Fix> {
    let is_plain_arm = |machine: &InstanceType| {
        machine.architecture() == Some(Architecture::Arm)
            && machine.has_nvidia_gpus() == Some(false)
    };
    let ami_type = match pool.image()?.family? {
        Family::Al2 => "\"AL2_ARM_64\"",
        _ => "\"AL2023_ARM_64_STANDARD\"",
    };
    let to = pool.editable.filter(|_| {
        matches!(pool.images, Setting::Default(..))
            && pool.machines.value().is_some_and(|all| all.iter().all(is_plain_arm))
    });
    adding(to, "ami_type", ami_type, None)
}

pub(super) fn launch_template_conflict(inventory: &Inventory) -> Vec<Finding> {
    each_pool(inventory, |pool, eks, _| {
        eks.conflicts.iter().map(|conflict| {
            let message = format!(
                "{} cannot combine {} with {}",
                pool.name, conflict.setting.value, conflict.other.text
            );
            Finding::at(Severity::Error, message, (&conflict.setting, "not allowed"), REFUSED)
                .see([conflict.other.clone()])
                .cure(conflict.cure)
        })
    })
}

pub(super) fn node_pod_block_full(inventory: &Inventory) -> Vec<Finding> {
    each_pool(inventory, |pool, eks, cluster| {
        let limit = pool
            .max_pods
            .given()
            .filter(|_| !eks.is_windows())
            .filter(|_| cluster.is_some_and(|own| own.has_plain_addresses == Some(true)))?;
        let unlisted = eks.node_pool.iter().flat_map(|own| &own.small_machines);
        let machines = eks.machines.value().into_iter().flatten().chain(unlisted);
        let rooms = machines.filter_map(|machine| Some((machine.max_pods()?, machine)));
        let (room, machine) =
            rooms.min_by_key(|(room, _)| *room).filter(|(room, _)| *room < limit.value)?;
        let message = format!(
            "{} allows {} pods per node, but the instance type {machine} has IP addresses for only \
            {room}",
            pool.name, limit.value
        );
        let why = "The scheduler still assigns the extra pods to the node, and they never get an \
            IP address.";
        let finding =
            Finding::at(Severity::Warning, message, (limit, format!("above {room}")), why);
        Some(finding.see([Label::new(
            eks.machines.span().unwrap_or(pool.span),
            format!("allows {machine}"),
        )]))
    })
}

pub(super) fn too_few_pods(inventory: &Inventory) -> Vec<Finding> {
    const FEWEST: i64 = 4;
    each_pool(inventory, |pool, eks, cluster| {
        let machines = eks.machines.given().filter(|machines| {
            !machines.value.is_empty()
                && machines.value.iter().all(|machine| machine.max_pods() == Some(FEWEST))
        })?;
        let message = format!("each node of {} can run only {FEWEST} pods", pool.name);
        let why = "The network plugin and kube-proxy count as two of those pods, so workloads stay \
            Pending.";
        (cluster?.has_plain_addresses? && pool.max_pods.given().is_none())
            .then(|| Finding::at(Severity::Warning, message, (machines, "too small"), why))
    })
}
