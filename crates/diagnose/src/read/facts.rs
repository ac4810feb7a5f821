//! Decides what a line says. Of several readings, the most exact one wins.

use poolkeeper_model::evidence::{Fact, Peer, Role};

use super::record::{Level, Record};
use super::{call, pull, route, signs};

/// A fact in a line.
pub(super) struct Sighting {
    pub fact: Fact,
    /// Where in the message the words that matter begin.
    pub start: usize,
}

impl Sighting {
    fn role(&self) -> Option<Role> {
        self.fact.sign().map(|sign| sign.role)
    }

    /// As opposed to context, which configuration can hold too.
    pub fn is_from_a_log(&self) -> bool {
        !matches!(self.fact, Fact::Route(_)) && self.role() != Some(Role::Hint)
    }

    pub fn is_error(&self, level: Level) -> bool {
        match (&self.fact, self.role()) {
            (Fact::Pulled { .. } | Fact::Route(_) | Fact::Scopes(_), _) => false,
            (_, Some(Role::Noise | Role::Health | Role::Hint)) => false,
            _ => level != Level::Info,
        }
    }

    /// `None` for what stands beside any reading.
    fn exactness(&self) -> Option<u8> {
        match (&self.fact, self.role()) {
            (_, Some(Role::Health | Role::Hint)) | (Fact::Route(_) | Fact::Pulled { .. }, _) => {
                None
            }
            (Fact::Pull(_), _) => Some(5),
            (_, Some(Role::Telling)) => Some(4),
            (Fact::Call(call), _) if call.peer != Peer::Other => Some(3),
            (_, Some(Role::Symptom | Role::BootSymptom)) => Some(2),
            (_, Some(Role::Noise)) => Some(1),
            _ => Some(0),
        }
    }
}

pub(super) fn of(record: &Record) -> Vec<Sighting> {
    let mut sightings = signs::read(record);
    sightings.extend(pull::read(&record.message));
    sightings.extend(call::read(record));
    sightings.extend(route::read(&record.message));

    let best = sightings.iter().filter_map(Sighting::exactness).max();
    sightings.retain(|it| it.exactness().is_none_or(|exactness| Some(exactness) == best));
    // klog puts a value of several lines after `err=<`, and those lines say it all.
    if best.is_none() && record.level == Level::Error && !record.message.ends_with("=<") {
        sightings.push(Sighting {
            fact: Fact::UnknownError { shape: shape(&record.message) },
            start: 0,
        });
    }
    sightings
}

/// The message without the words that hold digits, so that repeats fall together.
fn shape(message: &str) -> String {
    const WORDS: usize = 24;
    let words = message.split(|c: char| !c.is_alphanumeric() && c != '-');
    let plain = words.filter(|word| {
        (1..40).contains(&word.len()) && !word.contains(|c: char| c.is_ascii_digit())
    });
    Vec::from_iter(plain.take(WORDS)).join(" ")
}
