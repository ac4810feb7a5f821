//! IAM policy documents, as JSON or as `aws_iam_policy_document`.

use super::account::{Account, elements};
use super::documents;
use super::schema::POLICY_DOCUMENT;
use crate::resources::{Field, Item};

/// A statement that allows something. Any of its items may be unknown.
pub(super) struct Statement {
    pub actions: Vec<Item>,
    pub principals: Vec<Item>,
    /// The values that its conditions allow for a token's subject.
    pub subjects: Vec<Subject>,
}

pub(super) struct Subject {
    pub value: Item,
    /// A star is any text only under a test such as `StringLike`.
    is_pattern: bool,
}

impl Subject {
    fn all<'a>(values: &'a [Item], test: &str) -> impl Iterator<Item = Subject> + use<'a> {
        let is_pattern = !test.ends_with("StringEquals");
        values.iter().map(move |value| Subject { value: value.clone(), is_pattern })
    }

    pub fn allows(&self, subject: &str) -> Option<bool> {
        let own = self.value.known()?;
        Some(if self.is_pattern { matches(own, subject) } else { own == subject })
    }
}

/// `None` unless every statement is known.
pub(super) fn statements(policy: &Item, account: &Account) -> Option<Vec<Statement>> {
    let document = account.linked(policy).find(|linked| linked.kind == POLICY_DOCUMENT);
    match document.filter(|_| policy.known().is_none() && policy.links.len() == 1) {
        Some(document) => {
            let is_merged = ["source_policy_documents", "override_policy_documents"]
                .iter()
                .any(|name| !document.at(name).is_absent());
            let allowing = document
                .at("statement")
                .all()
                .filter(|_| !is_merged)?
                .iter()
                .filter(|own| own.at("effect").is("Deny") != Some(true));
            allowing.map(of_block).collect()
        }
        None => {
            let parsed = documents::parse(policy, account.graph)?;
            let allowing = parsed
                .first()?
                .at("Statement")
                .all()?
                .iter()
                .filter(|own| own.at("Effect").is("Deny") != Some(true));
            allowing.map(of_json).collect()
        }
    }
}

fn of_block(statement: &Item) -> Option<Statement> {
    let mut subjects = Vec::new();
    for condition in statement.at("condition").all()? {
        let test = condition.at("test").known()?;
        // In a plan, a new issuer hides the whole variable, but the value tells which claim it is.
        let value = elements(condition.at("values")).first().and_then(Item::known);
        let variable = match (condition.at("variable").text()?, value) {
            (variable, _) if !variable.known_end().is_empty() => variable.known_end(),
            (_, Some("sts.amazonaws.com")) => ":aud",
            (_, Some(value)) if value.starts_with("system:serviceaccount:") => ":sub",
            _ => return None,
        };
        if is_subject(variable, test)? {
            subjects.extend(Subject::all(elements(condition.at("values")), test));
        }
    }
    let principals = statement
        .at("principals")
        .all()?
        .iter()
        .flat_map(|principal| elements(principal.at("identifiers")));
    Some(Statement {
        actions: elements(Field::Present(statement.at("actions").item()?)).to_vec(),
        principals: principals.cloned().collect(),
        subjects,
    })
}

fn of_json(statement: &Item) -> Option<Statement> {
    let mut subjects = Vec::new();
    if let Some(conditions) = statement.at("Condition").item() {
        for (test, variables) in conditions.fields()? {
            for (variable, values) in
                variables.made_from.as_deref().unwrap_or(variables).fields()?
            {
                if is_subject(variable, test)? {
                    subjects.extend(Subject::all(elements(Field::Present(values)), test));
                }
            }
        }
    }
    let principal = statement.at("Principal");
    let principals = match principal.item().and_then(Item::fields) {
        Some(kinds) => {
            kinds.values().flat_map(|own| elements(Field::Present(own))).cloned().collect()
        }
        None => elements(principal).to_vec(),
    };
    Some(Statement {
        actions: elements(Field::Present(statement.at("Action").item()?)).to_vec(),
        principals,
        subjects,
    })
}

/// `None` if the variable's end is unknown, or if the test is one that excludes subjects.
fn is_subject(variable: &str, test: &str) -> Option<bool> {
    let is_subject = variable.ends_with(":sub");
    let is_unknown = variable.ends_with(['}', '_'])
        || is_subject && (test.contains("Not") || test.contains("IgnoreCase"));
    (!is_unknown).then_some(is_subject)
}

impl Statement {
    pub fn allows(&self, action: &str) -> Option<bool> {
        let wanted = action.to_lowercase();
        any(self.actions.iter().map(|own| Some(matches(&own.known()?.to_lowercase(), &wanted))))
    }
}

/// True if any is true, or else unknown if any is unknown.
pub(super) fn any(facts: impl IntoIterator<Item = Option<bool>>) -> Option<bool> {
    let mut is_known = true;
    for fact in facts {
        if fact == Some(true) {
            return fact;
        }
        is_known &= fact.is_some();
    }
    is_known.then_some(false)
}

/// Matches a text against a pattern in which `*` is any text and `?` any character.
pub(super) fn matches(pattern: &str, text: &str) -> bool {
    let (pattern, text) = (pattern.as_bytes(), text.as_bytes());
    let (mut in_pattern, mut in_text, mut last_star) = (0, 0, None);
    while in_text < text.len() {
        match (pattern.get(in_pattern), last_star) {
            (Some(b'*'), _) => {
                (in_pattern, last_star) = (in_pattern + 1, Some((in_pattern + 1, in_text)))
            }
            (Some(&own), _) if own == b'?' || own == text[in_text] => {
                (in_pattern, in_text) = (in_pattern + 1, in_text + 1)
            }
            (_, Some((after, start))) => {
                (in_pattern, in_text, last_star) = (after, start + 1, Some((after, start + 1)))
            }
            _ => return false,
        }
    }
    pattern[in_pattern..].iter().all(|&rest| rest == b'*')
}

#[cfg(test)]
#[test]
fn a_star_is_any_text() {
    for (pattern, text, is_match) in
        [("a*", "a", true), ("*b*c", "abbc", true), ("a?", "a", false), ("a*c", "acb", false)]
    {
        assert_eq!(matches(pattern, text), is_match, "{pattern} {text}");
    }
}
