//! Which clusters a manifest is meant for, going by the tree of folders.

use std::collections::HashMap;
use std::path::Path;

/// A list of absolute folders, indexed so that a look-up does not grow with their number.
pub(crate) struct FolderIndex<'a>(HashMap<&'a Path, Entry>);

/// The indexes of the listed folders that are one folder, and of those below it.
#[derive(Default)]
struct Entry {
    own: Vec<usize>,
    below: Vec<usize>,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Nearest<'a> {
    /// Look-ups with the same key have the same indexes.
    pub key: Option<&'a Path>,
    pub indexes: &'a [usize],
}

impl<'a> FolderIndex<'a> {
    pub fn new(folders: impl Iterator<Item = &'a Path>) -> FolderIndex<'a> {
        let mut entries = HashMap::<_, Entry>::new();
        for (at, folder) in folders.enumerate() {
            entries.entry(folder).or_default().own.push(at);
            for above in folder.ancestors().skip(1) {
                entries.entry(above).or_default().below.push(at);
            }
        }
        FolderIndex(entries)
    }

    /// The listed folders that are nearest to `folder`. One above it is nearer than one beside it.
    pub fn nearest(&self, folder: &Path) -> Nearest<'_> {
        let found = folder.ancestors().find_map(|above| self.0.get_key_value(above));
        found.map_or(Nearest::default(), |(&key, entry)| Nearest {
            key: Some(key),
            indexes: if entry.own.is_empty() { &entry.below } else { &entry.own },
        })
    }
}

#[cfg(test)]
#[test]
fn the_nearest_folders_share_the_longest_path_and_one_above_wins() {
    let folders = ["/r/prod/eu", "/r/prod/us", "/r/dev", "/r/dev/old"];
    let index = FolderIndex::new(folders.iter().map(Path::new));
    for (folder, nearest) in [
        ("/r/prod/eu/apps", &[0][..]),
        ("/r/prod/apps", &[0, 1]),
        ("/r/dev/apps", &[2]),
        ("/r/apps", &[0, 1, 2, 3]),
    ] {
        assert_eq!(index.nearest(Path::new(folder)).indexes, nearest, "{folder}");
    }
}
