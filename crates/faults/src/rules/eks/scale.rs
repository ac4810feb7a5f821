//! Pools that launch no machines, and system pods that no pool takes.

use poolkeeper_model::eks::{Manager, REFUSED, RefusedSetting};
use poolkeeper_model::k8s::Taint;
use poolkeeper_model::pools::InputKind;
use poolkeeper_model::{Finding, Inventory, Label, Severity};

use super::each::{each_cluster, each_pool, pools_of};

pub(super) fn bounds_invalid(inventory: &Inventory) -> Vec<Finding> {
    each_pool(inventory, |pool, eks, _| {
        let (min, max) =
            pool.size.bounds.as_ref().filter(|(min, max)| {
                min.value <= max.value && pool.input_kind != InputKind::Live
            })?;
        let desired = eks
            .desired_size
            .as_ref()
            .filter(|desired| !(min.value..=max.value).contains(&desired.value))?;
        let (bound, relation, label) = if desired.value < min.value {
            (min, "below its minimum", "at least")
        } else {
            (max, "above its maximum", "at most")
        };
        let message =
            format!("the desired size of {} is {}, which is {relation}", pool.name, desired.value);
        let why = match eks.ignores_desired_size {
            true => {
                "EKS refuses a new group like this. One that exists keeps the size that it has, which may be within the bounds."
            }
            false => REFUSED,
        };
        let finding = Finding::at(
            Severity::error_if(!eks.ignores_desired_size),
            message,
            (bound, format!("{label} {}", bound.value)),
            why,
        );
        Some(finding.see(desired.labels(format!("the desired size is {}", desired.value))))
    })
}

pub(super) fn disk_key_unusable(inventory: &Inventory) -> Vec<Finding> {
    each_pool(inventory, |pool, eks, _| {
        eks.unusable_keys.iter().map(|unusable| {
            let message = format!("Auto Scaling may not use {} for the volumes of {}", unusable.key.value, pool.name);
            let why = "Each machine is ended as soon as it is launched, unless a grant is made elsewhere.";
            Finding::at(Severity::Warning, message, (&unusable.key, "the volumes' key"), why)
                .see([Label::new(unusable.policy, "its policy does not let AWSServiceRoleForAutoScaling use it and make grants")])
        })
    })
}

pub(super) fn request_invalid(inventory: &Inventory) -> Vec<Finding> {
    let finding = |owner: &str, refused: &RefusedSetting| {
        let message = format!("{} does not take a setting of {owner}", refused.by);
        let why = match refused.is_certain {
            true => "It refuses the whole declaration, so no nodes come up.",
            false => {
                "The declaration is refused or loses this setting, unless it is completed elsewhere."
            }
        };
        Finding::new(Severity::error_if(refused.is_certain), message, refused.place.clone(), why)
            .cure(&refused.cure)
    };
    let of_clusters = each_cluster(inventory, |cluster, eks| {
        eks.refused_settings.iter().map(|refused| finding(&cluster.name, refused))
    });
    let of_pools = each_pool(inventory, |pool, eks, _| {
        eks.refused_settings
            .iter()
            .map(|refused| finding(refused.owner.as_ref().unwrap_or(&pool.name), refused))
    });
    [of_clusters, of_pools].concat()
}

pub(super) fn requirements_unsatisfiable(inventory: &Inventory) -> Vec<Finding> {
    each_pool(inventory, |pool, eks, _| {
        let contradiction = eks.node_pool.as_ref()?.requirements.contradiction();
        let (first, others) = contradiction.split_first()?;
        let message = format!("no instance type meets all the requirements of {}", pool.name);
        let label = match first.missed_values() {
            Some(possible) => format!("the label can only be {}", possible.join(" or ")),
            None => "nothing that this allows is left".to_owned(),
        };
        let place = Label::new(first.span, label);
        let finding = Finding::new(
            Severity::Error,
            message,
            place,
            "Karpenter launches nothing for the pool, so its pods stay pending.",
        );
        Some(finding.see(others.iter().map(|other| Label::new(other.span, "this rules it out"))))
    })
}

pub(super) fn selector_matches_nothing(inventory: &Inventory) -> Vec<Finding> {
    each_pool(inventory, |_, eks, _| {
        eks.node_pool.iter().flat_map(|pool| &pool.empty_selectors).filter_map(|selector| {
            let message = format!("{} selects no {}", eks.class_name()?, selector.value);
            let why = "No machine is launched, unless the tags are set elsewhere.";
            Some(Finding::at(
                Severity::Warning,
                message,
                (selector, "matches nothing in the input"),
                why,
            ))
        })
    })
}

pub(super) fn template_missing(inventory: &Inventory) -> Vec<Finding> {
    each_pool(inventory, |pool, eks, _| {
        let class = eks.node_pool.as_ref().filter(|own| own.is_class_missing)?.class.given()?;
        let message = format!(
            "{} refers to the node class {}, which is not in the input",
            pool.name, class.value
        );
        let why =
            "The pool is never ready and launches nothing, unless the class is kept elsewhere.";
        let finding =
            Finding::at(Severity::Warning, message, (class, "no class has this name"), why);
        Some(finding.cure("Make `nodeClassRef.name` the name of a node class, or add that class."))
    })
}

pub(super) fn no_pool_fits(inventory: &Inventory) -> Vec<Finding> {
    each_cluster(inventory, |cluster, eks| {
        eks.system_pods.iter().filter_map(|pod| {
            if eks.has_unseen_groups || cluster.has_unseen_pools && !pod.is_karpenter {
                return None;
            }
            let repels = |taint: &&Taint| taint.effect != "PreferNoSchedule" && !pod.tolerations.iter().any(|own| own.tolerates(taint));
            let pools = pools_of(cluster).filter(|(_, pool)| !pod.is_karpenter || pool.manager != Manager::Karpenter);
            let taints = pools.map(|(pool, _)| {
                let taint = pool.node.taints.iter().find(repels)?;
                Some(Label::new(pool.taints.span().unwrap_or(pool.span), format!("has the taint {taint}")))
            });
            let taints = taints.collect::<Option<Vec<_>>>().filter(|taints| !taints.is_empty())?;
            let message = format!("every pool of {} is tainted against {}", cluster.name, pod.name);
            let why = "Its pods stay pending, unless the cluster has pools that are kept elsewhere.";
            let finding = Finding::new(Severity::Warning, message, Label::new(pod.span, format!("installs {}", pod.name)), why);
            Some(finding.see(taints).cure("Give it a toleration, or taint one group with only CriticalAddonsOnly, which it tolerates."))
        })
    })
}
