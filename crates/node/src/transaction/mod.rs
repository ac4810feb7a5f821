//! A revision as a journalled transaction. Every step can be repeated, and whichever is cut short,
//! the host ends with the old revision or the new one.

mod connectivity;
#[cfg(test)]
mod fake_host;
mod host_state;
mod journal;
mod modules;
mod prepare;
mod sysctls;
#[cfg(test)]
mod tests;
mod upgrade;
mod watch;

use anyhow::{Context, Result};
pub use journal::{Journal, PATH as JOURNAL, Removal, Stage};
use poolkeeper_cluster::status::clipped;
pub use prepare::{NodeFacts, add_upgrade_guard, prepare};

use self::connectivity::SECONDS_TO_WATCH_THE_NETWORK;
use self::journal::{Failure, Watch};
use self::watch::Verdict;
use crate::host::{Clock, Host, ServiceAction};

/// How often the guard may try to apply a revision within one boot.
const MAX_TRIES: u32 = 3;
/// A revision under which the host keeps going down is bad, whatever its kubelet does.
const MAX_BOOTS: u32 = 3;
const SECONDS_TO_SHUT_DOWN: u64 = 900;

#[derive(Debug, PartialEq)]
pub enum Progress {
    Moved,
    Waiting,
    Settled,
}

/// Takes one step, if one is due.
pub fn advance(host: &mut impl Host) -> Result<Progress> {
    let Some(stored) = Journal::load(host)? else { return Ok(Progress::Settled) };
    let clock = host.clock()?;
    let mut journal = stored.clone();
    let progress = if journal.boot == clock.boot {
        step(&mut journal, host, &clock)?
    } else {
        record_boot(&mut journal, &clock);
        Progress::Moved
    };
    record(&stored, &journal, host)?;
    Ok(progress)
}

/// Runs at boot, before the kubelet and its runtime, and takes away the files of a failed revision.
pub fn check_boot(host: &mut impl Host) -> Result<()> {
    let Some(stored) = Journal::load(host)? else { return Ok(()) };
    let clock = host.clock()?;
    let mut journal = stored.clone();
    if journal.boot != clock.boot {
        record_boot(&mut journal, &clock);
        record(&stored, &journal, host)?;
    }
    if journal.stage == Stage::RollingBack {
        restore(&journal, host)?;
        remove_checkpoints(&journal, host)?;
        host.service(ServiceAction::Reload)?;
        journal.stage = Stage::Recovering(Watch::starting(clock.uptime));
        journal.save(host)?;
    }
    Ok(())
}

/// Marks the latest change as failed, so that the next steps roll it back.
pub fn revert(host: &mut impl Host) -> Result<()> {
    let is_ordered_change =
        |journal: &Journal| journal.found != journal.wanted && journal.removal.is_none();
    let journal = Journal::load(host)?.filter(is_ordered_change);
    let mut journal = journal.context("this host has no change to roll back")?;
    if journal.failure.is_none() || journal.is_inconclusive() {
        let clock = host.clock()?;
        journal.fail("the revision was reverted by hand", &clock);
        journal.boot = clock.boot;
        journal.save(host)?;
    }
    Ok(())
}

/// Rolls back a committed attempt that no operator has come to judge, since the change may have cut
/// the operator off. As with a lost API server, only a second time is held against the revision.
pub fn roll_back_unacknowledged(host: &mut impl Host, attempt: i64) -> Result<()> {
    let is_kept = |journal: &Journal| {
        journal.order.attempt == attempt && journal.failure.is_none() && journal.removal.is_none()
    };
    let Some(mut journal) = Journal::load(host)?.filter(is_kept) else { return Ok(()) };
    let clock = host.clock()?;
    if journal.cut_offs == 0 {
        journal.fail_inconclusively(
            "the operator stopped responding after the change, so the host rolled back",
            &clock,
        );
    } else {
        journal.fail(
            "the revision cut the operator off: the operator stopped responding after each attempt",
            &clock,
        );
    }
    journal.boot = clock.boot;
    journal.save(host)
}

fn record(stored: &Journal, journal: &Journal, host: &mut impl Host) -> Result<()> {
    if journal == stored {
        return Ok(());
    }
    if std::mem::discriminant(&stored.stage) != std::mem::discriminant(&journal.stage) {
        let failure = journal.failure.as_ref().map(|failure| failure.reason.as_str());
        tracing::info!(revision = journal.new.revision, stage = ?journal.stage, failure);
    }
    journal.save(host)
}

