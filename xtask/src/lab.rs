//! `cargo xtask lab`: the lab from the command line.

use std::os::unix::process::CommandExt;
use std::time::Instant;

use anyhow::Result;
use poolkeeper_lab::{DEFAULT_NODES, Lab, first_release};

use crate::{cargo, record};

const EMULATED_NODE: &str = "emulated";

#[derive(clap::Subcommand)]
pub enum Task {
    /// Start the lab, and install what it lacks
    Up {
        #[arg(long, default_value_t = DEFAULT_NODES)]
        nodes: u8,
        /// Also add a node named `emulated`, which has its own kernel
        #[arg(long)]
        emulated: bool,
    },
    /// Remove the lab, or what a crash has left of it
    Down,
    /// Run the lab tests, each in a lab of its own
    Test(TestArgs),
    /// Break an emulated node in several ways, and save its logs for the tests of `diagnose`
    Record(record::Args),
    /// Build poolkeeper, and install it in the lab that is up
    Install,
    /// Run kubectl as the cluster's administrator
    #[command(disable_help_flag = true)]
    Kubectl {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        args: Vec<String>,
    },
    /// Run a command on a node, or on `control-plane`
    Exec {
        host: String,
        #[arg(trailing_var_arg = true, allow_hyphen_values = true, default_value = "bash")]
        command: Vec<String>,
    },
    /// Run a program of this machine's in the lab's network, with KUBECONFIG set
    Client {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true, required = true)]
        command: Vec<String>,
    },
}

#[derive(clap::Args)]
pub struct TestArgs {
    /// Run only the tests whose names contain one of these
    filters: Vec<String>,
    /// How many labs to run at once. A test mostly waits, so this may exceed the cores
    #[arg(short, long, default_value_t = 4)]
    jobs: u8,
    /// Run the slow tests on an emulated node instead, one at a time
    #[arg(long, conflicts_with = "jobs")]
    emulated: bool,
}

pub fn run(task: Task) -> Result<()> {
    let mut lab = Lab::from_environment()?;
    match task {
        Task::Up { nodes, emulated } => up(&mut lab, nodes, emulated),
        Task::Down => lab.down().and(Lab::remove_abandoned()),
        Task::Install => install(&lab),
        Task::Test(args) => test(&args),
        Task::Record(args) => record::run(&args),
        Task::Kubectl { args } => Err(lab.kubectl().command()?.args(args).exec().into()),
        Task::Exec { host, command } => {
            let control_plane = lab.control_plane();
            let host = if host == control_plane.name() { control_plane } else { lab.node(&host)? };
            Err(host.command(&command[0])?.args(&command[1..]).exec().into())
        }
        Task::Client { command } => Err(lab.client(&command[0])?.args(&command[1..]).exec().into()),
    }
}

fn up(lab: &mut Lab, nodes: u8, with_emulated: bool) -> Result<()> {
    let start = Instant::now();
    lab.up(nodes)?;
    if with_emulated && lab.node(EMULATED_NODE).is_err() {
        let node = lab.create_emulated_node(EMULATED_NODE)?;
        lab.join(&node)?;
        lab.wait_until_ready(&node)?;
    }
    eprintln!("lab: up with {} nodes after {:.0?}", lab.nodes().len(), start.elapsed());
    Ok(())
}

fn install(lab: &Lab) -> Result<()> {
    cargo::build_for_lab()?;
    lab.install_poolkeeper()
}

fn test(args: &TestArgs) -> Result<()> {
    let tests = ["test", "--workspace", "--test=cluster"];
    cargo::build_for_lab()?;
    // Beside running labs, the build would starve them.
    let may_upgrade =
        args.filters.is_empty() || args.filters.iter().any(|filter| filter.contains("upgrade"));
    if may_upgrade && !args.emulated {
        first_release()?;
    }

    let threads = format!("--test-threads={}", if args.emulated { 1 } else { args.jobs });
    let mut words = [&tests[..], &["--", &threads]].concat();
    // The emulated tests are the ones that are marked `#[ignore]`.
    words.extend(args.emulated.then_some("--ignored"));
    words.extend(args.filters.iter().map(String::as_str));
    cargo::run(&words).and(Lab::remove_abandoned())
}
