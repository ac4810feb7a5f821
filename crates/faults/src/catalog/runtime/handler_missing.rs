use poolkeeper_model::evidence::{Confidence, Dossier, Role, Sign, Suspicion, Wording};

use crate::shared::on_sight;
use crate::{Detection, Fault, course};

pub(crate) static FAULT: Fault = Fault {
    id: "runtime/handler-missing",
    summary: "A pod's RuntimeClass names a handler that the node's runtime does not have.",
    description: "A RuntimeClass is cluster-wide, and its handler is configured node by node. \
        Without a node selector its pods land on nodes that lack it.",
    cure: "Add the handler to the pool's runtime configuration, or give the RuntimeClass a node \
        selector for the pools that have it.",
    platform_cures: &[],
    confirm: "crictl info | grep -A20 runtimes",
    rule: None,
    detection: Some(Detection {
        signs: &[&NO_HANDLER],
        judge,
        refines: &[],
        course: &course::SOME_PODS,
    }),
};

static NO_HANDLER: Sign = Sign {
    name: "handler not configured",
    role: Role::Telling,
    wordings: &[
        Wording::new("no runtime for \"").matching(r#"no runtime for "([^"]+)" is configured"#),
        Wording::new("RuntimeHandler \"").matching(r#"RuntimeHandler "([^"]+)" not supported"#),
    ],
};

fn judge(dossier: &Dossier) -> Vec<Suspicion<'_>> {
    on_sight(dossier, &NO_HANDLER, Confidence::Certain, |handler| {
        format!("The runtime has no handler named {handler}.")
    })
}
