//! The files that units include and read. Each is parsed once, however many units share it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use poolkeeper_source::{Drafts, Encoding, FileId, Input, ReadError, Sources, Span, Unread};

use crate::load::{Module, ModuleCall};
use crate::syntax::{self, Block, Body};
use crate::{FileRole, ParseError, VarFile};

pub(super) struct File {
    /// The file's absolute folder.
    pub folder: PathBuf,
    /// The header of its first block, or else its start.
    pub start: Span,
    /// All but its `locals`.
    pub body: Body,
    pub locals: ModuleCall,
}

impl File {
    pub fn blocks<'f>(&'f self, kind: &'f str) -> impl Iterator<Item = &'f Block> {
        self.body.blocks.iter().filter(move |block| &*block.kind == kind)
    }
}

/// The files by their absolute paths. `None` stands for one that cannot be read or parsed.
#[derive(Default)]
pub(super) struct Files {
    pub sources: Sources,
    pub drafts: Drafts,
    pub failed: Vec<Unread>,
    pub configs: HashMap<PathBuf, Option<Rc<File>>>,
    pub var_files: HashMap<PathBuf, Option<(FileId, VarFile)>>,
    pub read: Vec<FileId>,
}

impl Files {
    /// `typed` is the path as the user would type it.
    pub fn config(&mut self, path: &Path, typed: &Path) -> Option<Rc<File>> {
        if let Some(known) = self.configs.get(path) {
            return known.clone();
        }
        let file = self.parse_config(path, typed).map(Rc::new);
        self.configs.insert(path.to_owned(), file.clone());
        file
    }

    pub fn var_file(&mut self, path: &Path, typed: &Path) -> Option<(FileId, VarFile)> {
        if let Some(known) = self.var_files.get(path) {
            return known.clone();
        }
        let parsed = self.add(typed).and_then(|id| {
            let parsed = VarFile::parse(&self.sources[id]);
            Some((id, self.or_failed(parsed)?))
        });
        self.var_files.insert(path.to_owned(), parsed.clone());
        parsed
    }

    fn parse_config(&mut self, path: &Path, typed: &Path) -> Option<File> {
        let id = self.add(typed)?;
        let syntax::File { mut body, secrets } =
            self.or_failed(syntax::parse(&self.sources[id]))?;
        let start = body.blocks.first().map_or(self.sources[id].span(0..0), |block| block.header);
        let mut module = Module::default();
        module.secrets = secrets;
        for locals in body.blocks.extract_if(.., |block| &*block.kind == "locals") {
            module.declare_locals(locals.body, FileRole::Configuration);
        }
        let folder = path.parent()?.to_owned();
        Some(File { start, body, locals: ModuleCall::root(module.into(), folder.clone()), folder })
    }

    fn add(&mut self, path: &Path) -> Option<FileId> {
        let (text, encoding) = match self.drafts.text(&Input { path: path.into(), is_named: false })
        {
            Err(ReadError::Empty) => (String::new(), Encoding::Utf8),
            read => read.map_err(|error| self.failed.push(Unread::new(path, error))).ok()?,
        };
        let id = self.sources.add(path, text, encoding);
        self.read.push(id);
        Some(id)
    }

    fn or_failed<T>(&mut self, parsed: Result<T, ParseError>) -> Option<T> {
        let fail = |(ParseError::Invalid(error) | ParseError::Unsupported(error))| {
            let file = &self.sources[error.span.file];
            let place = format!("{}:{}", file.path.display(), file.position(error.span.start).line);
            self.failed.push(Unread::new(place, format!("it cannot be parsed: {error}")));
        };
        parsed.map_err(fail).ok()
    }
}
