//! The kubelet model's problems, as findings.

use poolkeeper_kubelet::{Impact, Problem, Topic};
use poolkeeper_model::{
    BlockPath, Change, Finding, Fix, Inventory, Label, NewValue, Severity, Subject,
};
use poolkeeper_source::Span;

use super::each::each_pool;
use crate::rules::table::Table;
use crate::shared::kubelet::kernel_defaults;

pub(super) const RULES: Table = &[
    ("join/label-forbidden", label_forbidden),
    ("kubelet/config-invalid", config_invalid),
    ("kubelet/eviction-defaults-dropped", eviction_defaults_dropped),
    ("kubelet/feature-gate-invalid", feature_gate_invalid),
    ("kubelet/flag-removed", flag_removed),
    ("kubelet/kernel-defaults-mismatch", kernel_defaults_mismatch),
    ("kubelet/setting-ignored", setting_ignored),
];

pub(super) fn config_invalid(inventory: &Inventory) -> Vec<Finding> {
    let why = "The kubelet exits at start-up, so every node that gets this configuration goes \
        NotReady or never joins.";
    let denied = "The platform rejects the whole object, so none of its settings reach a node.";
    let of_pools = each_pool(inventory, |pool, _| {
        pool.kubelet_problems
            .iter()
            .map(|problem| finding(problem, pool.span, pool.profile.refusal))
    });
    [findings(inventory, Topic::Setting, why), findings(inventory, Topic::Denied, denied), of_pools]
        .concat()
}

pub(super) fn label_forbidden(inventory: &Inventory) -> Vec<Finding> {
    let why = "The kubelet exits at start-up when it is given this label, so the nodes never join.";
    findings(inventory, Topic::NodeLabel, why)
}

pub(super) fn eviction_defaults_dropped(inventory: &Inventory) -> Vec<Finding> {
    let why = "The nodes start, but the kubelet does not evict pods when a resource without a \
        threshold runs out.";
    findings(inventory, Topic::EvictionDefaults, why)
}

pub(super) fn feature_gate_invalid(inventory: &Inventory) -> Vec<Finding> {
    let why = "The kubelet exits at start-up because of this feature gate, so every node that gets \
        this configuration goes NotReady or never joins.";
    findings(inventory, Topic::FeatureGate, why)
}

pub(super) fn flag_removed(inventory: &Inventory) -> Vec<Finding> {
    let why = "The kubelet exits at start-up because of this flag, so every node that gets the \
        flag goes NotReady or never joins.";
    findings(inventory, Topic::UnknownFlag, why)
}

pub(super) fn kernel_defaults_mismatch(inventory: &Inventory) -> Vec<Finding> {
    let why = format!(
        "The kubelet exits at the next boot unless the node already has {}.",
        kernel_defaults()
    );
    findings(inventory, Topic::KernelDefaults, &why)
}

pub(super) fn setting_ignored(inventory: &Inventory) -> Vec<Finding> {
    let why = "The nodes start without the value that you intended.";
    findings(inventory, Topic::Ignored, why)
}

fn findings(inventory: &Inventory, topic: Topic, why: &str) -> Vec<Finding> {
    let per_setup = inventory.kubelets.iter().enumerate().flat_map(|(at, setup)| {
        let problems = setup.problems.iter().filter(move |problem| problem.topic == topic);
        let reach = setup.delivery.as_ref().and_then(|delivery| delivery.rollout_status.as_deref());
        let why = reach.map_or(why.to_owned(), |reach| format!("{reach} {why}"));
        problems.map(move |problem| {
            let finding = finding(problem, setup.span, &why);
            let mut fixes = setup.origin.fixes.iter().filter(|_| problem.impact == Impact::Refusal);
            let own = fixes.find(|own| own.topic == topic && Some(own.span) == problem.span);
            let fix = own.map(|own| own.fix.clone()).or(finding.fix);
            Finding {
                platform: setup.platform,
                subject: Some(Subject::Kubelet(at)),
                fix,
                ..finding
            }
        })
    });
    per_setup.collect()
}

/// `span` is where to point when no one value is to blame.
fn finding(problem: &Problem, span: Span, why: &str) -> Finding {
    Finding {
        severity: match problem.impact {
            Impact::Refusal => Severity::Error,
            Impact::Risk => Severity::Warning,
            Impact::Remark => Severity::Note,
        },
        message: problem.message.clone(),
        place: Label::new(problem.span.unwrap_or(span), &problem.label),
        related: problem.related.iter().map(|(span, text)| Label::new(*span, text)).collect(),
        why: problem.caveat.as_ref().map_or(why.to_owned(), |caveat| format!("{why} {caveat}")),
        cure: problem.cure.clone(),
        platform: None,
        subject: None,
        since: None,
        fix: grace_periods(problem),
    }
}

fn grace_periods(problem: &Problem) -> Option<Fix> {
    const PERIOD: &str = "1m30s";
    // The kubelet's signals have a dot, and the provider's do not.
    let is_kubelets = problem.lacking_grace.first()?.contains('.');
    let field = if is_kubelets { "evictionSoftGracePeriod" } else { "eviction_soft_grace_period" };
    let settings =
        problem.lacking_grace.iter().map(|signal| (signal.clone(), NewValue::Text(PERIOD.into())));
    let at = BlockPath { start: problem.span?, up: 1, down: vec![field] };
    Some(Fix {
        title: format!("Give {} a grace period of {PERIOD}.", problem.lacking_grace.join(", ")),
        risk: Some("it chooses a value for you".to_owned()),
        reminder: None,
        changes: vec![Change::Set { at, settings: settings.collect() }],
    })
}
