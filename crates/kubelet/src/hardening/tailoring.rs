//! Which controls apply, and with which values: a profile, and a tailoring file laid over it.

use std::collections::{BTreeMap, BTreeSet};

use poolkeeper_source::{Encoding, Entry, Node, Sources, SyntaxError, Value, nearest};

use super::control::Verdict;
use super::{Control, Edition, controls};
use crate::decode::{Decoder, Mode};
use crate::table::Table;
use crate::{Effective, Target, Tree, Values};

const KEYS: [&str; 5] = ["profile", "edition", "disable", "acceptRisk", "values"];

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Profile {
    /// Only the controls of the benchmark's edition.
    #[default]
    Cis,
    /// The benchmark's controls, plus eviction thresholds and kernel defaults.
    Strict,
}

#[derive(Debug, Clone, Default)]
pub struct Policy {
    pub profile: Profile,
    /// The benchmark's edition. If it is `None`, the kubelet's version decides.
    pub edition: Option<Edition>,
    /// The reason why each disabled control is off, by the control's id.
    pub(crate) disabled: BTreeMap<&'static str, String>,
    pub(crate) accepted_risks: BTreeSet<&'static str>,
    /// The values that the controls require of kubelet settings.
    values: Tree,
}

impl Policy {
    /// Reads a tailoring. A mistake in it is never skipped, as that would change what is judged.
    pub fn tailored(root: &Node) -> Result<Policy, SyntaxError> {
        let mut policy = Policy::default();
        let mut seen = BTreeSet::new();
        for entry in map(root)? {
            let node = &entry.node;
            if !seen.insert(&entry.key) {
                return Err(SyntaxError::new(
                    entry.key_span,
                    format!("`{}` appears twice", entry.key),
                ));
            }
            match entry.key.as_str() {
                "profile" => {
                    policy.profile = match node.as_str() {
                        Some("cis") => Profile::Cis,
                        Some("strict") => Profile::Strict,
                        _ => {
                            return Err(SyntaxError::new(
                                node.span,
                                "the profile must be `cis` or `strict`",
                            ));
                        }
                    }
                }
                "edition" => {
                    let name = node.as_str().ok_or(
                        "put it in quotes, because YAML reads 1.10 as the number 1.1".to_owned(),
                    );
                    policy.edition = Some(name.and_then(str::parse).map_err(|why| {
                        SyntaxError::new(node.span, format!("invalid edition: {why}"))
                    })?);
                }
                "disable" => {
                    for Entry { key, key_span, node } in map(node)? {
                        let reason = node.as_str().map(str::trim).filter(|text| !text.is_empty());
                        let reason = reason.ok_or_else(|| {
                            SyntaxError::new(
                                *key_span,
                                format!("give a reason why {key} is turned off"),
                            )
                        })?;
                        policy.disabled.insert(
                            control_id(key)
                                .map_err(|message| SyntaxError::new(*key_span, message))?,
                            reason.to_owned(),
                        );
                    }
                }
                "acceptRisk" => {
                    if !matches!(node.value, Value::List(_) | Value::Null) {
                        return Err(SyntaxError::new(node.span, "expected a list of controls"));
                    }
                    for item in node.items() {
                        policy
                            .accept_risk(item.as_str().unwrap_or_default())
                            .map_err(|message| SyntaxError::new(item.span, message))?;
                    }
                }
                "values" => policy.values = values(node)?,
                other => {
                    return Err(SyntaxError::new(entry.key_span, unknown("key", other, &KEYS)));
                }
            }
        }
        Ok(policy)
    }

    /// Reads a tailoring that is embedded in an object as JSON.
    pub fn of_json(text: &str) -> Result<Policy, String> {
        let mut sources = Sources::default();
        let file = sources.add("", text.to_owned(), Encoding::Utf8);
        let root =
            poolkeeper_source::manifest::documents(&sources[file]).next().ok_or("it is empty")?;
        root.and_then(|root| Policy::tailored(&root)).map_err(|error| error.message)
    }

