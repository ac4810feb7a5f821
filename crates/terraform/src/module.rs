//! One folder of Terraform files.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use poolkeeper_source::{Node, SourceFile, json};

use crate::ParseError;
use crate::syntax::{self, Attribute, Block};

/// Modules by folder.
pub type Modules = BTreeMap<PathBuf, Module>;

/// What Terraform does with a file, which its name alone decides. In the order of reading.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum FileRole {
    Configuration,
    Override,
    Variables,
    AutoVariables,
}

impl FileRole {
    pub fn of(path: &Path) -> Option<FileRole> {
        let name = path.file_name()?.to_str().filter(|name| !name.starts_with('.'))?;
        if let Some(stem) = name.strip_suffix(".tf") {
            let is_override = stem == "override" || stem.ends_with("_override");
            return Some(if is_override { FileRole::Override } else { FileRole::Configuration });
        }
        match name.strip_suffix(".json").unwrap_or(name) {
            "terraform.tfvars" => Some(FileRole::Variables),
            name => name.ends_with(".auto.tfvars").then_some(FileRole::AutoVariables),
        }
    }
}

/// A variable's value from a file.
#[derive(Debug)]
pub(crate) enum Assignment {
    Hcl(Attribute),
    Json(Node),
}

#[derive(Debug, Default)]
pub struct Module {
    /// Variables, outputs, resources and module calls, keyed as `var.region`, `output.id`,
    /// `google_compute_network.vpc` and `module.gke`.
    pub(crate) blocks: BTreeMap<String, Block>,
    pub(crate) locals: BTreeMap<String, Attribute>,
    /// These count only when the module is the root.
    pub(crate) assignments: BTreeMap<String, Assignment>,
    /// A file that sets values could not be parsed, so no variable's value can be trusted.
    pub(crate) has_lost_values: bool,
    /// A file that does not parse is left out, and what it declares is unknown.
    pub errors: Vec<ParseError>,
}

impl Module {
    pub fn parse<'a>(files: impl IntoIterator<Item = (FileRole, &'a SourceFile)>) -> Module {
        let mut files: Vec<_> = files.into_iter().collect();
        files.sort_by_key(|&(role, file)| (role, &file.path));
        let mut module = Module::default();
        for (role, file) in files {
            if let Err(error) = module.add(role, file) {
                module.has_lost_values |= role != FileRole::Configuration;
                module.errors.push(error);
            }
        }
        module
    }

    fn add(&mut self, role: FileRole, file: &SourceFile) -> Result<(), ParseError> {
        if role <= FileRole::Override {
            syntax::parse(file)?.blocks.into_iter().for_each(|block| self.declare(block, role));
        } else if file.path.extension().is_some_and(|extension| extension == "json") {
            for entry in json::parse(file).map_err(ParseError::Invalid)?.entries() {
                self.assignments.insert(entry.key.clone(), Assignment::Json(entry.node.clone()));
            }
        } else {
            let attributes = syntax::parse(file)?.attributes.into_iter();
            self.assignments.extend(attributes.map(|(name, it)| (name, Assignment::Hcl(it))));
        }
        Ok(())
    }

    fn declare(&mut self, block: Block, role: FileRole) {
        let key = match (block.kind.as_str(), &block.labels[..]) {
            ("locals", _) => return self.locals.extend(block.body.attributes),
            ("variable", [name]) => format!("var.{name}"),
            (kind @ ("output" | "module"), [name]) => format!("{kind}.{name}"),
            ("resource", [kind, name]) => format!("{kind}.{name}"),
            _ => return,
        };
        match self.blocks.get_mut(&key) {
            Some(original) if role == FileRole::Override => original.body.override_with(block.body),
            _ => drop(self.blocks.insert(key, block)),
        }
    }

    /// The folders of the local modules that this one calls, given its own.
    pub fn called_folders(&self, own: &Path) -> Vec<PathBuf> {
        let calls = self.blocks.values().filter(|block| block.kind == "module");
        calls.filter_map(|call| called_folder(call, own)).collect()
    }
}

pub(crate) fn called_folder(call: &Block, caller: &Path) -> Option<PathBuf> {
    let source = call.body.attributes.get("source")?.expression.as_str()?;
    let is_local = source.starts_with("./") || source.starts_with("../");
    is_local.then(|| folder_key(&caller.join(source)))
}

/// How [`Modules`] spells a folder. Like Terraform, it resolves `..` in the text, not on disk.
pub fn folder_key(path: &Path) -> PathBuf {
    let mut folder = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if folder.file_name().is_some() => drop(folder.pop()),
            _ => folder.push(component),
        }
    }
    folder
}
