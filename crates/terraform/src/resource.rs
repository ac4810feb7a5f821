//! What evaluation gives: resources with their `dynamic` blocks expanded and values filled in.

use std::collections::BTreeMap;

use poolkeeper_source::Span;

use crate::Value;

/// One instance of a resource. If its `count` or `for_each` is unknown, one stands for all.
#[derive(Debug)]
pub struct Resource {
    /// `module.gke.google_container_node_pool.pools["web"]`
    pub address: String,
    /// Named after the resource's type.
    pub body: Block,
}

#[derive(Debug)]
pub struct Block {
    pub name: String,
    /// The header.
    pub span: Span,
    /// False for a `dynamic` block whose `for_each` is unknown, so that it may not be there.
    pub is_certain: bool,
    /// Null ones are left out, as Terraform leaves them out.
    pub attributes: BTreeMap<String, Attribute>,
    pub blocks: Vec<Block>,
}

#[derive(Debug)]
pub struct Attribute {
    /// The key and its expression.
    pub span: Span,
    pub value: Value,
}
