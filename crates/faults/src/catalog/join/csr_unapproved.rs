use std::time::Duration;

use poolkeeper_model::evidence::{Confidence, Dossier, Role, Sign, Suspicion, Wording};

use crate::signs::symptoms::ANONYMOUS;
use crate::{Detection, Fault, course};

pub(crate) static FAULT: Fault = Fault {
    id: "join/csr-unapproved",
    summary: "The node's request for a client certificate is not approved.",
    description: "The kubelet logs no error of its own for this. It stays anonymous, as every \
        kubelet is for its first seconds, and never registers.",
    cure: "Bind the bootstrap token's group to the role that approves node client certificates, \
        or repair the cluster's approver.",
    platform_cures: &[],
    confirm: "kubectl get csr",
    rule: None,
    detection: Some(Detection {
        signs: &[&PENDING],
        judge,
        refines: &[],
        course: &course::NOT_ADMITTED,
    }),
};

static PENDING: Sign = Sign {
    name: "client certificate pending",
    role: Role::Telling,
    wordings: &[Wording::new("kube-apiserver-client-kubelet")
        .matching(r"^.*kube-apiserver-client-kubelet .* Pending$")],
};

/// Approval takes a second or two where it is automatic.
const PATIENCE: Duration = Duration::from_secs(30);

fn judge(dossier: &Dossier) -> Vec<Suspicion<'_>> {
    let failures = dossier.sightings(&[&ANONYMOUS]);
    let support = dossier.sightings(&[&PENDING]);
    let has_lasted = failures.iter().any(|it| it.has_persisted(PATIENCE));
    // A pending request names no node, so without this node's own errors it may be another's.
    let (confidence, message) = match (has_lasted, !support.is_empty()) {
        (true, true) => {
            (Confidence::Likely, "The kubelet stays anonymous, and a request is pending.")
        }
        (true, false) => {
            (Confidence::Possible, "The kubelet reaches the API server but stays anonymous.")
        }
        (false, _) => return Vec::new(),
    };
    vec![Suspicion { support, ..Suspicion::new(confidence, message.into(), failures) }]
}
