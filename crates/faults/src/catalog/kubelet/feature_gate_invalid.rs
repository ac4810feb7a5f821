use poolkeeper_kubelet::Topic;
use poolkeeper_model::evidence::{Confidence, Dossier, Role, Sign, Suspicion, Wording};
use poolkeeper_model::{Finding, Inventory};

use crate::shared::{kubelet, on_sight};
use crate::{Detection, Fault, course};

pub(crate) static FAULT: Fault = Fault {
    id: "kubelet/feature-gate-invalid",
    summary: "The kubelet is given a feature gate that it does not know or cannot change.",
    description: "Gates are locked when their feature is finished and dropped a few releases \
        later, so a configuration that worked stops working at an upgrade. The kubelet names one \
        gate at a time; there may be more. OpenShift's kubelet only warns of unknown gates.",
    cure: "Remove the gate from the pool's configuration. `poolkeeper check --kubelet-version \
        VERSION` lists all such gates at once.",
    platform_cures: &[],
    confirm: "journalctl -u kubelet -n 50",
    rule: Some(rule),
    detection: Some(Detection {
        signs: &[&REFUSED],
        judge,
        refines: &[],
        course: &course::KUBELET_EXITS,
    }),
};

/// The API server and kube-proxy use the same words, so the kubelet's own must come before.
static REFUSED: Sign = Sign {
    name: "feature gate refused",
    role: Role::Telling,
    wordings: &[
        Wording::new("in-flight KubeletConfiguration").matching(GATE),
        Wording::new("set feature gates from initial flags").matching(GATE),
    ],
};

const GATE: &str = r"(?:unrecognized feature gate:|cannot set feature gate) (\w+)";

fn rule(inventory: &Inventory) -> Vec<Finding> {
    let why = "The kubelet exits at start-up on such a gate, so every node that gets this \
        configuration goes NotReady or never joins.";
    kubelet::findings(inventory, Topic::FeatureGate, why)
}

fn judge(dossier: &Dossier) -> Vec<Suspicion<'_>> {
    on_sight(dossier, &REFUSED, Confidence::Certain, |gates| {
        format!("This version of the kubelet refuses the feature gate {gates}.")
    })
}
