//! Values in Cluster API's objects. One with a variable in it, such as `${VERSION}`, is unknown.

use poolkeeper_model::k8s::Release;
use poolkeeper_model::{Given, Setting};
use poolkeeper_source::{Entry, Node, Value};

use crate::cluster_class::is_unknown;
use crate::objects::Fields;
use crate::setup::has_placeholder;

/// The entry at the first of the paths that has one. The API versions differ in their paths.
pub(super) fn first_of<'a>(node: &'a Node, paths: &[&str]) -> Option<&'a Entry> {
    paths
        .iter()
        .find_map(|path| node.entry_at(path).filter(|entry| entry.node.value != Value::Null))
}

/// Whether a patch has put something unknown on the way to a path, or among the items there.
pub(super) fn is_hidden(node: &Node, path: &str) -> bool {
    let steps = path.split('.').scan(node, |node, key| {
        *node = node.get(key)?;
        Some(*node)
    });
    steps.chain([node]).any(|node| is_unknown(node) || node.items().iter().any(is_unknown))
}

pub(super) fn scalar(node: &Node) -> Option<String> {
    match &node.value {
        Value::String(text) => Some(text.clone()).filter(|text| !has_placeholder(text)),
        Value::Bool(value) => Some(value.to_string()),
        Value::Int(number) => Some(number.to_string()),
        _ => None,
    }
}

pub(super) fn text(entry: Option<&Entry>) -> Setting<String> {
    let Some(entry) = entry else { return Setting::Omitted };
    let span = entry.span();
    scalar(&entry.node).map_or(Setting::Unknown(Some(span)), |value| {
        Setting::Given(Given { value, span, origin: None })
    })
}

pub(super) fn number(entry: Option<&Entry>) -> Setting<i64> {
    text(entry).and_then(|text| text.parse::<i32>().ok().map(i64::from))
}

/// Drops a suffix such as `+rke2r1`.
pub(super) fn release(entry: Option<&Entry>) -> Setting<Release> {
    text(entry).and_then(|text| Release::parse(text.trim_start_matches('v').split('+').next()?))
}
