//! Evaluates Terraform and OpenTofu configuration with unknown values and spans. Knows no provider.
//!
//! A [`Workspace`] loads folders and the modules that they call. Each of its root modules gives a
//! [`Root`], which works out a [`Resource`] only when it is asked for one.
//!
//! Whatever cannot be worked out is unknown, never guessed: a variable with no value, an attribute
//! that the provider computes, an expression that Terraform would refuse. An unknown [`Value`] still
//! says what it is ([`Value::reference`]) and what text surrounds it ([`Value::pieces`]).

mod eval;
mod functions;
mod gap;
mod limit;
mod load;
mod outline;
mod resource;
mod root;
mod syntax;
pub mod terragrunt;
mod value;

pub use gap::{Cause, Gap, MissingModule};
pub use limit::Limit;
pub use load::{
    Configuration, FileRole, FindStandIn, Inputs, StandIn, VarFile, Workspace, newest_minor,
    only_major,
};
pub use outline::{Argument, Outline, Section};
pub use resource::{Attribute, Block, Mode, Resource, Sensitive};
pub use root::Root;
pub use syntax::ParseError;
pub use value::{Piece, Reference, ResourceId, Value};
