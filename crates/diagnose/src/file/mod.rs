//! Turns one file's scanned blocks into evidence, node by node.

mod counter;
mod evidence;
mod fragment;
mod placement;
mod route;
mod scopes;
mod shell;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use foldhash::HashMap;
use jiff::SignedDuration;
use poolkeeper_model::evidence::{Component, Fact, Moment, Origin};
use poolkeeper_source::MAX_LINE_BYTES;
use regex::Regex;

pub(crate) use counter::FactBudget;
pub(crate) use evidence::{FileEvidence, NodeFacts};

use crate::item::State;
use crate::message::{FactMatch, Meaning};
use crate::options::Options;
use crate::record::Level;
use crate::scan::{Note, Scan};
use crate::static_regex::regex;
use counter::{Counter, MAX_FACTS, Occurrence};
use fragment::FragmentReader;
use placement::{MAX_PODS, Placement};
use scopes::ScopeReader;
use shell::Shell;

/// The most nodes that are tracked in one file.
const MAX_NODES: usize = 20_000;
/// The most lines that may wait for the rest of their object. At the limit, they are counted with
/// what is known so far.
const MAX_PENDING: usize = 4096;

/// Matches the output of programs. A text with no match is no log, paste or error, and must not be
/// reported as healthy.
static MACHINE_OUTPUT: LazyLock<Regex> = LazyLock::new(|| {
    let words = "error|fail|warn|exception|denied|refused|timed out|timeout|unable|cannot|could not|\
        kube|k8s|k3s|rke2|container|cluster|\\bnodes?\\b|\\bpods?\\b|status|ready|running";
    regex(&format!(
        r"(?i-u:{words})|[0-9]:[0-9]{{2}}:[0-9]{{2}}|[A-Z]{{4}}  +[A-Z]{{3}}|(?m:^[$#+] |^\[)"
    ))
});

/// A line that names no host. Fields further down in its object may.
#[derive(Clone)]
struct PendingLine {
    meaning: Arc<Meaning>,
    message: Option<String>,
    line: u64,
    node: Option<String>,
    /// The line's pod, whose node a later line may name.
    pod: Option<String>,
    origin: Origin,
    is_listing: bool,
    speaker: Option<String>,
    period: Option<(Moment, Moment)>,
}

#[derive(Clone, Default)]
pub(crate) struct FileReader {
    path: PathBuf,
    options: Options,
    lines: u64,
    /// One counter for each node. The first counter is for lines that name no node.
    counters: Vec<Counter>,
    counter_of: HashMap<String, usize>,
    pending: Vec<PendingLine>,
    fragment: FragmentReader,
    states: Vec<State>,
    placement: Placement,
    scopes: ScopeReader,
    shell: Shell,
    to_utc: Option<SignedDuration>,
    ends: Option<Moment>,
    objects_time: Option<Moment>,
    is_in_window: Option<bool>,
    has_nameless_kubelet: bool,
    has_logs: bool,
    has_record_without_message: bool,
    looks_like_output: bool,
    cut_lines: u64,
    lines_left_out: u64,
    is_over_node_limit: bool,
    is_live: bool,
}

impl FileReader {
    pub fn new(path: &Path, options: &Options) -> FileReader {
        let (path, options) = (path.to_owned(), options.clone());
        FileReader { path, options, counters: vec![Counter::default()], ..FileReader::default() }
    }

    /// A reader for an endless stream.
    pub fn live(path: &Path, options: &Options) -> FileReader {
        FileReader { is_live: true, ..FileReader::new(path, options) }
    }

    pub fn advance_to(&mut self, time: Moment) {
        self.counters.iter_mut().for_each(|counter| counter.advance_to(time));
    }

