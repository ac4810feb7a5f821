//! One of the sets of values that a root module is applied with.

use std::collections::BTreeSet;
use std::path::PathBuf;

use poolkeeper_source::{FileId, Span};

#[derive(Debug, Clone)]
pub struct Environment {
    /// Its name in `poolkeeper.toml`, or else the path of its file of values or its Terragrunt unit.
    pub name: String,
    /// The folder of the module, which its other environments share.
    pub(crate) module: PathBuf,
    /// The files that its values come from.
    pub(crate) files: BTreeSet<FileId>,
    /// Where a Terragrunt unit names its module.
    pub(crate) unit: Option<Span>,
}

impl Environment {
    pub fn is_unit(&self) -> bool {
        self.unit.is_some()
    }
}
