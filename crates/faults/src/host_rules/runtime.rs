//! The container runtime: its socket, its handlers' programs and its sandbox image.

use poolkeeper_model::evidence::Confidence::{Certain, Likely, Possible};
use poolkeeper_model::host::paths::CONTAINERD_CONFIG;
use poolkeeper_model::host::{HandlerFacts, HostFacts};

use super::finding::HostFinding;

pub(super) fn config_invalid(host: &HostFacts) -> Option<HostFinding> {
    let error = host.runtime.config_error.as_ref()?;
    let message = "containerd's configuration cannot be parsed.";
    Some(HostFinding::new(Certain, message, CONTAINERD_CONFIG, error))
}

pub(super) fn down(host: &HostFacts) -> Option<HostFinding> {
    let runtime = &host.runtime;
    let error = runtime.connect_error.as_ref().filter(|_| runtime.config_error.is_none())?;
    let message = format!("No container runtime is listening on {}.", runtime.socket);
    Some(HostFinding::new(Certain, message, &runtime.socket, error))
}

pub(super) fn cri_unavailable(host: &HostFacts) -> Option<HostFinding> {
    let quote = format!("disabled_plugins contains {}", host.runtime.disabled_cri_plugin.as_ref()?);
    let message = "containerd's CRI plugin is turned off.";
    Some(HostFinding::new(Certain, message, CONTAINERD_CONFIG, quote))
}

pub(super) fn binary_missing(host: &HostFacts) -> Vec<HostFinding> {
    let finding = |handler: &HandlerFacts| {
        let (name, missing) = (&handler.name, handler.missing_program.as_ref()?);
        // A node works without a handler that no pod asks for.
        let (confidence, who) = match handler.is_default {
            true => (Certain, "no pod"),
            false => (Possible, "no pod that uses this handler"),
        };
        let message = format!(
            "The runtime handler {name} needs {missing}, which is missing, so {who} will start."
        );
        let quote = format!("{missing} is not on containerd's PATH");
        Some(HostFinding::new(confidence, message, CONTAINERD_CONFIG, quote))
    };
    host.runtime.handlers.iter().filter_map(finding).collect()
}

pub(super) fn sandbox_image_unpullable(host: &HostFacts) -> Option<HostFinding> {
    let image = host.runtime.absent_sandbox_image.as_ref()?;
    let errors = image.lookups.iter().map(|lookup| lookup.clone().err());
    let errors = errors.collect::<Option<Vec<_>>>()?;
    let message = format!(
        "Every pod needs the image {}, which is not on this machine and cannot be pulled.",
        image.name
    );
    Some(HostFinding::new(Likely, message, "registry", errors.join("; ")))
}
