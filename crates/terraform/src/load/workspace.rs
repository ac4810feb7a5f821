//! The folders that a run has loaded, and which of them call which.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use poolkeeper_source::{Drafts, Encoding, FileId, Input, ReadError, SourceFile, Sources, Unread};

use super::manifest::Manifest;
use super::role::tofu_replacement;
use super::{
    Configuration, FileRole, FileTree, FindStandIn, Kind, Module, ModuleCall, StandIn, normalise,
    relative,
};
use crate::limit::{MAX_CALLS, MAX_MODULE_NESTING};
use crate::syntax::{Block, Name};
use crate::{Limit, MissingModule, ParseError};

#[derive(Debug, Default)]
pub struct Workspace {
    /// The module in each folder, or `None` for a folder that holds no Terraform.
    modules: BTreeMap<PathBuf, Option<Rc<Module>>>,
    /// The folders that were added, each as if it were a root module.
    added: BTreeMap<PathBuf, Configuration>,
    pub(crate) readable: Vec<PathBuf>,
    pub(crate) drafts: Drafts,
    files: BTreeMap<FileId, PathBuf>,
    pub(crate) find_stand_in: Option<FindStandIn>,
    stand_ins: BTreeMap<String, Rc<Module>>,
    pub(crate) stand_in_files: BTreeSet<FileId>,
    /// Files that could not be read.
    pub failed: Vec<Unread>,
    /// Files that a `.tofu` file of the same name replaces.
    pub shadowed: Vec<PathBuf>,
}

/// The state of a walk down from one root module.
struct ModuleWalk<'a> {
    root: &'a Path,
    manifest: Option<Manifest>,
    keys: Vec<Name>,
    above: Vec<PathBuf>,
    calls: usize,
    sources: &'a mut Sources,
}

impl Workspace {
    pub fn with_drafts(drafts: Drafts) -> Workspace {
        Workspace { drafts, ..Workspace::default() }
    }

    /// A remote module that has a stand-in is never read, even if it has been fetched.
    pub fn with_stand_ins(self, find: FindStandIn) -> Workspace {
        Workspace { find_stand_in: Some(find), ..self }
    }

    /// Loads a folder and the modules that it calls. Gives the folder as it is spelt here, where
    /// the working folder is the empty path.
    pub fn add_folder(&mut self, folder: &Path, sources: &mut Sources) -> PathBuf {
        let folder = normalise(folder);
        if !self.added.contains_key(&folder)
            && let Some(module) = self.load(&folder, sources)
        {
            self.add(folder.clone(), folder.clone(), module, sources);
        }
        folder
    }

    /// Takes a file with some other name as a module of its own, whose folder is its path. Unless
    /// it is forced, it must parse.
    pub fn add_lone_file(&mut self, file: FileId, is_forced: bool, sources: &mut Sources) -> bool {
        let SourceFile { path, .. } = &sources[file];
        let mut module = Module::default();
        module.add(FileRole::Configuration, &sources[file]);
        let is_taken = is_forced || module.errors.is_empty();
        if is_taken {
            let (path, module) = (path.clone(), Rc::new(module));
            self.files.insert(file, path.clone());
            self.modules.insert(path.clone(), Some(module.clone()));
            self.add(path.clone(), normalise(path.parent().unwrap_or(&path)), module, sources);
        }
        is_taken
    }

    /// Lets functions read the files under this folder, besides those under the modules' own.
    pub fn allow_reading(&mut self, folder: &Path) {
        self.readable.push(folder.to_owned());
    }

