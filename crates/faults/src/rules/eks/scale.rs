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
            (min, "below its minimum", "the minimum is")
        } else {
            (max, "above its maximum", "the maximum is")
        };
        let message =
            format!("the desired size of {} is {}, which is {relation}", pool.name, desired.value);
        let why = match eks.ignores_desired_size {
            true => {
                "EKS rejects a new node group with these sizes. An existing node group keeps its \
                current size, which may be between the minimum and the maximum."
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
            let message = format!(
                "Auto Scaling is not allowed to use {} for the volumes of {}",
                unusable.key.value, pool.name
            );
            let why = "Each instance is terminated as soon as it is launched, unless a KMS grant \
                is created elsewhere.";
            Finding::at(
                Severity::Warning,
                message,
                (&unusable.key, "the KMS key for the volumes"),
                why,
            )
            .see([Label::new(
                unusable.policy,
                "the key policy does not let AWSServiceRoleForAutoScaling use the key and create \
                grants",
            )])
        })
    })
}

pub(super) fn request_invalid(inventory: &Inventory) -> Vec<Finding> {
    let finding = |owner: &str, refused: &RefusedSetting| {
        let message = format!("{} does not accept a setting of {owner}", refused.by);
        let why = match refused.is_certain {
            true => "The whole definition is rejected, so no nodes are created.",
            false => {
                "The definition is rejected or this setting is dropped, unless the definition is \
                completed elsewhere."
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
            None => "none of these values meets the other requirements".to_owned(),
        };
        let place = Label::new(first.span, label);
        let finding = Finding::new(
            Severity::Error,
            message,
            place,
            "Karpenter launches no instances for the pool, so its pods stay Pending.",
        );
        Some(finding.see(
            others.iter().map(|other| Label::new(other.span, "this requirement conflicts with it")),
        ))
    })
}

pub(super) fn selector_matches_nothing(inventory: &Inventory) -> Vec<Finding> {
    each_pool(inventory, |_, eks, _| {
        eks.node_pool.iter().flat_map(|pool| &pool.empty_selectors).filter_map(|selector| {
            let message = format!("{} selects no {}", eks.class_name()?, selector.value);
            let why = "No instance is launched, unless the tags are set elsewhere.";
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
        let why = "The NodePool never becomes Ready and launches nothing, unless the node class is \
            defined elsewhere.";
        let finding =
            Finding::at(Severity::Warning, message, (class, "no node class has this name"), why);
        Some(finding.cure(
            "Set `nodeClassRef.name` to the name of an existing node class, or add the missing \
            node class.",
        ))
    })
}

pub(super) fn no_pool_fits(inventory: &Inventory) -> Vec<Finding> {
    each_cluster(inventory, |cluster, eks| {
        eks.system_pods.iter().filter_map(|pod| {
            if eks.has_unseen_groups || cluster.has_unseen_pools && !pod.is_karpenter {
                return None;
            }
            let repels = |taint: &&Taint| {
                taint.effect != "PreferNoSchedule"
                    && !pod.tolerations.iter().any(|own| own.tolerates(taint))
            };
            let pools = pools_of(cluster)
                .filter(|(_, pool)| !pod.is_karpenter || pool.manager != Manager::Karpenter);
            let taints = pools.map(|(pool, _)| {
                let taint = pool.node.taints.iter().find(repels)?;
                Some(Label::new(
                    pool.taints.span().unwrap_or(pool.span),
                    format!("has the taint {taint}"),
                ))
            });
            let taints = taints.collect::<Option<Vec<_>>>().filter(|taints| !taints.is_empty())?;
            let message = format!(
                "every pool of {} has a taint that {} does not tolerate",
                cluster.name, pod.name
            );
            let why = "Its pods stay Pending, unless the cluster has other pools that are defined \
                elsewhere.";
            let finding = Finding::new(
                Severity::Warning,
                message,
                Label::new(pod.span, format!("installs {}", pod.name)),
                why,
            );
            Some(finding.see(taints).cure(
                "Give its pods a toleration, or make CriticalAddonsOnly the only taint of one node \
                group. The pods already tolerate that taint.",
            ))
        })
    })
}
