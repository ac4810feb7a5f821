use poolkeeper_model::evidence::{CallFailure, Dossier, Suspicion};

use crate::shared::calls;
use crate::{Detection, Fault, course};

pub(crate) static FAULT: Fault = Fault {
    id: "network/api-dns-failure",
    summary: "The API server's name does not resolve on the node.",
    description: "The record is missing, the node's resolver cannot see a private zone or is \
        itself unreachable, or the configured name is wrong.",
    cure: "Correct the record, the resolver that the pool's nodes use, or the name in the pool's \
        bootstrap configuration.",
    platform_cures: &[],
    confirm: "curl -k -m 5 https://API_ENDPOINT/livez",
    rule: None,
    detection: Some(Detection { signs: &[], judge, refines: &[], course: &course::CUT_OFF }),
};

fn judge(dossier: &Dossier) -> Vec<Suspicion<'_>> {
    calls::on_failure(dossier, CallFailure::Dns, |endpoint| {
        format!("The node cannot resolve the name of its API server, {endpoint}.")
    })
}
