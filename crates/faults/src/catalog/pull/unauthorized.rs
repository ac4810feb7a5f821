use poolkeeper_model::evidence::{Confidence, Dossier, PullFailure, Suspicion};

use crate::shared::pulls;
use crate::{Detection, Fault, course};

pub(crate) static FAULT: Fault = Fault {
    id: "pull/unauthorized",
    summary: "The registry rejects the node's credentials.",
    description: "A missing password and a wrong one both give 401. If only some nodes fail, it \
        is their identity and not the pod's pull secret.",
    cure: "Give the pool's nodes a working credential for the registry, or the pod a pull \
        secret.",
    platform_cures: &[],
    confirm: "crictl pull IMAGE",
    rule: None,
    detection: Some(Detection { signs: &[], judge, refines: &[], course: &course::PULL_FAILS }),
};

fn judge(dossier: &Dossier) -> Vec<Suspicion<'_>> {
    pulls::on_failure(dossier, PullFailure::Unauthorized, Confidence::Likely, |image| {
        format!("The registry answers 401 for {image}.")
    })
}
