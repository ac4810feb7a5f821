//! The table of pools by version.

use std::collections::HashMap;

use poolkeeper_kubelet::{Version, upgrade};
use poolkeeper_model::{Platform, Severity, Subject};
use poolkeeper_source::Span;

use super::start::{Root, Row, inventories};
use super::survey::Survey;
use crate::reading::Reading;
use crate::report::Report;

pub struct Upgrade {
    pub target: Version,
    /// The versions on the way, of which the last is the target.
    pub versions: Vec<Version>,
    pub pools: Vec<PoolRow>,
}

/// A pool, or a kubelet's settings that belong to no pool in the input.
pub struct PoolRow {
    pub name: String,
    pub span: Span,
    /// The index of the pool's root module.
    pub root: Option<usize>,
    pub platform: Option<Platform>,
    pub version: Option<Version>,
    pub is_pinned: bool,
    pub today: Verdict,
    /// One for each version on the way.
    pub verdicts: Vec<Verdict>,
    /// Why the pool could not be judged in full.
    pub gap: Option<String>,
}

/// The gravest of all that is found in a pool at a version, whether it is new there or not.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    /// The pool is at this version already, or past it.
    Reached,
    Fine,
    NotJudged,
    Warning,
    Error,
}

/// Every finding at every version, before those that several pools share are merged.
#[derive(Default)]
pub(super) struct Marks(Vec<Mark>);

struct Mark {
    /// `None` is today.
    version: Option<Version>,
    root: Root,
    subject: Subject,
    place: (&'static str, Span),
    severity: Severity,
}

impl Upgrade {
    /// Whether any pool is at the target, or was judged there.
    pub fn has_answer(&self) -> bool {
        self.pools.iter().any(|pool| match pool.verdicts.last() {
            Some(Verdict::Reached) => pool.version == Some(self.target),
            last => last != Some(&Verdict::NotJudged),
        })
    }
}

impl Marks {
    pub fn record(&mut self, version: Option<Version>, reading: &Reading) {
        for (root, inventory) in inventories(reading) {
            for fault in poolkeeper_faults::all() {
                let findings = fault.rules.iter().flat_map(|rule| rule(inventory));
                self.0.extend(findings.filter_map(|finding| {
                    let (place, severity) = ((fault.id, finding.place.span), finding.severity);
                    Some(Mark { version, root, subject: finding.subject?, place, severity })
                }));
            }
        }
    }
}

/// A mark counts only as far as the report shows it, so what the user ignores does not.
pub(super) fn table(survey: Survey, marks: &Marks, report: &Report) -> Upgrade {
    let mut shown = HashMap::<_, Vec<_>>::new();
    for found in &report.findings {
        let (place, finding) = ((found.fault.id, found.rule_place), &found.finding);
        shown.entry(place).or_default().push((finding.since, finding.severity));
    }
    let mut gravest = HashMap::<(usize, Option<Version>), Severity>::new();
    for mark in &marks.0 {
        let begun =
            shown.get(&mark.place).into_iter().flatten().filter(|own| own.0 <= mark.version);
        let Some(severity) = begun.map(|own| own.1.min(mark.severity)).max() else { continue };
        let start = survey.start(mark.root, Some(mark.subject));
        for &row in start.into_iter().flat_map(|start| &start.rows) {
            let cell = gravest.entry((row, mark.version)).or_insert(severity);
            *cell = severity.max(*cell);
        }
    }
    let secrets = &report.reading.secrets;
    let pool_row = |(at, row): (usize, &Row)| {
        let verdict =
            |version| match (unmarked(row, version, survey.target), gravest.get(&(at, version))) {
                (Verdict::Reached, _) => Verdict::Reached,
                (_, Some(Severity::Error)) => Verdict::Error,
                (_, Some(Severity::Warning)) => Verdict::Warning,
                (verdict, _) => verdict,
            };
        let is_plain =
            |version: &Version| secrets.scrub(&version.to_string()) == version.to_string();
        let gap = row
            .gap
            .as_ref()
            .filter(|gap| gap.from.is_none_or(|first| row.reaches(first, survey.target)));
        PoolRow {
            name: secrets.scrub(&row.name),
            span: report.reading.sources.outermost(row.span).0,
            root: row.root,
            platform: row.platform,
            version: row.version.filter(is_plain),
            is_pinned: row.is_pinned,
            today: verdict(None),
            verdicts: survey.versions.iter().map(|&version| verdict(Some(version))).collect(),
            gap: gap.map(|gap| secrets.scrub(&gap.reason)),
        }
    };
    let pools = survey.rows.iter().enumerate().map(pool_row).collect();
    Upgrade { target: survey.target, versions: survey.versions, pools }
}

/// The verdict of a row in which nothing is found.
fn unmarked(row: &Row, version: Option<Version>, target: Version) -> Verdict {
    let has_gap = row.gap.as_ref().is_some_and(|gap| gap.from <= version);
    let is_unknown = version.is_some_and(|version| {
        version > upgrade::newest_known()
            || row.has_kubelet && !upgrade::has_table(version)
            || row.version.is_none() && version != target
    });
    if version.is_some() && version <= row.version {
        return Verdict::Reached;
    }
    if has_gap || is_unknown { Verdict::NotJudged } else { Verdict::Fine }
}
