//! `cargo xtask lab`: the lab from the command line.

use std::os::unix::process::CommandExt;
use std::thread;
use std::time::Instant;

use anyhow::Result;
use poolkeeper_lab::{DEFAULT_NODES, Lab, first_release};

use crate::{cargo, record};

const EMULATED_NODE: &str = "emulated";

/// Each of these waits for minutes and uses little CPU. They run beside the others from the start,
/// because in their alphabetical place they would keep the run going by themselves.
const WAITING_TESTS: [&str; 3] =
    ["live_faults_are_named", "cuts_off_the_only_operator", "forwarding_cannot_be_turned_off"];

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
    #[arg(short, long, default_value_t = 6)]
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
    cargo::build_for_lab()?;
    let filters = Vec::from_iter(args.filters.iter().map(String::as_str));
    // Beside running labs, the build would starve them.
    let may_upgrade = filters.is_empty() || filters.iter().any(|filter| filter.contains("upgrade"));
    if may_upgrade && !args.emulated {
        first_release()?;
    }
    let tested = if args.emulated {
        // The emulated tests are the ones that are marked `#[ignore]`.
        run_tests(1, &[&["--ignored"], &filters[..]].concat())
    } else if filters.is_empty() {
        run_all_tests(args.jobs)
    } else {
        run_tests(args.jobs, &filters)
    };
    tested.and(Lab::remove_abandoned())
}

fn run_all_tests(jobs: u8) -> Result<()> {
    let others = Vec::from_iter(WAITING_TESTS.into_iter().flat_map(|name| ["--skip", name]));
    thread::scope(|scope| {
        let waiting = scope.spawn(|| run_tests(1, &WAITING_TESTS));
        let others = run_tests(jobs, &others);
        waiting.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)).and(others)
    })
}

fn run_tests(jobs: u8, words: &[&str]) -> Result<()> {
    let threads = format!("--test-threads={jobs}");
    cargo::run(&[&["test", "--workspace", "--test=cluster", "--", &threads], words].concat())
}
