//! Polling for a condition, with a growing pause.

use std::ops::RangeInclusive;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};

const FIRST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_millis(500);

pub(crate) fn poll(
    what: &str,
    deadline: Duration,
    condition: impl FnMut() -> Result<bool>,
) -> Result<()> {
    poll_with_pauses(FIRST_PAUSE..=LONGEST_PAUSE, what, deadline, condition)
}

pub(crate) fn poll_with_pauses(
    pauses: RangeInclusive<Duration>,
    what: &str,
    deadline: Duration,
    mut condition: impl FnMut() -> Result<bool>,
) -> Result<()> {
    let start = Instant::now();
    let mut pause = *pauses.start();
    loop {
        let last = match condition() {
            Ok(true) => return Ok(()),
            Ok(false) => String::new(),
            Err(error) => format!("; the last try said: {error:#}"),
        };
        if start.elapsed() >= deadline {
            bail!("waited {deadline:?} for {what}{last}");
        }
        sleep(pause);
        pause = (pause * 3 / 2).min(*pauses.end());
    }
}
