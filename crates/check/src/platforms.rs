//! The platforms whose clusters and pools are read into the model. Only this module names them all.

use std::path::Path;

use poolkeeper_kubelet::Target;
use poolkeeper_model::Inventory;
use poolkeeper_source::Node;
use poolkeeper_terraform::{Cause, Root, Sensitive, StandIn};

use crate::manifests::IdentityScheme;
use crate::objects::Object;
use crate::policy::absolute;
use crate::reader::{DeferredReader, ObjectReader, Reader, TerraformReader};
use crate::reading::{HeldGraph, Reading};
use crate::resources::{ResourceGraph, hcl, plan};
use crate::{aks, cluster_api, eks, gke, kubelet, upgrade};

const READERS: &[Reader] = &[gke::READER, eks::READER, aks::READER, cluster_api::READER];

fn terraform_readers() -> impl Iterator<Item = &'static TerraformReader> {
    READERS.iter().filter_map(|reader| reader.terraform.as_ref())
}

pub(crate) fn object_readers() -> impl Iterator<Item = &'static ObjectReader> {
    READERS.iter().filter_map(|reader| reader.objects.as_ref())
}

fn deferred_readers() -> impl Iterator<Item = &'static DeferredReader> {
    READERS.iter().filter_map(|reader| reader.deferred.as_ref())
}

pub(crate) fn stand_in(source: &str, version: Option<&str>, arguments: &[&str]) -> Option<StandIn> {
    READERS.iter().find_map(|reader| reader.stand_in?(source, version, arguments))
}

/// Reads one root module. `is_parsed` says that none of its files was lost.
pub(crate) fn read_root(root: &Root, is_parsed: bool, inventory: &mut Inventory) {
    for reader in terraform_readers() {
        let mut graph = hcl::read(root, reader.schema);
        graph.is_complete = is_parsed && root.gaps().is_empty();
        (reader.read)(&graph, inventory);
        inventory.unchecked.extend(crate::unchecked::repeats::of_graph(&graph, root));
        let types = reader.schema.cluster_and_pool_types();
        for resource in types.flat_map(|kind| root.resources(kind)) {
            inventory.misplaced_blocks.extend((reader.misplaced_blocks)(&resource.body));
        }
    }
}

/// Reads a plan or a state that lies in `folder`. Gives whether it has anything to judge.
pub(crate) fn read_plan(document: &Node, folder: &Path, reading: &mut Reading) -> bool {
    let mut sensitive = Sensitive::default();
    let mut has_pools = false;
    for reader in terraform_readers() {
        let (graph, replacements) = plan::read(document, reader.schema, &mut sensitive);
        let inventory = &mut reading.inventory;
        let count = |inventory: &Inventory| inventory.clusters.len() + inventory.lone_pools.len();
        let before = count(inventory);
        (reader.read)(&graph, inventory);
        has_pools |= count(inventory) > before || !replacements.is_empty();
        inventory.replacements.extend(replacements);
    }
    for reader in deferred_readers() {
        let (graph, replacements) = plan::read(document, reader.schema, &mut sensitive);
        has_pools |= hold(reader, graph, None, folder, reading) || !replacements.is_empty();
        reading.inventory.replacements.extend(replacements);
    }
    reading.secrets.add(sensitive);
    has_pools
}

/// Keeps the resources of the root module that is being read, for [`read_held`]. Gives whether
/// there are pools among them.
pub(crate) fn hold_root(root: &Root, is_parsed: bool, reading: &mut Reading) -> bool {
    let is_harmless = |cause: &Cause| {
        matches!(cause, Cause::Module { .. } | Cause::OutsideTree | Cause::Unsuitable(_))
    };
    let mut has_pools = false;
    for reader in deferred_readers().filter(|reader| (reader.wants_root)(root.types())) {
        let mut graph = hcl::read_all(root, reader.schema);
        graph.lacks_only_modules =
            is_parsed && root.gaps().iter().all(|gap| is_harmless(&gap.cause));
        has_pools |= hold(reader, graph, Some(reading.roots.len()), root.folder(), reading);
    }
    has_pools
}

fn hold(
    reader: &DeferredReader,
    graph: ResourceGraph,
    root: Option<usize>,
    folder: &Path,
    reading: &mut Reading,
) -> bool {
    let has_pools = (reader.has_pools)(&graph);
    let platform = reader.schema.platform;
    reading.held.push(HeldGraph { platform, graph, root, folder: absolute(folder) });
    has_pools
}

/// Whether a file of Kubernetes objects may have one for [`read_held`].
pub(crate) fn mentions_held_object(text: &str) -> bool {
    deferred_readers().flat_map(|reader| reader.marks).any(|mark| text.contains(mark))
}

pub(crate) fn holds_object(object: &Object) -> bool {
    deferred_readers().any(|reader| (reader.wants_object)(object))
}

/// Reads the held resources together with the objects that [`holds_object`] chose.
pub(crate) fn read_held(objects: &[Object], target: Target, reading: &mut Reading) {
    for reader in deferred_readers() {
        let graphs = Vec::from_iter(
            reading.held.extract_if(.., |held| held.platform == reader.schema.platform),
        );
        upgrade::karpenter::read(&graphs, objects, reading);
        for (root, texts) in (reader.read)(&graphs, objects, reading) {
            let setup = kubelet::of_texts(texts, target, reading);
            reading.inventory_mut(root).kubelets.push(setup);
        }
        reading.held.extend(graphs);
    }
}

/// Gives whether the object is some platform's description of a cluster or pool.
pub(crate) fn read_description(object: &Node, inventory: &mut Inventory) -> bool {
    let mut readers = READERS
        .iter()
        .filter_map(|reader| reader.description.as_ref().zip(reader.terraform.as_ref()));
    readers.any(|(description, terraform)| {
        (description.read)(object).map(|graph| (terraform.read)(&graph, inventory)).is_some()
    })
}

pub(crate) fn description_keys() -> impl Iterator<Item = &'static str> {
    READERS.iter().flat_map(|reader| &reader.description).flat_map(|reader| reader.keys).copied()
}

pub(crate) fn identity_schemes() -> Vec<&'static IdentityScheme> {
    READERS.iter().filter_map(|reader| reader.identity).collect()
}

/// Whether a reader takes this type of resource for a cluster or a pool.
pub fn reads_type(type_name: &str) -> bool {
    let schemas = terraform_readers().map(|reader| reader.schema);
    let schemas = schemas.chain(deferred_readers().map(|reader| reader.schema));
    schemas.flat_map(|schema| schema.cluster_and_pool_types()).any(|own| own == type_name)
}
