//! A host whose power can be cut at any call, and whose disk then forgets what was not synced.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use crate::containerd::Handlers;
use crate::host::{Access, Clock, File, Host, KubeletFiles, KubeletState, ServiceAction};
use crate::installation::{KubeletInstallation, RuntimeInstallation};

pub type Files = BTreeMap<PathBuf, File>;

/// What a power cut does to names whose folder was not synced. Content that was not synced is lost.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum DataLoss {
    /// Only the process dies.
    Nothing,
    Names,
    /// The names got to the disk ahead of the content.
    OnlyContent,
    /// Only the names in this folder got to the disk.
    NamesOutside(&'static str),
    /// Every name got to the disk but those in this folder.
    NamesInside(&'static str),
}

#[derive(Clone, Default)]
pub struct FakeHost {
    /// Each inode's content, and whether it was synced.
    pub inodes: Vec<(File, bool)>,
    pub names: BTreeMap<PathBuf, usize>,
    pub durable_names: BTreeMap<PathBuf, usize>,
    pub sysctls: BTreeMap<String, String>,
    pub boot: u32,
    pub uptime: u64,
    /// How many more changes succeed before every call fails.
    pub writes_left: Option<usize>,
    pub wants_reboot: bool,
    /// What each kubelet that was started read, and in which boot.
    pub starts: Vec<(Files, u32)>,
    pub is_stopped: bool,
    /// The first boot in which a kubelet dies of a file that says "fatal".
    pub fatal_from_boot: u32,
    /// No new file can be written, and no file can grow.
    pub is_full: bool,
    pub is_api_server_down: bool,
    pub drops_handlers: bool,
    /// The kubelet's release on disk, and the one that was last started. From release 1 on, a
    /// kubelet dies of a file that says "outdated".
    pub release: u32,
    pub started_release: u32,
    /// The kubelet dies whatever the revision is.
    pub has_other_fault: bool,
    pub is_runtime_down: bool,
    /// The unit of each runtime that was restarted.
    pub runtime_restarts: Vec<String>,
    /// The SELinux label of each inode.
    pub labels: BTreeMap<usize, &'static str>,
}

impl FakeHost {
    pub fn files(&self) -> Files {
        let visible = self.names.iter().filter(|(path, _)| {
            !path.starts_with("/var/lib") && !path.to_string_lossy().contains(".poolkeeper-")
        });
        visible.map(|(path, inode)| (path.clone(), self.inodes[*inode].0.clone())).collect()
    }

    pub fn inode(&self, path: &Path) -> Result<usize> {
        self.names.get(path).copied().context("no such file")
    }

    pub fn label(&self, path: &Path) -> Option<&'static str> {
        self.labels.get(self.names.get(path)?).copied()
    }

    pub fn is_dead(&self) -> bool {
        self.writes_left == Some(0)
    }

    pub fn start_kubelet(&mut self) {
        (self.is_stopped, self.started_release) = (false, self.release);
        self.starts.push((self.files(), self.boot));
    }

    /// Leaves the host just before its boot check.
    pub fn cut_power(&mut self, loss: DataLoss) {
        let is_lost = |path: &PathBuf| match loss {
            DataLoss::Names => true,
            DataLoss::NamesOutside(folder) => !path.starts_with(folder),
            DataLoss::NamesInside(folder) => path.starts_with(folder),
            DataLoss::Nothing | DataLoss::OnlyContent => false,
        };
        self.names.retain(|path, _| !is_lost(path));
        self.names.extend(self.durable_names.clone().into_iter().filter(|(path, _)| is_lost(path)));
        self.durable_names = self.names.clone();
        // A file keeps its space, which matters for one that was overwritten in place.
        for (file, _) in self.inodes.iter_mut().filter(|(_, is_synced)| !is_synced) {
            file.text = "\0".repeat(file.text.len());
        }
        (self.boot, self.uptime) = (self.boot + 1, 0);
        (self.wants_reboot, self.is_stopped) = (false, true);

        self.sysctls.values_mut().for_each(|setting| *setting = "0".to_owned());
        for (_, file) in self.files().iter().filter(|(name, _)| name.starts_with("/etc/sysctl.d")) {
            let settings = file.text.lines().filter_map(|line| line.split_once(" = "));
            self.sysctls.extend(settings.map(|(name, value)| (name.into(), value.into())));
        }
    }

    fn count_write(&mut self) -> Result<()> {
        if self.is_dead() {
            bail!("dead");
        }
        self.writes_left = self.writes_left.map(|calls| calls - 1);
        Ok(())
    }
}

impl Host for FakeHost {
    fn read(&self, path: &Path) -> Result<Option<File>> {
        Ok(self.names.get(path).map(|inode| self.inodes[*inode].0.clone()))
    }

    fn write(&mut self, path: &Path, file: &File) -> Result<()> {
        self.count_write()?;
        ensure!(!self.is_full, "No space left on device");
        self.names.insert(path.to_owned(), self.inodes.len());
        self.inodes.push((file.clone(), false));
        Ok(())
    }

    fn rename(&mut self, from: &Path, to: &Path) -> Result<()> {
        self.count_write()?;
        let inode = self.names.remove(from).context("no such file")?;
        self.names.insert(to.to_owned(), inode);
        Ok(())
    }

