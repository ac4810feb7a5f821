//! The pod network, and the ways into and out of a node.

use std::time::Duration;

use poolkeeper_model::evidence::{
    Call, CallFailure, Confidence, Evidence, Hypothesis, NodeEvidence, Peer, Pull, PullFailure,
};

use super::pulls;
use crate::Fault;
use crate::hypotheses::{is_booting, strongest, with_detail};
use crate::shared::listed;
use crate::signals::{ANONYMOUS, NETWORK_NOT_READY, NODE_NOT_FOUND, NOT_READY, REGISTERED};

/// An add-on starts on a new node in less than this.
const GRACE_PERIOD: Duration = Duration::from_secs(120);

/// After a restart, the pods behind a webhook take this long to answer.
const PODS_START_WITHIN: Duration = Duration::from_mins(5);

const PUBLIC: [&str; 14] = [
    "docker.io",
    "docker.com",
    "k8s.io",
    "gcr.io",
    "pkg.dev",
    "quay.io",
    "ghcr.io",
    "ecr.aws",
    "amazonaws.com",
    "microsoft.com",
    "nvcr.io",
    "redhat.io",
    "redhat.com",
    "googleapis.com",
];

/// The programs that set a machine up, as opposed to those that run on it afterwards.
const INSTALLERS: [&str; 6] =
    ["kubelet", "nodeadm", "cloud-init", "user-data", "configure.sh", "ignition"];

pub(super) fn cni_not_installed<'a>(_: &Fault, node: &'a NodeEvidence) -> Vec<Hypothesis<'a>> {
    let failures = node.matching(&[&NETWORK_NOT_READY]);
    let has_lasted = failures.iter().any(|failure| failure.has_persisted(GRACE_PERIOD));
    let is_outside = node.shows(&NODE_NOT_FOUND) || node.shows(&ANONYMOUS);
    // The runtime reports a missing network once at every start.
    let is_by_kubelet = |failure: &&Evidence| failure.speaker.as_deref() != Some("containerd");
    let (confidence, message) = if failures.is_empty() {
        return Vec::new();
    } else if node.shows(&NOT_READY) || has_lasted && node.shows(&REGISTERED) {
        (Confidence::Likely, "The node has joined, but nothing has configured its pod network.")
    } else if is_outside
        || !has_lasted && is_booting(node, &failures, GRACE_PERIOD)
        || !failures.iter().any(is_by_kubelet)
    {
        return Vec::new();
    } else {
        let message =
            "Nothing has configured the pod network, and the input shows no other problem.";
        (Confidence::Possible, message)
    };
    vec![Hypothesis::new(confidence, message.into(), failures)]
}

pub(super) fn control_plane_to_node_blocked<'a>(
    fault: &Fault,
    node: &'a NodeEvidence,
) -> Vec<Hypothesis<'a>> {
    use CallFailure::{ConnectTimeout, NetworkUnreachable, NoRouteToHost, Slow};
    let unanswered = |peer, whom: &str| {
        let is_lost = |(_, call): &(_, &Call)| {
            matches!(call.failure, ConnectTimeout | NetworkUnreachable | NoRouteToHost | Slow)
        };
        let (failures, calls): (Vec<_>, Vec<_>) = node.calls(peer).filter(is_lost).unzip();
        if peer == Peer::Extension && is_booting(node, &failures, PODS_START_WITHIN) {
            return None;
        }
        // A webhook that is merely overloaded times out too.
        let is_conclusive = calls.iter().any(|call| call.failure != Slow);
        let confidence = if is_conclusive { Confidence::Likely } else { Confidence::Possible };
        let sentence = format!("Calls to {whom} get no answer");
        let message = with_detail(&sentence, &listed(calls.iter().map(|call| &*call.endpoint)));
        (!calls.is_empty()).then(|| Hypothesis::new(confidence, message, failures))
    };
    let hypotheses = [
        unanswered(Peer::Kubelet, "the kubelet"),
        fault.match_indicators(node),
        unanswered(Peer::Extension, "a webhook or aggregated API"),
    ];
    Vec::from_iter(strongest(hypotheses.into_iter().flatten()))
}

pub(super) fn no_egress<'a>(fault: &Fault, node: &'a NodeEvidence) -> Vec<Hypothesis<'a>> {
    use CallFailure::{ConnectTimeout, NetworkUnreachable, NoRouteToHost};
    let is_cut_off = |pull: &Pull| pulls::is_unanswered(pull) && public_host(pull).is_some();
    let hosts =
        node.pulls().filter(|(_, pull)| is_cut_off(pull)).filter_map(|(_, pull)| public_host(pull));
    let hosts = listed(hosts);
    // A name that does not resolve may be one registry's problem, unless others fail too.
    let images = pulls::images(node, |pull| {
        let is_lost = matches!(
            pull.failure,
            PullFailure::Transport(ConnectTimeout | NetworkUnreachable | NoRouteToHost)
        );
        is_cut_off(pull) && (is_lost || hosts.contains(','))
    });
    let mut found = pulls::hypotheses_for(images, Confidence::Likely, |_| {
        format!("The node cannot connect to {hosts}.")
    });
    found.extend(fault.match_indicators(node));
    found.extend(lost_downloads(node));
    found
}

fn is_public(host: &str) -> bool {
    let mut rests = PUBLIC.iter().filter_map(|domain| host.strip_suffix(domain));
    rests.any(|rest| rest.is_empty() || rest.ends_with('.'))
}

fn public_host(pull: &Pull) -> Option<&str> {
    pull.registry.as_deref().filter(|host| is_public(host))
}

fn lost_downloads(node: &NodeEvidence) -> Option<Hypothesis<'_>> {
    let is_lost = |(evidence, call): &(&Evidence, &Call)| {
        matches!(call.failure, CallFailure::ConnectTimeout | CallFailure::NetworkUnreachable)
            && is_public(call.endpoint.trim_end_matches(":443"))
            && evidence.speaker.as_deref().is_some_and(|speaker| INSTALLERS.contains(&speaker))
    };
    let (failures, calls): (Vec<_>, Vec<_>) = node.calls(Peer::Other).filter(is_lost).unzip();
    let message =
        format!("The node cannot connect to {}.", listed(calls.iter().map(|call| &*call.endpoint)));
    (!calls.is_empty()).then(|| Hypothesis::new(Confidence::Likely, message, failures))
}
