use poolkeeper_model::evidence::{Confidence, Dossier, Role, Sign, Suspicion, Wording};

use crate::shared::on_sight;
use crate::{Detection, Fault, course};

pub(crate) static FAULT: Fault = Fault {
    id: "join/cert-expired",
    summary: "The kubelet's client certificate has expired.",
    description: "The node was off, or rotation failed, until past the certificate's end date. \
        The kubelet then looks for bootstrap credentials that are long gone, which is a symptom.",
    cure: "Replace the node or bootstrap it again with a new token, and keep \
        `rotateCertificates` on for the pool.",
    platform_cures: &[],
    confirm: "openssl x509 -noout -enddate -in /var/lib/kubelet/pki/kubelet-client-current.pem",
    rule: None,
    detection: Some(Detection {
        signs: &[&EXPIRED],
        judge,
        refines: &[],
        course: &course::NOT_ADMITTED,
    }),
};

static EXPIRED: Sign = Sign {
    name: "client certificate expired",
    role: Role::Telling,
    wordings: &[Wording::new("existing bootstrap client certificate")
        .matching(r"existing bootstrap client certificate.* is expired: ([0-9-]+ [0-9:]+)")],
};

fn judge(dossier: &Dossier) -> Vec<Suspicion<'_>> {
    on_sight(dossier, &EXPIRED, Confidence::Likely, |date| {
        format!("The kubelet's client certificate expired at {date} UTC, by this node's clock.")
    })
}
