//! What changes for a finding when its module is checked in several environments.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};

use poolkeeper_source::{FileId, Span};

use super::finding::ReportedFinding;
use crate::edit::Edit;
use crate::policy::absolute;
use crate::reading::{Environment, Reading, RootModule};

/// A file that several environments use is edited only if all of them ask for the same edit.
pub(super) fn withhold_shared_fixes(findings: &mut [ReportedFinding], reading: &Reading) {
    if findings.iter().all(|found| found.edits.is_empty()) {
        return;
    }
    let mut users = HashMap::<FileId, (usize, bool)>::new();
    for root in reading.roots.iter().filter(|root| !root.is_empty()) {
        let values = root.environment.iter().flat_map(|environment| &environment.files);
        for &file in root.files.iter().chain(values) {
            let (count, is_in_environment) = users.entry(file).or_default();
            *count += 1;
            *is_in_environment |= root.environment.is_some();
        }
    }
    let key = |found: &ReportedFinding, edit: &Edit| {
        (edit.span, edit.text.clone(), found.finding.fix.as_ref().map(|fix| fix.risk.is_some()))
    };
    let mut askers = HashMap::<_, HashSet<_>>::new();
    for found in findings.iter() {
        for edit in &found.edits {
            askers.entry(key(found, edit)).or_default().insert(found.root);
        }
    }
    for found in findings {
        let is_agreed = |edit: &Edit| match users.get(&edit.span.file) {
            Some(&(count, true)) => askers[&key(found, edit)].len() >= count,
            _ => true,
        };
        let root = found.root.map(|root| &reading.roots[root]);
        let is_unseen =
            |edit: &Edit| root.is_some_and(|root| has_unseen_users(edit.span.file, root, reading));
        if !found.edits.iter().all(is_agreed) || found.edits.iter().any(is_unseen) {
            found.withhold_fix();
        }
    }
}

/// Whether something that was not checked may use a file of this root module too. Outside the named
/// paths, a module may have other callers, and a unit's files other units.
fn has_unseen_users(file: FileId, root: &RootModule, reading: &Reading) -> bool {
    let path = absolute(&reading.sources[file].path);
    let is_unit = root.environment.as_ref().is_some_and(Environment::is_unit);
    let is_called = root.files.contains(&file) && path.parent() != Some(&absolute(&root.folder));
    reading.shared_with_unchecked.contains(&path)
        || (is_unit || is_called) && !reading.named.iter().any(|named| path.starts_with(named))
}

/// Reports once what environments of the same module share, with the places of all.
pub(super) fn merged<T>(
    all: Vec<(ReportedFinding, T)>,
    reading: &Reading,
) -> Vec<(ReportedFinding, T)> {
    let (mut merged, mut seen) = (Vec::<(ReportedFinding, T)>::new(), HashMap::new());
    let mut labels = HashSet::new();
    for (found, extra) in all {
        let Some(environment) =
            found.root.and_then(|root| reading.roots[root].environment.as_ref())
        else {
            merged.push((found, extra));
            continue;
        };
        let finding = &found.finding;
        let key = (
            &environment.module,
            found.fault.id,
            found.rule_place,
            finding.message.clone(),
            finding.severity as u8,
        );
        match seen.entry(key) {
            Entry::Vacant(first) => {
                let at = *first.insert(merged.len());
                labels.extend(finding.related.iter().map(|label| (at, label.span)));
                merged.push((found, extra));
            }
            Entry::Occupied(first) => {
                let at = *first.get();
                merged[at].0.absorb(found, |span| labels.insert((at, span)));
            }
        }
    }
    merged.iter_mut().for_each(|(found, _)| found.point_at_unit(reading));
    merged
}

impl ReportedFinding {
    fn withhold_fix(&mut self) {
        self.edits.clear();
        self.finding.fix = None;
    }

    fn absorb(&mut self, other: ReportedFinding, mut is_new: impl FnMut(Span) -> bool) {
        if self.edits.is_empty() || other.edits.is_empty() {
            self.withhold_fix();
        } else {
            let edits =
                Vec::from_iter(other.edits.into_iter().filter(|edit| !self.edits.contains(edit)));
            self.edits.extend(edits);
            // The fix is as risky as it is in any environment.
            if other.finding.fix.as_ref().is_some_and(|fix| fix.risk.is_some()) {
                self.finding.fix = other.finding.fix;
            }
        }
        // Findings that were redacted may have come to share their words within one environment.
        self.environments.extend(other.root.filter(|root| self.environments.last() != Some(root)));
        self.finding
            .related
            .extend(other.finding.related.into_iter().filter(|label| is_new(label.span)));
    }

    /// A unit's module is often shared or elsewhere, so the line to change is the unit's.
    fn point_at_unit(&mut self, reading: &Reading) {
        let Some(environment) = self.root.and_then(|root| reading.roots[root].environment.as_ref())
        else {
            return;
        };
        let (Some(unit), finding) = (environment.unit, &mut self.finding) else { return };
        for label in finding.related.iter_mut().chain([&mut finding.place]) {
            label.span = reading.sources.outermost(label.span).0;
        }
        let position = |is_wanted: &dyn Fn(FileId) -> bool| {
            finding.related.iter().position(|label| is_wanted(label.span.file))
        };
        let own = position(&|file| file == unit.file)
            .or_else(|| position(&|file| environment.files.contains(&file)));
        if let Some(at) = own.filter(|_| !environment.files.contains(&finding.place.span.file)) {
            std::mem::swap(&mut finding.place, &mut finding.related[at]);
        }
    }
}
