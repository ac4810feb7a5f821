//! What going from one revision to another would do to a node, or why it must not.

use std::collections::{BTreeMap, BTreeSet};

use poolkeeper_cluster::{Base, Content, Disruption};
use poolkeeper_kubelet::{CanonicalValue, Impact, KERNEL_DEFAULTS, Problem, Topic, Values, assess};

use crate::disruption;
use crate::kubelet::LayeredConfig;
use crate::next_release::{self, NextRelease};
use crate::reservations::Reservations;
use crate::validation::validation_errors;

#[derive(Debug, Clone, PartialEq)]
pub struct Change {
    pub edits: Vec<Edit>,
    pub disruption: Disruption,
    /// The CPU and memory managers' checkpoints must be removed, both to apply the change and to
    /// roll it back.
    pub invalidates_checkpoints: bool,
    /// Problems with which the kubelet starts, but perhaps not as meant.
    pub warnings: Vec<String>,
    /// What the revision reserves, for the caller to compare with the Node's capacity.
    pub reservations: Reservations,
    pub next_release: NextRelease,
}

/// One effective difference. `None` is unset.
#[derive(Debug, Clone, PartialEq)]
pub struct Edit {
    pub name: String,
    pub before: Option<String>,
    pub after: Option<String>,
    pub needs: Disruption,
}

/// The reasons why a change is refused. There is at least one.
pub type Invalid = Vec<String>;

pub fn change(base: &Base, from: &Content, to: &Content) -> Result<Change, Invalid> {
    let [bare, before, after] =
        [&Content::default(), from, to].map(|content| LayeredConfig::new(base, content));
    let (old, new) = (before.values(), after.values());
    let (mut errors, warnings) = problems(&bare, &after);
    errors.extend(validation_errors(to));
    errors.extend(after.overridden().into_iter().map(|name| {
        format!(
            "{name} would have no effect: a flag or a later drop-in of the kubelet overrides it"
        )
    }));
    let immutable = bare.values().differences(&new).into_iter().filter(disruption::is_immutable);
    errors.extend(
        immutable
            .map(|difference| format!("{} cannot be changed on a running node", difference.name)),
    );
    errors.extend(crate::runtime::ignored(base, from, to));
    if !errors.is_empty() {
        return Err(errors);
    }

    let pins_cpus =
        [&old, &new].iter().any(|values| has_value(values, "cpuManagerPolicy", "static"));
    let differences = old.differences(&new);
    let shown = |setting: &Option<CanonicalValue>| {
        setting.as_ref().map(|setting| setting.shown().to_owned())
    };
    // A kubelet sets its sysctls itself until it is told to protect them, so only a boot shows
    // whether the host does.
    let is_protected = has_value(&new, "protectKernelDefaults", "true");
    let needed_for_sysctl = |name: &str| {
        let is_kernel_default = KERNEL_DEFAULTS.iter().any(|(sysctl, _)| *sysctl == name);
        let needs_boot = is_protected && (is_kernel_default || name == "protectKernelDefaults");
        if needs_boot { Disruption::Reboot } else { Disruption::Restart }
    };
    let mut edits = Vec::from_iter(differences.iter().map(|difference| Edit {
        name: difference.name.clone(),
        before: shown(&difference.before),
        after: shown(&difference.after),
        needs:
            disruption::needed_for(difference, pins_cpus).max(needed_for_sysctl(&difference.name)),
    }));
    edits.extend(compare(
        "sysctl",
        &from.sysctls,
        &to.sysctls,
        |sysctl| sysctl.0.clone(),
        needed_for_sysctl,
    ));
    // A file's text is never shown: it may hold a registry's credentials.
    let file = |file: &poolkeeper_cluster::File| format!("{} bytes", file.content.len());
    edits.extend(compare("file", &from.files, &to.files, file, |_| Disruption::Restart));
    let permission = |permission: &poolkeeper_cluster::Permission| {
        let parts = permission
            .mode
            .as_deref()
            .into_iter()
            .chain(permission.root_owned.then_some("root:root"));
        Vec::from_iter(parts).join(" ")
    };
    edits.extend(compare("permissions of", &from.permissions, &to.permissions, permission, |_| {
        Disruption::Restart
    }));
    let (old_handlers, new_handlers) = (&from.runtime_handlers, &to.runtime_handlers);
    edits.extend(compare(
        "handler",
        old_handlers,
        new_handlers,
        |handler| handler.runtime_type.clone(),
        |name| {
            if old_handlers.contains_key(name) { Disruption::Drain } else { Disruption::Restart }
        },
    ));
    Ok(Change {
        disruption: edits.iter().map(|edit| edit.needs).max().unwrap_or(Disruption::Restart),
        invalidates_checkpoints: differences
            .iter()
            .any(|difference| disruption::invalidates_checkpoints(difference, pins_cpus)),
        edits,
        warnings,
        reservations: Reservations::between(&bare.values(), &new),
        next_release: next_release::judge(base, to),
    })
}

fn has_value(values: &Values, name: &str, value: &str) -> bool {
    values.get(name).is_some_and(|setting| setting.shown() == value)
}

/// The errors and warnings that the revision adds to those of the node's own configuration.
fn problems(bare: &LayeredConfig, after: &LayeredConfig) -> (Vec<String>, Vec<String>) {
    let known = assess(&bare.layers, bare.target);
    let is_new = |problem: &Problem| known.iter().all(|known| known.message != problem.message);
    let (mut errors, mut warnings) = (Vec::new(), Vec::new());
    for problem in assess(&after.layers, after.target).into_iter().filter(is_new) {
        // In a fragment, a key with no effect is a mistake, unless a newer kubelet may know it.
        let is_error = problem.impact == Impact::Refusal
            || problem.topic == Topic::KernelDefaults
            || problem.topic == Topic::Ignored && !problem.may_be_accepted;
        let cure = match (problem.cure, problem.topic) {
            (Some(cure), _) => format!(". {}", cure.trim_end_matches('.')),
            (None, Topic::KernelDefaults) => {
                let wanted = KERNEL_DEFAULTS.iter().map(|(name, value)| format!("{name}: {value}"));
                format!(". Add these sysctls: {}", Vec::from_iter(wanted).join(", "))
            }
            (None, _) => String::new(),
        };
        if is_error { &mut errors } else { &mut warnings }.push(problem.message + &cure);
    }
    (errors, warnings)
}

fn compare<T: PartialEq>(
    kind: &str,
    from: &BTreeMap<String, T>,
    to: &BTreeMap<String, T>,
    show: impl Fn(&T) -> String,
    needs: impl Fn(&str) -> Disruption,
) -> Vec<Edit> {
    let names: BTreeSet<_> = from.keys().chain(to.keys()).collect();
    let changed = names.into_iter().filter(|name| from.get(*name) != to.get(*name));
    let edit = |name: &String| Edit {
        name: format!("{kind} {name}"),
        before: from.get(name).map(&show),
        after: to.get(name).map(&show),
        needs: needs(name),
    };
    changed.map(edit).collect()
}
