//! Takes named streams of bytes, and produces a report.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use poolkeeper_faults::signals::pool_of;
use poolkeeper_model::evidence::{Evidence, Moment, NodeEvidence, Subject};
use poolkeeper_source::{ReadError, Unpacker, Unread, Visit};

use crate::file::{FactBudget, FileEvidence, FileReader};
use crate::input::{Chunk, FoundItems, Text};
use crate::live::LiveStream;
use crate::manifest::{self, Manifest};
use crate::observation::{Observation, observed};
use crate::report::{InputSummary, Report};
use crate::rollouts::RolloutObjects;
use crate::scan::Workers;
use crate::tree::Node;
use crate::{Options, attribute, reason};

pub(crate) const NOTHING_KNOWN: &str = "nothing in it looks like a log line, an event or an error";

/// Gathers evidence from any mix of files, live streams, objects and observations. Its memory is
/// bounded however much it is given, and a report may be asked for at any time.
///
/// ```
/// # use poolkeeper_diagnose::{Investigation, Options};
/// # use poolkeeper_faults::Remedy;
/// let (mut investigation, journal) = (Investigation::new(Options::default()), "journal".as_ref());
/// investigation.feed(journal, b"2026-03-05T10:00:00Z n1 kernel: nf_conntrack: table full, ");
/// investigation.feed(journal, b"dropping packet\n");
/// let fault = investigation.report().diagnosis.causes[0].fault;
/// assert_eq!((fault.id, fault.remedy), ("node/conntrack-full", Remedy::ReplacingCannotCure));
///
/// investigation.advance_to("2026-03-05T11:00:00Z".parse().unwrap());
/// assert!(investigation.report().diagnosis.causes.is_empty());
/// ```
pub struct Investigation {
    options: Options,
    workers: Workers,
    budget: FactBudget,
    live: BTreeMap<PathBuf, LiveStream>,
    observations: BTreeMap<PathBuf, Vec<Observation>>,
    rollouts: RolloutObjects,
    pub(crate) files: Vec<FileEvidence>,
    pub(crate) reading: InputSummary,
}

impl Investigation {
    pub fn new(options: Options) -> Investigation {
        Investigation {
            options,
            workers: Workers::new(),
            budget: FactBudget::default(),
            live: BTreeMap::new(),
            observations: BTreeMap::new(),
            rollouts: RolloutObjects::default(),
            files: Vec::new(),
            reading: InputSummary::default(),
        }
    }

    /// Reads a whole stream: text, or a compressed file or archive.
    pub fn read(&mut self, name: &Path, stream: impl Read) {
        self.unpack(|visit| Unpacker::default().stream(name, stream, visit));
    }

    /// Adds UTF-8 to a stream that stays open, such as a live journal. A piece may end anywhere,
    /// and a line counts once it has ended. At a limit, such a stream forgets its oldest facts.
    /// Stamps should have a year and a zone, as those of `journalctl -o short-iso-precise` do.
    pub fn feed(&mut self, name: &Path, piece: &[u8]) {
        let open = || LiveStream::new(name, &self.options);
        let stream = self.live.entry(name.to_owned()).or_insert_with(open);
        stream.feed(piece, &mut self.workers, &mut self.budget);
    }

    /// Reads Kubernetes objects. Each is cited as a line of its own, as in a file with one to a
    /// line. OpenShift's renders are followed only in what is given to [`Investigation::read`].
    pub fn read_objects(&mut self, name: &Path, objects: &[serde_json::Value]) {
        let mut reader = FileReader::new(name, &self.options);
        for object in objects {
            let items = FoundItems::of(&Node::of_json(0, object)).items;
            reader
                .take(&self.workers.scan_chunk(Chunk::Items { items, lines: 1 }), &mut self.budget);
        }
        self.files.extend(reader.finish(&mut self.budget));
    }

