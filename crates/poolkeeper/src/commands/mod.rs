//! Each command, from its arguments to what it prints and how it exits.

mod check;
mod cluster;
mod collect;
mod daemons;
mod diagnose;
mod diff;
mod explain;
mod help;
mod inputs;
mod install;
#[cfg(target_os = "linux")]
mod join;
mod kubelet_configs;
mod manual;
mod new_files;
mod options;
mod own_faults;
mod plan;
mod pools;
mod rollout;
mod scan;
mod status;
#[cfg(target_os = "linux")]
mod wait;
mod webhook;

use clap::{CommandFactory, Parser};

use crate::output::Outcome;

/// Keeps Kubernetes node pools from coming up broken
#[derive(Parser)]
#[command(name = "poolkeeper", version, after_help = help::POOLKEEPER)]
pub enum Command {
    /// Check configuration for faults that will break nodes, before you apply it
    #[command(after_long_help = help::CHECK)]
    Check(check::Args),
    /// Show the effective settings of each node pool, and where each value comes from
    #[command(after_long_help = help::POOLS)]
    Pools(pools::Args),
    /// Find the root cause of a node failure in logs, support bundles or a live cluster
    #[command(after_long_help = help::DIAGNOSE)]
    Diagnose(diagnose::Args),
    /// Save evidence from a cluster or from this node as a bundle for diagnose
    #[command(after_long_help = help::COLLECT)]
    Collect(collect::Args),
    /// Check kubelet settings against the CIS benchmark, and print a change that fixes them
    #[command(after_long_help = help::SCAN)]
    Scan(scan::Args),
    /// Compare two kubelet configurations, or two rendered MachineConfigs on OpenShift
    #[command(after_long_help = help::DIFF)]
    Diff(diff::Args),
    /// Describe a fault and its cure, or list and search the known faults
    #[command(after_long_help = help::EXPLAIN)]
    Explain(explain::Args),
    /// Test your own fault files by running the examples in them
    #[command(after_long_help = help::TEST_FAULTS)]
    TestFaults(own_faults::TestArgs),
    /// Check whether this machine can join a cluster, without changing anything
    #[cfg(target_os = "linux")]
    #[command(after_long_help = help::PREFLIGHT)]
    Preflight(join::PreflightArgs),
    /// Join this machine to a cluster with kubeadm, and diagnose the failure if it fails
    #[cfg(target_os = "linux")]
    #[command(after_long_help = help::JOIN)]
    Join(join::JoinArgs),
    /// Wait in a pod until its credentials or another dependency are available
    #[cfg(target_os = "linux")]
    #[command(after_long_help = help::WAIT)]
    Wait(wait::Args),
    /// Show the state of each Pool in the cluster, and what needs attention
    #[command(after_long_help = help::STATUS)]
    Status(status::Args),
    /// Preview, pause, resume or undo the rollout of a Pool's configuration
    #[command(after_long_help = help::ROLLOUT)]
    Rollout(rollout::Args),
    /// Print the manifests that install poolkeeper in a cluster, or write a Helm chart
    #[command(after_long_help = help::INSTALL)]
    Install(install::InstallArgs),
    /// Remove poolkeeper from a cluster, and its systemd units from the hosts
    #[command(after_long_help = help::UNINSTALL)]
    Uninstall(install::UninstallArgs),
    /// Print a completion script for a shell
    #[command(after_long_help = help::COMPLETIONS)]
    Completions(manual::CompletionsArgs),
    /// Write a man page for each command
    #[command(hide = true)]
    Man(manual::ManArgs),
    /// Run the operator, which manages Pools, gates, rollouts, repairs and scans
    #[command(after_long_help = help::OPERATOR)]
    Operator(daemons::OperatorArgs),
    /// Run the admission webhook, which rejects changes that would break nodes
    #[command(after_long_help = help::WEBHOOK)]
    Webhook(webhook::Args),
    /// Run the agent, which reports on one node and applies revisions to it
    #[cfg(target_os = "linux")]
    #[command(after_long_help = help::AGENT)]
    Agent(daemons::AgentArgs),
    /// Apply and verify this host's pending revision, and roll it back if it fails
    #[cfg(target_os = "linux")]
    #[command(after_long_help = help::GUARD)]
    Guard(daemons::GuardArgs),
}

impl Command {
    pub fn run(&self) -> Outcome {
        match self {
            Command::Check(args) => check::run(args),
            Command::Pools(args) => pools::run(args),
            Command::Diagnose(args) => diagnose::run(args),
            Command::Collect(args) => collect::run(args),
            Command::Scan(args) => scan::run(args),
            Command::Diff(args) => diff::run(args),
            Command::Explain(args) => explain::run(args),
            Command::TestFaults(args) => own_faults::test(args),
            #[cfg(target_os = "linux")]
            Command::Preflight(args) => join::preflight(args),
            #[cfg(target_os = "linux")]
            Command::Join(args) => join::join(args),
            #[cfg(target_os = "linux")]
            Command::Wait(args) => wait::run(args),
            Command::Status(args) => status::run(args),
            Command::Rollout(args) => rollout::run(args),
            Command::Install(args) => install::install(args),
            Command::Uninstall(args) => install::uninstall(args),
            Command::Completions(args) => manual::completions(args, Command::command()),
            Command::Man(args) => manual::man(args, Command::command()),
            Command::Operator(args) => daemons::operator(args),
            Command::Webhook(args) => webhook::run(args),
            #[cfg(target_os = "linux")]
            Command::Agent(args) => daemons::agent(args),
            #[cfg(target_os = "linux")]
            Command::Guard(args) => daemons::guard(args),
        }
    }
}
