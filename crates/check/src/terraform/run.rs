//! One `terraform apply`: a root module with the values of one environment.

use std::path::{Path, PathBuf};

use poolkeeper_model::{Inventory, Unchecked};
use poolkeeper_source::abbreviated_list;
use poolkeeper_terraform::{Configuration, Inputs, Root};

use super::gaps;
use crate::reading::{Calls, Environment, Reading, RootModule};
use crate::{platforms, unchecked};

/// How many variables a message names.
const NAMED: usize = 3;

pub(super) struct Run {
    pub configuration: Configuration,
    /// The environment's own values, without the user's.
    pub inputs: Inputs,
    pub environment: Option<Environment>,
    /// The warning for pools that use a value which is not applied. Without one, nothing is said.
    pub if_unapplied: Option<Unapplied>,
}

pub(super) struct Unapplied {
    /// The start of a sentence: "this file of values was not applied".
    pub what: &'static str,
    pub cure: String,
}

impl Run {
    /// A root module with no values but its own.
    pub fn plain(configuration: &Configuration) -> Run {
        Run {
            configuration: configuration.clone(),
            inputs: Inputs::default(),
            environment: None,
            if_unapplied: None,
        }
    }

    /// The same run under a Terragrunt unit, whose values are the weaker.
    pub fn in_unit(mut self, unit: &Run) -> Run {
        let own = std::mem::replace(&mut self.inputs, unit.inputs.clone());
        self.inputs.extend(&own);
        match (&mut self.environment, &unit.environment) {
            (Some(own), Some(outer)) => {
                own.files.extend(&outer.files);
                own.unit = outer.unit;
            }
            (own, outer) => own.clone_from(outer),
        }
        self
    }

    pub fn read(self, root: &Root, reading: &mut Reading) -> RootModule {
        let (mut inventory, is_parsed) = (Inventory::default(), root.is_parsed());
        platforms::read_root(root, is_parsed, &mut inventory);
        let has_held_pools = platforms::hold_root(root, is_parsed, reading);
        let has_pools = has_held_pools || !inventory.has_nothing_to_judge();
        // So far only the readers' resources have been evaluated, which tells the variables that they use.
        let unapplied = self.if_unapplied.as_ref().filter(|_| has_pools);
        inventory.unchecked.extend(unapplied.and_then(|unapplied| unapplied.unchecked(root)));
        inventory.unchecked.extend(refused(root).filter(|_| has_pools));
        // The gaps are taken first, since one in pools that are not judged anyway is not worth a
        // note.
        let all_gaps = root.gaps();
        inventory.unchecked.extend(unchecked::resources::of_root(root, platforms::reads_type));
        let (own, mut blind_spots) = (self.configuration.module_folder(), Vec::new());
        for gap in all_gaps {
            match gaps::lost_pools(&gap, &shown(own), has_pools, reading) {
                Some(unchecked) => inventory.unchecked.push(unchecked),
                None => blind_spots.push(gaps::describe(&gap, &shown(own), reading)),
            }
        }
        let calls = Calls::of(root);
        reading.secrets.add(root.sensitive());
        let is_unit_elsewhere = self.environment.as_ref().is_some_and(Environment::is_unit)
            && own != root.folder()
            && !self.configuration.is_stand_in();
        let modules = root.modules().into_iter().map(|(folder, _)| folder);
        RootModule {
            folder: shown(root.folder()),
            environment: self.environment,
            files: root.files().map(|(file, _)| file).collect(),
            downloaded: root.files().filter(|file| file.1).map(|(file, _)| file).collect(),
            modules: modules.chain(is_unit_elsewhere.then_some(own)).map(Path::to_owned).collect(),
            inventory,
            blind_spots,
            calls,
            has_held_pools,
        }
    }
}

impl Unapplied {
    fn unchecked(&self, root: &Root) -> Option<Unchecked> {
        let used = root.unapplied();
        let &(span, _) = used.first()?;
        let names = abbreviated_list(used.iter().map(|(_, name)| name), NAMED);
        let message =
            format!("{}, and may set variables that the node pools use: {names}", self.what);
        Some(Unchecked::new(span, message, &self.cure))
    }
}

/// The warning for pools that use an input which Terragrunt would fail to evaluate.
fn refused(root: &Root) -> Option<Unchecked> {
    let used = root.refused();
    let &(span, _) = used.first()?;
    let names = abbreviated_list(used.iter().map(|(_, name)| name), NAMED);
    let message =
        format!("Terragrunt cannot evaluate this value, and the node pools depend on it: {names}");
    let cure = "Look for a missing file or a misspelt name. Run `terragrunt render` in the unit's \
        directory to see the error.";
    Some(Unchecked::new(span, message, cure))
}

/// The working folder is shown as `.`.
pub(super) fn shown(folder: &Path) -> PathBuf {
    if folder == "" { ".".into() } else { folder.to_owned() }
}
