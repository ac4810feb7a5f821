//! An evaluated root module.

use std::collections::{BTreeMap, HashMap};

use poolkeeper_model::pools::InputKind;
use poolkeeper_source::Span;
use poolkeeper_terraform::{self as terraform, Block, Mode, ResourceId, Root, Value};

use super::graph::{Resource, ResourceGraph, UNREAD_MODULE};
use super::item::{Data, Item};
use super::schema::Schema;
use super::text::{Piece, Text};

/// A stand-in's resource has the caller's object that asks for it in this argument.
const DECLARED_AT: &str = "declared_at";

/// The graph is empty if there is no cluster and no pool, and then nothing is evaluated.
pub(crate) fn read(root: &Root, schema: &Schema) -> ResourceGraph {
    let types = root.types();
    if !schema.cluster_and_pool_types().any(|kind| types.contains(kind)) {
        return ResourceGraph::default();
    }
    read_all(root, schema)
}

/// Reads the resources whether or not there is a cluster or a pool among them.
pub(crate) fn read_all(root: &Root, schema: &Schema) -> ResourceGraph {
    let managed = root.types().iter().filter(|kind| (schema.is_relevant)(kind));
    let data = schema.data_types.iter().map(|kind| root.data_sources(kind));
    let found = Vec::from_iter(managed.map(|kind| root.resources(kind)).chain(data).flatten());
    let ids = &found.iter().enumerate().map(|(at, resource)| (resource.id, at)).collect();
    let reader = Reader { root, schema, ids, call: None };
    let resources = found.iter().enumerate().map(|(id, resource)| Resource {
        id,
        name: resource.address.clone(),
        kind: resource.type_name().to_owned(),
        is_data: resource.mode == Mode::Data,
        is_certain: resource.is_certain,
        input_kind: InputKind::Written,
        ignored_changes: resource.ignored_changes.clone(),
        body: Reader { call: call_of(resource, root), ..reader }.resource(resource),
    });
    let calls = if (schema.is_relevant)(UNREAD_MODULE) { root.unread_calls() } else { Vec::new() };
    let modules = calls.iter().zip(found.len()..).map(|(call, id)| Resource {
        id,
        name: call.name.clone(),
        kind: UNREAD_MODULE.to_owned(),
        is_data: false,
        is_certain: true,
        input_kind: InputKind::Written,
        ignored_changes: Vec::new(),
        body: Item::new(Data::Map(reader.fields(call)), call.span),
    });
    ResourceGraph { resources: resources.chain(modules).collect(), ..ResourceGraph::default() }
}

/// Where the user asks for a resource of a stand-in: at an object such as one node group's, or else
/// at the module's call.
fn call_of(resource: &terraform::Resource, root: &Root) -> Option<Span> {
    if !root.is_in_stand_in(resource.body.span) {
        return None;
    }
    let object = resource.body.value(DECLARED_AT).map(|object| object.origin);
    let mut places = object.into_iter().chain(resource.calls.iter().rev().copied());
    places.find(|&place| !root.is_in_stand_in(place))
}

#[derive(Clone, Copy)]
struct Reader<'a, 'w> {
    root: &'a Root<'w>,
    schema: &'a Schema,
    ids: &'a HashMap<ResourceId, usize>,
    /// What is shown in place of any place in a stand-in.
    call: Option<Span>,
}

impl Reader<'_, '_> {
    /// The resource's body, with the arguments that it takes from its provider block.
    fn resource(&self, resource: &terraform::Resource) -> Item {
        let mut fields = self.fields(&resource.body);
        let inherited = (self.schema.inherited)(resource.type_name());
        if inherited.iter().any(|(name, _)| !fields.contains_key(*name))
            && let Some(provider) = self.root.provider_of(resource)
        {
            let provided = Reader { call: None, ..*self }.fields(&provider);
            for (name, source) in inherited {
                if let Some(own) = provided.get(*source) {
                    fields.entry((*name).into()).or_insert_with(|| own.clone());
                }
            }
        }
        let span = self.shown(resource.body.span);
        let mut body = Item::new(Data::Map(fields), span);
        let dependencies = resource.dependencies.iter().map(String::as_str);
        body.add_meta_arguments(dependencies, resource.has_provisioner);
        Item { origin: self.call, is_from_module: self.call.is_some(), ..body }
    }

