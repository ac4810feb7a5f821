use poolkeeper_model::evidence::{Confidence, Dossier, Role, Sign, Suspicion, Wording};

use crate::shared::on_sight;
use crate::{Detection, Fault, course};

pub(crate) static FAULT: Fault = Fault {
    id: "network/node-pod-block-full",
    summary: "The node has no free pod address.",
    description: "Its block is too small for its pods, or addresses have leaked. Other nodes \
        have blocks of their own, so a wider cluster range does not help.",
    cure: "Give the pool's nodes a larger block or fewer pods. If addresses have leaked, update \
        the runtime or CNI plugin and replace the nodes.",
    platform_cures: &[],
    confirm: "ls /var/lib/cni/networks/*",
    rule: None,
    detection: Some(Detection {
        signs: &[&BLOCK_FULL],
        judge,
        refines: &[],
        course: &course::SOME_PODS,
    }),
};

static BLOCK_FULL: Sign = Sign {
    name: "no pod address left",
    role: Role::Telling,
    wordings: &[Wording::new("no IP addresses available in range set")
        .matching(r"no IP addresses available in range set: ([0-9a-f.:,-]+)")],
};

fn judge(dossier: &Dossier) -> Vec<Suspicion<'_>> {
    on_sight(dossier, &BLOCK_FULL, Confidence::Certain, |range| {
        format!("Every pod address in {range} is taken.")
    })
}
