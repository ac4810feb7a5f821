//! The user's own faults: the options that add them, and `test-faults`.

use std::collections::BTreeSet;
use std::path::PathBuf;

use poolkeeper_diagnose::try_example;
use poolkeeper_faults::FaultFile;
use poolkeeper_source::Unread;

use super::inputs::ConfigFile;
use crate::output::error_lines;
use crate::output::{self, Outcome};

#[derive(clap::Args)]
pub struct OwnFaults {
    /// Also load your own fault files from this directory. Can be repeated
    #[arg(long = "faults", value_name = "DIR")]
    folders: Vec<PathBuf>,
    #[command(flatten)]
    config: ConfigFile,
}

#[derive(clap::Args)]
pub struct TestArgs {
    /// The fault files to test, or directories of them [default: `faults` in poolkeeper.toml]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    config: ConfigFile,
}

impl OwnFaults {
    pub fn add(&self) -> Result<(), Outcome> {
        let configured = configured(&self.config)?;
        add(&[self.folders.clone(), configured].concat()).map(drop)
    }
}

/// The file is looked for from the working folder, and never in the input: a bundle that someone
/// sent must not bring its own cures.
fn configured(config: &ConfigFile) -> Result<Vec<PathBuf>, Outcome> {
    config.read(&[".".into()]).map(|config| config.faults).map_err(|unread| failure(&[unread]))
}

fn add(paths: &[PathBuf]) -> Result<Vec<FaultFile>, Outcome> {
    let (mut files, mut errors, mut seen) = (Vec::new(), Vec::new(), BTreeSet::new());
    for file in paths.iter().flat_map(|path| FaultFile::read_all(path)) {
        match file {
            // The flag and poolkeeper.toml may name one folder.
            Ok(file) if !seen.insert(file.path().canonicalize().unwrap_or_default()) => {}
            Ok(file) => files.push(file),
            Err(error) => errors.push(error),
        }
    }
    errors.extend(poolkeeper_faults::extend(&files).err().into_iter().flatten());
    if errors.is_empty() { Ok(files) } else { Err(failure(&errors)) }
}

fn failure(errors: &[Unread]) -> Outcome {
    Outcome::failure(error_lines(errors))
}

pub fn test(args: &TestArgs) -> Outcome {
    let paths =
        if args.paths.is_empty() { configured(&args.config) } else { Ok(args.paths.clone()) };
    let files = match paths.and_then(|paths| add(&paths)) {
        Ok(files) if files.is_empty() => {
            let advice = "no fault files were found; name a directory of fault files, or set \
                `faults` in poolkeeper.toml";
            return Outcome::failure(vec![advice.to_owned()]);
        }
        Ok(files) => files,
        Err(failure) => return failure,
    };
    let examples = Vec::from_iter(files.iter().flat_map(FaultFile::examples));
    let failures = Vec::from_iter(examples.iter().filter_map(|example| {
        try_example(example).err().map(|why| Unread::new(example.place(), why))
    }));
    let result = output::explain::tested(files.len(), examples.len(), &error_lines(&failures));
    Outcome { result, errors: Vec::new(), has_findings: !failures.is_empty() }
}