fn record_boot(journal: &mut Journal, clock: &Clock) {
    let watch = Watch::starting(clock.uptime);
    (journal.boot, journal.recheck) = (clock.boot.clone(), None);
    if let Some(removal) = &mut journal.removal {
        removal.next_try = 0;
    }
    // A first boot must not bring back a revision that the kubelet has failed with.
    let is_final = journal.boots > 0 || journal.removal.is_some();
    match journal.stage {
        Stage::Applying { .. } => {
            journal.fail("the host went down while the revision was being written", clock)
        }
        Stage::Watching(_) | Stage::Applied if is_final => journal.stage = Stage::Applied,
        Stage::Verifying(_) | Stage::Rebooting { .. } | Stage::Watching(_) | Stage::Applied => {
            journal.boots += 1;
            journal.started = clock.wall;
            journal.stage = Stage::Verifying(watch);
            if journal.boots > MAX_BOOTS {
                journal.fail("the host kept rebooting", clock);
            }
        }
        Stage::Recovering(_) => journal.stage = Stage::Recovering(watch),
        Stage::RollingBack | Stage::RolledBack { .. } => {}
    }
}

fn step(journal: &mut Journal, host: &mut impl Host, clock: &Clock) -> Result<Progress> {
    let now = clock.uptime;
    match journal.stage.clone() {
        Stage::Applying { tries } if tries >= MAX_TRIES => {
            journal.fail("the guard kept exiting while it applied the revision", clock)
        }
        Stage::Applying { tries } => {
            journal.stage = Stage::Applying { tries: tries + 1 };
            journal.save(host)?;
            match apply(journal, host) {
                Ok(()) => journal.stage = Stage::Verifying(Watch::starting(host.clock()?.uptime)),
                Err(error) => journal.fail(&format!("{error:#}"), &host.clock()?),
            }
        }
        Stage::Verifying(watch) => return verify(journal, watch, host, clock),
        Stage::Rebooting { since } if now.saturating_sub(since) > SECONDS_TO_SHUT_DOWN => {
            journal.fail("the host did not reboot", clock);
        }
        Stage::Rebooting { .. } => {
            // Asking again during a shutdown is an error. A true refusal meets the deadline.
            host.service(ServiceAction::Reboot).ok();
            return Ok(Progress::Waiting);
        }
        Stage::Watching(watch) => return soak(journal, watch, host, clock),
        Stage::RollingBack => {
            restore(journal, host)?;
            // The files are back, so a service that still fails is for `Recovering` to report.
            if let Err(error) = restart(journal, host) {
                tracing::warn!("cannot restart the services after the rollback: {error:#}");
            }
            journal.stage = Stage::Recovering(Watch::starting(host.clock()?.uptime));
        }
        Stage::Recovering(mut watch) => {
            watch.observe(&host.kubelet(journal.old.health, &journal.installation.runtime)?, now);
            let verdict = watch.verdict(&journal.order, journal.boots > 0, now);
            if verdict == Verdict::Undecided
                || journal.is_inconclusive() && !journal.conclude_cut_off(&watch, host, now)
            {
                journal.stage = Stage::Recovering(watch);
                return Ok(Progress::Waiting);
            }
            journal.stage = Stage::RolledBack { has_recovered: verdict == Verdict::Steady };
            if verdict == Verdict::Steady {
                upgrade::prove(journal, host)?;
            }
        }
        Stage::Applied | Stage::RolledBack { .. } => {
            let must_stay = upgrade::recheck(journal, host, clock)?;
            return Ok(if must_stay { Progress::Waiting } else { Progress::Settled });
        }
    }
    Ok(Progress::Moved)
}

fn verify(
    journal: &mut Journal,
    mut watch: Watch,
    host: &mut impl Host,
    clock: &Clock,
) -> Result<Progress> {
    watch.observe(&host.kubelet(journal.new.health, &journal.installation.runtime)?, clock.uptime);
    let has_booted = journal.boots > 0;
    journal.check_contact(&mut watch, host, clock.uptime);
    let verdict = match watch.verdict(&journal.order, has_booted, clock.uptime) {
        Verdict::Steady if watch.cut_off_since.is_some() => Verdict::Undecided,
        verdict => verdict,
    };
    match verdict {
        Verdict::Undecided if watch.is_cut_off(has_booted, clock.uptime) => journal.cut_off(clock),
        Verdict::Undecided => {
            journal.stage = Stage::Verifying(watch);
            return Ok(Progress::Waiting);
        }
        Verdict::Failed(reason) if has_booted => {
            journal.fail(&format!("after a reboot, {reason}"), clock)
        }
        Verdict::Failed(reason) => journal.fail(&reason, clock),
        Verdict::Steady if journal.order.reboot && !has_booted => {
            journal.stage = Stage::Rebooting { since: clock.uptime };
        }
        Verdict::Steady => {
            let steady_for =
                watch.healthy.map_or(0, |(_, since)| clock.uptime.saturating_sub(since));
            journal.healthy_since = Some(clock.wall - std::time::Duration::from_secs(steady_for));
            journal.stage = Stage::Watching(Watch::starting(clock.uptime));
            upgrade::prove(journal, host)?;
        }
    }
    Ok(Progress::Moved)
}

