//! `cargo xtask lab record`: saves what an emulated node shows once it is broken, for the tests of
//! `diagnose`.

mod scenes;

use std::fs;
use std::path::Path;
use std::time::Instant;

use anyhow::{Result, ensure};
use poolkeeper_lab::{Host, Lab};

use self::scenes::SCENES;
use crate::cargo::REPOSITORY;

const NODE: &str = "pool-a-1";

#[derive(clap::Args)]
pub struct Args {
    /// Make only these recordings
    names: Vec<String>,
}

pub fn run(args: &Args) -> Result<()> {
    let known = Vec::from_iter(SCENES.iter().map(|(name, _)| *name));
    for name in &args.names {
        ensure!(known.contains(&name.as_str()), "{name} is not one of {}", known.join(", "));
    }
    for (name, play) in SCENES {
        if !args.names.is_empty() && !args.names.iter().any(|wanted| wanted == name) {
            continue;
        }
        let start = Instant::now();
        let lab = Lab::for_test(0)?;
        let node = lab.create_emulated_node(NODE)?;
        play(&lab, &node)?;
        save(&lab, &node, name)?;
        eprintln!("lab: recorded {name} in {:.0?}", start.elapsed());
    }
    Ok(())
}

fn save(lab: &Lab, node: &Host, name: &str) -> Result<()> {
    let folder = Path::new(REPOSITORY).join("crates/poolkeeper/tests/recorded").join(name);
    fs::create_dir_all(&folder)?;
    let kubectl = lab.kubectl();
    for (file, text) in [
        ("journal.log", node.sh("journalctl --boot --quiet --no-pager")?),
        ("ip-addr.txt", node.sh("ip address")?),
        ("ip-route.txt", node.sh("ip route")?),
        ("describe-node.txt", kubectl.run(&["describe", "node", NODE])?),
        ("describe-pods.txt", kubectl.run(&["describe", "pods"])?),
        ("events.txt", kubectl.run(&["get", "events"])?),
    ] {
        if !text.is_empty() {
            fs::write(folder.join(file), text)?;
        }
    }
    Ok(())
}
