//! What the management cluster's API server and webhooks refuse in a pool.

use poolkeeper_model::Given;
use poolkeeper_model::cluster_api::{Kind, Refusal};
use poolkeeper_source::{Entry, Node, Value};

use super::declarations::{Declaration, GROUP};
use super::fields::scalar;
use crate::objects::Fields;

pub(super) fn of(declared: &Declaration) -> Vec<Refusal> {
    let wrong = |entry: &Entry, value| {
        Refusal::WrongType(Given { value, span: entry.span(), origin: None })
    };
    // A text in capitals or with marks in it may be filled in by a script.
    let is_word = |text: &str| !text.is_empty() && text.chars().all(char::is_lowercase);
    let replicas = declared.replicas.filter(|own| match &own.node.value {
        Value::String(text) => is_word(text) || text.parse::<u32>().is_ok(),
        other => matches!(other, Value::List(_) | Value::Bool(_)),
    });
    let version = declared
        .version
        .filter(|own| matches!(own.node.value, Value::Float(_) | Value::Int(_) | Value::List(_)));
    let replicas = replicas.map(|own| wrong(own, ("replicas", "a number")));
    let version = version.map(|own| wrong(own, ("version", "a string, such as v1.34.2")));
    replicas.into_iter().chain(version).chain(unselected_label(declared)).collect()
}

/// Cluster API adds labels of its own to both sides.
fn unselected_label(declared: &Declaration) -> Option<Refusal> {
    let root = Some(&declared.object.root).filter(|_| declared.kind != Kind::MachinePool)?;
    let labels = root.at("spec.template.metadata.labels");
    let all = labels.map_or(&[][..], Node::entries);
    let is_plain = |key: &str| !key.contains(['$', '{', '<']);
    let lacks = |wanted: &&Entry| {
        let Some(value) = scalar(&wanted.node) else { return false };
        let own = labels.and_then(|labels| labels.get(&wanted.key)).map(scalar);
        own.is_none_or(|own| own.is_some_and(|own| own != value))
    };
    let mut wanted = root.at("spec.selector.matchLabels")?.entries().iter();
    let entry =
        wanted.find(|own| is_plain(&own.key) && !own.key.starts_with(GROUP) && lacks(own))?;
    let key = Given { value: entry.key.clone(), span: entry.span(), origin: None };
    let is_known =
        labels.and_then(Node::as_str).is_none() && all.iter().all(|own| is_plain(&own.key));
    is_known.then_some(Refusal::UnselectedLabel(key))
}
