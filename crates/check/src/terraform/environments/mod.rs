//! The environments of root modules: those that `poolkeeper.toml` lists, or else those that their
//! files of values make up.

mod choice;
mod examples;
mod file;
mod layers;
mod names;
mod owners;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use poolkeeper_source::printable::slashed;
use poolkeeper_source::{Drafts, FileId, Unread};
use poolkeeper_terraform::{Configuration, Inputs, ParseError, VarFile};

use super::run::{Run, Unapplied};
use crate::policy::{CONFIG_NAME, Config, ListedEnvironment, absolute};
use crate::reading::{Environment, Reading};
use choice::Choice;
use examples::Examples;
use file::File;
pub(super) use file::is_var_file;
use layers::Layers;
use names::Label;
use owners::Roots;

pub(super) struct Environments<'a> {
    roots: Roots<'a>,
    /// The files by their absolute paths.
    files: BTreeMap<PathBuf, File>,
    runs: Vec<Vec<Run>>,
    /// Why each file that is no part of an environment is not.
    pub unused: BTreeMap<PathBuf, &'static str>,
    /// The absolute folders of the root modules that have an environment which was turned off.
    pub partly_checked: BTreeSet<PathBuf>,
}

impl<'a> Environments<'a> {
    pub fn new(roots: &[&'a Configuration]) -> Environments<'a> {
        let runs = roots.iter().map(|_| Vec::new()).collect();
        Environments {
            roots: Roots::new(roots),
            files: BTreeMap::new(),
            runs,
            unused: BTreeMap::new(),
            partly_checked: BTreeSet::new(),
        }
    }

    /// Takes a file that was loaded with a folder which holds nothing but values.
    pub fn add_loaded(&mut self, id: FileId, reading: &Reading) {
        let file = File::of(&reading.sources[id]);
        self.files.insert(file.absolute.clone(), file);
    }

    pub fn add(&mut self, path: &Path, drafts: &Drafts, reading: &mut Reading) {
        if !self.files.contains_key(&absolute(path)) {
            self.files.extend(
                File::read(path, drafts, reading).map(|file| (file.absolute.clone(), file)),
            );
        }
    }

    /// `chosen` are the files of `--var-file`, and `taken` the folders of modules that units apply.
    /// Gives the runs of each root module, which are none if it has no environments.
    pub fn runs(
        &mut self,
        chosen: &[PathBuf],
        taken: &BTreeSet<PathBuf>,
        config: &Config,
        drafts: &Drafts,
        reading: &mut Reading,
    ) -> Vec<Vec<Run>> {
        // Once the user has chosen a file for a root module, the module's others are for other runs.
        let owner = |path: &Path| self.roots.around(&absolute(path));
        let by_option = BTreeSet::from_iter(chosen.iter().map(|path| owner(path)));
        let by_config = BTreeSet::from_iter(config.var_files.iter().map(|path| owner(path)));
        let is_open =
            |closed: &BTreeSet<_>, root| !closed.contains(&None) && !closed.contains(&Some(root));
        let found = Vec::from_iter(self.files.keys().cloned());
        for listed in &config.environments {
            self.add_listed(listed, &|root| is_open(&by_option, root), drafts, reading);
        }
        let choice = Choice::new(chosen, config);
        let is_turned_off = |root: usize| {
            self.runs[root].is_empty() && !(is_open(&by_option, root) && is_open(&by_config, root))
        };
        let is_any_listed_off = !chosen.is_empty()
            && config.environments.iter().any(|listed| choice.leaves_out(&listed.var_files));
        if is_any_listed_off || choice.has_unseen_sibling(|path| self.files.contains_key(path)) {
            let roots = (0..self.runs.len()).filter(|&root| is_turned_off(root));
            self.partly_checked.extend(roots.map(|root| self.roots.all[root].0.clone()));
        }
        let examples = Examples::among(found.iter().map(PathBuf::as_path));
        let mut owned = BTreeMap::<_, Vec<_>>::new();
        for file in found.iter().map(|path| &self.files[path]) {
            let mut why = "its variables do not match any root module";
            for (root, fits) in self.roots.owners(file) {
                let folder = &self.roots.all[root].0;
                why = if taken.contains(folder) && !file.absolute.starts_with(folder) {
                    "its root module takes its values from Terragrunt"
                } else if examples.contains(&file.absolute, folder) {
                    "it is an example"
                } else if names::is_for_backend(&file.path, &file.variables) {
                    "it configures a backend"
                } else if file.values.is_some()
                    && file.variables.is_empty()
                    && Label::of(&file.absolute, folder).stage_name.is_none()
                {
                    "it sets no variable"
                } else if is_turned_off(root) || !self.runs[root].is_empty() {
                    if is_turned_off(root) && !choice.contains(&file.absolute) {
                        self.partly_checked.insert(folder.clone());
                    }
                    "other variable files were chosen for its root module"
                } else {
                    owned
                        .entry(root)
                        .or_default()
                        .push((file, fits || file.variables.is_empty() && file.values.is_some()));
                    "poolkeeper cannot tell which environments it belongs to"
                };
            }
            self.unused.insert(file.path.clone(), why);
        }
        if !self.partly_checked.is_empty() {
            reading.shared_with_unchecked.extend(choice.shared(config));
        }
        for (root, files) in owned {
            let (folder, configuration) = &self.roots.all[root];
            self.runs[root] = discovered(&files, folder, configuration);
        }
        let runs = self.runs.iter().flatten();
        let applied =
            BTreeSet::from_iter(runs.flat_map(|run| &run.environment).flat_map(|each| &each.files));
        for file in self.files.values() {
            match applied.contains(&file.id()) {
                true => drop(reading.read.insert(file.path.clone())),
                // Which of the file's values are sensitive is never worked out.
                false => reading.secrets.withhold(file.id()),
            }
        }
        std::mem::take(&mut self.runs)
    }

    fn add_listed(
        &mut self,
        listed: &ListedEnvironment,
        is_open: &dyn Fn(usize) -> bool,
        drafts: &Drafts,
        reading: &mut Reading,
    ) {
        let named = listed.root.as_ref().map(|root| self.roots.at(&absolute(root)));
        // The user has named only another part of the repository.
        if named.is_some_and(|root| !root.is_some_and(is_open)) {
            return;
        }
        listed.var_files.iter().for_each(|path| self.add(path, drafts, reading));
        let files = Vec::from_iter(
            listed.var_files.iter().filter_map(|path| self.files.get(&absolute(path))),
        );
        let owners = files.last().into_iter().flat_map(|file| self.roots.owners(file));
        let roots = named.flatten().map_or_else(
            || Vec::from_iter(owners.filter(|owner| owner.1).map(|owner| owner.0)),
            |root| vec![root],
        );
        for file in files.iter().filter(|file| file.values.is_none()) {
            let reason = VarFile::parse(&reading.sources[file.id()]).err().map(|error| {
                let (ParseError::Invalid(error) | ParseError::Unsupported(error)) = error;
                Unread::new(reading.place(error.span), format!("it cannot be parsed: {error}"))
            });
            reading.failed.extend(reason);
        }
        for root in roots.into_iter().filter(|&root| is_open(root)) {
            let layers = Layers { own: files.clone(), ..Layers::default() };
            let mut run = environment(listed.name.clone(), &layers, self.roots.all[root].1);
            if files.len() < listed.var_files.len() {
                run.inputs.add_unreadable_file();
            }
            self.runs[root].push(run);
        }
    }
}

/// Each file comes with whether it fits the module.
fn discovered(files: &[(&File, bool)], folder: &Path, root: &Configuration) -> Vec<Run> {
    // A shared file has variables for other modules too.
    let fits =
        |(file, fits): &&(&File, bool)| *fits || Label::of(&file.absolute, folder).is_shared();
    let fitting = Vec::from_iter(files.iter().filter(fits).map(|&(file, _)| file));
    let named = |layers: &Layers| environment(slashed(&layers.own[0].path), layers, root);
    let mut runs = Vec::from_iter(layers::of(&fitting, folder, root).iter().map(named));
    let has_environments = !runs.is_empty();
    runs.extend(without_files(&fitting, root).filter(|_| has_environments));
    let doubtful = files
        .iter()
        .filter(|each| !has_environments || !fits(each) && each.0.absolute.starts_with(folder));
    let doubtful = Vec::from_iter(doubtful.map(|&(file, _)| file));
    if let Some(first) = doubtful.first() {
        let mut run = Run::plain(root);
        doubtful.iter().for_each(|file| file.distrust(&mut run.inputs));
        let (path, what) = (slashed(&first.path), "this variable file was not applied");
        let cure = format!(
            "Run again with `--var-file {path}`, or list the environments in {CONFIG_NAME}."
        );
        runs.push(Run { if_unapplied: Some(Unapplied { what, cure }), ..run });
    }
    runs
}

/// A module whose own values every environment overrides must be applied without them too. What only
/// their files set is unknown there.
fn without_files(files: &[&File], root: &Configuration) -> Option<Run> {
    let is_overridden = |name: &str| files.iter().all(|file| file.variables.contains(name));
    let (_, name) = root.own_values().find(|(variable, _)| is_overridden(variable))?;
    let mut run = environment(slashed(&root.folder().join(name)), &Layers::default(), root);
    let own = BTreeSet::from_iter(root.own_values().map(|(variable, _)| variable));
    for file in files {
        let others = file.variables.iter().filter(|variable| !own.contains(variable.as_str()));
        others.for_each(|variable| run.inputs.add_unapplied(Some(variable), file.start));
    }
    Some(Run { if_unapplied: None, ..run })
}

fn environment(name: String, layers: &Layers, root: &Configuration) -> Run {
    let mut inputs = Inputs::default();
    layers.skipped.iter().for_each(|file| file.distrust(&mut inputs));
    layers.shared.iter().for_each(|file| file.apply(&mut inputs));
    layers.maybe_before.iter().for_each(|file| file.distrust(&mut inputs));
    layers.own.iter().for_each(|file| file.apply(&mut inputs));
    layers.maybe_after.iter().for_each(|file| file.distrust(&mut inputs));
    let files = layers.shared.iter().chain(&layers.own).map(|file| file.id()).collect();
    let module = root.module_folder().to_owned();
    Run {
        configuration: root.clone(),
        inputs,
        environment: Some(Environment { name, module, files, unit: None }),
        if_unapplied: Some(Unapplied {
            what: "this variable file may be one of several that are used together",
            cure: format!("List each environment with its variable files in {CONFIG_NAME}."),
        }),
    }
}
