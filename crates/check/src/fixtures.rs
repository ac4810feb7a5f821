//! Tells the inputs of a repository's own tests from its environments, one of which may be `test`.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

/// A folder of one of these names holds nothing that is deployed.
const FIXTURES: &[&str] = &[
    "__fixtures__",
    "__tests__",
    "fixtures",
    "test-data",
    "test-fixtures",
    "test_data",
    "test_fixtures",
    "testdata",
    "testfixtures",
];
/// A folder of one of these names holds tests or an environment.
const TESTS: &[&str] = &["e2e", "test", "tests"];
/// The endings of the names of files and folders that only tests have.
const TEST_CODE: &[&str] =
    &[".bats", ".tftest.hcl", ".tofutest.hcl", "_spec.rb", "_test.go", "_test.py", "conftest.py"];
const ENVIRONMENTS: &[&str] = &[
    "dev",
    "development",
    "live",
    "prd",
    "prod",
    "production",
    "qa",
    "stage",
    "staging",
    "stg",
    "uat",
];
/// How many levels of a folder are searched for what it is.
const DEPTH: usize = 3;

/// The folders of fixtures below one path that the user named.
pub(crate) struct Fixtures<'p> {
    /// `None` if the user asked for tests, by naming them.
    named: Option<&'p Path>,
    verdicts: HashMap<PathBuf, bool>,
}

impl<'p> Fixtures<'p> {
    pub fn below(named: &'p Path) -> Fixtures<'p> {
        // The start of an absolute path says where the repository is, and not what is in it.
        let parts = named.iter().rev().take(if named.is_absolute() { 1 } else { usize::MAX });
        let mut names = parts.filter_map(|part| part.to_str());
        let names_tests = names.any(|name| FIXTURES.contains(&name) || TESTS.contains(&name));
        Fixtures { named: (!names_tests).then_some(named), verdicts: HashMap::new() }
    }

    /// The outermost folder of fixtures that a file is in.
    pub fn around<'f>(&mut self, file: &'f Path) -> Option<&'f Path> {
        let named = self.named?;
        let named = named.strip_prefix(".").unwrap_or(named);
        let depth = file.strip_prefix(".").unwrap_or(file).strip_prefix(named).ok()?.iter().count();
        let folders = file.ancestors().take(depth).skip(1);
        folders.filter(|folder| self.holds_fixtures(folder)).last()
    }

    fn holds_fixtures(&mut self, folder: &Path) -> bool {
        let name = name_of(folder);
        FIXTURES.contains(&name)
            || TESTS.contains(&name)
                && *self.verdicts.entry(folder.to_owned()).or_insert_with(|| holds_tests(folder))
    }
}

/// A folder that keeps a state of its own is an environment, whatever else it holds.
fn holds_tests(folder: &Path) -> bool {
    let is_test_code = |path: &Path| {
        let name = name_of(path);
        FIXTURES.contains(&name)
            || TEST_CODE.iter().any(|ending| name.ends_with(ending))
            || name.starts_with("test_") && name.ends_with(".py")
    };
    let is_environment = |path: &Path| ENVIRONMENTS.contains(&name_of(path));
    let has_environment_beside = has(folder.parent().unwrap_or(folder), 1, &is_environment);
    let is_tests = match has_environment_beside {
        // An environment may have tests of its own, in a folder inside it.
        true => !has(folder, 1, &is_terraform) && has(folder, 1, &is_test_code),
        false => name_of(folder) == "tests" || has(folder, DEPTH, &is_test_code),
    };
    is_tests && !has(folder, DEPTH - 1, &keeps_state)
}

fn is_terraform(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "tf" || extension == "tofu")
}

fn keeps_state(path: &Path) -> bool {
    let opens_backend = |line: &str| {
        ["backend \"", "cloud {"].iter().any(|start| line.trim_start().starts_with(start))
    };
    let text = || fs::read(path).map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    name_of(path) == "terragrunt.hcl"
        || is_terraform(path)
            && path.is_file()
            && text().is_ok_and(|text| text.lines().any(opens_backend))
}

fn has(folder: &Path, depth: usize, is_wanted: &dyn Fn(&Path) -> bool) -> bool {
    let entries = fs::read_dir(Path::new(".").join(folder)).into_iter().flatten().flatten();
    entries.into_iter().any(|entry| {
        let descends = depth > 1
            && entry.file_type().is_ok_and(|kind| kind.is_dir())
            && !entry.file_name().as_encoded_bytes().starts_with(b".");
        is_wanted(&entry.path()) || descends && has(&entry.path(), depth - 1, is_wanted)
    })
}

fn name_of(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}
