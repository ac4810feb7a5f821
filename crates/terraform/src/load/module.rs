//! One folder of Terraform files.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use foldhash::HashMap;
use poolkeeper_source::{FileId, SourceFile, Span};

use super::inputs::{Assignment, VarFile};
use super::role::{FileRole, is_json};
use crate::syntax::{self, Attribute, Block, Body, Name, Parsed};
use crate::value::Type;
use crate::{Cause, Gap, ParseError};

/// What the first word of a reference names.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
    Variable,
    Output,
    Module,
    Managed,
    Data,
}

#[derive(Debug, Default, Clone)]
pub(crate) struct Module {
    /// Each file that was read, with its role and its name.
    pub files: Vec<(FileRole, PathBuf, FileId)>,
    /// The blocks by kind, then by a resource's type (or nothing), then by name.
    blocks: BTreeMap<Kind, BTreeMap<Name, BTreeMap<Name, Rc<Block>>>>,
    pub locals: BTreeMap<Name, Attribute>,
    pub providers: Vec<Block>,
    /// The values from tfvars files, in rising order of precedence. They count only when the module
    /// is the root.
    pub assignments: Vec<Assignment>,
    /// Whether the module says where its state is kept, which only a root module does.
    pub has_backend: bool,
    /// Whether a file of values could not be read. If so, no root variable's value can be trusted.
    pub has_unreadable_values: bool,
    /// Whether an override file could not be read. If so, nothing in the module can be trusted.
    pub has_unreadable_override: bool,
    /// Whether a generated file could not be worked out, so that the module may declare more.
    pub is_partial: bool,
    /// A file that does not parse is left out, and what it declares is unknown.
    pub errors: Vec<ParseError>,
    pub gaps: Vec<Gap>,
    pub secrets: Vec<Span>,
    /// The type that each constraint stands for, by its place. Every call of the module shares them.
    pub constraints: RefCell<HashMap<Span, Option<Type>>>,
}

impl Module {
    pub fn add(&mut self, role: FileRole, file: &SourceFile) {
        let name = Path::new(file.path.file_name().unwrap_or_default());
        if let Err(error) = self.add_named(role, name, file) {
            self.mark_unreadable(role);
            self.errors.push(error);
        }
    }

    /// Adds a text as the file of this name, whatever its own path is.
    pub fn add_named(&mut self, role: FileRole, name: &Path, file: &SourceFile) -> Parsed<()> {
        self.files.push((role, name.to_owned(), file.id));
        if role >= FileRole::Variables {
            self.assignments.extend(VarFile::parse_as(file, is_json(name))?.0);
            return Ok(());
        }
        let parsed =
            if is_json(name) { syntax::json::configuration(file) } else { syntax::parse(file) }?;
        self.secrets.extend(parsed.secrets);
        parsed.body.blocks.into_iter().for_each(|block| self.declare(block, role));
        Ok(())
    }

    /// Takes out all that the file of this name declares or sets.
    pub fn remove(&mut self, name: &Path) {
        let Some(at) = self.files.iter().position(|(_, own, _)| own == name) else { return };
        let (_, _, file) = self.files.remove(at);
        for types in self.blocks.values_mut() {
            types.values_mut().for_each(|named| named.retain(|_, block| block.header.file != file));
            types.retain(|_, named| !named.is_empty());
        }
        self.locals.retain(|_, local| local.key.file != file);
        self.providers.retain(|provider| provider.header.file != file);
        self.assignments.retain(|set| set.span().file != file);
    }

    /// Restores Terraform's order of precedence, after files were added out of turn.
    pub fn sort_assignments(&mut self) {
        self.files.sort();
        let files = &self.files;
        self.assignments.sort_by_key(|set| files.iter().position(|file| file.2 == set.span().file));
    }

    pub fn mark_unreadable(&mut self, role: FileRole) {
        self.has_unreadable_values |= role >= FileRole::Variables;
        self.has_unreadable_override |= role == FileRole::Override;
    }

