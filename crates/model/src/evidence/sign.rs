use std::hash::{Hash, Hasher};

/// Something that programs say, in all its wordings.
#[derive(Debug)]
pub struct Sign {
    /// Unique, and fit to show: "node not found".
    pub name: &'static str,
    pub role: Role,
    pub wordings: &'static [Wording],
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// Points at one fault.
    Telling,
    /// Follows from many faults.
    Symptom,
    /// A symptom that every healthy boot shows too, until the node is up.
    BootSymptom,
    /// An error that means nothing.
    Noise,
    /// Shows that something works.
    Health,
    /// Shows what kind of node this is.
    Hint,
}

#[derive(Debug)]
pub struct Wording {
    /// A literal that the message must hold. All anchors are searched for at once.
    pub anchor: &'static str,
    /// A regular expression that must match too. Its first group is the sign's detail.
    pub pattern: Option<&'static str>,
    /// For words that other programs print as well: who must have said them.
    pub speaker: Option<&'static str>,
}

impl Wording {
    pub const fn new(anchor: &'static str) -> Wording {
        Wording { anchor, pattern: None, speaker: None }
    }

    pub const fn matching(self, pattern: &'static str) -> Wording {
        Wording { pattern: Some(pattern), ..self }
    }

    pub const fn said_by(self, speaker: &'static str) -> Wording {
        Wording { speaker: Some(speaker), ..self }
    }
}

impl PartialEq for Sign {
    fn eq(&self, other: &Sign) -> bool {
        self.name == other.name
    }
}

impl Eq for Sign {}

impl Hash for Sign {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}
