//! A Cluster's `spec.topology`, in v1beta1 and in v1beta2.

use poolkeeper_source::{Entry, Node, Span};

use crate::object_index::Index;
use crate::objects::{Fields, Object};

/// One entry of a topology's `workers`.
#[derive(Clone, Copy)]
pub(crate) struct Worker<'a> {
    pub entry: &'a Node,
    pub is_machine_pool: bool,
}

/// One use of a class's templates: by a Cluster's control plane, or by one of its pools.
#[derive(Clone, Copy)]
pub(crate) struct Instance<'a> {
    pub cluster: &'a Object,
    pub class: &'a Object,
    pub worker: Option<Worker<'a>>,
}

pub(crate) fn class_name(cluster: &Object) -> Option<&str> {
    let topology = cluster.root.at("spec.topology")?;
    topology.at("class").or(topology.at("classRef.name"))?.as_str()
}

/// The classes that a Cluster may mean. Of several, those that offer all of its pools come first.
pub(crate) fn classes<'a>(cluster: &'a Object, index: &Index<'a>) -> Vec<&'a Object> {
    let Some(name) = class_name(cluster) else { return Vec::new() };
    let named = index.find_in_any_namespace("ClusterClass", name, cluster);
    let (fitting, others): (Vec<_>, _) = named
        .into_iter()
        .map(|at| &index.objects[at])
        .partition(|class| workers(cluster).all(|worker| worker.offer(class).is_some()));
    if fitting.is_empty() { others } else { fitting }
}

pub(crate) fn workers(cluster: &Object) -> impl Iterator<Item = Worker<'_>> {
    [false, true].into_iter().flat_map(|is_machine_pool| {
        let entries =
            cluster.root.list(&format!("spec.topology.workers.{}s", noun(is_machine_pool)));
        entries.iter().map(move |entry| Worker { entry, is_machine_pool })
    })
}

fn noun(is_machine_pool: bool) -> &'static str {
    if is_machine_pool { "machinePool" } else { "machineDeployment" }
}

impl<'a> Worker<'a> {
    /// The word from which Cluster API makes its keys for this kind of pool.
    pub(super) fn noun(&self) -> &'static str {
        noun(self.is_machine_pool)
    }

    /// The entry of a class that this pool names.
    pub fn offer(&self, class: &'a Object) -> Option<&'a Node> {
        let offers = class.root.list(&format!("spec.workers.{}s", self.noun()));
        offers.iter().find(|offer| offer.text("class") == self.entry.text("class"))
    }

    pub fn bootstrap(&self, class: &'a Object) -> Option<&'a Node> {
        let offer = self.offer(class)?;
        offer.at("template.bootstrap.ref").or(offer.at("bootstrap.templateRef"))
    }

    pub fn infrastructure(&self, class: &'a Object) -> Option<&'a Node> {
        let offer = self.offer(class)?;
        offer.at("template.infrastructure.ref").or(offer.at("infrastructure.templateRef"))
    }

    /// The name for messages.
    pub fn name(&self, cluster: &Object) -> String {
        format!("pool {} of Cluster {}", self.entry.text("name"), cluster.name())
    }

    pub fn span(&self, cluster: &Object) -> Span {
        self.entry.entry("name").map_or(cluster.span(), Entry::span)
    }
}
