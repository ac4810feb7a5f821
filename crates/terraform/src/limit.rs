//! Every limit. Past one, a value is unknown or a file is unread, and a [`crate::Gap`] says so.

use std::fmt;

/// The deepest nesting of brackets, blocks and templates in a file.
pub(crate) const MAX_NESTING: usize = 100;
/// The most literals, names and brackets in a file.
pub(crate) const MAX_TERMS: usize = 2_000_000;
/// The most elements and bytes of text in one value.
pub(crate) const MAX_SIZE: usize = 4_000_000;
pub(crate) const MAX_HEIGHT: usize = 128;
pub(crate) const MAX_STEPS: usize = 5_000_000;
/// The deepest nesting of expressions and the references between them.
pub(crate) const MAX_DEPTH: usize = 256;
pub(crate) const MAX_REPEATS: usize = 1_000;
/// The most resources, modules and nested blocks in one root module.
pub(crate) const MAX_INSTANCES: usize = 100_000;
pub(crate) const MAX_MODULE_NESTING: usize = 16;
/// The most calls of modules under one root module, before `count` and `for_each`.
pub(crate) const MAX_CALLS: usize = 10_000;
/// The size of the largest file that a function reads.
pub(crate) const MAX_READ_BYTES: u64 = 1 << 20;
/// The most entries that `fileset` looks at.
pub(crate) const MAX_LISTED: usize = 20_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Limit {
    Size,
    Number,
    Steps,
    Depth,
    Repeats,
    Instances,
    ModuleNesting,
    Calls,
    FileSize,
    Listing,
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Limit::Size => {
                write!(f, "{MAX_SIZE} elements and bytes, or {MAX_HEIGHT} levels, in a value")
            }
            Limit::Number => write!(f, "64 bits for a number"),
            Limit::Steps => write!(f, "{MAX_STEPS} steps of evaluation"),
            Limit::Depth => write!(f, "{MAX_DEPTH} nested expressions and references"),
            Limit::Repeats => write!(f, "{MAX_REPEATS} repeats of a block"),
            Limit::Instances => write!(f, "{MAX_INSTANCES} instances and blocks"),
            Limit::ModuleNesting => write!(f, "{MAX_MODULE_NESTING} nested modules"),
            Limit::Calls => write!(f, "{MAX_CALLS} module calls"),
            Limit::FileSize => {
                write!(f, "{} MiB for a file that a function reads", MAX_READ_BYTES >> 20)
            }
            Limit::Listing => write!(f, "{MAX_LISTED} files for `fileset` to search"),
        }
    }
}
