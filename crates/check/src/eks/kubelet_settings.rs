//! The kubelet settings that a node class, a NodePool or an eksctl group has beside its user data.

use poolkeeper_kubelet::{Document, Tree, Value};
use poolkeeper_model::eks::Family;
use poolkeeper_source::Span;

use super::pool::Draft;
use crate::reader::KubeletTexts;
use crate::resources::{Data, Item};

/// Lays the settings over those of the pool's user data.
pub(super) fn add(draft: &mut Draft, span: Span, settings: Document) {
    let texts = draft.kubelet.get_or_insert_with(|| KubeletTexts {
        name: draft.name.clone(),
        span,
        node_configs: Vec::new(),
        flags: None,
        settings: None,
        runs_nodeadm: false,
        version: None,
        pool: None,
    });
    texts.runs_nodeadm |=
        draft.details.image().is_some_and(|own| own.family == Some(Family::Al2023));
    texts.settings = Some(settings);
}

/// Terraform does not tell a number from a string. Karpenter's numbers are all at the top, and what
/// is inside its maps and lists is text.
pub(super) fn of_karpenter(settings: &Item) -> Document {
    Document::of_tree(tree(settings, 0))
}

fn tree(item: &Item, depth: usize) -> Tree {
    let value = match &item.data {
        Data::List(items) => Value::List(items.iter().map(|own| tree(own, depth + 1)).collect()),
        Data::Map(fields) => Value::Map(
            fields.iter().map(|(key, own)| (key.clone(), tree(own, depth + 1))).collect(),
        ),
        Data::Text(_) => match item.known().filter(|_| !item.is_sensitive) {
            None => Value::Unknown,
            Some(text @ ("true" | "false")) => Value::Bool(text == "true"),
            Some(text) => match text.parse() {
                Ok(number) if depth == 1 => Value::Int(number),
                _ => Value::Text(text.to_owned()),
            },
        },
    };
    Tree::new(value, Some(item.span))
}
