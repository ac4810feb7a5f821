//! Loads Terraform modules from disk, and evaluates each root.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use poolkeeper_source::{Input, ReadError, SourceFile, Span, Unread};
use poolkeeper_terraform::{FileRole, Module, Modules, ParseError, evaluate, folder_key};

use crate::{Reading, gke};

/// A link that leads back to its own folder would otherwise give modules without end.
const MAX_MODULES: usize = 10_000;

#[derive(Default)]
pub(crate) struct Workspace {
    modules: Modules,
}

/// For each module, whether anything in it or around it was checked, and why not.
#[derive(Default)]
pub(crate) struct Verdicts(BTreeMap<PathBuf, Result<(), String>>);

const NO_GKE: &str = "its Terraform declares no GKE cluster or node pool";

impl Verdicts {
    /// One thing that was checked is enough; failing that, the latest reason stands.
    fn record(&mut self, folder: PathBuf, verdict: Result<(), String>) {
        if !matches!(self.0.get(&folder), Some(Ok(()))) {
            self.0.insert(folder, verdict);
        }
    }

    pub fn why_empty(&self, folder: &Path) -> Option<String> {
        self.0.get(folder).map_or(Some(NO_GKE.to_owned()), |verdict| verdict.clone().err())
    }
}

impl Workspace {
    /// Loads the module that `file` is part of, and those that it calls. Gives its folder.
    pub fn add_folder_of(&mut self, file: &Path, reading: &mut Reading) -> PathBuf {
        let own = folder_key(file.parent().unwrap_or(file));
        let mut pending = vec![own.clone()];
        while let Some(folder) = pending.pop() {
            if self.modules.len() < MAX_MODULES
                && !self.modules.contains_key(&folder)
                && let Some(module) = load_module(&folder, reading)
            {
                pending.extend(module.called_folders(&folder));
                self.modules.insert(folder, module);
            }
        }
        own
    }

    /// Takes a file with some other name as a module of its own, if it is forced or reads as one.
    pub fn add_lone_file(&mut self, file: &SourceFile, is_forced: bool) -> bool {
        if !is_forced && !file.text.lines().any(|line| line.trim_start().starts_with("resource ")) {
            return false;
        }
        let module = Module::parse([(FileRole::Configuration, file)]);
        let is_taken = is_forced || module.errors.is_empty();
        if is_taken {
            self.modules.insert(file.path.clone(), module);
        }
        is_taken
    }

    /// A module that another calls is judged with that caller's values, not its own defaults.
    pub fn evaluate(&self, reading: &mut Reading) -> Verdicts {
        let calls = self.modules.iter().flat_map(|(folder, module)| module.called_folders(folder));
        let called: BTreeSet<PathBuf> = calls.collect();
        let mut verdicts = Verdicts::default();
        for root in self.modules.keys().filter(|&folder| !called.contains(folder)) {
            let verdict = self.evaluate_root(root, reading);
            for folder in self.reached_from(root) {
                verdicts.record(folder, verdict.clone());
            }
        }
        for (folder, module) in &self.modules {
            for error in &module.errors {
                verdicts.record(folder.clone(), report(error, reading));
            }
        }
        verdicts
    }

    fn evaluate_root(&self, root: &Path, reading: &mut Reading) -> Result<(), String> {
        let evaluation = evaluate(&self.modules, root, gke::RESOURCE_TYPES);
        let describe = |(span, name): &(Span, String)| {
            let place = place_of(*span, reading);
            format!(
                "module \"{name}\" ({place}) was not checked: its source is remote, or a missing folder"
            )
        };
        let mut unchecked: Vec<String> = evaluation.missing_modules.iter().map(describe).collect();
        if evaluation.met_limit {
            let folder = Path::new(".").join(root);
            unchecked.push(format!(
                "{} met a limit of evaluation, so some values were not checked",
                folder.display()
            ));
        }
        gke::read(&evaluation.resources, &mut reading.inventory);
        let verdict = match (evaluation.resources.is_empty(), unchecked.first()) {
            (false, _) => Ok(()),
            (true, None) => Err(NO_GKE.to_owned()),
            (true, Some(first)) => Err(format!("{NO_GKE}, and {first}")),
        };
        reading.blind_spots.extend(unchecked);
        verdict
    }

    fn reached_from(&self, root: &Path) -> BTreeSet<PathBuf> {
        let (mut reached, mut pending) = (BTreeSet::new(), vec![root.to_owned()]);
        while let Some(folder) = pending.pop() {
            if let Some(module) =
                self.modules.get(&folder).filter(|_| reached.insert(folder.clone()))
            {
                pending.extend(module.called_folders(&folder));
            }
        }
        reached
    }
}

/// For a file that has no role in its module here, but may have one when it is applied.
pub(crate) fn why_unread(path: &Path) -> Option<&'static str> {
    let name = path.file_name()?.to_str()?;
    match name.strip_suffix(".json").unwrap_or(name).rsplit_once('.')?.1 {
        "tf" | "tofu" => Some("of Terraform's configuration files, only .tf files are read"),
        "tfvars" => Some("its values were not applied, since Terraform does not load it by itself"),
        _ => None,
    }
    .filter(|_| !name.starts_with('.'))
}

/// Only a file that Terraform refuses too is a finding.
fn report(error: &ParseError, reading: &mut Reading) -> Result<(), String> {
    match error {
        ParseError::Invalid(error) => {
            reading.inventory.terraform_errors.push(error.clone());
            Ok(())
        }
        ParseError::Unsupported(error) => {
            let place = place_of(error.span, reading);
            let reason = format!(
                "{place} may be valid, but cannot be parsed here ({error}), so that file was not checked"
            );
            reading.blind_spots.push(reason.clone());
            Err(reason)
        }
    }
}

fn place_of(span: Span, reading: &Reading) -> String {
    let file = &reading.sources[span.file];
    format!("{}:{}", file.path.display(), file.position(span.start).line)
}

fn load_module(folder: &Path, reading: &mut Reading) -> Option<Module> {
    let mut files = Vec::new();
    for input in Input::children(folder).ok()? {
        let Some(role) = FileRole::of(&input.path) else { continue };
        match input.text() {
            Ok((text, encoding)) => {
                files.push((role, reading.sources.add(input.path, text, encoding)))
            }
            Err(ReadError::Empty) => {}
            Err(error) => reading.failed.push(Unread::new(input.path, error)),
        }
    }
    Some(Module::parse(files.into_iter().map(|(role, file)| (role, &reading.sources[file]))))
}
