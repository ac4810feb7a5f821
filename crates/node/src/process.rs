//! A running kubelet, from its command line.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::command::run;
use crate::installation::OWN_CONFIG_DIR;

const SECRET_FLAG: &str = "--manifest-url-header";

/// What only a running kubelet shows. The agent keeps the last one while the kubelet is down.
#[derive(Debug, Clone, Default)]
pub struct Process {
    pub pid: String,
    /// The first word of the command line.
    pub program: PathBuf,
    pub version: String,
    pub arguments: Vec<String>,
    /// The --config-dir that the kubelet really reads, even if poolkeeper added it.
    pub config_dir: Option<PathBuf>,
}

/// A path of the host's, whose root is mounted at `root`.
pub fn host_path(root: &Path, path: impl AsRef<Path>) -> PathBuf {
    root.join(path.as_ref().strip_prefix("/").unwrap_or(path.as_ref()))
}

/// The version, such as "v1.34.3", in what `kubelet --version` prints.
pub fn version_in(output: &str) -> String {
    output.split_whitespace().last().unwrap_or_default().to_owned()
}

impl Process {
    pub fn of(pid: &str) -> Result<Process> {
        let process = Process::read(Path::new("/"), pid)?;
        let version = run(&format!("/proc/{}/exe", process.pid), &["--version"])?;
        Ok(Process { version: version_in(&version), ..process })
    }

    /// Reads a process from /proc, and leaves its version empty.
    pub fn read(root: &Path, pid: &str) -> Result<Process> {
        let line = fs::read_to_string(host_path(root, format!("/proc/{pid}/cmdline")))?;
        let mut words = line.split_terminator('\0');
        // Between fork and exec the process is still systemd, and it may also be a wrapper script.
        let program = words.next().filter(|program| Path::new(program).ends_with("kubelet"));
        let program =
            program.context("the main process of kubelet.service is not a kubelet")?.into();
        let all =
            Process { arguments: words.clone().map(String::from).collect(), ..Self::default() };
        let (pid, config_dir) = (pid.to_owned(), all.flag("--config-dir"));
        Ok(Process {
            pid,
            program,
            version: String::new(),
            arguments: without_secrets(words),
            config_dir,
        })
    }

    pub fn flag(&self, name: &str) -> Option<PathBuf> {
        let words = &self.arguments;
        let value = |(at, word): (usize, &String)| match word.strip_prefix(name)? {
            "" => words.get(at + 1).map(PathBuf::from),
            rest => rest.strip_prefix('=').map(PathBuf::from),
        };
        words.iter().enumerate().rev().find_map(value).map(|path| Path::new("/").join(path))
    }
}

/// The arguments without credentials, and without the flag that poolkeeper added.
fn without_secrets<'a>(mut words: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut kept = Vec::new();
    while let Some(word) = words.next() {
        let flag = word.replace('_', "-");
        if flag == SECRET_FLAG {
            words.next();
        } else if !flag.starts_with(SECRET_FLAG) && word != format!("--config-dir={OWN_CONFIG_DIR}")
        {
            kept.push(word.to_owned());
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_stay_on_the_node() {
        let words =
            ["--manifest-url-header", "A:secret", "--v=2", "--manifest_url_header=B:secret"];
        assert_eq!(without_secrets(words.into_iter()), ["--v=2"]);
    }

    #[test]
    fn a_flag_is_read_in_both_forms_and_the_last_wins() {
        let arguments =
            ["--config=/a", "--config", "/b", "--config-dir=/c"].map(String::from).into();
        let process = Process { arguments, ..Process::default() };
        assert_eq!(process.flag("--config").unwrap(), Path::new("/b"));
        assert_eq!(process.flag("--root-dir"), None);
    }
}
