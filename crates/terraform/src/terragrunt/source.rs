//! Where the module is that `terraform.source` names.

use std::path::PathBuf;

use super::config::Source;
use super::context::Context;
use crate::{Piece, Value};

pub(super) enum Location {
    /// An absolute path.
    Folder(PathBuf),
    /// The source, with `*` for each part that is unknown.
    Remote(String),
}

/// Where an unknown condition chooses between a release and the working copy, the copy is taken.
pub(super) fn locate(source: &Source, version: Option<&Value>, context: &Context) -> Location {
    let folder =
        |choice: &Value| context.path(choice, &context.folder).filter(|path| path.is_dir());
    let folders = Vec::from_iter(source.choices.iter().filter_map(folder));
    if let [only] = &folders[..] {
        return Location::Folder(only.clone());
    }
    let pieces = source.choices.first().and_then(Value::pieces).unwrap_or_default();
    let text = |piece| if let Piece::Text(text) = piece { text } else { "*".to_owned() };
    let mut source = String::from_iter(pieces.into_iter().map(text));
    source.extend(version.and_then(Value::as_string).map(|version| format!("?version={version}")));
    Location::Remote(source)
}

/// The `source` and `version` that a call of the same module would have.
pub(super) fn as_call(source: &str) -> (String, Option<&str>) {
    let Some(address) = source.strip_prefix("tfr://") else {
        return (source.replace("//.?", "?"), None);
    };
    let (address, query) = address.split_once('?').unwrap_or((address, ""));
    let version = query.split('&').find_map(|pair| pair.strip_prefix("version="));
    (address.trim_start_matches('/').trim_end_matches("//.").to_owned(), version)
}
