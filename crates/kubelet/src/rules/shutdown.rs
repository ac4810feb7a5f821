//! Graceful node shutdown.

use poolkeeper_source::duration::SECOND;

use super::common::{apply_all, needs_gate};
use crate::{Effective, Problem};

const WHOLE: &str = "shutdownGracePeriod";
const CRITICAL: &str = "shutdownGracePeriodCriticalPods";
const BY_PRIORITY: &str = "shutdownGracePeriodByPodPriority";
const GATE: &str = "GracefulNodeShutdown";

pub(super) fn check(config: &Effective) -> Vec<Problem> {
    let mut problems =
        Vec::from_iter([WHOLE, CRITICAL].into_iter().filter_map(|path| period(config, path)));
    if problems.is_empty() {
        problems = apply_all(&[critical_share], config);
    }
    problems.extend(by_priority(config));
    problems
}

fn period(config: &Effective, path: &str) -> Option<Problem> {
    let period = config.duration(path).filter(|period| period.value != 0)?;
    if config.disabled_gate(GATE).is_some() {
        return needs_gate(config, GATE, &format!("`{path}`"), period.span)
            .filter(|_| period.value > 0);
    }
    (period.value < SECOND)
        .then(|| period.refuse(format!("`{path}` must be zero or at least 1s"), "too short"))
}

fn critical_share(config: &Effective) -> Option<Problem> {
    let whole = config.duration(WHOLE).filter(|_| config.disabled_gate(GATE).is_none())?;
    let share = config.duration(CRITICAL).filter(|share| share.value > whole.value)?;
    let message = format!("`{CRITICAL}` is part of `{WHOLE}`, so it cannot be longer");
    Some(share.refuse(message, "too long").with_related(whole.span, "the whole period"))
}

fn by_priority(config: &Effective) -> Option<Problem> {
    config.items(BY_PRIORITY).first()?;
    let (list, what) = (config.key_span(BY_PRIORITY), format!("`{BY_PRIORITY}`"));
    needs_gate(config, "GracefulNodeShutdownBasedOnPodPriority", &what, list).or_else(|| {
        let period = config.duration(WHOLE).filter(|period| period.value > 0)?;
        let problem =
            period.refuse(format!("`{WHOLE}` cannot be used together with {what}"), "set here");
        Some(
            problem
                .with_related(list, "conflicts with this setting")
                .cure("Remove one of the two settings."),
        )
    })
}
