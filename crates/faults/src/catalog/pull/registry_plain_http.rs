use poolkeeper_model::evidence::{Confidence, Dossier, PullFailure, Suspicion};

use crate::shared::pulls;
use crate::{Detection, Fault, course};

pub(crate) static FAULT: Fault = Fault {
    id: "pull/registry-plain-http",
    summary: "The registry speaks HTTP, and the runtime expects HTTPS.",
    description: "Runtimes use HTTPS for every registry but localhost unless they are told \
        otherwise.",
    cure: "Serve TLS from the registry, or declare it as plain HTTP in the pool's runtime \
        configuration (hosts.toml for containerd).",
    platform_cures: &[],
    confirm: "curl -m 5 http://REGISTRY/v2/",
    rule: None,
    detection: Some(Detection { signs: &[], judge, refines: &[], course: &course::PULL_FAILS }),
};

fn judge(dossier: &Dossier) -> Vec<Suspicion<'_>> {
    pulls::on_failure(dossier, PullFailure::PlainHttp, Confidence::Certain, |image| {
        format!("The registry of {image} answers in plain HTTP.")
    })
}
