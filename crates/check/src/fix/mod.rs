//! Turns fixes into edits, tries them in memory, and keeps those that cure their finding.

mod save;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use poolkeeper_model::Fix;
use poolkeeper_source::{Drafts, FileId, SourceFile};

use crate::{Options, Report, ReportedFinding, edit, load};
pub use save::FileChange;
use save::FileText;

/// Fixes that touch the same lines take a round each.
const MAX_ROUNDS: usize = 100;

/// The outcome of fixing. Nothing is on disk until each revision is saved.
pub struct FixOutcome {
    /// What is still found afterwards.
    pub report: Report,
    pub applied: Vec<AppliedFix>,
    pub changes: Vec<FileChange>,
}

pub struct AppliedFix {
    pub id: &'static str,
    pub path: PathBuf,
    pub fix: Fix,
}

/// Identifies a finding from one reading to the next: its fault, file and message.
type FindingKey = (&'static str, PathBuf, String);

/// `paths` must be files and folders that can be read again.
pub fn fix_all(paths: &[PathBuf], options: &Options, allows_risky: bool) -> FixOutcome {
    let check = |drafts: &Drafts| Report::of(load::read(paths, options, drafts), &options.config);
    let mut drafts = Drafts::default();
    let mut fixed = FixOutcome::unchanged(check(&drafts));
    let (mut failed, mut is_one_at_a_time) = (BTreeSet::<FindingKey>::new(), false);
    for round in 0.. {
        let report = &fixed.report;
        let is_wanted = |found: &&ReportedFinding| {
            found.finding.fix.as_ref().is_some_and(|fix| allows_risky || fix.risk.is_none())
                && !failed.contains(&key(found, report))
        };
        let mut chosen = non_overlapping(report.findings.iter().filter(is_wanted), report);
        chosen.truncate(if is_one_at_a_time { 1 } else { usize::MAX });
        if chosen.is_empty() {
            break;
        }
        if round == MAX_ROUNDS {
            let note = format!(
                "fixing stopped at the limit of {MAX_ROUNDS} rounds; run the command again to \
                continue"
            );
            fixed.report.reading.blind_spots.push(note);
            break;
        }
        let mut trial = drafts.clone();
        let files = write_drafts(&chosen, report, &mut trial);
        let next =
            files.as_ref().map(|_| check(&trial)).filter(|next| cures(&chosen, report, next));
        match files.zip(next) {
            Some((files, next)) => {
                let applied =
                    Vec::from_iter(chosen.iter().filter_map(|found| applied(found, report)));
                fixed.applied.extend(applied);
                fixed.record_round(&files, next);
                drafts = trial;
            }
            None if chosen.len() > 1 => is_one_at_a_time = true,
            None => drop(failed.insert(key(chosen[0], report))),
        }
    }
    fixed.remove_failed_fixes(&failed);
    fixed
}

fn key(found: &ReportedFinding, report: &Report) -> FindingKey {
    let path = report.reading.sources[found.finding.place.span.file].path.clone();
    (found.fault.id, path, found.finding.message.clone())
}

/// The findings whose edits do not overlap. Several findings may share one fix.
fn non_overlapping<'a>(
    candidates: impl Iterator<Item = &'a ReportedFinding>,
    report: &Report,
) -> Vec<&'a ReportedFinding> {
    let (mut chosen, mut names) = (Vec::<&ReportedFinding>::new(), BTreeMap::new());
    for found in candidates {
        // A file that is linked into several modules is edited under one name at a time.
        let has_one_name = found.edits.iter().all(|edit| {
            let real = real_path(&report.reading.sources[edit.span.file]);
            *names.entry(real).or_insert(edit.span.file) == edit.span.file
        });
        let mut taken = chosen.iter().flat_map(|other| &other.edits);
        if has_one_name
            && !taken.any(|other_edit| found.edits.iter().any(|edit| edit.touches(other_edit)))
        {
            chosen.push(found);
        }
    }
    chosen
}

fn real_path(file: &SourceFile) -> PathBuf {
    file.path.canonicalize().unwrap_or_else(|_| file.path.clone())
}

/// Puts each edited file among the drafts. `None` if one no longer parses.
fn write_drafts(
    chosen: &[&ReportedFinding],
    report: &Report,
    drafts: &mut Drafts,
) -> Option<BTreeSet<FileId>> {
    let edits = || chosen.iter().flat_map(|found| &found.edits);
    let files: BTreeSet<FileId> = edits().map(|edit| edit.span.file).collect();
    for &id in &files {
        let file = &report.reading.sources[id];
        let text = edit::apply(&file.text, edits().filter(|edit| edit.span.file == id).collect());
        edit::parses(&text, file, &report.reading).then_some(())?;
        drafts.set(real_path(file), text, file.encoding);
    }
    Some(files)
}

fn cures(chosen: &[&ReportedFinding], before: &Report, after: &Report) -> bool {
    let count = |report: &Report, wanted: &FindingKey| {
        report.findings.iter().filter(|found| key(found, report) == *wanted).count()
    };
    chosen
        .iter()
        .map(|found| key(found, before))
        .all(|fixed| count(after, &fixed) < count(before, &fixed))
}

fn applied(found: &ReportedFinding, report: &Report) -> Option<AppliedFix> {
    let path = report.reading.sources[found.edits.first()?.span.file].path.clone();
    Some(AppliedFix { id: found.fault.id, path, fix: found.finding.fix.clone()? })
}

impl FixOutcome {
    pub fn unchanged(report: Report) -> FixOutcome {
        FixOutcome { report, applied: Vec::new(), changes: Vec::new() }
    }

    /// Both readings took the same files in the same order, so their ids agree.
    fn record_round(&mut self, files: &BTreeSet<FileId>, next: Report) {
        for &id in files {
            let file_text = |report: &Report| {
                let file = &report.reading.sources[id];
                FileText { text: file.text.clone(), masked: report.reading.secrets.masked(file) }
            };
            let file = &self.report.reading.sources[id];
            let real = real_path(file);
            match self.changes.iter_mut().find(|change| change.real == real) {
                Some(change) => change.after = file_text(&next),
                None => self.changes.push(FileChange {
                    path: file.path.clone(),
                    real,
                    encoding: file.encoding,
                    before: file_text(&self.report),
                    after: file_text(&next),
                }),
            }
        }
        self.report = next;
    }

    /// A fix that was tried in vain is not offered again.
    fn remove_failed_fixes(&mut self, failed: &BTreeSet<FindingKey>) {
        let report = &mut self.report;
        for at in 0..report.findings.len() {
            if failed.contains(&key(&report.findings[at], report)) {
                report.findings[at].finding.fix = None;
            }
        }
        let notes = failed.iter().map(|(id, path, _)| {
            format!(
                "{}: the fix for {id} was not applied, because it did not remove the finding",
                path.display()
            )
        });
        report.reading.blind_spots.extend(notes);
    }
}
