use std::path::PathBuf;

use clap::ValueEnum;
use poolkeeper_check::Reading;
use poolkeeper_check::hardening;
use poolkeeper_kubelet::hardening::{self as controls, Edition, Policy, Status};
use poolkeeper_operator::compliance::cluster_scan::ClusterScan;

use super::cluster::Connection;
use super::kubelet_configs::NamedConfig;
use super::options::{Kubelet, Layers};
use super::{kubelet_configs, new_files};
use crate::output::scan::{Report, Scanned};
use crate::output::{self, Outcome, error_lines};

#[derive(clap::Args)]
pub struct Args {
    /// The files or directories to scan, or - for standard input
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,
    /// Scan the running kubelets of the cluster in your kubeconfig, through its API server
    #[arg(long, conflicts_with_all = ["paths", "kubelet_version", "config_dir", "kubelet_flags", "pool"])]
    cluster: bool,
    /// With --cluster, scan only the nodes that match this label selector, such as pool=workers
    #[arg(
        short = 'l',
        long,
        value_name = "LABELS",
        requires = "cluster",
        conflicts_with = "paths"
    )]
    selector: Option<String>,
    #[command(flatten)]
    connection: Connection,
    #[command(flatten)]
    kubelet: Kubelet,
    #[command(flatten)]
    layers: Layers,
    /// The set of controls to check [default: the profile in the tailoring file, or else cis]
    #[arg(long, value_enum)]
    profile: Option<Profile>,
    /// A YAML file that disables controls or sets the values that they require
    #[arg(long, value_name = "FILE")]
    tailoring: Option<PathBuf>,
    /// The edition of the CIS benchmark, such as 1.12 or openshift [default: the edition for the
    /// kubelet's version]
    #[arg(long)]
    edition: Option<Edition>,
    /// Scan only the file, object, pool or node that has this name
    #[arg(long, visible_alias = "node", value_name = "NAME")]
    only: Option<String>,
    /// Print one validated change that fixes every failing control that is safe to fix
    #[arg(long)]
    remediate: bool,
    /// The form in which to print the change [default: openshift on OpenShift, gke on GKE with
    /// --cluster, or else drop-in]
    #[arg(long, value_enum, requires = "remediate")]
    form: Option<Form>,
    /// The MachineConfigPool that the change is for, if the input does not name one
    #[arg(long, value_name = "NAME", requires = "remediate")]
    pool: Option<String>,
    /// Also fix the control with this id, although the fix is risky. Can be repeated
    #[arg(long, value_name = "CONTROL", value_delimiter = ',', requires = "remediate")]
    accept_risk: Vec<String>,
    /// Also write the files of the change to this directory. Existing files are never overwritten
    #[arg(long, value_name = "DIR", requires = "remediate")]
    write: Option<PathBuf>,
    /// The output format
    #[arg(short = 'o', long, alias = "output", value_enum, default_value = "text")]
    format: Format,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Text,
    Json,
    Sarif,
}

#[derive(Clone, Copy, ValueEnum)]
enum Profile {
    /// The CIS benchmark's controls for worker nodes
    Cis,
    /// The cis controls, plus eviction thresholds and kernel defaults
    Strict,
}

#[derive(Clone, Copy, ValueEnum)]
enum Form {
    /// A drop-in file for the kubelet's --config-dir
    DropIn,
    /// An OpenShift KubeletConfig, with a MachineConfig if the change needs one
    Openshift,
    /// A GKE node system configuration
    Gke,
}

pub fn run(args: &Args) -> Outcome {
    let refusal = args.connection.require_cluster_flag(args.cluster);
    refusal.unwrap_or_else(|| scan(args).unwrap_or_else(Outcome::failure))
}

