//! Updates that stop at a node.

use poolkeeper_model::evidence::{Confidence, Hypothesis, NodeEvidence};

use crate::Fault;
use crate::hypotheses::errors_during;
use crate::signals::POOL_DEGRADED;

pub(super) fn drain_blocked<'a>(fault: &Fault, node: &'a NodeEvidence) -> Vec<Hypothesis<'a>> {
    let drained = fault.signal("node drained");
    // kubectl's own lines have no times, and it prints this one last.
    if node.matching(&[drained]).iter().any(|evidence| evidence.timeline.is_none()) {
        return Vec::new();
    }
    Vec::from_iter(fault.match_indicators(node))
}

pub(super) fn os_update_failed<'a>(fault: &Fault, node: &'a NodeEvidence) -> Vec<Hypothesis<'a>> {
    let updating = fault.signal("OS update begun");
    let named = Vec::from_iter(fault.match_indicators(node));
    let errors = errors_during(node, updating);
    if !named.is_empty() || errors.is_empty() || !node.shows(&POOL_DEGRADED) {
        return named;
    }
    let message =
        "The machine config daemon began to update the OS, and then marked the node as degraded."
            .into();
    let support = node.matching(&[updating]);
    vec![Hypothesis { support, ..Hypothesis::new(Confidence::Possible, message, errors) }]
}
