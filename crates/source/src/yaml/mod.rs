//! YAML with spans, typed as Go's YAML 1.1 library types it.

mod scalar;
mod write;

use std::collections::HashMap;

use granit_parser::{Event, Parser, ScalarStyle, ScanError, StrInput};

use crate::tree::NodeLimits;
use crate::{Entry, Node, SourceFile, Span, SyntaxError, Value};

pub use write::to_string;

/// How much anchors and aliases may copy in one file, counted in nodes and bytes of text.
const MAX_ALIASED_SIZE: usize = 1_000_000;
/// This limit is relative to the file's size, so that a folder of tiny files cannot take all
/// memory.
const ALIASED_NODES_PER_BYTE: usize = 4;
/// A comment with no space before it costs one more pass over the file. This limits the bytes of
/// all passes.
const MAX_REREAD_BYTES: usize = 32 << 20;
const TIGHT_COMMENTS: [&str; 4] = ["\"#", "'#", "]#", "}#"];

/// The file's documents, parsed one at a time. The first error ends them.
pub fn documents(file: &SourceFile) -> Box<dyn Iterator<Item = Result<Node, SyntaxError>> + '_> {
    match normalised_for_go(&file.text) {
        Some(text) => Box::new(Vec::from_iter(documents_of(file, &text)).into_iter()),
        None => Box::new(documents_of(file, &file.text)),
    }
}

/// `text` is the file's own, or a copy in which every byte keeps its place.
fn documents_of<'a>(
    file: &'a SourceFile,
    text: &'a str,
) -> impl Iterator<Item = Result<Node, SyntaxError>> {
    let events = Parser::new_from_str(text);
    let mut builder =
        Some(Builder { file, events, anchors: HashMap::new(), budget: AliasBudget::of(text) });
    std::iter::from_fn(move || {
        let document = builder.as_mut()?.document().transpose();
        if !matches!(document, Some(Ok(_))) {
            builder = None;
        }
        document
    })
}

/// Go takes `"a"# b` for a value and a comment, which YAML forbids. Such comments are blanked, and
/// so is the byte-order mark of a file that was appended to another.
fn normalised_for_go(text: &str) -> Option<String> {
    let mut blanked = text.contains("\n\u{feff}").then(|| text.replace("\n\u{feff}", "   \n"));
    let has_candidates = TIGHT_COMMENTS.iter().any(|comment| text.contains(comment));
    for _ in (0..MAX_REREAD_BYTES.div_ceil(text.len().max(1))).take_while(|_| has_candidates) {
        let current = blanked.as_deref().unwrap_or(text);
        let error = Parser::new_from_str(current).find_map(Result::err);
        let at = error.and_then(|error| error.marker().byte_offset());
        let Some(at) = at.filter(|&at| current.as_bytes().get(at) == Some(&b'#')) else { break };
        let length = current[at..].lines().next().map_or(0, str::len);
        blanked = Some([&current[..at], &" ".repeat(length), &current[at + length..]].concat());
    }
    blanked
}

struct Builder<'a> {
    file: &'a SourceFile,
    events: Parser<'a, StrInput<'a>>,
    anchors: HashMap<usize, Node>,
    budget: AliasBudget,
}

impl<'a> Builder<'a> {
    fn document(&mut self) -> Result<Option<Node>, SyntaxError> {
        while let Some((event, _)) = self.event()? {
            if matches!(event, Event::DocumentStart { .. }) {
                return self.node(0);
            }
        }
        Ok(None)
    }

    fn event(&mut self) -> Result<Option<(Event<'a>, Span)>, SyntaxError> {
        let next = self.events.next().transpose().map_err(|error| self.located(&error))?;
        Ok(next.map(|(event, span)| (event, self.file.span(span.byte_range().unwrap_or(0..0)))))
    }

    fn located(&self, error: &ScanError) -> SyntaxError {
        let at = error.marker().byte_offset().unwrap_or(0);
        let span = self.file.span(at..at + 1);
        match self.file.text.get(at.saturating_sub(1)..=at) {
            Some(pair) if TIGHT_COMMENTS.contains(&pair) => {
                SyntaxError::limit(span, "too many comments have no space before them")
            }
            _ => SyntaxError::new(span, error.info()),
        }
    }

    /// The next node, or `None` at the end of the enclosing list or map.
    fn node(&mut self, depth: usize) -> Result<Option<Node>, SyntaxError> {
        let Some((event, span)) = self.event()? else { return Ok(None) };
        self.budget.limits.count_node(depth, span)?;
        let anchor = event.anchor_id();
        let value = match event {
            Event::Scalar { value, style, tag, .. } => {
                match tag.as_ref().and_then(|tag| tag.core_suffix()) {
                    Some("int" | "float" | "bool" | "null") => scalar::resolve(&value),
                    None if tag.is_none() && matches!(style, ScalarStyle::Plain { .. }) => {
                        scalar::resolve(&value)
                    }
                    _ => Value::String(value.into_owned()),
                }
            }
            Event::SequenceStart { .. } => {
                let items = std::iter::from_fn(|| self.node(depth + 1).transpose());
                let mut items = items.collect::<Result<Vec<_>, _>>()?;
                items.shrink_to_fit();
                Value::List(items)
            }
            Event::MappingStart { .. } => Value::Map(self.entries(depth + 1)?),
            Event::Alias { anchor_id, .. } => {
                let message = "an alias refers to the value that contains it";
                let node =
                    self.anchors.get(&anchor_id).ok_or_else(|| SyntaxError::new(span, message))?;
                self.budget.copy(node, depth, span)?;
                node.value.clone()
            }
            _ => return Ok(None),
        };
        let node = Node { value, span };
        if let Some(anchor) = anchor {
            self.budget.copy(&node, depth, span)?;
            self.anchors.insert(anchor, node.clone());
        }
        Ok(Some(node))
    }

