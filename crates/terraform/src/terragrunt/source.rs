//! Where the module is that `terraform.source` names.

use std::path::PathBuf;

use super::config::Source;
use super::context::Context;
use crate::Value;

pub(super) enum Location {
    /// An absolute path.
    Folder(PathBuf),
    /// The `source` and `version` that a call of the same module would have.
    Remote(String, Option<String>),
}

/// Where an unknown condition chooses between a release and the working copy, the copy is taken.
pub(super) fn locate(source: &Source, version: Option<&Value>, context: &Context) -> Location {
    let folder =
        |choice: &Value| context.path(choice, &context.folder).filter(|path| path.is_dir());
    let folders = Vec::from_iter(source.choices.iter().filter_map(folder));
    if let [only] = &folders[..] {
        return Location::Folder(only.clone());
    }
    let text = source.choices.first().and_then(Value::with_placeholders).unwrap_or_default();
    let Some(address) = text.strip_prefix("tfr://") else {
        return Location::Remote(text.replace("//.?", "?"), None);
    };
    let (address, query) = address.split_once('?').unwrap_or((address, ""));
    let pinned = query.split('&').find_map(|pair| pair.strip_prefix("version=")).map(String::from);
    let address = address.trim_start_matches('/').trim_end_matches("//.");
    Location::Remote(address.to_owned(), pinned.or_else(|| version?.as_string()))
}