    pub fn turn_off(&mut self, control: &'static str) {
        self.disabled.insert(control, String::new());
    }

    /// Lets the remedy fix a control that it would leave out as risky.
    pub fn accept_risk(&mut self, id: &str) -> Result<(), String> {
        self.accepted_risks.insert(control_id(id)?);
        Ok(())
    }

    pub fn edition_for(&self, target: Target) -> Edition {
        self.edition.unwrap_or_else(|| Edition::of(target))
    }

    /// The tailored values that a control takes, if there are any.
    pub(crate) fn values_for(&self, control: &Control) -> Option<Tree> {
        let mut taken = Tree::default();
        for (path, tree) in
            control.tailorable_fields.iter().filter_map(|path| Some((path, self.values.at(path)?)))
        {
            *taken.slot(path) = tree.clone();
        }
        (!taken.entries().is_empty()).then_some(taken)
    }

    pub(crate) fn compare(&self, control: &Control, config: &Effective) -> Option<Verdict> {
        let (wanted, actual) =
            (Values::of(&self.values_for(control)?, config.table), config.values());
        if control.tailorable_fields.iter().any(|path| config.is_unknown(path)) {
            return None;
        }
        let unmet = wanted.without(&actual);
        let passes = unmet.is_empty();
        let (name, value) = if passes { wanted.iter().next()? } else { unmet.iter().next()? };
        let found = actual.get(name);
        let detail = format!(
            "`{name}` is {}, but the tailoring requires {}",
            found.map_or("not set", |setting| setting.shown()),
            value.shown()
        );
        Some(Verdict::at(found.and_then(|setting| setting.span), passes, detail))
    }
}

fn map(node: &Node) -> Result<&[Entry], SyntaxError> {
    match node.value {
        Value::Map(_) | Value::Null => Ok(node.entries()),
        _ => Err(SyntaxError::new(
            node.span,
            format!("expected a map, but this is {}", node.value.describe()),
        )),
    }
}

fn control_id(id: &str) -> Result<&'static str, String> {
    let ids = Vec::from_iter(controls().map(|control| control.id));
    ids.iter().copied().find(|&known| known == id).ok_or_else(|| unknown("control", id, &ids))
}

fn unknown(what: &str, name: &str, known: &[&str]) -> String {
    match nearest(name, known.iter().copied()) {
        Some(suggestion) => format!("there is no {what} \"{name}\"; did you mean {suggestion}?"),
        None => format!("there is no {what} \"{name}\"; the choices are {}", known.join(", ")),
    }
}

fn values(node: &Node) -> Result<Tree, SyntaxError> {
    map(node)?;
    let (table, mut problems, mut values) = (Table::nearest(None), Vec::new(), Tree::default());
    Decoder { mode: Mode::Yaml, table, problems: &mut problems }
        .decode(&Tree::of_node(node, false), &mut values);
    if let Some(problem) = problems.into_iter().next() {
        let message = format!("{}. {}", problem.message, problem.cure.unwrap_or_default());
        return Err(SyntaxError::new(problem.span.unwrap_or(node.span), message));
    }
    let taken =
        Vec::from_iter(controls().flat_map(|control| control.tailorable_fields.iter().copied()));
    for (path, go_type) in &table.fields {
        let Some(tree) = values.at(path).filter(|_| *go_type != "struct") else { continue };
        let span = tree.key_span.unwrap_or(node.span);
        if !taken.contains(path) {
            return Err(SyntaxError::new(
                span,
                format!(
                    "no control uses `{path}`; the settings that can be tailored are {}",
                    taken.join(", ")
                ),
            ));
        }
        if table.is_omitted(path, tree) {
            return Err(SyntaxError::new(
                span,
                format!("the kubelet treats this value of `{path}` as not set"),
            ));
        }
    }
    Ok(values)
}
