//! A decoded configuration, read by the rules with its defaults filled in.
//!
//! A getter gives `None` where decoding already failed, so one mistake is reported once.

use poolkeeper_source::{Entry, Node, Span, Value};

use crate::table::Table;
use crate::{Distribution, Form, Problem, duration};

pub(crate) struct Settings<'a> {
    pub root: &'a Node,
    pub table: &'a Table,
    pub form: Form,
    pub distribution: Distribution,
}

#[derive(Clone, Copy)]
pub(crate) struct Setting<T> {
    pub value: T,
    /// `None` for a default.
    pub span: Option<Span>,
}

impl<T> Setting<T> {
    /// A refusal of this setting's value, which therefore must have been written.
    pub fn refuse(&self, message: impl Into<String>, label: impl Into<String>) -> Option<Problem> {
        self.span.map(|span| Problem::refusal(span, message, label))
    }
}

impl<'a> Settings<'a> {
    /// The entry at a dotted path, unless it is absent or null.
    pub fn entry(&self, path: &str) -> Option<&'a Entry> {
        let (parents, key) = path.rsplit_once('.').unwrap_or(("", path));
        let mut parents = parents.split('.').filter(|parent| !parent.is_empty());
        let entry = parents.try_fold(self.root, Node::get)?.entry(key)?;
        (entry.node.value != Value::Null).then_some(entry)
    }

    pub fn key_span(&self, path: &str) -> Option<Span> {
        self.entry(path).map(|entry| entry.key_span)
    }

    /// In Go, only a pointer field can tell a written zero from an absent value.
    fn get<T: Default + PartialEq>(
        &self,
        path: &str,
        default: T,
        read: impl Fn(&'a Value) -> Option<T>,
    ) -> Option<Setting<T>> {
        let Some(entry) = self.entry(path) else {
            return Some(Setting { value: default, span: None });
        };
        let value = read(&entry.node.value)?;
        let is_pointer = self.table.fields.get(path).is_some_and(|it| it.starts_with('*'));
        Some(if value == T::default() && !is_pointer {
            Setting { value: default, span: None }
        } else {
            Setting { value, span: Some(entry.span()) }
        })
    }

    pub fn int(&self, path: &str, default: i64) -> Option<Setting<i64>> {
        self.get(path, default, |value| match value {
            &Value::Int(int) => i32::try_from(int).ok().map(i64::from),
            _ => None,
        })
    }

    pub fn float(&self, path: &str, default: f64) -> Option<Setting<f64>> {
        self.get(path, default, |value| match *value {
            Value::Int(int) => Some(int as f64),
            Value::Float(float) => Some(float),
            _ => None,
        })
    }

    pub fn bool(&self, path: &str, default: bool) -> Option<Setting<bool>> {
        self.get(path, default, as_bool)
    }

    pub fn text(&self, path: &str, default: &'a str) -> Option<Setting<&'a str>> {
        self.get(path, default, as_text)
    }

    /// In nanoseconds.
    pub fn duration(&self, path: &str, default: i64) -> Option<Setting<i64>> {
        self.get(path, default, |value| duration::parse(as_text(value)?))
    }

    pub fn items(&self, path: &str) -> &'a [Node] {
        self.entry(path).map_or(&[], |entry| entry.node.items())
    }

    /// The well-typed items of a list of strings.
    pub fn texts(&self, path: &str) -> impl Iterator<Item = (&'a str, Span)> + use<'a> {
        self.items(path).iter().filter_map(|item| Some((as_text(&item.value)?, item.span)))
    }

    /// The well-typed entries of a map of strings.
    pub fn pairs(&self, path: &str) -> impl Iterator<Item = (&'a Entry, &'a str)> + use<'a> {
        let entries = self.entry(path).map_or(&[][..], |entry| entry.node.entries());
        entries.iter().filter_map(|entry| Some((entry, as_text(&entry.node.value)?)))
    }

    pub fn written_gates(&self) -> impl Iterator<Item = (&'a Entry, bool)> + use<'a> {
        let entries = self.entry("featureGates").map_or(&[][..], |entry| entry.node.entries());
        entries.iter().filter_map(|entry| Some((entry, as_bool(&entry.node.value)?)))
    }

    /// `None` if we cannot tell: the release has no such gate, or the platform sets it.
    pub fn gate(&self, name: &str) -> Option<Setting<bool>> {
        let written = |name: &str| {
            let (entry, value) = self.written_gates().find(|(entry, _)| entry.key == name)?;
            Some(Setting { value, span: Some(entry.span()) })
        };
        written(name).or_else(|| {
            let gate = self.table.gates.get(name)?;
            let default = Setting { value: gate.default, span: None };
            let is_upstream = self.distribution == Distribution::Upstream;
            gate.group.and_then(written).or(is_upstream.then_some(default))
        })
    }
}

/// Go decodes null as the zero value.
fn as_bool(value: &Value) -> Option<bool> {
    match *value {
        Value::Bool(value) => Some(value),
        Value::Null => Some(false),
        _ => None,
    }
}

fn as_text(value: &Value) -> Option<&str> {
    match value {
        Value::String(text) => Some(text),
        Value::Null => Some(""),
        _ => None,
    }
}
