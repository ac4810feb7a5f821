//! What `terraform show -json` prints of a plan or of the state.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use poolkeeper_model::pools::{InputKind, Replacement};
use poolkeeper_source::{Node, Span, Value};
use poolkeeper_terraform::Sensitive;

use super::graph::{Resource, ResourceGraph};
use super::item::{Data, Item};
use super::references::Configuration;
use super::schema::Schema;
use super::text::Text;
use crate::objects::Fields;

/// Plans, the state as it is shown, and state files all have this key.
pub(crate) const VERSION_KEY: &str = "terraform_version";

/// One value, as each section of the document has it.
#[derive(Clone, Copy)]
struct Views<'a> {
    value: Option<&'a Node>,
    unknown: Option<&'a Node>,
    sensitive: Option<&'a Node>,
    /// `None` where the plan does not show what is written.
    written: Option<&'a Node>,
}

struct Reader<'a> {
    configuration: Configuration<'a>,
    sensitive: &'a mut Sensitive,
}

pub(crate) fn is_plan_or_state(document: &Node) -> bool {
    document.get("format_version").and(document.get(VERSION_KEY)).is_some()
}

/// Reads one provider's resources, and adds what must not be printed to `sensitive`.
pub(crate) fn read(
    document: &Node,
    schema: &Schema,
    sensitive: &mut Sensitive,
) -> (ResourceGraph, Vec<Replacement>) {
    let mut entries = all_resources(document);
    entries.extend(sources_read_early(document, schema));
    entries.retain(|entry| {
        let kind = entry.text("type");
        ((schema.is_relevant)(kind)
            || entry.text("mode") == "data" && schema.data_types.contains(&kind))
            && entry.get("deposed").or(entry.get("deposed_key")).is_none()
    });
    let staying =
        Vec::from_iter(entries.iter().copied().filter(|entry| actions(entry) != ["delete"]));
    let mut instances = HashMap::<_, Vec<_>>::new();
    for (id, entry) in staying.iter().enumerate() {
        if let Some((block, _)) =
            entry.text("address").strip_suffix(']').and_then(|open| open.rsplit_once('['))
        {
            instances.entry(block).or_default().push(id);
        }
    }
    let configuration = Configuration {
        instances,
        root: document
            .get("configuration")
            .and_then(|configuration| configuration.get("root_module")),
        ids: staying.iter().enumerate().map(|(id, entry)| (entry.text("address"), id)).collect(),
    };
    let mut reader = Reader { configuration, sensitive };
    let resources = staying.iter().enumerate().map(|(id, entry)| reader.after(id, entry)).collect();
    let deleted = entries.iter().filter(|entry| actions(entry).contains(&"delete"));
    let destroyed = deleted.map(|entry| (reader.before(entry), actions(entry).len() > 1)).collect();
    // A plan that is limited with `-target` says that it is not complete.
    let is_complete = document.get("complete").is_none_or(|complete| is_true(Some(complete)))
        && !is_true(document.get("errored"));
    let graph =
        ResourceGraph { resources, destroyed, is_complete, lacks_only_modules: is_complete };
    let replacements =
        entries.iter().filter_map(|entry| replacement(entry, &graph, schema)).collect();
    (graph, replacements)
}

/// The resources of any type that a state has, or that a plan does not delete.
pub(crate) fn staying_resources(document: &Node) -> impl Iterator<Item = &Node> {
    all_resources(document).into_iter().filter(|entry| actions(entry) != ["delete"])
}

fn all_resources(document: &Node) -> Vec<&Node> {
    let mut entries = Vec::new();
    match document.at("values.root_module") {
        Some(module) => gather(module, &mut entries),
        None => entries.extend(document.list("resource_changes")),
    }
    entries
}

/// The data sources that were read while planning. Only the state before the plan has them.
fn sources_read_early<'a>(document: &'a Node, schema: &Schema) -> Vec<&'a Node> {
    let mut entries = Vec::new();
    document.at("prior_state.values.root_module").inspect(|module| gather(module, &mut entries));
    let changes = document.list("resource_changes").iter();
    let deferred = BTreeSet::from_iter(changes.map(|change| change.text("address")));
    entries.retain(|entry| {
        entry.text("mode") == "data"
            && schema.data_types.contains(&entry.text("type"))
            && !deferred.contains(entry.text("address"))
    });
    entries
}

fn gather<'a>(module: &'a Node, resources: &mut Vec<&'a Node>) {
    resources.extend(module.list("resources"));
    module.list("child_modules").iter().for_each(|child| gather(child, resources));
}

/// What a plan does to a resource. A state has no actions.
fn actions(entry: &Node) -> Vec<&str> {
    let actions = entry.get("change").map_or(&[][..], |change| change.list("actions"));
    actions.iter().filter_map(Node::as_str).collect()
}

fn replacement(entry: &Node, graph: &ResourceGraph, schema: &Schema) -> Option<Replacement> {
    let kind = Some(entry.text("type"))
        .filter(|&kind| schema.cluster_and_pool_types().any(|own| own == kind))?;
    let (old, _) = graph.destroyed.iter().find(|(old, _)| old.name == entry.text("address"))?;
    let successor = match actions(entry)[..] {
        ["delete", "create"] => None,
        // A resource was renamed with no `moved` block.
        ["delete"] => {
            let is_same = |other: &Resource, key| {
                let name = |of: &Resource| of.at(key).text().map(Text::last_segment);
                name(other) == name(old)
            };
            let mut new = graph.all(kind).filter(|other| other.input_kind == InputKind::Written);
            Some(
                new.find(|other| schema.identifying.iter().all(|key| is_same(other, key)))?
                    .name
                    .clone(),
            )
        }
        _ => return None,
    };
    let change = entry.get("change")?;
    let dotted =
        |path: &Node| Vec::from_iter(path.items().iter().filter_map(Node::as_str)).join(".");
    Some(Replacement {
        name: old.name.clone(),
        span: change.entry("actions")?.span(),
        platform: schema.platform,
        is_cluster: schema.cluster_types.contains(&kind),
        reasons: change.list("replace_paths").iter().map(dotted).collect(),
        successor,
    })
}

