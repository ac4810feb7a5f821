//! Splits a text into documents and the lines between them. A dump has both, and so has a paste.
//!
//! What does not parse, or holds no entry and no object, is passed on as lines.

use std::io::{self, Read};
use std::sync::Arc;

use poolkeeper_source::{BLOCK_BYTES, MAX_LINE_BYTES};

use super::stream::{MAX_DOCUMENT_BYTES, Stream};
use super::{Chunk, FoundItems, journal, json_stream, yaml};
use crate::item::Item;
use crate::record::Section;

const ITEMS_IN_CHUNK: usize = 512;

enum Opening {
    Json,
    Yaml,
    Journal,
    Heading(Section),
}

pub(super) fn has_structure(head: &[u8]) -> bool {
    let mut lines = head.split_inclusive(|&byte| byte == b'\n');
    lines.any(|line| line.starts_with(b"{") || yaml::opens_list(line) || opening(line).is_some())
}

fn opening(line: &[u8]) -> Option<Opening> {
    let text = line.trim_ascii_end();
    match text {
        // The workers parse a short line of JSON.
        [b'{', .., b'}'] if line.len() <= MAX_LINE_BYTES => None,
        [b'{', ..] => Some(Opening::Json),
        [b'[', rest @ ..] => matches!(rest.trim_ascii_start(), [] | [b'{' | b'[' | b'"', ..])
            .then_some(Opening::Json),
        [b'=' | b'*', ..] => Section::of_heading(line).map(Opening::Heading),
        _ if text == b"---" || yaml::opens_document(line) => Some(Opening::Yaml),
        _ => journal::opens_entry(line).then_some(Opening::Journal),
    }
}

/// Gathers lines and items into chunks, in their order.
struct Chunks<'a> {
    submit: &'a mut dyn FnMut(Chunk) -> Vec<u8>,
    section: Arc<Section>,
    bytes: Vec<u8>,
    items: Vec<Item>,
    /// How many lines the items' documents take.
    lines: usize,
}

impl Chunks<'_> {
    fn add_line(&mut self, line: &[u8]) {
        let is_gap = matches!(line.trim_ascii(), b"" | b"---" | b",");
        if is_gap && self.lines + self.items.len() > 0 {
            self.lines += 1;
            return;
        }
        self.send_items();
        // A line that is too long stays longer than the limit, so that the scanner can tell.
        let line = line.strip_suffix(b"\n").unwrap_or(line);
        self.bytes.extend_from_slice(&line[..line.len().min(MAX_LINE_BYTES + 1)]);
        self.bytes.push(b'\n');
        if self.bytes.len() > BLOCK_BYTES {
            self.send_lines();
        }
    }

    /// Adds items whose line numbers count from the start of the current document.
    fn add_items(&mut self, found: FoundItems) {
        self.send_lines();
        let above = self.lines;
        self.items.extend(found.items.into_iter().map(|item| item.moved_down(above).exported()));
        if self.items.len() >= ITEMS_IN_CHUNK {
            self.send_items();
        }
    }

    fn send_lines(&mut self) {
        if !self.bytes.is_empty() {
            let (bytes, section) = (std::mem::take(&mut self.bytes), self.section.clone());
            self.bytes = (self.submit)(Chunk::Lines { bytes, section });
            self.bytes.clear();
        }
    }

    fn send_items(&mut self) {
        if self.lines + self.items.len() > 0 {
            let (items, lines) = (std::mem::take(&mut self.items), std::mem::take(&mut self.lines));
            (self.submit)(Chunk::Items { items, lines });
        }
    }
}

struct Splitter<'a> {
    stream: Stream<'a>,
    chunks: Chunks<'a>,
    /// The last key of a YAML document was `items`, so each `- ` begins an object.
    is_in_list: bool,
    damaged_documents: usize,
}

pub(super) fn read(
    head: Vec<u8>,
    rest: &mut dyn Read,
    section: Arc<Section>,
    submit: &mut dyn FnMut(Chunk) -> Vec<u8>,
) -> io::Result<Vec<String>> {
    let chunks = Chunks { submit, section, bytes: Vec::new(), items: Vec::new(), lines: 0 };
    let stream = Stream::new(head, rest);
    let mut splitter = Splitter { stream, chunks, is_in_list: false, damaged_documents: 0 };
    let result = splitter.read_all();
    splitter.chunks.send_lines();
    splitter.chunks.send_items();
    result?;
    let note = format!(
        "the JSON is truncated, damaged or has a value of over {} MiB, so the rest of the file \
         was read as plain text",
        MAX_DOCUMENT_BYTES >> 20
    );
    Ok(Vec::from_iter((splitter.damaged_documents > 0).then_some(note)))
}

