use std::path::PathBuf;

use poolkeeper_check::{Comparison, GivenLayers, Reading};
use poolkeeper_model::KubeletSetup;

use super::kubelet_configs;
use super::options::{Format, Kubelet, Output};
use crate::output::{self, Outcome};

#[derive(clap::Args)]
pub struct Args {
    /// The first configuration: a file, one node's directory, or - for standard input. With --in,
    /// the name of a rendered MachineConfig, a MachineConfigPool or a KubeletConfig
    #[arg(value_name = "A")]
    before: PathBuf,
    /// The second configuration, in the same forms as A
    #[arg(value_name = "B")]
    after: PathBuf,
    /// Treat A and B as names, and look them up in this file or directory, or - for standard input
    #[arg(long = "in", value_name = "PATH")]
    within: Vec<PathBuf>,
    #[command(flatten)]
    kubelet: Kubelet,
    #[command(flatten)]
    output: Output,
}

pub fn run(args: &Args) -> Outcome {
    compare(args).unwrap_or_else(Outcome::failure)
}

fn compare(args: &Args) -> Result<Outcome, Vec<String>> {
    let read = |paths: &[PathBuf]| {
        kubelet_configs::read(paths, args.kubelet.target(), GivenLayers::default())
    };
    let sides = [&args.before, &args.after];
    let readings = match args.within.is_empty() {
        true => {
            sides.iter().map(|&path| read(std::slice::from_ref(path))).collect::<Result<_, _>>()?
        }
        false => vec![read(&args.within)?],
    };
    let side = |at: usize| -> Result<(&KubeletSetup, &Reading), Vec<String>> {
        let reading = &readings[at % readings.len()];
        let (name, advice) = match args.within.is_empty() {
            true => (
                None,
                "to compare two of them, give their names as A and B, and the path with --in",
            ),
            false => (Some(sides[at].to_string_lossy()), "give a longer part of the name"),
        };
        let setup = kubelet_configs::select(reading, name.as_deref())
            .and_then(|chosen| kubelet_configs::exactly_one(&chosen, advice));
        let setup = setup.and_then(|setup| kubelet_configs::ensure_parsed(setup).map(|()| setup));
        Ok((setup.map_err(|why| vec![why])?, reading))
    };
    let (before, after) = (side(0)?, side(1)?);
    let comparison = Comparison::of(before.0, after.0);
    let sources = [&before.1.sources, &after.1.sources];
    let result = match args.output.format {
        Format::Text => output::diff::text(&comparison),
        Format::Json => output::json::diff::report(&comparison, sources),
    };
    Ok(Outcome { result, errors: Vec::new(), has_findings: !comparison.is_empty() })
}
