//! The mark that stands in a patched template for what cannot be worked out.

use poolkeeper_source::{Node, Span, Value};

/// This is a placeholder to every reader, and a plain string in any style of YAML.
pub(crate) const UNKNOWN: &str = "$(unknown)";

pub(super) fn unknown(span: Span) -> Node {
    Node { value: Value::String(UNKNOWN.to_owned()), span }
}

pub(crate) fn is_unknown(node: &Node) -> bool {
    node.as_str().is_some_and(|text| text.contains(UNKNOWN))
}

pub(crate) fn has_unknown(node: &Node) -> bool {
    is_unknown(node)
        || node.items().iter().any(has_unknown)
        || node.entries().iter().any(|entry| has_unknown(&entry.node))
}
