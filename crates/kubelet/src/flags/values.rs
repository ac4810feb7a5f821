//! The value of a flag, in the shape of the field that it sets.

use std::collections::HashSet;

use poolkeeper_source::{Span, duration};

use crate::{Tree, Value, go, quantity};

/// Parses a flag's value. The error says what was expected.
pub(super) fn parse(text: &str, go_type: &str, span: Span) -> Result<Tree, &'static str> {
    let tree = |value| Tree::new(value, Some(span));
    let string = |text: &str| tree(Value::Text(text.to_owned()));
    let map = |entries: Vec<(&str, Tree)>| {
        tree(Value::Map(entries.into_iter().map(|(key, entry)| (key.to_owned(), entry)).collect()))
    };
    let whole = |fits: fn(i128) -> bool| {
        go::parse_int(text)
            .filter(|&number| fits(number))
            .map(|number| tree(Value::Int(number)))
            .ok_or("a whole number")
    };
    let parts = || text.split(',').filter(|part| !part.is_empty());
    if text.contains('$') || text.contains("{{") {
        return Ok(tree(Value::Unknown));
    }
    match go_type {
        "bool" => go::parse_bool(text).map(|on| tree(Value::Bool(on))).ok_or("true or false"),
        "int32" => whole(|number| i32::try_from(number).is_ok()),
        "int" => whole(|number| i64::try_from(number).is_ok()),
        "Level" | "uint" => whole(|number| u32::try_from(number).is_ok()),
        "duration" => duration::parse(text).map(|_| string(text)).ok_or("a duration such as 90s"),
        "quantity" => quantity::parse(text).map(|_| string(text)).ok_or("a quantity such as 1Mi"),
        "ip" => (text.is_empty() || go::parse_ip(text).is_some())
            .then(|| string(text))
            .ok_or("an IP address"),
        "strings" => Ok(tree(Value::List(
            text.split(',').filter(|_| !text.is_empty()).map(string).collect(),
        ))),
        "mapStringString" | "thresholds" | "labels" => {
            let (separator, wanted) = match go_type {
                "thresholds" => ('<', "signal<value pairs, separated by commas"),
                _ => ('=', "key=value pairs, separated by commas"),
            };
            let pairs = parts().map(|part| {
                let bare = (go_type == "labels").then_some((part, ""));
                part.split_once(separator)
                    .or(bare)
                    .map(|(key, value)| (key.trim(), string(value.trim())))
            });
            pairs.collect::<Option<_>>().map(map).ok_or(wanted)
        }
        "mapStringBool" => {
            let pairs = parts().map(|part| {
                let (key, value) = part.split_once('=')?;
                Some((key.trim(), tree(Value::Bool(go::parse_bool(value.trim())?))))
            });
            pairs
                .collect::<Option<_>>()
                .map(map)
                .ok_or("Name=true or Name=false, separated by commas")
        }
        "[]v1.Taint" | "[]api.Taint" => {
            let mut seen = HashSet::new();
            let taints = text.split(',').filter(|_| !text.is_empty()).map(|part| {
                let (pair, effect) =
                    part.split_once(':').filter(|(_, effect)| !effect.is_empty())?;
                let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
                seen.insert((key, effect)).then_some(())?;
                Some(map(vec![
                    ("key", string(key)),
                    ("value", string(value)),
                    ("effect", string(effect)),
                ]))
            });
            let list = taints.collect::<Option<_>>().map(|taints| tree(Value::List(taints)));
            list.ok_or("key=value:Effect, separated by commas and without duplicates")
        }
        "reserved-memory" => {
            let nodes = text.split(';').filter(|_| !text.is_empty()).map(|part| {
                let (node, limits) = part.split_once(':')?;
                let limits = limits.split(',').map(|limit| {
                    let (name, amount) = limit.split_once('=')?;
                    quantity::parse(amount).map(|_| (name, string(amount)))
                });
                let node = tree(Value::Int(node.parse().ok()?));
                Some(map(vec![("numaNode", node), ("limits", map(limits.collect::<Option<_>>()?))]))
            });
            let list = nodes.collect::<Option<_>>().map(|nodes| tree(Value::List(nodes)));
            list.ok_or("NODE:memory=1Gi, with semicolons between NUMA nodes")
        }
        "pattern=N,..." | "moduleSpec" => {
            let items = parts().map(|part| {
                let (pattern, level) = part.split_once('=')?;
                let level = tree(Value::Int(level.parse::<u32>().ok()?.into()));
                Some(map(vec![("filePattern", string(pattern)), ("verbosity", level)]))
            });
            items
                .collect::<Option<_>>()
                .map(|modules| tree(Value::List(modules)))
                .ok_or("pattern=N, separated by commas")
        }
        "string" => Ok(string(text)),
        _ => Ok(tree(Value::Unknown)),
    }
}

/// A flag that is given twice adds to its map, strings or reservations, and otherwise starts anew.
pub(super) fn accumulate(earlier: &Tree, mut later: Tree, go_type: &str) -> Tree {
    match &mut later.value {
        Value::List(items) if matches!(go_type, "strings" | "reserved-memory") => {
            items.splice(..0, earlier.items().iter().cloned());
        }
        Value::Map(entries) => {
            for (key, tree) in earlier.entries() {
                entries.entry(key.clone()).or_insert_with(|| tree.clone());
            }
        }
        _ => {}
    }
    later
}