    pub fn take(&mut self, scan: &Scan, budget: &mut FactBudget) {
        self.to_utc = self.to_utc.or(scan.to_utc);
        self.has_logs |= scan.has_headers;
        self.has_record_without_message |= scan.has_record_without_message;
        self.cut_lines += scan.cut_lines;
        self.has_nameless_kubelet |= scan.has_nameless_kubelet;
        if !self.looks_like_output && !self.has_logs {
            self.looks_like_output = MACHINE_OUTPUT.is_match(&scan.text);
        }
        if let Some((first, last)) = scan.span {
            self.ends = Some(self.ends.map_or(last, |end| end.later(last)).later(first));
            self.is_inside((first.earlier(last), last.later(first)));
        }
        scan.states.iter().for_each(|state| self.take_state(state));
        let pod = scan.section.pod.as_ref();
        let pods_node = pod.and_then(|pod| self.placement.pods.get(pod)).cloned();
        for &(host, speaker, time) in &scan.activity {
            self.record_activity(
                scan.name(host).or(pods_node.as_deref()),
                scan.name(speaker),
                time,
            );
        }
        let mut last_host = (None, None);
        for note in &scan.notes {
            let line = self.lines + note.index as u64 + 1;
            let (Some(_), Some(meaning)) = (note.host, &note.meaning) else {
                self.take_hostless(scan, note, line, budget);
                continue;
            };
            if last_host.0 != note.host {
                last_host = (note.host, self.counter(scan.name(note.host)));
            }
            let (speaker, pod) = (scan.name(note.speaker), scan.name(note.pod));
            let message = note.message.clone().map(|range| &scan.text[range]);
            let occurrence = Occurrence {
                meaning,
                message,
                line,
                speaker,
                pod,
                origin: note.origin,
                period: note.period,
            };
            self.count(last_host.1, occurrence, false, budget);
        }
        // A fragment does not reach into another document.
        if scan.text.is_empty() {
            self.flush(budget);
            self.fragment = FragmentReader::default();
        }
        self.lines += scan.lines as u64;
    }

    fn take_state(&mut self, state: &State) {
        match state {
            State::Time(time) => {
                self.objects_time = Some(self.objects_time.map_or(*time, |own| own.later(*time)));
                return;
            }
            State::Node { name, .. } => drop(self.counter(Some(name))),
            State::Pod(pod) => {
                pod.node.iter().for_each(|node| self.placement.place(&pod.name, node))
            }
            State::Pool { .. } => {}
        }
        if self.states.len() < MAX_PODS + MAX_NODES {
            self.states.push(state.clone());
        }
    }

    fn take_hostless(&mut self, scan: &Scan, note: &Note, line: u64, budget: &mut FactBudget) {
        let (mut meaning, mut own_node) = (note.meaning.clone(), None);
        let text = note
            .bare
            .clone()
            .filter(|_| note.origin != Origin::PodLog)
            .map(|range| &scan.text[range]);
        if let Some(text) = text {
            if FragmentReader::ends_before(text) {
                self.flush(budget);
                self.fragment = FragmentReader::default();
            }
            if let Some((quote, facts)) = self.fragment.read_line(text) {
                meaning = Some(Arc::new(Meaning::of_facts(&quote, facts)));
            } else if let Some(request) = self.shell.read_line(text, meaning.as_deref()) {
                meaning = Meaning::of(&request, Level::Unstated, Component::Unknown)
                    .map(Arc::new)
                    .or(meaning);
            }
            self.scopes.read_line(line, text);
            own_node = self.placement.read_line(text);
            if let Some(route) = route::read(text) {
                meaning = Some(Arc::new(Meaning::of_facts(text, vec![Fact::Route(route)])));
            }
        }
        let Some(meaning) = meaning else { return };
        let is_own_meaning = note.meaning.as_ref().is_some_and(|own| Arc::ptr_eq(own, &meaning));
        let message = note
            .message
            .clone()
            .filter(|_| is_own_meaning)
            .map(|range| scan.text[range].to_owned());
        let pod = scan.name(note.pod);
        let node = own_node.or_else(|| self.placement.node_of(&meaning, pod, note.origin));
        self.pending.push(PendingLine {
            node: node.map(str::to_owned),
            pod: pod.map(str::to_owned),
            origin: note.origin,
            is_listing: own_node.is_some(),
            speaker: scan.name(note.speaker).map(str::to_owned),
            period: note.period,
            meaning,
            message,
            line,
        });
        if self.pending.len() == MAX_PENDING {
            self.flush(budget);
        }
    }

    /// Counts the pending lines, with the node, program and time that the fields around them give.
    fn flush(&mut self, budget: &mut FactBudget) {
        let fragment = std::mem::take(&mut self.fragment);
        for pending in std::mem::take(&mut self.pending) {
            let pod = pending.pod.as_deref();
            let node = pending.node.or_else(|| self.placement.pods.get(pod?).cloned());
            // A line whose node is known no longer counts as part of a mixed log.
            let origin = if node.is_some() && pending.origin == Origin::MixedLog {
                Origin::Log
            } else {
                pending.origin
            };
            let counter = self.counter(node.as_deref().or(fragment.node()));
            let speaker = pending.speaker.as_deref().or(fragment.speaker());
            let period = pending.period.or(fragment.period());
            let occurrence = Occurrence {
                meaning: &pending.meaning,
                message: pending.message.as_deref(),
                line: pending.line,
                speaker,
                pod,
                origin,
                period,
            };
            self.count(counter, occurrence, pending.is_listing, budget);
        }
        self.fragment = fragment;
    }