impl<'a> Reader<'a> {
    /// The resource as it is in the state, or as the plan leaves it.
    fn after(&mut self, id: usize, entry: &'a Node) -> Resource {
        let Some(change) = entry.get("change") else {
            let views = Views::plain(entry.get("values"), entry.get("sensitive_values"));
            return Resource { id, ..self.resource(entry, views, InputKind::Live) };
        };
        let input_kind = match actions(entry)[..] {
            ["forget"] => return Resource { id, ..self.before(entry) },
            ["update"] => InputKind::Changed,
            ["no-op" | "read"] => InputKind::Live,
            _ => InputKind::Written,
        };
        let views = Views {
            unknown: change.get("after_unknown"),
            written: self.configuration.expressions_of(entry),
            ..Views::plain(change.get("after"), change.get("after_sensitive"))
        };
        let mut resource = self.resource(entry, views, input_kind);
        if let Some(block) = self.configuration.block_of(entry) {
            let dependencies = block.list("depends_on").iter().filter_map(Node::as_str);
            resource.body.add_meta_arguments(dependencies, block.get("provisioners").is_some());
        }
        Resource { id, ..resource }
    }

    fn before(&mut self, entry: &'a Node) -> Resource {
        let side = |key| entry.get("change").and_then(|change| change.get(key));
        self.resource(
            entry,
            Views::plain(side("before"), side("before_sensitive")),
            InputKind::Live,
        )
    }

    /// The resource's `id` is left for the caller to set.
    fn resource(&mut self, entry: &Node, views: Views, input_kind: InputKind) -> Resource {
        let span = entry.entry("address").map_or(entry.span, |address| address.span());
        Resource {
            id: usize::MAX,
            name: entry.text("address").to_owned(),
            kind: entry.text("type").to_owned(),
            is_data: entry.text("mode") == "data",
            is_certain: true,
            input_kind,
            ignored_changes: Vec::new(),
            body: Item::new(Data::Map(self.fields(views, entry)), span),
        }
    }

    fn fields(&mut self, views: Views, owner: &Node) -> BTreeMap<String, Item> {
        let sections = [views.value, views.unknown].into_iter().flatten();
        let mut seen = BTreeSet::new();
        let entries =
            sections.flat_map(Node::entries).filter(|entry| seen.insert(entry.key.as_str()));
        let fields = entries.filter_map(|entry| {
            let inner = views.inside(|map| map.get(&entry.key));
            // In a plan, what the provider will fill in is unknown, like what depends on another
            // resource. Only the configuration tells them apart. A switch is off by default.
            let is_filled_in = is_true(inner.unknown)
                || inner.value.is_some_and(|value| value.value == Value::Bool(false));
            if views.written.is_some() && inner.written.is_none() && is_filled_in {
                return None;
            }
            Some((entry.key.clone(), self.item(inner, entry.span(), owner)?))
        });
        fields.collect()
    }

    fn item(&mut self, views: Views, span: Span, owner: &Node) -> Option<Item> {
        // An expression has `references` or `constant_value`, and blocks are a list.
        let blocks = views.written.map_or(&[][..], Node::items);
        let data = match views.value.map(|node| &node.value) {
            _ if is_true(views.unknown) => Data::Text(Text::unknown()),
            Some(Value::List(items)) => {
                let elements = items.iter().enumerate().filter_map(|(at, node)| {
                    let written = blocks.get(at).filter(|_| blocks.len() == items.len());
                    let inner = Views { written, ..views.inside(|list| list.items().get(at)) };
                    let place = node.entry("name").map_or(node.span, |name| name.span());
                    let Value::Map(_) = node.value else { return self.item(inner, place, owner) };
                    Some(Item::new(Data::Map(self.fields(inner, owner)), place))
                });
                Data::List(elements.collect())
            }
            Some(Value::Map(_)) => Data::Map(self.fields(Views { written: None, ..views }, owner)),
            _ => Data::Text(Text::of_scalar(views.value?)?),
        };
        let links = views.written.map(|written| self.configuration.links(written, owner));
        let (links, references) = links.unwrap_or_default();
        let is_sensitive = is_true(views.sensitive);
        let item = Item { links, references, is_sensitive, ..Item::new(data, span) };
        if item.is_sensitive {
            self.sensitive.used.insert(span);
            self.sensitive.texts.extend(item.known().map(str::to_owned));
        } else if let Data::List(items) = &item.data
            && items.iter().any(|element| element.is_sensitive)
        {
            self.sensitive.used.insert(span);
        }
        Some(item)
    }
}

impl<'a> Views<'a> {
    fn plain(value: Option<&'a Node>, sensitive: Option<&'a Node>) -> Views<'a> {
        Views { value, unknown: None, sensitive, written: None }
    }

    /// All that is inside a sensitive value is sensitive.
    fn inside(self, pick: impl Fn(&'a Node) -> Option<&'a Node>) -> Views<'a> {
        Views {
            value: self.value.and_then(&pick),
            unknown: self.unknown.and_then(&pick),
            sensitive: self
                .sensitive
                .and_then(|flags| if is_true(Some(flags)) { Some(flags) } else { pick(flags) }),
            written: self.written.and_then(&pick),
        }
    }
}

fn is_true(node: Option<&Node>) -> bool {
    node.is_some_and(|node| node.value == Value::Bool(true))
}
