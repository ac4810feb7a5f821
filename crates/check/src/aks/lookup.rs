//! Finds the resource that a value means, by reference, by Azure's id or by name.

use std::collections::{HashMap, HashSet};

use super::data_sources;
use super::names::same;
use super::schema::{PARENTS, RAW_TYPES, SUBNET};
use crate::resources::{Field, Item, Resource, ResourceGraph, Text, only};

pub(super) struct Lookup<'g> {
    pub graph: &'g ResourceGraph,
    by_kind: HashMap<&'g str, Vec<&'g Resource>>,
    /// The keys are in small letters, since Azure ignores case.
    by_id: HashMap<String, &'g Resource>,
    by_name: HashMap<(&'g str, String), Vec<&'g Resource>>,
    /// What each data source stands for, by its index.
    subjects: HashMap<usize, &'g Resource>,
    children: HashMap<(&'g str, usize), Vec<&'g Resource>>,
    /// For each type, the values that name a parent which was not found.
    strays: HashMap<&'g str, Vec<Field<'g>>>,
    /// The Azure types that `azapi` resources make or change, in small letters.
    raw_types: HashSet<String>,
}

/// The resources of one type that belong to another, or their blocks in that other.
pub(super) struct Members<T> {
    pub found: Vec<T>,
    /// The input holds no others that may belong to it.
    pub is_whole: bool,
}

impl<'g> Lookup<'g> {
    pub fn of(graph: &'g ResourceGraph) -> Lookup<'g> {
        let mut lookup = Lookup {
            graph,
            by_kind: HashMap::new(),
            by_id: HashMap::new(),
            by_name: HashMap::new(),
            subjects: data_sources::subjects(graph),
            children: HashMap::new(),
            strays: HashMap::new(),
            raw_types: HashSet::new(),
        };
        for resource in &graph.resources {
            if lookup.subject(resource).is_some_and(|subject| subject.id == resource.id) {
                lookup.add(resource);
            }
        }
        for &(kind, argument, parent_kind) in PARENTS {
            for child in graph.all(kind) {
                match lookup.parent(child, argument, parent_kind) {
                    Some(parent) => {
                        lookup.children.entry((kind, parent.id)).or_default().push(child)
                    }
                    None => lookup.strays.entry(kind).or_default().push(child.at(argument)),
                }
            }
        }
        lookup
    }

    fn add(&mut self, resource: &'g Resource) {
        let kind = resource.kind.as_str();
        self.by_kind.entry(kind).or_default().push(resource);
        // An association has the id of its subnet.
        if !kind.ends_with("_association") {
            self.by_id.extend(resource.at("id").known().map(|id| (id.to_lowercase(), resource)));
        }
        if let Some(name) = resource.at("name").text() {
            self.by_name.entry((kind, name_key(name))).or_default().push(resource);
        }
        if RAW_TYPES.contains(&kind) {
            let written = resource.at("type").text().map_or("", Text::known_start);
            self.raw_types.extend(written.split('@').next().map(str::to_lowercase));
        }
    }

    fn subject(&self, resource: &'g Resource) -> Option<&'g Resource> {
        if resource.is_data { self.subjects.get(&resource.id).copied() } else { Some(resource) }
    }

    /// The resources of a type, and the data sources that read others of it.
    pub fn all(&self, kind: &str) -> &[&'g Resource] {
        self.by_kind.get(kind).map_or(&[], Vec::as_slice)
    }

    /// Whether `azapi` makes or changes resources whose Azure type ends with this, in small letters.
    pub fn has_raw(&self, ending: &str) -> bool {
        self.raw_types.iter().any(|kind| kind.is_empty() || kind.ends_with(ending))
    }

    /// The declared resource, of any type, whose id a value is.
    pub fn any(&self, value: &Item) -> Option<&'g Resource> {
        match value.known() {
            Some(id) => self.by_id.get(&id.to_lowercase()).copied(),
            None => only(value.links.iter().map(|&id| &self.graph.resources[id]))
                .filter(|_| value.text().is_some_and(is_one_piece))
                .and_then(|linked| self.subject(linked)),
        }
    }

    /// The declared resource of a type whose id a value is.
    pub fn find(&self, kind: &str, value: Field) -> Option<&'g Resource> {
        let found = self.any(value.item()?)?;
        // Users take a subnet's id from its association, so that the association is made first.
        let found = match kind == SUBNET && found.kind.ends_with("_association") {
            true => self.any(found.at("subnet_id").item()?)?,
            false => found,
        };
        (found.kind == kind).then_some(found)
    }

    /// The declared resource of a type whose id is the one element of a list.
    pub fn find_only(&self, kind: &str, list: Field) -> Option<&'g Resource> {
        // A plan has the references on the list, and may show no elements.
        let element = only(list.each().iter()).and_then(|element| self.any(element));
        let linked = || only(list.item()?.links.iter().map(|&id| &self.graph.resources[id]));
        element.or_else(linked).filter(|found| found.kind == kind && !found.is_data)
    }

    /// The resource that one of `child`'s arguments names.
    pub fn parent(&self, child: &Resource, argument: &str, kind: &'g str) -> Option<&'g Resource> {
        let value = child.at(argument);
        if argument.ends_with("_id") {
            return self.find(kind, value);
        }
        let name = value.text()?;
        let fits = |other: &&Resource| {
            let [own, others] = [child, other].map(|of| of.at("resource_group_name").text());
            !other.is_data
                && other.kind == kind
                && other.at("name").text().is_some_and(|own| same(own, name) != Some(false))
                && own.zip(others).is_none_or(|(own, others)| same(own, others) != Some(false))
        };
        let linked = value.item()?.links.iter().map(|&id| &self.graph.resources[id]);
        only(linked.filter(fits)).or_else(|| {
            let named = self.by_name.get(&(kind, name_key(name)))?;
            only(named.iter().copied().filter(fits)).filter(|_| same(name, name) == Some(true))
        })
    }

    pub fn children(&self, kind: &'g str, parent: &Resource) -> Members<&'g Resource> {
        let found = self.children.get(&(kind, parent.id)).cloned().unwrap_or_default();
        let is_another = |stray: &Field| {
            let names = stray.text().zip(parent.at("name").text());
            names.is_some_and(|(stray, own)| same(&stray.last_segment(), own) == Some(false))
        };
        let is_whole = self.graph.is_complete
            && found.iter().all(|child| child.is_certain)
            && self.strays.get(kind).is_none_or(|strays| strays.iter().all(is_another));
        Members { found, is_whole }
    }

    /// The one child of a type, if it surely exists.
    pub fn child(&self, kind: &'g str, parent: &Resource) -> Option<&'g Resource> {
        only(self.children(kind, parent).found.into_iter()).filter(|child| child.is_certain)
    }

    /// Routes or rules, which are either blocks of `parent` or resources of their own.
    pub fn members(&self, parent: &'g Resource, block: &str, kind: &'g str) -> Members<&'g Item> {
        let separate = self.children(kind, parent);
        // A plan lists in the parent what the separate resources were before it.
        let destroyed = self.graph.destroyed.iter().map(|(old, _)| old);
        let elsewhere =
            separate.found.iter().copied().chain(destroyed.filter(|old| old.kind == kind));
        let elsewhere: HashSet<_> = elsewhere.filter_map(|own| own.at("name").known()).collect();
        let inline = parent.at(block);
        let blocks = inline.each().iter().filter(|block| {
            block.is_certain
                && block.at("name").known().is_none_or(|name| !elsewhere.contains(name))
        });
        let resources = separate.found.iter().filter(|own| own.is_certain).map(|own| &own.body);
        Members {
            found: blocks.chain(resources).collect(),
            is_whole: separate.is_whole
                && inline.all().is_some()
                && !parent.ignored_changes.iter().any(|ignored| ignored == block),
        }
    }
}

/// False for a text such as `"${network.id}/subnets/a"`, which is not the id of what it refers to.
fn is_one_piece(text: &Text) -> bool {
    text.known_start().is_empty() && text.known_end().is_empty()
}

fn name_key(name: &Text) -> String {
    name.with_placeholders().to_lowercase()
}
