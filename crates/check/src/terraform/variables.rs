//! The values that the user gives to root modules' variables.

use std::path::{Path, PathBuf};

use poolkeeper_source::{Drafts, Input, ReadError, Unread};
use poolkeeper_terraform::{Inputs, ParseError};

use crate::policy::Config;
use crate::reading::Reading;

/// A value for every root module that declares the variable. Of two values, the later one wins.
#[derive(Debug, Clone)]
pub enum Variable {
    /// `TF_VAR_name`, which any file of values overrides.
    Environment { name: String, value: String },
    /// `--var name=value`
    Value { name: String, value: String },
    /// `--var-file path`
    File(PathBuf),
}

impl Variable {
    pub(super) fn name(&self) -> Option<&str> {
        if let Variable::Value { name, .. } = self { Some(name) } else { None }
    }

    pub fn file(&self) -> Option<&Path> {
        if let Variable::File(path) = self { Some(path) } else { None }
    }
}

/// The user's values, which go with those of every environment.
#[derive(Default)]
pub(super) struct Given {
    /// The `var-files` of `poolkeeper.toml`, which an environment's files override.
    configured: Inputs,
    options: Inputs,
    /// The files that were named with `--var-file`.
    pub chosen: Vec<PathBuf>,
    pub errors: Vec<ParseError>,
}

impl Given {
    pub fn read(
        variables: &[Variable],
        config: &Config,
        drafts: &Drafts,
        reading: &mut Reading,
    ) -> Given {
        let (mut given, mut configured) = (Given::default(), config.var_files.iter().peekable());
        for variable in variables {
            let (options, sources) = (&mut given.options, &mut reading.sources);
            match variable {
                Variable::Environment { name, value } => {
                    options.add_environment(name, value, sources)
                }
                Variable::Value { name, value } => options.add_var(name, value, sources),
                Variable::File(path) if configured.next_if_eq(&path).is_some() => {
                    given.errors.extend(add_file(&mut given.configured, path, drafts, reading));
                }
                Variable::File(path) => {
                    given.errors.extend(add_file(options, path, drafts, reading));
                    given.chosen.push(path.clone());
                }
            }
        }
        given
    }

    /// An environment's own values with the user's.
    pub fn around(&self, own: &Inputs) -> Inputs {
        let mut inputs = self.configured.clone();
        inputs.extend(own);
        inputs.extend(&self.options);
        inputs
    }
}

fn add_file(
    inputs: &mut Inputs,
    path: &Path,
    drafts: &Drafts,
    reading: &mut Reading,
) -> Option<ParseError> {
    match drafts.text(&Input { path: path.to_owned(), is_named: true }) {
        Ok((text, encoding)) => {
            let file = reading.sources.add(path, text, encoding);
            reading.read.insert(path.to_owned());
            return inputs.add_var_file(&reading.sources[file]).err();
        }
        Err(ReadError::Empty) => {}
        Err(error) => {
            inputs.add_unreadable_file();
            reading.failed.push(Unread::new(path, error));
        }
    }
    None
}
