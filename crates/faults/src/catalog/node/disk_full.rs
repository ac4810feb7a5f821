use std::time::Duration;

use poolkeeper_model::evidence::{Confidence, Dossier, Role, Sign, Suspicion, Wording};

use crate::shared::on_sight;
use crate::{Course, Detection, Fault};

pub(crate) static FAULT: Fault = Fault {
    id: "node/disk-full",
    summary: "The node's disk is past its eviction threshold.",
    description: "Images, logs or pods' scratch space fill the node or image file system, and \
        the kubelet evicts pods to free it.",
    cure: "Give the pool larger boot disks, and limit pods' logs and ephemeral storage.",
    platform_cures: &[],
    confirm: "df -h /var/lib/kubelet /var/lib/containerd",
    rule: None,
    detection: Some(Detection {
        signs: &[&PRESSURE, &RELIEVED, &EVICTING],
        judge,
        refines: &[],
        course: &COURSE,
    }),
};

static COURSE: Course = Course {
    headline: "{} is out of disk space",
    symptoms: &[&EVICTING],
    masks: &[],
    ended_by: &[&RELIEVED],
    recurs_within: Some(Duration::from_mins(15)),
    is_fatal: false,
};

static PRESSURE: Sign = Sign {
    name: "disk pressure",
    role: Role::Telling,
    wordings: &[
        Wording::new("kubelet has disk pressure"),
        Wording::new("low on resource: ephemeral-storage"),
        Wording::new("ttempting to reclaim")
            .matching(r#"[Aa]ttempting to reclaim(?: |" resourceName=")ephemeral-storage"#),
    ],
};

static RELIEVED: Sign = Sign {
    name: "no disk pressure",
    role: Role::Health,
    wordings: &[Wording::new("HasNoDiskPressure")],
};

static EVICTING: Sign = Sign {
    name: "nothing left to evict",
    role: Role::Symptom,
    wordings: &[Wording::new("eviction thresholds have been met")],
};

fn judge(dossier: &Dossier) -> Vec<Suspicion<'_>> {
    on_sight(dossier, &PRESSURE, Confidence::Certain, |_| {
        "The kubelet is short of ephemeral storage, and evicts pods to free it.".into()
    })
}
