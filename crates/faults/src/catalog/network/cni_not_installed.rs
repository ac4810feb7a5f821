use std::time::Duration;

use poolkeeper_model::evidence::{Confidence, Dossier, Suspicion};

use crate::signs::health::REGISTERED;
use crate::signs::symptoms::{NETWORK_NOT_READY, NOT_READY};
use crate::{Detection, Fault, course};

pub(crate) static FAULT: Fault = Fault {
    id: "network/cni-not-installed",
    summary: "No network add-on has written a CNI configuration on the node.",
    description: "Every node says \"cni plugin not initialized\" until the add-on's pod has run, \
        and so does every node that cannot join. It is the cause only on a node that has \
        registered and stays that way.",
    cure: "Install the network add-on, or find out why its DaemonSet's pod does not run on this \
        pool.",
    platform_cures: &[],
    confirm: "kubectl get pods -A -o wide --field-selector spec.nodeName=NODE",
    rule: None,
    detection: Some(Detection {
        signs: &[],
        judge,
        refines: &[],
        course: &course::STAYS_NOT_READY,
    }),
};

/// Longer than an add-on takes to start on a new node.
const PATIENCE: Duration = Duration::from_secs(120);

fn judge(dossier: &Dossier) -> Vec<Suspicion<'_>> {
    let failures = dossier.sightings(&[&NETWORK_NOT_READY]);
    let has_status = dossier.shows(&NOT_READY);
    let has_lasted = failures.iter().any(|it| it.has_persisted(PATIENCE));
    let has_registered = dossier.shows(&REGISTERED);
    if failures.is_empty() || !(has_status || has_lasted && has_registered) {
        return Vec::new();
    }
    let message = "The node has joined, but nothing has configured its pod network.".into();
    vec![Suspicion::new(Confidence::Likely, message, failures)]
}
