//! Counts what one file says of one node, in memory that does not grow with repeats.

use std::collections::{BTreeMap, HashMap};
use std::mem::{Discriminant, discriminant};
use std::path::Path;

use jiff::SignedDuration;
use poolkeeper_model::evidence::{Evidence, Fact, Moment, Quote, Timeline};

use super::facts::Sighting;
use super::record::Record;
use super::{Testimony, excerpt, time};

/// For each kind of fact, so that a flood of unknown errors cannot crowd out a known one.
pub(crate) const MAX_FACTS: usize = 1_000;

/// Times on different clocks cannot be compared, so they are counted apart.
type Key = (Fact, Option<String>, Option<Discriminant<Moment>>);

#[derive(Default)]
pub(super) struct Ledger {
    entries: HashMap<Key, Evidence>,
    kinds: HashMap<Discriminant<Fact>, usize>,
    last_heard: BTreeMap<String, Moment>,
}

impl Ledger {
    /// False if the line met the limit.
    pub fn enter(
        &mut self,
        record: &Record,
        sightings: Vec<Sighting>,
        path: &Path,
        line: u64,
    ) -> bool {
        self.hear(record);
        let mut is_kept = true;
        for sighting in sightings {
            let is_error = sighting.is_error(record.level);
            let speaker = record.speaker.map(str::to_owned);
            let key = (sighting.fact, speaker, record.time.as_ref().map(discriminant));
            let period = record.time.map(|time| (record.first_time.unwrap_or(time), time));
            if let Some(evidence) = self.entries.get_mut(&key) {
                evidence.count += 1;
                evidence.is_error |= is_error;
                if let Some((timeline, (start, end))) = evidence.timeline.as_mut().zip(period) {
                    timeline.add(start, end);
                }
                continue;
            }
            let of_its_kind = self.kinds.entry(discriminant(&key.0)).or_default();
            if *of_its_kind == MAX_FACTS {
                is_kept = false;
                continue;
            }
            *of_its_kind += 1;
            let quote = Quote {
                path: path.to_owned(),
                line,
                text: excerpt::of(&record.message, sighting.start),
            };
            let (fact, speaker, _) = key.clone();
            let timeline = period.map(|(start, end)| Timeline::new(start, end));
            self.entries
                .insert(key, Evidence { fact, speaker, quote, count: 1, timeline, is_error });
        }
        is_kept
    }

    /// An event does not show that its source is still running: it may be an old one's echo.
    fn hear(&mut self, record: &Record) {
        let (Some(speaker), Some(time @ (Moment::Dated(_) | Moment::Yearless(_)))) =
            (record.speaker, record.time)
        else {
            return;
        };
        if let Some(last) = self.last_heard.get_mut(speaker) {
            *last = last.later(time);
        } else if self.last_heard.len() < MAX_FACTS {
            self.last_heard.insert(speaker.to_owned(), time);
        }
    }

    pub fn close(self, to_utc: SignedDuration) -> Testimony {
        let in_utc = |moment| match moment {
            Moment::Yearless(_) => time::shifted(moment, to_utc),
            _ => moment,
        };
        let mut evidence: Vec<_> = self.entries.into_values().collect();
        evidence.sort_by(|a, b| a.quote.cmp(&b.quote));
        for it in &mut evidence {
            it.timeline = it.timeline.take().map(|timeline| timeline.map(in_utc));
        }
        let last_heard = self.last_heard.into_iter().map(|(speaker, at)| (speaker, in_utc(at)));
        Testimony { evidence, last_heard: last_heard.collect() }
    }
}
