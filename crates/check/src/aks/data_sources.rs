//! What each data source stands for.

use std::collections::HashMap;

use super::names::is_same_resource;
use super::schema::SCHEMA;
use crate::resources::{Resource, ResourceGraph};

/// Each data source is compared with every resource of its type, so only this many of a type are read.
const MAX_OF_A_TYPE: usize = 500;

/// Maps a data source's index to the resource that it reads, or to the first data source that reads
/// the same. One that may or may not read a declared resource is left out.
pub(super) fn subjects(graph: &ResourceGraph) -> HashMap<usize, &Resource> {
    let mut subjects = HashMap::new();
    for kind in SCHEMA.data_types {
        let mut known = Vec::from_iter(graph.all(kind));
        let sources = graph.resources.iter().filter(|own| own.is_data && own.kind == *kind);
        for source in sources.take(MAX_OF_A_TYPE) {
            let verdict = |other: &Resource| is_same_resource(source, other);
            if let Some(&same) = known.iter().find(|other| verdict(other) == Some(true)) {
                subjects.insert(source.id, same);
            } else if known.iter().all(|other| other.is_data || verdict(other).is_some()) {
                subjects.insert(source.id, source);
                known.push(source);
            }
        }
    }
    subjects
}
