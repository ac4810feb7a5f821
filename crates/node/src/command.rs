//! Running the host's programs.

use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

/// A unit may take 90 s to stop. systemd goes on with a job whose client has given up.
const COMMAND_SECONDS: &str = "120";

/// Runs a program of the host's, for a limited time, and gives its output.
pub fn run(program: &str, args: &[&str]) -> Result<String> {
    let words = || format!("`{program} {}`", args.join(" "));
    let mut command = Command::new("timeout");
    command.args([COMMAND_SECONDS, program]).args(args).current_dir("/").stdin(Stdio::null());
    command.env_clear().env("SYSTEMD_IGNORE_CHROOT", "1");
    command.env("PATH", "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin");
    let output = command.output().with_context(|| format!("cannot start {}", words()))?;
    let stderr = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{} failed ({}): {}", words(), output.status, stderr.trim());
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

pub fn systemctl(args: &[&str]) -> Result<String> {
    run("systemctl", args)
}
