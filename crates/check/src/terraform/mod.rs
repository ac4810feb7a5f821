//! Gathers the Terraform modules among the input, and reads each root module into the model.

mod environments;
mod gaps;
mod run;
mod runs;
mod units;
mod variables;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use poolkeeper_source::{Drafts, FileId, Unread};
use poolkeeper_terraform::{self as terraform, FileRole, ParseError};

use crate::platforms;
use crate::policy::{Config, absolute};
use crate::reading::{Reading, RootModule};
use runs::Runs;
pub(crate) use units::is_unit;
use variables::Given;
pub use variables::Variable;

const BLOCKS: [&str; 7] =
    ["data", "locals", "module", "provider", "resource", "terraform", "variable"];

const NO_POOLS: &str = "its Terraform declares no cluster or node pool";

pub(crate) struct Workspace {
    modules: terraform::Workspace,
    /// Files of values that Terraform loads only when it is told to.
    var_files: BTreeSet<PathBuf>,
    /// The files of Terragrunt's units and stacks.
    units: BTreeSet<PathBuf>,
}

#[derive(Default)]
pub(crate) struct Verdicts {
    /// For each module, unit and file of values, whether anything with it was checked, and why not.
    checked: BTreeMap<PathBuf, Result<(), String>>,
    unused: BTreeMap<PathBuf, &'static str>,
}

impl Verdicts {
    /// A folder passes if anything in it was checked. Otherwise the most specific reason is kept.
    fn record(&mut self, folder: &Path, verdict: Result<(), String>) {
        match self.checked.get(folder) {
            Some(Ok(())) => {}
            Some(Err(_)) if verdict.as_ref().is_err_and(|reason| reason == NO_POOLS) => {}
            _ => drop(self.checked.insert(folder.to_owned(), verdict)),
        }
    }

    pub fn why_empty(&self, folder: &Path) -> Option<String> {
        self.checked.get(folder).map_or(Some(NO_POOLS.to_owned()), |verdict| verdict.clone().err())
    }

    /// Why a file of values was not applied.
    pub fn why_unused(&self, file: &Path) -> Option<String> {
        let why = self
            .unused
            .get(file)
            .unwrap_or(&"it is a variable file, but no root module is in the input");
        (!self.checked.contains_key(file)).then(|| (*why).to_owned())
    }
}

impl Workspace {
    pub fn new(drafts: &Drafts) -> Workspace {
        Workspace {
            modules: terraform::Workspace::with_drafts(drafts.clone())
                .with_stand_ins(platforms::stand_in),
            var_files: BTreeSet::new(),
            units: BTreeSet::new(),
        }
    }

    /// Lets Terraform's file functions read in the Git repository of a path that the user named, or
    /// else under that path.
    pub fn allow_reading(&mut self, path: &Path) {
        let full = absolute(path);
        let repository = full.ancestors().find(|folder| folder.join(".git").exists());
        if let Some(folder) = repository.or(path.is_dir().then_some(path)) {
            self.modules.allow_reading(folder);
        }
    }

    /// Loads the module that `file` is part of, and those that it calls. Gives its folder.
    pub fn add_folder_of(&mut self, file: &Path, reading: &mut Reading) -> PathBuf {
        self.modules.add_folder(file.parent().unwrap_or(file), &mut reading.sources)
    }

    /// Takes a file with some other name as a module of its own, if it is forced or reads as one.
    pub fn add_lone_file(&mut self, file: FileId, is_forced: bool, reading: &mut Reading) -> bool {
        let text = &reading.sources[file].text;
        let declares = |line: &str| line.trim_start().starts_with("resource ");
        let is_declared = text.lines().any(declares);
        // Prose may quote a resource, but does not open with a block.
        let first = text
            .lines()
            .map(str::trim)
            .find(|line| !line.is_empty() && !line.starts_with(['#', '/']));
        let opens_block = first.and_then(|line| line.strip_suffix('{')?.split(' ').next());
        let is_forced =
            is_forced || is_declared && opens_block.is_some_and(|word| BLOCKS.contains(&word));
        (is_forced || is_declared)
            && self.modules.add_lone_file(file, is_forced, &mut reading.sources)
    }

    /// Takes a `.tfvars` file that has no role by its name.
    pub fn add_var_file(&mut self, path: &Path) -> bool {
        let is_one = environments::is_var_file(path);
        self.var_files.extend(is_one.then(|| path.to_owned()));
        is_one
    }

    pub fn add_unit(&mut self, path: &Path) {
        self.units.insert(path.to_owned());
    }