    fn is_inside(&mut self, period: (Moment, Moment)) -> bool {
        let is_inside = self.options.window.overlaps(period, self.to_utc);
        self.is_in_window = self.is_in_window.max(Some(is_inside));
        is_inside
    }

    fn counter(&mut self, node: Option<&str>) -> Option<usize> {
        let Some(node) = node else { return Some(0) };
        if let Some(&index) = self.counter_of.get(node) {
            return Some(index);
        }
        if self.counter_of.len() >= MAX_NODES && !self.options.names(node) {
            self.is_over_node_limit = true;
            return None;
        }
        self.counter_of.insert(node.to_owned(), self.counters.len());
        self.counters.push(Counter::default());
        Some(self.counters.len() - 1)
    }

    fn record_activity(&mut self, node: Option<&str>, speaker: Option<&str>, time: Moment) {
        if let Some(index) = self.counter(node) {
            let is_in_window = self.options.window.overlaps((time, time), self.to_utc);
            self.counters[index].record_activity(speaker, Some(time).filter(|_| is_in_window));
        }
    }

    fn count(
        &mut self,
        counter: Option<usize>,
        occurrence: Occurrence,
        is_listing: bool,
        budget: &mut FactBudget,
    ) {
        self.has_logs =
            self.has_logs || occurrence.meaning.matches.iter().any(FactMatch::is_from_a_log);
        // An object's state is current, whenever it last changed, so the window does not apply to
        // it.
        let period = occurrence.period.filter(|_| occurrence.origin != Origin::Object);
        let is_inside = period.is_none_or(|period| self.is_inside(period));
        let Some(counter) = counter.map(|index| &mut self.counters[index]) else { return };
        counter.is_mentioned |= !is_listing;
        counter.evicts = self.is_live;
        if is_inside {
            self.lines_left_out += u64::from(!counter.count(occurrence, &self.path, budget));
        }
    }

    /// Whether the file is an export from which the messages were left out.
    pub fn lacks_messages(&self) -> bool {
        self.has_record_without_message && !self.has_logs && self.states.is_empty()
    }

    /// Returns `None` if the file held nothing that can be read.
    pub fn finish(mut self, budget: &mut FactBudget) -> Option<FileEvidence> {
        self.flush(budget);
        let limits_met = self.limits_met();
        let (to_utc, lines) = (self.to_utc.unwrap_or_default(), self.lines);
        let mut close =
            |index| std::mem::take::<Counter>(&mut self.counters[index]).close(to_utc, lines);
        let mut unattributed = close(0);
        let nodes: BTreeMap<_, _> =
            self.counter_of.into_iter().map(|(name, index)| (name, close(index))).collect();
        unattributed.evidence.extend(self.scopes.finish(&self.path));

        let evidence = || nodes.values().chain([&unattributed]).flat_map(|facts| &facts.evidence);
        let is_context =
            evidence().any(|evidence| matches!(evidence.fact, Fact::Route(_) | Fact::Scopes(_)));
        let is_code = self.path.extension().is_some_and(|extension| extension == "tf");
        self.states.extend(self.objects_time.map(State::Time));
        let is_output = self.has_logs
            || !self.states.is_empty()
            || self.looks_like_output && !is_context && !is_code;
        let has_evidence = evidence().next().is_some() || !self.placement.pods.is_empty();
        (is_output || has_evidence).then_some(FileEvidence {
            path: self.path,
            pods: self.placement.pods,
            states: self.states,
            ends: self.ends,
            is_in_window: self.is_in_window,
            has_nameless_kubelet: self.has_nameless_kubelet,
            has_logs: self.has_logs,
            lines,
            nodes,
            unattributed,
            is_output,
            limits_met,
        })
    }

    fn limits_met(&self) -> Vec<String> {
        let (line_kib, cut, left_out) = (MAX_LINE_BYTES >> 10, self.cut_lines, self.lines_left_out);
        let limits = [
            (cut > 0, format!("only the first {line_kib} KiB of a line is read ({cut} cut)")),
            (
                self.is_over_node_limit,
                format!("only {MAX_NODES} nodes are kept; use --node to choose other nodes"),
            ),
            (left_out > 0, format!("{} ({left_out} lines left out)", FactBudget::describe())),
            (
                self.scopes.left_out > 0,
                format!("only {MAX_FACTS} lists of up to {MAX_FACTS} access scopes are kept"),
            ),
            (
                self.placement.is_over_limit,
                format!("only {MAX_PODS} pods are traced to their nodes"),
            ),
        ];
        limits.into_iter().filter_map(|(is_met, sentence)| is_met.then_some(sentence)).collect()
    }
}
