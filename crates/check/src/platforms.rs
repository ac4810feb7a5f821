//! The platforms whose clusters and pools are read into the model. Only this module names them all.

use std::path::Path;

use poolkeeper_kubelet::Target;
use poolkeeper_model::Inventory;
use poolkeeper_source::Node;
use poolkeeper_terraform::{Cause, Mode, Root, Sensitive, StandIn};

pub(crate) use crate::eks::{MARKS as HELD_MARKS, is_wanted as holds_object};
use crate::manifests::IdentityScheme;
use crate::objects::Object;
use crate::policy::absolute;
use crate::reader::{ObjectReader, Reader, TerraformReader};
use crate::reading::{HeldGraph, Reading};
use crate::resources::{ResourceGraph, hcl, plan};
use crate::{aks, cluster_api, eks, gke, kubelet};

const READERS: &[Reader] = &[gke::READER, eks::READER, aks::READER, cluster_api::READER];

fn terraform_readers() -> impl Iterator<Item = &'static TerraformReader> {
    READERS.iter().filter_map(|reader| reader.terraform.as_ref())
}

pub(crate) fn object_readers() -> impl Iterator<Item = &'static ObjectReader> {
    READERS.iter().filter_map(|reader| reader.objects.as_ref())
}

pub(crate) fn stand_in(source: &str, version: Option<&str>) -> Option<StandIn> {
    eks::stand_in(source, version).or_else(|| aks::stand_in(source, version))
}

/// Reads one root module. `is_parsed` says that none of its files was lost.
pub(crate) fn read_root(root: &Root, is_parsed: bool, inventory: &mut Inventory) {
    for reader in terraform_readers() {
        let mut graph = hcl::read(root, reader.schema);
        graph.is_complete = is_parsed && root.gaps().is_empty();
        (reader.read)(&graph, inventory);
        let types = reader.schema.cluster_and_pool_types();
        for resource in types.flat_map(|kind| root.resources(kind)) {
            inventory.misplaced_blocks.extend((reader.misplaced_blocks)(&resource.body));
        }
    }
}

/// Reads a plan or a state, and gives what must not be printed.
pub(crate) fn read_plan(document: &Node, inventory: &mut Inventory) -> Sensitive {
    let mut sensitive = Sensitive::default();
    for reader in terraform_readers() {
        let (graph, replacements) = plan::read(document, reader.schema, &mut sensitive);
        (reader.read)(&graph, inventory);
        inventory.replacements.extend(replacements);
    }
    sensitive
}

/// Keeps the resources of the root module that is being read. Gives whether there are pools among them.
pub(crate) fn hold_root(root: &Root, is_parsed: bool, reading: &mut Reading) -> bool {
    if !eks::may_have_pools(&root.types(Mode::Managed)) {
        return false;
    }
    let mut graph = hcl::read_all(root, &eks::SCHEMA);
    let is_harmless = |cause: &Cause| {
        matches!(cause, Cause::Module { .. } | Cause::OutsideTree | Cause::Unsuitable(_))
    };
    graph.lacks_only_modules = is_parsed && root.gaps().iter().all(|gap| is_harmless(&gap.cause));
    hold(graph, Some(reading.roots.len()), root.folder(), reading)
}

/// Like [`hold_root`], for a plan or a state in this folder.
pub(crate) fn hold_plan(document: &Node, folder: &Path, reading: &mut Reading) -> bool {
    let mut sensitive = Sensitive::default();
    let (graph, replacements) = plan::read(document, &eks::SCHEMA, &mut sensitive);
    reading.secrets.add(sensitive);
    reading.inventory.replacements.extend(replacements);
    hold(graph, None, folder, reading)
}

fn hold(graph: ResourceGraph, root: Option<usize>, folder: &Path, reading: &mut Reading) -> bool {
    let has_pools = eks::has_pools(&graph);
    reading.held.push(HeldGraph { graph, root, folder: absolute(folder) });
    has_pools
}

/// Reads the held resources together with the objects that [`holds_object`] chose.
pub(crate) fn read_held(objects: &[Object], target: Target, reading: &mut Reading) {
    let graphs = std::mem::take(&mut reading.held);
    for (root, texts) in eks::read(&graphs, objects, reading) {
        let setup = kubelet::of_texts(texts, target, reading);
        root.map_or(&mut reading.inventory, |index| &mut reading.roots[index].inventory)
            .kubelets
            .push(setup);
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
pub(crate) fn reads_type(type_name: &str) -> bool {
    let schemas = terraform_readers().map(|reader| reader.schema).chain([&eks::SCHEMA]);
    schemas.flat_map(|schema| schema.cluster_and_pool_types()).any(|own| own == type_name)
}
