//! Starting and removing a lab.

use std::ffi::OsStr;
use std::fs::{self, DirBuilder, File};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicU32, Ordering};

use anyhow::{Context, Result, ensure};

use crate::host::Kind;
use crate::{Host, cgroups, tools};

pub const DEFAULT_NODES: u8 = 3;
const STATE: &str = "/run";
const PREFIX: &str = "poolkeeper-lab-";
const TEST: &str = "test-";
const CONTROL_PLANE: &str = "control-plane";

/// A handle on a lab, whose state is all on disk.
pub struct Lab {
    name: String,
    state: PathBuf,
    lock: Option<File>,
    is_for_test: bool,
}

impl Lab {
    /// The lab that `LAB_NAME` names, or the default one. It need not be up.
    pub fn from_environment() -> Result<Self> {
        Self::named(&std::env::var("LAB_NAME").unwrap_or_else(|_| "default".to_owned()))
    }

    /// Labs with different names run side by side.
    pub fn named(name: &str) -> Result<Self> {
        ensure!(rustix::process::geteuid().is_root(), "the lab needs root");
        let is_allowed = |c: char| c.is_ascii_alphanumeric() || c == '-';
        ensure!(name.chars().all(is_allowed), "a lab's name has only letters, digits and dashes");
        let name = format!("{PREFIX}{name}");
        Ok(Self { state: Path::new(STATE).join(&name), name, lock: None, is_for_test: false })
    }

    /// A new lab for one test, which goes when the handle is dropped.
    pub fn for_test(nodes: u8) -> Result<Self> {
        static STARTED: AtomicU32 = AtomicU32::new(0);
        let number = STARTED.fetch_add(1, Ordering::Relaxed);
        let mut lab = Self::named(&format!("{TEST}{}-{number}", std::process::id()))?;
        lab.acquire_lock()?;
        lab.is_for_test = true;
        lab.rebuild(nodes)?;
        Ok(lab)
    }

    /// Removes the labs of tests that were killed. A running test holds its lab's lock.
    pub fn remove_abandoned() -> Result<()> {
        for entry in fs::read_dir(STATE)? {
            let name = entry?.file_name().to_string_lossy().into_owned();
            let Some(name) = name.strip_prefix(PREFIX).filter(|name| name.starts_with(TEST)) else {
                continue;
            };
            let lab = Self::named(name)?;
            if let Ok(folder) = File::open(&lab.state)
                && lab.file("cgroups").exists()
                && folder.try_lock().is_ok()
            {
                lab.down()?;
            }
        }
        Ok(())
    }

    /// Starts the lab with `nodes` Ready nodes, unless it is up already.
    pub fn up(&mut self, nodes: u8) -> Result<()> {
        self.acquire_lock()?;
        let started = if self.is_up() { Ok(()) } else { self.rebuild(nodes) };
        self.lock = None;
        started
    }

    pub fn is_up(&self) -> bool {
        self.file("up").exists() && self.hosts().iter().all(Host::exists)
    }

    /// Removes the lab, or whatever a crash has left of it.
    pub fn down(&self) -> Result<()> {
        if self.state.exists() {
            self.clear()?;
            fs::remove_dir(&self.state)?;
        }
        Ok(())
    }

    /// The host of etcd, the API server, the controllers and the registry. It is not a node.
    pub fn control_plane(&self) -> Host {
        Host::open(&self.file("hosts"), CONTROL_PLANE)
    }

    /// A program of this machine's, to be run in the lab's network as the cluster's administrator.
    pub fn client(&self, program: impl AsRef<OsStr>) -> Result<Command> {
        let mut command = self.control_plane().command_in_network(program)?;
        command.env("KUBECONFIG", self.file("admin.conf"));
        command.env("KUBECACHEDIR", self.file("kubectl-cache"));
        // kubectl exits before it has used much memory, so collecting garbage only costs CPU.
        command.env("GOGC", "800");
        for proxy in ["http_proxy", "https_proxy", "all_proxy"] {
            command.env_remove(proxy).env_remove(proxy.to_uppercase());
        }
        Ok(command)
    }

    /// The folders and cgroups that the lab has made on the machine.
    pub fn footprint(&self) -> Vec<PathBuf> {
        [cgroups::recorded_in(&self.file("cgroups")), vec![self.state.clone()]].concat()
    }

    /// The folder of kubectl and the other programs of Kubernetes.
    pub fn programs(&self) -> PathBuf {
        self.file("bin")
    }

    pub(crate) fn file(&self, name: &str) -> PathBuf {
        self.state.join(name)
    }

    /// The hosts, in order of address.
    pub(crate) fn hosts(&self) -> Vec<Host> {
        let folder = self.file("hosts");
        let entries = fs::read_dir(&folder).into_iter().flatten().flatten();
        let mut hosts: Vec<_> = entries
            .map(|entry| Host::open(&folder, &entry.file_name().to_string_lossy()))
            .collect();
        hosts.sort_by_key(Host::number);
        hosts
    }

    /// Locks the state folder itself, so that no lock file is left behind.
    fn acquire_lock(&mut self) -> Result<()> {
        while self.lock.is_none() {
            DirBuilder::new().recursive(true).mode(0o700).create(&self.state)?;
            let folder = File::open(&self.state)?;
            folder.lock()?;
            // The last holder of the lock may have taken the lab down.
            let locked = folder.metadata()?.ino();
            if fs::metadata(&self.state).is_ok_and(|now| now.ino() == locked) {
                self.lock = Some(folder);
            }
        }
        Ok(())
    }

    fn rebuild(&self, nodes: u8) -> Result<()> {
        self.clear()?;
        let started = self.start(nodes).context("the lab did not start");
        if started.is_err()
            && let Err(error) = self.down()
        {
            eprintln!("lab: {error:#}");
        }
        started
    }

    fn start(&self, nodes: u8) -> Result<()> {
        fs::create_dir(self.file("bin"))?;
        for program in tools::provide()? {
            symlink(&program, self.file("bin").join(program.file_name().unwrap_or_default()))?;
        }
        cgroups::create(&self.name, &self.file("cgroups"))?;
        fs::create_dir(self.file("hosts"))?;
        let control_plane = Host::create(&self.file("hosts"), CONTROL_PLANE, 1, Kind::Namespaces)?;
        control_plane.first_boot(&[CONTROL_PLANE], None)?;
        self.start_control_plane()?;
        self.add_nodes(&(1..=nodes).map(|index| format!("node-{index}")).collect::<Vec<_>>())?;
        Ok(fs::write(self.file("up"), "")?)
    }

    fn clear(&self) -> Result<()> {
        if self.file("up").exists() {
            fs::remove_file(self.file("up"))?;
        }
        self.hosts().iter().rev().try_for_each(Host::destroy)?;
        cgroups::recorded_in(&self.file("cgroups"))
            .iter()
            .try_for_each(|cgroup| cgroups::remove(cgroup))?;
        for entry in fs::read_dir(&self.state)? {
            let path = entry?.path();
            if path.is_dir() { fs::remove_dir_all(path)? } else { fs::remove_file(path)? }
        }
        Ok(())
    }
}

impl Drop for Lab {
    fn drop(&mut self) {
        if !self.is_for_test {
            return;
        }
        if std::thread::panicking() && self.is_up() {
            eprintln!("{}", self.diagnostics());
        }
        if let Err(error) = self.down() {
            eprintln!("lab: {error:#}");
        }
    }
}
