//! The rules on how OpenShift rolls kubelet settings out to a pool.

use poolkeeper_model::openshift::{MachinePool, Render, Shadowed, Source, UnmatchedSelector};
use poolkeeper_model::{Finding, Inventory, Label, Platform, Severity};

use crate::rules::table::Table;
use crate::shared::listed;
use crate::shared::renders::{is_refused, setting_names};

pub(super) const RULES: Table = &[
    ("rollout/config-shadowed", config_shadowed),
    ("rollout/partial-render", partial_render),
    ("rollout/pool-paused", pool_paused),
    ("rollout/selector-matches-nothing", selector_matches_nothing),
];

pub(super) fn config_shadowed(inventory: &Inventory) -> Vec<Finding> {
    let pools = inventory.machine_pools.iter();
    pools.flat_map(|pool| pool.shadowed.iter().map(|loser| shadowed(pool, loser))).collect()
}

fn shadowed(pool: &MachinePool, Shadowed { source, winner, lost }: &Shadowed) -> Finding {
    let (pool, lost) = (&pool.name, setting_names(lost));
    let (message, why) = if winner.is_applied || source.is_applied {
        let verb = if winner.is_applied { "replaces" } else { "will replace" };
        (
            format!("{winner} {verb} {source} in pool {pool}"),
            format!("The pool's nodes do not get {lost}."),
        )
    } else {
        (
            format!("only one of {source} and {winner} will take effect in pool {pool}"),
            format!("If {winner} is merged last, the pool's nodes do not get {lost}."),
        )
    };
    let cure = match winner.is_generated {
        true => format!(
            "The Machine Config Operator generated {winner}, so do not edit it. Put the settings \
            into the KubeletConfig that owns it. If no KubeletConfig owns it, create one that \
            selects pool {pool}."
        ),
        false => format!("Move the settings that this pool needs into {winner}."),
    };
    let place = Label::new(source.span, "its settings are lost");
    let related = vec![Label::new(winner.span, "writes the whole kubelet.conf")];
    Finding { related, ..finding(Severity::Warning, message, place, &why).cure(cure) }
}

pub(super) fn partial_render(inventory: &Inventory) -> Vec<Finding> {
    let per_pool = inventory.machine_pools.iter().flat_map(|pool| {
        let renders = pool.renders.iter().filter(|render| !render.lacks.is_empty());
        renders.filter_map(move |render| Some(partial(pool, pool.source.as_ref()?, render)))
    });
    per_pool.collect()
}

pub(crate) fn partial_render_message(source: &Source, render: &Render) -> String {
    format!("{} is missing settings from {source}: {}", render.name, setting_names(&render.lacks))
}

fn partial(pool: &MachinePool, source: &Source, render: &Render) -> Finding {
    let (severity, effect) = match (is_refused(render), render.is_target) {
        (true, _) => {
            (Severity::Error, "The kubelet cannot start with the settings that it does contain.")
        }
        (false, true) => (
            Severity::Warning,
            "Nodes reboot to apply it, and reboot again when the missing settings are rendered.",
        ),
        (false, false) => (
            Severity::Note,
            "The pool now targets a newer rendered MachineConfig, and these nodes will be updated \
            to it.",
        ),
    };
    let missing = render.lacks.iter().filter_map(|(_, setting)| setting.span);
    let related =
        missing.map(|span| Label::new(span, "not in the rendered MachineConfig")).collect();
    let place = Label::new(render.span, "this file is incomplete");
    let why = format!("{} {effect}", pool.rollout_status(render));
    Finding { related, ..finding(severity, partial_render_message(source, render), place, &why) }
}

pub(super) fn pool_paused(inventory: &Inventory) -> Vec<Finding> {
    inventory.machine_pools.iter().filter_map(paused).collect()
}

fn paused(pool: &MachinePool) -> Option<Finding> {
    let (paused, waiting) = (pool.paused?, pool.waiting.as_ref()?);
    let cure = pool.renders.iter().find(|render| render.is_target).map(|target| {
        match (is_refused(target), target.lacks.is_empty()) {
            (true, _) => {
                "Do not unpause the pool. The kubelet cannot start with the rendered MachineConfig \
                that the pool targets."
            }
            (false, false) => {
                "Do not unpause the pool yet. The rendered MachineConfig that it targets is \
                incomplete."
            }
            (false, true) if target.worst_problem.is_some() => {
                "Resolve the warning about the rendered MachineConfig that the pool targets, then \
                unpause the pool."
            }
            (false, true) => {
                "No fault was found in the rendered MachineConfig that the pool targets. Check \
                with whoever paused the pool, then unpause it."
            }
        }
    });
    let message = format!("pool {} is paused with an update waiting", pool.name);
    let place = Label::new(paused, "no more nodes are updated");
    let why = format!("The pool's nodes do not get {waiting} until you unpause the pool.");
    Some(Finding {
        cure: cure.map(String::from),
        ..finding(Severity::Warning, message, place, &why)
    })
}

pub(super) fn selector_matches_nothing(inventory: &Inventory) -> Vec<Finding> {
    inventory.unmatched_selectors.iter().map(unmatched).collect()
}

fn unmatched(selector: &UnmatchedSelector) -> Finding {
    let is_for_nodes = selector.keys.iter().any(|key| key.starts_with("node-role.kubernetes.io/"));
    let label = match listed(selector.pools.iter().map(String::as_str)) {
        _ if selector.keys.is_empty() => "an empty selector matches nothing".to_owned(),
        _ if is_for_nodes => "this is a node label, and no MachineConfigPool has it".to_owned(),
        pools if pools.is_empty() => {
            "the Machine Config Operator found no pool with these labels".to_owned()
        }
        pools => format!("does not match the labels of {pools}"),
    };
    let message = format!("KubeletConfig {} selects no pool", selector.name);
    let why = "No MachineConfig is rendered from it, so no node gets its settings.";
    finding(Severity::Warning, message, Label::new(selector.span, label), why)
}

fn finding(severity: Severity, message: String, place: Label, why: &str) -> Finding {
    Finding::new(severity, message, place, why).on(Platform::OpenShift)
}
