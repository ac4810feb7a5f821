//! Evaluates Terraform configuration with unknown values and spans. Knows no provider.
//!
//! Whatever cannot be worked out is unknown, never guessed: a variable with no value, an
//! attribute that the provider computes, a function that is not implemented here.

mod eval;
mod functions;
mod module;
mod parse;
mod resource;
mod syntax;
mod value;

pub use eval::{Evaluation, evaluate};
pub use module::{FileRole, Module, Modules, folder_key};
pub use parse::ParseError;
pub use resource::{Attribute, Block, Resource};
pub use value::{Data, Reference, Value};
