//! Pools that cannot scale, and workloads that no pool can take.

use poolkeeper_model::k8s::Fit;
use poolkeeper_model::pools::Pool;
use poolkeeper_model::{Finding, Inventory, Label, Severity};

use crate::rules::each::{each_placement, each_pool};

pub(crate) fn bounds_invalid(inventory: &Inventory) -> Vec<Finding> {
    each_pool(inventory, |pool, _| {
        let (min, max) = pool.size.bounds.as_ref().filter(|(min, max)| min.value > max.value)?;
        let message = format!("the minimum size of {} is above its maximum", pool.name);
        let label = format!("the minimum is {}", min.value);
        let finding = Finding::at(Severity::Error, message, (min, label), pool.profile.refusal);
        Some(finding.see(max.labels(format!("the maximum is {}", max.value))))
    })
}

pub(crate) fn no_pool_fits(inventory: &Inventory) -> Vec<Finding> {
    const NAMED: usize = 4;
    each_placement(inventory, |workload, cluster| {
        if workload.is_daemon || cluster.has_unseen_pools {
            return None;
        }
        let refusal = |pool: &Pool| match pool.fit(workload) {
            Fit::No(reason) => Some((
                reason.span,
                format!(" The pods cannot run on {}, which {}.", pool.name, reason.text),
            )),
            _ => None,
        };
        let refusals = cluster.lasting_pools().map(refusal).collect::<Option<Vec<_>>>()?;
        let mut why =
            "The pods stay Pending, unless the cluster has other pools that are defined elsewhere."
                .to_owned();
        why.extend(refusals.iter().take(NAMED).map(|(_, text)| text.as_str()));
        why.extend(
            (refusals.len() > NAMED)
                .then(|| format!(" They cannot run on {} more either.", refusals.len() - NAMED)),
        );
        let message = format!("no pool of {} can run {}", cluster.name, workload.name);
        let place = Label::new(workload.span, "fits no pool");
        let reasons = refusals
            .iter()
            .map(|&(span, _)| Label::new(span, "this requirement excludes at least one pool"));
        Some(Finding::new(Severity::Warning, message, place, &why).see(reasons))
    })
}