fn scan(args: &Args) -> Result<Outcome, Vec<String>> {
    let policy = policy(args)?;
    let form = args.form.map(|form| match form {
        Form::DropIn => hardening::Form::DropIn,
        Form::Openshift => hardening::Form::OpenShift,
        Form::Gke => hardening::Form::Gke,
    });
    if args.cluster {
        return Ok(args.connection.with_client(async |client| {
            let mut cluster_scan =
                ClusterScan::of(&client, args.selector.as_deref(), args.only.as_deref()).await?;
            if args.format == Format::Text || args.remediate {
                cluster_scan.fold(&policy);
            }
            let nodes = cluster_scan.reading.inventory.kubelets.iter();
            let nodes = nodes.map(|setup| NamedConfig { name: setup.name.clone(), setup });
            let mut report = scan_configs(&cluster_scan.reading, nodes, &policy);
            report.unscanned = &cluster_scan.unscanned;
            // A live node has no file to point at.
            report
                .scanned
                .iter_mut()
                .flat_map(|scanned| &mut scanned.outcomes)
                .for_each(|outcome| outcome.span = None);
            if args.remediate && !report.scanned.is_empty() {
                report.change = Some(cluster_scan.change(&client, &policy, form).await?);
            }
            let errors = cluster_scan
                .unscanned
                .iter()
                .map(|(node, why)| format!("{node} was not scanned: {why}"));
            Ok(finish(args, &report, errors.collect()))
        }));
    }
    let reading = kubelet_configs::read(&args.paths, args.kubelet.target(), args.layers.given())?;
    let chosen =
        kubelet_configs::select(&reading, args.only.as_deref()).map_err(|why| vec![why])?;
    let mut errors = Vec::from_iter(
        chosen.iter().filter_map(|config| kubelet_configs::ensure_parsed(config.setup).err()),
    );
    errors.extend(kubelet_configs::unchecked_lines(&reading).filter(|_| args.only.is_none()));
    let parsed =
        chosen.iter().filter(|config| kubelet_configs::ensure_parsed(config.setup).is_ok());
    let mut report = scan_configs(&reading, parsed.cloned(), &policy);
    if report.scanned.is_empty() {
        return Err(errors);
    }
    if args.remediate {
        let change = kubelet_configs::exactly_one(
            &chosen,
            "--remediate works on one configuration, so choose one with --only",
        )
        .and_then(|setup| {
            hardening::change(setup, &policy, form, args.pool.as_deref(), &reading.sources)
        });
        report.change = Some(change.map_err(|why| vec![why])?);
    }
    Ok(finish(args, &report, errors))
}

fn scan_configs<'a>(
    reading: &'a Reading,
    setups: impl IntoIterator<Item = NamedConfig<'a>>,
    policy: &Policy,
) -> Report<'a> {
    let scanned = setups.into_iter().map(|NamedConfig { name, setup }| Scanned {
        name,
        setup,
        edition: policy.edition_for(setup.target),
        outcomes: controls::scan(&setup.layers, setup.target, policy),
    });
    Report {
        reading,
        profile: policy.profile,
        scanned: scanned.collect(),
        change: None,
        unscanned: &[],
    }
}

fn finish(args: &Args, report: &Report, mut errors: Vec<String>) -> Outcome {
    let has_findings = report
        .scanned
        .iter()
        .any(|scanned| scanned.count(Status::Fail) > 0 || scanned.refusal().is_some());
    // With no failure, status 0 would vouch for a subject of which nothing is known.
    let unjudged =
        report.scanned.iter().filter(|scanned| !has_findings && scanned.count(Status::Pass) == 0);
    errors.extend(unjudged.map(|scanned| {
        format!(
            "no control could be checked for {}; also pass the kubelet's main configuration file",
            scanned.name
        )
    }));
    let files = report.change.as_ref().zip(args.write.as_ref());
    if let Some(Err(why)) = files.map(|(change, folder)| {
        new_files::write(folder, change.files.iter().map(|file| (&*file.name, &*file.text)))
    }) {
        return Outcome::failure(vec![why]);
    }
    let result = match (args.format, &report.change) {
        (Format::Text, Some(change)) => output::scan::change(report, change),
        (Format::Text, None) => output::scan::text(report),
        (Format::Json, _) => output::json::scan::report(report),
        (Format::Sarif, _) => output::scan_sarif::report(report, &errors),
    };
    Outcome { result, errors, has_findings }
}

fn policy(args: &Args) -> Result<Policy, Vec<String>> {
    let tailored = args.tailoring.as_deref().map(hardening::read_tailoring).transpose();
    let mut policy = tailored.map_err(|unread| error_lines(&[unread]))?.unwrap_or_default();
    policy.edition = args.edition.or(policy.edition);
    policy.profile = match args.profile {
        Some(Profile::Cis) => controls::Profile::Cis,
        Some(Profile::Strict) => controls::Profile::Strict,
        None => policy.profile,
    };
    for id in &args.accept_risk {
        policy.accept_risk(id).map_err(|why| vec![format!("--accept-risk: {why}")])?;
    }
    Ok(policy)
}
