//! The resources of one root module, plan or state, and how one of them names another.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use poolkeeper_model::pools::InputKind;

use super::documents::mentions;
use super::schema::{CLUSTER, SCRIPTS, TEMPLATE, VPC};
use crate::resources::{Field, Item, Piece, Resource, ResourceGraph, Text, UNREAD_MODULE, only};

/// What a module of these publishers makes can be told from its name and its arguments.
const KNOWN_PUBLISHERS: [&str; 2] = ["terraform-aws-modules/", "aws-ia/"];

/// These modules only work out values.
const WITHOUT_RESOURCES: [&str; 3] =
    ["cloudposse/label/null", "hashicorp/dir/template", "hashicorp/subnets/cidr"];

/// A type that refers, the argument by which it does, and the type that it refers to.
type Relation = (&'static str, &'static str, &'static str);

pub(super) struct Account<'g> {
    pub graph: &'g ResourceGraph,
    /// Terraform runs commands, which may change anything in the cluster.
    pub runs_commands: bool,
    by_kind: HashMap<&'g str, Vec<&'g Resource>>,
    /// The managed resources by their type, and by their id or name.
    by_name: HashMap<(&'g str, String), Vec<&'g Resource>>,
    referrers: RefCell<HashMap<Relation, Rc<Referrers<'g>>>>,
    unread: RefCell<HashMap<(&'static [&'static str], Reach), bool>>,
    /// The resources that the modules of terraform-aws-modules call `this[0]`, by address.
    main_resources: HashMap<&'g str, &'g Resource>,
}

#[derive(Clone, Copy)]
pub(super) enum Target<'g> {
    Found(&'g Resource),
    /// The value names something that is not managed here.
    Elsewhere,
    Unknown,
}

/// Where an unread module would have to make something.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Reach {
    Account,
    Cluster,
}

#[derive(Default)]
struct Referrers<'g> {
    by_target: HashMap<usize, Vec<&'g Resource>>,
    has_unknown_target: bool,
}

impl<'g> Account<'g> {
    pub fn new(graph: &'g ResourceGraph) -> Account<'g> {
        let (mut by_kind, mut by_name) = (HashMap::<_, Vec<_>>::new(), HashMap::<_, Vec<_>>::new());
        for resource in graph.resources.iter().filter(|resource| !resource.is_data) {
            by_kind.entry(resource.kind.as_str()).or_default().push(resource);
            let mut names = Vec::from_iter(
                ["id", "name"].iter().filter_map(|key| name_in(resource.at(key).text()?)),
            );
            names.dedup();
            for name in names {
                by_name.entry((resource.kind.as_str(), name)).or_default().push(resource);
            }
        }
        let main =
            graph.resources.iter().filter(|own| own.is_certain && own.name.ends_with(".this[0]"));
        Account {
            main_resources: main.map(|own| (own.name.as_str(), own)).collect(),
            graph,
            runs_commands: graph.resources.iter().any(may_run_commands),
            by_kind,
            by_name,
            referrers: RefCell::default(),
            unread: RefCell::default(),
        }
    }

    pub fn all(&self, kind: &str) -> impl Iterator<Item = &'g Resource> + Clone + use<'_, 'g> {
        self.by_kind.get(kind).into_iter().flatten().copied()
    }

