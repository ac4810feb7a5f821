//! Follows a pool's references to its templates.

use std::collections::{HashMap, HashSet};

use poolkeeper_model::Given;
use poolkeeper_model::cluster_api::Reference;
use poolkeeper_source::{Node, Span};

use crate::object_index::Index;
use crate::objects::{Fields, Object};
use crate::resources::only;
use crate::setup::has_placeholder;

const CLUSTER: &str = "Cluster";
const SHOWN: usize = 3;

pub(super) struct Templates<'a> {
    pub index: Index<'a>,
    /// The first few objects of each kind.
    samples: HashMap<&'a str, Vec<Span>>,
    /// The kinds that have a name with a variable in it, which may turn out to be any name.
    open_kinds: HashSet<&'a str>,
    /// The objects of each kind that nothing refers to.
    unused: HashMap<&'a str, Vec<&'a Object>>,
}

impl<'a> Templates<'a> {
    pub fn of(index: Index<'a>) -> Templates<'a> {
        let (mut samples, mut open_kinds) = (HashMap::<_, Vec<_>>::new(), HashSet::new());
        for object in index.objects {
            let spans = samples.entry(object.kind.as_str()).or_default();
            spans.extend((spans.len() < SHOWN).then(|| object.span()));
            open_kinds.extend(has_placeholder(object.name()).then_some(object.kind.as_str()));
        }
        let (mut used, mut unused) = (HashSet::new(), HashMap::<_, Vec<_>>::new());
        index.objects.iter().for_each(|object| gather_references(&object.root, &mut used));
        for object in index.objects.iter().filter(|own| !used.contains(&(&*own.kind, own.name()))) {
            unused.entry(object.kind.as_str()).or_default().push(object);
        }
        Templates { index, samples, open_kinds, unused }
    }

    /// The object that a reference means, if there is just one that it can mean.
    pub fn find(&self, reference: &'a Node, from: &Object) -> Option<&'a Object> {
        let found = self.index.find(reference.text("kind"), reference.text("name"), from);
        only(found.into_iter()).map(|at| &self.index.objects[at])
    }

    /// Pools are often kept apart from their Cluster, so a name is doubted only beside a Cluster
    /// that no pool names.
    pub fn missing_cluster(&self, pool: &'a Object) -> Option<Reference> {
        let entry = pool.root.entry_at("spec.clusterName")?;
        let name = entry.node.as_str().filter(|name| !has_placeholder(name))?;
        if self.open_kinds.contains(CLUSTER) || !self.index.find(CLUSTER, name, pool).is_empty() {
            return None;
        }
        let is_beside = |other: &&&Object| {
            other.root.span.file == pool.root.span.file && other.root.at("spec.topology").is_none()
        };
        Some(Reference {
            kind: CLUSTER.to_owned(),
            name: Given { value: name.to_owned(), span: entry.span(), origin: None },
            others: vec![self.unused.get(CLUSTER)?.iter().find(is_beside)?.span()],
            meant: None,
        })
    }

    pub fn reference(&self, reference: &'a Node, from: &Object) -> Option<Reference> {
        let (kind, entry) = (reference.text("kind"), reference.entry("name")?);
        let name = entry.node.as_str()?;
        let is_missing = self.index.find(kind, name, from).is_empty()
            && !has_placeholder(name)
            && !self.open_kinds.contains(kind)
            // A reference to another namespace is not followed.
            && [from.root.text("metadata.namespace"), ""].contains(&reference.text("namespace"));
        let is_near = |other: &&Object| {
            other.root.text("metadata.namespace") == from.root.text("metadata.namespace")
        };
        let unused = self.unused.get(kind).and_then(|all| only(all.iter().copied()));
        Some(Reference {
            meant: unused.filter(is_near).map(|own| own.name().to_owned()),
            kind: kind.to_owned(),
            name: Given { value: name.to_owned(), span: entry.span(), origin: None },
            others: self.samples.get(kind).filter(|_| is_missing).cloned().unwrap_or_default(),
        })
    }
}

fn gather_references<'a>(node: &'a Node, found: &mut HashSet<(&'a str, &'a str)>) {
    found.extend(node.get("kind").and_then(Node::as_str).map(|kind| (kind, node.text("name"))));
    found.extend(node.get("clusterName").and_then(Node::as_str).map(|name| (CLUSTER, name)));
    let inner = node.entries().iter().map(|entry| &entry.node).chain(node.items());
    inner.for_each(|inner| gather_references(inner, found));
}
