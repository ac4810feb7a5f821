use poolkeeper_model::pools::InputKind;
use poolkeeper_model::{Change, Finding, Fix, Inventory, Scope, Severity};

use super::each::each_pool;

pub(crate) fn node_count_conflict(inventory: &Inventory) -> Vec<Finding> {
    each_pool(inventory, |pool, gke| {
        let (count, initial) =
            (&gke.size.count.requested(pool.span)?, gke.size.initial_count.given()?);
        let message = format!("{} sets both node_count and initial_node_count", pool.name);
        let why = "The provider rejects the new pool during apply, even though the plan succeeds.";
        let finding = match gke.size.count.given() {
            Some(_) => {
                Finding::at(Severity::Error, message, (count, "set only one of the two"), why)
            }
            None => {
                Finding::at(Severity::Error, message, (count, "the module sets node_count"), why)
                    .cure("Set node_count = null, or remove initial_node_count.")
            }
        };
        (pool.input_kind == InputKind::Written)
            .then(|| finding.see(initial.labels("conflicts with node_count")))
    })
}

pub(crate) fn scope_alias_unexpanded(inventory: &Inventory) -> Vec<Finding> {
    each_pool(inventory, |pool, gke| {
        let aliases = gke.short_scopes.iter();
        aliases.filter(|alias| pool.kind.is_automatic() || alias.value == "gke-default").map(
            |alias| {
                let urls = Vec::from_iter(Scope::meant_by(&alias.value).iter().map(Scope::url));
                let message =
                    format!("the provider does not expand the scope alias {} here", alias.value);
                let why = "GKE may reject the alias, or create the nodes without that scope.";
                let title = format!("Write the scope {} in full.", alias.value);
                let fix = Fix {
                    risk: (!pool.kind.is_automatic())
                        .then(|| "it may replace the pool if the pool already exists".to_owned()),
                    ..Fix::safe(title, Change::replace(alias, &urls, true))
                };
                let finding =
                    Finding::at(Severity::Warning, message, (alias, "sent to GKE unchanged"), why);
                Finding {
                    fix: Some(fix),
                    ..finding.cure(format!("Write {} instead.", urls.join(", ")))
                }
            },
        )
    })
}
