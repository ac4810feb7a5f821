//! A pool's settings as rows: each value in words, with its source and without secrets.

use poolkeeper_check::Secrets;
use poolkeeper_model::Setting;
use poolkeeper_model::pools::{AddressBudget, Pool, Purpose};
use poolkeeper_source::Span;

pub(super) const UNKNOWN: &str = "?";
const HIDDEN: &str = "(sensitive)";

pub struct Row {
    pub name: &'static str,
    /// The list is empty if the setting is unknown or not set.
    pub values: Vec<String>,
    /// The short form for the overview's table.
    pub brief: String,
    pub source: Source,
}

pub enum Source {
    /// `from` is where the value is, if it is not `at` the setting.
    Written {
        at: Span,
        from: Option<Span>,
    },
    Default(&'static str),
    /// The value follows from other settings, as the text says.
    Derived(String),
    Unset,
    Unknown(Option<Span>),
}

pub(super) struct Rows<'a> {
    pub all: Vec<Row>,
    pub secrets: &'a Secrets,
}

impl Rows<'_> {
    pub fn add<T: ToString>(&mut self, name: &'static str, setting: &Setting<T>) {
        self.add_with(name, setting, |value| vec![value.to_string()]);
    }

    pub fn add_with<T>(
        &mut self,
        name: &'static str,
        setting: &Setting<T>,
        show: impl Fn(&T) -> Vec<String>,
    ) {
        let source = match setting {
            Setting::Omitted => Source::Unset,
            Setting::Default(_, by) => Source::Default(by),
            Setting::Unknown(at) => Source::Unknown(*at),
            Setting::Given(given) => Source::Written { at: given.span, from: given.origin },
        };
        self.push(name, setting.value().map(show).unwrap_or_default(), source, setting.span());
    }

    /// Adds a value that follows from the settings at `places`, as `how` says. `None` is unknown.
    pub fn add_derived(
        &mut self,
        name: &'static str,
        value: Option<String>,
        how: &str,
        places: impl IntoIterator<Item = Span>,
    ) {
        let source =
            if value.is_some() { Source::Derived(how.to_owned()) } else { Source::Unknown(None) };
        self.push(name, Vec::from_iter(value), source, places);
    }

    /// The values are hidden if any of the places that they rest on is sensitive.
    pub fn push(
        &mut self,
        name: &'static str,
        values: Vec<String>,
        source: Source,
        places: impl IntoIterator<Item = Span>,
    ) {
        let values = match places.into_iter().any(|span| self.secrets.covers(span)) {
            true => vec![HIDDEN.to_owned()],
            false => values.iter().map(|value| self.secrets.scrub(value)).collect(),
        };
        let brief = match (&source, values.is_empty()) {
            (Source::Unknown(_), true) => UNKNOWN.to_owned(),
            (_, true) => "-".to_owned(),
            _ => values.join(","),
        };
        self.all.push(Row { name, values, brief, source });
    }

    /// Gives the last row a shorter form for tables.
    pub fn shorten(&mut self, shorten: impl Fn(&[String]) -> String) {
        let is_shown = |row: &&mut Row| row.values.iter().any(|value| value != HIDDEN);
        if let Some(last) = self.all.last_mut().filter(is_shown) {
            last.brief = shorten(&last.values);
        }
    }

    pub fn add_labels_and_taints(&mut self, pool: &Pool) {
        self.add_with("labels", &pool.labels, |labels| {
            let pairs = labels.iter().map(|(key, label)| (key, label.value.as_deref()));
            pairs.map(|(key, value)| format!("{key}={}", value.unwrap_or(UNKNOWN))).collect()
        });
        self.add_with("taints", &pool.taints, |taints| {
            taints.iter().map(ToString::to_string).collect()
        });
    }

    /// Adds the pool's ranges, and how many more of its nodes they hold.
    pub fn add_room(&mut self, pool: &Pool, budgets: &[AddressBudget]) {
        self.add_room_in(&[Purpose::Nodes, Purpose::Pods], pool, budgets);
    }

    /// The same for a pool that needs only some kinds of range.
    pub fn add_room_in(&mut self, purposes: &[Purpose], pool: &Pool, budgets: &[AddressBudget]) {
        let own = Vec::from_iter(budgets.iter().filter(|budget| budget.serves(pool)));
        let mut is_exact = own.iter().all(|budget| budget.is_exact());
        for &purpose in purposes {
            let name = if purpose == Purpose::Pods { "pod_range" } else { "node_range" };
            match own.iter().find(|budget| budget.space.purpose == purpose) {
                Some(budget) => budget.space.blocks.iter().for_each(|block| self.add(name, block)),
                None => {
                    self.push(name, Vec::new(), Source::Unknown(None), []);
                    is_exact = false;
                }
            }
        }
        let rooms = own.iter().filter_map(|budget| Some((budget.room_for(pool)?, budget)));
        let Some((room, budget)) = rooms.min_by_key(|(room, _)| *room) else {
            return self.push("room", Vec::new(), Source::Unknown(None), []);
        };
        let value = match room {
            ..0 => format!("{} short", -room),
            _ if is_exact || room == 0 => room.to_string(),
            _ => format!("at most {room}"),
        };
        let range = budget.space.purpose.name();
        let how = format!(
            "how many more nodes fit in the {range} IP range when every pool is at its initial size"
        );
        let pools = budget.pools.iter();
        let sizes =
            pools.flat_map(|pool| pool.size.settings.iter().copied().chain(pool.max_pods.span()));
        let blocks = budget.space.blocks.iter().filter_map(Setting::span);
        self.push("room", vec![value], Source::Derived(how), sizes.chain(blocks));
    }
}
