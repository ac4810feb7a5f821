//! What a transaction needs of a machine. The tests use a fake host that loses unsynced writes.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::containerd::Handlers;
use crate::installation::{KubeletInstallation, RuntimeInstallation};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct File {
    pub text: String,
    pub mode: u32,
    /// User and group.
    pub owner: (u32, u32),
}

impl File {
    pub fn new(text: impl Into<String>, mode: u32) -> File {
        File { text: text.into(), mode, owner: (0, 0) }
    }
}

/// Who may use a file whose content is not ours.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Access {
    pub mode: u32,
    pub owner: (u32, u32),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Clock {
    pub boot: String,
    /// The uptime in seconds. Deadlines go by it, since the wall clock may jump.
    pub uptime: u64,
    pub wall: Timestamp,
}

/// A `String` tells one run of the kubelet from another.
#[derive(Debug, Clone, PartialEq)]
pub enum KubeletState {
    /// The kubelet has not started yet, or was stopped on purpose.
    Stopped,
    Exited(String),
    Unresponsive(String),
    Healthy(String),
}

/// The kubelet's program and main file, which are their owner's to change.
#[derive(Debug, Clone, PartialEq)]
pub struct KubeletFiles {
    /// It changes when either file does.
    pub fingerprint: String,
    /// The latest run of the kubelet began after both were written.
    pub are_in_use: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ServiceAction<'a> {
    Reload,
    StopKubelet,
    /// Restarts the unit of this name.
    RestartRuntime(&'a str),
    RestartKubelet,
    Reboot,
    /// Empties the kernel's cache of link-layer addresses.
    FlushNeighbours,
}

/// A hidden name beside a file. It is not *.conf, which the kubelet and systemd would read.
fn hidden_sibling(path: &Path, ending: &str) -> PathBuf {
    let name = path.file_name().unwrap_or_default().display();
    path.with_file_name(format!(".{name}.poolkeeper-{ending}"))
}

/// The second name that [`Host::back_up`] gives a file.
pub fn backup_path(path: &Path) -> PathBuf {
    hidden_sibling(path, "old")
}

pub trait Host {
    fn read(&self, path: &Path) -> Result<Option<File>>;
    /// Creates or truncates a file. Neither it nor its name need survive a power cut.
    fn write(&mut self, path: &Path, file: &File) -> Result<()>;
    fn rename(&mut self, from: &Path, to: &Path) -> Result<()>;
    fn link(&mut self, from: &Path, to: &Path) -> Result<()>;
    /// Swaps the names of two files at once.
    fn exchange(&mut self, one: &Path, other: &Path) -> Result<()>;
    /// Writes into the space that a file has, and fills the rest of that with blanks.
    fn overwrite(&mut self, path: &Path, text: &str) -> Result<()>;
    /// Gives `to` the SELinux label of `from`, if that exists and has one.
    fn copy_label(&mut self, from: &Path, to: &Path) -> Result<()>;
    /// A missing file is no error.
    fn unlink(&mut self, path: &Path) -> Result<()>;
    /// Changes a file's mode and owner in place, and durably. A missing file is no error.
    fn set_access(&mut self, path: &Path, access: Access) -> Result<()>;
    /// Makes a folder and its parents, durably.
    fn make_folder(&mut self, path: &Path) -> Result<()>;
    /// Makes a file's content, or a folder's names, durable.
    fn sync(&mut self, path: &Path) -> Result<()>;

    fn sysctl(&self, name: &str) -> Result<String>;
    fn set_sysctl(&mut self, name: &str, value: &str) -> Result<()>;
    fn service(&mut self, action: ServiceAction) -> Result<()>;
    fn kubelet(
        &self,
        health: Option<SocketAddr>,
        runtime: &RuntimeInstallation,
    ) -> Result<KubeletState>;
    fn kubelet_files(&self, kubelet: &KubeletInstallation) -> Result<KubeletFiles>;
    fn is_runtime_down(&self, runtime: &RuntimeInstallation) -> Result<bool>;
    /// Fails unless the runtime, given its files as they are now, would have these handlers and
    /// keep its others.
    fn check_handlers(&self, runtime: &RuntimeInstallation, handlers: &Handlers) -> Result<()>;
    /// Whether HOST:PORT accepts a connection.
    fn reaches(&self, endpoint: &str) -> bool;
    fn clock(&self) -> Result<Clock>;

    fn access(&self, path: &Path) -> Result<Option<Access>> {
        Ok(self.read(path)?.map(|file| Access { mode: file.mode, owner: file.owner }))
    }

    /// Gives a file a second name, so that putting it back after [`Host::replace`] takes no space.
    fn back_up(&mut self, path: &Path) -> Result<()> {
        self.unlink(&backup_path(path))?;
        self.link(path, &backup_path(path))
            .with_context(|| format!("cannot back up {}", path.display()))?;
        self.sync(path.parent().unwrap_or(path))
    }

    /// Puts a file in place whole, or takes it away, so that it stays so over a power cut.
    fn replace(&mut self, path: &Path, file: Option<&File>) -> Result<()> {
        let folder = path.parent().context("the path has no parent directory")?;
        let temporary = hidden_sibling(path, "new");
        let holds = |host: &Self, path: &Path| host.read(path).ok().flatten().as_ref() == file;
        let mut steps = || {
            self.unlink(&temporary)?;
            match file {
                None => self.unlink(path)?,
                Some(_) if holds(self, path) => {}
                Some(_) if holds(self, &backup_path(path)) => {
                    self.rename(&backup_path(path), path)?
                }
                Some(file) => {
                    self.make_folder(folder)?;
                    self.write(&temporary, file)?;
                    self.copy_label(path, &temporary)?;
                    self.sync(&temporary)?;
                    self.rename(&temporary, path)?;
                }
            }
            // The folder is synced even if nothing was written: an earlier try may have ended just
            // before this step.
            self.sync(folder)
        };
        steps().with_context(|| format!("cannot write {}", path.display()))
    }
}
