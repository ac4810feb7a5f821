//! The kubelet's installation, from its process and its unit.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use poolkeeper_kubelet::Version;

use crate::command::systemctl;
use crate::installation::{
    DEFAULT_ROOT_DIR, DropIns, KUBEADM_VARIABLE, KUBELET_UNIT, KUBELET_UNIT_FILE,
    KubeletInstallation,
};
use crate::linux::read_or_empty;
use crate::process::Process;

/// The first kubelet that reads drop-ins by default, and that binds a pod's token to its node.
const OLDEST_SUPPORTED: Version = Version { minor: 30 };

/// Fails, with the reason, on a host that we cannot manage.
pub fn kubelet(process: &Process) -> Result<KubeletInstallation> {
    let version: Version = process.version.parse().context("cannot parse the kubelet's version")?;
    ensure!(
        version >= OLDEST_SUPPORTED,
        "kubelet {version} is older than {OLDEST_SUPPORTED}, the oldest version that poolkeeper \
         can manage"
    );
    let unit = UnitText::new(&systemctl(&["cat", KUBELET_UNIT])?);
    let drop_ins = process.flag("--config-dir").map(DropIns::Folder);
    let drop_ins = drop_ins.or_else(|| unit.variable(|path| read_or_empty(path)));
    Ok(KubeletInstallation {
        program: Some(process.program.clone()).filter(|path| path.is_absolute()).or(unit.program()),
        config: process.flag("--config"),
        kubeconfig: process.flag("--kubeconfig"),
        root_dir: process.flag("--root-dir").unwrap_or(DEFAULT_ROOT_DIR.into()),
        drop_ins: drop_ins.context(
            "the command line in kubelet.service has no unused variable through which poolkeeper \
             can add --config-dir; start the kubelet with a --config-dir",
        )?,
    })
}

/// The output of `systemctl cat` up to poolkeeper's own file, with continued lines joined.
struct UnitText(String);

impl UnitText {
    fn new(text: &str) -> UnitText {
        let own = text.split(&format!("# {KUBELET_UNIT_FILE}\n")).next().unwrap_or(text);
        UnitText(own.replace("\r\n", "\n").replace("\\\n", " "))
    }

    fn values<'a>(&'a self, key: &'a str) -> impl Iterator<Item = &'a str> {
        let pairs = self.0.lines().filter_map(|line| line.split_once('='));
        pairs.filter(move |(name, _)| name.trim() == key).map(|(_, value)| value.trim())
    }

    fn command(&self) -> impl Iterator<Item = &str> {
        self.values("ExecStart").last().unwrap_or_default().split_whitespace()
    }

    /// The kubelet's program, unless the unit starts a wrapper.
    fn program(&self) -> Option<PathBuf> {
        let program = Path::new(self.command().next()?);
        (program.is_absolute() && program.ends_with("kubelet")).then(|| program.to_owned())
    }

    /// The variable that can carry a flag: kubeadm's, or else one that nothing sets, as Kubespray's
    /// unit has. The command line itself stays its owner's, so that an upgrade can change it.
    fn variable(&self, read: impl Fn(&str) -> String) -> Option<DropIns> {
        let files = self.values("EnvironmentFile").map(|path| read(path.trim_start_matches('-')));
        let files = Vec::from_iter(files);
        let assigns = |text: &str, name: &str| {
            let mut words = text.split(|c: char| c.is_whitespace() || c == '"' || c == '\'');
            words.any(|word| word.split('=').next() == Some(name))
        };
        // A file's value would win over ours.
        let is_in_a_file = |name: &str| {
            let lines = files.iter().flat_map(|text| text.lines());
            lines.filter(|line| !line.trim_start().starts_with('#')).any(|line| assigns(line, name))
        };
        let is_name = |name: &&str| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        let names = self.command().filter_map(|word| word.strip_prefix('$')).filter(is_name);
        let names = Vec::from_iter(names.filter(|name| !is_in_a_file(name)));

        let prefix = format!("\"{KUBEADM_VARIABLE}=");
        let kubeadm =
            self.values("Environment").filter_map(|line| line.strip_prefix(&prefix)).last();
        if let Some(value) = kubeadm.filter(|_| names.contains(&KUBEADM_VARIABLE)) {
            let value = value.split('"').next()?.to_owned();
            return Some(DropIns::Variable { name: KUBEADM_VARIABLE.to_owned(), value });
        }
        self.program()?;
        let is_unset = |name: &&&str| !self.values("Environment").any(|line| assigns(line, name));
        Some(DropIns::Variable {
            name: (*names.iter().find(is_unset)?).to_owned(),
            value: String::new(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn variable(unit: &str, file: &str) -> Option<String> {
        let read =
            |path: &str| if path == "/kubelet.env" { file.to_owned() } else { String::new() };
        match UnitText::new(unit).variable(read)? {
            DropIns::Variable { name, value } => Some(format!("{name}={value}")),
            DropIns::Folder(_) => None,
        }
    }

    #[test]
    fn our_own_unit_file_is_not_taken_for_kubeadms() {
        let kubeadm =
            "Environment=\"KUBELET_CONFIG_ARGS=--config=/c\"\nExecStart=/k $KUBELET_CONFIG_ARGS\n";
        let ours = format!("# {KUBELET_UNIT_FILE}\nEnvironment=\"KUBELET_CONFIG_ARGS=--ours\"\n");
        assert_eq!(
            variable(&format!("{kubeadm}{ours}"), "").unwrap(),
            "KUBELET_CONFIG_ARGS=--config=/c"
        );
        assert_eq!(variable(&format!("{kubeadm}ExecStart=/k --config=/c\n"), ""), None);
    }

    #[test]
    fn another_unit_lends_a_variable_that_nothing_sets() {
        let unit = "EnvironmentFile=-/kubelet.env\nEnvironment=X=1 \"LEVEL=--v 2\"\n\
                    ExecStart=/opt/bin/kubelet \\\n\t${QUOTED} $LEVEL \\\n\t$ARGS \\\n\t$ARG\nRestart=always\n";
        let file = "ARGS=\"--config=/c \\\n--v=2\"\n# ARG=old\n";
        for unit in [unit, &unit.replace('\n', "\r\n")] {
            assert_eq!(variable(unit, file).unwrap(), "ARG=");
            assert_eq!(variable(unit, &format!("{file}ARG = \"\"\n")), None);
        }
        assert_eq!(variable(&unit.replace("bin/kubelet", "bin/wrapper"), file), None);
    }
}
