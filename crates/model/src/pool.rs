//! GKE clusters and their pools, as configured. No pool inherits from another.

use ipnet::Ipv4Net;
use poolkeeper_source::Span;

use crate::{Scope, Setting};

#[derive(Debug)]
pub struct Cluster {
    pub name: String,
    pub control_plane_range: Setting<Ipv4Net>,
    pub pools: Vec<Pool>,
}

#[derive(Debug)]
pub struct Pool {
    pub name: String,
    pub kind: PoolKind,
    /// What brings the pool about.
    pub span: Span,
    pub account: Setting<Account>,
    pub scopes: Setting<Vec<Scope>>,
    /// What turns GKE Sandbox on.
    pub sandbox: Option<Span>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PoolKind {
    /// The default pool, or one that is declared beside it.
    HandMade,
    /// The default pool, when it is deleted as soon as the cluster is up.
    Temporary,
    /// Stands for all the pools that node auto-provisioning will make.
    AutoProvisioned,
}

/// The service account that nodes run as.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Account {
    /// The project's Compute Engine account.
    Default,
    Custom,
}
