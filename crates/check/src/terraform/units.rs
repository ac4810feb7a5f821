//! Terragrunt's units, each as an environment of the module that it applies.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use poolkeeper_model::Unchecked;
use poolkeeper_source::printable::slashed;
use poolkeeper_terraform::Configuration;
use poolkeeper_terraform::terragrunt::Unit;

use super::run::{Run, Unapplied, shown};
use crate::policy::absolute;
use crate::reading::Environment;
use crate::unchecked::modules::makes_pools;

const FETCH: &str = "If the unit's `source` is a local directory, correct the path. If it is \
    remote, download it with `terragrunt init -backend=false` in the unit's directory.";
const USE_A_PLAN: &str = "Check the unit's plan. In the unit's directory, run `terragrunt plan \
    -out plan.bin` and `terragrunt show -json plan.bin | poolkeeper check -`.";

pub(crate) fn is_unit(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name == "terragrunt.hcl" || name == "terragrunt.stack.hcl")
}

/// The root modules in the input, by the name of their folder.
pub(super) struct Modules<'a>(HashMap<PathBuf, Vec<(PathBuf, &'a Configuration)>>);

impl<'a> Modules<'a> {
    pub fn new(roots: &[&'a Configuration]) -> Modules<'a> {
        let mut by_name = HashMap::<_, Vec<_>>::new();
        for &root in roots {
            let folder = absolute(root.folder());
            by_name
                .entry(folder.file_name().unwrap_or_default().into())
                .or_default()
                .push((folder, root));
        }
        Modules(by_name)
    }

    /// The modules that may be copies of the one that a unit takes from elsewhere.
    fn copies_for(&self, unit: &Unit) -> Vec<&'a Configuration> {
        let Some(ending) = ending(unit) else { return Vec::new() };
        let named =
            ending.file_name().and_then(|name| self.0.get(Path::new(name))).into_iter().flatten();
        named.filter(|(folder, _)| folder.ends_with(&ending)).map(|&(_, root)| root).collect()
    }
}

/// A copy of the unit's module may be of another release, so it is not judged by the unit's values.
/// Those only keep its defaults from counting.
pub(super) fn runs(unit: &Unit, modules: &Modules) -> Vec<Run> {
    let run = |configuration: &Configuration, inputs, what| Run {
        configuration: configuration.clone(),
        inputs,
        environment: Some(Environment {
            name: slashed(&shown(&unit.folder)),
            module: configuration.module_folder().to_owned(),
            files: unit.files.clone(),
            unit: Some(unit.span),
        }),
        if_unapplied: Some(Unapplied {
            what,
            cure: if unit.configuration.is_some() { USE_A_PLAN } else { FETCH }.to_owned(),
        }),
    };
    let mut runs = match &unit.configuration {
        _ if unit.is_skipped => Vec::new(),
        Some(own) => vec![run(
            own,
            unit.inputs.clone(),
            "this input of a Terragrunt unit is known only when the unit is run",
        )],
        None => {
            let what = "this Terragrunt unit has a source that is not a directory on disk, so the \
                unit was not applied";
            modules
                .copies_for(unit)
                .into_iter()
                .map(|copy| run(copy, unit.inputs.to_unapplied(), what))
                .collect()
        }
    };
    // One warning is enough, however many copies there are.
    runs.iter_mut().skip(1).for_each(|run| run.if_unapplied = None);
    runs
}

/// The warning for a unit whose module cannot be read, if its names suggest node pools.
pub(super) fn unread(unit: &Unit) -> Option<Unchecked> {
    let inputs = Vec::from_iter(unit.inputs.names().map(String::from));
    // A file that names no source and includes none is the one that other units include.
    let has_module = unit.remote.is_some() || unit.includes_others;
    let source = unit.remote.as_deref().unwrap_or_default();
    // A catalog has units of all kinds, so its own name says nothing about one of them.
    let in_catalog = ["//units/", "//stacks/"].iter().find_map(|folder| source.split_once(folder));
    let has_pools = makes_pools(&name(unit), in_catalog.map_or(source, |(_, own)| own), &inputs);
    let message =
        "the node pools of this Terragrunt unit were not checked: its module is not in the input";
    (unit.configuration.is_none() && !unit.is_skipped && has_module && has_pools)
        .then(|| Unchecked::new(unit.span, message, FETCH))
}

fn name(unit: &Unit) -> String {
    absolute(&unit.folder).file_name().and_then(OsStr::to_str).unwrap_or_default().to_owned()
}

/// The known end of the path of a module that is not on disk.
fn ending(unit: &Unit) -> Option<PathBuf> {
    let source = unit.remote.as_deref()?.split('?').next()?.replace("://", "");
    let tidied = |ending: &str| {
        let parts = ending.split('/').filter(|part| !matches!(*part, "" | "." | ".."));
        Some(PathBuf::from_iter(parts)).filter(|ending| !ending.as_os_str().is_empty())
    };
    match source.rsplit_once('*') {
        // Where the last part of a source is computed, it is usually the unit's own name.
        Some((_, rest)) => tidied(rest).or_else(|| tidied(&name(unit))),
        None => tidied(source.split_once("//")?.1),
    }
}