    /// Declares that the open streams hold all that was written until `now`, so that a fault which
    /// is no longer reported ends even if its program logs nothing else.
    pub fn advance_to(&mut self, now: Timestamp) {
        self.live.values_mut().for_each(|stream| stream.reader.advance_to(Moment::dated(now)));
    }

    /// Replaces all that was observed under this `group` before, so a probe can be run again.
    pub fn observe(&mut self, group: &Path, observations: Vec<Observation>) {
        self.observations.insert(group.to_owned(), observations);
    }

    /// The report on all the input so far. More may be read or fed afterwards.
    pub fn report(&self) -> Report {
        let live = self.live.values().map(|stream| stream.reader.clone()).collect();
        self.conclude(self.files.clone(), live, self.rollouts.clone())
    }

    /// The same as [`Investigation::report`], without copying the evidence.
    pub fn into_report(mut self) -> Report {
        let live =
            std::mem::take(&mut self.live).into_values().map(|stream| stream.reader).collect();
        let files = std::mem::take(&mut self.files);
        let rollouts = std::mem::take(&mut self.rollouts);
        self.conclude(files, live, rollouts)
    }

    /// The evidence of the files that were read, before any reasoning.
    pub(crate) fn evidence(self) -> Vec<NodeEvidence> {
        attribute::nodes(self.files).0
    }

    fn conclude(
        &self,
        mut files: Vec<FileEvidence>,
        live: Vec<FileReader>,
        rollouts: RolloutObjects,
    ) -> Report {
        let mut budget = self.budget;
        files.extend(live.into_iter().filter_map(|reader| reader.finish(&mut budget)));
        files.extend(self.observations.iter().map(|(group, all)| observed(group, all)));
        conclude(files, rollouts, self.reading.clone(), &self.options)
    }

    pub(crate) fn unpack(&mut self, visit_files: impl FnOnce(&mut Visit) -> Vec<Unread>) {
        let failures = visit_files(&mut |path, stream| self.read_plain(path, stream));
        self.reading.failed.extend(failures);
    }

    fn read_plain(&mut self, path: &Path, stream: &mut dyn Read) {
        if path.ends_with(Manifest::NAME) {
            return match manifest::read(path, stream, &mut self.reading) {
                Ok(file) => self.files.push(file),
                Err(error) => self.reading.failed.push(error),
            };
        }
        let mut head = Vec::new();
        let has_objects = match self.rollouts.keep_if_relevant(path, stream, &mut head) {
            Ok(has_objects) => has_objects,
            Err(error) => return self.reading.failed.push(Unread::new(path, error)),
        };
        let lines = if has_objects { memchr::memchr_iter(b'\n', &head).count() as u64 } else { 0 };
        let objects = has_objects.then(|| FileEvidence {
            path: path.to_owned(),
            lines,
            is_output: true,
            ..Default::default()
        });
        if attribute::is_left_unread(path) {
            let reason = "it contains object definitions, not logs or events";
            self.reading.skipped.extend((!has_objects).then(|| Unread::new(path, reason)));
            return self.files.extend(objects);
        }
        let stream = Cursor::new(head).chain(stream);
        let mut reader = FileReader::new(path, &self.options);
        let result = Text::open(path, stream).and_then(|text| {
            Ok(self.workers.scan(text, |scan| reader.take(scan, &mut self.budget))?)
        });
        let lacks_messages = reader.lacks_messages();
        let file = reader.finish(&mut self.budget).or(objects);
        if lacks_messages && file.as_ref().is_none_or(|file| !file.has_evidence()) {
            let reason =
                "its log records have no message field; export the log again with that field";
            return self.reading.failed.push(Unread::new(path, reason));
        }
        match result {
            Ok(notes) if file.is_some() => {
                self.reading
                    .blind_spots
                    .extend(notes.iter().map(|note| format!("{}: {note}", path.display())));
            }
            Ok(_) => self.reading.skipped.push(Unread::new(path, NOTHING_KNOWN)),
            Err(error @ ReadError::Empty) => self.reading.skipped.push(Unread::new(path, error)),
            Err(error @ ReadError::Binary) if !is_named_like_a_log(path) => {
                self.reading.skipped.push(Unread::new(path, error));
            }
            Err(error) => self.reading.failed.push(Unread::new(path, error)),
        }
        self.files.extend(file);
    }
}

