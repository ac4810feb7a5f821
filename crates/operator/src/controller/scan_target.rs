use jiff::Timestamp;
use poolkeeper_cluster::{Interval, NodeState, NodeSummary, ScanReport, ScanRequest, api};

use crate::compliance::tally::Answer;

/// A node in a scan, with the request that was sent to it.
pub(super) struct ScanTarget<'a> {
    pub node: &'a NodeSummary,
    /// The first of the scan's pools that selects the node.
    pub pool: &'a str,
    pub state: Option<&'a NodeState>,
    pub request: Option<&'a ScanRequest>,
}

impl<'a> ScanTarget<'a> {
    pub fn report(&self) -> Option<&'a ScanReport> {
        let (request, status) = (self.request?, self.state?.status.as_ref()?);
        status.scans.iter().find(|report| report.id == request.id)
    }

    /// Returns `None` while the node may still answer.
    pub fn answer(&self, timeout: Interval, started: Timestamp) -> Option<Answer<'a>> {
        let is_late = |since| timeout.has_passed(since, api::now());
        let answer = match (self.report(), self.request) {
            (Some(report), _) => match &report.error {
                None if !report.findings.is_empty() => Ok(&report.findings[..]),
                error => Err(error.as_deref().unwrap_or("the node's agent returned no results")),
            },
            (None, _) if !self.node.is_ready => Err("the node is not Ready"),
            (None, Some(request)) if is_late(request.at.0) => {
                Err("the node's agent did not answer")
            }
            (None, None) if self.state.is_none() && is_late(started) => {
                Err("the node has no NodeState")
            }
            (None, _) => return None,
        };
        Some((&self.node.name, answer))
    }
}
