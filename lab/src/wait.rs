//! Waiting for a condition, and saying what the lab looked like when it never came.

use std::ops::RangeInclusive;
use std::time::Duration;

use anyhow::{Error, Result, anyhow};

use crate::Lab;
use crate::poll::{poll, poll_with_pauses};

/// The usual deadline, which allows for a machine that runs several labs and a compiler at once.
pub const TIMEOUT: Duration = Duration::from_secs(300);
const SLOW_PAUSES: RangeInclusive<Duration> = Duration::from_millis(500)..=Duration::from_secs(3);
const LINES_PER_SECTION: usize = 30;
const PODS_WITH_LOGS: usize = 12;

impl Lab {
    /// Polls until `condition` is true. An error counts as "not yet", so use `assert!` inside it
    /// for what must never happen. A time-out's error holds [`Lab::diagnostics`].
    pub fn wait_for(
        &self,
        what: &str,
        deadline: Duration,
        condition: impl FnMut() -> Result<bool>,
    ) -> Result<()> {
        poll(what, deadline, condition).map_err(|error| self.with_diagnostics(&error))
    }

    /// As [`Lab::wait_for`], with pauses of seconds. It suits a condition that stays true and is
    /// tested by running kubectl or poolkeeper, whose CPU the cluster could use.
    pub fn wait_slowly_for(
        &self,
        what: &str,
        deadline: Duration,
        condition: impl FnMut() -> Result<bool>,
    ) -> Result<()> {
        poll_with_pauses(SLOW_PAUSES, what, deadline, condition)
            .map_err(|error| self.with_diagnostics(&error))
    }

    fn with_diagnostics(&self, error: &Error) -> Error {
        anyhow!("{error}\n{}\n{error}", self.diagnostics())
    }

    /// The ends of each host's journal and each pod's log, with nodes, pods, custom resources
    /// and events.
    pub fn diagnostics(&self) -> String {
        let mut report = String::new();
        for host in self.hosts() {
            let script =
                format!("systemctl --failed --no-legend; journalctl -qn{LINES_PER_SECTION}");
            report += &section(&format!("journal of {}", host.name()), host.sh(&script));
        }
        let ask = |args: &[&str]| self.kubectl().run(&[&["--request-timeout=5s"], args].concat());
        let kinds = match ask(&["get", "crds", "-ojsonpath={.items[*].metadata.name}"]) {
            Ok(kinds) => kinds,
            Err(error) => return report + &section("API server", Err(error)),
        };
        let each_pod =
            r#"-ojsonpath={range .items[*]}{.metadata.namespace} {.metadata.name}{"\n"}{end}"#;
        let pods = ask(&["get", "pods", "-A", each_pod]).unwrap_or_default();
        for (namespace, pod) in
            pods.lines().filter_map(|line| line.split_once(' ')).take(PODS_WITH_LOGS)
        {
            let log = ask(&["logs", "-n", namespace, pod, "--all-containers", "--tail=100"]);
            report += &section(&format!("log of {namespace}/{pod}"), log);
        }
        report += &section("events", ask(&["events", "-A"]));
        for kind in ["nodes", "pods"].into_iter().chain(kinds.split_whitespace()) {
            report += &section(kind, ask(&["get", kind, "-A", "-owide"]));
        }
        report
    }
}

fn section(title: &str, text: Result<String>) -> String {
    let text = text.unwrap_or_else(|error| format!("{error:#}"));
    let lines: Vec<_> = text.lines().collect();
    let end = &lines[lines.len().saturating_sub(LINES_PER_SECTION)..];
    format!("--- {title}\n{}\n", end.join("\n"))
}
