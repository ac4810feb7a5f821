//! The host's journal, read from its files: an agent that only observes can run no program of the host's.

use std::path::{Path, PathBuf};

use anyhow::Result;
use jiff::Timestamp;
use poolkeeper_live::host::journal_matches;
use sdjournal::{EntryRef, Journal};

use crate::process::host_path;

/// The most lines that one read takes in, which is also how far back the first read goes.
pub const MAX_LINES: usize = 2000;

pub struct Line {
    pub at: Timestamp,
    /// The line as `journalctl --output=short-iso-precise` prints it.
    pub text: String,
}

pub struct JournalReader {
    folders: [PathBuf; 2],
    /// The boot and the uptime of the last line that was read.
    last: Option<([u8; 16], u64)>,
}

impl JournalReader {
    pub fn new(root: &Path) -> JournalReader {
        let folders =
            ["/run/log/journal", "/var/log/journal"].map(|folder| host_path(root, folder));
        JournalReader { folders, last: None }
    }

    /// What the node's programs have said in this boot since the last call, oldest first.
    pub fn read(&mut self) -> Result<Vec<Line>> {
        let mut query = Journal::open_dirs(&self.folders)?.query();
        for term in journal_matches() {
            if let Some((field, value)) = term.split_once('=') {
                query.or_group(|group| _ = group.match_exact(field, value.as_bytes()));
            }
        }
        let (mut lines, mut newest) = (Vec::new(), None);
        for entry in query.seek_tail().limit(MAX_LINES).iter()? {
            let entry = entry?;
            let (boot, uptime) = (entry.boot_id(), entry.monotonic_usec());
            let is_known = self.last.is_some_and(|last| last.0 == boot && uptime <= last.1);
            if newest.get_or_insert((boot, uptime)).0 != boot || is_known {
                break;
            }
            lines.push(line(&entry)?);
        }
        self.last = newest.or(self.last);
        lines.reverse();
        Ok(lines)
    }
}

fn line(entry: &EntryRef) -> Result<Line> {
    let field = |name| entry.get(name).map(String::from_utf8_lossy);
    let at = Timestamp::from_microsecond(entry.realtime_usec().try_into()?)?;
    let text = format!(
        "{} {} {}{}: {}\n",
        at.strftime("%Y-%m-%dT%H:%M:%S%.6f+0000"),
        field("_HOSTNAME").unwrap_or("localhost".into()),
        field("SYSLOG_IDENTIFIER").or(field("_COMM")).unwrap_or("unknown".into()),
        field("_PID").map(|pid| format!("[{pid}]")).unwrap_or_default(),
        field("MESSAGE").unwrap_or_default().replace('\n', "\n    "),
    );
    Ok(Line { at, text })
}
