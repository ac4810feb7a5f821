//! The user's settings for a run: `poolkeeper.toml`, and `poolkeeper:ignore` comments.

mod comments;
mod config;
mod fault_id;
mod paths;
mod schema;
mod scope;

pub(crate) use comments::Comments;
pub(crate) use config::ListedEnvironment;
pub use config::{CONFIG_NAME, Config};
pub(crate) use paths::absolute;
