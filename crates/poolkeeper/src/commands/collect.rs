use std::fs::File;
use std::io::{self, IsTerminal};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use poolkeeper_diagnose::Options;
use poolkeeper_live::{Bundle, Reader, host, snapshot};

use super::cluster::{Connection, failure};
use crate::output::{self, Outcome};

#[derive(clap::Args)]
pub struct Args {
    /// The .tar.gz file to create, or - for standard output
    #[arg(value_name = "FILE", default_value = "poolkeeper-bundle.tar.gz")]
    file: PathBuf,
    /// Collect the journal, routes and addresses of this machine, without contacting a cluster
    #[arg(long, conflicts_with_all = ["nodes", "kubeconfig", "context"])]
    host: bool,
    /// Collect the log of this node, instead of the logs of the nodes that are down. Can be
    /// repeated
    #[arg(long = "node", value_name = "NAME")]
    nodes: Vec<String>,
    #[command(flatten)]
    connection: Connection,
}

pub fn run(args: &Args) -> Outcome {
    if args.host {
        return host::collect().and_then(|bundle| save(&bundle, args)).unwrap_or_else(failure);
    }
    let options = Options { nodes: args.nodes.clone(), ..Options::default() };
    args.connection.with_client(async |client| {
        save(&snapshot::cluster(&Reader(client), &options, true).await?, args)
    })
}

fn save(bundle: &Bundle, args: &Args) -> Result<Outcome> {
    bundle
        .manifest
        .blind_spots
        .iter()
        .for_each(|note| anstream::eprintln!("not collected: {note}"));
    if args.file == *"-" {
        ensure!(
            !io::stdout().is_terminal(),
            "a bundle is a binary archive and cannot be printed to a terminal; name a file, or \
             pipe the output"
        );
        bundle.write(io::stdout().lock())?;
        return Ok(Outcome::success(String::new()));
    }
    let (name, mut open_options) = (output::path(&args.file), File::options());
    // An earlier bundle may be the only record of a node that is gone.
    open_options.write(true).create_new(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut open_options, 0o600);
    open_options
        .open(&args.file)
        .and_then(|file| bundle.write(file))
        .with_context(|| name.clone())?;
    Ok(Outcome::success(format!(
        "saved {name}; pass it to `poolkeeper diagnose` to find the cause\n"
    )))
}
