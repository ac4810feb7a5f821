//! The runtime's installation, and which parts of a revision it would ignore.

use std::fs;
use std::path::Path;

use anyhow::Result;
use poolkeeper_cluster::{Base, Runtime, RuntimeHandler};
use poolkeeper_revision::{REGISTRY_FOLDER, without_revision};
use toml::Value;

use crate::containerd::{Config, Containerd, Handlers};
use crate::installation::{CONTAINERD_UNIT, RuntimeInstallation};
use crate::linux::Unit;
use crate::process::Process;

const CRIO_UNIT: &str = "crio.service";

/// Asks once for each run of containerd, which reads its files only when it starts.
#[derive(Default)]
pub struct RuntimeDetector {
    pid: String,
    /// These two keep their last values while containerd is down.
    pub installation: Option<RuntimeInstallation>,
    pub abilities: Option<Runtime>,
    /// The effective settings of the containerd that runs now.
    pub settings: Option<Config>,
}

impl RuntimeDetector {
    pub fn refresh(&mut self, base: &Base) {
        let Ok(unit) = Unit::show(CONTAINERD_UNIT) else { return };
        let pid = unit.get("MainPID");
        if pid != self.pid {
            self.settings = None;
            match self.detect(base, pid) {
                Ok(()) => self.pid = pid.to_owned(),
                Err(error) => tracing::debug!("cannot inspect the container runtime: {error:#}"),
            }
        }
    }

    fn detect(&mut self, base: &Base, pid: &str) -> Result<()> {
        let (values, _) = without_revision(base);
        let endpoint = values.get("containerRuntimeEndpoint").map_or("", |value| value.shown());
        if ["crio", "docker"].iter().any(|name| endpoint.contains(name)) {
            let unit =
                if endpoint.contains("crio") { CRIO_UNIT } else { CONTAINERD_UNIT }.to_owned();
            self.installation =
                Some(RuntimeInstallation { unit, ..RuntimeInstallation::default() });
            let why = Some(format!("the runtime at {endpoint} is not containerd"));
            let ignores_handlers = why.clone();
            self.abilities = Some(Runtime {
                ignores_registry_files: why,
                ignores_handlers,
                ..Runtime::default()
            });
            return Ok(());
        }
        let containerd = Containerd::of(self.installation.insert(running_containerd(pid)?))?;
        let settings = containerd.settings()?;
        self.abilities = Some(abilities(&containerd, &settings));
        self.settings = Some(settings);
        Ok(())
    }
}

/// The installation of the containerd that has this process id.
pub fn running_containerd(pid: &str) -> Result<RuntimeInstallation> {
    let program = fs::read_link(format!("/proc/{pid}/exe"))?.to_string_lossy().into_owned();
    let line = fs::read_to_string(format!("/proc/{pid}/cmdline"))?;
    let process =
        Process { arguments: line.split('\0').map(String::from).collect(), ..Process::default() };
    let default = RuntimeInstallation::default();
    Ok(RuntimeInstallation {
        // An upgrade replaces the program before it restarts it.
        program: Some(program.trim_end_matches(" (deleted)").into()),
        config: process.flag("--config").or(process.flag("-c")).unwrap_or(default.config),
        unit: default.unit,
    })
}

fn abilities(containerd: &Containerd, settings: &Config) -> Runtime {
    let handler = RuntimeHandler {
        runtime_type: "io.containerd.runc.v2".into(),
        options: Default::default(),
    };
    let trial =
        containerd.try_handlers(settings, &Handlers::from([("poolkeeper-trial".into(), handler)]));
    Runtime {
        ignores_registry_files: ignores_registry_files(
            containerd.registry_folders(settings),
            settings,
        ),
        needs_host_table: containerd.is_version_1(),
        ignores_handlers: trial.err().map(|error| format!("{error:#}")),
        handlers: containerd.own_handlers(settings).unwrap_or_default(),
    }
}

fn ignores_registry_files(folders: Option<String>, settings: &Config) -> Option<String> {
    let mirrors = settings.cri(&["registry", "mirrors"]).and_then(Value::as_table);
    let is_ours = |folder: &str| Path::new(folder) == Path::new(REGISTRY_FOLDER);
    let cure = format!("`config_path` to \"{REGISTRY_FOLDER}\" in its CRI registry settings");
    match folders {
        Some(folders) if folders.split(':').any(is_ours) => None,
        Some(folders) => Some(format!("containerd reads {folders} instead. Set {cure}")),
        None if mirrors.is_some_and(|table| !table.is_empty()) => {
            Some(format!("containerd uses `registry.mirrors` instead. Remove that, and set {cure}"))
        }
        None => Some(format!(
            "containerd does not read that directory. Set {cure}, and restart containerd"
        )),
    }
}
