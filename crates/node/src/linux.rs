//! The real machine. The managing agent changes its root to the host's, so paths mean the same to
//! it and to the guard.

use std::collections::HashMap;
use std::fs::{self, Permissions};
use std::io::{self, ErrorKind, Read, Write};
use std::net::{SocketAddr, TcpStream, ToSocketAddrs};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, ensure};
use poolkeeper_revision::sha256_hex;
use rustix::fs::{CWD, RenameFlags, XattrFlags, lgetxattr, lsetxattr, renameat_with};
use rustix::time::{ClockId, clock_gettime};

use crate::command::{run, systemctl};
use crate::containerd::{Containerd, Handlers};
use crate::host::{Access, Clock, File, Host, KubeletFiles, KubeletState, ServiceAction};
use crate::installation::{KUBELET_UNIT, KubeletInstallation, RuntimeInstallation};

/// The limit is enough for a journal, which holds two revisions and the files that they replaced.
const MAX_FILE_BYTES: u64 = 16 << 20;
const HEALTH_TIMEOUT: Duration = Duration::from_secs(3);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(2);
const LABEL: &str = "security.selinux";

pub struct Linux;

/// The text of a file, or nothing if it cannot be read.
pub fn read_or_empty(path: impl Into<PathBuf>) -> String {
    let input = poolkeeper_source::Input { path: path.into(), is_named: true };
    input.text().map(|(text, _)| text).unwrap_or_default()
}

/// What systemd says of a unit.
pub struct Unit(HashMap<String, String>);

impl Unit {
    pub fn show(name: &str) -> Result<Unit> {
        let wanted =
            "--property=LoadState,ActiveState,SubState,MainPID,ExecMainStartTimestampMonotonic";
        let text = systemctl(&["show", wanted, name])?;
        let pairs = text.lines().filter_map(|line| line.split_once('='));
        Ok(Unit(pairs.map(|(key, value)| (key.to_owned(), value.to_owned())).collect()))
    }

    pub fn get(&self, property: &str) -> &str {
        self.0.get(property).map_or("", String::as_str)
    }

    pub fn kubelet_state(&self, health: Option<SocketAddr>) -> KubeletState {
        let run = self.get("ExecMainStartTimestampMonotonic").to_owned();
        match (self.get("ActiveState"), self.get("SubState")) {
            ("active", "running") if health.is_none_or(is_healthy) => KubeletState::Healthy(run),
            ("active", "running") => KubeletState::Unresponsive(run),
            ("failed", _) | (_, "auto-restart") => KubeletState::Exited(run),
            _ => KubeletState::Stopped,
        }
    }
}

/// Whether a kubelet's /healthz answers 200.
pub fn is_healthy(address: SocketAddr) -> bool {
    get_healthz(address).unwrap_or(false)
}

/// The time since a file last changed. A package sets the time of modification to that of its build.
fn age(file: &fs::Metadata) -> Option<Duration> {
    let changed = Duration::new(file.ctime().try_into().ok()?, file.ctime_nsec().try_into().ok()?);
    (SystemTime::UNIX_EPOCH + changed).elapsed().ok()
}

fn label(path: &Path) -> Option<Vec<u8>> {
    let mut buffer = [0; 4096];
    lgetxattr(path, LABEL, &mut buffer).ok().map(|length| buffer[..length].to_vec())
}

fn get_healthz(address: SocketAddr) -> io::Result<bool> {
    let mut stream = TcpStream::connect_timeout(&address, HEALTH_TIMEOUT)?;
    stream.set_read_timeout(Some(HEALTH_TIMEOUT))?;
    stream.write_all(b"GET /healthz HTTP/1.0\r\n\r\n")?;
    let mut start = [0; 12];
    stream.read_exact(&mut start)?;
    Ok(start.ends_with(b" 200"))
}

fn unless_missing<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        result => result.map(Some),
    }
}

pub fn sysctl_path(name: &str) -> PathBuf {
    Path::new("/proc/sys").join(name.replace('.', "/"))
}

