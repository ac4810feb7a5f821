//! Image pulls, by how the registry answered.

use poolkeeper_model::evidence::{CallFailure, Confidence, Hypothesis, NodeEvidence, PullFailure};

use super::pulls;
use crate::Fault;

pub(super) fn forbidden<'a>(_: &Fault, node: &'a NodeEvidence) -> Vec<Hypothesis<'a>> {
    pulls::on_failure(node, PullFailure::Forbidden, Confidence::Likely, |image| {
        format!("The registry answers 403 for {image}.")
    })
}

pub(super) fn not_found<'a>(_: &Fault, node: &'a NodeEvidence) -> Vec<Hypothesis<'a>> {
    pulls::on_failure(node, PullFailure::NotFound, Confidence::Likely, |image| {
        format!("The registry does not have {image}.")
    })
}

pub(super) fn rate_limited<'a>(fault: &Fault, node: &'a NodeEvidence) -> Vec<Hypothesis<'a>> {
    let mut found =
        pulls::on_failure(node, PullFailure::RateLimited, Confidence::Certain, |image| {
            format!("The registry rejects the pull of {image} because of too many requests.")
        });
    found.extend(fault.match_indicators(node));
    found
}

pub(super) fn plain_http<'a>(_: &Fault, node: &'a NodeEvidence) -> Vec<Hypothesis<'a>> {
    pulls::on_failure(node, PullFailure::PlainHttp, Confidence::Certain, |image| {
        format!("The registry of {image} answers in plain HTTP instead of HTTPS.")
    })
}

pub(super) fn registry_unreachable<'a>(
    fault: &Fault,
    node: &'a NodeEvidence,
) -> Vec<Hypothesis<'a>> {
    let images = pulls::images(node, |pull| pulls::is_unanswered(pull) && !pull.is_sandbox);
    let mut found = pulls::hypotheses_for(images, Confidence::Likely, |image| {
        format!("The node cannot reach the registry of {image}.")
    });
    found.extend(fault.match_indicators(node));
    found
}

pub(super) fn tls_untrusted<'a>(_: &Fault, node: &'a NodeEvidence) -> Vec<Hypothesis<'a>> {
    use CallFailure::{Expired, ExpiredOrNotYetValid, UnknownAuthority, WrongName};
    let images = pulls::images(node, |pull| {
        let PullFailure::Transport(failure) = pull.failure else { return false };
        !pull.is_sandbox
            && matches!(failure, UnknownAuthority | WrongName | Expired | ExpiredOrNotYetValid)
    });
    pulls::hypotheses_for(images, Confidence::Likely, |image| {
        format!("The container runtime rejects the TLS certificate of the registry of {image}.")
    })
}

pub(super) fn unauthorized<'a>(fault: &Fault, node: &'a NodeEvidence) -> Vec<Hypothesis<'a>> {
    let mut found =
        pulls::on_failure(node, PullFailure::Unauthorized, Confidence::Likely, |image| {
            format!("The registry answers 401 for {image}.")
        });
    found.extend(pulls::on_failure(
        node,
        PullFailure::PrivateOrMissing,
        Confidence::Possible,
        |image| {
            format!(
                "The registry denies access to {image}. It gives the same answer if an image name \
                is misspelt."
            )
        },
    ));
    found.extend(fault.match_indicators(node));
    found
}

pub(super) fn wrong_architecture<'a>(fault: &Fault, node: &'a NodeEvidence) -> Vec<Hypothesis<'a>> {
    let mut found =
        pulls::on_failure(node, PullFailure::WrongPlatform, Confidence::Certain, |image| {
            format!("There is no build of {image} for this node's platform.")
        });
    found.extend(fault.match_indicators(node));
    found
}

pub(super) fn sandbox_image<'a>(fault: &Fault, node: &'a NodeEvidence) -> Vec<Hypothesis<'a>> {
    let images = pulls::images(node, |pull| pull.is_sandbox);
    let mut found = pulls::hypotheses_for(images, Confidence::Certain, |image| {
        format!("The container runtime cannot pull {image}, which every pod needs.")
    });
    found.extend(fault.match_indicators(node));
    found
}
