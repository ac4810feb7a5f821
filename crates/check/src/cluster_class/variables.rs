//! The values that a class's patches read.

use poolkeeper_source::{Entry, Node, Value};

use super::topology::Instance;
use super::unknown::{UNKNOWN, is_unknown};
use crate::objects::Fields;
use crate::setup::has_placeholder;

/// The value at a path such as `proxy.port`. It is null if it is not set, and `None` if unknown.
pub(super) fn value(path: &str, instance: Instance) -> Option<Node> {
    let (name, rest) = path.split_once('.').unwrap_or((path, ""));
    let (mut whole, rest) = match name {
        "builtin" => (builtin(rest, instance)?.clone(), ""),
        _ => (declared(name, instance)?, rest),
    };
    mark_placeholders(&mut whole);
    let null = Node { value: Value::Null, span: whole.span };
    let mut node = &whole;
    for key in rest.split('.').filter(|key| !key.is_empty()) {
        if is_unknown(node) || key.contains('[') {
            return None;
        }
        node = node.get(key).unwrap_or(&null);
    }
    (!is_unknown(node)).then(|| node.clone())
}

/// A pool's override comes first, then the Cluster's value, and then the class's default.
fn declared(name: &str, Instance { cluster, class, worker }: Instance) -> Option<Node> {
    let is_named = |variable: &&Node| variable.text("name") == name;
    let topology = cluster.root.at("spec.topology")?;
    let owner = worker.map(|worker| worker.entry).or(topology.at("controlPlane"));
    let overrides = owner.map_or(&[][..], |owner| owner.list("variables.overrides"));
    let given = overrides.iter().chain(topology.list("variables")).find(is_named);
    let declaration = class.root.list("spec.variables").iter().find(is_named)?;
    let schema = declaration.at("schema.openAPIV3Schema")?;
    let value = given.and_then(|given| given.get("value")).or(schema.get("default"));
    let mut value = value.cloned().unwrap_or(Node { value: Value::Null, span: schema.span });
    fill_defaults(&mut value, schema);
    Some(value)
}

fn fill_defaults(node: &mut Node, schema: &Node) {
    match &mut node.value {
        Value::Map(entries) => {
            for property in schema.get("properties").into_iter().flat_map(Node::entries) {
                let is_set = entries.iter().any(|entry| entry.key == property.key);
                let default = property.node.entry("default").filter(|_| !is_set).cloned();
                entries.extend(default.map(|entry| Entry { key: property.key.clone(), ..entry }));
                let own = entries.iter_mut().filter(|entry| entry.key == property.key);
                own.for_each(|entry| fill_defaults(&mut entry.node, &property.node));
            }
        }
        Value::List(items) => {
            if let Some(schema) = schema.get("items") {
                items.iter_mut().for_each(|item| fill_defaults(item, schema));
            }
        }
        _ => {}
    }
}

fn builtin<'a>(path: &str, Instance { cluster, worker, .. }: Instance<'a>) -> Option<&'a Node> {
    let (subject, field) = path.split_once('.')?;
    let is_own = subject == worker.map_or("controlPlane", |worker| worker.noun());
    match (subject, field) {
        ("cluster", "name" | "namespace") => cluster.root.at("metadata")?.get(field),
        ("cluster", "topology.version") => cluster.root.at("spec.topology.version"),
        (_, "version") if is_own => cluster.root.at("spec.topology.version"),
        (_, "class") if is_own => worker?.entry.get("class"),
        (_, "topologyName") if is_own => worker?.entry.get("name"),
        _ => None,
    }
}

fn mark_placeholders(node: &mut Node) {
    match &mut node.value {
        Value::String(text) if has_placeholder(text) => UNKNOWN.clone_into(text),
        Value::List(items) => items.iter_mut().for_each(mark_placeholders),
        Value::Map(entries) => entries.iter_mut().for_each(|own| mark_placeholders(&mut own.node)),
        _ => {}
    }
}
