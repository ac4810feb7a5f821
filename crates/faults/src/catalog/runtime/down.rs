use poolkeeper_model::evidence::{Confidence, Dossier, Role, Sign, Suspicion, Wording};

use crate::shared::on_sight;
use crate::{Detection, Fault, course};

pub(crate) static FAULT: Fault = Fault {
    id: "runtime/down",
    summary: "The container runtime is not running.",
    description: "Its socket is missing or refuses connections. The reason is in the runtime's \
        own journal, or the kubelet has the wrong endpoint.",
    cure: "Enable the runtime in the pool's node image, and check that \
        `containerRuntimeEndpoint` names its socket.",
    platform_cures: &[],
    confirm: "systemctl status containerd crio",
    rule: None,
    detection: Some(Detection {
        signs: &[&NO_SOCKET],
        judge,
        refines: &[],
        course: &course::NO_RUNTIME,
    }),
};

/// Only the CRI connection counts: cAdvisor tries every runtime's socket, and CSI has its own.
static NO_SOCKET: Sign = Sign {
    name: "runtime socket does not answer",
    role: Role::Telling,
    wordings: &[
        Wording::new("transport: Error while dialing").matching(DIAL_FAILED),
        Wording::new("code = Unavailable").matching(DIAL_FAILED),
    ],
};

const DIAL_FAILED: &str = concat!(
    r"dial unix (\S*(?:containerd|crio|cri-dockerd)\.sock): ",
    "connect: (?:no such file or directory|connection refused)"
);

fn judge(dossier: &Dossier) -> Vec<Suspicion<'_>> {
    on_sight(dossier, &NO_SOCKET, Confidence::Likely, |socket| {
        format!("Nothing listens on {socket}.")
    })
}