    /// The resources and data sources that a value was read from.
    pub fn linked(&self, value: &Item) -> impl Iterator<Item = &'g Resource> + Clone {
        value.links.iter().filter_map(|&id| self.graph.resources.get(id))
    }

    /// The managed resource of a type that a reference, an id, a name or an ARN means.
    pub fn target(&self, kind: &'static str, value: &Item) -> Target<'g> {
        let linked = self.linked(value).filter(|linked| linked.kind == kind);
        if let Some(found) = only(linked.clone().filter(|linked| !linked.is_data)) {
            return Target::Found(found);
        }
        let name = value.text().and_then(name_in);
        let named = name.and_then(|name| self.by_name.get(&(kind, name)));
        match named.map(Vec::as_slice) {
            Some([found]) => Target::Found(found),
            None if value.text().is_some_and(|text| text.last_segment().known().is_some()) => {
                Target::Elsewhere
            }
            None if only(linked).is_some() => Target::Elsewhere,
            _ => Target::Unknown,
        }
    }

    pub fn find(&self, kind: &'static str, value: Field) -> Option<&'g Resource> {
        if let Target::Found(found) = self.target(kind, value.item()?) { Some(found) } else { None }
    }

    /// Like [`Account::find`], for an argument of `owner`.
    pub fn find_from(
        &self,
        owner: &Resource,
        kind: &'static str,
        value: Field,
    ) -> Option<&'g Resource> {
        match self.target_from(owner, kind, value.item()?) {
            Target::Found(found) => Some(found),
            _ => None,
        }
    }

    /// A plan hides what a module passes through its locals. The modules of terraform-aws-modules
    /// pass their own VPC, template and cluster that way, and those have fixed addresses.
    fn target_from(&self, owner: &Resource, kind: &'static str, value: &Item) -> Target<'g> {
        let target = self.target(kind, value);
        if !matches!(target, Target::Unknown) {
            return target;
        }
        let before = |part: &str| Some(&owner.name[..owner.name.rfind(part)?]);
        let module = match kind {
            CLUSTER => ["eks_managed_node_group", "self_managed_node_group", "fargate_profile"]
                .iter()
                .find_map(|call| before(&format!("module.{call}["))),
            TEMPLATE | VPC if !owner.body.is_from_module => before(&format!("{}.", owner.kind)),
            _ => None,
        };
        let address = module
            .filter(|module| !module.is_empty())
            .map(|module| format!("{module}{kind}.this[0]"));
        let found = address.and_then(|address| self.main_resources.get(address.as_str()));
        found.map_or(target, |found| Target::Found(found))
    }

    /// The resources of a type whose argument means `target`, and whether there can be no others.
    pub fn referring(&self, relation: Relation, target: &Resource) -> (Vec<&'g Resource>, bool) {
        let (kind, argument, target_kind) = relation;
        let mut cache = self.referrers.borrow_mut();
        let referrers = cache.entry(relation).or_insert_with(|| {
            let mut referrers = Referrers::default();
            for resource in self.all(kind) {
                for value in elements(resource.at(argument)) {
                    match self.target_from(resource, target_kind, value) {
                        Target::Found(found) => {
                            referrers.by_target.entry(found.id).or_default().push(resource)
                        }
                        Target::Elsewhere => {}
                        Target::Unknown => referrers.has_unknown_target = true,
                    }
                }
            }
            referrers.into()
        });
        (
            referrers.by_target.get(&target.id).cloned().unwrap_or_default(),
            !referrers.has_unknown_target,
        )
    }

    /// Like [`Account::referring`], but `None` if there may be others.
    pub fn all_referring(
        &self,
        relation: Relation,
        target: &Resource,
    ) -> Option<Vec<&'g Resource>> {
        let (found, is_all) = self.referring(relation, target);
        is_all.then_some(found)
    }

    /// Whether something that was not read may declare what one of these words stands for.
    pub fn may_hide(&self, words: &'static [&'static str]) -> bool {
        self.may_declare(words, Reach::Account)
    }

    /// Like [`Account::may_hide`], for what is made inside a cluster, such as an add-on.
    pub fn may_hide_in_cluster(&self, words: &'static [&'static str]) -> bool {
        self.may_declare(words, Reach::Cluster)
    }

    fn may_declare(&self, words: &'static [&'static str], reach: Reach) -> bool {
        *self.unread.borrow_mut().entry((words, reach)).or_insert_with(|| {
            let may_declare = |module: &Resource| {
                let source = module.at("source").known().unwrap_or_default();
                let is_from = |known: &[&str]| known.iter().any(|part| source.contains(part));
                if !is_from(&KNOWN_PUBLISHERS) {
                    return !is_from(&WITHOUT_RESOURCES);
                }
                let reaches = reach == Reach::Account || is_from(&["aws-ia/", "/eks/", "-aws-eks"]);
                reaches && mentions(&module.body, words)
            };
            !self.graph.lacks_only_modules || self.all(UNREAD_MODULE).any(may_declare)
        })
    }
}

fn may_run_commands(resource: &Resource) -> bool {
    // A state does not show provisioners. The EKS module's own script only holds a precondition.
    let may_have_provisioner = resource.input_kind == InputKind::Live
        && SCRIPTS.contains(&resource.kind.as_str())
        && !resource.name.ends_with(".validate_cluster_service_cidr");
    may_have_provisioner
        || !resource.at("provisioner").is_absent()
        || resource.kind == "kubernetes_env"
}

/// Whether a plan's reference may stand for anything. The EKS module's own locals in a `for_each`
/// only say whether to make the resources.
pub(super) fn is_opaque(reference: &str) -> bool {
    reference.starts_with("local.") && !reference.starts_with("local.create")
}

/// A plan shows an argument that a module sets to null as unknown, if the provider fills it in.
/// What is made only of variables would be known, so such an argument is absent.
pub(super) fn unless_filled_in(field: Field<'_>) -> Field<'_> {
    let is_known_early = |own: &String| {
        ["each.", "local.", "var."].iter().any(|start| own.starts_with(start)) && !is_opaque(own)
    };
    let is_filled_in = |item: &Item| {
        item.text().is_some_and(|text| text.known().is_none())
            && !item.references.is_empty()
            && item.references.iter().all(is_known_early)
    };
    if field.item().is_some_and(is_filled_in) { Field::Absent } else { field }
}

/// The elements of a list, or else the one value, which may stand for a whole unknown list.
pub(super) fn elements(field: Field<'_>) -> &[Item] {
    match field.item() {
        Some(item) if item.text().is_some() => std::slice::from_ref(item),
        _ => field.each(),
    }
}

fn name_in(text: &Text) -> Option<String> {
    let name = text.last_segment();
    (!name.pieces().contains(&Piece::Unknown)).then(|| name.with_placeholders())
}

/// A resource's address for messages. A module's main resource goes by the module's name.
pub(super) fn shown_name(resource: &Resource) -> String {
    let module = resource.name.strip_suffix(&format!(".{}.this[0]", resource.kind));
    module.unwrap_or(&resource.name).to_owned()
}
