//! The host's side of a transaction, which systemd runs.

use std::sync::Once;
use std::thread::sleep;
use std::time::Duration;

use anyhow::{Result, ensure};

use crate::linux::Linux;
use crate::transaction::{self, Journal, Progress, Stage};
use crate::units;

const POLL_INTERVAL: Duration = Duration::from_millis(500);

/// Drives the journal until it has settled. After an error, the timer starts it again.
pub fn run() -> Result<()> {
    let timer = Once::new();
    loop {
        let lock = units::lock()?;
        let progress = transaction::advance(&mut Linux)?;
        if progress == Progress::Settled {
            return units::stop_timer();
        }
        timer.call_once(units::keep_timer_running);
        if progress == Progress::Waiting {
            drop(lock);
            sleep(POLL_INTERVAL);
        }
    }
}

/// Rolls the latest change back, and returns once the kubelet is healthy again.
pub fn revert() -> Result<()> {
    units::lock().and_then(|_lock| transaction::revert(&mut Linux))?;
    run()?;
    let stage = Journal::load(&Linux)?.map(|journal| journal.stage);
    let has_recovered = stage == Some(Stage::RolledBack { has_recovered: true });
    ensure!(
        has_recovered,
        "the files are restored, but the kubelet did not become healthy; see `journalctl -u \
         kubelet`"
    );
    Ok(())
}

pub fn check_boot() -> Result<()> {
    let _lock = units::lock()?;
    transaction::check_boot(&mut Linux)
}