    fn entries(&mut self, depth: usize) -> Result<Vec<Entry>, SyntaxError> {
        let mut entries = Vec::new();
        while let Some(key) = self.node(depth)? {
            let Some(node) = self.node(depth)? else { break };
            let name = match key.value {
                Value::String(name) => name,
                Value::Bool(name) => name.to_string(),
                Value::Int(name) => name.to_string(),
                Value::Float(name) => name.to_string(),
                other => {
                    let message = format!("a key is {}, not a name", other.describe());
                    return Err(SyntaxError::new(key.span, message));
                }
            };
            match (name.as_str(), node.value) {
                ("<<", Value::Map(merged)) => entries.extend(merged),
                // Of several merged maps the first wins, and here the last entry wins.
                ("<<", Value::List(maps)) => {
                    entries.extend(maps.iter().rev().flat_map(|map| map.entries().to_vec()));
                }
                (_, value) => {
                    let node = Node { value, span: node.span };
                    entries.push(Entry { key: name, key_span: key.span, node });
                }
            }
        }
        entries.shrink_to_fit();
        Ok(entries)
    }
}

/// The limits on a file's trees, including the nodes that aliases copy.
struct AliasBudget {
    limits: NodeLimits,
    copies_left: usize,
    copied: usize,
}

impl AliasBudget {
    fn of(text: &str) -> AliasBudget {
        AliasBudget {
            limits: NodeLimits::default(),
            copies_left: text.len() * ALIASED_NODES_PER_BYTE,
            copied: 0,
        }
    }

    /// Counts a copy of `node`, placed at `depth`, against the limits.
    fn copy(&mut self, node: &Node, depth: usize, at: Span) -> Result<(), SyntaxError> {
        self.copied += 1 + node.as_str().map_or(0, str::len);
        self.copied += node.entries().iter().map(|entry| entry.key.len()).sum::<usize>();
        if self.copied > MAX_ALIASED_SIZE || self.copies_left == 0 {
            return Err(SyntaxError::limit(at, "the YAML aliases expand to too much data"));
        }
        self.copies_left -= 1;
        self.limits.count_node(depth, at)?;
        let mut children =
            node.items().iter().chain(node.entries().iter().map(|entry| &entry.node));
        children.try_for_each(|child| self.copy(child, depth + 1, at))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::file::file_of;

    fn first(text: &str) -> Result<Node, SyntaxError> {
        documents(&file_of(text)).next().unwrap()
    }

    #[test]
    fn quotes_and_tags_decide_a_scalars_type() {
        let root = first("a: no\nb: 'no'\nc: !!str 1\n").unwrap();
        assert_eq!(root.get("a").unwrap().value, Value::Bool(false));
        assert_eq!(root.get("b").unwrap().as_str(), Some("no"));
        assert_eq!(root.get("c").unwrap().as_str(), Some("1"));
    }

    #[test]
    fn aliases_and_merge_keys_expand() {
        let root = first("a: &a {x: 1, z: 1}\nb: &b {x: 2}\nc:\n  <<: [*b, *a]\n  z: 3\n").unwrap();
        let merged = root.get("c").unwrap();
        assert_eq!(merged.get("x").unwrap().value, Value::Int(2));
        assert_eq!(merged.get("z").unwrap().value, Value::Int(3));
    }

    #[test]
    fn a_broken_document_does_not_cost_the_ones_before_it() {
        let file = file_of("a: 1\n---\nb: [\n");
        assert_eq!(documents(&file).map(|doc| doc.is_ok()).collect::<Vec<_>>(), [true, false]);
    }

    #[test]
    fn runaway_aliases_meet_the_limit() {
        let levels = (1..30).map(|n| format!("k{n}: &a{n} [*a{0}, *a{0}, *a{0}]\n", n - 1));
        let text = format!("k0: &a0 x\n{}", levels.collect::<String>());
        assert!(first(&text).unwrap_err().is_limit);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn errors_point_inside_the_text(text in r#"[-a1é:,&*"'{}\[\]|>#!? \t\n\\]{0,40}"#) {
            let file = file_of(&text);
            for error in documents(&file).chain([crate::json::parse(&file)]).filter_map(Result::err) {
                prop_assert!(text.get(error.span.start..error.span.end).is_some());
            }
        }
    }
}
