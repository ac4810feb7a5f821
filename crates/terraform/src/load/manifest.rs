//! `.terraform/modules/modules.json`, in which `terraform get` records what it fetched.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use poolkeeper_source::{Input, Node, ReadError, Sources, Unread, json};

use super::normalise;
use crate::MissingModule;

/// The fetched modules by key. A key is the names of the calls from the root module down, joined by
/// dots.
#[derive(Default)]
pub(super) struct Manifest(BTreeMap<String, Record>);

struct Record {
    source: String,
    version: String,
    folder: PathBuf,
}

impl Manifest {
    pub fn of(root: &Path) -> Result<Manifest, Unread> {
        let input = Input { path: root.join(".terraform/modules/modules.json"), is_named: false };
        // Opening a named pipe would wait for a writer for ever.
        if input.path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
            return Err(Unread::new(&input.path, "it is not a regular file"));
        }
        let (text, encoding) = match input.text() {
            Err(ReadError::Missing | ReadError::Empty) => return Ok(Manifest::default()),
            read => read.map_err(|error| Unread::new(&input.path, error))?,
        };
        let mut sources = Sources::default();
        let file = sources.add(&input.path, text, encoding);
        let document = json::parse(&sources[file])
            .map_err(|error| Unread::new(&input.path, format!("it is not JSON ({error})")))?;
        let record = |node: &Node| {
            let field = |name| node.get(name).and_then(Node::as_str).unwrap_or_default().to_owned();
            let folder = normalise(&root.join(field("Dir").replace('\\', "/")));
            (field("Key"), Record { source: field("Source"), version: field("Version"), folder })
        };
        Ok(Manifest(
            document.get("Modules").map_or(&[][..], Node::items).iter().map(record).collect(),
        ))
    }

    /// The release that was fetched for a call, if it is still what the call asks for.
    pub fn version(&self, key: &str, source: &str, constraint: Option<&str>) -> Option<&str> {
        self.folder(key, source, constraint).ok()?;
        Some(self.0.get(key)?.version.as_str()).filter(|version| !version.is_empty())
    }

    pub fn folder(
        &self,
        key: &str,
        source: &str,
        constraint: Option<&str>,
    ) -> Result<PathBuf, MissingModule> {
        let record = self.0.get(key).ok_or(MissingModule::NotFetched)?;
        let is_current = is_same_source(source, &record.source)
            && constraint.and_then(|constraint| allows(constraint, &record.version)) != Some(false);
        if is_current { Ok(record.folder.clone()) } else { Err(MissingModule::Outdated) }
    }
}

/// The record spells out what a call may abbreviate: the registry's host, a scheme, `.git`.
fn is_same_source(written: &str, recorded: &str) -> bool {
    let words = |source: &str| -> Vec<String> {
        let words = source.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        words.map(str::to_lowercase).filter(|word| word != "git").collect()
    };
    let (written, recorded) = (words(written), words(recorded));
    let mut rest = recorded.iter();
    written.last() == recorded.last() && written.iter().all(|word| rest.any(|other| other == word))
}

/// Whether `version` meets `constraint`, or `None` if either is not made of plain numbers.
pub(super) fn allows(constraint: &str, version: &str) -> Option<bool> {
    let numbers = |text: &str| -> Option<Vec<u64>> {
        text.trim().trim_start_matches('v').split('.').map(|part| part.parse().ok()).collect()
    };
    let padded = |numbers: &[u64]| [0, 1, 2].map(|at| numbers.get(at).copied().unwrap_or(0));
    let version = padded(&numbers(version)?);
    constraint.split(',').map(str::trim).try_fold(true, |so_far, term| {
        let bound = term.trim_start_matches(['=', '!', '<', '>', '~']);
        let written = numbers(bound)?;
        let order = version.cmp(&padded(&written));
        let holds = match &term[..term.len() - bound.len()] {
            "" | "=" => order.is_eq(),
            "!=" => order.is_ne(),
            "<" => order.is_lt(),
            "<=" => order.is_le(),
            ">" => order.is_gt(),
            ">=" => order.is_ge(),
            "~>" => order.is_ge() && version.starts_with(&written[..written.len() - 1]),
            _ => return None,
        };
        Some(so_far && holds)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_source_is_the_same_however_it_is_abbreviated() {
        assert!(is_same_source("a/b/google//modules/c", "registry.example/a/b/google//modules/c"));
        assert!(is_same_source("github.com/a/b?ref=v1", "git::https://github.com/a/b.git?ref=v1"));
        assert!(is_same_source("git@example.com:a/b.git", "git::ssh://git@example.com/a/b.git"));
        assert!(!is_same_source("a/b/google", "registry.example/a/b/google//modules/c"));
        assert!(!is_same_source(
            "github.com/a/b?ref=v2.0",
            "git::https://github.com/a/b.git?ref=v1.0"
        ));
    }

    #[test]
    fn a_version_is_held_to_its_constraint() {
        for (constraint, verdict) in [
            ("~> 9.0", Some(true)),
            ("~> 9.0.0", Some(false)),
            ("~> 8.0", Some(false)),
            (">= 8, < 10", Some(true)),
            ("9.1.2", Some(true)),
            ("!= 9.1.2", Some(false)),
            ("9.1.2-rc1", None),
        ] {
            assert_eq!(allows(constraint, "9.1.2"), verdict, "{constraint}");
        }
    }
}
