//! Why a node's calls to its API server fail.

use std::time::Duration;

use poolkeeper_model::evidence::{
    Call, CallFailure, Confidence, Evidence, Hypothesis, NodeEvidence, Peer,
};

use super::calls;
use crate::Fault;
use crate::hypotheses::with_detail;
use crate::shared::listed;
use crate::signals::{INSTALLED, NODE_NOT_FOUND, REGISTERING};

/// A busy API server is slow for less than this.
const GRACE_PERIOD: Duration = Duration::from_secs(60);

pub(super) fn dns_failure<'a>(fault: &Fault, node: &'a NodeEvidence) -> Vec<Hypothesis<'a>> {
    let mut found = calls::on_failure(node, CallFailure::Dns, |endpoint| {
        format!("The node cannot resolve the name of its API server, {endpoint}.")
    });
    found.extend(fault.match_indicators(node));
    found
}

pub(super) fn refused<'a>(fault: &Fault, node: &'a NodeEvidence) -> Vec<Hypothesis<'a>> {
    let mut found = calls::on_failure(node, CallFailure::Refused, |endpoint| {
        format!("Connections to the API server at {endpoint} are refused.")
    });
    if let Some(never_up) = fault.match_indicators(node) {
        found.push(Hypothesis { successes: node.matching(&[&INSTALLED]), ..never_up });
    }
    found
}

pub(super) fn unreachable<'a>(fault: &Fault, node: &'a NodeEvidence) -> Vec<Hypothesis<'a>> {
    let kinds =
        [CallFailure::NoRouteToHost, CallFailure::NetworkUnreachable, CallFailure::ConnectTimeout];
    let endpoints = calls::failing(node, &kinds).into_iter();
    let mut found: Vec<_> = endpoints.map(|endpoint| hypothesis(node, endpoint)).collect();
    found.extend(fault.match_indicators(node));
    if found.is_empty() { only_slow(node) } else { found }
}

fn hypothesis<'a>(node: &'a NodeEvidence, endpoint: calls::Endpoint<'a>) -> Hypothesis<'a> {
    let route = endpoint.address.and_then(|address| calls::route_to(node, address));
    let mut message = format!("Packets to the API server at {} get no answer.", endpoint.name());
    if let Some((_, route)) = route {
        message += &format!(
            " The node sends them out through {}, so look for the problem outside the node.",
            route.device
        );
    }
    let support = Vec::from_iter(route.map(|(evidence, _)| evidence));
    Hypothesis { support, ..endpoint.hypothesis(Confidence::Likely, message) }
}

/// A deadline that passes does not say whether a connection was ever made.
fn only_slow(node: &NodeEvidence) -> Vec<Hypothesis<'_>> {
    let is_joining = node.shows(&NODE_NOT_FOUND) || node.shows(&REGISTERING);
    let matters = |failure: &&Evidence| {
        is_joining
            || failure.has_persisted(GRACE_PERIOD)
            || failure.speaker.as_deref() != Some("kubelet")
    };
    let mut endpoints = calls::failing(node, &[CallFailure::Slow]);
    endpoints
        .retain(|endpoint| endpoint.is_only_slow(node) && endpoint.failures.iter().any(matters));
    let hypothesis = |endpoint| {
        let name = calls::Endpoint::name(&endpoint);
        let message = format!(
            "Calls to {name} time out. The API server is either unreachable or overloaded."
        );
        endpoint.hypothesis(Confidence::Possible, message)
    };
    endpoints.into_iter().map(hypothesis).collect()
}

pub(super) fn proxied<'a>(fault: &Fault, node: &'a NodeEvidence) -> Vec<Hypothesis<'a>> {
    let warned = fault.signal("kubeadm warned of a proxy");
    let support = node.matching(&[warned]);
    // A proxy that cannot reach the address either may just keep its caller waiting.
    let is_proxied = |(_, call): &(_, &Call)| {
        call.failure == CallFailure::Proxy
            || call.failure == CallFailure::Slow && !support.is_empty()
    };
    let peers = [Peer::ControlPlane, Peer::ApiServer, Peer::Kubelet, Peer::Extension];
    let calls = peers.into_iter().flat_map(|peer| node.calls(peer));
    let (failures, calls): (Vec<_>, Vec<_>) = calls.filter(is_proxied).unzip();
    let endpoints = listed(calls.iter().map(|call| &*call.endpoint));
    let message =
        with_detail("Calls inside the cluster are sent to a proxy, where they fail", &endpoints);
    // A call from an unknown client may have been made from anywhere.
    let is_nodes = calls.iter().any(|call| call.peer != Peer::ApiServer);
    let confidence = if is_nodes { Confidence::Likely } else { Confidence::Possible };
    let found = Hypothesis { support, ..Hypothesis::new(confidence, message, failures) };
    Vec::from_iter(
        Some(found)
            .filter(|found| !found.failures.is_empty())
            .into_iter()
            .chain(fault.match_indicators(node)),
    )
}
