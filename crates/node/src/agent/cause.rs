//! Finds why a revision failed, by running `diagnose` on this node's journal.

use std::path::Path;

use anyhow::Result;
use jiff::Timestamp;
use poolkeeper_cluster::Cause;
use poolkeeper_diagnose::{Investigation, Options};
use poolkeeper_live::cause::to_resource;

use crate::command::run;

const LINES: &str = "--lines=5000";

/// The caller passes the time of the rollback as `end`, because the fault is over after it.
pub fn between(start: Timestamp, end: Timestamp) -> Result<Option<Cause>> {
    let at = |time: Timestamp| format!("@{}.{:06}", time.as_second(), time.subsec_microsecond());
    let units = ["--unit=kubelet", "--unit=containerd", "--output=short-iso", "--quiet", LINES];
    let log =
        run("journalctl", &[&units[..], &["--since", &at(start), "--until", &at(end)]].concat())?;
    let mut investigation = Investigation::new(Options::default());
    investigation.read(Path::new("journal"), log.as_bytes());
    let report = investigation.into_report();
    Ok(report.diagnosis.causes.first().map(to_resource))
}
