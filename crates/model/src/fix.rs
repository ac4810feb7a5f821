//! How a finding can be fixed, in terms that suit any file format.

use poolkeeper_source::Span;

use crate::Given;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Fix {
    /// What the fix does, in the imperative: "Move `autoscaling` out of `node_config`."
    pub title: String,
    /// Why the fix is unsafe: it replaces a pool, grants new access or picks a value for the user.
    pub risk: Option<String>,
    /// What is still left for the user to do or to think of.
    pub reminder: Option<&'static str>,
    /// The changes are made together or not at all.
    pub changes: Vec<Change>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Change {
    /// Writes settings into a block or map.
    Set { at: BlockPath, settings: Vec<(String, NewValue)> },
    /// Adds a string to the list that a setting writes out, or else to the one at its origin.
    Append { setting: Span, origin: Option<Span>, item: String },
    /// Adds strings to the map, in YAML or JSON, that has an entry at `beside`. They go inside new
    /// maps with the keys `within`.
    AddEntries { beside: Span, within: Vec<&'static str>, entries: Vec<(String, String)> },
    /// Writes another string in an entry of YAML or JSON.
    ReplaceEntry { entry: Span, text: String },
    /// Removes an entry of YAML that holds a scalar.
    RemoveEntry { entry: Span },
    /// Removes the item of a YAML list that has this entry.
    RemoveItem { entry: Span },
    /// Adds `name = expression` to the HCL block with this header, or to this object in a module's
    /// call, unless the name is already there.
    Add { to: Span, name: &'static str, expression: String },
    /// Replaces a string where it is written out.
    Replace(Substitution),
    /// Moves the block with this header.
    Move { block: Span, to: BlockPath },
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Substitution {
    pub setting: Span,
    pub written_at: Span,
    pub old: String,
    /// Several strings can only take the place of an element of a list.
    pub new: Vec<String>,
    /// Whether the new value is right for whatever else uses the old one.
    pub suits_every_use: bool,
}

impl Fix {
    pub fn safe(title: String, change: Change) -> Fix {
        Fix { title, risk: None, reminder: None, changes: vec![change] }
    }
}

impl Change {
    pub fn replace(old: &Given<String>, new: &[impl ToString], suits_every_use: bool) -> Change {
        Change::Replace(Substitution {
            setting: old.span,
            written_at: old.written_at(),
            old: old.value.clone(),
            new: new.iter().map(ToString::to_string).collect(),
            suits_every_use,
        })
    }
}

/// The way to a block or map: from the one that holds `start`, `up` levels out, then `down` by
/// name. The blocks on the way down are made if they are missing.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct BlockPath {
    pub start: Span,
    pub up: usize,
    pub down: Vec<&'static str>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum NewValue {
    Switch(bool),
    Text(String),
    Texts(Vec<String>),
    /// The expression of another setting; or its value, where that expression would not work.
    Like(Span, Option<Box<NewValue>>),
}
