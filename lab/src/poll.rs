//! Polling for a condition, with a growing pause.

use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};

const FIRST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_millis(500);
/// A try that starts a program takes CPU that the cluster could use. So the pause after a try is at
/// least this many times as long as the try, up to [`LONGEST_REST`].
const REST_PER_TRY: u32 = 5;
const LONGEST_REST: Duration = Duration::from_secs(2);

pub(crate) fn poll(
    what: &str,
    deadline: Duration,
    mut condition: impl FnMut() -> Result<bool>,
) -> Result<()> {
    let start = Instant::now();
    let mut pause = FIRST_PAUSE;
    loop {
        let try_start = Instant::now();
        let last = match condition() {
            Ok(true) => return Ok(()),
            Ok(false) => String::new(),
            Err(error) => format!("; the last try said: {error:#}"),
        };
        if start.elapsed() >= deadline {
            bail!("waited {deadline:?} for {what}{last}");
        }
        sleep(pause.max(LONGEST_REST.min(try_start.elapsed() * REST_PER_TRY)));
        pause = LONGEST_PAUSE.min(pause * 3 / 2);
    }
}