impl Splitter<'_> {
    fn read_all(&mut self) -> io::Result<()> {
        while let end @ 1.. = self.stream.line_end(0, MAX_LINE_BYTES)? {
            let line = &self.stream.rest()[..end];
            let is_item = self.is_in_list && line.starts_with(b"- ") || yaml::opens_list(line);
            self.is_in_list = is_item;
            match if is_item { Some(Opening::Yaml) } else { opening(line) } {
                Some(Opening::Heading(section)) => {
                    self.chunks.send_lines();
                    self.chunks.section = Arc::new(section);
                    self.pass_on(end)?;
                }
                // A container may print a configuration, which is no object of the cluster.
                Some(Opening::Json | Opening::Yaml) if self.chunks.section.is_pod => {
                    self.pass_on(end)?
                }
                Some(Opening::Json) => self.read_json()?,
                Some(Opening::Yaml) => self.read_yaml(end)?,
                Some(Opening::Journal) => self.read_journal_entry(end)?,
                None => self.pass_on(end)?,
            }
        }
        Ok(())
    }

    /// Passes on the lines that begin within the next `bytes`.
    fn pass_on(&mut self, mut bytes: usize) -> io::Result<()> {
        while bytes > 0 {
            let mut end = self.stream.line_end(0, MAX_LINE_BYTES)?;
            self.chunks.add_line(&self.stream.rest()[..end]);
            loop {
                let is_whole = end == 0 || self.stream.rest()[end - 1] == b'\n';
                self.stream.consume(end);
                bytes = if end == 0 { 0 } else { bytes.saturating_sub(end) };
                if is_whole {
                    break;
                }
                end = self.stream.line_end(0, MAX_LINE_BYTES)?;
            }
        }
        Ok(())
    }

    fn read_json(&mut self) -> io::Result<()> {
        self.stream.count_lines_anew();
        let (chunks, mut has_parts) = (&mut self.chunks, false);
        let document = json_stream::read(&mut self.stream, &mut |found| {
            has_parts = true;
            chunks.add_items(found);
        });
        let end = self.stream.position();
        match document {
            Ok(document) => {
                let found = FoundItems::of(&document);
                let (_, read) = self.stream.rewind();
                let is_one_long_line = end.1 == 0 && read > MAX_LINE_BYTES;
                if found.is_recognised || has_parts || is_one_long_line {
                    self.chunks.add_items(found);
                    self.chunks.lines += end.1;
                    self.stream.consume(read);
                    return Ok(());
                }
                self.pass_on(read.max(1))
            }
            Err(error) if error.is_io() => Err(error.into()),
            Err(_) => {
                let (line, read) = self.stream.rewind();
                self.chunks.lines += line;
                self.damaged_documents += usize::from(has_parts || read > MAX_DOCUMENT_BYTES);
                // The line at which parsing failed may begin another document.
                let before = memchr::memrchr(b'\n', &self.stream.rest()[..read.saturating_sub(1)]);
                self.pass_on(before.map_or(1, |at| at + 1))
            }
        }
    }

    /// The end of the run of lines that `continues` accepts, after the line that ends at `end`.
    fn extent(
        &mut self,
        mut end: usize,
        mut continues: impl FnMut(&[u8]) -> bool,
    ) -> io::Result<usize> {
        while end <= MAX_DOCUMENT_BYTES {
            let next = self.stream.line_end(end, MAX_DOCUMENT_BYTES)?;
            if next == end || !continues(&self.stream.rest()[end..next]) {
                break;
            }
            end = next;
        }
        Ok(end)
    }

    fn read_yaml(&mut self, first_end: usize) -> io::Result<()> {
        let is_items_key = |line: &[u8]| line.trim_ascii_end() == b"items:";
        let is_item = self.is_in_list;
        let mut is_in_list = is_item || is_items_key(&self.stream.rest()[..first_end]);
        let first_end = self.stream.line_end(first_end - 1, MAX_DOCUMENT_BYTES)?;
        let end = self.extent(first_end, |line| match line {
            [b' ' | b'\r' | b'\n' | b'#', ..] => true,
            [b'-', b' ', ..] => !is_in_list,
            _ if is_item || !yaml::is_key(line) => false,
            _ => {
                is_in_list = is_items_key(line);
                true
            }
        })?;
        self.is_in_list = is_in_list;
        let found =
            yaml::parse(&self.stream.rest()[..end]).map(|document| FoundItems::of(&document));
        self.take(found, end)
    }

    fn read_journal_entry(&mut self, first_end: usize) -> io::Result<()> {
        let is_verbose = !self.stream.rest().starts_with(b"__");
        let end = self.extent(first_end, |line| match is_verbose {
            true => line.starts_with(b" "),
            false => !line.trim_ascii().is_empty() && !line.starts_with(b"__CURSOR="),
        })?;
        let text = String::from_utf8_lossy(&self.stream.rest()[..end]);
        let found = FoundItems::of(&journal::parse(&text));
        self.take(Some(found), end)
    }

    fn take(&mut self, found: Option<FoundItems>, end: usize) -> io::Result<()> {
        let Some(found) = found.filter(|found| found.is_recognised) else {
            return self.pass_on(end);
        };
        self.chunks.add_items(found);
        self.chunks.lines += memchr::memchr_iter(b'\n', &self.stream.rest()[..end]).count();
        self.stream.consume(end);
        Ok(())
    }
}
