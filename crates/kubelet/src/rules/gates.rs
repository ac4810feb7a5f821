//! Feature gates that a release does not know, will not change, or takes only together.

use std::collections::BTreeMap;

use poolkeeper_source::{Span, nearest};

use crate::table::Table;
use crate::{Distribution, Effective, Impact, Problem, Topic, Tree, Value};

/// Judges the gates of a decoded file, or of all the layers merged.
pub(crate) fn refused(config: &Tree, table: &Table, distribution: Distribution) -> Vec<Problem> {
    let gates = config.at("featureGates").into_iter().flat_map(Tree::entries);
    let judged = gates.filter(|(_, tree)| tree.span.is_some()).filter_map(|(name, tree)| {
        let problem = match (table.gates.get(name.as_str()), &tree.value) {
            (Some(gate), &Value::Bool(value)) if gate.is_locked && gate.default != Some(value) => {
                let message = format!(
                    "kubelet {} locks the feature gate {name} to {}",
                    table.version, !value
                );
                Some(
                    Problem::refusal(tree.span, message, "cannot be changed")
                        .cure("Remove the feature gate."),
                )
            }
            // OpenShift's kubelet only warns of unknown gates, and its stock files hold some.
            (None, _) if distribution == Distribution::Upstream => Some(unknown(name, tree, table)),
            _ => None,
        };
        Some(Problem { gate: Some(name.clone()), ..problem? })
    });
    judged
        .map(|problem| problem.about(Topic::FeatureGate, Impact::Refusal).version_bound())
        .collect()
}

pub(super) fn check(config: &Effective) -> Vec<Problem> {
    let mut problems = refused(&config.config, config.table, config.distribution);
    // The kubelet applies the command line's gates before it opens any file, so no file can help.
    let of_flags = config.flag("feature-gates").map(|flag| &flag.value);
    let mut unmet = unmet_dependencies(config, of_flags);
    unmet.iter_mut().for_each(|problem| problem.depends_on_unset = false);
    if unmet.is_empty() {
        unmet = unmet_dependencies(config, config.at("featureGates"));
    }
    problems.extend(unmet);
    problems
}

/// One problem for each gate that is off while gates that depend on it are on.
fn unmet_dependencies(config: &Effective, gates: Option<&Tree>) -> Vec<Problem> {
    let mut unmet = BTreeMap::<&str, Vec<(&str, Option<Span>)>>::new();
    for (&name, gate) in config.table.gates.iter().filter(|(_, gate)| !gate.needs.is_empty()) {
        let Some(on) = config.gate_among(gates, name).filter(|state| state.value) else { continue };
        for needed in &gate.needs {
            unmet.entry(needed).or_default().push((name, on.span));
        }
    }
    let problems = unmet.into_iter().filter_map(|(needed, dependents)| {
        let off = config.gate_among(gates, needed).filter(|state| !state.value)?;
        let names = Vec::from_iter(dependents.iter().map(|&(name, _)| name)).join(", ");
        let message = format!("the feature gate {needed} is off, but is required by {names}");
        let label = if off.span.is_some() { "turned off" } else { "needs another feature gate" };
        let problem = dependents.iter().fold(off.refuse(message, label), |problem, &(_, span)| {
            problem.with_related(span, "turned on here")
        });
        let problem = problem
            .about(Topic::FeatureGate, Impact::Refusal)
            .cure(format!("In the same place, turn {needed} on, or turn off {names}."))
            .version_bound()
            .may_be_accepted_if(off.span.is_none());
        Some(Problem { gate: Some(needed.to_owned()), ..problem })
    });
    problems.collect()
}

fn unknown(name: &str, tree: &Tree, table: &Table) -> Problem {
    let last_seen = Table::all().rfind(|other| other.gates.contains_key(name));
    let cure = match (last_seen, nearest(name, table.gates.keys().copied())) {
        (Some(other), _) if other.version < table.version => {
            format!(
                "Remove the feature gate. The last version known to have it is {}.",
                other.version
            )
        }
        (Some(_), _) => "Remove the feature gate, or upgrade the kubelet first.".to_owned(),
        (None, Some(suggestion)) => format!("Write `{suggestion}`."),
        (None, None) => "Remove the feature gate.".to_owned(),
    };
    let message = format!("kubelet {} has no feature gate {name}", table.version);
    Problem::refusal(tree.key_span, message, "unknown feature gate")
        .cure(cure)
        .may_be_accepted_if(last_seen.is_none())
}
