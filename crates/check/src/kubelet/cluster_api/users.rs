//! The objects that make machines from a bootstrap template, and say at which version.

use poolkeeper_kubelet::Version;
use poolkeeper_source::{Entry, Node, Span, Value};

use crate::cluster_class::{self, Instance};
use crate::object_index::Index;
use crate::objects::{Fields, Object};

/// Where a ClusterClass names its control plane's template, in v1beta1 and in v1beta2.
const CONTROL_PLANE_REFS: [&str; 2] = ["spec.controlPlane.ref", "spec.controlPlane.templateRef"];

#[derive(Clone)]
pub(super) struct User<'a> {
    /// The name for messages: "MachineDeployment general".
    pub name: String,
    pub span: Span,
    /// The user is neither a single machine, a control plane, nor a part of another user.
    pub is_pool: bool,
    /// The object that holds the reference.
    pub holder: &'a Object,
    /// The ClusterClass that patches the template, and what it takes its variables from.
    pub instance: Option<Instance<'a>>,
    /// The kind and the name of the template. Both are empty if the user has none.
    pub kind: &'a str,
    pub template: &'a str,
    pub version: Option<Version>,
    version_span: Option<Span>,
    /// Why the user's template cannot be told, if that is so.
    pub why_unknown: Option<String>,
}

impl<'a> User<'a> {
    fn new(object: &'a Object, reference: Option<&'a Node>, version: Option<&Entry>) -> User<'a> {
        User {
            name: format!("{} {}", object.kind, object.name()),
            span: object.span(),
            is_pool: true,
            holder: object,
            instance: None,
            kind: reference.map_or("", |reference| reference.text("kind")),
            template: reference.map_or("", |reference| reference.text("name")),
            version: version.and_then(|version| version.node.as_str()?.parse().ok()),
            version_span: version.map(Entry::span),
            why_unknown: None,
        }
    }

    pub fn version_source(&self) -> Option<(Span, String)> {
        self.version
            .and(self.version_span)
            .map(|span| (span, format!("{} runs this version", self.name)))
    }
}

pub(super) fn of<'a>(object: &'a Object, index: &Index<'a>) -> Vec<User<'a>> {
    let (machine, is_pool) = match object.kind.as_str() {
        "MachineDeployment" | "MachinePool" => ("spec.template.spec", true),
        // A deployment keeps the sets of its earlier revisions.
        "MachineSet" if object.root.list("metadata.ownerReferences").is_empty() => {
            ("spec.template.spec", true)
        }
        "Machine" => ("spec", false),
        "Cluster" => return of_topology(object, index),
        _ => return Vec::new(),
    };
    // An object that says nothing of bootstrapping is a patch.
    let machine = object.root.at(machine).filter(|machine| machine.get("bootstrap").is_some());
    let user = |machine: &'a Node| User {
        is_pool,
        why_unknown: machine
            .get("bootstrap")
            .filter(|own| own.value == Value::Null)
            .map(|_| "its `bootstrap` is empty".to_owned()),
        ..User::new(object, machine.at("bootstrap.configRef"), machine.entry("version"))
    };
    Vec::from_iter(machine.map(user))
}

/// A Cluster takes its templates from a ClusterClass, and gives all of them one version.
fn of_topology<'a>(cluster: &'a Object, index: &Index<'a>) -> Vec<User<'a>> {
    let Some(name) = cluster_class::class_name(cluster) else { return Vec::new() };
    let classes = cluster_class::classes(cluster, index);
    if classes.is_empty() {
        let why_unknown = Some(format!("ClusterClass {name} is not in the input"));
        return vec![User { why_unknown, ..User::new(cluster, None, None) }];
    }
    let several = (classes.len() > 1).then(|| format!("several ClusterClasses are named {name}"));
    let version = cluster.root.entry_at("spec.topology.version");
    let mut users = Vec::new();
    for class in classes {
        let user = |reference, worker| User {
            holder: class,
            instance: Some(Instance { cluster, class, worker }),
            ..User::new(cluster, reference, version)
        };
        let control_plane = CONTROL_PLANE_REFS.iter().find_map(|path| class.root.at(path));
        users.push(User { is_pool: false, ..user(control_plane, None) });
        for worker in cluster_class::workers(cluster) {
            let missing =
                || format!("ClusterClass {name} has no class {}", worker.entry.text("class"));
            users.push(User {
                why_unknown: several.clone().or(worker.offer(class).is_none().then(missing)),
                name: worker.name(cluster),
                span: worker.span(cluster),
                ..user(worker.bootstrap(class), Some(worker))
            });
        }
    }
    users
}
