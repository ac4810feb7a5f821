//! Turns one file's lines into evidence.

mod call;
mod excerpt;
mod facts;
mod ledger;
mod node_name;
mod pull;
mod record;
mod route;
mod scopes;
mod signs;
mod time;

use std::collections::BTreeMap;
use std::path::PathBuf;

use jiff::SignedDuration;
use poolkeeper_model::evidence::{Evidence, Fact, Moment};
use poolkeeper_source::{Input, printable};
use regex::Regex;

use facts::Sighting;
use ledger::Ledger;
use node_name::NodeTracker;
use record::Record;
use scopes::ScopeReader;

pub(crate) use ledger::MAX_FACTS;

/// Nodes kept apart in one file.
pub(crate) const MAX_NODES: usize = 20_000;

/// What one file says of one node.
#[derive(Debug, Default)]
pub(crate) struct Testimony {
    pub evidence: Vec<Evidence>,
    pub last_heard: BTreeMap<String, Moment>,
}

#[derive(Debug)]
pub(crate) struct FileEvidence {
    pub path: PathBuf,
    /// The user named this file itself.
    pub is_named: bool,
    pub nodes: BTreeMap<String, Testimony>,
    /// From lines that name no node.
    pub unattributed: Testimony,
    /// It holds logs, events or errors, and not only context such as routes.
    pub has_logs: bool,
    /// Lines that met a limit.
    pub left_out: u64,
}

pub(crate) struct FileReader {
    input: Input,
    nodes: BTreeMap<String, Ledger>,
    unattributed: Ledger,
    tracker: NodeTracker,
    scopes: ScopeReader,
    /// What to add to the file's local times to get UTC, if a line has shown both.
    to_utc: Option<SignedDuration>,
    has_logs: bool,
    left_out: u64,
}

impl FileReader {
    pub fn new(input: Input) -> Self {
        FileReader {
            input,
            nodes: BTreeMap::new(),
            unattributed: Ledger::default(),
            tracker: NodeTracker::default(),
            scopes: ScopeReader::default(),
            to_utc: None,
            has_logs: false,
            left_out: 0,
        }
    }

    pub fn read_line(&mut self, number: u64, line: &str) {
        let mut line = printable::without_escapes(line);
        // Web pages and chat tools keep a paste's alignment with no-break spaces.
        if line.contains('\u{a0}') {
            line = line.replace('\u{a0}', " ").into();
        }
        self.scopes.read_line(number, &line);
        let record = Record::parse(&line);
        let sightings = facts::of(&record);
        self.has_logs |= record.is_log() || sightings.iter().any(Sighting::is_from_a_log);
        self.to_utc = self.to_utc.or(record.to_utc);

        let is_route = sightings.iter().any(|it| matches!(it.fact, Fact::Route(_)));
        let ledger = match self.tracker.node_of(&line, &record, is_route) {
            None => &mut self.unattributed,
            Some(node) if self.nodes.len() < MAX_NODES || self.nodes.contains_key(node) => {
                self.nodes.entry(node.to_owned()).or_default()
            }
            Some(_) => return self.left_out += 1,
        };
        let is_kept = ledger.enter(&record, sightings, &self.input.path, number);
        self.left_out += u64::from(!is_kept);
    }

    /// `None` if the file held nothing that can be read.
    pub fn finish(self) -> Option<FileEvidence> {
        let FileReader { input: Input { path, is_named }, has_logs, left_out, .. } = self;
        let to_utc = self.to_utc.unwrap_or_default();
        let mut unattributed = self.unattributed.close(to_utc);
        unattributed.evidence.extend(self.scopes.finish(&path));
        let nodes: BTreeMap<_, _> =
            self.nodes.into_iter().map(|(name, it)| (name, it.close(to_utc))).collect();
        let has_evidence = nodes.values().chain([&unattributed]).any(|it| !it.evidence.is_empty());
        (has_logs || has_evidence).then_some(FileEvidence {
            path,
            is_named,
            nodes,
            unattributed,
            has_logs,
            left_out,
        })
    }
}

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("a tested constant")
}
