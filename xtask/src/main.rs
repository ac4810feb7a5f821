//! Development tasks: `cargo xtask --help`.

mod bench;
mod cargo;
mod demo;
mod fuzz;
mod kubelet;
mod lab;
mod record;
mod release;
mod sandbox;
mod scale;
mod terraform;

use std::path::PathBuf;

use clap::Parser;

#[derive(Parser)]
enum Task {
    /// Make the archive, the image and the chart, in target/dist
    Release,
    /// Play four incidents in a lab, each without and then with poolkeeper (needs root)
    Demo,
    /// Fuzz the parsers, with cargo-fuzz
    Fuzz(fuzz::Args),
    /// Time `diagnose` against ripgrep on large journals
    BenchDiagnose(bench::Args),
    /// Measure the operator and `diagnose --cluster` with simulated nodes (needs root)
    BenchScale(scale::Args),
    /// Measure an idle agent on a lab node; name a release build in LAB_BINARY (needs root)
    BenchAgent,
    /// Time `wait` against curl, with a late server on loopback
    BenchWait(bench::wait::Args),
    /// A real cluster in namespaces, and its tests (needs root)
    #[command(subcommand)]
    Lab(lab::Task),
    /// Regenerate crates/kubelet/tables from real kubelet binaries (needs root)
    KubeletTables {
        #[arg(required = true, value_name = "KUBELET")]
        kubelets: Vec<PathBuf>,
    },
    /// Compare our verdicts with real kubelets' on random configurations (needs root)
    KubeletDifferential(kubelet::differential::Args),
    /// Compare the Terraform evaluator with `tofu console` on random expressions
    TofuDifferential(terraform::differential::Args),
    /// Time `check` against `trivy config`
    BenchCheck(terraform::bench::Args),
    /// The part of a sandbox that runs inside its namespaces
    #[command(hide = true)]
    SandboxInit { kubelet: PathBuf, scratch: PathBuf },
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Release => release::run(),
        Task::Fuzz(args) => fuzz::run(&args),
        Task::Demo => demo::run(),
        Task::BenchDiagnose(args) => bench::run(&args),
        Task::BenchScale(args) => scale::run(&args),
        Task::BenchWait(args) => bench::wait::run(&args),
        Task::BenchAgent => scale::agent(),
        Task::Lab(task) => lab::run(task),
        Task::KubeletTables { kubelets } => {
            kubelets.iter().try_for_each(|kubelet| kubelet::tables::generate(kubelet))
        }
        Task::KubeletDifferential(args) => kubelet::differential::run(&args),
        Task::TofuDifferential(args) => terraform::differential::run(&args),
        Task::BenchCheck(args) => terraform::bench::run(&args),
        Task::SandboxInit { kubelet, scratch } => sandbox::init(&kubelet, &scratch),
    }
}

#[cfg(not(target_os = "linux"))]
compile_error!("xtask runs kubelets, which needs Linux; plain `cargo test` leaves it out");

#[cfg(test)]
#[path = "../../tests/support/manual.rs"]
mod manual;

#[test]
fn every_task_in_the_manual_parses() {
    let blocks =
        String::from_iter(manual::pages().iter().flat_map(|page| manual::blocks(page, "sh")));
    let calls = Vec::from_iter(
        blocks.lines().filter_map(|line| line.split_once("xtask ")?.1.split('#').next()),
    );
    assert!(calls.len() > 10);
    for call in calls {
        let parsed = Task::try_parse_from(["xtask"].into_iter().chain(call.split_whitespace()));
        assert!(parsed.is_ok(), "{call}");
    }
}
