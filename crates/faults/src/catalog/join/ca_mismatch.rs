use poolkeeper_model::evidence::{CallFailure, Dossier, Suspicion};

use crate::shared::calls;
use crate::{Detection, Fault, course};

pub(crate) static FAULT: Fault = Fault {
    id: "join/ca-mismatch",
    summary: "The node trusts a CA other than the one behind the API server's certificate.",
    description: "The node image or bootstrap data holds another cluster's CA, or a load \
        balancer ends TLS with a certificate of its own.",
    cure: "Put this cluster's CA in the pool's bootstrap data, clear old cluster state out of \
        the node image, and let load balancers pass TLS through.",
    platform_cures: &[],
    confirm: "curl --cacert /etc/kubernetes/pki/ca.crt https://API_ENDPOINT/livez",
    rule: None,
    detection: Some(Detection { signs: &[], judge, refines: &[], course: &course::CUT_OFF }),
};

fn judge(dossier: &Dossier) -> Vec<Suspicion<'_>> {
    calls::on_failure(dossier, CallFailure::UnknownAuthority, |endpoint| {
        format!("The certificate at {endpoint} is not signed by the CA that this node trusts.")
    })
}
