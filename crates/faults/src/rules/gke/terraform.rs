use poolkeeper_model::pools::InputKind;
use poolkeeper_model::{Change, Finding, Fix, Inventory, Scope, Severity};

use super::each::each_pool;

pub(crate) fn node_count_conflict(inventory: &Inventory) -> Vec<Finding> {
    each_pool(inventory, |pool, gke| {
        let (count, initial) =
            (&gke.size.count.requested(pool.span)?, gke.size.initial_count.given()?);
        let message = format!("{} sets both node_count and initial_node_count", pool.name);
        let why = "The provider refuses to create such a pool, at apply, after a plan that passes.";
        let finding = match gke.size.count.given() {
            Some(_) => Finding::at(Severity::Error, message, (count, "keep this"), why),
            None => {
                Finding::at(Severity::Error, message, (count, "the module sets node_count"), why)
                    .cure("Set node_count = null, or remove initial_node_count.")
            }
        };
        (pool.input_kind == InputKind::Written).then(|| finding.see(initial.labels("or this")))
    })
}

pub(crate) fn scope_alias_unexpanded(inventory: &Inventory) -> Vec<Finding> {
    each_pool(inventory, |pool, gke| {
        let aliases = gke.short_scopes.iter();
        aliases.filter(|alias| pool.kind.is_automatic() || alias.value == "gke-default").map(
            |alias| {
                let urls = Vec::from_iter(Scope::meant_by(&alias.value).iter().map(Scope::url));
                let message =
                    format!("the provider does not expand the scope {} here", alias.value);
                let why = "GKE may refuse it, or give the nodes no such scope.";
                let title = format!("Write the scope {} out.", alias.value);
                let fix = Fix {
                    risk: (!pool.kind.is_automatic())
                        .then(|| "it may replace the pool, if that exists already".to_owned()),
                    ..Fix::safe(title, Change::replace(alias, &urls, true))
                };
                let finding =
                    Finding::at(Severity::Warning, message, (alias, "sent as it is"), why);
                Finding {
                    fix: Some(fix),
                    ..finding.cure(format!("Write {} instead.", urls.join(", ")))
                }
            },
        )
    })
}
