//! Settings that must agree with each other: image collection, pulls, logs and shutdown.

use crate::duration::{MILLISECOND, MINUTE, SECOND};
use crate::settings::Settings;
use crate::{Form, Problem};

pub(super) fn check(settings: &Settings) -> Vec<Problem> {
    let rules = [
        image_gc_thresholds,
        image_gc_ages,
        parallel_pulls,
        quota_period,
        log_monitor_interval,
        log_query,
        critical_shutdown_share,
        shutdown_styles,
    ];
    let periods = [SHUTDOWN, CRITICAL_SHUTDOWN].map(|path| shutdown_period(settings, path));
    rules.iter().map(|rule| rule(settings)).chain(periods).flatten().collect()
}

const SHUTDOWN: &str = "shutdownGracePeriod";
const CRITICAL_SHUTDOWN: &str = "shutdownGracePeriodCriticalPods";

fn image_gc_thresholds(settings: &Settings) -> Option<Problem> {
    let low = settings.int("imageGCLowThresholdPercent", 80)?;
    let high =
        settings.int("imageGCHighThresholdPercent", 85).filter(|it| it.value <= low.value)?;
    let message = format!(
        "`imageGCLowThresholdPercent` ({}) must be below `imageGCHighThresholdPercent` ({})",
        low.value, high.value
    );
    let problem = low.refuse(&message, "too high").or_else(|| high.refuse(&message, "too low"))?;
    Some(problem.see(high.span, "the high threshold").cure("Set both; the defaults are 80 and 85."))
}

fn image_gc_ages(settings: &Settings) -> Option<Problem> {
    let minimum = settings.duration("imageMinimumGCAge", 2 * MINUTE)?;
    let maximum = settings.duration("imageMaximumGCAge", 0)?;
    if maximum.value > minimum.value.max(0) {
        return None;
    }
    let message = "`imageMaximumGCAge` must be above `imageMinimumGCAge`, which defaults to 2m";
    Some(maximum.refuse(message, "too short")?.see(minimum.span, "the minimum"))
}

fn parallel_pulls(settings: &Settings) -> Option<Problem> {
    // Left out, it follows `maxParallelImagePulls`.
    let serial = settings.bool("serializeImagePulls", false).filter(|it| it.value)?;
    let parallel = settings.int("maxParallelImagePulls", 1).filter(|it| it.value > 1)?;
    let message = "`maxParallelImagePulls` cannot be above 1 while pulls are serialized";
    let problem = parallel.refuse(message, "more than one")?.see(serial.span, "serialized here");
    Some(problem.cure("Set `serializeImagePulls: false`."))
}

fn quota_period(settings: &Settings) -> Option<Problem> {
    let period = settings.duration("cpuCFSQuotaPeriod", 100 * MILLISECOND)?;
    // Older releases went down to a microsecond.
    let shortest = if settings.table.version.minor >= 26 { MILLISECOND } else { 1_000 };
    if (shortest..=SECOND).contains(&period.value) {
        return None;
    }
    period.refuse("`cpuCFSQuotaPeriod` must be from 1ms to 1s", "out of range")
}

fn log_monitor_interval(settings: &Settings) -> Option<Problem> {
    let interval = settings.duration("containerLogMonitorInterval", 10 * SECOND);
    let interval = interval.filter(|it| it.value < 3 * SECOND)?;
    interval.refuse("`containerLogMonitorInterval` must be at least 3s", "too short")
}

fn log_query(settings: &Settings) -> Option<Problem> {
    let query = settings.bool("enableSystemLogQuery", false).filter(|it| it.value)?;
    let handler = settings.bool("enableSystemLogHandler", true).filter(|it| !it.value)?;
    let problem = query.refuse("`enableSystemLogQuery` needs `enableSystemLogHandler`", "on")?;
    Some(problem.see(handler.span, "turned off here"))
}

fn has_graceful_shutdown(settings: &Settings) -> bool {
    settings.gate("GracefulNodeShutdown").is_none_or(|gate| gate.value)
}

fn shutdown_period(settings: &Settings, path: &str) -> Option<Problem> {
    let period = settings.duration(path, 0);
    let period = period.filter(|it| it.value < SECOND && has_graceful_shutdown(settings))?;
    period.refuse(format!("`{path}` must be zero or at least 1s"), "too short")
}

fn critical_shutdown_share(settings: &Settings) -> Option<Problem> {
    let whole = settings.duration(SHUTDOWN, 0)?;
    let share = settings.duration(CRITICAL_SHUTDOWN, 0).filter(|it| it.value > whole.value)?;
    // What OpenShift's template gives the whole period is not known here.
    if whole.span.is_none() && settings.form == Form::OpenShiftOverlay {
        return None;
    }
    let message = format!("`{CRITICAL_SHUTDOWN}` is a part of `{SHUTDOWN}` and cannot be longer");
    Some(share.refuse(message, "too long")?.see(whole.span, "the whole period"))
}

fn shutdown_styles(settings: &Settings) -> Option<Problem> {
    const BY_PRIORITY: &str = "shutdownGracePeriodByPodPriority";
    settings.items(BY_PRIORITY).first()?;
    let period = settings.duration(SHUTDOWN, 0).filter(|it| it.value > 0)?;
    let problem = period.refuse(format!("`{SHUTDOWN}` excludes `{BY_PRIORITY}`"), "one way")?;
    Some(problem.see(settings.key_span(BY_PRIORITY), "the other").cure("Keep one of the two."))
}
