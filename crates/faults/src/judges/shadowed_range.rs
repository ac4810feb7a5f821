//! A bridge on the node that covers the control plane's address.

use std::net::IpAddr;

use poolkeeper_model::evidence::{CallFailure, Confidence, Hypothesis, NodeEvidence, Route};

use super::calls;
use crate::Fault;
use crate::shared::DOCKER_RANGE;

pub(super) fn judge<'a>(_: &Fault, node: &'a NodeEvidence) -> Vec<Hypothesis<'a>> {
    // The bridge's own address refuses; the rest of its range does not answer.
    let kinds = [CallFailure::NoRouteToHost, CallFailure::ConnectTimeout, CallFailure::Refused];
    calls::failing(node, &kinds)
        .into_iter()
        .filter_map(|endpoint| hypothesis(node, endpoint))
        .collect()
}

fn hypothesis<'a>(node: &'a NodeEvidence, endpoint: calls::Endpoint<'a>) -> Option<Hypothesis<'a>> {
    let address = endpoint.address?;
    let has_no_route = endpoint.failed_with(CallFailure::NoRouteToHost);
    let (confidence, finding, support) = match calls::route_to(node, address) {
        Some((evidence, route)) if is_local_bridge(route) => (
            if route.is_implied { Confidence::Likely } else { Confidence::Certain },
            format!(
                "but this node routes {} to the local bridge {}.",
                route.destination, route.device
            ),
            vec![evidence],
        ),
        None if has_no_route
            && matches!(address, IpAddr::V4(address) if DOCKER_RANGE.contains(&address)) =>
        {
            (
                Confidence::Likely,
                format!(
                    "which is inside Docker's usual bridge range, {DOCKER_RANGE}, and this node \
                    has no route to it. A firewall could cause the same error. The node's route \
                    table would show which is the cause."
                ),
                Vec::new(),
            )
        }
        _ => return None,
    };
    let message = format!("The control plane is at {address}, {finding}");
    let placeholder = Some(("CONTROL_PLANE_ADDRESS", address.to_string()));
    Some(Hypothesis {
        support,
        placeholder,
        ..Hypothesis::new(confidence, message, endpoint.failures)
    })
}

/// A bridge that a container engine or hypervisor makes, as opposed to one that is the uplink.
fn is_local_bridge(route: &Route) -> bool {
    const NAMES: [&str; 7] = ["docker", "podman", "cni", "cbr", "virbr", "lxdbr", "lxcbr"];
    let is_docker_network = route
        .device
        .strip_prefix("br-")
        .is_some_and(|id| id.len() == 12 && id.bytes().all(|byte| byte.is_ascii_hexdigit()));
    !route.has_gateway
        && (is_docker_network || NAMES.iter().any(|name| route.device.starts_with(name)))
}
