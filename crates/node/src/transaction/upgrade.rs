//! A settled revision under a kubelet whose program or main file has changed, as in an upgrade.
//!
//! If that kubelet keeps exiting, the whole revision is taken off, since the one before it may be
//! as fatal. That is a transaction like any other, so the revision comes back if it does not help.

use std::time::Duration;

use anyhow::Result;
use poolkeeper_cluster::{Interval, NO_REVISION, Order};

use super::journal::{InstalledRevision, Journal, Recheck, Removal, Watch};
use super::sysctls;
use super::watch::{EXITS_AFTER_BOOT, SECONDS_TO_BOOT};
use crate::host::{Clock, Host, KubeletState};

/// A kubelet exits on a setting within seconds, even on one that only its container manager reads.
const SECONDS_STEADY: u64 = 30;
/// A second fault may have hidden that the removal helps, and may pass.
const SECONDS_BETWEEN_REMOVALS: u64 = 600;
/// The guard is started along with the kubelet, and may see it only a little later.
const LOG_MARGIN: Duration = Duration::from_secs(5);

/// Records that the kubelet, which is steady, works with the committed revision.
pub(super) fn prove(journal: &mut Journal, host: &impl Host) -> Result<()> {
    let files = host.kubelet_files(&journal.installation.kubelet)?;
    if files.are_in_use {
        journal.current_mut().proven_with = Some(files.fingerprint);
    }
    Ok(())
}

/// Takes one look at the kubelet, and says whether the guard must stay.
pub(super) fn recheck(journal: &mut Journal, host: &mut impl Host, clock: &Clock) -> Result<bool> {
    let (now, earlier) = (clock.uptime, journal.recheck.take());
    let (installation, current) = (&journal.installation, journal.current());
    if current.content.kubelet.is_empty() || installation.kubelet.program.is_none() {
        return Ok(false);
    }
    let fingerprint = host.kubelet_files(&installation.kubelet)?.fingerprint;
    if current.proven_with.as_ref() == Some(&fingerprint) {
        return Ok(false);
    }
    let earlier = earlier.filter(|recheck| recheck.fingerprint == fingerprint);
    let mut watch = earlier.map_or(Watch::starting(now), |recheck| recheck.watch);
    // Only exits count, since the new main file may have moved /healthz. Without a runtime, a
    // kubelet exits whatever its settings are.
    let kubelet = match host.is_runtime_down(&installation.runtime)? {
        true => KubeletState::Stopped,
        false => host.kubelet(None, &installation.runtime)?,
    };
    watch.observe(&kubelet, now);
    let has_lasted = |since: u64, seconds| now.saturating_sub(since) >= seconds;
    // A unit that has reached its start limit exits no more.
    let is_failing = watch.exits() >= EXITS_AFTER_BOOT
        || watch.unresponsive_since.is_some_and(|since| has_lasted(since, SECONDS_TO_BOOT));
    match (&kubelet, &watch.healthy) {
        (_, Some((_, since))) if has_lasted(*since, SECONDS_STEADY) => {
            return prove(journal, host).map(|()| false);
        }
        // The kubelet's next start brings the guard back.
        (KubeletState::Stopped, _) if has_lasted(watch.since, SECONDS_TO_BOOT) => return Ok(false),
        (KubeletState::Exited(_), _) if is_failing => {
            let was_tried = |last: &Removal| last.fingerprint == fingerprint && now < last.next_try;
            if !journal.removal.as_ref().is_some_and(was_tried) {
                let watched = Duration::from_secs(now.saturating_sub(watch.since)) + LOG_MARGIN;
                let removal = Removal {
                    fingerprint,
                    failed_between: (clock.wall - watched, clock.wall),
                    next_try: now + SECONDS_BETWEEN_REMOVALS,
                };
                let next = removal_of(journal, removal, host, clock)?;
                journal.release_rollback(host)?;
                *journal = next;
                return Ok(true);
            }
            watch = Watch::starting(now);
        }
        _ => {}
    }
    journal.recheck = Some(Recheck { fingerprint, watch });
    Ok(true)
}

fn removal_of(
    last: &Journal,
    removal: Removal,
    host: &impl Host,
    clock: &Clock,
) -> Result<Journal> {
    let old = InstalledRevision { health: None, ..last.current().clone() };
    let mut wanted = old.displaced.clone();
    sysctls::add_lost_ratios(&mut wanted.sysctls);
    // The upgrade may have brought a kernel that lacks one.
    wanted.sysctls.retain(|name, _| host.sysctl(name).is_ok());
    let found = wanted.read_current(host, &last.installation.runtime)?;
    let order = Order {
        attempt: last.order.attempt,
        revision: NO_REVISION.to_owned(),
        steady_for: Interval(SECONDS_STEADY),
        health_timeout: Interval(SECONDS_TO_BOOT),
        ..Order::default()
    };
    let (checkpoints, revisions) = (old.checkpoints.clone(), [old, InstalledRevision::default()]);
    Ok(Journal {
        boot: clock.boot.clone(),
        started: clock.wall,
        checkpoints,
        removal: Some(removal),
        ..Journal::new(order, revisions, [found, wanted], last.installation.clone())
    })
}
