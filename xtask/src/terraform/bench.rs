//! The CPU time and memory of `check` beside those of `trivy config`, on the same trees.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, ensure};
use wait4::Wait4;

use super::offline;

#[derive(clap::Args)]
pub struct Args {
    /// Folders of Terraform
    #[arg(required = true, value_name = "TREE")]
    trees: Vec<PathBuf>,
    #[arg(long, default_value = "target/release/poolkeeper")]
    poolkeeper: PathBuf,
    #[arg(long, default_value = "trivy")]
    trivy: PathBuf,
    /// Runs of each program, by turns; the median counts
    #[arg(long, default_value = "3")]
    runs: std::num::NonZeroUsize,
}

struct Cost {
    /// User and system time together.
    cpu: Duration,
    peak_bytes: u64,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    let cache = tempfile::tempdir()?;
    println!("| Tree | poolkeeper | trivy | CPU ratio |\n|---|---|---|---|");
    for tree in &args.trees {
        let (mut ours, mut theirs) = (Vec::new(), Vec::new());
        for _ in 0..args.runs.get() {
            ours.push(measure(Command::new(&args.poolkeeper).arg("check").arg(tree), &[0, 1])?);
            theirs.push(measure(&mut trivy(&args.trivy, cache.path(), tree), &[0])?);
        }
        let (ours, theirs) = (typical(ours), typical(theirs));
        let show =
            |cost: &Cost| format!("{:.3} s, {} MiB", cost.cpu.as_secs_f64(), cost.peak_bytes >> 20);
        let ratio = theirs.cpu.div_duration_f64(ours.cpu);
        println!("| {} | {} | {} | {ratio:.0} |", tree.display(), show(&ours), show(&theirs));
    }
    Ok(())
}

/// Runs only trivy's Terraform scanner, with the checks that are built into it.
fn trivy(program: &Path, cache: &Path, tree: &Path) -> Command {
    let mut command = offline(program);
    command.args(["config", "--quiet", "--skip-check-update", "--skip-version-check"]);
    command.args(["--disable-telemetry", "--misconfig-scanners", "terraform", "--cache-dir"]);
    command.arg(cache).arg(tree);
    command
}

fn measure(command: &mut Command, statuses: &[i32]) -> anyhow::Result<Cost> {
    let child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn();
    let done = child.with_context(|| format!("cannot start {command:?}"))?.wait4()?;
    ensure!(
        done.status.code().is_some_and(|code| statuses.contains(&code)),
        "{command:?}: {}",
        done.status
    );
    Ok(Cost { cpu: done.rusage.utime + done.rusage.stime, peak_bytes: done.rusage.maxrss })
}

/// The median time, and the highest peak.
fn typical(mut costs: Vec<Cost>) -> Cost {
    costs.sort_by_key(|cost| cost.cpu);
    let peak_bytes = costs.iter().map(|cost| cost.peak_bytes).max().unwrap_or(0);
    Cost { cpu: costs[costs.len() / 2].cpu, peak_bytes }
}
