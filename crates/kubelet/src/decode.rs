//! Decodes a tree into one release's fields, as Go decodes JSON into a struct.

use poolkeeper_source::{duration, nearest};

use crate::table::Table;
use crate::{Document, Impact, Problem, Syntax, Topic, Tree, Value, quantity};

/// Unknown keys are not reported once there are this many problems.
const MAX_IGNORED_KEYS: usize = 1_000;

/// Which of Go's decoders reads the tree.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode {
    /// A main file in JSON, where `110.0` is no integer.
    Json,
    /// A main file in YAML.
    Yaml,
    /// Drop-ins, where a key in the wrong case may or may not win over the right one.
    DropIn,
    /// OpenShift's operator, which ignores case and writes the keys anew.
    AnyCase,
}

pub(crate) struct Decoder<'a> {
    pub mode: Mode,
    pub table: &'a Table,
    pub problems: &'a mut Vec<Problem>,
}

impl Decoder<'_> {
    /// Like Go's decoder, this keeps what `into` holds unless `written` replaces it. A value of the
    /// wrong type is reported and becomes unknown, so that one mistake is reported once.
    pub fn decode(&mut self, written: &Tree, into: &mut Tree) {
        if written.is_unknown() {
            *into = written.clone();
        } else {
            self.fields(written, "", into);
        }
    }

    fn fields(&mut self, written: &Tree, prefix: &str, into: &mut Tree) {
        let into = into.entries_mut();
        let ignores_case = matches!(self.mode, Mode::DropIn | Mode::AnyCase);
        for (name, tree) in written.entries() {
            let in_any_case = || {
                self.table.keys(prefix).find(|key| ignores_case && key.eq_ignore_ascii_case(name))
            };
            let Some(key) = self.table.key(prefix, name).or_else(in_any_case) else {
                if self.problems.len() < MAX_IGNORED_KEYS {
                    self.problems.push(ignored_key(name, tree, prefix, self.table));
                }
                continue;
            };
            if key != name && self.mode == Mode::DropIn {
                self.problems.push(wrong_case(name, key, tree));
            }
            let path = format!("{prefix}{key}");
            let go_type = self.table.fields[path.as_str()];
            self.value(tree, go_type, &path, into.entry(key.to_owned()).or_default());
        }
    }

    fn value(&mut self, written: &Tree, go_type: &str, path: &str, into: &mut Tree) {
        let plain = go_type.trim_start_matches('*');
        match (&written.value, plain.strip_prefix("[]"), plain.strip_prefix("map[string]")) {
            // A duration has its own decoder, which is called even for null unless the field is a
            // pointer.
            (Value::Null, None, None) if go_type == plain && plain != "Duration" => return,
            (Value::Null, ..) if go_type != "Duration" => into.value = Value::Null,
            (Value::List(items), Some(element), _) => {
                // Go decodes into the existing items, so fields that are not written keep their
                // values.
                let earlier = |at| into.items().get(at).filter(|_| element == "struct").cloned();
                let items = items.iter().enumerate().map(|(at, written)| match earlier(at) {
                    Some(mut item) => {
                        self.value(written, element, path, &mut item);
                        item
                    }
                    None => self.element(written, element, path),
                });
                into.value = Value::List(items.collect());
            }
            (Value::Map(entries), _, Some(element)) => {
                let into = into.entries_mut();
                for (key, tree) in entries {
                    into.insert(key.clone(), self.element(tree, element, path));
                }
            }
            (Value::Map(_), ..) if plain == "struct" => {
                self.fields(written, &format!("{path}."), into)
            }
            (value, ..) => {
                into.value = self.scalar(value, plain).unwrap_or_else(|| {
                    self.problems.push(wrong_type(written, plain, path));
                    Value::Unknown
                });
            }
        }
        (into.span, into.key_span) = (written.span, written.key_span);
    }

    /// Decodes an item of a list or map. Null becomes the type's zero value.
    fn element(&mut self, written: &Tree, go_type: &str, path: &str) -> Tree {
        let zero = match go_type {
            "bool" => Value::Bool(false),
            "string" => Value::Text(String::new()),
            "Quantity" => Value::Int(0),
            _ => Value::Null,
        };
        let mut element = Tree { value: zero, ..*written };
        self.value(written, go_type, path, &mut element);
        element
    }

    fn scalar(&self, value: &Value, go_type: &str) -> Option<Value> {
        let fits = match (value, go_type) {
            (Value::Unknown, _) => true,
            // Every input but a JSON main file is re-encoded first, which turns a whole float into
            // an integer.
            (&Value::Float(float), _) if self.mode != Mode::Json && float.fract() == 0.0 => {
                return self.scalar(&Value::Int(float as i128), go_type);
            }
            (Value::Bool(_), "bool") | (Value::Text(_), "string" | "Time") => true,
            (Value::Int(_) | Value::Float(_), "float64" | "Quantity" | "QuantityValue") => true,
            (&Value::Int(int), "int32") => i32::try_from(int).is_ok(),
            (&Value::Int(int), "uint32") => u32::try_from(int).is_ok(),
            (&Value::Int(int), "int64" | "TimeOrMetaDuration") => i64::try_from(int).is_ok(),
            (Value::Text(text), "Duration" | "TimeOrMetaDuration") => {
                duration::parse(text).is_some()
            }
            (Value::Text(text), "Quantity" | "QuantityValue") => {
                quantity::parse(text.trim()).is_some()
            }
            _ => false,
        };
        fits.then(|| value.clone())
    }
}

