//! The guard's place on the host: a copy of this program, a timer and a boot check.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use crate::command::{run, systemctl};
use crate::host::{File, Host};
use crate::linux::Linux;

const FOLDER: &str = "/etc/systemd/system";
/// The guard's program is not under /var, which hardened hosts mount without the right to execute.
pub const PROGRAM: &str = "/opt/poolkeeper/poolkeeper";
/// The lock is not under the state folder, since uninstalling removes that folder while it holds
/// the lock.
const LOCK: &str = "/run/poolkeeper.lock";
const TIMER: &str = "poolkeeper-guard.timer";
const GUARD: &str = "poolkeeper-guard.service";
const BOOT_CHECK: &str = "poolkeeper-boot.service";

const UNITS: [(&str, &str); 3] = [
    (TIMER, include_str!("../units/poolkeeper-guard.timer")),
    (GUARD, include_str!("../units/poolkeeper-guard.service")),
    (BOOT_CHECK, include_str!("../units/poolkeeper-boot.service")),
];

/// Takes the lock that must be held from reading the journal to writing it.
pub fn lock() -> Result<fs::File> {
    let file = fs::File::create(LOCK).with_context(|| format!("cannot open {LOCK}"))?;
    file.lock()?;
    Ok(file)
}

pub fn are_installed() -> bool {
    Path::new(PROGRAM).exists()
}

/// Installs the guard durably and starts its timer. Call it under the lock, before the journal
/// is written: the guard stops the timer, under the same lock, when it finds nothing to do.
pub fn install() -> Result<()> {
    install_program()?;
    let folder = Path::new(FOLDER);
    for (name, text) in UNITS {
        Linux.replace(&folder.join(name), Some(&File::new(text, 0o644)))?;
    }
    systemctl(&["enable", TIMER, GUARD, BOOT_CHECK])?;
    for wants in ["timers.target.wants", "multi-user.target.wants", "kubelet.service.wants", ""] {
        Linux.sync(&folder.join(wants))?;
    }
    // A guard that still watches the last change may be an older release's. A start of the
    // kubelet at this moment cancels the stop.
    systemctl(&["stop", GUARD]).or_else(|_| systemctl(&["stop", GUARD]))?;
    start_timer()
}

pub fn start_timer() -> Result<()> {
    systemctl(&["restart", TIMER]).map(drop)
}

/// A guard that the kubelet's start has set off needs the timer too, in case it dies.
pub fn keep_timer_running() {
    if let Err(error) = systemctl(&["--no-block", "start", TIMER]) {
        tracing::warn!("{error:#}");
    }
}

fn install_program() -> Result<()> {
    let (program, new) = (Path::new(PROGRAM), format!("{PROGRAM}.new"));
    let folder = program.parent().unwrap_or(program);
    Linux.make_folder(folder)?;
    fs::copy("/proc/self/exe", &new).with_context(|| format!("cannot copy the guard to {new}"))?;
    if let Err(error) = run(&new, &["--version"]) {
        fs::remove_file(&new)?;
        return Err(error.context(
            "the guard does not run on this host; use a statically linked build of poolkeeper",
        ));
    }
    Linux.sync(Path::new(&new))?;
    Linux.rename(Path::new(&new), program)?;
    Linux.sync(folder)
}

pub fn stop_timer() -> Result<()> {
    systemctl(&["--no-block", "stop", TIMER]).map(drop)
}

pub fn remove() -> Result<()> {
    for (name, _) in UNITS {
        let path = Path::new(FOLDER).join(name);
        if path.exists() {
            systemctl(&["disable", "--now", name])?;
            systemctl(&["reset-failed", name]).ok();
            Linux.replace(&path, None)?;
        }
    }
    systemctl(&["daemon-reload"])?;
    let program = Path::new(PROGRAM);
    Linux.unlink(program)?;
    fs::remove_dir(program.parent().unwrap_or(program)).ok();
    Ok(())
}
