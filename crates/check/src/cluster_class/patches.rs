//! Applies a class's JSON patches to one of its templates.

use poolkeeper_source::{Encoding, Entry, Node, Sources, Span, Value, yaml};

use super::topology::Instance;
use super::unknown::{UNKNOWN, unknown};
use super::{go_template, variables};
use crate::objects::{Fields, Object};

/// A longer path is refused, so that a patch cannot nest a template without bound.
const MAX_STEPS: usize = 32;

/// The template as one Cluster gets it. Where a patch may or may not apply, or its value cannot be
/// worked out, the result has [`UNKNOWN`]. `None` if an extension, which may change anything, applies.
pub(crate) fn patched(template: &Object, instance: Instance) -> Option<Object> {
    let mut result = template.clone();
    for patch in instance.class.root.list("spec.patches") {
        let is_enabled = is_enabled(patch.text("enabledIf"), instance);
        if is_enabled == Some(false) {
            continue;
        }
        if patch.get("external").is_some() {
            return None;
        }
        let definitions = patch.list("definitions").iter();
        for definition in definitions.filter(|own| selects(own, template, instance)) {
            // The selector names the version that the class asks for, which may not be the file's.
            let is_sure = is_enabled.is_some()
                && definition.text("selector.apiVersion") == template.api_version;
            for operation in definition.list("jsonPatches") {
                apply(operation, is_sure, instance, &mut result.root)?;
            }
        }
    }
    Some(result)
}

fn is_enabled(condition: &str, instance: Instance) -> Option<bool> {
    let text = if condition.is_empty() { "true".to_owned() } else { render(condition, instance)? };
    (!text.contains(UNKNOWN)).then(|| text.trim() == "true")
}

fn render(template: &str, instance: Instance) -> Option<String> {
    go_template::render(template, &|path| Some(variables::value(path, instance)?.value))
}

fn selects(definition: &Node, template: &Object, instance: Instance) -> bool {
    let Some(resources) = definition.at("selector.matchResources") else { return false };
    let is_meant = match instance.worker {
        None => resources.get("controlPlane").is_some_and(|own| own.value == Value::Bool(true)),
        Some(worker) => {
            let class = worker.entry.text("class");
            let names = resources.list(&format!("{}Class.names", worker.noun()));
            names.iter().filter_map(Node::as_str).any(|name| {
                name == class
                    || name.strip_prefix('*').is_some_and(|end| class.ends_with(end))
                    || name.strip_suffix('*').is_some_and(|start| class.starts_with(start))
            })
        }
    };
    is_meant && definition.text("selector.kind") == template.kind
}

/// `None` if the operation's path cannot be told.
fn apply(operation: &Node, is_sure: bool, instance: Instance, root: &mut Node) -> Option<()> {
    let path = operation.entry("path")?;
    let steps = path.node.as_str()?.strip_prefix('/')?.split('/');
    let steps = Vec::from_iter(steps.map(|step| step.replace("~1", "/").replace("~0", "~")));
    let value = match operation.text("op") {
        _ if !is_sure => Some(unknown(path.key_span)),
        "remove" => None,
        _ => Some(value(operation, instance).unwrap_or(unknown(path.key_span))),
    };
    (steps.len() <= MAX_STEPS).then(|| put(root, &steps, value))
}

fn value(operation: &Node, instance: Instance) -> Option<Node> {
    let Some(source) = operation.entry("valueFrom") else { return operation.get("value").cloned() };
    if let Some(name) = source.node.get("variable") {
        return variables::value(name.as_str()?, instance).filter(|own| own.value != Value::Null);
    }
    let text = render(source.node.get("template")?.as_str()?, instance)?;
    let mut sources = Sources::default();
    let id = sources.add("", text, Encoding::Utf8);
    let mut value = yaml::documents(&sources[id]).next()?.ok()?;
    move_to(source.key_span, &mut value);
    Some(value)
}

/// A rendered text is in no file, so all of it is shown at its template.
fn move_to(span: Span, node: &mut Node) {
    node.span = span;
    match &mut node.value {
        Value::List(items) => items.iter_mut().for_each(|item| move_to(span, item)),
        Value::Map(entries) => entries.iter_mut().for_each(|entry| {
            entry.key_span = span;
            move_to(span, &mut entry.node);
        }),
        _ => {}
    }
}

/// Sets or removes a value. Missing parents are made, since the API server fills many of them in.
fn put(node: &mut Node, steps: &[String], value: Option<Node>) {
    let Some((step, rest)) = steps.split_first() else { return };
    if node.value == Value::Null {
        let is_list = step == "-" || step == "0";
        node.value = if is_list { Value::List(Vec::new()) } else { Value::Map(Vec::new()) };
    }
    match &mut node.value {
        // Cluster API allows a list only to be added to, at either end.
        Value::List(items) => match (step.as_str(), rest, value) {
            ("-", [], Some(value)) => items.push(value),
            ("0", [], Some(value)) => items.insert(0, value),
            _ => *node = unknown(node.span),
        },
        Value::Map(entries) => {
            let old = entries.iter().rposition(|entry| entry.key == *step);
            let old = old.map(|at| entries.remove(at));
            let entry = |node: Node| Entry { key: step.clone(), key_span: node.span, node };
            if rest.is_empty() {
                return entries.extend(value.map(entry));
            }
            let empty =
                value.as_ref().map(|own| entry(Node { value: Value::Null, span: own.span }));
            if let Some(mut parent) = old.or(empty) {
                put(&mut parent.node, rest, value);
                entries.push(parent);
            }
        }
        _ => {}
    }
}
