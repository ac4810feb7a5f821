use std::path::PathBuf;

use clap::{Args, Parser, ValueEnum};
use poolkeeper_kubelet::Version;

/// Keeps Kubernetes node pools from coming up broken
#[derive(Parser)]
#[command(name = "poolkeeper", version, after_help = EXIT_STATUS)]
pub enum Command {
    /// Say which nodes will fail, from Terraform and kubelet configuration
    #[command(after_help = EXIT_STATUS)]
    Check(CheckArgs),
    /// Name the root cause of a failed node, from logs and pastes
    #[command(after_help = EXIT_STATUS)]
    Diagnose(DiagnoseArgs),
    /// Describe one fault, or list them all
    Explain(ExplainArgs),
}

const EXIT_STATUS: &str =
    "Exit status: 0 nothing found, 1 something found, 2 wrong usage or unreadable input.";

#[derive(Args)]
pub struct CheckArgs {
    /// Files, folders, or - for standard input
    #[arg(value_name = "PATH", default_value = ".")]
    pub paths: Vec<PathBuf>,
    /// The kubelet that will read the configuration, such as 1.34. Without it, only what every
    /// known version refuses is an error
    #[arg(long, value_name = "VERSION")]
    pub kubelet_version: Option<Version>,
    /// Whose kubelet that is
    #[arg(long, value_enum, default_value = "upstream", ignore_case = true)]
    pub distribution: Distribution,
    /// Read the input as this kind, whatever it looks like
    #[arg(long = "as", value_enum, value_name = "KIND")]
    pub kind: Option<Kind>,
    /// The least severity that gives exit status 1
    #[arg(long, value_enum, value_name = "SEVERITY", default_value = "warning")]
    pub fail_on: FailOn,
    #[command(flatten)]
    pub output: Output,
}

#[derive(Args)]
pub struct DiagnoseArgs {
    /// Files, folders, or - for standard input [default: standard input]
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    #[command(flatten)]
    pub output: Output,
}

#[derive(Args)]
pub struct ExplainArgs {
    /// A fault's id, such as pull/scope-missing
    pub id: Option<String>,
    #[command(flatten)]
    pub output: Output,
}

#[derive(Args)]
pub struct Output {
    /// How to print the result
    #[arg(long, value_enum, default_value = "text")]
    pub format: Format,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Format {
    Text,
    Json,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Distribution {
    /// Kubernetes' own, as kubeadm, GKE, EKS and AKS run it
    #[value(aliases = ["kubernetes", "kubeadm", "gke", "eks", "aks"])]
    Upstream,
    /// OpenShift's and OKD's, which tolerates unknown feature gates
    #[value(alias = "okd")]
    Openshift,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Kind {
    /// Terraform's native syntax
    Terraform,
    /// The very file that a kubelet is given as --config
    KubeletConfig,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum FailOn {
    Note,
    Warning,
    Error,
    Never,
}
