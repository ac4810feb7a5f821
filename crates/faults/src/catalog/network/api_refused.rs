use poolkeeper_model::evidence::{CallFailure, Dossier, Suspicion};

use crate::shared::calls;
use crate::{Detection, Fault, course};

pub(crate) static FAULT: Fault = Fault {
    id: "network/api-refused",
    summary: "The API server's address answers, but nothing listens there.",
    description: "The API server or its load balancer is down, or the node was given the wrong \
        port. On a control-plane node this is often a symptom: the API server is a pod that the \
        broken kubelet or runtime cannot start.",
    cure: "Bring the API server or its load balancer back, or correct the endpoint in the pool's \
        bootstrap configuration.",
    platform_cures: &[],
    confirm: "curl -k -m 5 https://API_ENDPOINT/livez",
    rule: None,
    detection: Some(Detection { signs: &[], judge, refines: &[], course: &course::CUT_OFF }),
};

fn judge(dossier: &Dossier) -> Vec<Suspicion<'_>> {
    calls::on_failure(dossier, CallFailure::Refused, |endpoint| {
        format!("{endpoint} refuses connections to the API server.")
    })
}
