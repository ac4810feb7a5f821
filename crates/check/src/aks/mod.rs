//! The clusters and pools of AKS, read from the azurerm provider's resources into the pool model.

mod addresses;
mod allowed_ranges;
mod blocks;
mod cluster;
mod context;
mod data_sources;
mod describe;
mod federation;
mod grants;
mod kubelet;
mod literals;
mod lookup;
mod modules;
mod names;
mod outbound_ports;
mod pool;
mod private_dns;
mod profile;
mod roles;
mod routes;
mod scheduling;
mod schema;
mod security_groups;
mod size;

use crate::reader::{DescriptionReader, Reader, TerraformReader};

pub(crate) const READER: Reader = Reader {
    terraform: Some(TerraformReader {
        schema: &schema::SCHEMA,
        read: cluster::read,
        misplaced_blocks: blocks::misplaced_blocks,
    }),
    description: Some(DescriptionReader { keys: &describe::KEYS, read: describe::read }),
    stand_in: Some(modules::stand_in),
    identity: Some(&profile::IDENTITY),
    ..Reader::EMPTY
};
