//! The command line, described for shells and for `man`.

use std::path::PathBuf;

use clap_complete::Shell;

use crate::output::{self, Outcome};

#[derive(clap::Args)]
pub struct CompletionsArgs {
    /// The shell to print the completion script for
    shell: Shell,
}

pub fn completions(args: &CompletionsArgs, mut command_line: clap::Command) -> Outcome {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command_line, "poolkeeper", &mut script);
    Outcome::success(String::from_utf8_lossy(&script).into_owned())
}

#[derive(clap::Args)]
pub struct ManArgs {
    /// The directory in which to write one man page for each command
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

pub fn man(ManArgs { folder }: &ManArgs, command_line: clap::Command) -> Outcome {
    let written = std::fs::create_dir_all(folder)
        .and_then(|()| clap_mangen::generate_to(command_line, folder));
    match written {
        Ok(()) => Outcome::success(String::new()),
        Err(error) => Outcome::failure(vec![format!("{}: {error}", output::path(folder))]),
    }
}