    fn shown(&self, span: Span) -> Span {
        match self.call.filter(|_| self.root.is_in_stand_in(span)) {
            // Only the start is marked, since a call's object may take many lines.
            Some(call) => Span { end: call.end.min(call.start + 1), ..call },
            None => span,
        }
    }

    fn fields(&self, block: &Block) -> BTreeMap<String, Item> {
        let mut fields = BTreeMap::new();
        for nested in
            block.blocks.iter().filter(|nested| !self.schema.maps.contains(&nested.name.as_str()))
        {
            let item = Item::new(Data::Map(self.fields(nested)), self.shown(nested.span));
            let list = fields
                .entry(nested.name.clone())
                .or_insert_with(|| Item::new(Data::List(Vec::new()), self.shown(nested.span)));
            if let Data::List(items) = &mut list.data {
                items.push(Item { is_certain: nested.is_certain, ..item });
            }
        }
        for (name, attribute) in block.attributes.iter().filter(|(name, _)| *name != DECLARED_AT) {
            fields
                .entry(name.clone())
                .or_insert_with(|| self.value(&attribute.value, attribute.span));
        }
        fields
    }

    /// `attribute` is the span of the attribute that holds the value, at whatever depth.
    fn value(&self, value: &Value, attribute: Span) -> Item {
        // Secrets are hidden by the place of their use, which a stand-in does not have.
        let has_open_entry = value.as_map().is_some_and(|entries| {
            entries.values().any(|entry| !entry.is_sensitive() || entry.pieces().is_none())
        });
        if self.call.is_some() && value.is_sensitive() && !has_open_entry {
            return Item::new(Data::Text(Text::unknown()), self.shown(attribute));
        }
        let mut sources =
            Vec::from_iter(value.reference().and_then(|reference| reference.resource));
        let data = if let Some(items) = value.as_items() {
            let items = items.iter().filter(|element| !element.is_null());
            Data::List(items.map(|element| self.value(element, attribute)).collect())
        } else if let Some(entries) = value.as_map() {
            let entries = entries.iter().filter(|(_, entry)| !entry.is_null());
            Data::Map(
                entries
                    .map(|(key, entry)| (key.to_string(), self.value(entry, attribute)))
                    .collect(),
            )
        } else {
            let piece = |piece| match piece {
                terraform::Piece::Text(text) => Piece::Known(text),
                terraform::Piece::Symbol(symbol) => {
                    sources.extend(symbol.resource);
                    Piece::Symbol(symbol.to_string())
                }
                terraform::Piece::Unknown => Piece::Unknown,
            };
            Data::Text(
                value
                    .pieces()
                    .map_or(Text::unknown(), |pieces| Text::joined(pieces.into_iter().map(piece))),
            )
        };
        // A list that is put together, as by `concat`, is written where its elements are.
        let first = value.as_items().and_then(<[Value]>::first).map(|first| first.origin);
        let origin = first
            .filter(|&first| !holds(value.origin, first) && !holds(attribute, first))
            .unwrap_or(value.origin);
        let mut links =
            Vec::from_iter(sources.iter().filter_map(|source| self.ids.get(source).copied()));
        links.dedup();
        let made_from = value.made_from().filter(|_| !value.is_sensitive());
        let is_hidden = self.root.is_in_stand_in(origin);
        let span = if self.call.is_some() { self.shown(origin) } else { attribute };
        Item {
            origin: (!holds(span, origin) && !is_hidden).then_some(origin),
            links,
            is_sensitive: value.is_sensitive(),
            is_from_module: is_hidden && self.call.is_some(),
            made_from: made_from.map(|source| self.value(source, attribute).into()),
            ..Item::new(data, span)
        }
    }
}

fn holds(outer: Span, inner: Span) -> bool {
    outer.file == inner.file && (outer.start..=outer.end).contains(&inner.start)
}