    pub fn get(&self, kind: Kind, type_name: &str, name: &str) -> Option<&Block> {
        self.blocks.get(&kind)?.get(type_name)?.get(name).map(Rc::as_ref)
    }

    pub fn all<'m>(
        &'m self,
        kind: Kind,
        type_name: &str,
    ) -> impl Iterator<Item = (&'m Name, &'m Block)> + use<'m> {
        let named = self.blocks.get(&kind).and_then(|types| types.get(type_name));
        named.into_iter().flatten().map(|(name, block)| (name, &**block))
    }

    pub fn types(&self, kind: Kind) -> impl Iterator<Item = &Name> {
        self.blocks.get(&kind).into_iter().flat_map(BTreeMap::keys)
    }

    fn declare(&mut self, block: Block, role: FileRole) {
        let (kind, type_name, name) = match (&*block.kind, &block.labels[..]) {
            ("variable", [name]) => (Kind::Variable, "".into(), name.clone()),
            ("output", [name]) => (Kind::Output, "".into(), name.clone()),
            ("module", [name]) => (Kind::Module, "".into(), name.clone()),
            ("resource", [type_name, name]) => (Kind::Managed, type_name.clone(), name.clone()),
            ("data", [type_name, name]) => (Kind::Data, type_name.clone(), name.clone()),
            ("provider", [_]) => return self.declare_provider(block, role),
            ("locals", _) => return self.declare_locals(block.body, role),
            ("terraform", _) => {
                self.has_backend |=
                    block.body.block("backend").or(block.body.block("cloud")).is_some();
                return;
            }
            _ => return,
        };
        let named = self.blocks.entry(kind).or_default().entry(type_name).or_default();
        match named.get_mut(&name) {
            None => drop(named.insert(name, block.into())),
            Some(original) if role == FileRole::Override => {
                // An overridden default may be as sensitive as the value that overrides it.
                let is_sensitive =
                    |variable: &Block| variable.body.switch("sensitive") == Some(true);
                if is_sensitive(original) || is_sensitive(&block) {
                    self.secrets.extend(original.body.get("default").map(|default| default.span));
                }
                override_body(&mut Rc::make_mut(original).body, block.body);
            }
            Some(_) => {
                let cause = Cause::Repeated(format!("{} {}", block.kind, block.labels.join(".")));
                self.gaps.push(Gap { span: block.header, cause });
            }
        }
    }

    pub fn declare_locals(&mut self, body: Body, role: FileRole) {
        for local in body.attributes {
            if role != FileRole::Override && self.locals.contains_key(&local.name) {
                let cause = Cause::Repeated(format!("local.{}", local.name));
                self.gaps.push(Gap { span: local.key, cause });
            } else {
                self.locals.insert(local.name.clone(), local);
            }
        }
    }

    fn declare_provider(&mut self, block: Block, role: FileRole) {
        let alias =
            |provider: &Block| provider.body.get("alias").and_then(|name| name.as_text().cloned());
        let is_same = |provider: &&mut Block| {
            provider.labels == block.labels && alias(provider) == alias(&block)
        };
        match self.providers.iter_mut().find(is_same).filter(|_| role == FileRole::Override) {
            Some(original) => override_body(&mut original.body, block.body),
            None => self.providers.push(block),
        }
    }
}

/// Each argument replaces the one of the same name, and blocks replace all blocks of their name.
/// `lifecycle` merges.
fn override_body(original: &mut Body, changes: Body) {
    let is_replaced = |name: &Name| {
        changes.attributes.iter().any(|attribute| attribute.name == *name)
            || changes.blocks.iter().any(|block| block.name() == name)
    };
    original.attributes.retain(|attribute| !is_replaced(&attribute.name));
    original.blocks.retain(|block| &*block.kind == "lifecycle" || !is_replaced(block.name()));
    original.attributes.extend(changes.attributes);
    for block in changes.blocks {
        match original
            .blocks
            .iter_mut()
            .find(|existing| &*existing.kind == "lifecycle" && existing.kind == block.kind)
        {
            Some(lifecycle) => override_body(&mut lifecycle.body, block.body),
            None => original.blocks.push(block),
        }
    }
}
