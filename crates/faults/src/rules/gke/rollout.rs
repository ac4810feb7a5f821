use poolkeeper_model::gke::Upgrade;
use poolkeeper_model::pools::{InputKind, PoolKind};
use poolkeeper_model::{Finding, Inventory, Label, Setting, Severity};

use super::each::each_pool;

pub(crate) fn settings_invalid(inventory: &Inventory) -> Vec<Finding> {
    each_pool(inventory, |pool, gke| {
        if pool.kind != PoolKind::Declared {
            return None;
        }
        let Upgrade { is_blue_green, surge, unavailable } = &gke.upgrade;
        let mut written = [surge, unavailable].into_iter().filter_map(Setting::given);
        if is_blue_green.is_on()? {
            // A pool that exists keeps the values of its earlier strategy.
            let count =
                written.find(|count| count.value != 0 && pool.input_kind == InputKind::Written)?;
            let message = format!(
                "{} has surge settings, but uses the blue-green upgrade strategy",
                pool.name
            );
            let why = "The provider rejects this during apply, even though the plan succeeds.";
            let finding = Finding::at(
                Severity::Error,
                message,
                (count, "only valid with the SURGE strategy"),
                why,
            );
            return Some(finding.see([Label::new(is_blue_green.span()?, "the strategy")]));
        }
        let first =
            written.next().filter(|_| [surge.value(), unavailable.value()] == [Some(&0); 2])?;
        let message = format!(
            "the upgrade settings of {} allow neither an extra node nor an unavailable node",
            pool.name
        );
        let why = "GKE either rejects the settings or cannot upgrade the pool.";
        let finding = Finding::at(
            Severity::Warning,
            message,
            (first, "the maximum surge and the maximum unavailable are both 0"),
            why,
        );
        Some(finding.see(written.map(|count| Label::new(count.span, "also 0"))))
    })
}
