//! Why a certificate is refused.

use poolkeeper_model::evidence::{
    CallFailure, Confidence, Hypothesis, NodeEvidence, Pull, PullFailure,
};

use super::{calls, pulls};
use crate::Fault;
use crate::hypotheses::strongest;

pub(super) fn name_missing<'a>(_: &Fault, node: &'a NodeEvidence) -> Vec<Hypothesis<'a>> {
    calls::on_certificate(node, CallFailure::WrongName, |endpoint| {
        format!(
            "The certificate at {endpoint} is not valid for the name or address that the caller \
            used."
        )
    })
}

pub(super) fn ca_mismatch<'a>(fault: &Fault, node: &'a NodeEvidence) -> Vec<Hypothesis<'a>> {
    let mut found = calls::on_failure(node, CallFailure::UnknownAuthority, |endpoint| {
        format!("The certificate at {endpoint} is not signed by the CA that this node trusts.")
    });
    found.extend(fault.match_indicators(node));
    found
}

pub(super) fn expired<'a>(fault: &Fault, node: &'a NodeEvidence) -> Vec<Hypothesis<'a>> {
    let no_bootstrap = fault.signal("no bootstrap credentials");
    let mut found = Vec::from_iter(fault.match_indicators(node));
    found.extend(calls::on_certificate(node, CallFailure::Expired, |endpoint| {
        format!("The certificate at {endpoint} has expired, according to the caller's clock.")
    }));
    let undated = calls::on_certificate(node, CallFailure::ExpiredOrNotYetValid, |endpoint| {
        format!("Either the certificate at {endpoint} has expired, or the caller's clock is wrong.")
    });
    found.extend(
        undated
            .into_iter()
            .map(|hypothesis| Hypothesis { confidence: Confidence::Possible, ..hypothesis }),
    );
    let orphaned = node.matching(&[no_bootstrap]);
    if found.is_empty() && !orphaned.is_empty() {
        let message = "The kubelet has no usable client certificate, and no bootstrap credentials \
            to request a new one.";
        found.push(Hypothesis::new(Confidence::Possible, message.into(), orphaned));
    }
    found
}

pub(super) fn clock_skew<'a>(fault: &Fault, node: &'a NodeEvidence) -> Vec<Hypothesis<'a>> {
    let is_early = |pull: &Pull| pull.failure == PullFailure::Transport(CallFailure::NotYetValid);
    let pulls = pulls::hypotheses_for(pulls::images(node, is_early), Confidence::Likely, |_| {
        "A registry's certificate is not yet valid, according to this node's clock.".into()
    });
    let calls = calls::on_failure(node, CallFailure::NotYetValid, |endpoint| {
        format!("The certificate at {endpoint} is not yet valid, according to this node's clock.")
    });
    Vec::from_iter(strongest(calls.into_iter().chain(pulls).chain(fault.match_indicators(node))))
}
