//! The commands that the manual shows. Tests of several crates share this.

#![allow(dead_code, reason = "each crate uses a part")]

use std::fs;
use std::path::{Path, PathBuf};

pub fn repository() -> &'static Path {
    let mut folders = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors();
    folders.find(|folder| folder.join("CONTRIBUTING.md").exists()).expect("a repository")
}

pub fn pages() -> Vec<PathBuf> {
    let mut files = entries(repository());
    files.extend(entries(&repository().join("examples")));
    files.extend(files_under(&repository().join("docs")));
    files.retain(|path| path.extension().is_some_and(|extension| extension == "md"));
    files
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).expect("a folder").flatten().map(|entry| entry.path()).collect()
}

fn files_under(path: &Path) -> Vec<PathBuf> {
    if path.is_dir() {
        entries(path).iter().flat_map(|entry| files_under(entry)).collect()
    } else {
        vec![path.to_owned()]
    }
}

/// The text of each block in this language.
pub fn blocks(page: &Path, language: &str) -> Vec<String> {
    let text = fs::read_to_string(repository().join(page)).expect("a page");
    let after_fences =
        Vec::from_iter(text.split(&format!("```{language}\n")).skip(1).map(String::from));
    after_fences.iter().filter_map(|rest| Some(rest.split_once("```")?.0.to_owned())).collect()
}
