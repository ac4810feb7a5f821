//! A file of values that Terraform loads only when it is told to.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use poolkeeper_source::{Drafts, Encoding, FileId, Input, ReadError, SourceFile, Span, Unread};
use poolkeeper_terraform::{Inputs, VarFile};

use super::names;
use crate::policy::absolute;
use crate::reading::Reading;

pub(super) struct File {
    pub start: Span,
    /// The path as the user would type it.
    pub path: PathBuf,
    pub absolute: PathBuf,
    /// `None` if the file cannot be parsed, as a template cannot.
    pub values: Option<VarFile>,
    pub variables: BTreeSet<String>,
}

pub(crate) fn is_var_file(path: &Path) -> bool {
    let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    !name.starts_with('.') && name.strip_suffix(".json").unwrap_or(name).ends_with(".tfvars")
}

impl File {
    pub fn read(path: &Path, drafts: &Drafts, reading: &mut Reading) -> Option<File> {
        let (text, encoding) = match drafts.text(&Input { path: path.to_owned(), is_named: false })
        {
            Err(ReadError::Empty) => (String::new(), Encoding::Utf8),
            read => read.map_err(|error| reading.failed.push(Unread::new(path, error))).ok()?,
        };
        let id = reading.sources.add(path, text, encoding);
        Some(File::of(&reading.sources[id]))
    }

    pub fn of(file: &SourceFile) -> File {
        let mut values = VarFile::parse(file).ok();
        values.iter_mut().for_each(|values| values.forget(names::is_placeholder));
        let variables = values.iter().flat_map(VarFile::variables).map(|(name, _)| name.to_owned());
        File {
            start: file.span(0..0),
            path: file.path.clone(),
            absolute: absolute(&file.path),
            variables: variables.collect(),
            values,
        }
    }

    pub fn id(&self) -> FileId {
        self.start.file
    }

    pub fn apply(&self, inputs: &mut Inputs) {
        match &self.values {
            Some(values) => inputs.add_values(values),
            None => inputs.add_unapplied(None, self.start),
        }
    }

    /// Makes the variables that the file sets unknown.
    pub fn distrust(&self, inputs: &mut Inputs) {
        let mut own = Inputs::default();
        self.apply(&mut own);
        inputs.extend(&own.to_unapplied());
    }
}
