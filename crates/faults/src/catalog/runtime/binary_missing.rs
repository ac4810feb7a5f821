use poolkeeper_model::evidence::{Confidence, Dossier, Role, Sign, Suspicion, Wording};

use crate::shared::on_sight;
use crate::{Detection, Fault, course};

pub(crate) static FAULT: Fault = Fault {
    id: "runtime/binary-missing",
    summary: "A runtime handler is configured, but its shim is not on the node.",
    description: "containerd works out the shim's name from the handler's `runtime_type` and \
        looks for it on its own PATH.",
    cure: "Install the shim in the pool's node image, in a folder on containerd's PATH.",
    platform_cures: &[],
    confirm: "ls /usr/bin/containerd-shim-* /usr/local/bin/containerd-shim-*",
    rule: None,
    detection: Some(Detection {
        signs: &[&NO_SHIM],
        judge,
        refines: &[],
        course: &course::SOME_PODS,
    }),
};

static NO_SHIM: Sign = Sign {
    name: "shim not installed",
    role: Role::Telling,
    wordings: &[Wording::new("binary not installed").matching(r#"binary not installed "([^"]+)""#)],
};

fn judge(dossier: &Dossier) -> Vec<Suspicion<'_>> {
    on_sight(dossier, &NO_SHIM, Confidence::Certain, |shim| {
        format!("containerd cannot find {shim}.")
    })
}
