//! What a platform supplies so that its clusters and pools are read. Each part is optional.

use std::collections::BTreeSet;

use poolkeeper_kubelet::{Document, Version};
use poolkeeper_model::{Inventory, MisplacedBlock};
use poolkeeper_source::{Node, Sources, Span};
use poolkeeper_terraform::{Block, FindStandIn};

use crate::manifests::IdentityScheme;
use crate::objects::Object;
use crate::reading::{HeldGraph, Reading};
use crate::resources::{ResourceGraph, Schema};

pub(crate) struct Reader {
    pub terraform: Option<TerraformReader>,
    pub description: Option<DescriptionReader>,
    pub objects: Option<ObjectReader>,
    pub deferred: Option<DeferredReader>,
    /// Gives what is evaluated in place of a well-known module that is not on disk.
    pub stand_in: Option<FindStandIn>,
    pub identity: Option<&'static IdentityScheme>,
}

/// Reads a provider's resources from configuration, plans and state.
pub(crate) struct TerraformReader {
    pub schema: &'static Schema,
    /// Adds the graph's clusters and pools to the inventory.
    pub read: fn(&ResourceGraph, &mut Inventory),
    /// Finds the blocks of a cluster or pool that the provider wants somewhere else.
    pub misplaced_blocks: fn(&Block) -> Vec<MisplacedBlock>,
}

/// Reads what the platform's command line prints of a cluster or pool.
pub(crate) struct DescriptionReader {
    /// The top-level keys by which such a description is known.
    pub keys: &'static [&'static str],
    /// Turns the description into resources for the platform's [`TerraformReader`].
    pub read: fn(&Node) -> Option<ResourceGraph>,
}

/// Reads clusters and pools that are Kubernetes objects.
pub(crate) struct ObjectReader {
    /// A file is parsed only if it has one of these texts.
    pub marks: &'static [&'static str],
    pub is_own: fn(&Object) -> bool,
    /// Takes all of the platform's objects, in the order of the input, once every file is read.
    pub read: fn(&[Object], &Sources, &mut Inventory),
}

/// Reads Terraform resources and Kubernetes objects together, once every file is read. It is for a
/// platform whose pools in YAML rest on networks and roles in Terraform.
pub(crate) struct DeferredReader {
    pub schema: &'static Schema,
    /// Whether a root module with these types of resources is worth evaluating.
    pub wants_root: fn(&BTreeSet<&str>) -> bool,
    pub has_pools: fn(&ResourceGraph) -> bool,
    /// A file of Kubernetes objects is parsed if it has one of these texts.
    pub marks: &'static [&'static str],
    /// Other readers get such an object too.
    pub wants_object: fn(&Object) -> bool,
    pub read: fn(&[HeldGraph], &[Object], &mut Reading) -> FoundKubelets,
}

/// Kubelet settings, each with the index of its root module.
pub(crate) type FoundKubelets = Vec<(Option<usize>, KubeletTexts)>;

/// The kubelet settings that a platform's reader has found in a pool's user data.
pub(crate) struct KubeletTexts {
    pub name: String,
    pub span: Span,
    pub node_configs: Vec<(Span, String)>,
    pub flags: Option<(Span, String)>,
    /// Settings that win over those of the NodeConfigs.
    pub settings: Option<Document>,
    pub runs_nodeadm: bool,
    pub version: Option<Version>,
    /// Where the pool is, which has the same name.
    pub pool: Option<Span>,
}

impl Reader {
    pub const EMPTY: Reader = Reader {
        terraform: None,
        description: None,
        objects: None,
        deferred: None,
        stand_in: None,
        identity: None,
    };
}
