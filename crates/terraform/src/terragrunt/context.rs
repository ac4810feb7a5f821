//! Where a unit is, and what its evaluation has read and met so far.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use poolkeeper_source::{FileId, Span};

use super::files::{File, Files};
use crate::load::{FileTree, normalise, relative};
use crate::value::Data;
use crate::{Gap, Piece, Reference, Value, VarFile};

pub(super) const UNIT_FILE: &str = "terragrunt.hcl";
/// The owners of the unknown values that a path may still be made of.
const ENVIRONMENT: &str = "env";
const REPOSITORY: &str = "repository";

pub(super) struct Context<'a> {
    pub files: &'a RefCell<Files>,
    /// The unit's absolute folder.
    pub folder: PathBuf,
    /// The same folder as the user would type it.
    pub typed: PathBuf,
    pub repository: Option<PathBuf>,
    readable: Vec<PathBuf>,
    /// What `read_terragrunt_config` gave for each file. It is `None` while the file is being read.
    pub configs: RefCell<HashMap<PathBuf, Option<Value>>>,
    pub trace: RefCell<Trace>,
}

#[derive(Default)]
pub(super) struct Trace {
    pub files: BTreeSet<FileId>,
    pub included: BTreeSet<FileId>,
    pub gaps: Vec<Gap>,
    pub secrets: Vec<Span>,
}

impl<'a> Context<'a> {
    /// Functions may read what the user named, and the unit's repository. Without one, the
    /// outermost root configuration above the unit marks the top.
    pub fn new(files: &'a RefCell<Files>, typed: &Path, named: &[PathBuf]) -> Option<Context<'a>> {
        let folder = normalise(&std::path::absolute(Path::new(".").join(typed)).ok()?);
        let repository = folder.ancestors().find(|above| above.join(".git").exists());
        let is_root =
            |above: &&Path| ["root.hcl", UNIT_FILE].iter().any(|name| above.join(name).is_file());
        let top = repository.or_else(|| folder.ancestors().filter(is_root).last());
        Some(Context {
            files,
            typed: normalise(typed),
            repository: repository.map(Path::to_owned),
            readable: named.iter().cloned().chain(top.map(Path::to_owned)).collect(),
            folder,
            configs: RefCell::default(),
            trace: RefCell::default(),
        })
    }

    pub fn tree<'t>(&'t self, base: &'t Path) -> FileTree<'t> {
        FileTree::new(base, self.readable.iter().map(PathBuf::as_path).collect())
    }

    /// An absolute path, spelt as the user spelt the unit's.
    pub fn as_typed(&self, path: &Path) -> PathBuf {
        normalise(&self.typed.join(relative(&self.folder, path)))
    }

    /// Only what is named as configuration is read, so that a unit cannot have any file quoted.
    pub fn config(&self, path: &Path) -> Option<Rc<File>> {
        let path = Some(path)
            .filter(|path| path.extension().is_some_and(|end| end == "hcl") && path.is_file())?;
        let file = self.files.borrow_mut().config(path, &self.as_typed(path))?;
        self.trace.borrow_mut().files.insert(file.start.file);
        Some(file)
    }

    pub fn var_file(&self, path: &Path) -> Option<VarFile> {
        let name = path.file_name()?.to_str()?;
        if !path.is_file()
            || !name.contains("tfvars")
                && self.tree(&self.folder).exists(path.to_str()?) != Ok(true)
        {
            return None;
        }
        let (id, file) = self.files.borrow_mut().var_file(path, &self.as_typed(path))?;
        self.trace.borrow_mut().files.insert(id);
        Some(file)
    }

    /// The absolute path that a value names, from the folder `base`. In a copy that is no Git
    /// repository, the top is the nearest folder above the unit from which the path leads somewhere.
    pub fn path(&self, value: &Value, base: &Path) -> Option<PathBuf> {
        match value.pieces()?.split_first()? {
            (Piece::Symbol(top), rest) if &*top.owner == REPOSITORY => {
                let rest = path_text(rest)?;
                let candidates = self.folder.ancestors().filter(|above| above.parent().is_some());
                let mut paths =
                    candidates.map(|above| normalise(&above.join(rest.trim_start_matches('/'))));
                paths.find(|path| path.exists() && *path != self.folder)
            }
            _ => Some(normalise(&base.join(path_text(&value.pieces()?)?))),
        }
    }
}

/// The environment may hold secrets, and differs from one run to the next. So a variable of it may
/// choose a file, and is never a value.
pub(super) fn path_text(pieces: &[Piece]) -> Option<String> {
    let text = |piece: &Piece| match piece {
        Piece::Text(text) => Some(text.clone()),
        Piece::Symbol(name) if &*name.owner == ENVIRONMENT => std::env::var(&name.attribute).ok(),
        _ => None,
    };
    pieces.iter().map(text).collect()
}

pub(super) fn environment_variable(name: &str, span: Span) -> Value {
    Value::new(Data::Unknown(Some(Reference::named(ENVIRONMENT, name))), span)
}

/// The top of a copy that is no Git repository.
pub(super) fn unknown_top(span: Span) -> Value {
    Value::new(Data::Unknown(Some(Reference::named(REPOSITORY, "root"))), span)
}
