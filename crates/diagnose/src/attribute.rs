//! Sorts the files' evidence into one dossier per node.
//!
//! A route table or a pasted error names no node. It goes to a node only where there is no
//! doubt which: evidence under the wrong node makes a confident wrong answer.

use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;
use std::path::{Path, PathBuf};

use poolkeeper_model::evidence::{Dossier, Evidence, Fact, Subject};

use crate::read::{FileEvidence, Testimony};

pub(crate) fn dossiers(mut files: Vec<FileEvidence>) -> Vec<Dossier> {
    // A cluster's description is about all its nodes.
    let is_cluster_wide = |it: &mut Evidence| matches!(it.fact, Fact::Scopes(_));
    let cluster_wide: Vec<Evidence> = files
        .iter_mut()
        .flat_map(|file| file.unattributed.evidence.extract_if(.., is_cluster_wide))
        .collect();

    let places = Places::of(&files);
    let mut dossiers = BTreeMap::new();
    // Logs first, so that context can join them.
    files.sort_by_key(|file| !file.has_logs);
    for file in files {
        if !file.unattributed.evidence.is_empty() || !file.unattributed.last_heard.is_empty() {
            // Context that the user named beside the logs of just one subject is that subject's.
            let is_for_the_only = file.is_named && !file.has_logs && dossiers.len() == 1;
            let only = dossiers
                .keys()
                .next()
                .filter(|it| is_for_the_only && matches!(it, Subject::Unnamed(_)))
                .cloned();
            let owner = only.unwrap_or_else(|| places.owner(&file));
            file_under(&mut dossiers, owner, file.unattributed);
        }
        for (name, testimony) in file.nodes {
            file_under(&mut dossiers, Subject::Node(places.full_name(&name)), testimony);
        }
    }
    for dossier in dossiers.values_mut().filter(|it| it.pulls().next().is_some()) {
        dossier.evidence.extend_from_slice(&cluster_wide);
    }
    dossiers.into_values().map(with_exact_place).collect()
}

/// A subject with no name goes by its file rather than its folder, if it has only one.
fn with_exact_place(mut dossier: Dossier) -> Dossier {
    if let (Subject::Unnamed(place), [first, rest @ ..]) =
        (&mut dossier.subject, &dossier.evidence[..])
        && rest.iter().all(|it| it.quote.path == first.quote.path)
    {
        place.clone_from(&first.quote.path);
    }
    dossier
}

fn file_under(dossiers: &mut BTreeMap<Subject, Dossier>, subject: Subject, testimony: Testimony) {
    let empty =
        Dossier { subject: subject.clone(), evidence: Vec::new(), last_heard: BTreeMap::new() };
    let dossier = dossiers.entry(subject).or_insert(empty);
    dossier.evidence.extend(testimony.evidence);
    for (speaker, at) in testimony.last_heard {
        let last = dossier.last_heard.entry(speaker).or_insert(at);
        *last = last.later(at);
    }
}

/// Where each node is named.
struct Places {
    /// The longest spellings of each short name. A journal has `ip-10-0-1-2` where the cluster
    /// has `ip-10-0-1-2.ec2.internal`.
    spellings: BTreeMap<String, BTreeSet<String>>,
    /// The nodes named in each file, and below each folder.
    nodes_under: BTreeMap<PathBuf, BTreeSet<String>>,
    /// Nodes that have a folder named after them.
    housed: BTreeSet<String>,
}

impl Places {
    fn of(files: &[FileEvidence]) -> Places {
        let mut places = Places {
            spellings: BTreeMap::new(),
            nodes_under: BTreeMap::new(),
            housed: BTreeSet::new(),
        };
        let mentions =
            || files.iter().flat_map(|file| file.nodes.keys().map(|name| (&file.path, name)));
        for (_, name) in mentions().filter(|(_, name)| short(name) != name.to_lowercase()) {
            places.spellings.entry(short(name)).or_default().insert(name.to_lowercase());
        }
        for (path, name) in mentions() {
            let node = places.full_name(name);
            if path.parent().is_some_and(|folder| names(folder, &node)) {
                places.housed.insert(node.clone());
            }
            for place in enclosing(path) {
                places.nodes_under.entry(place.to_owned()).or_default().insert(node.clone());
            }
        }
        places
    }

    /// Node names are lower case, whatever the host's is.
    fn full_name(&self, name: &str) -> String {
        let name = name.to_lowercase();
        self.spellings.get(&name).and_then(only).cloned().unwrap_or(name)
    }

    /// The node in the file's path, or else the only one in the file or the nearest folder
    /// that has any.
    fn owner(&self, file: &FileEvidence) -> Subject {
        let nearest = enclosing(&file.path).find_map(|place| self.nodes_under.get(place));
        let nodes = nearest.into_iter().flatten();
        let in_path = nodes.filter(|node| names(&file.path, node)).max_by_key(|node| node.len());
        // Beside a node's own folder, other folders are other nodes'.
        let is_elsewhere = |node: &&String| {
            self.housed.contains(*node)
                && file.path.parent().is_none_or(|it| !self.nodes_under.contains_key(it))
        };
        match in_path.or(nearest.and_then(only).filter(|node| !is_elsewhere(node))) {
            Some(node) => Subject::Node(node.clone()),
            None if nearest.is_some() => Subject::Unnamed(file.path.clone()),
            None => {
                let folder = file.path.parent().filter(|it| !it.as_os_str().is_empty());
                Subject::Unnamed(folder.unwrap_or(Path::new(".")).to_owned())
            }
        }
    }
}

/// The path and its folders, then the whole input, which absolute and relative paths share.
fn enclosing(path: &Path) -> impl Iterator<Item = &Path> {
    path.ancestors().chain([Path::new("")])
}

fn short(name: &str) -> String {
    let is_address = name.parse::<IpAddr>().is_ok();
    name.split('.').next().filter(|_| !is_address).unwrap_or(name).to_lowercase()
}

/// Whether the node's name stands in the path as a word of its own.
fn names(path: &Path, node: &str) -> bool {
    let (path, node) = (path.to_string_lossy().to_lowercase(), short(node));
    path.match_indices(&node).any(|(at, _)| {
        !path[..at].ends_with(char::is_alphanumeric)
            && !path[at + node.len()..].starts_with(char::is_alphanumeric)
    })
}

fn only(items: &BTreeSet<String>) -> Option<&String> {
    items.first().filter(|_| items.len() == 1)
}
