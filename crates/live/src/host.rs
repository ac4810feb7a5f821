//! Evidence collected on a node itself, for when the cluster cannot reach it.

use std::process::{Command, Stdio};

use anyhow::{Result, ensure};
use poolkeeper_source::printable::safe;

use crate::Bundle;

/// `journalctl`'s matches for the node's services, systemd's messages about them, and the kernel.
pub fn journal_matches() -> Vec<String> {
    let units = ["kubelet", "containerd", "crio", "k3s", "k3s-agent", "rke2-agent", "rke2-server"];
    let of = |field: &'static str| units.map(|unit| format!("{field}={unit}.service"));
    let or = || ["+".to_owned()];
    let kernel = ["_TRANSPORT=kernel".to_owned()];
    of("_SYSTEMD_UNIT")
        .into_iter()
        .chain(or())
        .chain(of("UNIT"))
        .chain(or())
        .chain(kernel)
        .collect()
}

fn output(words: &[&str]) -> Result<String> {
    let output = Command::new(words[0]).args(&words[1..]).stdin(Stdio::null()).output()?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr).trim());
    ensure!(!output.stdout.is_empty(), "the command printed nothing; run this on a node, as root");
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

pub fn collect() -> Result<Bundle> {
    let matches = journal_matches();
    let journal =
        ["journalctl", "--boot", "--quiet", "--output=short-iso-precise", "--lines=50000"];
    let journal = Vec::from_iter(journal.into_iter().chain(matches.iter().map(String::as_str)));
    let mut bundle = Bundle::default();
    let log = output(&journal).map_err(|error| error.context("cannot read the journal"))?;
    bundle.add_text("host-collectors/journal.log", &log);
    for (name, words) in [("ip-route.txt", ["ip", "route"]), ("ip-addr.txt", ["ip", "addr"])] {
        match output(&words) {
            Ok(text) => bundle.add_text(format!("host-collectors/{name}"), &text),
            Err(error) => bundle.manifest.blind_spots.push(safe(&format!("{name}: {error}"))),
        }
    }
    Ok(bundle)
}
