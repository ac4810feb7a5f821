//! Edits of YAML and JSON, in the style of the map that they go into.

use poolkeeper_model::{BlockPath, NewValue};
use poolkeeper_source::{Entry, Node, SourceFile, Span, Value};

use super::text::{Edit, indent_at, line_end, line_start, starts_line};

/// Adds strings to the map under one key, which is made if it is missing.
pub(super) fn set(
    route: &BlockPath,
    settings: &[(String, NewValue)],
    file: &SourceFile,
) -> Option<Edit> {
    let [field] = route.down[..] else { return None };
    let pairs = settings.iter().map(|(key, value)| match value {
        NewValue::Text(text) => Some((key.as_str(), text.as_str())),
        _ => None,
    });
    let pairs = pairs.collect::<Option<Vec<_>>>()?;
    let documents =
        Vec::from_iter(poolkeeper_source::manifest::documents(file).map_while(Result::ok));
    let path = documents.iter().find_map(|document| path_to(document, route.start))?;
    // A place inside an encoded text stands for all of that text, and is not one of these keys.
    path.first().filter(|(_, entry)| pairs.iter().any(|(key, _)| *key == entry.key))?;
    let &(map, sibling) = path.get(route.up)?;
    match map.entry(field) {
        Some(entry) => extend(entry, sibling, &pairs, file),
        None if is_flow(map, file) => {
            let at = sibling.key_span.start;
            let entry =
                format!("\"{field}\": {{{}}},{}", flow_entries(&pairs, " "), gap_before(at, file));
            Some(Edit::insertion(file, at, &entry))
        }
        None => {
            let indent = " ".repeat(file.position(sibling.key_span.start).column - 1);
            let lines = block_entries(&pairs, &inner_indent(sibling, file), sibling, file);
            Some(Edit::insertion(
                file,
                end_of(sibling, file)?,
                &format!("\n{indent}{field}:{lines}"),
            ))
        }
    }
}

/// Adds quoted strings before an entry, inside new maps with the keys `within`.
pub(super) fn add_entries(
    beside: Span,
    within: &[&str],
    entries: &[(String, String)],
    file: &SourceFile,
) -> Option<Edit> {
    let pairs = Vec::from_iter(entries.iter().map(|(key, value)| (key.as_str(), value.as_str())));
    edit_entry(beside, file, |map, _| {
        if pairs
            .iter()
            .any(|(key, value)| map.entry(key).is_some() || !is_plain(key) || !is_plain(value))
        {
            return None;
        }
        let gap = gap_before(beside.start, file);
        let text = if is_flow(map, file) {
            let wrap = |inner, key: &&str| format!("\"{key}\": {{{inner}}}");
            within.iter().rfold(flow_entries(&pairs, " "), wrap) + "," + &gap
        } else {
            let maps = within.iter().enumerate().map(|(depth, key)| (depth, format!("{key}:")));
            let own =
                pairs.iter().map(|(key, value)| (within.len(), format!("{key}: \"{value}\"")));
            maps.chain(own).map(|(depth, line)| "  ".repeat(depth) + &line + &gap).collect()
        };
        Some(Edit::insertion(file, beside.start, &text))
    })
}

/// Writes a string in place of an entry's own, in the same quotes.
pub(super) fn replace(place: Span, text: &str, file: &SourceFile) -> Option<Edit> {
    edit_entry(place, file, |_, entry| {
        let (old, span) = (entry.node.as_str()?, entry.node.span);
        let written = file.text.get(span.start..span.end).filter(|_| span.start > place.start)?;
        let is_literal = written.trim_matches(['"', '\'']) == old;
        (is_literal && is_plain(text))
            .then(|| Edit::new(file, span.start..span.end, &written.replacen(old, text, 1)))
    })
}

/// Removes the lines of an entry in block style, or of the list's item that has it.
pub(super) fn remove(place: Span, is_item: bool, file: &SourceFile) -> Option<Edit> {
    edit_entry(place, file, |map, entry| {
        let entries = if is_item { map.entries() } else { std::slice::from_ref(entry) };
        let (first, last) = (entries.first()?.key_span, entries.last()?.span());
        let (start, end) = (line_start(&file.text, first.start), line_end(&file.text, last.end));
        let opening = file.text[start..first.start].trim();
        let rest = file.text[last.end..end].trim();
        let is_whole = opening == if is_item { "-" } else { "" }
            && (rest.is_empty() || rest.starts_with('#'))
            && !is_flow(map, file);
        let after = file.text[end..].find('\n').map_or(end, |newline| end + newline + 1);
        is_whole.then(|| Edit::new(file, start..after, ""))
    })
}

