//! The tree of module calls below a root module.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use poolkeeper_source::{FileId, Span};

use super::{FileRole, Kind, Module};
use crate::MissingModule;
use crate::syntax::Name;

/// A root module with the modules that it calls, before it has any values. It is cheap to clone.
#[derive(Debug, Clone)]
pub struct Configuration {
    /// The folder in which it is applied, or the path of a lone file.
    pub(crate) folder: PathBuf,
    pub(crate) call: Rc<ModuleCall>,
    /// Where a Terragrunt unit names the module.
    pub(crate) source: Option<Span>,
}

impl Configuration {
    /// The folder as [`crate::Workspace::add_folder`] returned it, or a Terragrunt unit's.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The module's own folder, or a stand-in's name.
    pub fn module_folder(&self) -> &Path {
        &self.call.folder
    }

    pub fn is_stand_in(&self) -> bool {
        self.call.is_stand_in
    }

    /// A stand-in takes any variable.
    pub fn declares_variable(&self, name: &str) -> bool {
        self.call.is_stand_in || self.call.module.get(Kind::Variable, "", name).is_some()
    }

    /// Whether the module has no value of its own for a variable that it declares.
    pub fn requires_variable(&self, name: &str) -> bool {
        let module = &self.call.module;
        module
            .get(Kind::Variable, "", name)
            .is_some_and(|block| block.body.get("default").is_none())
            && module.assignments.iter().all(|set| set.name.as_deref() != Some(name))
    }

    /// The variables that the module's own files of values set, each with the file's name.
    pub fn own_values(&self) -> impl Iterator<Item = (&str, &Path)> {
        let module = &self.call.module;
        module.assignments.iter().filter_map(|set| {
            let (_, name, _) = module.files.iter().find(|file| file.2 == set.span().file)?;
            Some((set.name.as_deref()?, name.as_path()))
        })
    }

    /// The folder's files, if all of them hold values. They are then meant for some other module.
    pub fn only_var_files(&self) -> Option<Vec<FileId>> {
        let values =
            |&(role, _, id): &(FileRole, _, FileId)| (role >= FileRole::Variables).then_some(id);
        self.call.module.files.iter().map(values).collect()
    }
}

/// A module at one place in the tree of calls.
#[derive(Debug)]
pub(crate) struct ModuleCall {
    pub module: Rc<Module>,
    pub folder: PathBuf,
    /// The value of `path.module`: the folder, relative to the root module's.
    pub path: PathBuf,
    pub is_downloaded: bool,
    pub is_stand_in: bool,
    pub calls: BTreeMap<Name, Result<ModuleCall, MissingModule>>,
}

impl ModuleCall {
    /// A root module, before its calls are loaded.
    pub fn root(module: Rc<Module>, folder: PathBuf) -> ModuleCall {
        let (path, calls) = (PathBuf::new(), BTreeMap::new());
        ModuleCall { module, folder, path, is_downloaded: false, is_stand_in: false, calls }
    }

    /// This call and every call below it.
    pub fn all(&self) -> Vec<&ModuleCall> {
        let below = self.calls.values().flatten().flat_map(ModuleCall::all);
        std::iter::once(self).chain(below).collect()
    }

    pub fn any(&self, test: &dyn Fn(&ModuleCall) -> bool) -> bool {
        test(self) || self.calls.values().flatten().any(|called| called.any(test))
    }
}
