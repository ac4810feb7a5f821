use poolkeeper_model::evidence::{Confidence, Dossier, Suspicion};

use crate::shared::pulls;
use crate::{Detection, Fault, course};

pub(crate) static FAULT: Fault = Fault {
    id: "runtime/sandbox-image-unpullable",
    summary: "The node cannot get the pause image.",
    description: "Every pod's sandbox runs that image, so no pod starts. The error inside is the \
        runtime's own pull, not the application's.",
    cure: "Point the pool's runtime at a pause image that its nodes can pull, or put the image \
        in the node image.",
    platform_cures: &[],
    confirm: "containerd config dump | grep -i sandbox",
    rule: None,
    detection: Some(Detection { signs: &[], judge, refines: &[], course: &course::NO_PODS }),
};

fn judge(dossier: &Dossier) -> Vec<Suspicion<'_>> {
    let images = pulls::images(dossier, |pull| pull.is_sandbox);
    pulls::suspect_each(images, Confidence::Certain, |image| {
        format!("The runtime cannot pull {image}, which every pod needs.")
    })
}
