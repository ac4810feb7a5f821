//! YAML and JSON as items, whether it is a file or a Terraform string that is unknown in part.

use poolkeeper_source::{Encoding, Node, Sources, Span, manifest};

use crate::pattern::Pattern;
use crate::resources::{Data, Field, Item, Piece, ResourceGraph, Text};

/// What some tool fills in before a manifest is applied, and the marks that [`marked`] writes.
static PLACEHOLDER: Pattern = Pattern::new(
    &["{{", "{%", "%{", "<", "$", "__"],
    r"\{\{|\{%|<[<%[:word:]]|[$%]\{|\$[A-Z(]|__[A-Z]",
);
pub(super) const MARK: &str = "$UNKNOWN";

/// The text with a mark in place of each unknown piece, so that it can be parsed.
pub(super) fn marked(text: &Text) -> String {
    let show = |(at, piece): (usize, &Piece)| match piece {
        Piece::Known(text) => text.clone(),
        _ => format!("{MARK}{at}_"),
    };
    text.pieces().iter().enumerate().map(show).collect()
}

/// Whether a known text still has parts that some tool fills in.
pub(super) fn has_placeholder(text: &str) -> bool {
    PLACEHOLDER.is_match(text)
}

/// An object of a YAML or JSON file.
pub(super) fn of_node(node: &Node, span: Span) -> Option<Item> {
    convert(node, span, &|span| span, &|text, span| Item::new(Data::Text(plain(text)), span))
}

/// A script has dollars of its own, so only a one-line text is taken for a placeholder.
fn plain(text: &str) -> Text {
    if has_placeholder(text) && !text.trim_end().contains('\n') {
        Text::unknown()
    } else {
        Text::of(text)
    }
}

/// The documents in a string, all placed at the string. `None` if it does not parse.
pub(super) fn parse(value: &Item, graph: &ResourceGraph) -> Option<Vec<Item>> {
    if let Some(source) = &value.made_from {
        return source.fields().map(|_| vec![Item::clone(source)]);
    }
    let mut sources = Sources::default();
    let file = sources.add("", marked(value.text()?), Encoding::Utf8);
    let nodes = manifest::documents(&sources[file]).collect::<Result<Vec<_>, _>>().ok()?;
    restore(&nodes, value, graph, &|_| value.span)
}

/// Like [`parse`], with each value at its own line where the string is written out.
pub(super) fn parse_in_place(
    value: &Item,
    graph: &ResourceGraph,
    sources: &mut Sources,
) -> Option<Vec<Item>> {
    if value.made_from.is_some() || value.is_sensitive {
        return parse(value, graph);
    }
    let text = Some(marked(value.text()?)).filter(|text| text.len() <= sources.nested_limit())?;
    let host = value.origin.unwrap_or(value.span);
    let file = sources.add_nested(Span { end: host.end.min(host.start + 1), ..host }, &text);
    let nodes = manifest::documents(&sources[file]).collect::<Result<Vec<_>, _>>().ok()?;
    restore(&nodes, value, graph, &|span| sources.outermost(span).0)
}

/// Puts the unknown pieces of `value` back where their marks are.
fn restore(
    nodes: &[Node],
    value: &Item,
    graph: &ResourceGraph,
    place: &dyn Fn(Span) -> Span,
) -> Option<Vec<Item>> {
    let pieces = value.text()?.pieces();
    let string = |text: &str, span| {
        let mut parts = text.split(MARK);
        let mut restored = Vec::from_iter(
            parts.next().filter(|start| !start.is_empty()).map(|start| Piece::Known(start.into())),
        );
        for part in parts {
            let (at, rest) = part.split_once('_').unwrap_or(("", part));
            restored.push(
                at.parse()
                    .ok()
                    .and_then(|at: usize| pieces.get(at))
                    .cloned()
                    .unwrap_or(Piece::Unknown),
            );
            restored.extend((!rest.is_empty()).then(|| Piece::Known(rest.into())));
        }
        let is_named = |id: &usize| {
            let address = format!("{}.", graph.resources[*id].name);
            restored
                .iter()
                .any(|piece| matches!(piece, Piece::Symbol(name) if name.starts_with(&address)))
        };
        let links = value.links.iter().copied().filter(is_named).collect();
        let text = if text.contains(MARK) { Text::joined(restored) } else { plain(text) };
        Item { links, ..Item::new(Data::Text(text), span) }
    };
    let documents =
        Vec::from_iter(nodes.iter().filter_map(|node| convert(node, node.span, place, &string)));
    documents.iter().all(|document| document.fields().is_some()).then_some(documents)
}

fn convert(
    node: &Node,
    span: Span,
    place: &dyn Fn(Span) -> Span,
    string: &dyn Fn(&str, Span) -> Item,
) -> Option<Item> {
    use poolkeeper_source::Value;
    let data = match &node.value {
        Value::String(text) => return Some(string(text, place(span))),
        Value::List(items) => {
            let start =
                |item: &Node| item.entries().first().map_or(item.span, |first| first.span());
            Data::List(
                items.iter().filter_map(|item| convert(item, start(item), place, string)).collect(),
            )
        }
        Value::Map(entries) => {
            let fields = entries.iter().filter_map(|entry| {
                Some((entry.key.clone(), convert(&entry.node, entry.span(), place, string)?))
            });
            let map = Item::new(Data::Map(fields.collect()), place(span));
            // `{{ name }}` without quotes parses as a map whose one key has no value.
            let is_template = map
                .fields()
                .is_some_and(|fields| fields.len() < entries.len() && fields.is_empty());
            if !is_template && !entries.iter().any(|entry| has_placeholder(&entry.key)) {
                return Some(map);
            }
            return Some(Item {
                made_from: Some(map.into()),
                ..Item::new(Data::Text(Text::unknown()), place(span))
            });
        }
        _ => Data::Text(Text::of_scalar(node)?),
    };
    Some(Item::new(data, place(span)))
}

pub(super) fn is_wholly_known(value: &Item) -> bool {
    match &value.data {
        Data::Text(text) => text.known().is_some(),
        Data::List(items) => items.iter().all(is_wholly_known),
        Data::Map(fields) => fields.values().all(is_wholly_known),
    }
}

/// A map's entry, whose key may have dots.
pub(super) fn entry<'a>(map: Field<'a>, key: &str) -> Field<'a> {
    match map.block() {
        Field::Present(map) => {
            map.fields().and_then(|fields| fields.get(key)).map_or(Field::Absent, Field::Present)
        }
        other => other,
    }
}

/// Whether any key or known text in a value has one of these words. A switch that is off says nothing.
pub(super) fn mentions(value: &Item, words: &[&str]) -> bool {
    let has = |text: &str| words.iter().any(|word| text.contains(word));
    let is_in_data = match &value.data {
        Data::Text(text) => {
            text.pieces().iter().any(|piece| matches!(piece, Piece::Known(text) if has(text)))
        }
        Data::List(items) => items.iter().any(|item| mentions(item, words)),
        Data::Map(fields) => fields
            .iter()
            .any(|(key, item)| has(key) && item.known() != Some("false") || mentions(item, words)),
    };
    is_in_data || value.made_from.as_deref().is_some_and(|source| mentions(source, words))
}
