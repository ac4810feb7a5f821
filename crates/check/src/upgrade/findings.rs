//! Tells what is new at each version from what was found before.

use std::collections::{HashMap, HashSet};
use std::mem::take;

use poolkeeper_kubelet::{Version, upgrade};
use poolkeeper_model::{Finding, Severity};
use poolkeeper_source::Span;

use super::start::{Root, Start};
use super::survey::Survey;
use crate::report::{Report, ReportedFinding};

/// Identifies a finding from one version to the next.
type Key = (&'static str, Root, Span, String);

pub(super) struct Findings<'a> {
    survey: &'a Survey,
    today: Vec<ReportedFinding>,
    later: Vec<ReportedFinding>,
    ignored: Vec<(ReportedFinding, String)>,
    /// The gravest that each finding has been.
    seen: HashMap<Key, Severity>,
    /// What is found at the target, with the severity that it has there.
    at_target: HashSet<(Key, Severity)>,
}

/// One key for each environment that shares the finding, since each has a version of its own.
fn keys(found: &ReportedFinding) -> Vec<Key> {
    let message = upgrade::without_versions(&found.finding.message);
    let others = found.environments.iter().skip(1).copied().map(Some);
    let roots = [found.root].into_iter().chain(others);
    roots.map(|root| (found.fault.id, root, found.rule_place, message.clone())).collect()
}

impl<'a> Findings<'a> {
    pub fn of_today(report: &mut Report, survey: &'a Survey) -> Findings<'a> {
        let (today, ignored) = (take(&mut report.findings), take(&mut report.ignored));
        let all = today.iter().chain(ignored.iter().map(|(found, _)| found));
        let mut seen = HashMap::new();
        for found in all {
            for key in keys(found) {
                let gravest = seen.entry(key).or_insert(found.finding.severity);
                *gravest = found.finding.severity.max(*gravest);
            }
        }
        Findings { survey, today, later: Vec::new(), ignored, seen, at_target: HashSet::new() }
    }

    pub fn add(&mut self, version: Version, step: &mut Report) {
        for found in take(&mut step.findings) {
            let new = self.if_new(found, version);
            self.later.extend(new);
        }
        for (found, reason) in take(&mut step.ignored) {
            let new = self.if_new(found, version);
            self.ignored.extend(new.map(|found| (found, reason)));
        }
    }

    fn if_new(&mut self, mut found: ReportedFinding, version: Version) -> Option<ReportedFinding> {
        let (mut keys, severity, target) =
            (keys(&found), found.finding.severity, self.survey.target);
        if version == target {
            self.at_target.extend(keys.iter().map(|key| (key.clone(), severity)));
        }
        let start = self.survey.start(found.root, found.finding.subject);
        keys.retain(|key| self.seen.get(key) < Some(&severity));
        if keys.is_empty() || start.is_some_and(|start| start.stays) {
            return None;
        }
        // The subject is an index in the first environment's inventory.
        let start = start.filter(|_| keys[0].1 == found.root);
        if !found.environments.is_empty() {
            found.root = keys[0].1;
            found.environments = keys.iter().filter_map(|key| key.1).collect();
        }
        self.seen.extend(keys.into_iter().map(|key| (key, severity)));
        if let Some(doubt) = start.and_then(|start| doubt(start, version, target))
            && severity == Severity::Error
        {
            found.finding.severity = Severity::Warning;
            found.finding.why += &format!(" {doubt}");
        }
        date(&mut found.finding, version);
        Some(found)
    }

    /// Where today's version is unknown, today's findings only guess at it. The target's replace
    /// those that do not hold there just as they are.
    pub fn finish(mut self, report: &mut Report) {
        self.today.retain(|found| {
            let start = self.survey.start(found.root, found.finding.subject);
            start.is_none_or(|start| start.version.is_some() || start.stays)
                || keys(found)
                    .into_iter()
                    .any(|key| self.at_target.contains(&(key, found.finding.severity)))
        });
        report.findings = self.today.into_iter().chain(self.later).collect();
        report.ignored = self.ignored;
    }
}

/// Why something that fails at `version` may not keep the cluster from reaching the target.
fn doubt(start: &Start, version: Version, target: Version) -> Option<String> {
    let pin = start
        .pin
        .as_ref()
        .filter(|pin| version.minor.saturating_add(pin.max_minors_behind) > target.minor);
    let pinned = pin.map(|pin| {
        format!(
            "The pool is pinned to {}, so this happens only when the pool itself is upgraded.",
            pin.version.value.version()
        )
    });
    pinned.or(start.doubt.map(String::from))
}

/// Makes a finding say when it begins, since some formats show nothing but its words.
fn date(finding: &mut Finding, version: Version) {
    let named = format!(" {version}");
    if !finding.message.contains(&named) {
        finding.message = format!("at {version}, {}", finding.message);
    }
    for label in finding.related.iter_mut().filter(|label| label.text.ends_with(&named)) {
        label.text += " after the upgrade";
    }
    (finding.since, finding.fix) = (Some(version), None);
}
