//! What `check --fix` did, and what `--diff` says that it would do.

use poolkeeper_check::{AppliedFix, FileChange, FixOutcome};
use poolkeeper_source::printable::safe;
use similar::{ChangeTag, TextDiff};

use super::text::{self, count};
use super::{path, summary};

const CONTEXT_LINES: usize = 3;

pub fn applied(fixes: &[AppliedFix]) -> String {
    let each = fixes.iter().map(|applied| {
        let title = format!(
            "{}[{}]: {}",
            text::paint(text::GREEN, "fixed"),
            applied.id,
            path(&applied.path)
        );
        format!("{title}\n{}\n", text::paragraph(&describe(applied)))
    });
    each.collect()
}

fn describe(applied: &AppliedFix) -> String {
    let risk = applied.fix.risk.as_ref().map(|risk| format!("This fix is unsafe because {risk}."));
    let parts = [Some(applied.fix.title.as_str()), risk.as_deref(), applied.fix.reminder];
    Vec::from_iter(parts.into_iter().flatten()).join(" ")
}

/// A unified diff, after a preamble that `patch` and `git apply` pass over.
pub fn diff(fixed: &FixOutcome) -> String {
    let fixes =
        fixed.applied.iter().map(|applied| format!("{}: {}", applied.id, describe(applied)));
    let remaining = &fixed.report;
    let outcome = format!(
        "Would fix {}. After that: {}",
        count(fixed.changes.len(), "file"),
        summary::total(remaining).trim_end()
    );
    let utf16 = fixed.changes.iter().filter(|change| change.encoding.is_utf16());
    let utf16 = utf16.map(|change| {
        format!("{} is UTF-16, which patch cannot edit; use --fix.", path(&change.path))
    });
    let masked = fixed.changes.iter().filter(|change| hunks(change, 0).1).map(|change| {
        let name = path(&change.path);
        format!(
            "A changed line in {name} is masked in this output, so the patch does not apply to \
             that file; use --fix."
        )
    });
    let notes = fixes
        .chain(utf16)
        .chain(masked)
        .chain(remaining.reading.blind_spots.iter().cloned())
        .chain([outcome]);
    let preamble = notes.flat_map(|note| text::wrap(&note, 2)).map(|line| format!("# {line}\n"));
    preamble.chain(fixed.changes.iter().map(file_diff)).collect()
}

/// The context lines are left out if they hold a secret, so that the patch still applies.
fn file_diff(change: &FileChange) -> String {
    let (hunks, is_masked) = hunks(change, CONTEXT_LINES);
    let name = path(&change.path);
    let hunks = if is_masked { self::hunks(change, 0).0 } else { hunks };
    format!("--- {name}\n+++ {name}\n{hunks}")
}

/// Also returns whether anything in the hunks is masked.
fn hunks(FileChange { before, after, .. }: &FileChange, context: usize) -> (String, bool) {
    let [old, new, masked_old, masked_new] =
        [&before.text, &after.text, &before.masked, &after.masked]
            .map(|text| Vec::from_iter(text.split_inclusive('\n')));
    let diff = TextDiff::from_slices(&old, &new);
    let (mut out, mut is_masked) = (String::new(), false);
    for hunk in diff.unified_diff().context_radius(context).iter_hunks() {
        out += &format!("{}\n", hunk.header());
        for change in hunk.iter_changes() {
            let (sign, line) = match (change.tag(), change.old_index(), change.new_index()) {
                (ChangeTag::Insert, _, Some(at)) => ('+', masked_new[at]),
                (ChangeTag::Delete, Some(at), _) => ('-', masked_old[at]),
                (_, at, _) => (' ', masked_old[at.unwrap_or_default()]),
            };
            let line = printable(line);
            is_masked |= line != change.value();
            let end = if line.ends_with('\n') { "" } else { "\n\\ No newline at end of file\n" };
            out += &format!("{sign}{line}{end}");
        }
    }
    (out, is_masked)
}

/// Works like [`safe`], but keeps the tabs and the line end that a patch needs.
fn printable(line: &str) -> String {
    let body = line.lines().next().unwrap_or_default();
    let shown = safe(body);
    let kept =
        body.chars().zip(shown.chars()).map(|(own, shown)| if own == '\t' { own } else { shown });
    String::from_iter(kept) + &line[body.len()..]
}
