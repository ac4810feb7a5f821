//! One host, which is a set of namespaces or an emulated machine. `files/supervise.sh` holds its
//! disk and its power switch.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use crate::poll::poll;
use crate::{Run, cgroups, process};

const FILES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/files");
const PATH: &str = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin";
/// With a whole path, Rust starts the program without copying this process's page tables.
const NSENTER: &str = "/usr/bin/nsenter";
/// The limit for a boot or a shutdown, which take a few seconds on an idle machine.
const POWER_TIMEOUT: Duration = Duration::from_secs(90);
const EMULATED_BOOT_TIMEOUT: Duration = Duration::from_secs(400);

/// What a host is made of.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    Namespaces,
    /// A machine in qemu, with a kernel of its own.
    Emulated,
}

impl Kind {
    /// The folder of the files that only this kind of host has.
    fn role(self) -> &'static str {
        match self {
            Kind::Namespaces => "namespaces",
            Kind::Emulated => "emulated",
        }
    }

    fn boot_script(self) -> &'static str {
        match self {
            Kind::Namespaces => "boot.sh",
            Kind::Emulated => "emulate.sh",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Host {
    name: String,
    /// The last byte of the host's address, and the third byte of its pods' addresses.
    number: u8,
    kind: Kind,
    state: PathBuf,
}

impl Host {
    pub(crate) fn create(hosts: &Path, name: &str, number: u8, kind: Kind) -> Result<Self> {
        let is_allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
        ensure!(!name.is_empty() && name.chars().all(is_allowed), "{name:?} is not a host name");
        let state = hosts.join(name);
        fs::create_dir(&state).with_context(|| format!("creating the host {name}"))?;
        fs::write(state.join("number"), number.to_string())?;
        fs::write(state.join(kind.role()), "")?;
        Ok(Self { name: name.to_owned(), number, kind, state })
    }

    pub(crate) fn open(hosts: &Path, name: &str) -> Self {
        let state = hosts.join(name);
        // A crash can leave a host with no number. It never started, and has only to be removed.
        let number =
            fs::read_to_string(state.join("number")).ok().and_then(|text| text.parse().ok());
        let is_emulated = state.join(Kind::Emulated.role()).exists();
        let kind = if is_emulated { Kind::Emulated } else { Kind::Namespaces };
        Self { name: name.to_owned(), number: number.unwrap_or(0), kind, state }
    }

    /// Boots with the files of `roles`, in the network of `router` or else in a new one.
    pub(crate) fn first_boot(&self, roles: &[&str], router: Option<&Host>) -> Result<()> {
        // The scripts are copied, so that editing the sources cannot disturb a running lab.
        for script in ["supervise.sh", "remote.sh", self.kind.boot_script()] {
            fs::copy(Path::new(FILES).join(script), self.state.join(script))?;
        }
        for role in ["every-host"].iter().chain(roles).chain(&[self.kind.role()]) {
            let tree = format!("{FILES}/{role}/.");
            Command::new("cp").args(["-r", &tree]).arg(self.state.join("files")).run()?;
        }
        let mut start = match router {
            Some(router) => router.command_in_network("setsid")?,
            None => {
                let mut unshare = Command::new("unshare");
                unshare.args(["--net", "setsid"]);
                unshare
            }
        };
        let log = File::create(self.state.join("boot.log"))?;
        start.args(["--fork", "unshare", "--mount", "--pid", "--fork", "--kill-child"]);
        start.args(["bash", "supervise.sh"]).current_dir(&self.state).env_clear();
        start.envs([("PATH", PATH), ("NAME", &self.name), ("NUMBER", &self.number.to_string())]);
        start.env("BOOT_SCRIPT", self.kind.boot_script());
        let status = start.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log).status()?;
        ensure!(status.success(), "cannot start {}: {}", self.name, self.boot_log());
        self.wait_for_boot_after(None)
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn address(&self) -> String {
        format!("10.77.0.{}", self.number)
    }

    pub fn pod_range(&self) -> String {
        format!("10.244.{}.0/24", self.number)
    }

    pub(crate) fn number(&self) -> u8 {
        self.number
    }

    pub fn is_emulated(&self) -> bool {
        self.kind == Kind::Emulated
    }

    /// A program of the host's, to be run there as root.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Result<Command> {
        let init = self.init_pid()?;
        let mut command = Command::new(if self.is_emulated() { "bash" } else { NSENTER });
        command.env_clear().envs([("PATH", PATH), ("HOME", "/root")]);
        if self.is_emulated() {
            command.arg(self.state.join("remote.sh")).arg(program);
            return Ok(command);
        }
        command.arg(format!("-t{init}")).args(["-m", "-u", "-i", "-n", "-p"]);
        // If nsenter forks, it stops when a shutdown stops its child, and never reaps that. The
        // host then cannot end. So a shell does the forking.
        command.args(["-C", "--no-fork", "sh", "-c", r#"(exec "$0" "$@"); exit"#]).arg(program);
        Ok(command)
    }

    /// Where the machine finds a file of a host that is made of namespaces.
    pub(crate) fn path_from_machine(&self, path: &str) -> Result<PathBuf> {
        Ok(format!("/proc/{}/root{path}", self.init_pid()?).into())
    }

    fn init_pid(&self) -> Result<i32> {
        let init = process::recorded_in(&self.state.join("init.pid"));
        Ok(init.with_context(|| format!("{} is not running", self.name))?.as_raw_nonzero().get())
    }

    /// A program of the machine's, with the machine's files, in the network that the host is
    /// plugged into.
    pub(crate) fn command_in_network(&self, program: impl AsRef<OsStr>) -> Result<Command> {
        let supervisor = process::recorded_in(&self.state.join("supervisor.pid"));
        let supervisor = supervisor.context("the lab is not up; run `cargo xtask lab up`")?;
        let mut command = Command::new(NSENTER);
        command.arg(format!("-t{}", supervisor.as_raw_nonzero())).arg("-n").arg(program);
        Ok(command)
    }

    /// Runs a shell script, which stops at its first failure, and gives its output.
    pub fn sh(&self, script: &str) -> Result<String> {
        self.command("sh")?.args(["-ec", script]).run().with_context(|| format!("on {}", self.name))
    }

    pub fn read(&self, path: &str) -> Result<String> {
        self.command("cat")?.arg(path).run().with_context(|| format!("on {}", self.name))
    }

    /// Writes a file, and makes its folders.
    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) -> Result<()> {
        let script = r#"mkdir -p "${0%/*}/"; cat >"$0""#;
        self.command("sh")?.args(["-ec", script, path]).run_with_input(content.as_ref())?;
        Ok(())
    }

    /// A unit's journal, over all boots.
    pub fn journal(&self, unit: &str) -> Result<String> {
        self.command("journalctl")?.args(["--no-pager", "--quiet", "--unit", unit]).run()
    }

    pub fn sysctl(&self, name: &str) -> Result<String> {
        Ok(self.read(&format!("/proc/sys/{}", name.replace('.', "/")))?.trim().to_owned())
    }

    pub fn boot_id(&self) -> Result<String> {
        self.sysctl("kernel.random.boot_id")
    }

    /// Shuts down in order, and returns when systemd has started again. The kubelet may not have.
    pub fn reboot(&self) -> Result<()> {
        let before = self.boot_id()?;
        // The shutdown may kill the command that asked for it.
        let asked = self.sh("systemctl reboot");
        self.wait_for_boot_after(Some(&before)).map_err(|error| asked.err().unwrap_or(error))
    }

    /// Kills every process at once. An emulated host also loses what it has not written to its
    /// disk. The host stays off until [`Host::power_on`].
    pub fn power_cut(&self) -> Result<()> {
        poll(&format!("{} to go off", self.name), POWER_TIMEOUT, || {
            process::kill_recorded_in(&self.state.join("init.pid"))?;
            self.cgroups().iter().try_for_each(|cgroup| cgroups::thaw(cgroup))?;
            Ok(self.is_off())
        })
    }

    pub fn power_on(&self) -> Result<()> {
        if self.is_off() {
            // Opening a FIFO both ways never blocks.
            let switch = File::options().read(true).write(true).open(self.state.join("power"));
            switch?.write_all(b"on\n")?;
        }
        self.wait_for_boot_after(None)
    }

    /// Makes an emulated host's spare disk, /dev/vda, fail every read and write until the next boot.
    pub fn break_spare_disk(&self) -> Result<()> {
        let monitor = File::options().read(true).write(true).open(self.state.join("monitor.in"));
        let mut monitor = monitor.with_context(|| format!("{} has no spare disk", self.name))?;
        Ok(monitor.write_all(b"drive_del spare\n")?)
    }

    fn is_off(&self) -> bool {
        self.state.join("off").exists()
    }

    pub(crate) fn exists(&self) -> bool {
        process::recorded_in(&self.state.join("supervisor.pid")).is_some()
    }

    fn wait_for_boot_after(&self, earlier_boot: Option<&str>) -> Result<()> {
        let has_booted = || {
            Ok(Some(self.boot_id()?.as_str()) != earlier_boot
                && self.sh("systemctl is-active basic.target").is_ok())
        };
        let timeout = if self.is_emulated() { EMULATED_BOOT_TIMEOUT } else { POWER_TIMEOUT };
        poll(&format!("{} to boot", self.name), timeout, has_booted)
            .with_context(|| format!("{} did not boot:\n{}", self.name, self.boot_log()))
    }

    fn boot_log(&self) -> String {
        fs::read_to_string(self.state.join("boot.log")).unwrap_or_default()
    }

    fn cgroups(&self) -> Vec<PathBuf> {
        let parents = cgroups::recorded_in(&self.state.join("../../cgroups"));
        parents.iter().map(|parent| parent.join(&self.name)).collect()
    }

    /// The supervisor's death ends its pid namespace. The disk, mounts and links go with that.
    pub(crate) fn destroy(&self) -> Result<()> {
        poll(&format!("{} to end", self.name), POWER_TIMEOUT, || {
            process::kill_recorded_in(&self.state.join("supervisor.pid"))?;
            self.cgroups().iter().try_for_each(|cgroup| cgroups::thaw(cgroup))?;
            if self.exists() {
                return Ok(false);
            }
            self.cgroups().iter().try_for_each(|cgroup| cgroups::remove(cgroup))?;
            fs::remove_dir_all(&self.state)?;
            Ok(true)
        })
    }
}
