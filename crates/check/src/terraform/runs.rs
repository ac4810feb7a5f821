//! Which root modules are checked, and with what values.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use poolkeeper_model::Unchecked;
use poolkeeper_source::Drafts;
use poolkeeper_terraform::terragrunt::{Unit, Units};
use poolkeeper_terraform::{Configuration, Workspace};

use super::environments::{Environments, is_var_file};
use super::run::Run;
use super::units::{self, Modules};
use super::variables::Given;
use crate::policy::{Config, absolute};
use crate::reading::Reading;

#[derive(Default)]
pub(super) struct Runs {
    /// The runs in the order of their folders.
    pub runs: Vec<Run>,
    /// The units whose pools cannot be read, by their files.
    pub unread: Vec<(PathBuf, Unchecked)>,
    /// The files of values in the input that the user gives to every run.
    pub chosen: Vec<PathBuf>,
    /// The absolute folders of the root modules that have an environment which was turned off.
    pub partly_checked: BTreeSet<PathBuf>,
    /// Why each other file of values is no part of a run.
    pub unused: BTreeMap<PathBuf, &'static str>,
}

impl Runs {
    pub fn of(
        workspace: &Workspace,
        units: &Units,
        var_files: &BTreeSet<PathBuf>,
        given: &Given,
        config: &Config,
        drafts: &Drafts,
        reading: &mut Reading,
    ) -> Runs {
        let applied =
            units.units.iter().filter(|unit| !unit.is_skipped).flat_map(|unit| &unit.configuration);
        // A unit's folder holds only what Terragrunt adds to the unit's module.
        let unit_folders =
            BTreeSet::from_iter(units.units.iter().map(|unit| unit.folder.as_path()));
        let (of_values, roots): (Vec<_>, Vec<_>) = (workspace.configurations(applied).into_iter())
            .filter(|root| !unit_folders.contains(root.folder()))
            .partition(|root| root.only_var_files().is_some());

        let mut all = Runs::default();
        let unit_runs = all.of_units(&units.units, &roots);
        let folders = unit_runs
            .iter()
            .flat_map(|run| [run.configuration.folder(), run.configuration.module_folder()]);
        let taken = BTreeSet::from_iter(folders.map(absolute));
        // A unit that names no file of values may be given those that lie in its folder.
        let (open, closed): (Vec<_>, Vec<_>) = unit_runs.into_iter().partition(|run| {
            let mut files = run.environment.iter().flat_map(|own| &own.files);
            unit_folders.contains(run.configuration.folder())
                && !files.any(|&file| is_var_file(&reading.sources[file].path))
        });
        let closed_folders =
            BTreeSet::from_iter(closed.iter().map(|run| run.configuration.folder().to_owned()));
        let is_in_unit = |path: &Path| {
            path.ancestors()
                .any(|folder| closed_folders.contains(folder) && unit_folders.contains(folder))
        };
        all.runs = closed;

        let owners =
            Vec::from_iter(roots.iter().copied().chain(open.iter().map(|run| &run.configuration)));
        let mut environments = Environments::new(&owners);
        let real = |path: &Path| path.canonicalize().ok();
        let chosen = BTreeSet::from_iter(
            given.chosen.iter().chain(&config.var_files).filter_map(|path| real(path)),
        );
        let is_chosen = |path: &Path| {
            !chosen.is_empty() && real(path).is_some_and(|path| chosen.contains(&path))
        };
        let of_units =
            BTreeSet::from_iter(units.files.iter().map(|&file| reading.sources[file].path.clone()));
        for file in of_values.iter().flat_map(|folder| folder.only_var_files()).flatten() {
            if !of_units.contains(&reading.sources[file].path) {
                environments.add_loaded(file, reading);
            }
        }
        for path in var_files {
            if is_chosen(path) {
                all.chosen.push(path.clone());
            } else if is_in_unit(path) || of_units.contains(path) {
                all.unused.insert(path.clone(), "no Terragrunt unit is known to use it");
            } else {
                environments.add(path, drafts, reading);
            }
        }
        let mut found = environments.runs(&given.chosen, &taken, config, drafts, reading);
        all.unused.append(&mut environments.unused);
        all.partly_checked = environments.partly_checked;
        for (unit, runs) in open.into_iter().zip(found.split_off(roots.len())) {
            let has_environments = !runs.is_empty();
            all.runs.extend(runs.into_iter().map(|run| run.in_unit(&unit)));
            all.runs.extend((!has_environments).then_some(unit));
        }
        let skipped = skipped_by_module(&units.units);
        for (root, runs) in roots.into_iter().zip(found) {
            if runs.is_empty() && !taken.contains(&absolute(root.module_folder())) {
                // The module's defaults do not count for what its skipped units would set.
                let mut run = Run::plain(root);
                skipped
                    .get(root.folder())
                    .into_iter()
                    .flatten()
                    .for_each(|unit| run.inputs.extend(&unit.inputs.to_unapplied()));
                all.runs.push(run);
            }
            all.runs.extend(runs);
        }
        // A folder that is not checked by itself still has its syntax errors reported.
        let broken = BTreeSet::from_iter(workspace.errors().map(|(folder, _)| folder));
        all.runs.extend(
            of_values.into_iter().filter(|folder| broken.contains(folder.folder())).map(Run::plain),
        );
        all.runs.sort_by(|a, b| a.configuration.folder().cmp(b.configuration.folder()));
        all
    }

    fn of_units(&mut self, units: &[Unit], roots: &[&Configuration]) -> Vec<Run> {
        let (modules, mut all) = (Modules::new(roots), Vec::new());
        for unit in units {
            let runs = units::runs(unit, &modules);
            let unread = units::unread(unit).filter(|_| runs.is_empty());
            self.unread.extend(unread.map(|unchecked| (unit.path.clone(), unchecked)));
            all.extend(runs);
        }
        all
    }
}

fn skipped_by_module(units: &[Unit]) -> BTreeMap<&Path, Vec<&Unit>> {
    let mut skipped = BTreeMap::<_, Vec<_>>::new();
    for unit in units.iter().filter(|unit| unit.is_skipped) {
        unit.configuration
            .iter()
            .for_each(|own| skipped.entry(own.module_folder()).or_default().push(unit));
    }
    skipped
}
