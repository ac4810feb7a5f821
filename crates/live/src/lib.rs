//! A live cluster and its autoscalers as evidence. This crate knows no particular fault.
//!
//! A [`Reader`] pages through the API server. `autoscalers` and `pods` keep what matters of each
//! object, and `snapshot` collects that in a [`Bundle`], which is all that `diagnose` sees.

pub mod autoscalers;
mod bundle;
pub mod cause;
pub mod host;
mod json;
mod masking;
mod nodes;
pub mod pods;
mod reader;
mod revisions;
pub mod settings;
pub mod snapshot;
pub mod switch;
pub mod upgrade;

pub use bundle::Bundle;
pub use reader::{BlindSpots, Reader, Unreadable};
