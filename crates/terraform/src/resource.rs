//! What evaluation gives: resources with their `dynamic` blocks expanded and values filled in.

use std::collections::{BTreeMap, BTreeSet};

use poolkeeper_source::Span;

use crate::{ResourceId, Value};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mode {
    Managed,
    Data,
}

/// One instance of a resource or data source.
#[derive(Debug)]
pub struct Resource {
    pub id: ResourceId,
    /// The address, such as `module.gke.google_container_node_pool.pools["web"]`, or `...pools[*]`
    /// for the one that stands for an unknown number.
    pub address: String,
    pub mode: Mode,
    /// False if the resource's `count`, `for_each` or `enabled`, or that of a module above it, is
    /// unknown. It then stands for any number of instances, none included.
    pub is_certain: bool,
    /// Whether the resource is declared in a module that `terraform get` fetched, which must not be
    /// edited.
    pub is_downloaded: bool,
    /// The headers of the `module` blocks that lead to it, the root module's first.
    pub calls: Vec<Span>,
    /// The first name of each entry in `lifecycle.ignore_changes`, or `all`.
    pub ignored_changes: Vec<String>,
    /// What `depends_on` names in the resource's own module: `aws_eks_node_group.web`, `module.eks`.
    pub dependencies: Vec<String>,
    pub has_provisioner: bool,
    /// The body, which is named after the resource's type and leaves out `count`, `lifecycle` and
    /// the like.
    pub body: Block,
}

#[derive(Debug)]
pub struct Block {
    pub name: String,
    /// The header: `node_config`, `dynamic "taint"` or `resource "type" "name"`.
    pub span: Span,
    /// The span from the header to the last closing brace.
    pub whole: Span,
    /// The span from the `{` to the `}` around its arguments, both included. In a `dynamic` block
    /// these are the braces of `content`.
    pub braces: Span,
    pub is_dynamic: bool,
    /// False for a `dynamic` block whose `for_each` is unknown. It stands for any number.
    pub is_certain: bool,
    /// Whether the block is written in JSON, where an object shows as both an attribute and a
    /// block.
    pub is_json: bool,
    /// The attributes, except the null ones, which Terraform treats as not written.
    pub attributes: BTreeMap<String, Attribute>,
    /// The attributes that are written as null. An edit must not write them a second time.
    pub null_attributes: BTreeMap<String, Attribute>,
    pub blocks: Vec<Block>,
    /// The name and header of each `dynamic` block that made nothing.
    pub empty_dynamics: Vec<(String, Span)>,
}

#[derive(Debug)]
pub struct Attribute {
    /// The key and its expression. It is in another file than its block if an override sets it.
    pub span: Span,
    pub expression: Span,
    pub value: Value,
}

/// The sensitive values, which must not be printed.
#[derive(Debug, Default, Clone)]
pub struct Sensitive {
    /// Where sensitive values are written out.
    pub written: BTreeSet<Span>,
    /// The arguments, in the resources given so far, whose values are sensitive.
    pub used: BTreeSet<Span>,
    /// Those values, and the ones that they derive from, as text.
    pub texts: BTreeSet<String>,
}

impl Resource {
    pub fn type_name(&self) -> &str {
        &self.body.name
    }
}

impl Block {
    pub fn value(&self, name: &str) -> Option<&Value> {
        self.attributes.get(name).map(|attribute| &attribute.value)
    }

    pub fn blocks_named<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Block> {
        self.blocks.iter().filter(move |block| block.name == name)
    }
}
