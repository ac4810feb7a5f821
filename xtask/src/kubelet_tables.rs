//! Writes one table per kubelet release: its configuration fields and its feature gates.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail};
use regex::Regex;

use crate::go_types;
use crate::sandbox::{self, Outcome};

/// Older kubelets do not list their gates in /metrics, and `--help` leaves the GA ones out.
const FIRST_MINOR_WITH_GATE_METRIC: u32 = 26;

struct Gate {
    stage: String,
    is_on: bool,
    is_locked: bool,
}

pub fn generate(kubelet: &Path) -> Result<()> {
    let executable = fs::read(kubelet).with_context(|| kubelet.display().to_string())?;
    let fields = go_types::json_fields(&executable, "v1beta1.KubeletConfiguration")?;
    let version = sandbox::version(kubelet)?;
    let minor: u32 = version.split('.').nth(1).context("no minor version")?.parse()?;

    let mut table =
        format!("# Generated from kubelet {version} by `cargo xtask kubelet-tables`.\n");
    for (path, go_type) in fields {
        writeln!(table, "field {path} {go_type}")?;
    }
    if minor >= FIRST_MINOR_WITH_GATE_METRIC {
        let mut gates = read_gates(kubelet)?;
        mark_locked(kubelet, &mut gates)?;
        for (name, gate) in gates {
            let default = if gate.is_on { "on" } else { "off" };
            let lock = if gate.is_locked { " locked" } else { "" };
            writeln!(table, "gate {name} {} {default}{lock}", gate.stage)?;
        }
    }
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../crates/kubelet/tables");
    fs::create_dir_all(&folder)?;
    fs::write(folder.join(format!("1.{minor}.txt")), table)?;
    eprintln!("wrote the table for {version}");
    Ok(())
}

fn read_gates(kubelet: &Path) -> Result<BTreeMap<String, Gate>> {
    let metrics = match sandbox::run(kubelet, "")? {
        Outcome::Serves { metrics } => metrics,
        Outcome::Exits { log } => bail!("the kubelet refused an empty configuration:\n{log}"),
    };
    let sample = Regex::new(r#"kubernetes_feature_enabled\{name="(\w+)",stage="(\w*)"\} (\d)"#)?;
    let gates = sample.captures_iter(&metrics).map(|found| {
        let (_, [name, stage, value]) = found.extract();
        let stage = if stage.is_empty() { "ga".to_owned() } else { stage.to_lowercase() };
        (name.to_owned(), Gate { stage, is_on: value == "1", is_locked: false })
    });
    Ok(gates.collect())
}

/// Flips every gate and notes which the kubelet objects to. Before 1.32 it names one a run.
fn mark_locked(kubelet: &Path, gates: &mut BTreeMap<String, Gate>) -> Result<()> {
    let objection = Regex::new(r"cannot set feature gate (\w+) to")?;
    loop {
        let mut config = String::from("featureGates:\n");
        for (name, gate) in gates.iter().filter(|(_, gate)| !gate.is_locked) {
            writeln!(config, "  {name}: {}", !gate.is_on)?;
        }
        let Outcome::Exits { log } = sandbox::run(kubelet, &config)? else { return Ok(()) };
        if !objection.is_match(&log) {
            return Ok(());
        }
        for found in objection.captures_iter(&log) {
            gates.get_mut(&found[1]).context("a locked gate is not in /metrics")?.is_locked = true;
        }
    }
}
