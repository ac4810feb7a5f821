//! `preflight` and `join`, whose arguments follow those of `kubeadm join`.

use std::io::{IsTerminal, Write};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use poolkeeper_cluster::api::parse_duration;
use poolkeeper_diagnose::Report;
use poolkeeper_node::join::{self, JoinOutcome};
use poolkeeper_node::preflight::{self, CaCertHash, DEFAULT_CRI_SOCKET, JoinConfig, Token};
use poolkeeper_source::Input;
use poolkeeper_source::printable::safe;

use super::cluster::failure;
use super::options::{Format, Output};
use crate::output::json::diagnose::join_report;
use crate::output::{self, Outcome};

#[derive(clap::Args)]
pub struct PreflightArgs {
    /// The address of the API server. If this machine has tried to join before, the default comes
    /// from the kubelet's kubeconfig
    #[arg(value_name = "HOST:PORT")]
    endpoint: Option<String>,
    /// The bootstrap token, as `kubeadm token create` prints it
    #[arg(long)]
    token: Option<String>,
    /// Read the bootstrap token from this file, so that it does not appear in the process list
    #[arg(long, value_name = "FILE", conflicts_with = "token")]
    token_file: Option<PathBuf>,
    /// The hash of the cluster's CA, as `kubeadm token create --print-join-command` prints it. Can
    /// be repeated
    #[arg(long = "discovery-token-ca-cert-hash", value_name = "sha256:HEX", value_delimiter = ',')]
    pins: Vec<String>,
    /// The name of the Node [default: the hostname]
    #[arg(long, value_name = "NAME")]
    node_name: Option<String>,
    /// A label that the Node registers with. Can be repeated
    #[arg(long = "label", value_name = "KEY=VALUE", value_delimiter = ',')]
    labels: Vec<String>,
    /// The socket of the container runtime
    #[arg(long, value_name = "SOCKET", default_value = DEFAULT_CRI_SOCKET)]
    cri_socket: String,
    #[command(flatten)]
    output: Output,
}

#[derive(clap::Args)]
pub struct JoinArgs {
    #[command(flatten)]
    machine: PreflightArgs,
    /// Do not check the hash of the cluster's CA. Trust any CA that is signed with the token
    #[arg(long, conflicts_with = "pins")]
    discovery_token_unsafe_skip_ca_verification: bool,
    /// An additional taint that the Node registers with. Can be repeated
    #[arg(long = "taint", value_name = "KEY=VALUE:EFFECT")]
    taints: Vec<String>,
    /// Do not add the start-up taint. Use this if the cluster has no poolkeeper operator to remove
    /// it
    #[arg(long)]
    no_gates: bool,
    /// Continue even if the preflight checks find the fault with this id. Can be repeated
    #[arg(long = "ignore", value_name = "FAULT")]
    ignored: Vec<String>,
    /// How long to wait for the node to become Ready, such as 90s or 5m
    #[arg(long, value_name = "DURATION", default_value = "100s", value_parser = parse_duration)]
    timeout: Duration,
    /// More arguments for `kubeadm join`, such as --skip-phases. Put them after --
    #[arg(last = true, value_name = "KUBEADM_ARGS")]
    kubeadm_args: Vec<String>,
}

impl PreflightArgs {
    fn join_config(&self) -> Result<JoinConfig> {
        let from_file = self.token_file.as_ref().map(|path| {
            let text = Input { path: path.clone(), is_named: true }.text();
            text.map(|(text, _)| text).with_context(|| output::path(path))
        });
        let token = from_file.transpose()?.or(self.token.clone());
        // A token in the endpoint's place would be looked up, and named in the error.
        let is_token =
            self.endpoint.as_deref().is_some_and(|endpoint| Token::parse(endpoint).is_ok());
        ensure!(
            !is_token,
            "the HOST:PORT argument looks like a bootstrap token; pass the token with --token"
        );
        Ok(JoinConfig {
            endpoint: self.endpoint.clone(),
            token: token.as_deref().map(Token::parse).transpose()?,
            ca_cert_hashes: self
                .pins
                .iter()
                .map(|pin| CaCertHash::parse(pin))
                .collect::<Result<_>>()?,
            node_name: self.node_name.clone(),
            labels: self.labels.clone(),
            cri_socket: self.cri_socket.clone(),
        })
    }
}

pub fn preflight(args: &PreflightArgs) -> Outcome {
    let outcome = |report: Report| {
        let has_findings = !report.diagnosis.causes.is_empty();
        let result = match args.output.format {
            Format::Text if !has_findings => output::diagnose::text::no_fault(&report),
            Format::Text => output::diagnose::text::report(&report),
            Format::Json => output::json::diagnose::report(&report),
        };
        Outcome { has_findings, ..Outcome::success(result) }
    };
    args.join_config()
        .and_then(|join_config| preflight::run(&join_config))
        .map_or_else(failure, outcome)
}

pub fn join(args: &JoinArgs) -> Outcome {
    try_join(args).unwrap_or_else(failure)
}

fn try_join(args: &JoinArgs) -> Result<Outcome> {
    let join_config = args.machine.join_config()?;
    ensure!(
        join_config.endpoint.is_some() && join_config.token.is_some(),
        "join needs HOST:PORT, and either --token or --token-file"
    );
    ensure!(
        !join_config.ca_cert_hashes.is_empty() || args.discovery_token_unsafe_skip_ca_verification,
        "join needs either --discovery-token-ca-cert-hash or \
         --discovery-token-unsafe-skip-ca-verification"
    );
    for id in &args.ignored {
        poolkeeper_faults::find(id).with_context(|| format!("--ignore: there is no fault {id}"))?;
    }
    let progress = |step: &str| drop(writeln!(anstream::stderr(), "{}", safe(step)));
    let options = join::Options {
        timeout: args.timeout,
        is_gated: !args.no_gates,
        taints: args.taints.clone(),
        ignored: args.ignored.clone(),
        kubeadm_args: args.kubeadm_args.clone(),
        progress: &progress,
    };
    match (join::run(&join_config, &options)?, args.machine.output.format) {
        (JoinOutcome::Ready { is_gated }, Format::Text) => {
            let gates =
                if is_gated { ", and will accept pods once its Pool's gates pass" } else { "" };
            Ok(Outcome::success(format!("{} is Ready{gates}\n", safe(&join_config.node()))))
        }
        (JoinOutcome::Ready { is_gated }, Format::Json) => {
            let empty_report =
                poolkeeper_diagnose::Investigation::new(Default::default()).into_report();
            Ok(Outcome::success(join_report(&empty_report, &join_config.node(), Some(is_gated))))
        }
        (JoinOutcome::Failed(step, report), format) => {
            progress(&step);
            to_console(&format!(
                "poolkeeper join: {}\n{}",
                safe(&step),
                output::diagnose::text::report(&report)
            ));
            let result = match format {
                Format::Text => output::diagnose::text::report(&report),
                Format::Json => join_report(&report, &join_config.node(), None),
            };
            Ok(Outcome { has_findings: true, ..Outcome::success(result) })
        }
    }
}

/// The serial console is all that can be read of a machine that never joined.
fn to_console(text: &str) {
    if !std::io::stdout().is_terminal()
        && let Ok(console) = std::fs::File::options().append(true).open("/dev/console")
    {
        anstream::StripStream::new(console).write_all(text.as_bytes()).ok();
    }
}
