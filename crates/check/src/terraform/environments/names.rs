//! What the names of a file of values, of its variables and of its strings say about it.

use std::collections::BTreeSet;
use std::path::Path;

/// The usual names of environments, each with its spellings.
const STAGES: [&[&str]; 14] = [
    &["prod", "production", "prd"],
    &["preprod", "preproduction"],
    &["nonprod", "nonproduction"],
    &["dev", "development", "develop"],
    &["staging", "stage", "stg"],
    &["test", "testing", "tests", "tst"],
    &["sandbox", "sbox", "sbx"],
    &["integration", "int"],
    &["perf", "perftest"],
    &["preview", "review"],
    &["acceptance", "uat"],
    &["qa"],
    &["demo"],
    &["lab"],
];
/// The pairs of words that are one name, and mean something else than either word does.
const COMPOUNDS: [(&str, &str); 3] = [("non", "prod"), ("pre", "prod"), ("shared", "service")];
const SHARED_FOLDERS: [&str; 2] = ["common", "shared"];
const SHARED_FILES: [&str; 9] =
    ["all", "base", "common", "defaults", "global", "globals", "secret", "secrets", "shared"];
/// The settings that say where a backend keeps its state, and the others that go with them.
const STATE_PLACES: [&str; 5] =
    ["address", "bucket", "container_name", "key", "storage_account_name"];
const STATE_SETTINGS: [&str; 18] = [
    "access_key",
    "acl",
    "client_id",
    "credentials",
    "dynamodb_table",
    "encrypt",
    "kms_key_id",
    "prefix",
    "profile",
    "region",
    "resource_group_name",
    "role_arn",
    "secret_key",
    "subscription_id",
    "tenant_id",
    "use_azuread_auth",
    "use_lockfile",
    "workspace_key_prefix",
];
const PLACEHOLDER_MARKS: [(&str, &str); 6] =
    [("<", ">"), ("{{", "}}"), ("${", "}"), ("#{", "}"), ("__", "__"), ("ENC[", "]")];
const PLACEHOLDER_WORDS: [&str; 7] =
    ["changeme", "changethis", "fillme", "placeholder", "replaceme", "replacewith", "xxx"];

/// A file's path as words, from the folder that it shares with a root module.
pub(super) struct Label {
    folders: Vec<String>,
    stem: Vec<String>,
    /// The first name of a folder, or piece of the file's name, that has a stage in it.
    pub stage_name: Option<String>,
}

impl Label {
    /// Both paths are absolute.
    pub fn of(file: &Path, root: &Path) -> Label {
        let shared = file.iter().zip(root).take_while(|(a, b)| a == b).count();
        let mut folders =
            Vec::from_iter(file.iter().skip(shared).map(|name| name.to_string_lossy()));
        let name = folders.pop().unwrap_or_default();
        let pieces = name
            .split('.')
            .filter(|piece| !["terraform", "auto", "tfvars", "json"].contains(piece));
        let mut names = folders.iter().map(|name| &**name).chain(pieces.clone());
        Label {
            stage_name: names
                .find(|name| words(name).any(|word| stage(&word).is_some()))
                .map(String::from),
            folders: folders.iter().flat_map(|name| words(name)).collect(),
            stem: pieces.flat_map(words).collect(),
        }
    }

    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.folders.iter().chain(&self.stem).map(String::as_str)
    }

    pub fn stages(&self) -> BTreeSet<&'static str> {
        self.words().filter_map(stage).collect()
    }

    /// Whether the file is named as one that several environments are given.
    pub fn is_shared(&self) -> bool {
        self.stem.iter().any(|word| SHARED_FILES.contains(&word.as_str()))
            || self.folders.last().is_some_and(|word| SHARED_FOLDERS.contains(&word.as_str()))
    }

    /// Whether the name has a word that shared files and environments both go by.
    pub fn is_ambiguous(&self) -> bool {
        self.words().any(|word| ["global", "shared"].contains(&word))
    }

    pub fn is_shared_services(&self) -> bool {
        self.words().any(|word| word.starts_with("sharedservice"))
    }

    /// Whether the name says that the file holds only a part of an environment's values.
    pub fn is_part(&self) -> bool {
        self.stem.iter().any(|word| ["defaults", "secret", "secrets"].contains(&word.as_str()))
    }

    /// The words that say which environments a shared file is for, such as `blue` in `blue-secrets`.
    pub fn audience(&self) -> impl Iterator<Item = &str> {
        self.words().filter(|word| !SHARED_FILES.contains(word) && stage(word).is_none())
    }
}

pub(super) fn words(name: &str) -> impl Iterator<Item = String> {
    let mut all = (name.split(|c: char| !c.is_alphanumeric()))
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
        .peekable();
    std::iter::from_fn(move || {
        let word = all.next()?;
        let completes = |next: &String| {
            COMPOUNDS.iter().any(|&(first, second)| word == first && next.starts_with(second))
        };
        let rest = all.next_if(completes).unwrap_or_default();
        Some(word + &rest)
    })
}

pub(super) fn stage(word: &str) -> Option<&'static str> {
    let word = word.trim_end_matches(|c: char| c.is_ascii_digit());
    STAGES.iter().find(|spellings| spellings.contains(&word)).map(|spellings| spellings[0])
}

/// Whether a file is for `terraform init -backend-config`.
pub(super) fn is_for_backend(path: &Path, variables: &BTreeSet<String>) -> bool {
    let is_place = |name: &String| STATE_PLACES.contains(&name.as_str());
    variables.iter().any(is_place)
        && (path.file_name().is_some_and(|name| name.to_string_lossy().contains("backend"))
            || variables
                .iter()
                .all(|name| is_place(name) || STATE_SETTINGS.contains(&name.as_str())))
}

/// Whether a person or a pipeline is to replace this string, or to decrypt it.
pub(super) fn is_placeholder(text: &str) -> bool {
    let letters = String::from_iter(words(text));
    let is_enclosed =
        |open, close| text.split_once(open).is_some_and(|(_, rest)| rest.contains(close));
    // A text of several lines is a document, whose marks are its own.
    !text.contains('\n')
        && (PLACEHOLDER_MARKS.iter().any(|&(open, close)| is_enclosed(open, close))
            || text.starts_with('$')
            || ["todo", "tbd", "fixme"].contains(&letters.as_str())
            || words(text).any(|word| word == "your")
            || text.to_lowercase().contains("x.x")
            || PLACEHOLDER_WORDS.iter().any(|word| letters.contains(word)))
}
