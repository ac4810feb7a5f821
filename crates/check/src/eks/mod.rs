//! EKS's clusters, node groups and Karpenter pools, read into the pool model.
//!
//! A pool in YAML may rest on subnets and roles in Terraform, so nothing is read until every file
//! and root module has been seen.

mod access;
mod account;
mod addons;
mod applied_files;
mod assemble;
mod cluster;
mod context;
mod documents;
mod eksctl;
mod firewall;
mod groups;
mod helm;
mod images;
mod karpenter;
mod keys;
mod kubelet_settings;
mod manifests;
mod modules;
mod nearby;
mod pod_identity;
mod policy;
mod pool;
mod profile;
mod programs;
mod refused;
mod roles;
mod schema;
mod selectors;
mod store;
mod subnets;
mod template;
mod user_data;

use crate::reader::{DeferredReader, Reader};

pub(crate) const READER: Reader = Reader {
    deferred: Some(DeferredReader {
        schema: &schema::SCHEMA,
        wants_root: schema::may_have_pools,
        has_pools: schema::has_pools,
        marks: &manifests::MARKS,
        wants_object: manifests::is_wanted,
        read: assemble::read,
    }),
    stand_in: Some(modules::stand_in),
    identity: Some(&profile::IDENTITY),
    ..Reader::EMPTY
};
