//! Decodes a document into one release's fields, as Go does.

use std::collections::HashMap;

use poolkeeper_source::{Entry, Node, Span, Value, nearest};

use crate::table::{TABLES, Table};
use crate::{Document, Form, Impact, Problem, Topic, duration, quantity};

/// The document with repeated keys resolved and unknown ones dropped. A value of the wrong
/// type is reported and kept, so that rules can tell it from an absent one.
pub(crate) fn decode(document: &Document, table: &Table) -> (Node, Vec<Problem>) {
    let mut decoder = Decoder { form: document.form, table, problems: Vec::new() };
    let root = decoder.fields(document.root.entries(), "");
    (Node { value: root, span: document.root.span }, decoder.problems)
}

struct Decoder<'a> {
    form: Form,
    table: &'a Table,
    problems: Vec<Problem>,
}

/// Where a value stands.
#[derive(Clone, Copy)]
struct Place<'a> {
    /// The field's path in the table.
    path: &'a str,
    span: Span,
}

impl Decoder<'_> {
    fn fields(&mut self, written: &[Entry], prefix: &str) -> Value {
        let mut known = Vec::new();
        for entry in self.without_repeats(written) {
            let key = self.table.keys(prefix).find(|&key| {
                // OpenShift decodes with Go's standard library, which ignores case.
                key == entry.key
                    || self.form == Form::OpenShiftOverlay && key.eq_ignore_ascii_case(&entry.key)
            });
            let Some(key) = key else {
                self.problems.push(ignored_key(&entry, prefix, self.table));
                continue;
            };
            let path = format!("{prefix}{key}");
            let place = Place { path: &path, span: entry.span() };
            let node = self.node(&entry.node, self.table.fields[path.as_str()], place);
            known.push(Entry { key: key.to_owned(), node, ..entry });
        }
        Value::Map(known)
    }

    fn without_repeats(&self, written: &[Entry]) -> Vec<Entry> {
        let mut entries: Vec<Entry> = Vec::new();
        let mut positions = HashMap::new();
        for entry in written {
            let position = *positions.entry(&entry.key).or_insert(entries.len());
            match (entries.get_mut(position), &entry.node.value) {
                (
                    Some(Entry { node: Node { value: Value::Map(first), .. }, .. }),
                    Value::Map(more),
                ) if self.form == Form::Json => {
                    first.extend_from_slice(more);
                }
                (Some(earlier), _) => *earlier = entry.clone(),
                (None, _) => entries.push(entry.clone()),
            }
        }
        entries
    }

    fn node(&mut self, node: &Node, go_type: &str, place: Place) -> Node {
        let value = self.value(&node.value, go_type, place).unwrap_or_else(|| {
            self.problems.push(wrong_type(&node.value, go_type.trim_start_matches('*'), place));
            node.value.clone()
        });
        Node { value, span: node.span }
    }

    fn value(&mut self, value: &Value, go_type: &str, place: Place) -> Option<Value> {
        if *value == Value::Null {
            // A duration decodes itself, even from null, unless a pointer stands before it.
            return (go_type != "Duration").then_some(Value::Null);
        }
        let go_type = go_type.trim_start_matches('*');
        match value {
            Value::List(items) => {
                let element = go_type.strip_prefix("[]")?;
                let decode =
                    |item: &Node| self.node(item, element, Place { span: item.span, ..place });
                Some(Value::List(items.iter().map(decode).collect()))
            }
            Value::Map(entries) if go_type == "struct" => {
                Some(self.fields(entries, &format!("{}.", place.path)))
            }
            Value::Map(entries) => {
                let element = go_type.strip_prefix("map[string]")?;
                let entries = self.without_repeats(entries).into_iter().map(|entry| {
                    let node =
                        self.node(&entry.node, element, Place { span: entry.span(), ..place });
                    Entry { node, ..entry }
                });
                Some(Value::Map(entries.collect()))
            }
            _ => self.scalar(value, go_type),
        }
    }

    fn scalar(&self, value: &Value, go_type: &str) -> Option<Value> {
        let fits = match (value, go_type) {
            // YAML goes through JSON, where a whole float is printed as an integer.
            (&Value::Float(float), _) if self.form != Form::Json && float.fract() == 0.0 => {
                return self.scalar(&Value::Int(float as i128), go_type);
            }
            (Value::Bool(_), "bool") | (Value::String(_), "string" | "Time") => true,
            (Value::Int(_) | Value::Float(_), "float64" | "Quantity" | "QuantityValue") => true,
            (&Value::Int(int), "int32") => i32::try_from(int).is_ok(),
            (&Value::Int(int), "uint32") => u32::try_from(int).is_ok(),
            (&Value::Int(int), "int64" | "TimeOrMetaDuration") => i64::try_from(int).is_ok(),
            (Value::String(text), "Duration" | "TimeOrMetaDuration") => {
                duration::parse(text).is_some()
            }
            (Value::String(text), "Quantity" | "QuantityValue") => {
                quantity::parse(text.trim()).is_some()
            }
            _ => false,
        };
        fits.then(|| value.clone())
    }
}

fn wrong_type(value: &Value, go_type: &str, place: Place) -> Problem {
    let wanted = match go_type {
        "bool" => "true or false, with no quotes",
        "int32" => "a whole number of up to 32 bits, with no quotes",
        "uint32" => "a whole number from 0, with no quotes",
        "int64" => "a whole number, with no quotes",
        "float64" => "a number, with no quotes",
        "string" | "Time" => "a string",
        "Duration" | "TimeOrMetaDuration" => "a duration such as 90s, 5m or 1h30m",
        "Quantity" | "QuantityValue" => "a quantity such as 500Mi",
        _ if go_type.starts_with("[]") => "a list",
        _ => "a map",
    };
    let problem = Problem::refusal(
        place.span,
        format!("`{}` holds a value that the kubelet cannot decode", place.path),
        format!("this is {}; expected {wanted}", value.describe()),
    );
    match (value, go_type) {
        (Value::Int(_) | Value::Float(_) | Value::Bool(_), "string") => {
            problem.cure("Put the value in quotes.")
        }
        _ => problem.cure(format!("Write it as {wanted}.")),
    }
}

fn ignored_key(entry: &Entry, prefix: &str, table: &Table) -> Problem {
    let path = format!("{prefix}{}", entry.key);
    let message = format!("the kubelet ignores `{path}`");
    let knows = |other: &Table| other.keys(prefix).any(|key| key == entry.key);
    let (impact, label, cure) = if TABLES.iter().any(knows) {
        let label = format!("not a field in kubelet {}", table.version);
        (Impact::Remark, label, "Remove it, or run a kubelet that knows it.".to_owned())
    } else if let Some(meant) = nearest(&entry.key, table.keys(prefix)) {
        (Impact::Risk, "unknown key, so its value is lost".to_owned(), format!("Write `{meant}`."))
    } else {
        (
            Impact::Remark,
            "unknown key".to_owned(),
            "Remove it, or check its indentation.".to_owned(),
        )
    };
    Problem::refusal(entry.key_span, message, label).about(Topic::IgnoredKey, impact).cure(cure)
}
