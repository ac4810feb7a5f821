//! Looks for all of the catalog's wordings in one pass.

use std::sync::{LazyLock, OnceLock};

use aho_corasick::AhoCorasick;
use poolkeeper_model::evidence::{Fact, Sign, Wording};
use regex::Regex;

use super::facts::Sighting;
use super::record::Record;
use super::regex;

const MAX_DETAIL_BYTES: usize = 200;

struct Entry {
    sign: &'static Sign,
    wording: &'static Wording,
    /// Compiled when its anchor is first seen.
    pattern: OnceLock<Option<Regex>>,
}

static ENTRIES: LazyLock<Vec<Entry>> = LazyLock::new(|| {
    let entries = |sign: &'static Sign| {
        sign.wordings.iter().map(move |wording| Entry { sign, wording, pattern: OnceLock::new() })
    };
    poolkeeper_faults::signs::all().flat_map(entries).collect()
});

static ANCHORS: LazyLock<AhoCorasick> = LazyLock::new(|| {
    AhoCorasick::new(ENTRIES.iter().map(|entry| entry.wording.anchor)).expect("a tested constant")
});

pub(super) fn read(record: &Record) -> Vec<Sighting> {
    let mut anchors: Vec<_> = ANCHORS
        .find_overlapping_iter(&*record.message)
        .map(|it| (it.pattern(), it.start()))
        .collect();
    anchors.sort_unstable();
    anchors.dedup_by_key(|&mut (entry, _)| entry);
    let mut sightings: Vec<_> = anchors
        .into_iter()
        .filter_map(|(entry, start)| ENTRIES[entry].confirm(record, start))
        .collect();
    sightings.dedup_by_key(|it| it.fact.sign());
    sightings
}

impl Entry {
    fn confirm(&self, record: &Record, anchor: usize) -> Option<Sighting> {
        if self.wording.speaker.is_some_and(|wanted| record.speaker != Some(wanted)) {
            return None;
        }
        let (start, detail) = match self.pattern.get_or_init(|| self.wording.pattern.map(regex)) {
            None => (anchor, ""),
            Some(pattern) => {
                let found = pattern.captures(&record.message)?;
                (found.get_match().start().min(anchor), found.get(1).map_or("", |it| it.as_str()))
            }
        };
        let detail = detail[..detail.floor_char_boundary(MAX_DETAIL_BYTES)].to_owned();
        Some(Sighting { fact: Fact::Said { sign: self.sign, detail }, start })
    }
}
