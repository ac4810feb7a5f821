//! All that touches the disk: modules, the values of variables, and files that functions read.

mod call;
mod inputs;
mod manifest;
mod module;
mod role;
mod stand_in;
mod tree;
mod workspace;

use std::path::{Component, Path, PathBuf};

pub use call::Configuration;
pub(crate) use call::ModuleCall;
pub(crate) use inputs::{Assignment, Given};
pub use inputs::{Inputs, VarFile};
pub(crate) use module::{Kind, Module};
pub use role::FileRole;
pub(crate) use role::is_json;
pub use stand_in::{FindStandIn, StandIn, newest_minor, only_major};
pub(crate) use tree::FileTree;
pub use workspace::Workspace;

/// Like Terraform, resolves `..` in the text, not on disk. The working folder is the empty path.
pub(crate) fn normalise(path: &Path) -> PathBuf {
    let mut normalised = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if normalised.file_name().is_some() => drop(normalised.pop()),
            _ => normalised.push(component),
        }
    }
    normalised
}

/// The relative path from one normalised folder to another.
pub(crate) fn relative(from: &Path, to: &Path) -> PathBuf {
    let shared = from.components().zip(to.components()).take_while(|(a, b)| a == b).count();
    let up = from.components().skip(shared).map(|_| Component::ParentDir);
    up.chain(to.components().skip(shared)).collect()
}
