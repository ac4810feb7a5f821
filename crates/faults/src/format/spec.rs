//! The tables of a fault file, and of the files in `common/`, as they are written.

use std::collections::BTreeMap;

use poolkeeper_model::evidence::{Component, Confidence, ReasonKind, TargetKind};
use serde::Deserialize;

use crate::failure_mode::Stage;
use crate::taxonomy::{Area, Remedy, RuleSet, Specificity};

/// What each of a vendor's codes stands for.
pub(crate) type Glossary = BTreeMap<String, String>;

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub(crate) struct Fault {
    /// The version is checked before the rest is read, since a later version may have other keys.
    #[serde(rename = "version")]
    _version: u32,
    pub id: String,
    pub summary: String,
    pub description: Option<String>,
    pub cure: String,
    pub confirm: String,
    #[serde(default)]
    pub remedy: Remedy,
    #[serde(default)]
    pub specificity: Specificity,
    #[serde(default)]
    pub needs: Vec<String>,
    pub mode: Option<String>,
    // Each of these replaces what the mode has.
    pub headline: Option<String>,
    pub stage: Option<Stage>,
    pub breaks: Option<Vec<String>>,
    pub symptoms: Option<Vec<String>>,
    pub ended_by: Option<Vec<String>>,
    pub recurs_within: Option<String>,
    #[serde(default)]
    pub checked: BTreeMap<RuleSet, String>,
    #[serde(default)]
    pub advice: Vec<Advice>,
    #[serde(default)]
    pub signal: Vec<Signal>,
    #[serde(default)]
    pub example: Vec<Example>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Advice {
    #[serde(default)]
    pub on: Vec<String>,
    #[serde(default)]
    pub when: Vec<String>,
    pub cure: Option<String>,
    pub confirm: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Signal {
    pub name: String,
    /// The signal is the one of this name in `common/`, and has no patterns here.
    #[serde(default)]
    pub shared: bool,
    #[serde(default)]
    pub role: Role,
    #[serde(default)]
    pub shows: Vec<String>,
    pub confidence: Option<Confidence>,
    pub message: Option<String>,
    pub glossary: Option<String>,
    #[serde(default)]
    pub with: Vec<String>,
    #[serde(default)]
    pub without: Vec<String>,
    pub lasts: Option<String>,
    #[serde(default)]
    pub pattern: Vec<Pattern>,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Role {
    #[default]
    Telling,
    Symptom,
    BootSymptom,
    Warning,
    Error,
    Fatal,
    Noise,
    Health,
    Hint,
    Cue,
    Trait,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub(crate) struct Pattern {
    pub text: Option<String>,
    pub failure: Option<(TargetKind, ReasonKind)>,
    pub condition: Option<(String, String)>,
    pub taint: Option<String>,
    pub field: Option<String>,
    pub regex: Option<String>,
    pub unless: Option<String>,
    #[serde(default)]
    pub printed_by: Vec<Component>,
    #[serde(default)]
    pub errors_only: bool,
    /// The source is only for people who read the file.
    #[serde(rename = "source")]
    _source: Option<String>,
    #[serde(default)]
    pub matches: Vec<String>,
    #[serde(default)]
    pub ignores: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Example {
    pub input: String,
    pub gives: Verdict,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Verdict {
    Certain,
    Likely,
    Possible,
    Nothing,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields, default)]
pub(crate) struct Common {
    pub area: Vec<Area>,
    /// What a fault may break or need, each with its meaning.
    pub capability: BTreeMap<String, String>,
    pub glossary: BTreeMap<String, Glossary>,
    pub mode: BTreeMap<String, Mode>,
    pub next_step: Vec<NextStep>,
    pub signal: Vec<Signal>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub(crate) struct Mode {
    pub headline: String,
    pub stage: Stage,
    #[serde(default)]
    pub breaks: Vec<String>,
    #[serde(default)]
    pub symptoms: Vec<String>,
    #[serde(default)]
    pub ended_by: Vec<String>,
    pub recurs_within: String,
    #[serde(default)]
    pub fatal: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub(crate) struct NextStep {
    pub signals: Vec<String>,
    #[serde(default)]
    pub unless: Vec<String>,
    pub worth_up_to: Option<Confidence>,
    pub why: String,
    pub commands: Vec<String>,
    #[serde(default)]
    pub advice: Vec<Commands>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Commands {
    pub on: Vec<String>,
    pub commands: Vec<String>,
}
