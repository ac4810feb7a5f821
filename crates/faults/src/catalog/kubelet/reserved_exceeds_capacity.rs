use poolkeeper_model::evidence::{Confidence, Dossier, Role, Sign, Suspicion, Wording};

use crate::shared::on_sight;
use crate::{Detection, Fault, course};

pub(crate) static FAULT: Fault = Fault {
    id: "kubelet/reserved-exceeds-capacity",
    summary: "The kubelet is told to reserve more than the machine has.",
    description: "System and kube reservations and the hard eviction threshold add up. A \
        configuration that suits large machines stops the kubelet on small ones.",
    cure: "Lower the pool's reservations, or give it larger machines.",
    platform_cures: &[],
    confirm: "journalctl -u kubelet -n 50",
    rule: None,
    detection: Some(Detection {
        signs: &[&REFUSED],
        judge,
        refines: &[],
        course: &course::KUBELET_EXITS_LATE,
    }),
};

static REFUSED: Sign = Sign {
    name: "reservation too large",
    role: Role::Telling,
    wordings: &[Wording::new("nvalid Node Allocatable configuration")
        .matching(r#"[Ii]nvalid Node Allocatable configuration\. Resource "([^"]+)""#)],
};

fn judge(dossier: &Dossier) -> Vec<Suspicion<'_>> {
    on_sight(dossier, &REFUSED, Confidence::Certain, |resources| {
        format!("More {resources} is reserved than the machine has.")
    })
}
