use poolkeeper_model::evidence::{Confidence, Dossier, Role, Sign, Suspicion, Wording};

use crate::shared::on_sight;
use crate::{Detection, Fault, course};

pub(crate) static FAULT: Fault = Fault {
    id: "runtime/sandbox-start-failed",
    summary: "The runtime handler exists, but cannot start a pod's sandbox.",
    description: "The handler itself (runc, runsc, kata) fails, and its own message says why. \
        This is named only when no more exact fault fits.",
    cure: "Follow the handler's message, and check its version, flags and shim in the pool's \
        node image.",
    platform_cures: &[],
    confirm: "journalctl -u containerd -n 50",
    rule: None,
    detection: Some(Detection {
        signs: &[&HANDLER_FAILED],
        judge,
        refines: &[],
        course: &course::SOME_PODS,
    }),
};

static HANDLER_FAILED: Sign = Sign {
    name: "handler failed",
    role: Role::Telling,
    wordings: &[Wording::new("OCI runtime ")
        .matching(r"(?:PodSandbox|(?:create|pod) sandbox).*OCI runtime (?:create|start) failed")],
};

fn judge(dossier: &Dossier) -> Vec<Suspicion<'_>> {
    on_sight(dossier, &HANDLER_FAILED, Confidence::Possible, |_| {
        "The runtime handler fails to start a pod's sandbox.".into()
    })
}
