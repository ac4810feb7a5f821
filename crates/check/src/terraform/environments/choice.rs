//! The files of values that the user chose, and which of them other environments use too.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use poolkeeper_terraform::FileRole;

use super::examples::names_example;
use super::file::is_var_file;
use super::names::Label;
use crate::policy::{Config, absolute};

/// All paths are absolute.
pub(super) struct Choice {
    all: BTreeSet<PathBuf>,
    /// The files of `--var-file`, or else those of `var-files`.
    strongest: BTreeSet<PathBuf>,
}

impl Choice {
    pub fn new(options: &[PathBuf], config: &Config) -> Choice {
        let strongest = if options.is_empty() { &config.var_files[..] } else { options };
        Choice {
            all: options.iter().chain(&config.var_files).map(|path| absolute(path)).collect(),
            strongest: strongest.iter().map(|path| absolute(path)).collect(),
        }
    }

    pub fn contains(&self, path: &Path) -> bool {
        self.all.contains(path)
    }

    /// Whether a listed environment has a file that was not chosen.
    pub fn leaves_out(&self, files: &[PathBuf]) -> bool {
        files.iter().any(|path| !self.contains(&absolute(path)))
    }

    /// Whether a file that is not in the input stands beside a chosen one, as `dev.tfvars` does beside
    /// `prod.tfvars`, and `dev/a.tfvars` beside `prod/a.tfvars`.
    pub fn has_unseen_sibling(&self, is_seen: impl Fn(&Path) -> bool) -> bool {
        let children = |folder: Option<&Path>| {
            let entries = folder.and_then(|folder| folder.read_dir().ok());
            entries.into_iter().flatten().flatten().map(|entry| entry.path())
        };
        let is_other = |path: PathBuf| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            is_var_file(&path)
                && !self.contains(&path)
                && !is_seen(&path)
                && !names_example(&name)
                && !name.contains("backend")
                && path.is_file()
        };
        self.strongest.iter().any(|chosen| {
            let beside = children(chosen.parent()).filter(|path| FileRole::of(path).is_none());
            let name = chosen.file_name().unwrap_or_default();
            // The folders beside a module's own are other modules.
            let is_in_module = children(chosen.parent())
                .any(|path| FileRole::of(&path) == Some(FileRole::Configuration));
            let above = chosen.ancestors().nth(2).filter(|_| !is_in_module);
            beside.chain(children(above).map(|folder| folder.join(name))).any(is_other)
        })
    }

    /// All the files but the environment's own. That is the only one which is not named as shared,
    /// unless another listed environment has it too.
    pub fn shared(&self, config: &Config) -> impl Iterator<Item = PathBuf> {
        let is_plain =
            |path: &&PathBuf| !Label::of(path, path.ancestors().nth(2).unwrap_or(path)).is_shared();
        let others = config.environments.iter().filter(|listed| self.leaves_out(&listed.var_files));
        let listed =
            BTreeSet::from_iter(others.flat_map(|each| &each.var_files).map(|path| absolute(path)));
        let plain = self.strongest.iter().filter(is_plain).filter(|&path| !listed.contains(path));
        let plain = Vec::from_iter(plain);
        self.all.iter().filter(move |&path| plain != [path]).cloned()
    }
}