    fn link(&mut self, from: &Path, to: &Path) -> Result<()> {
        self.count_write()?;
        self.names.insert(to.to_owned(), self.inode(from)?);
        Ok(())
    }

    fn exchange(&mut self, one: &Path, other: &Path) -> Result<()> {
        self.count_write()?;
        let swapped = [(one.to_owned(), self.inode(other)?), (other.to_owned(), self.inode(one)?)];
        self.names.extend(swapped);
        Ok(())
    }

    fn overwrite(&mut self, path: &Path, text: &str) -> Result<()> {
        self.count_write()?;
        let inode = self.inode(path)?;
        let (file, is_synced) = &mut self.inodes[inode];
        let blanks = file.text.len().checked_sub(text.len()).context("No space left on device")?;
        (file.text, *is_synced) = (text.to_owned() + &" ".repeat(blanks), false);
        Ok(())
    }

    fn copy_label(&mut self, from: &Path, to: &Path) -> Result<()> {
        let (label, inode) = (self.label(from), self.inode(to)?);
        self.labels.extend(label.map(|label| (inode, label)));
        Ok(())
    }

    fn unlink(&mut self, path: &Path) -> Result<()> {
        if self.names.contains_key(path) {
            self.count_write()?;
            self.names.remove(path);
        }
        Ok(())
    }

    fn set_access(&mut self, path: &Path, Access { mode, owner }: Access) -> Result<()> {
        self.count_write()?;
        if let Ok(inode) = self.inode(path) {
            let file = &mut self.inodes[inode].0;
            (file.mode, file.owner) = (mode, owner);
        }
        Ok(())
    }

    fn make_folder(&mut self, _: &Path) -> Result<()> {
        Ok(())
    }

    fn sync(&mut self, path: &Path) -> Result<()> {
        self.count_write()?;
        if let Some(inode) = self.names.get(path) {
            self.inodes[*inode].1 = true;
        }
        self.durable_names.retain(|name, _| name.parent() != Some(path));
        self.durable_names
            .extend(self.names.clone().into_iter().filter(|(name, _)| name.parent() == Some(path)));
        Ok(())
    }

    fn sysctl(&self, name: &str) -> Result<String> {
        self.sysctls.get(name).cloned().context("no such sysctl")
    }

    fn set_sysctl(&mut self, name: &str, value: &str) -> Result<()> {
        self.count_write()?;
        value.parse::<u32>().context("Invalid argument")?;
        ensure!((name, value) != ("vm.dirty_bytes", "0"), "Invalid argument");
        let partner = match name {
            "vm.dirty_bytes" => self.sysctls.get_mut("vm.dirty_ratio"),
            "vm.dirty_ratio" => self.sysctls.get_mut("vm.dirty_bytes"),
            _ => None,
        };
        partner.into_iter().for_each(|value| *value = "0".to_owned());
        self.sysctls.insert(name.to_owned(), value.to_owned());
        Ok(())
    }

    fn service(&mut self, action: ServiceAction) -> Result<()> {
        self.count_write()?;
        match action {
            ServiceAction::StopKubelet => self.is_stopped = true,
            ServiceAction::RestartKubelet => self.start_kubelet(),
            ServiceAction::Reboot => self.wants_reboot = true,
            ServiceAction::RestartRuntime(unit) => self.runtime_restarts.push(unit.to_owned()),
            ServiceAction::Reload | ServiceAction::FlushNeighbours => {}
        }
        Ok(())
    }

    fn kubelet(&self, _: Option<SocketAddr>, _: &RuntimeInstallation) -> Result<KubeletState> {
        let (files, boot) = self.starts.last().context("never started")?;
        let says = |text| files.values().any(|file| file.text == text);
        let is_fatal = *boot >= self.fatal_from_boot && says("fatal")
            || self.started_release > 0 && says("outdated")
            || self.has_other_fault
            || self.is_runtime_down;
        Ok(match (self.is_stopped, is_fatal) {
            (true, _) => KubeletState::Stopped,
            (_, true) => {
                KubeletState::Exited(format!("{}-{}", self.starts.len(), self.uptime / 10))
            }
            _ => KubeletState::Healthy(self.starts.len().to_string()),
        })
    }

    fn kubelet_files(&self, _: &KubeletInstallation) -> Result<KubeletFiles> {
        let are_in_use = self.started_release == self.release;
        Ok(KubeletFiles { fingerprint: self.release.to_string(), are_in_use })
    }

    fn is_runtime_down(&self, _: &RuntimeInstallation) -> Result<bool> {
        Ok(self.is_runtime_down)
    }

    fn check_handlers(&self, _: &RuntimeInstallation, _: &Handlers) -> Result<()> {
        ensure!(!self.drops_handlers, "containerd would drop a handler");
        Ok(())
    }

    fn reaches(&self, _: &str) -> bool {
        !self.is_api_server_down && self.sysctls.get("net.deaf").is_none_or(|value| value == "0")
    }

    fn clock(&self) -> Result<Clock> {
        Ok(Clock { boot: self.boot.to_string(), uptime: self.uptime, wall: Default::default() })
    }
}
