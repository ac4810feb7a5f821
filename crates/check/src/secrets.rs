//! Keeps Terraform's sensitive values, and the secrets in quoted files, out of all that is printed.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use poolkeeper_faults::Fault;
use poolkeeper_model::Finding;
use poolkeeper_source::{FileId, SourceFile, Span, secrets};
use poolkeeper_terraform::Sensitive;

const PLACEHOLDER: &str = "(sensitive)";
/// A shorter value is not scrubbed, because it would match in any sentence.
const MIN_SECRET_LEN: usize = 4;

#[derive(Debug, Default)]
pub struct Secrets {
    /// The spans that are replaced by stars in quoted lines.
    hidden: BTreeSet<Span>,
    /// A finding that points at one of these may repeat its value in any form.
    tainted: BTreeSet<Span>,
    texts: BTreeSet<String>,
    /// No line of these is ever quoted.
    withheld: BTreeSet<FileId>,
    /// The secrets recognised by their format, for each file that has been quoted. A whole file is
    /// searched, because a line such as `value: x` does not show by itself what it holds.
    recognised: Mutex<BTreeMap<FileId, Vec<Range<usize>>>>,
}

impl Secrets {
    pub(crate) fn add(&mut self, sensitive: Sensitive) {
        self.tainted.extend(sensitive.used.iter().chain(&sensitive.written));
        self.hidden.extend(sensitive.written);
        let is_distinctive =
            |text: &String| text.len() >= MIN_SECRET_LEN && text.parse::<bool>().is_err();
        self.texts.extend(sensitive.texts.into_iter().filter(is_distinctive));
    }

    pub(crate) fn withhold(&mut self, file: FileId) {
        self.withheld.insert(file);
    }

    pub fn may_quote(&self, file: FileId) -> bool {
        !self.withheld.contains(&file)
    }

    /// The whole of a file as it may be quoted.
    pub(crate) fn masked(&self, file: &SourceFile) -> String {
        let lines = file.text.split_inclusive('\n').zip(1..);
        lines
            .map(|(line, number)| self.line(file, number) + &line[file.line(number).len()..])
            .collect()
    }

    /// Hides the line at `offset`, except for a `name =` at its start.
    pub(crate) fn hide_value_on_line(&mut self, file: &SourceFile, offset: usize) {
        let start = file.text[..offset].rfind('\n').map_or(0, |newline| newline + 1);
        let line = file.line(file.position(offset).line);
        let is_name = |text: &str| text.chars().all(|c| c.is_alphanumeric() || "_- \t".contains(c));
        let kept = line
            .split_once(" =")
            .filter(|(name, _)| is_name(name))
            .map_or(0, |(name, _)| name.len() + 2);
        self.hidden.insert(file.span(start + kept..start + line.len()));
    }

    /// A line of a file as it may be quoted. Masking keeps the number of characters.
    pub fn line(&self, file: &SourceFile, number: usize) -> String {
        let line = file.line(number);
        if line.is_empty() {
            return String::new();
        }
        // The line is a slice of the file's text.
        let start = line.as_ptr().addr() - file.text.as_ptr().addr();
        let whole = file.span(start..start + line.len());
        let hidden: Vec<_> = self.hidden.iter().filter(|span| overlap(**span, whole)).collect();
        let indent = line.len() - line.trim_start().len();
        let mut recognised = self.recognised.lock().unwrap_or_else(PoisonError::into_inner);
        let recognised = recognised.entry(file.id).or_insert_with(|| secrets::find(&file.text));
        let is_recognised = |at| {
            let next = recognised.partition_point(|secret| secret.end <= at);
            recognised.get(next).is_some_and(|secret| secret.contains(&at))
        };
        let is_sensitive = |at| hidden.iter().any(|span| (span.start..span.end).contains(&at));
        let is_hidden =
            |at| at >= indent && (is_sensitive(start + at) || is_recognised(start + at));
        line.char_indices().map(|(at, c)| if is_hidden(at) { '*' } else { c }).collect()
    }

    /// Whether a sensitive value is written or used in the span.
    pub fn covers(&self, span: Span) -> bool {
        self.tainted.iter().any(|&tainted| overlap(tainted, span))
    }

    /// The text without any sensitive value that stands in it as a word of its own.
    pub fn scrub(&self, text: &str) -> String {
        let mut longest_first: Vec<_> =
            self.texts.iter().filter(|secret| text.contains(*secret)).collect();
        longest_first.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        longest_first.into_iter().fold(text.to_owned(), |text, secret| {
            let (mut scrubbed, mut done) = (String::new(), 0);
            for (at, _) in text.match_indices(secret) {
                let end = at + secret.len();
                if !text[..at].ends_with(char::is_alphanumeric)
                    && !text[end..].starts_with(char::is_alphanumeric)
                {
                    scrubbed.extend([&text[done..at], PLACEHOLDER]);
                    done = end;
                }
            }
            scrubbed + &text[done..]
        })
    }

    /// A finding that rests on a sensitive value keeps only the words of its fault.
    pub(crate) fn redact(&self, fault: &Fault, finding: &mut Finding) {
        if let Some(fix) = &mut finding.fix {
            fix.title = self.scrub(&fix.title);
        }
        if finding.related.iter().chain([&finding.place]).any(|label| self.covers(label.span)) {
            finding.message = fault.summary.trim_end_matches('.').to_owned();
            finding.why = fault.description.to_owned();
            finding.cure = None;
            finding.place.text =
                "details are hidden because they depend on a sensitive value".to_owned();
            finding.related.iter_mut().for_each(|label| label.text = "see also".to_owned());
        } else {
            let labels =
                finding.related.iter_mut().chain([&mut finding.place]).map(|label| &mut label.text);
            for text in
                labels.chain([&mut finding.message, &mut finding.why]).chain(&mut finding.cure)
            {
                *text = self.scrub(text);
            }
        }
    }
}

fn overlap(a: Span, b: Span) -> bool {
    a.file == b.file && a.start < b.end && b.start < a.end
}
