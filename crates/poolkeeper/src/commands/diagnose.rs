use std::io::{self, IsTerminal};
use std::path::PathBuf;

use clap::ValueEnum;
use jiff::Timestamp;
use poolkeeper_diagnose::{Limit, Options, Report, Window};
use poolkeeper_live::{Reader, snapshot};

use super::cluster::Connection;
use super::own_faults::OwnFaults;
use crate::output::error_lines;
use crate::output::progress::ProgressLine;
use crate::output::{self, Outcome};

#[derive(clap::Args)]
pub struct Args {
    /// The files, directories or archives to read, or - for standard input [default: standard
    /// input]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Read the live cluster in your kubeconfig, instead of files. Nothing in the cluster is
    /// changed
    #[arg(long, conflicts_with = "paths")]
    cluster: bool,
    #[command(flatten)]
    connection: Connection,
    /// Report only on this node. In the name, * matches any text. Can be repeated
    #[arg(long = "node", value_name = "NAME")]
    nodes: Vec<String>,
    /// Skip log lines before this time: a date (2026-03-05), a time ("2026-03-05 10:00", in UTC
    /// unless it has a zone) or an age (90m)
    #[arg(long, value_name = "TIME", value_parser = limit, allow_hyphen_values = true)]
    since: Option<Limit>,
    /// Skip log lines after this time, which has the same forms as for --since
    #[arg(long, value_name = "TIME", value_parser = limit, allow_hyphen_values = true)]
    until: Option<Limit>,
    /// Replace names and addresses with placeholders. The same value always gets the same
    /// placeholder
    #[arg(long)]
    redact: bool,
    #[command(flatten)]
    own: OwnFaults,
    /// The output format
    #[arg(short = 'o', long, alias = "output", value_enum, default_value = "text")]
    format: Format,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
    /// Markdown, to paste into a ticket
    #[value(alias = "md")]
    Markdown,
    /// One self-contained HTML page
    Html,
}

fn limit(text: &str) -> Result<Limit, &'static str> {
    Limit::parse(text, Timestamp::now())
        .ok_or("expected a date (2026-03-05), a time (2026-03-05T10:00:00Z) or an age (90m, 2d)")
}

pub fn run(args: &Args) -> Outcome {
    if let Some(refusal) = args.connection.require_cluster_flag(args.cluster) {
        return refusal;
    }
    if !args.cluster && args.paths.is_empty() && io::stdin().is_terminal() {
        let advice = "no input was given; name a log file or a directory, pipe a log in, or pass \
            - to paste a log here";
        return Outcome::failure(vec![advice.to_owned()]);
    }
    let window = Window { since: args.since, until: args.until };
    if window.is_empty() {
        return Outcome::failure(vec!["--since is later than --until".to_owned()]);
    }
    if let Err(failure) = args.own.add() {
        return failure;
    }
    let options = Options { nodes: args.nodes.clone(), window, names_steps: true };
    if args.cluster {
        return args.connection.with_client(async |client| {
            let bundle = snapshot::cluster(&Reader(client), &options, false).await?;
            Ok(present(bundle.diagnose(options), args))
        });
    }
    let stdin = [PathBuf::from("-")];
    let paths = if args.paths.is_empty() { &stdin[..] } else { &args.paths };
    let progress_line = ProgressLine::start();
    let report = poolkeeper_diagnose::run(paths, options, &|progress| progress_line.show(progress));
    drop(progress_line);
    present(report, args)
}

fn present(mut report: Report, args: &Args) -> Outcome {
    let errors = error_lines(&report.reading.failed);
    if report.reading.files == 0 {
        return Outcome::failure(errors);
    }
    if args.redact {
        report.redact();
    }
    let result = match args.format {
        Format::Text => output::diagnose::text::report(&report),
        Format::Json => output::json::diagnose::report(&report),
        Format::Markdown => output::diagnose::markdown::report(&report),
        Format::Html => output::diagnose::html::report(&report),
    };
    Outcome { result, errors, has_findings: !report.diagnosis.causes.is_empty() }
}
