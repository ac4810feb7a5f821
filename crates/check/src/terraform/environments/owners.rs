//! Which root modules a file of values is for, going by its place, its name and its variables.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use poolkeeper_terraform::Configuration;

use super::file::File;
use super::names::Label;
use crate::nearness::FolderIndex;
use crate::policy::absolute;

/// How many of the last names in a file's path may name its root module.
const NAMING: usize = 3;

pub(super) struct Roots<'a> {
    pub all: Vec<(PathBuf, &'a Configuration)>,
    by_folder: BTreeMap<PathBuf, usize>,
    by_name: HashMap<String, Vec<usize>>,
}

impl<'a> Roots<'a> {
    pub fn new(roots: &[&'a Configuration]) -> Roots<'a> {
        let all = Vec::from_iter(roots.iter().map(|&root| (absolute(root.folder()), root)));
        let mut by_name = HashMap::<_, Vec<_>>::new();
        for (index, (folder, _)) in all.iter().enumerate() {
            by_name.entry(first_name(folder)).or_default().push(index);
        }
        let by_folder = all.iter().map(|(folder, _)| folder.clone()).zip(0..).collect();
        Roots { all, by_folder, by_name }
    }

    pub fn at(&self, folder: &Path) -> Option<usize> {
        self.by_folder.get(folder).copied()
    }

    /// The root module that an absolute path lies in.
    pub fn around(&self, path: &Path) -> Option<usize> {
        path.ancestors().find_map(|folder| self.at(folder))
    }

    /// The root modules that declare any of a file's variables, each with whether the file fits it. It
    /// fits those that declare the most, or some that no other does, if together that is half.
    pub fn owners(&self, file: &File) -> Vec<(usize, bool)> {
        let mut candidates = Vec::from_iter(
            self.candidates(file).into_iter().map(|root| (root, self.declared(root, file))),
        );
        candidates.sort_by_key(|(_, declared)| std::cmp::Reverse(declared.len()));
        let (mut covered, mut owners) = (BTreeSet::<&str>::new(), Vec::new());
        for equals in candidates.chunk_by(|a, b| a.1.len() == b.1.len()) {
            owners.extend(
                equals.iter().map(|(root, declared)| (*root, !declared.is_subset(&covered))),
            );
            covered.extend(equals.iter().flat_map(|(_, declared)| declared));
        }
        let is_for_these = covered.len() * 2 >= file.variables.len();
        owners.into_iter().map(|(root, fits)| (root, fits && is_for_these)).collect()
    }

    fn declared<'f>(&self, root: usize, file: &'f File) -> BTreeSet<&'f str> {
        let names = file.variables.iter().map(String::as_str);
        names.filter(|name| self.all[root].1.declares_variable(name)).collect()
    }

    /// The module that the file lies in, or those that its path names, or else the nearest.
    fn candidates(&self, file: &File) -> Vec<usize> {
        let count = |root: usize| self.declared(root, file).len();
        let declares_half = |&root: &usize| count(root) * 2 >= file.variables.len();
        let around = self.around(&file.absolute);
        if let Some(root) = around.filter(|&root| count(root) == file.variables.len()) {
            return vec![root];
        }
        let names = file.absolute.ancestors().take(NAMING).map(first_name);
        let named = names.flat_map(|name| self.by_name.get(&name)).flatten().copied();
        let is_own_name = |&root: &usize| {
            let folder = &self.all[root].0;
            !file.absolute.starts_with(folder)
                && !Label::of(&folder.with_extension("tfvars"), folder.parent().unwrap_or(folder))
                    .is_shared()
        };
        let named = Vec::from_iter(named.filter(is_own_name).filter(declares_half));
        if !named.is_empty() {
            let folders = named.iter().map(|&root| self.all[root].0.as_path());
            return FolderIndex::new(folders)
                .nearest(&file.absolute)
                .indexes
                .iter()
                .map(|&at| named[at])
                .collect();
        }
        if let Some(root) = around.filter(declares_half) {
            return vec![root];
        }
        let may_take = |&root: &usize| {
            let folder = &self.all[root].0;
            // A module that is named for one stage does not take the file of another.
            let [theirs, own] =
                [Label::of(folder, &file.absolute), Label::of(&file.absolute, folder)]
                    .map(|label| label.stages());
            (file.values.is_none() || count(root) > 0)
                && (theirs.is_empty() || own.is_empty() || !theirs.is_disjoint(&own))
        };
        let below = |folder: &Path| {
            let from = self.by_folder.range(folder.to_owned()..);
            Vec::from_iter(
                from.take_while(|(other, _)| other.starts_with(folder))
                    .map(|(_, &root)| root)
                    .filter(may_take),
            )
        };
        file.absolute.ancestors().map(below).find(|roots| !roots.is_empty()).unwrap_or_default()
    }
}

/// A file's or a folder's name, up to its first dot.
fn first_name(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.split('.').next().unwrap_or_default().replace('_', "-")
}
