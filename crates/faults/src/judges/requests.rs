//! Certificate requests that nobody approves.

use std::time::Duration;

use poolkeeper_model::evidence::{Call, CallFailure, Confidence, Hypothesis, NodeEvidence, Peer};

use crate::Fault;
use crate::hypotheses::{is_booting, pending_for};
use crate::signals::ANONYMOUS;

/// Approval takes a second or two where it is automatic.
const CLIENT_GRACE_PERIOD: Duration = Duration::from_secs(30);

/// A working approver leaves a new node without its certificate for less than this.
const SERVING_GRACE_PERIOD: Duration = Duration::from_secs(120);

pub(super) fn client_unapproved<'a>(fault: &Fault, node: &'a NodeEvidence) -> Vec<Hypothesis<'a>> {
    let pending = fault.signal("client certificate pending");
    let unsigned = fault.signal("certificate request not signed");
    let failures = node.matching(&[&ANONYMOUS, unsigned]);
    let rows = node.matching(&[pending]);
    if failures.is_empty() {
        let waiting = pending_for(rows, CLIENT_GRACE_PERIOD);
        let message = "Certificate signing requests for a node's client certificate are waiting \
            for approval."
            .into();
        let found =
            (!waiting.is_empty()).then(|| Hypothesis::new(Confidence::Likely, message, waiting));
        return Vec::from_iter(found);
    }
    let has_lasted = failures.iter().any(|failure| failure.has_persisted(CLIENT_GRACE_PERIOD));
    if !has_lasted && is_booting(node, &failures, CLIENT_GRACE_PERIOD) {
        return Vec::new();
    }
    // A pending request names no node, so without this node's own errors it may be another's.
    let (confidence, message) = match rows.is_empty() {
        false => (
            Confidence::Likely,
            "The API server still treats the kubelet as anonymous, and a certificate signing \
            request is pending.",
        ),
        true => (
            Confidence::Possible,
            "The kubelet reaches the API server, but is still treated as anonymous.",
        ),
    };
    vec![Hypothesis { support: rows, ..Hypothesis::new(confidence, message.into(), failures) }]
}

pub(super) fn serving_unapproved<'a>(fault: &Fault, node: &'a NodeEvidence) -> Vec<Hypothesis<'a>> {
    let pending = fault.signal("serving certificate pending");
    let no_certificate = fault.signal("no serving certificate");
    let mut failures = node.matching(&[no_certificate]);
    let is_refused = |(_, call): &(_, &Call)| call.failure == CallFailure::TlsInternal;
    failures.extend(node.calls(Peer::Kubelet).filter(is_refused).map(|(evidence, _)| evidence));
    let mut support = node.matching(&[pending]);
    let has_lasted = failures.iter().any(|failure| failure.has_persisted(SERVING_GRACE_PERIOD));
    if failures.is_empty() {
        failures = pending_for(std::mem::take(&mut support), SERVING_GRACE_PERIOD);
    } else if support.is_empty() && !has_lasted && is_booting(node, &failures, SERVING_GRACE_PERIOD)
    {
        return Vec::new();
    }
    let message = "The kubelet has no serving certificate, so nothing can connect to it.".into();
    let found = Hypothesis { support, ..Hypothesis::new(Confidence::Likely, message, failures) };
    Vec::from_iter(Some(found).filter(|found| !found.failures.is_empty()))
}
