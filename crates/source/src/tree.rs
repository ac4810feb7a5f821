//! The tree that YAML and JSON both parse into.

use crate::{Span, SyntaxError};

/// How deep a document may nest.
const MAX_DEPTH: usize = 128;
/// The most keys and values in one file. Each takes about a hundred bytes.
const MAX_NODES: usize = 4_000_000;

/// Keeps a file's tree within the limits.
#[derive(Default)]
pub(crate) struct NodeLimits {
    nodes: usize,
}

impl NodeLimits {
    pub fn count_node(&mut self, depth: usize, at: Span) -> Result<(), SyntaxError> {
        self.nodes += 1;
        if depth > MAX_DEPTH {
            return Err(SyntaxError::limit(
                at,
                format!("nested more than {MAX_DEPTH} levels deep"),
            ));
        }
        if self.nodes > MAX_NODES {
            return Err(SyntaxError::limit(at, format!("more than {MAX_NODES} keys and values")));
        }
        Ok(())
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Node {
    pub value: Value,
    pub span: Span,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Value {
    Null,
    Bool(bool),
    Int(i128),
    Float(f64),
    String(String),
    List(Vec<Node>),
    /// The entries in written order. Repeated keys are kept, because consumers disagree on what
    /// they mean.
    Map(Vec<Entry>),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Entry {
    pub key: String,
    pub key_span: Span,
    pub node: Node,
}

impl Entry {
    /// The span of the key and its value if the value is a scalar beside it, and else of the key
    /// alone.
    pub fn span(&self) -> Span {
        match self.node.value {
            Value::Null | Value::List(_) | Value::Map(_) => self.key_span,
            _ if self.node.span.start < self.key_span.start => self.key_span,
            _ => self.key_span.to(self.node.span),
        }
    }
}

impl Node {
    /// The last entry with this key.
    pub fn entry(&self, key: &str) -> Option<&Entry> {
        self.entries().iter().rfind(|entry| entry.key == key)
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entry(key).map(|entry| &entry.node)
    }

    /// The entries of a map. Any other value has none.
    pub fn entries(&self) -> &[Entry] {
        match &self.value {
            Value::Map(entries) => entries,
            _ => &[],
        }
    }

    /// The items of a list. Any other value has none.
    pub fn items(&self) -> &[Node] {
        match &self.value {
            Value::List(items) => items,
            _ => &[],
        }
    }

    pub fn as_str(&self) -> Option<&str> {
        match &self.value {
            Value::String(text) => Some(text),
            _ => None,
        }
    }
}

impl Value {
    /// The value's type as a message names it: "a list".
    pub fn describe(&self) -> &'static str {
        match self {
            Value::Null => "empty",
            Value::Bool(_) => "a boolean",
            Value::Int(_) | Value::Float(_) => "a number",
            Value::String(_) => "a string",
            Value::List(_) => "a list",
            Value::Map(_) => "a map",
        }
    }
}
