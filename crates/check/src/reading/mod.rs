//! What the readers have made of the input.

mod calls;
mod environment;

use std::collections::BTreeSet;
use std::path::PathBuf;

use poolkeeper_model::{Inventory, Platform, Unchecked};
use poolkeeper_source::{FileId, Sources, Span, Unread};

use crate::resources::ResourceGraph;
use crate::secrets::Secrets;
pub(crate) use calls::Calls;
pub use environment::Environment;

/// What was read, and what was not.
#[derive(Debug, Default)]
pub struct Reading {
    pub sources: Sources,
    /// What is not in a Terraform root module.
    pub inventory: Inventory,
    pub roots: Vec<RootModule>,
    pub secrets: Secrets,
    /// The files of every Terraform module, including their files of values.
    pub(crate) terraform_files: BTreeSet<FileId>,
    /// The parsed modules. Freeing them is a tenth of a run, which a command that is about to exit
    /// can skip.
    pub(crate) modules: poolkeeper_terraform::Workspace,
    /// These stay after they are read, for the same reason.
    pub(crate) held: Vec<HeldGraph>,
    /// The absolute paths that the user named.
    pub(crate) named: Vec<PathBuf>,
    /// The absolute paths of files that an environment which was turned off uses too.
    pub(crate) shared_with_unchecked: BTreeSet<PathBuf>,
    /// The files whose content was used.
    pub read: BTreeSet<PathBuf>,
    /// Files in a folder that hold nothing to check.
    pub skipped: Vec<Unread>,
    /// Paths that could not be read, or that were named and hold nothing to check.
    pub failed: Vec<Unread>,
    /// What the input holds or refers to that went unchecked.
    pub blind_spots: Vec<String>,
}

/// Resources that are read into the model only once every file has been seen.
#[derive(Debug)]
pub(crate) struct HeldGraph {
    pub platform: Platform,
    pub graph: ResourceGraph,
    /// The index of the root module, or `None` for a plan or a state.
    pub root: Option<usize>,
    /// An absolute path.
    pub folder: PathBuf,
}

/// One root module in one environment. Its rules run apart from the others', as its `terraform apply` does.
#[derive(Debug)]
pub struct RootModule {
    /// The folder of the module or of its Terragrunt unit, which is `.` for the working folder.
    pub folder: PathBuf,
    /// `None` if the module has no values but its own and the user's.
    pub environment: Option<Environment>,
    /// The files of the module and of those that it calls.
    pub(crate) files: BTreeSet<FileId>,
    /// The folders of the modules that this one calls.
    pub modules: BTreeSet<PathBuf>,
    pub inventory: Inventory,
    /// The files of called modules that `terraform get` fetched. They must not be edited.
    pub downloaded: BTreeSet<FileId>,
    /// What went unchecked in the module, other than pools. These are among the reading's blind
    /// spots too.
    pub blind_spots: Vec<String>,
    pub(crate) calls: Calls,
    /// The module has clusters or pools that are not in its inventory yet.
    pub(crate) has_held_pools: bool,
}

impl RootModule {
    /// The environment's name, unless it only repeats the folder, as a Terragrunt unit's does.
    pub fn distinct_environment(&self) -> Option<&str> {
        self.environment
            .as_ref()
            .map(|own| own.name.as_str())
            .filter(|&name| self.folder.as_os_str() != name)
    }

    /// Whether the module has nothing to do with node pools.
    pub(crate) fn is_empty(&self) -> bool {
        self.inventory.is_empty() && !self.has_held_pools
    }
}

impl Reading {
    /// Each root module's inventory, then that of everything else.
    pub fn inventories(&self) -> impl Iterator<Item = &Inventory> {
        self.roots.iter().map(|root| &root.inventory).chain([&self.inventory])
    }

    /// The inventory of the root module with this index, or that of everything else.
    pub(crate) fn inventory_mut(&mut self, root: Option<usize>) -> &mut Inventory {
        root.map_or(&mut self.inventory, |index| &mut self.roots[index].inventory)
    }

    /// The pools that were not judged. `check` makes findings of them.
    pub fn unchecked(&self) -> impl Iterator<Item = &Unchecked> {
        self.inventories().flat_map(|inventory| &inventory.unchecked)
    }

    /// Words an unchecked pool as a line of its own, for a command that has no findings.
    pub fn describe(&self, unchecked: &Unchecked) -> String {
        format!("{}: {}. {}", self.place(unchecked.span), unchecked.message, unchecked.cure)
    }

    pub(crate) fn with_unchecked_as_notes(mut self) -> Reading {
        let notes = Vec::from_iter(self.unchecked().map(|unchecked| self.describe(unchecked)));
        self.blind_spots.extend(notes);
        self
    }

    /// The file and line of a span: `main.tf:12`.
    pub fn place(&self, span: Span) -> String {
        let file = &self.sources[span.file];
        format!("{}:{}", file.path.display(), file.position(span.start).line)
    }
}
