//! GKE's clusters and the resources that they use, read into the pool model.
//!
//! Every kind of input first becomes a graph of resources in the Google provider's shape, so that
//! defaults, references and GKE's arithmetic are worked out in one place.

mod account;
mod addresses;
mod blocks;
mod cluster;
mod context;
mod deprecations;
mod describe;
mod egress;
mod firewall;
mod grants;
mod identity;
mod kubelet;
mod modules;
mod naming;
mod network;
mod node_config;
mod pool;
mod profile;
mod scheduling;
mod schema;
mod size;
mod spec;

use crate::reader::{DescriptionReader, Reader, TerraformReader};

pub(crate) const READER: Reader = Reader {
    terraform: Some(TerraformReader {
        schema: &schema::SCHEMA,
        read: cluster::read,
        misplaced_blocks: blocks::misplaced_blocks,
    }),
    description: Some(DescriptionReader {
        keys: &describe::DESCRIPTION_KEYS,
        read: describe::read_description,
    }),
    identity: Some(&profile::IDENTITY),
    stand_in: Some(modules::stand_in),
    ..Reader::EMPTY
};
