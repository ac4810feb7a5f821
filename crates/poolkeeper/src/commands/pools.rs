use std::path::{Path, PathBuf};

use poolkeeper_check::{Options, Reading, reads_type};
use poolkeeper_source::nearest;

use super::inputs::Inputs;
use super::options::{Format, Output};
use crate::output::pools::view::{self, ClusterView};
use crate::output::{self, Outcome, error_lines};

#[derive(clap::Args)]
pub struct Args {
    /// The files or directories to read, or - for standard input [default: .]. An argument that is
    /// not a path is taken as the name of a pool
    #[arg(value_name = "PATH|NAME")]
    words: Vec<PathBuf>,
    /// Show every setting of this pool, and where its value comes from. Use `auto-provisioned` for
    /// the pools that GKE will create. Can be repeated
    #[arg(long, value_name = "NAME")]
    name: Vec<String>,
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    output: Output,
}

pub fn run(args: &Args) -> Outcome {
    let (mut paths, words): (Vec<_>, Vec<_>) =
        args.words.iter().cloned().partition(|word| is_path(word));
    let names = Vec::from_iter(
        words.iter().map(|word| word.to_string_lossy().into_owned()).chain(args.name.clone()),
    );
    if paths.is_empty() {
        paths.push(".".into());
    }
    let config = match args.inputs.config(&paths) {
        Ok(config) => config,
        Err(unread) => return Outcome::failure(error_lines(&[unread])),
    };
    let variables = args.inputs.variables(&config);
    let mut reading =
        poolkeeper_check::read(&paths, &Options { variables, config, ..Options::default() });
    reading.blind_spots.extend(view::unlisted_workloads(&reading));
    let (mut clusters, mut errors) = (view::clusters(&reading), error_lines(&reading.failed));
    errors.extend(syntax_errors(&reading));
    if clusters.is_empty() && errors.is_empty() {
        let paths = Vec::from_iter(paths.iter().map(|path| output::path(path))).join(", ");
        errors.extend(reading.unchecked().map(|unchecked| reading.describe(unchecked)));
        errors.push(format!("{paths}: no readable cluster or node pool was found"));
    }
    errors.extend(names.iter().filter_map(|name| unknown(name, &clusters)));
    if !names.is_empty() {
        for cluster in &mut clusters {
            cluster.pools.retain(|pool| names.iter().any(|name| pool.is_called(name)));
        }
        clusters.retain(|cluster| !cluster.pools.is_empty());
    }
    let result = match args.output.format {
        _ if clusters.is_empty() => String::new(),
        Format::Json => output::json::pools::report(&clusters, &reading),
        Format::Text if names.is_empty() => output::pools::overview(&clusters, &reading),
        Format::Text => output::pools::details(&clusters, &reading),
    };
    Outcome { result, errors, has_findings: false }
}

/// A word that names no file is still a path, unless it looks like a pool's name or address.
fn is_path(word: &Path) -> bool {
    let text = word.to_string_lossy();
    text == "-" || word.exists() || text.contains(['/', '.']) && !text.split('.').any(reads_type)
}

/// A file that cannot be parsed is an error, since its pools are missing from the table.
fn syntax_errors(reading: &Reading) -> impl Iterator<Item = String> {
    reading.inventories().flat_map(|inventory| &inventory.terraform_errors).map(|error| {
        let file = &reading.sources[error.span.file];
        let line = file.position(error.span.start).line;
        format!(
            "{}:{line}: the file cannot be parsed; run `poolkeeper check` to see why",
            output::path(&file.path)
        )
    })
}

fn unknown(name: &str, clusters: &[ClusterView]) -> Option<String> {
    let mut pools = clusters.iter().flat_map(|cluster| &cluster.pools);
    let hint = match nearest(name, pools.clone().map(|pool| pool.label.as_str())) {
        Some(meant) => format!("did you mean {meant}?"),
        None => "run `poolkeeper pools` to list the pools".to_owned(),
    };
    (!pools.any(|pool| pool.is_called(name)))
        .then(|| format!("{name}: no such pool, file or directory; {hint}"))
}
