//! Which files of values are examples or belong to tests, and so are no environments.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::names::{stage, words};

const EXAMPLES: [&str; 10] = [
    "dist",
    "example",
    "examples",
    "sample",
    "samples",
    "skeleton",
    "template",
    "templates",
    "tmpl",
    "tpl",
];
const TEST_FOLDERS: [&str; 3] = ["fixtures", "testdata", "tests"];

/// The paths of the files of values, each with `*` in place of a name that has a stage in it.
pub(super) struct Examples(HashSet<PathBuf>);

impl Examples {
    /// All paths are absolute.
    pub fn among<'a>(files: impl Iterator<Item = &'a Path>) -> Examples {
        let is_stage = |name: &str| {
            !names_example(name)
                && words(name).any(|word| stage(&word).is_some_and(|stage| stage != "test"))
        };
        let patterns = files.flat_map(|file| {
            let stages =
                file.iter().enumerate().filter(|(_, name)| is_stage(&name.to_string_lossy()));
            stages.map(|(at, _)| masked(file, at))
        });
        Examples(patterns.collect())
    }

    /// Only the names below the folder that the file shares with the root module count.
    pub fn contains(&self, file: &Path, root: &Path) -> bool {
        let shared = file.iter().zip(root).take_while(|(a, b)| a == b).count();
        let last = file.iter().count() - 1;
        file.iter().enumerate().skip(shared).any(|(at, name)| {
            let name = name.to_string_lossy();
            let is_for_tests =
                at < last && words(&name).any(|word| TEST_FOLDERS.contains(&word.as_str()));
            (is_for_tests || names_example(&name))
                && !(may_name_environment(&name) && self.0.contains(&masked(file, at)))
        })
    }
}

pub(super) fn names_example(name: &str) -> bool {
    words(name).any(|word| EXAMPLES.contains(&word.as_str()))
}

/// In `template-service-prod` the first word is a part of a service's name. In `template-prod` and
/// `service-prod.template` it says what the file is.
fn may_name_environment(name: &str) -> bool {
    let (first, rest) = name.split_once('.').unwrap_or((name, ""));
    let all = Vec::from_iter(words(first));
    let is_in_name = |(at, word): (usize, &String)| {
        !names_example(word)
            || !word.starts_with("example")
                && all.get(at + 1).is_some_and(|next| stage(next).is_none())
    };
    all.iter().any(|word| stage(word).is_some())
        && all.iter().enumerate().all(is_in_name)
        && !names_example(rest)
}

fn masked(file: &Path, at: usize) -> PathBuf {
    let names = file.iter().enumerate();
    names.map(|(index, name)| if index == at { OsStr::new("*") } else { name }).collect()
}
