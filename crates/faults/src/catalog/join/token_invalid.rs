use poolkeeper_model::evidence::{Confidence, Dossier, Role, Sign, Suspicion, Wording};

use crate::shared::on_sight;
use crate::{Detection, Fault, course};

pub(crate) static FAULT: Fault = Fault {
    id: "join/token-invalid",
    summary: "The bootstrap token has expired or is unknown to the cluster.",
    description: "kubeadm's tokens last a day, so a token in a pool's template works at first \
        and fails when the pool next grows.",
    cure: "Create a token (`kubeadm token create`) and have the pool's bootstrap data carry a \
        fresh one for each machine.",
    platform_cures: &[],
    confirm: "kubeadm token list",
    rule: None,
    detection: Some(Detection {
        signs: &[&REJECTED],
        judge,
        refines: &[],
        course: &course::NOT_ADMITTED,
    }),
};

static REJECTED: Sign = Sign {
    name: "bootstrap token rejected",
    role: Role::Telling,
    wordings: &[
        Wording::new("cannot create certificate signing request: Unauthorized"),
        Wording::new("could not find a JWS signature"),
        Wording::new("no JWS signed token"),
    ],
};

fn judge(dossier: &Dossier) -> Vec<Suspicion<'_>> {
    on_sight(dossier, &REJECTED, Confidence::Likely, |_| {
        "The cluster does not accept the node's bootstrap token.".into()
    })
}
