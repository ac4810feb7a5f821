//! AKS's rules and their fixes, on files as users write them.

mod descriptions;
mod harness;
mod identities;
mod modules;
mod networks;
mod plans;
mod pools;