    /// The modules that no other calls, and those that have a backend or values of their own. A
    /// called module is otherwise judged with its callers' values, not its defaults. `units` are the
    /// callers that are not among the added folders.
    pub fn configurations<'w>(
        &'w self,
        units: impl Iterator<Item = &'w Configuration>,
    ) -> Vec<&'w Configuration> {
        let below = |root: &'w Configuration| {
            root.call.all().into_iter().skip(1).map(|called| &called.folder)
        };
        let mut reached: BTreeSet<_> = units.flat_map(below).collect();
        let called: BTreeSet<_> = self.added.values().flat_map(below).collect();
        let is_root = |root: &&Configuration| {
            !called.contains(&root.folder) && !reached.contains(&root.folder)
                || root.call.module.has_backend
                || !root.call.module.assignments.is_empty()
        };
        let (mut roots, others): (Vec<_>, Vec<_>) = self.added.values().partition(is_root);
        // Modules that only call each other have no root above them.
        reached.extend(roots.iter().flat_map(|root| below(root)));
        for other in others {
            if !reached.contains(&other.folder) {
                reached.extend(below(other));
                roots.push(other);
            }
        }
        roots.sort_by_key(|root| &root.folder);
        roots
    }

    /// The files that a root module's functions may read.
    pub(crate) fn tree<'w>(&'w self, root: &'w Configuration) -> FileTree<'w> {
        let modules = root.call.all().into_iter().map(|called| called.folder.as_path());
        let folders = modules.chain(self.readable.iter().map(PathBuf::as_path)).collect();
        FileTree::new(&root.call.folder, folders)
    }

    /// Each file that does not parse, with its module's folder.
    pub fn errors(&self) -> impl Iterator<Item = (&Path, &ParseError)> {
        let modules =
            self.modules.iter().filter_map(|(folder, module)| Some((folder, module.as_ref()?)));
        modules.flat_map(|(folder, module)| {
            module.errors.iter().map(move |error| (folder.as_path(), error))
        })
    }

    /// Every file that was read, with its module's folder.
    pub fn files(&self) -> impl Iterator<Item = (FileId, &Path)> {
        self.files.iter().map(|(file, folder)| (*file, folder.as_path()))
    }

    fn add(&mut self, name: PathBuf, folder: PathBuf, module: Rc<Module>, sources: &mut Sources) {
        let call = self.with_calls(ModuleCall::root(module, folder), sources).into();
        self.added.insert(name.clone(), Configuration { folder: name, call, source: None });
    }

    /// Loads what a root module calls.
    pub(crate) fn with_calls(&mut self, call: ModuleCall, sources: &mut Sources) -> ModuleCall {
        let (root, keys, above) = (&call.folder.clone(), Vec::new(), Vec::new());
        let mut walk = ModuleWalk { root, manifest: None, keys, above, calls: 0, sources };
        self.load_calls(call, &mut walk)
    }

    fn load_calls(&mut self, mut call: ModuleCall, walk: &mut ModuleWalk) -> ModuleCall {
        walk.above.push(call.folder.clone());
        for (name, block) in call.module.clone().all(Kind::Module, "") {
            walk.keys.push(name.clone());
            let called =
                self.resolve(block, &call, walk).map(|called| self.load_calls(called, walk));
            call.calls.insert(name.clone(), called);
            walk.keys.pop();
        }
        walk.above.pop();
        call
    }

    fn resolve(
        &mut self,
        block: &Block,
        caller: &ModuleCall,
        walk: &mut ModuleWalk,
    ) -> Result<ModuleCall, MissingModule> {
        walk.calls += 1;
        if walk.calls > MAX_CALLS {
            return Err(MissingModule::Limit(Limit::Calls));
        }
        if walk.keys.len() > MAX_MODULE_NESTING {
            return Err(MissingModule::Limit(Limit::ModuleNesting));
        }
        let text = |name| block.body.get(name).and_then(|expression| expression.as_text());
        let source = text("source").ok_or(MissingModule::ComputedSource)?.replace('\\', "/");
        let is_local = ["./", "../", "/"].iter().any(|prefix| source.starts_with(prefix))
            || matches!(source.as_str(), "." | "..");
        let version = text("version").map(|version| &**version);
        let (folder, path) = if is_local {
            (normalise(&caller.folder.join(&source)), normalise(&caller.path.join(&source)))
        } else {
            let manifest = walk.manifest.get_or_insert_with(|| {
                Manifest::of(walk.root)
                    .map_err(|unread| self.failed.push(unread))
                    .unwrap_or_default()
            });
            let key = walk.keys.join(".");
            let release = manifest.version(&key, &source, version).or(version);
            let release = release.or(noted_version(block, walk.sources));
            let arguments = Vec::from_iter(block.body.attributes.iter().map(|own| &*own.name));
            if let Some(stand_in) =
                self.find_stand_in.and_then(|find| find(&source, release, &arguments))
            {
                return Ok(self.load_stand_in(stand_in, walk.sources));
            }
            let folder = manifest.folder(&key, &source, version)?;
            let path = relative(walk.root, &folder);
            (folder, path)
        };
        if walk.above.contains(&folder) {
            return Err(MissingModule::Recursive);
        }
        let absence = if is_local { MissingModule::NoFolder } else { MissingModule::NotFetched };
        let module = self.load(&folder, walk.sources).ok_or(absence)?;
        let is_downloaded = caller.is_downloaded || !is_local;
        Ok(ModuleCall {
            module,
            folder,
            path,
            is_downloaded,
            is_stand_in: false,
            calls: BTreeMap::new(),
        })
    }

    pub(crate) fn load_stand_in(
        &mut self,
        StandIn { name, text }: StandIn,
        sources: &mut Sources,
    ) -> ModuleCall {
        let module = self.stand_ins.entry(name.clone()).or_insert_with(|| {
            let (file, mut module) = (sources.add(&name, text, Encoding::Utf8), Module::default());
            module.add(FileRole::Configuration, &sources[file]);
            debug_assert!(module.errors.is_empty(), "{name}: {:?}", module.errors);
            self.stand_in_files.insert(file);
            Rc::new(module)
        });
        ModuleCall {
            is_downloaded: true,
            is_stand_in: true,
            ..ModuleCall::root(module.clone(), name.into())
        }
    }

    pub(crate) fn load(&mut self, folder: &Path, sources: &mut Sources) -> Option<Rc<Module>> {
        if let Some(known) = self.modules.get(folder) {
            return known.clone();
        }
        let inputs = Input::children(folder).unwrap_or_else(|error| {
            self.failed.extend(folder.is_dir().then(|| Unread::new(folder, error)));
            Vec::new()
        });
        let inputs = inputs.into_iter();
        let mut files: Vec<_> =
            inputs.filter_map(|input| Some((FileRole::of(&input.path)?, input))).collect();
        files.sort_by_key(|&(role, _)| role);
        let paths: BTreeSet<_> = files.iter().map(|(_, input)| &input.path).collect();
        let mut module = Module::default();
        for (role, input) in &files {
            if tofu_replacement(&input.path).is_some_and(|replacement| paths.contains(&replacement))
            {
                self.shadowed.push(input.path.clone());
                continue;
            }
            match self.drafts.text(input) {
                Ok((text, encoding)) => {
                    let file = sources.add(&input.path, text, encoding);
                    self.files.insert(file, folder.to_owned());
                    module.add(*role, &sources[file]);
                }
                Err(ReadError::Empty) => {}
                Err(error) => {
                    module.mark_unreadable(*role);
                    self.failed.push(Unread::new(&input.path, error));
                }
            }
        }
        let module = (!files.is_empty()).then(|| Rc::new(module));
        self.modules.insert(folder.to_owned(), module.clone());
        module
    }
}

/// A call that pins a commit has its release in a comment by convention: `source = "..." # v1.2.3`.
fn noted_version<'s>(call: &Block, sources: &'s Sources) -> Option<&'s str> {
    let source = call.body.get("source")?.span;
    let rest = sources[source.file].text.get(source.end..)?.lines().next()?;
    rest.trim_start().strip_prefix('#')?.split_whitespace().next()
}
