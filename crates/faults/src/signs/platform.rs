//! Which platform a node is on, which decides its cure.

use poolkeeper_model::Platform;
use poolkeeper_model::evidence::{Dossier, Role, Sign, Wording};

pub(super) static ALL: &[&Sign] = &[&GKE, &OPENSHIFT];

static GKE: Sign = Sign {
    name: "on GKE",
    role: Role::Hint,
    wordings: &[
        Wording::new("-gke.").matching(r"[0-9]-gke\.[0-9]"),
        Wording::new("cloud.google.com/gke-nodepool"),
    ],
};

static OPENSHIFT: Sign = Sign {
    name: "on OpenShift",
    role: Role::Hint,
    wordings: &[
        Wording::new("machineconfiguration.openshift.io"),
        Wording::new("node.openshift.io/os_id"),
        Wording::new("machine-config-daemon"),
    ],
};

pub fn platform_of(dossier: &Dossier) -> Option<Platform> {
    let node = dossier.subject.node().unwrap_or_default();
    let has_gke_name = node.starts_with("gke-") || node.starts_with("gk3-");
    match (has_gke_name || dossier.shows(&GKE), dossier.shows(&OPENSHIFT)) {
        (true, false) => Some(Platform::Gke),
        (false, true) => Some(Platform::OpenShift),
        _ => None,
    }
}