impl From<&fs::Metadata> for Access {
    fn from(metadata: &fs::Metadata) -> Access {
        Access { mode: metadata.mode() & 0o7777, owner: (metadata.uid(), metadata.gid()) }
    }
}

impl Host for Linux {
    fn read(&self, path: &Path) -> Result<Option<File>> {
        let read = || {
            let Some(metadata) = unless_missing(fs::symlink_metadata(path))? else {
                return Ok(None);
            };
            ensure!(metadata.is_file(), "the path is a link or a directory, not a regular file");
            ensure!(
                metadata.len() <= MAX_FILE_BYTES,
                "the file is larger than {} MiB",
                MAX_FILE_BYTES >> 20
            );
            let Access { mode, owner } = Access::from(&metadata);
            Ok(Some(File { text: fs::read_to_string(path)?, mode, owner }))
        };
        read().with_context(|| format!("cannot read {}", path.display()))
    }

    fn write(&mut self, path: &Path, file: &File) -> Result<()> {
        let mut new = fs::File::options().write(true).create_new(true).mode(0o600).open(path)?;
        new.write_all(file.text.as_bytes())?;
        fchown(&new, Some(file.owner.0), Some(file.owner.1))?;
        Ok(new.set_permissions(Permissions::from_mode(file.mode))?)
    }

    /// The file is changed in place, so that it keeps its label and whatever its owner writes
    /// meanwhile.
    fn set_access(&mut self, path: &Path, Access { mode, owner }: Access) -> Result<()> {
        let set = || -> io::Result<()> {
            let Some(file) = unless_missing(fs::File::open(path))? else { return Ok(()) };
            if Access::from(&file.metadata()?) != (Access { mode, owner }) {
                fchown(&file, Some(owner.0), Some(owner.1))?;
                file.set_permissions(Permissions::from_mode(mode))?;
            }
            file.sync_all()
        };
        set().with_context(|| format!("cannot set the mode of {}", path.display()))
    }

    fn rename(&mut self, from: &Path, to: &Path) -> Result<()> {
        Ok(fs::rename(from, to)?)
    }

    fn link(&mut self, from: &Path, to: &Path) -> Result<()> {
        Ok(fs::hard_link(from, to)?)
    }

    fn exchange(&mut self, one: &Path, other: &Path) -> Result<()> {
        Ok(renameat_with(CWD, one, CWD, other, RenameFlags::EXCHANGE)?)
    }

    fn overwrite(&mut self, path: &Path, text: &str) -> Result<()> {
        let mut file = fs::File::options().write(true).open(path)?;
        let blanks = usize::try_from(file.metadata()?.len())?.saturating_sub(text.len());
        Ok(file.write_all([text, &" ".repeat(blanks)].concat().as_bytes())?)
    }

    fn copy_label(&mut self, from: &Path, to: &Path) -> Result<()> {
        match label(from).filter(|wanted| label(to).as_ref() != Some(wanted)) {
            Some(wanted) => lsetxattr(to, LABEL, &wanted, XattrFlags::empty()),
            None => Ok(()),
        }
        .context("cannot set the file's SELinux label")
    }

    fn unlink(&mut self, path: &Path) -> Result<()> {
        Ok(unless_missing(fs::remove_file(path)).map(drop)?)
    }

    fn make_folder(&mut self, path: &Path) -> Result<()> {
        if let Some(parent) = path.parent().filter(|_| !path.is_dir()) {
            self.make_folder(parent)?;
            fs::create_dir(path)?;
            self.sync(parent)?;
        }
        Ok(())
    }

    fn sync(&mut self, path: &Path) -> Result<()> {
        Ok(unless_missing(fs::File::open(path))?.map_or(Ok(()), |file| file.sync_all())?)
    }

    fn sysctl(&self, name: &str) -> Result<String> {
        let value = fs::read_to_string(sysctl_path(name));
        Ok(value.with_context(|| format!("cannot read the sysctl {name}"))?.trim().to_owned())
    }

