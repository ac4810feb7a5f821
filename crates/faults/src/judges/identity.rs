//! Pods that get no answer from Google's metadata server.

use std::time::Duration;

use poolkeeper_model::evidence::{
    CallFailure, Confidence, Evidence, Hypothesis, NodeEvidence, Peer,
};

use crate::Fault;

use crate::signals::NO_CREDENTIALS;

/// The delay at start-up is seconds long.
const LONGEST_DELAY: Duration = Duration::from_secs(120);

/// Requests that got no answer, from a client that is on Google Cloud as far as we can tell.
fn unanswered<'a>(fault: &Fault, node: &'a NodeEvidence) -> Vec<&'a Evidence> {
    use CallFailure::{ConnectTimeout, Refused, Slow};

    let calls = node
        .calls(Peer::MetadataServer)
        .filter(|(_, call)| matches!(call.failure, ConnectTimeout | Refused | Slow));
    let mut failures = node.matching(&[fault.signal("metadata server unavailable")]);
    failures.extend(calls.map(|(evidence, _)| evidence));
    if node.shows(fault.signal("no metadata server")) { Vec::new() } else { failures }
}

pub(super) fn metadata_not_ready<'a>(fault: &Fault, node: &'a NodeEvidence) -> Vec<Hypothesis<'a>> {
    let failures = unanswered(fault, node);
    if failures.is_empty() {
        return Vec::new();
    }
    let mut timelines = failures.iter().flat_map(|failure| &failure.timeline);
    let is_spread_out = timelines.any(|timeline| timeline.length().unsigned_abs() > LONGEST_DELAY);
    // Python's client warns of each attempt, and may yet get its answer.
    let is_retry = |failure: &&Evidence| {
        failure.detail().split_once(" of ").is_some_and(|(attempt, all)| attempt != all)
    };
    let may_have_succeeded = failures.iter().all(is_retry) && !node.shows(&NO_CREDENTIALS);
    let (confidence, message) = if is_spread_out {
        (
            Confidence::Possible,
            "The metadata server fails to answer for longer than the usual delay at pod start-up. \
            Unless these errors come from many new pods, the server is blocked or down.",
        )
    } else if may_have_succeeded {
        (
            Confidence::Possible,
            "The metadata server did not answer at first, but the client may have succeeded on a \
            later attempt.",
        )
    } else {
        (
            Confidence::Likely,
            "The application asked the metadata server for credentials and got no answer. This is \
            typical of the first seconds of a new pod.",
        )
    };
    vec![Hypothesis::new(confidence, message.into(), failures)]
}

pub(super) fn metadata_blocked<'a>(fault: &Fault, node: &'a NodeEvidence) -> Vec<Hypothesis<'a>> {
    let failures = unanswered(fault, node);
    let has_lasted = failures.iter().any(|failure| failure.has_persisted(LONGEST_DELAY));
    let message = "Requests to the metadata server get no answer for several minutes.";
    let lasting = || Hypothesis::new(Confidence::Likely, message.into(), Vec::new());
    let mut found = fault.match_indicators(node).or_else(|| has_lasted.then(lasting));
    found.iter_mut().for_each(|found| found.failures.extend(&failures));
    Vec::from_iter(found)
}
