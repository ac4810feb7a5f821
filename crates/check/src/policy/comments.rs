//! `# poolkeeper:ignore ID reason`

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use poolkeeper_source::{FileId, SourceFile, Sources, Span};

use super::fault_id;
use super::scope::{self, code_of};

const MARKER: &str = "poolkeeper:ignore";

/// The comments of the files that findings point into.
#[derive(Default)]
pub(crate) struct Comments {
    files: BTreeMap<FileId, Vec<Comment>>,
    /// Why each malformed comment has no effect.
    pub warnings: Vec<String>,
}

struct Comment {
    ids: Vec<String>,
    reason: String,
    lines: RangeInclusive<usize>,
}

impl Comments {
    /// The reason in a comment that covers any of a finding's places.
    pub fn ignore_reason(
        &mut self,
        id: &str,
        mut places: impl Iterator<Item = Span>,
        sources: &Sources,
    ) -> Option<String> {
        places.find_map(|place| {
            let file = &sources[place.file];
            let comments =
                self.files.entry(file.id).or_insert_with(|| read(file, &mut self.warnings));
            let line = file.position(place.start).line;
            let applies = |comment: &&Comment| {
                comment.lines.contains(&line) && comment.ids.iter().any(|listed| listed == id)
            };
            comments.iter().find(applies).map(|comment| comment.reason.clone())
        })
    }
}

fn read(file: &SourceFile, warnings: &mut Vec<String>) -> Vec<Comment> {
    if !file.text.contains(MARKER) {
        return Vec::new();
    }
    let lines: Vec<&str> = file.text.lines().collect();
    let comment = |(index, line): (usize, &&str)| {
        let text = line[code_of(line).len()..].trim_start_matches(['#', '/', '*', ' ', '\t']);
        let text = text.strip_prefix(MARKER)?;
        let parsed = parse(text.split("*/").next().unwrap_or(text)).map_err(|why| {
            warnings.push(format!(
                "{}:{}: this {MARKER} has no effect: {why}",
                file.path.display(),
                index + 1
            ));
        });
        let ((ids, reason), covered) = (parsed.ok()?, scope::of(&lines, index));
        Some(Comment { ids, reason, lines: covered.start() + 1..=covered.end() + 1 })
    };
    lines.iter().enumerate().filter(|(_, line)| line.contains(MARKER)).filter_map(comment).collect()
}

fn parse(text: &str) -> Result<(Vec<String>, String), String> {
    let (mut ids, mut rest) = (Vec::new(), text.trim_start_matches([':', '=']).trim());
    loop {
        let (id, after) = rest.split_at(rest.find([' ', '\t', ',', ':']).unwrap_or(rest.len()));
        if id.is_empty() {
            return Err("it needs a fault id, followed by a reason".to_owned());
        }
        fault_id::validate(id)?;
        ids.push(id.to_owned());
        rest = after.trim_start_matches([' ', '\t', ',', ':', '-']);
        let names_another = rest.split_whitespace().next().is_some_and(|word| word.contains('/'));
        if !(after.starts_with(',') && names_another) {
            break;
        }
    }
    if rest.is_empty() {
        Err("it needs a reason after the id".to_owned())
    } else {
        Ok((ids, rest.to_owned()))
    }
}
