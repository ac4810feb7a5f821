use std::path::{Path, PathBuf};

use clap::ValueEnum;
use poolkeeper_check::{self as check, FixOutcome, Upgrade, Variable};
use poolkeeper_kubelet::Version;
use poolkeeper_live::{Reader, settings};
use poolkeeper_model::{Inventory, Severity};

use super::cluster::Connection;
use super::inputs::Inputs;
use super::options::{Kubelet, Layers, target_version};
use crate::output::{self, Outcome, error_lines};

#[derive(clap::Args)]
pub struct Args {
    /// The files or directories to check, or - for standard input
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,
    /// Check the kubelet settings of the live cluster in your kubeconfig, instead of files
    #[arg(long, conflicts_with_all = ["paths", "fixes", "kind", "config_dir", "kubelet_flags"])]
    cluster: bool,
    #[command(flatten)]
    connection: Connection,
    /// Also check each pool at every Kubernetes version up to this one, such as 1.37
    #[arg(long, value_name = "VERSION", value_parser = target_version, conflicts_with = "fixes")]
    target_version: Option<Version>,
    #[command(flatten)]
    kubelet: Kubelet,
    #[command(flatten)]
    layers: Layers,
    /// Read the input as this kind of file, instead of detecting the kind from its content
    #[arg(long = "as", value_enum, value_name = "KIND")]
    kind: Option<Kind>,
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    fixing: Fixing,
    /// Exit with status 1 if a finding has this severity or a higher one [default: warning]
    #[arg(long, value_enum, value_name = "SEVERITY")]
    fail_on: Option<FailOn>,
    /// The output format
    #[arg(short = 'o', long, alias = "output", value_enum, default_value = "text")]
    format: Format,
    /// Also list each file that was read or skipped, and each finding that was ignored
    #[arg(long, short)]
    verbose: bool,
}

#[derive(clap::Args)]
struct Fixing {
    /// Apply the safe fixes to the files, and report the findings that remain
    #[arg(long, group = "fixes")]
    fix: bool,
    /// Print the fixes as a patch, without changing any file
    #[arg(long, group = "fixes", conflicts_with = "format")]
    diff: bool,
    /// With --fix or --diff, include the fixes that replace a pool, grant new access or choose a
    /// value
    #[arg(long, requires = "fixes")]
    unsafe_fixes: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
    /// SARIF 2.1.0, for code scanning tools
    Sarif,
    /// Annotations for GitHub Actions
    Github,
}

#[derive(Clone, Copy, ValueEnum)]
enum Kind {
    /// Terraform's native syntax (HCL)
    Terraform,
    /// The exact file that a kubelet reads through its --config flag
    KubeletConfig,
}

#[derive(Clone, Copy, ValueEnum)]
enum FailOn {
    Note,
    Warning,
    Error,
    Never,
}

pub fn run(args: &Args) -> Outcome {
    if let Some(refusal) = args.connection.require_cluster_flag(args.cluster) {
        return refusal;
    }
    let kind = args.kind.map(|kind| match kind {
        Kind::Terraform => check::Kind::Terraform,
        Kind::KubeletConfig => check::Kind::KubeletConfig,
    });
    let config = match args.inputs.config(&args.paths) {
        Ok(config) => config,
        Err(unread) => return Outcome::failure(error_lines(&[unread])),
    };
    let fail_on = args.fail_on.or_else(|| FailOn::from_str(config.fail_on?, false).ok());
    let mut kubelet = args.kubelet.target();
    kubelet.version = kubelet.version.or(config.kubelet_version);
    let variables = args.inputs.variables(&config);
    let options = check::Options {
        kind,
        kubelet,
        layers: args.layers.given(),
        variables,
        config,
        is_for_upgrade: args.target_version.is_some(),
    };
    if args.cluster {
        return args.connection.with_client(async |client| {
            let (report, upgrade, errors) =
                check_cluster(&Reader(client), args.target_version, &options).await?;
            Ok(present(args, fail_on, (FixOutcome::unchanged(report), errors), upgrade.as_ref()))
        });
    }
    if let Some(target) = args.target_version {
        let (report, upgrade) = check::run_upgrade(&args.paths, target, &options);
        let errors = error_lines(&report.reading.failed);
        return present(args, fail_on, (FixOutcome::unchanged(report), errors), Some(&upgrade));
    }
    match read_and_fix(args, &options) {
        Ok(done) => present(args, fail_on, done, None),
        Err(error) => Outcome::failure(vec![error]),
    }
}

