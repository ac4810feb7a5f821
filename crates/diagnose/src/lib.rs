//! Reads logs into evidence, and reasons from evidence to causes. Knows no one fault.

mod attribute;
mod load;
mod read;
mod reason;

use std::path::PathBuf;

pub use load::Reading;
pub use reason::{Cause, Diagnosis, Symptom, Unexplained};

pub struct Report {
    pub reading: Reading,
    pub diagnosis: Diagnosis,
}

pub fn run(paths: &[PathBuf]) -> Report {
    let (reading, files) = load::read(paths);
    Report { reading, diagnosis: reason::diagnose(&attribute::dossiers(files)) }
}