    fn set_sysctl(&mut self, name: &str, value: &str) -> Result<()> {
        let file = fs::File::options().write(true).open(sysctl_path(name));
        file.and_then(|mut file| file.write_all(format!("{value}\n").as_bytes()))
            .with_context(|| format!("cannot set the sysctl {name} to {value}"))
    }

    fn service(&mut self, action: ServiceAction) -> Result<()> {
        let restart = |unit| {
            // A unit that has hit its start limit would refuse.
            systemctl(&["reset-failed", unit]).ok();
            systemctl(&["restart", unit])
        };
        match action {
            ServiceAction::Reload => systemctl(&["daemon-reload"]),
            ServiceAction::StopKubelet => systemctl(&["stop", KUBELET_UNIT]),
            ServiceAction::RestartRuntime(unit) => restart(unit),
            ServiceAction::RestartKubelet => restart(KUBELET_UNIT),
            ServiceAction::Reboot => systemctl(&["--no-block", "reboot"]),
            ServiceAction::FlushNeighbours => run("ip", &["neighbour", "flush", "all"]),
        }
        .map(drop)
    }

    fn kubelet(
        &self,
        health: Option<SocketAddr>,
        runtime: &RuntimeInstallation,
    ) -> Result<KubeletState> {
        let kubelet = Unit::show(KUBELET_UNIT)?.kubelet_state(health);
        // At boot, a kubelet exits again and again until its runtime is up.
        let is_early = matches!(kubelet, KubeletState::Exited(_))
            && Unit::show(&runtime.unit)?.get("SubState").starts_with("start");
        Ok(if is_early { KubeletState::Stopped } else { kubelet })
    }

    /// The program is too large to read at each start, and its inode may change at a boot.
    fn kubelet_files(&self, kubelet: &KubeletInstallation) -> Result<KubeletFiles> {
        let program = kubelet.program.as_ref().and_then(|path| fs::metadata(path).ok());
        let (bytes, written) = program.map_or((0, 0), |file| (file.len(), file.mtime()));
        let config = kubelet.config.as_ref().and_then(|path| fs::read(path).ok());
        let fingerprint = format!("{bytes} {written} {}", sha256_hex(&config.unwrap_or_default()));

        let start = Unit::show(KUBELET_UNIT)?.get("ExecMainStartTimestampMonotonic").parse();
        let uptime = Duration::try_from(clock_gettime(ClockId::Monotonic))?;
        let run_time = uptime.saturating_sub(Duration::from_micros(start.unwrap_or(0)));
        let paths = kubelet.program.iter().chain(&kubelet.config);
        let mut files = paths.flat_map(|path| [fs::symlink_metadata(path), fs::metadata(path)]);
        let are_in_use = files.all(|file| file.ok().and_then(|file| age(&file)) > Some(run_time));
        Ok(KubeletFiles { fingerprint, are_in_use })
    }

    fn is_runtime_down(&self, runtime: &RuntimeInstallation) -> Result<bool> {
        let unit = Unit::show(&runtime.unit)?;
        Ok(unit.get("LoadState") == "loaded" && unit.get("ActiveState") != "active")
    }

    fn check_handlers(&self, runtime: &RuntimeInstallation, handlers: &Handlers) -> Result<()> {
        Containerd::of(runtime)?.check_handlers(handlers)
    }

    fn reaches(&self, endpoint: &str) -> bool {
        let mut addresses = endpoint.to_socket_addrs().into_iter().flatten();
        addresses.any(|address| TcpStream::connect_timeout(&address, CONNECT_TIMEOUT).is_ok())
    }

    fn clock(&self) -> Result<Clock> {
        Ok(Clock {
            boot: self.sysctl("kernel.random.boot_id")?,
            uptime: clock_gettime(ClockId::Monotonic).tv_sec.try_into()?,
            wall: jiff::Timestamp::now(),
        })
    }
}
