//! The fields and feature gates of each release, as read from its real binary.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use crate::Version;

/// Oldest first.
const GENERATED: &[(u16, &str)] = &[
    (23, include_str!("../tables/1.23.txt")),
    (24, include_str!("../tables/1.24.txt")),
    (25, include_str!("../tables/1.25.txt")),
    (29, include_str!("../tables/1.29.txt")),
    (30, include_str!("../tables/1.30.txt")),
    (31, include_str!("../tables/1.31.txt")),
    (32, include_str!("../tables/1.32.txt")),
    (33, include_str!("../tables/1.33.txt")),
    (34, include_str!("../tables/1.34.txt")),
];

pub(crate) static TABLES: LazyLock<Vec<Table>> =
    LazyLock::new(|| GENERATED.iter().map(|&(minor, text)| Table::parse(minor, text)).collect());

pub(crate) struct Table {
    pub version: Version,
    /// From a dotted path, with no list indexes, to its Go type.
    pub fields: BTreeMap<&'static str, &'static str>,
    /// Empty for a release whose gates could not be listed.
    pub gates: BTreeMap<&'static str, Gate>,
}

pub(crate) struct Gate {
    /// The gate that sets all of this one's stage at once.
    pub group: Option<&'static str>,
    pub default: bool,
    pub is_locked: bool,
}

impl Table {
    fn parse(minor: u16, text: &'static str) -> Table {
        let (mut fields, mut gates) = (BTreeMap::new(), BTreeMap::new());
        for line in text.lines() {
            match line.split(' ').collect::<Vec<_>>()[..] {
                ["field", path, go_type] => {
                    fields.insert(path, go_type);
                }
                ["gate", name, stage, default, ref lock @ ..] => {
                    let group = match stage {
                        "alpha" => Some("AllAlpha"),
                        "beta" => Some("AllBeta"),
                        _ => None,
                    };
                    let is_locked = lock == ["locked"];
                    gates.insert(name, Gate { group, default: default == "on", is_locked });
                }
                _ => {}
            }
        }
        Table { version: Version { minor }, fields, gates }
    }

    pub fn of(version: Version) -> Option<&'static Table> {
        TABLES.iter().find(|table| table.version == version)
    }

    /// The keys that may stand in the struct whose fields start with `prefix`.
    pub fn keys(&self, prefix: &str) -> impl Iterator<Item = &'static str> {
        let below = self.fields.keys().filter_map(move |path| path.strip_prefix(prefix));
        below.filter(|key| !key.contains('.'))
    }
}