/// Decodes a main file into an empty configuration.
pub(crate) fn decoded(document: &Document, table: &Table, problems: &mut Vec<Problem>) -> Tree {
    let mode = if document.syntax == Syntax::Json { Mode::Json } else { Mode::Yaml };
    let mut config = Tree::default();
    Decoder { mode, table, problems }.decode(&document.root, &mut config);
    config
}

fn wrong_type(written: &Tree, go_type: &str, path: &str) -> Problem {
    let wanted = match go_type {
        "bool" => "true or false, with no quotes",
        "int32" => "a whole number of up to 32 bits, with no quotes",
        "uint32" => "a whole number that is 0 or greater, with no quotes",
        "int64" => "a whole number, with no quotes",
        "float64" => "a number, with no quotes",
        "string" | "Time" => "a string",
        "Duration" | "TimeOrMetaDuration" => "a duration such as 90s, 5m or 1h30m",
        "Quantity" | "QuantityValue" => "a quantity such as 500Mi",
        _ if go_type.starts_with("[]") => "a list",
        _ => "a map",
    };
    let problem = Problem::refusal(
        written.span,
        format!("`{path}` has a value that the kubelet cannot decode"),
        format!("this is {}; expected {wanted}", written.value.describe()),
    );
    match (&written.value, go_type) {
        (Value::Int(_) | Value::Float(_) | Value::Bool(_), "string") => {
            problem.cure("Put the value in quotes.")
        }
        _ => problem.cure(format!("Write it as {wanted}.")),
    }
}

fn wrong_case(name: &str, key: &str, tree: &Tree) -> Problem {
    let message = format!("`{name}` has the wrong capitalisation, so the kubelet may ignore it");
    let problem = Problem::refusal(
        tree.key_span,
        message,
        "only some keys work with the wrong capitalisation",
    );
    problem.about(Topic::Ignored, Impact::Risk).cure(format!("Write `{key}`."))
}

fn ignored_key(name: &str, tree: &Tree, prefix: &str, table: &Table) -> Problem {
    let path = format!("{prefix}{name}");
    let elsewhere = |other: &&&str| other.rsplit('.').next() == Some(name);
    let is_known = Table::all().any(|other| other.fields.contains_key(path.as_str()));
    let (impact, label, cure) = if is_known {
        let label = format!("not a field in kubelet {}", table.version);
        (
            Impact::Remark,
            label,
            "Remove the field, or use a kubelet version that supports it.".to_owned(),
        )
    } else if let Some(suggestion) = nearest(name, table.keys(prefix)) {
        (
            Impact::Risk,
            "unknown key, so its value is ignored".to_owned(),
            format!("Write `{suggestion}`."),
        )
    } else if let Some(actual_path) = table.fields.keys().find(elsewhere) {
        let label = "at the wrong nesting level, so its value is ignored".to_owned();
        (Impact::Risk, label, format!("Check its indentation: the field is `{actual_path}`."))
    } else {
        let cure = "Remove it, or check its indentation.".to_owned();
        (Impact::Remark, "unknown key".to_owned(), cure)
    };
    Problem::refusal(tree.key_span, format!("the kubelet ignores `{path}`"), label)
        .about(Topic::Ignored, impact)
        .cure(cure)
        .may_be_accepted_if(!is_known)
}
