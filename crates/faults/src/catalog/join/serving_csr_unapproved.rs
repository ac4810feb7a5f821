use std::time::Duration;

use poolkeeper_model::evidence::{Confidence, Dossier, Role, Sign, Suspicion, Wording};

use crate::{Course, Detection, Fault};

pub(crate) static FAULT: Fault = Fault {
    id: "join/serving-csr-unapproved",
    summary: "The kubelet's request for a serving certificate is not approved.",
    description: "With `serverTLSBootstrap` the kubelet waits for a certificate that Kubernetes \
        never approves by itself. The node is Ready, but logs and exec fail with \"tls: internal \
        error\".",
    cure: "Run an approver for kubernetes.io/kubelet-serving requests, or turn \
        `serverTLSBootstrap` off for the pool.",
    platform_cures: &[],
    confirm: "kubectl get csr --field-selector spec.signerName=kubernetes.io/kubelet-serving",
    rule: None,
    detection: Some(Detection {
        signs: &[&NO_CERTIFICATE, &PENDING],
        judge,
        refines: &[],
        course: &COURSE,
    }),
};

static COURSE: Course = Course {
    headline: "logs and exec fail on {}",
    symptoms: &[],
    masks: &[],
    ended_by: &[],
    recurs_within: Some(Duration::from_mins(15)),
    is_fatal: false,
};

static NO_CERTIFICATE: Sign = Sign {
    name: "no serving certificate",
    role: Role::Telling,
    wordings: &[Wording::new("no serving certificate available for the kubelet")],
};

static PENDING: Sign = Sign {
    name: "serving certificate pending",
    role: Role::Telling,
    wordings: &[Wording::new("kubernetes.io/kubelet-serving")
        .matching(r"^.*kubernetes.io/kubelet-serving .* Pending$")],
};

/// A working approver leaves a new node without its certificate for less than this.
const PATIENCE: Duration = Duration::from_secs(120);

fn judge(dossier: &Dossier) -> Vec<Suspicion<'_>> {
    let failures = dossier.sightings(&[&NO_CERTIFICATE]);
    let support = dossier.sightings(&[&PENDING]);
    let has_lasted = failures.iter().any(|it| it.has_persisted(PATIENCE));
    if failures.is_empty() || support.is_empty() && !has_lasted {
        return Vec::new();
    }
    let message = "The kubelet has no serving certificate, so nothing can connect to it.".into();
    vec![Suspicion { support, ..Suspicion::new(Confidence::Likely, message, failures) }]
}
