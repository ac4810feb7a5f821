//! The values of a `helm_release`.

use std::collections::BTreeMap;

use poolkeeper_source::Span;

use super::account::Account;
use super::documents;
use super::profile::ROLE_ANNOTATION;
use crate::resources::{Item, Resource};

pub(super) struct Release {
    /// The chart's name without its repository, if it is known.
    pub chart: Option<String>,
    pub span: Span,
    namespace: Option<String>,
    /// Each value that is no map, by its dotted path.
    values: BTreeMap<String, Item>,
    is_wholly_read: bool,
}

impl Release {
    pub fn of(resource: &Resource, account: &Account) -> Release {
        let chart = resource
            .at("chart")
            .text()
            .and_then(|chart| chart.last_segment().known().map(str::to_owned));
        let mut release = Release {
            chart,
            span: resource.body.span,
            namespace: resource.at("namespace").known().map(str::to_owned),
            values: BTreeMap::new(),
            is_wholly_read: true,
        };
        let texts = resource.at("values").all();
        release.is_wholly_read &= texts.is_some();
        for text in texts.unwrap_or_default() {
            match documents::parse(text, account.graph) {
                Some(parsed) => {
                    parsed.iter().for_each(|document| release.add(String::new(), document))
                }
                None => release.is_wholly_read = false,
            }
        }
        for settings in
            ["set", "set_list", "set_sensitive", "set_wo"].map(|name| resource.at(name).all())
        {
            release.is_wholly_read &= settings.is_some();
            for setting in settings.unwrap_or_default() {
                match setting.at("name").known() {
                    Some(name) => release
                        .add(name.replace('\\', ""), setting.at("value").item().unwrap_or(setting)),
                    None => release.is_wholly_read = false,
                }
            }
        }
        release
    }

    fn add(&mut self, path: String, value: &Item) {
        let Some(fields) = value.fields().filter(|fields| !fields.is_empty()) else {
            self.values.insert(path, value.clone());
            return;
        };
        for (key, inner) in fields {
            self.add(if path.is_empty() { key.clone() } else { format!("{path}.{key}") }, inner);
        }
    }

    /// Whether a value at or below this path is given, and is neither empty nor false.
    pub fn sets(&self, path: &str) -> Option<bool> {
        let is_given = |(own, value): (&String, &Item)| {
            let is_related = own.starts_with(path)
                || path.starts_with(own.as_str())
                    && value.text().is_some()
                    && value.known().is_none();
            is_related && !matches!(value.known(), Some("" | "false"))
        };
        if self.values.iter().any(is_given) {
            Some(true)
        } else {
            self.is_wholly_read.then_some(false)
        }
    }

    /// Each role's ARN that is given to a service account, with its `namespace:name` if that is known.
    pub fn annotated_accounts(&self) -> impl Iterator<Item = (&Item, Option<String>)> {
        let is_moved = !self.is_wholly_read
            || self.values.keys().any(|path| path.to_lowercase().contains("namespace"));
        self.values.iter().filter_map(move |(path, arn)| {
            let account = path.strip_suffix(ROLE_ANNOTATION)?.strip_suffix(".annotations.")?;
            let name = self.value(&format!("{account}.name")).and_then(Item::known);
            let subject = self.namespace.as_ref().filter(|_| !is_moved).zip(name);
            let subject = subject.map(|(namespace, name)| format!("{namespace}:{name}"));
            account.ends_with("serviceAccount").then_some((arn, subject))
        })
    }

    pub fn value(&self, path: &str) -> Option<&Item> {
        self.values.get(path)
    }
}
