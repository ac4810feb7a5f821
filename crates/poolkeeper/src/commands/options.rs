//! Options that several commands share.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use poolkeeper_check::GivenLayers;
use poolkeeper_kubelet::{self as kubelet, Target, Version};

#[derive(Args)]
pub struct Output {
    /// The output format
    #[arg(short = 'o', long, alias = "output", value_enum, default_value = "text")]
    pub format: Format,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Format {
    Text,
    Json,
}

#[derive(Args)]
pub struct Kubelet {
    /// The version of the kubelet that will read the configuration, such as 1.34 [default: the
    /// version in the input, or else what all known versions agree on]
    #[arg(long, value_name = "VERSION")]
    kubelet_version: Option<Version>,
    /// The Kubernetes distribution that the kubelet comes from
    #[arg(long, value_enum, default_value = "upstream", ignore_case = true)]
    distribution: Distribution,
}

/// Reads the value of `--target-version`.
pub fn target_version(text: &str) -> Result<Version, String> {
    let version = text.parse::<Version>().map_err(|error| error.to_string())?;
    let oldest = kubelet::upgrade::oldest_known();
    match version < oldest {
        true => Err(format!(
            "poolkeeper has no data for Kubernetes versions before {oldest}; write the minor \
             version in full, as in 1.30"
        )),
        false => Ok(version),
    }
}

/// The kubelet's other layers, where they are not beside its main file.
#[derive(Args)]
pub struct Layers {
    /// A directory of drop-in files to apply on top of each kubelet configuration
    #[arg(long, value_name = "DIR")]
    config_dir: Option<PathBuf>,
    /// The kubelet's command-line flags, as one quoted string
    #[arg(long, value_name = "FLAGS", allow_hyphen_values = true)]
    kubelet_flags: Option<String>,
}

impl Layers {
    pub fn given(&self) -> GivenLayers {
        GivenLayers { config_dir: self.config_dir.clone(), flags: self.kubelet_flags.clone() }
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum Distribution {
    /// The upstream kubelet, as kubeadm, GKE, EKS and AKS run it
    #[value(aliases = ["kubernetes", "kubeadm", "gke", "eks", "aks"])]
    Upstream,
    /// The kubelet of OpenShift and OKD, which accepts unknown feature gates
    #[value(alias = "okd")]
    Openshift,
}

impl Kubelet {
    pub fn target(&self) -> Target {
        let distribution = match self.distribution {
            Distribution::Upstream => kubelet::Distribution::Upstream,
            Distribution::Openshift => kubelet::Distribution::OpenShift,
        };
        Target { version: self.kubelet_version, distribution }
    }
}