fn soak(
    journal: &mut Journal,
    mut watch: Watch,
    host: &mut impl Host,
    clock: &Clock,
) -> Result<Progress> {
    let now = clock.uptime;
    watch.observe(&host.kubelet(journal.new.health, &journal.installation.runtime)?, now);
    if watch.is_contact_check_due(now) {
        journal.check_contact(&mut watch, host, now);
    }
    let least = if journal.changes_network() { SECONDS_TO_WATCH_THE_NETWORK } else { 0 };
    let is_done = now.saturating_sub(watch.since) >= journal.order.watch_for.0.max(least);
    let is_healthy = watch.unresponsive_since.is_none() && watch.cut_off_since.is_none();
    match watch.soak_failure(&journal.order, now) {
        Some(reason) => journal.fail(&reason, clock),
        None if watch.is_cut_off(false, now) => journal.cut_off(clock),
        None if is_done && is_healthy => journal.stage = Stage::Applied,
        None => {
            journal.stage = Stage::Watching(watch);
            return Ok(Progress::Waiting);
        }
    }
    Ok(Progress::Moved)
}

impl Journal {
    fn fail(&mut self, reason: &str, clock: &Clock) {
        let reason = clipped(reason);
        self.failure = Some(Failure { reason, at: clock.wall, is_inconclusive: false });
        self.stage = Stage::RollingBack;
    }

    fn cut_off(&mut self, clock: &Clock) {
        self.fail_inconclusively(
            "the host lost its connection to the API server after the change, and rolled back",
            clock,
        );
    }

    /// Rolls back without blaming the revision.
    fn fail_inconclusively(&mut self, reason: &str, clock: &Clock) {
        let reason = reason.to_owned();
        self.failure = Some(Failure { reason, at: clock.wall, is_inconclusive: true });
        self.stage = Stage::RollingBack;
    }
}

/// Sysctls come before the kubelet setting that needs them.
fn apply(journal: &Journal, host: &mut impl Host) -> Result<()> {
    journal.reserve_rollback(host)?;
    journal.wanted.write_sysctls(host)?;
    flush_neighbours(journal, host);
    let (runtime, handlers) =
        (&journal.installation.runtime, &journal.new.content.runtime_handlers);
    journal.wanted.write_files(host, runtime)?;
    // containerd is asked before it is restarted, since it may also refuse to start.
    if journal.changes_handlers() && !handlers.is_empty() {
        host.check_handlers(runtime, handlers)?;
    }
    restart(journal, host)
}

fn restore(journal: &Journal, host: &mut impl Host) -> Result<()> {
    let files = journal.found.write_files(host, &journal.installation.runtime);
    // A sysctl that will not go back must not keep the kubelet down. It shows as drift.
    if let Err(error) = journal.found.write_sysctls(host) {
        tracing::warn!("{error:#}");
    }
    flush_neighbours(journal, host);
    files
}

/// Cached addresses would hide, for minutes, that the host can no longer find its neighbours.
fn flush_neighbours(journal: &Journal, host: &mut impl Host) {
    if journal.changes_network()
        && let Err(error) = host.service(ServiceAction::FlushNeighbours)
    {
        tracing::warn!("{error:#}");
    }
}

/// The kubelet is started whatever else fails.
fn restart(journal: &Journal, host: &mut impl Host) -> Result<()> {
    let mut result = host.service(ServiceAction::Reload);
    if !journal.checkpoints.is_empty() {
        let stopped = host.service(ServiceAction::StopKubelet);
        result = result.and(stopped).and(remove_checkpoints(journal, host));
    }
    if journal.changes_handlers() {
        let unit = &journal.installation.runtime.unit;
        result = result.and(host.service(ServiceAction::RestartRuntime(unit)));
    }
    result.and(host.service(ServiceAction::RestartKubelet))
}

fn remove_checkpoints(journal: &Journal, host: &mut impl Host) -> Result<()> {
    journal.checkpoints.iter().try_for_each(|path| host.replace(path, None))
}