/// Makes an edit from an entry and its map. What is under an anchor is left alone, since it is shared.
fn edit_entry(
    place: Span,
    file: &SourceFile,
    edit: impl Fn(&Node, &Entry) -> Option<Edit>,
) -> Option<Edit> {
    let mut documents = poolkeeper_source::manifest::documents(file).map_while(Result::ok);
    documents.find_map(|document| {
        let path = path_to(&document, place)?;
        let is_shared = |&(_, entry): &(&Node, &Entry)| {
            let after_key = &file.text[entry.key_span.end..];
            after_key.trim_start_matches([':', ' ', '\t', '\r', '\n', '-']).starts_with(['&', '*'])
        };
        let &(map, entry) = path.first().filter(|_| !path.iter().any(is_shared))?;
        edit(map, entry)
    })
}

/// Whether a text needs no escape in any style of quotes.
fn is_plain(text: &str) -> bool {
    text.chars().all(|c| c.is_ascii_alphanumeric() || "-_./=,".contains(c))
}

/// Each map on the way to a place, with its entry that leads there, the innermost first.
fn path_to(node: &Node, place: Span) -> Option<Vec<(&Node, &Entry)>> {
    let in_entries = node.entries().iter().find_map(|entry| {
        let mut path = if entry.key_span.start == place.start {
            Vec::new()
        } else {
            path_to(&entry.node, place)?
        };
        path.push((node, entry));
        Some(path)
    });
    in_entries.or_else(|| node.items().iter().find_map(|child| path_to(child, place)))
}

fn extend(
    entry: &Entry,
    sibling: &Entry,
    pairs: &[(&str, &str)],
    file: &SourceFile,
) -> Option<Edit> {
    let (text, map) = (file.text.as_str(), &entry.node);
    if is_flow(map, file) {
        return Some(match map.entries().first().map(|first| first.key_span.start) {
            Some(at) => {
                let gap = gap_before(at, file);
                Edit::insertion(file, at, &format!("{},{gap}", flow_entries(pairs, &gap)))
            }
            None => Edit::insertion(file, map.span.start + 1, &flow_entries(pairs, " ")),
        });
    }
    let key_line_end = line_end(text, entry.key_span.end);
    let is_bare = text[entry.key_span.end..key_line_end].split('#').next()?.trim() == ":";
    let (at, indent) = match map.value {
        Value::Null if is_bare => (key_line_end, inner_indent(sibling, file)),
        Value::Map(_) => (end_of(entry, file)?, inner_indent(entry, file)),
        _ => return None,
    };
    Some(Edit::insertion(file, at, &block_entries(pairs, &indent, sibling, file)))
}

fn is_flow(map: &Node, file: &SourceFile) -> bool {
    file.text[map.span.start..].starts_with('{')
}

/// The end of the last line of an entry that holds a map of scalars. `None` for an alias.
fn end_of(entry: &Entry, file: &SourceFile) -> Option<usize> {
    let last = entry.node.entries().iter().map(|child| child.node.span.end).max()?;
    let last = if is_flow(&entry.node, file) { last + file.text[last..].find('}')? } else { last };
    (last > entry.key_span.end).then(|| line_end(&file.text, last))
}

fn inner_indent(entry: &Entry, file: &SourceFile) -> String {
    let first = entry.node.entries().first().map(|first| first.key_span.start);
    match first.filter(|&at| starts_line(&file.text, at) && at > entry.key_span.start) {
        Some(at) => indent_at(&file.text, at).to_owned(),
        None => " ".repeat(file.position(entry.key_span.start).column + 1),
    }
}

/// The whitespace between an entry of a flow map and the one before it.
fn gap_before(key: usize, file: &SourceFile) -> String {
    if starts_line(&file.text, key) {
        format!("\n{}", indent_at(&file.text, key))
    } else {
        " ".to_owned()
    }
}

fn flow_entries(pairs: &[(&str, &str)], gap: &str) -> String {
    Vec::from_iter(pairs.iter().map(|(key, value)| format!("\"{key}\": \"{value}\"")))
        .join(&format!(",{gap}"))
}

/// Writes each pair on a new line, quoted as the values of `like` are.
fn block_entries(pairs: &[(&str, &str)], indent: &str, like: &Entry, file: &SourceFile) -> String {
    let first =
        like.node.entries().first().and_then(|entry| file.text[entry.node.span.start..].get(..1));
    let quote = first.filter(|character| ["\"", "'"].contains(character)).unwrap_or_default();
    pairs.iter().map(|(key, value)| format!("\n{indent}{key}: {quote}{value}{quote}")).collect()
}