/// A cluster that shows no settings is an error, which lists what could not be read.
async fn check_cluster(
    reader: &Reader,
    target: Option<Version>,
    options: &check::Options,
) -> anyhow::Result<(check::Report, Option<Upgrade>, Vec<String>)> {
    let (live, groups) = match target {
        Some(_) => poolkeeper_live::upgrade::read(reader).await?,
        None => (settings::read(reader).await?, Vec::new()),
    };
    let version = |text: Option<String>| text?.parse().ok();
    let texts = live
        .texts
        .into_iter()
        .map(|config| (config.path, config.text, version(config.kubelet_version)));
    let (mut report, upgrade) = match target {
        Some(target) => {
            let (report, upgrade) = check::run_upgrade_on_cluster(texts, groups, target, options);
            (report, Some(upgrade))
        }
        None => (check::run_on_cluster(texts, options), None),
    };
    let mut errors = error_lines(&report.reading.failed);
    if report.reading.inventories().all(Inventory::is_empty) {
        errors.push("no kubelet settings could be read from the cluster".to_owned());
        errors.extend(live.blind_spots.iter().cloned());
    }
    report.reading.blind_spots.extend(live.blind_spots);
    Ok((report, upgrade, errors))
}

fn present(
    args: &Args,
    fail_on: Option<FailOn>,
    (fixed, mut errors): (FixOutcome, Vec<String>),
    upgrade: Option<&Upgrade>,
) -> Outcome {
    let report = &fixed.report;
    if report.reading.inventories().all(Inventory::is_empty) {
        errors.extend(
            errors
                .is_empty()
                .then(|| "the input contains nothing that poolkeeper can check".to_owned()),
        );
        return Outcome::failure(errors);
    }
    let threshold = match fail_on.unwrap_or(FailOn::Warning) {
        FailOn::Note => Some(Severity::Note),
        FailOn::Warning => Some(Severity::Warning),
        FailOn::Error => Some(Severity::Error),
        FailOn::Never => None,
    };
    let worst = report.findings.iter().map(|found| found.finding.severity).max();
    let has_patch = args.fixing.diff && !fixed.changes.is_empty();
    let has_findings = threshold.is_some() && (worst >= threshold || has_patch);
    // A higher threshold must not turn a run that judged nothing into a pass.
    if !has_findings
        && worst.is_some()
        && report.reading.inventories().all(Inventory::has_nothing_to_judge)
    {
        errors.push("nothing in the input could be checked".to_owned());
    } else if let Some(upgrade) = upgrade.filter(|own| !has_findings && !own.has_answer()) {
        errors.push(format!(
            "no pool in the input could be checked for Kubernetes {}",
            upgrade.target
        ));
    }
    let result = match args.format {
        _ if args.fixing.diff => output::patch::diff(&fixed),
        Format::Text => {
            output::patch::applied(&fixed.applied)
                + &output::check::text(report, upgrade, args.verbose)
        }
        Format::Json => output::json::check::report(report, upgrade, &fixed.applied),
        Format::Sarif => output::pipeline::sarif(report, &errors),
        Format::Github => output::pipeline::github(report),
    };
    // The process is about to exit, which frees the memory faster.
    std::mem::forget(fixed);
    Outcome { result, errors, has_findings }
}

/// Also returns an error line for each input that could not be read or written.
fn read_and_fix(
    args: &Args,
    options: &check::Options,
) -> Result<(FixOutcome, Vec<String>), String> {
    let Fixing { fix, diff, unsafe_fixes } = args.fixing;
    let mut paths = args
        .paths
        .iter()
        .map(PathBuf::as_path)
        .chain(options.variables.iter().filter_map(Variable::file));
    let is_stream =
        |path: &&Path| *path == "-" || path.exists() && !path.is_file() && !path.is_dir();
    let mut fixed = match paths.find(is_stream) {
        _ if !fix && !diff => FixOutcome::unchanged(check::run(&args.paths, options)),
        Some(stream) => {
            return Err(format!(
                "{}: only regular files can be fixed; save this input to a file first",
                output::path(stream)
            ));
        }
        None => check::fix_all(&args.paths, options, unsafe_fixes),
    };
    let unsaved = Vec::from_iter(
        fixed.changes.iter().filter(|_| fix).filter_map(|change| change.save().err()),
    );
    if !unsaved.is_empty() {
        // The report must describe what is on disk.
        fixed.applied.retain(|applied| unsaved.iter().all(|file| file.path != applied.path));
        fixed.report = check::run(&args.paths, options);
    }
    let errors = error_lines(&[&fixed.report.reading.failed[..], &unsaved].concat());
    Ok((fixed, errors))
}
