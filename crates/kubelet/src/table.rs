//! The fields, defaults, flags and feature gates of each release.
//!
//! The first line of each table says whether it was read from a real binary or from source.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use poolkeeper_source::duration;

use crate::{Tree, Value, Version};

/// The text of each release's table, oldest first.
const TEXTS: [(u16, &str); 12] = [
    (23, include_str!("../tables/1.23.txt")),
    (24, include_str!("../tables/1.24.txt")),
    (25, include_str!("../tables/1.25.txt")),
    (29, include_str!("../tables/1.29.txt")),
    (30, include_str!("../tables/1.30.txt")),
    (31, include_str!("../tables/1.31.txt")),
    (32, include_str!("../tables/1.32.txt")),
    (33, include_str!("../tables/1.33.txt")),
    (34, include_str!("../tables/1.34.txt")),
    (35, include_str!("../tables/1.35.txt")),
    (36, include_str!("../tables/1.36.txt")),
    (37, include_str!("../tables/1.37.txt")),
];
const GATE_DEPENDENCIES: &str = include_str!("../tables/gate-dependencies.txt");

static PARSED: [OnceLock<Table>; TEXTS.len()] = [const { OnceLock::new() }; TEXTS.len()];

#[derive(Debug)]
pub(crate) struct Table {
    pub version: Version,
    /// The table is from the release's source, and not from a binary.
    pub is_transcribed: bool,
    /// The Go type of each field, by its dotted path without list indexes.
    pub fields: BTreeMap<&'static str, &'static str>,
    pub defaults: BTreeMap<&'static str, Tree>,
    /// The type of each flag as `--help` spells it, by its name without dashes.
    pub flags: BTreeMap<&'static str, &'static str>,
    pub gates: BTreeMap<&'static str, Gate>,
}

#[derive(Debug)]
pub(crate) struct Gate {
    /// The gate that sets every gate of this one's stage: `AllAlpha` or `AllBeta`.
    pub group: Option<&'static str>,
    pub default: Option<bool>,
    pub is_locked: bool,
    /// The gates that must be on while this one is.
    pub needs: Vec<&'static str>,
}

impl Table {
    /// Every table, oldest first.
    pub fn all() -> impl DoubleEndedIterator<Item = &'static Table> {
        (0..TEXTS.len()).map(Table::nth)
    }

    pub fn of(version: Version) -> Option<&'static Table> {
        TEXTS.iter().position(|&(minor, _)| minor == version.minor).map(Table::nth)
    }

    pub fn newest() -> &'static Table {
        Table::nth(TEXTS.len() - 1)
    }

    /// The latest table that is not later than `version`, so that it names no field too new.
    pub fn nearest(version: Option<Version>) -> &'static Table {
        let is_early_enough =
            |&(minor, _): &(u16, _)| version.is_none_or(|release| minor <= release.minor);
        Table::nth(TEXTS.iter().rposition(is_early_enough).unwrap_or(0))
    }

    fn nth(index: usize) -> &'static Table {
        PARSED[index].get_or_init(|| Table::parse(TEXTS[index]))
    }

    fn parse((minor, text): (u16, &'static str)) -> Table {
        let mut table = Table {
            version: Version { minor },
            is_transcribed: text.starts_with("# Transcribed"),
            fields: BTreeMap::new(),
            defaults: BTreeMap::new(),
            flags: BTreeMap::new(),
            gates: BTreeMap::new(),
        };
        for line in text.lines() {
            match line.splitn(4, ' ').collect::<Vec<_>>()[..] {
                ["field", path, go_type, ref default @ ..] => {
                    table.fields.insert(path, go_type);
                    let default = default.first().and_then(|json| json.parse().ok());
                    table.defaults.extend(default.map(|json| (path, Tree::of_json(&json))));
                }
                ["flag", name, go_type] => {
                    table.flags.insert(name, go_type);
                }
                ["gate", name, stage, state] => {
                    let group = match stage {
                        "alpha" => Some("AllAlpha"),
                        "beta" => Some("AllBeta"),
                        _ => None,
                    };
                    let default = (state != "unknown").then(|| state.starts_with("on"));
                    let is_locked = state.ends_with("locked");
                    table.gates.insert(name, Gate { group, default, is_locked, needs: Vec::new() });
                }
                _ => {}
            }
        }
        let release = format!("{} ", table.version);
        for line in GATE_DEPENDENCIES.lines().filter_map(|line| line.strip_prefix(&release)) {
            let mut names = line.split(' ');
            if let Some(gate) = names.next().and_then(|name| table.gates.get_mut(name)) {
                gate.needs.extend(names);
            }
        }
        table
    }

    /// The keys that may stand in the struct whose fields start with `prefix`.
    pub fn keys(&self, prefix: &str) -> impl Iterator<Item = &'static str> {
        let below = self.fields.keys().filter_map(move |path| path.strip_prefix(prefix));
        below.filter(|key| !key.contains('.'))
    }

    /// The table's own copy of a key that is written exactly.
    pub fn key(&self, prefix: &str, name: &str) -> Option<&'static str> {
        let (&path, _) = self.fields.get_key_value([prefix, name].concat().as_str())?;
        path.strip_prefix(prefix).filter(|key| !key.contains('.'))
    }

    pub fn is_pointer(&self, path: &str) -> bool {
        self.fields.get(path).is_some_and(|go_type| go_type.starts_with('*'))
    }

    /// Whether Go cannot tell this value of a field from an absent one.
    pub fn is_zero(&self, path: &str, value: &Value) -> bool {
        match (self.fields.get(path).copied(), value) {
            (_, Value::Null) => true,
            (None, _) => false,
            _ if self.is_pointer(path) => false,
            (Some("Duration" | "TimeOrMetaDuration"), Value::Text(text)) => {
                duration::parse(text) == Some(0)
            }
            (_, Value::Bool(false) | Value::Int(0)) => true,
            (_, Value::Text(text)) => text.is_empty(),
            _ => false,
        }
    }

    /// Whether Go leaves this value of a field out when it writes a configuration.
    pub fn is_omitted(&self, path: &str, tree: &Tree) -> bool {
        let is_empty = match &tree.value {
            Value::List(items) => items.is_empty(),
            Value::Map(entries) => entries.is_empty() && !self.is_pointer(path),
            _ => false,
        };
        self.is_zero(path, &tree.value) || is_empty && self.fields.contains_key(path)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_dependency_is_between_gates_of_its_release_and_holds_by_default() {
        for line in GATE_DEPENDENCIES.lines().filter(|line| !line.starts_with('#')) {
            let words = Vec::from_iter(line.split(' '));
            let table = Table::of(words[0].parse().unwrap()).unwrap();
            let gate = &table.gates[words[1]];
            assert_eq!(gate.needs, words[2..]);
            for needed in &gate.needs {
                assert!(table.gates[needed].default >= gate.default, "{line}");
            }
        }
    }
}
