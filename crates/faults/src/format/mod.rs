//! The format of fault files and of the files in `common/`. docs/guides/own-faults.md describes it.

pub(crate) mod convert;
pub(crate) mod signal;
pub(crate) mod spec;