    pub fn evaluate(
        mut self,
        variables: &[Variable],
        config: &Config,
        drafts: &Drafts,
        reading: &mut Reading,
    ) -> Verdicts {
        let units =
            self.modules.add_units(self.units.iter().map(PathBuf::as_path), &mut reading.sources);
        self.account_for_files(&units.files, reading);
        if self.modules.files().next().is_none() && units.units.is_empty() {
            return Verdicts::default();
        }
        let mut given = Given::read(variables, config, drafts, reading);
        let all = Runs::of(&self.modules, &units, &self.var_files, &given, config, drafts, reading);
        let mut verdicts = Verdicts { unused: all.unused, ..Verdicts::default() };
        for (unit, unchecked) in all.unread {
            reading.inventory.unchecked.push(unchecked);
            verdicts.record(&unit, Ok(()));
        }
        for unit in units.units.iter().filter(|unit| unit.is_skipped) {
            verdicts
                .record(&unit.path, Err("Terragrunt is configured to skip its unit".to_owned()));
        }
        let mut errors = BTreeMap::<_, Vec<_>>::new();
        self.modules
            .errors()
            .for_each(|(folder, error)| errors.entry(folder).or_default().push(error.clone()));
        let mut undeclared = BTreeSet::from_iter(
            variables.iter().filter_map(Variable::name).filter(|_| errors.is_empty()),
        );
        let mut blind_spots = HashSet::new();

        for run in all.runs {
            let (configuration, inputs) = (run.configuration.clone(), given.around(&run.inputs));
            undeclared.retain(|name| !configuration.declares_variable(name));
            let mut module = run.read(&self.modules.root(&configuration, &inputs), reading);
            if all.partly_checked.contains(&absolute(configuration.folder())) {
                let paths = module.files.iter().map(|&file| absolute(&reading.sources[file].path));
                reading.shared_with_unchecked.extend(paths);
            }
            let folders = Vec::from_iter(
                module.modules.iter().cloned().chain([configuration.folder().to_owned()]),
            );
            // A file that several roots share is reported with the first.
            let own =
                Vec::from_iter(folders.iter().filter_map(|folder| errors.remove(folder.as_path())));
            for error in own.into_iter().flatten().chain(given.errors.drain(..)) {
                self.report(error, &mut module, reading);
            }
            let verdict = match (module.is_empty(), module.blind_spots.first()) {
                (false, _) => Ok(()),
                (true, None) => Err(NO_POOLS.to_owned()),
                (true, Some(first)) => Err(format!("{NO_POOLS}, and {first}")),
            };
            let values = module.environment.iter().flat_map(|environment| &environment.files);
            let values = values.map(|&file| &reading.sources[file].path).chain(&all.chosen);
            folders.iter().chain(values).for_each(|path| verdicts.record(path, verdict.clone()));
            let new_spots =
                module.blind_spots.iter().filter(|&spot| blind_spots.insert(spot.clone()));
            reading.blind_spots.extend(new_spots.cloned());
            reading.roots.push(module);
        }
        for name in undeclared {
            reading.failed.push(Unread::new(
                format!("--var {name}"),
                "no root module declares this variable",
            ));
        }
        reading.modules = self.modules;
        verdicts
    }

    /// Only a file that Terraform refuses too is a finding.
    fn report(&self, error: ParseError, module: &mut RootModule, reading: &mut Reading) {
        match error {
            ParseError::Invalid(error) => {
                // Which of a broken file's values are sensitive cannot be told.
                let file = &reading.sources[error.span.file];
                let mentions = |file| {
                    ["sensitive", "ephemeral"]
                        .iter()
                        .any(|word| reading.sources[file].text.contains(word))
                };
                let holds_values =
                    FileRole::of(&file.path).is_none_or(|role| role != FileRole::Configuration);
                if mentions(file.id)
                    || holds_values && self.modules.files().any(|(other, _)| mentions(other))
                {
                    reading.secrets.hide_value_on_line(file, error.span.start);
                }
                module.inventory.terraform_errors.push(error);
            }
            ParseError::Unsupported(error) => {
                let place = reading.place(error.span);
                let reason = format!("it may be valid, but {error}, so the file was not checked");
                reading.failed.push(Unread::new(place, reason));
            }
        }
    }

    fn account_for_files(&mut self, of_units: &[FileId], reading: &mut Reading) {
        reading.terraform_files.extend(of_units);
        reading.read.extend(of_units.iter().map(|&file| reading.sources[file].path.clone()));
        reading.terraform_files.extend(self.modules.files().map(|(file, _)| file));
        reading.failed.append(&mut self.modules.failed);
        let files = self.modules.files().map(|(file, _)| &reading.sources[file]);
        let wide = files.filter(|file| file.encoding.is_utf16());
        reading.blind_spots.extend(wide.filter(|file| file.path != Path::new("-")).map(|file| {
            format!(
                "{}: it is UTF-16, which Terraform rejects; save it as UTF-8",
                file.path.display()
            )
        }));
        let shadowed = self.modules.shadowed.drain(..);
        reading.skipped.extend(
            shadowed.map(|path| Unread::new(path, "a .tofu file of the same name replaces it")),
        );
        reading
            .read
            .extend(self.modules.files().map(|(file, _)| reading.sources[file].path.clone()));
    }
}
