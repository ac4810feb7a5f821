//! The options that say how configuration is read: Terraform's variables and `poolkeeper.toml`.

use std::path::PathBuf;

use clap::error::ErrorKind;
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches, value_parser};
use poolkeeper_check::{Config, Variable};
use poolkeeper_source::Unread;

#[derive(Args)]
pub struct Inputs {
    #[command(flatten)]
    variables: Variables,
    #[command(flatten)]
    config: ConfigFile,
}

#[derive(Args)]
pub struct ConfigFile {
    /// Read this file, instead of searching for poolkeeper.toml. check and pools search upwards
    /// from the input paths, and other commands from the current directory
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Do not read any poolkeeper.toml
    #[arg(long, conflicts_with = "config")]
    no_config: bool,
}

impl ConfigFile {
    pub fn read(&self, paths: &[PathBuf]) -> Result<Config, Unread> {
        let file = self.config.clone().or_else(|| Config::find(paths)).filter(|_| !self.no_config);
        file.map_or(Ok(Config::default()), |file| Config::read(&file))
    }
}

impl Inputs {
    pub fn config(&self, paths: &[PathBuf]) -> Result<Config, Unread> {
        self.config.read(paths)
    }

    /// The variables in order of precedence, the lowest first.
    pub fn variables(&self, config: &Config) -> Vec<Variable> {
        let environment = std::env::vars_os().filter_map(|(name, value)| {
            let name = name.to_str()?.strip_prefix("TF_VAR_")?.to_owned();
            Some(Variable::Environment { name, value: value.to_string_lossy().into_owned() })
        });
        let files = config.var_files.iter().cloned().map(Variable::File);
        environment.chain(files).chain(self.variables.0.iter().cloned()).collect()
    }
}

/// `--var` and `--var-file` in the order in which they were typed, which a derived parser loses.
struct Variables(Vec<Variable>);

impl Args for Variables {
    fn augment_args(command: Command) -> Command {
        let option = |name| Arg::new(name).long(name).action(ArgAction::Append);
        let var = option("var")
            .value_name("NAME=VALUE")
            .help("Set a variable of the Terraform root modules. Can be repeated");
        let file = option("var-file").value_name("FILE").help(
            "Set variables of the Terraform root modules from this .tfvars file. Can be repeated",
        );
        command.arg(var).arg(file.value_parser(value_parser!(PathBuf)))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Variables::augment_args(command)
    }
}

impl FromArgMatches for Variables {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let indices = |name| matches.indices_of(name).into_iter().flatten();
        let files = matches.get_many::<PathBuf>("var-file").into_iter().flatten();
        let mut indexed: Vec<_> =
            indices("var-file").zip(files.cloned().map(Variable::File)).collect();
        for (index, text) in
            indices("var").zip(matches.get_many::<String>("var").into_iter().flatten())
        {
            // The text is not repeated, since it may be a secret.
            let error = || clap::Error::raw(ErrorKind::InvalidValue, "--var expects NAME=VALUE");
            let (name, value) = text.split_once('=').ok_or_else(error)?;
            indexed
                .push((index, Variable::Value { name: name.to_owned(), value: value.to_owned() }));
        }
        indexed.sort_by_key(|&(index, _)| index);
        Ok(Variables(indexed.into_iter().map(|(_, variable)| variable).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Variables::from_arg_matches(matches).map(|parsed| *self = parsed)
    }
}
