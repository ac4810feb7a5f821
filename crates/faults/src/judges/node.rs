//! Faults of the machine itself, and of its registration.

use std::time::Duration;

use poolkeeper_model::evidence::{Confidence, Evidence, Hypothesis, NodeEvidence};

use crate::Fault;
use crate::hypotheses::errors_during;
use crate::shared::kubelet::kernel_defaults;
use crate::signals::{DRIVER_INSTALLED, SCHEDULED};

/// A working controller takes seconds.
const GRACE_PERIOD: Duration = Duration::from_secs(60);

pub(super) fn driver_install_failed<'a>(
    fault: &Fault,
    node: &'a NodeEvidence,
) -> Vec<Hypothesis<'a>> {
    let installing = fault.signal("driver installer running");
    let named = Vec::from_iter(fault.match_indicators(node));
    let errors = errors_during(node, installing);
    if !named.is_empty() || errors.is_empty() || node.shows(&DRIVER_INSTALLED) {
        return named;
    }
    let message =
        "The GPU driver installer logs errors, and the input does not show that it finished."
            .into();
    let support = node.matching(&[installing]);
    vec![Hypothesis { support, ..Hypothesis::new(Confidence::Possible, message, errors) }]
}

pub(super) fn cloud_provider_uninitialized<'a>(
    fault: &Fault,
    node: &'a NodeEvidence,
) -> Vec<Hypothesis<'a>> {
    let tainted = fault.signal("cloud provider taint");
    let unmatched = fault.signal("no machine for the node");
    let failures = node.matching(&[tainted, unmatched]);
    // The scheduler went on to place the pod, so the taint came off.
    if failures.is_empty() || node.shows(&SCHEDULED) && !node.shows(unmatched) {
        return Vec::new();
    }
    let is_conclusive = failures
        .iter()
        .any(|failure| failure.timeline.is_none() || failure.has_persisted(GRACE_PERIOD));
    let confidence = if is_conclusive { Confidence::Likely } else { Confidence::Possible };
    let message = "The node is still waiting for a cloud controller manager to initialise it.";
    vec![Hypothesis::new(confidence, message.into(), failures)]
}

pub(super) fn kernel_defaults_mismatch<'a>(
    fault: &Fault,
    node: &'a NodeEvidence,
) -> Vec<Hypothesis<'a>> {
    let with_values = |found: Hypothesis<'a>| {
        let message = format!("{} The kubelet requires {}.", found.message, kernel_defaults());
        Hypothesis { message, ..found }
    };
    Vec::from_iter(fault.match_indicators(node).map(with_values))
}

/// Some kubelets report a container's own limit as a system OOM.
pub(super) fn out_of_memory<'a>(fault: &Fault, node: &'a NodeEvidence) -> Vec<Hypothesis<'a>> {
    let is_at_own_limit = node.shows(fault.signal("container at its memory limit"));
    let is_conclusive =
        |failure: &&Evidence| !is_at_own_limit || !failure.quote.text.contains("System OOM");
    Vec::from_iter(
        fault.match_indicators(node).filter(|found| found.failures.iter().any(is_conclusive)),
    )
}
