//! Writes a set of files that is only useful whole.

use std::fs;
use std::io::{ErrorKind, Write};
use std::path::Path;

use crate::output;

/// Writes all of these names and texts, or none. No file is overwritten.
pub fn write<'a>(
    folder: &Path,
    files: impl IntoIterator<Item = (&'a str, &'a str)>,
) -> Result<(), String> {
    let mut written = Vec::new();
    for (name, text) in files {
        let path = folder.join(name);
        let created = fs::create_dir_all(path.with_file_name(""))
            .and_then(|()| fs::File::create_new(&path))
            .inspect(|_| written.push(path.clone()));
        if let Err(error) = created.and_then(|mut file| file.write_all(text.as_bytes())) {
            // Failing to clean up changes nothing about what the user has to be told.
            written.iter().for_each(|path| drop(fs::remove_file(path)));
            let why = match error.kind() {
                ErrorKind::AlreadyExists => {
                    "the file already exists, and is not overwritten; name a new directory"
                        .to_owned()
                }
                _ => error.to_string(),
            };
            return Err(format!("{}: {why}", output::path(&path)));
        }
    }
    Ok(())
}