/// A bundle also holds programs, pictures and captures, and skipping those is no failure.
fn is_named_like_a_log(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let has_ending = |ending: &&str| name.split('.').skip(1).any(|part| part == *ending);
    ["log", "txt", "json", "jsonl", "yaml", "csv", "evtx"].iter().any(has_ending)
        || ["messages", "syslog"].contains(&&*name)
}

fn conclude(
    files: Vec<FileEvidence>,
    rollouts: RolloutObjects,
    mut reading: InputSummary,
    options: &Options,
) -> Report {
    reading.files = files.len();
    for file in &files {
        reading.lines += file.lines;
        let limits =
            file.limits_met.iter().map(|limit| format!("{}: {limit}", file.path.display()));
        reading.blind_spots.extend(limits);
    }
    let is_window_empty = files.iter().filter_map(|file| file.is_in_window).max() == Some(false);
    let ends = files.iter().filter_map(|file| file.ends).reduce(Moment::later);
    let (mut nodes, bundles) = attribute::nodes(files);
    let rollouts = rollouts.into_evidence();
    for (name, evidence) in rollouts.dead_nodes {
        attribute::add_to_node(&mut nodes, name, evidence);
    }
    reading.bundles = bundles;
    reading.nodes = nodes.iter().filter_map(|node| node.subject.node()).map(String::from).collect();
    reading.pools = Vec::from_iter(BTreeSet::from_iter(nodes.iter().filter_map(pool_of)));
    for node in nodes.extract_if(.., |node| !options.wants(&node.subject)) {
        if let Subject::Unnamed(place) = &node.subject
            && node.evidence.iter().any(Evidence::is_error)
        {
            let place = place.display();
            reading.blind_spots.push(format!(
                "{place}: the errors in it do not name a node, so they were left out"
            ));
        }
    }
    let diagnosis = reason::diagnose(&nodes, options.names_steps);
    reading.blind_spots.extend(rollouts.unread);
    // What could not be checked of a render matters only if a node is down.
    if diagnosis.ready_nodes < reading.nodes.len() || reading.nodes.is_empty() {
        reading.blind_spots.extend(rollouts.unchecked);
    }
    let unknown = unknown_nodes(&reading, options);
    if !unknown.is_empty() && unknown.len() == options.nodes.len() {
        reading.files = 0;
    }
    reading.failed.extend(unknown);
    if is_window_empty {
        let end = ends
            .map(|time| format!("; the last line of the input is from {time}"))
            .unwrap_or_default();
        let reason = format!("every line that has a timestamp is outside this time window{end}");
        reading.failed.push(Unread::new(options.window.flags(), reason));
        reading.files = if diagnosis.causes.is_empty() { 0 } else { reading.files };
    }
    Report { reading, diagnosis }
}

/// An error for each `--node` that matches nothing, which must not look like a healthy node.
fn unknown_nodes(reading: &InputSummary, options: &Options) -> Vec<Unread> {
    let unknown = options.nodes.iter().filter(|&wanted| {
        let alone = Options { nodes: vec![wanted.clone()], ..Options::default() };
        reading.files > 0 && !reading.nodes.iter().any(|node| alone.names(node))
    });
    let examples = match reading.nodes.len() {
        0 => "none".to_owned(),
        count => {
            reading.nodes[..count.min(5)].join(", ") + if count > 5 { " and more" } else { "" }
        }
    };
    let reason = format!("the input has no such node; the nodes in the input are: {examples}");
    unknown.map(|name| Unread::new(format!("--node {name}"), &reason)).collect()
}
