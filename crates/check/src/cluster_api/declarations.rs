//! The two ways to declare a pool: as an object of its own, or as an entry in a Cluster's topology.

use poolkeeper_model::cluster_api::Kind;
use poolkeeper_source::{Entry, Node, Span};

use super::fields::first_of;
use crate::cluster_class::{self, Instance, Worker};
use crate::object_index::Index;
use crate::objects::{Fields, Object};
use crate::resources::only;

pub(super) const GROUP: &str = "cluster.x-k8s.io";

/// A pool, with each of its parts wherever that is written.
pub(super) struct Declaration<'a> {
    pub kind: Kind,
    /// The name for messages.
    pub name: String,
    pub short_name: &'a str,
    pub span: Span,
    /// The pool's own object, or the Cluster whose topology has it.
    pub object: &'a Object,
    /// The object that holds the references, in whose namespace the templates are.
    pub holder: &'a Object,
    pub version: Option<&'a Entry>,
    pub replicas: Option<&'a Entry>,
    pub bootstrap: Option<&'a Node>,
    pub infrastructure: Option<&'a Node>,
    /// The maps of annotations, of which an earlier one overrides a later one.
    pub annotations: Vec<&'a Node>,
    /// The ClusterClass that patches the pool's templates, and what it takes its variables from.
    pub instance: Option<Instance<'a>>,
    /// The pool's ClusterClass, which may add annotations, is not in the input.
    pub lacks_class: bool,
}

impl<'a> Declaration<'a> {
    pub fn annotation(&self, key: &str) -> Option<&'a Entry> {
        self.annotations.iter().find_map(|annotations| annotations.entry(key))
    }
}

/// `None` for a patch, which says nothing of bootstrapping, and for a set that a deployment owns.
pub(super) fn kind_of(object: &Object) -> Option<Kind> {
    object.root.at("spec.template.spec.bootstrap").filter(|_| object.group() == GROUP)?;
    match object.kind.as_str() {
        "MachineDeployment" => Some(Kind::Deployment),
        "MachinePool" => Some(Kind::MachinePool),
        "MachineSet" if object.root.list("metadata.ownerReferences").is_empty() => Some(Kind::Set),
        _ => None,
    }
}

pub(super) fn of_object(object: &Object) -> Option<Declaration<'_>> {
    let (kind, root) = (kind_of(object)?, &object.root);
    Some(Declaration {
        kind,
        name: format!("{} {}", object.kind, object.name()),
        short_name: object.name(),
        span: object.span(),
        object,
        holder: object,
        version: first_of(root, &["spec.template.spec.version"]),
        replicas: first_of(root, &["spec.replicas"]),
        bootstrap: root.at("spec.template.spec.bootstrap.configRef"),
        infrastructure: root.at("spec.template.spec.infrastructureRef"),
        annotations: Vec::from_iter(root.at("metadata.annotations")),
        instance: None,
        lacks_class: false,
    })
}

pub(super) fn of_topology<'a>(cluster: &'a Object, index: &Index<'a>) -> Vec<Declaration<'a>> {
    let class = only(cluster_class::classes(cluster, index).into_iter());
    let pool = |worker: Worker<'a>| {
        let offer = class.and_then(|class| worker.offer(class));
        let inherited = offer.and_then(|offer| {
            first_of(offer, &["template.metadata.annotations", "metadata.annotations"])
        });
        let annotations = worker.entry.at("metadata.annotations").into_iter();
        Declaration {
            kind: if worker.is_machine_pool { Kind::MachinePool } else { Kind::Deployment },
            name: worker.name(cluster),
            short_name: worker.entry.text("name"),
            span: worker.span(cluster),
            object: cluster,
            holder: class.unwrap_or(cluster),
            version: first_of(&cluster.root, &["spec.topology.version"]),
            replicas: first_of(worker.entry, &["replicas"]),
            bootstrap: class.and_then(|class| worker.bootstrap(class)),
            infrastructure: class.and_then(|class| worker.infrastructure(class)),
            annotations: annotations.chain(inherited.map(|entry| &entry.node)).collect(),
            instance: class.map(|class| Instance { cluster, class, worker: Some(worker) }),
            lacks_class: offer.is_none(),
        }
    };
    cluster_class::workers(cluster).map(pool).collect()
}
