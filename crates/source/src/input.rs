//! The paths that a user names: files, folders and standard input.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::{Encoding, MAX_FILE_BYTES, ReadError, Unread, encoding};

/// One file to read.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Input {
    /// The file's path, or `-` for standard input.
    pub path: PathBuf,
    /// Whether the user named this file itself, not a folder above it.
    pub is_named: bool,
}

impl Input {
    /// The files that `path` stands for, in name order. Hidden folders and links to folders
    /// are not entered, and of a folder's entries only regular files are read.
    pub fn expand(path: &Path) -> Vec<Result<Input, Unread>> {
        if !path.is_dir() || is_stdin(path) {
            return vec![Ok(Input { path: path.to_owned(), is_named: true })];
        }
        let is_hidden_folder = |entry: &DirEntry| {
            entry.depth() > 0
                && entry.file_type().is_dir()
                && entry.file_name().as_encoded_bytes().starts_with(b".")
        };
        WalkDir::new(path)
            .sort_by_file_name()
            .into_iter()
            .filter_entry(|entry| !is_hidden_folder(entry))
            .filter_map(|entry| match entry {
                Ok(entry) => {
                    is_file_or_dead_link(entry.path()).then(|| Ok(Input::found(entry.path())))
                }
                Err(error) => {
                    let reason = error.io_error().map_or(error.to_string(), io::Error::to_string);
                    Some(Err(Unread::new(error.path().unwrap_or(path), reason)))
                }
            })
            .collect()
    }

    /// The files directly in `folder`, in name order. The empty path is the working folder.
    pub fn children(folder: &Path) -> Result<Vec<Input>, ReadError> {
        let mut files = Vec::new();
        for entry in fs::read_dir(Path::new(".").join(folder))? {
            let path = folder.join(entry?.file_name());
            if is_file_or_dead_link(&path) {
                files.push(Input::found(&path));
            }
        }
        files.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(files)
    }

    fn found(path: &Path) -> Input {
        Input { path: path.strip_prefix(".").unwrap_or(path).to_owned(), is_named: false }
    }

    pub fn is_stdin(&self) -> bool {
        self.is_named && is_stdin(&self.path)
    }

    /// Fails unless the file can be opened and begins as text.
    pub fn probe(&self) -> Result<(), ReadError> {
        encoding::decoded(self.open()?).map(drop)
    }

    pub fn text(&self) -> Result<(String, Encoding), ReadError> {
        read_text(self.open()?)
    }

    fn open(&self) -> io::Result<Box<dyn Read>> {
        Ok(if self.is_stdin() { Box::new(io::stdin()) } else { Box::new(File::open(&self.path)?) })
    }
}

/// Reads a whole stream as text, in whatever encoding it has.
pub fn read_text(stream: impl Read) -> Result<(String, Encoding), ReadError> {
    let (reader, encoding) = encoding::decoded(stream)?;
    let mut bytes = Vec::new();
    if reader.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_FILE_BYTES {
        return Err(ReadError::TooLarge);
    }
    Ok((encoding_rs::UTF_8.decode_without_bom_handling(&bytes).0.into_owned(), encoding))
}

/// A link to nothing is kept, so that reading it reports what is missing.
fn is_file_or_dead_link(path: &Path) -> bool {
    path.is_file() || !path.exists()
}

fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_gives_its_files_in_order_without_hidden_folders() {
        let root = tempfile::tempdir().unwrap();
        for name in ["b.log", "a/z.log", ".git/config"] {
            let path = root.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, "x").unwrap();
        }
        #[cfg(unix)]
        std::os::unix::fs::symlink(root.path(), root.path().join("a/loop")).unwrap();

        let found: Vec<_> =
            Input::expand(root.path()).into_iter().map(|input| input.unwrap().path).collect();
        assert_eq!(found, [root.path().join("a/z.log"), root.path().join("b.log")]);
    }
}
