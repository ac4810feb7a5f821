//! `cargo xtask demo`: four incidents in a lab of its own, each without and then with poolkeeper.
//! All that is indented is what the programs printed. If an incident goes otherwise, the demo fails.

mod half_a_change;
mod metadata_race;
mod missing_credentials;
mod output;
mod shadowed_range;

use std::time::Instant;

use anyhow::Result;
use poolkeeper_lab::Lab;

use self::output::say;

type Incident = (&'static str, fn(&Lab) -> Result<()>);

const INCIDENTS: [Incident; 4] = [
    ("Docker's bridge network contains the control plane's IP address", shadowed_range::play),
    ("Half of a kubelet change is applied", half_a_change::play),
    ("New pods ask for credentials before the metadata server knows them", metadata_race::play),
    ("A new pool's nodes are not allowed to pull the image", missing_credentials::play),
];

pub fn run() -> Result<()> {
    crate::cargo::build_for_lab()?;
    let start = Instant::now();
    say("Starting a cluster with one node, and installing poolkeeper.");
    let lab = Lab::for_test(1)?;
    lab.move_api_server(shadowed_range::ADDRESS)?;
    lab.node("node-1")?.log_in_to_registry()?;
    lab.install_poolkeeper()?;
    for (number, (title, play)) in (1..).zip(INCIDENTS) {
        println!("\n== {number}. {title}");
        play(&lab)?;
    }
    say(&format!("That took {:.0?}. Removing the cluster.", start.elapsed()));
    Ok(())
}
