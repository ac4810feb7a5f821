//! What the kubelet starts with besides a revision: the files that its command line names, and the
//! sysctls of a boot.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use poolkeeper_cluster::Base;
use poolkeeper_kubelet::SECRET_FIELD;
use poolkeeper_kubelet::hardening::Role;
use poolkeeper_kubelet::{Document, Layers, Sysctls, Target, resolve};
use poolkeeper_revision::{DROP_IN, SYSCTL_FILE};
use poolkeeper_source::{Encoding, FileId, Input, Sources};

use crate::installation::KUBELET_UNIT;
use crate::process::{Process, host_path};

const MAX_BASE_BYTES: usize = 64 << 10;
const MAX_DEPTH: usize = 8;
/// Where systemd looks for units and sysctls. Of two files with one name, only the first counts.
const PREFIXES: [&str; 5] = ["/etc", "/run", "/usr/local/lib", "/usr/lib", "/lib"];

/// The part of the base that needs none of the kubelet's own files, which only root may be able to
/// read.
pub fn base_without_files(process: &Process, root: &Path) -> Base {
    Base {
        kubelet_version: process.version.clone(),
        arguments: process.arguments.clone(),
        boot_sysctls: boot_sysctls(root),
        ..Base::default()
    }
}

pub fn base(process: &Process) -> Result<Base> {
    base_at_root(process, Path::new("/"))
}

pub fn base_at_root(process: &Process, root: &Path) -> Result<Base> {
    let mut drop_ins = BTreeMap::new();
    if let Some(folder) = process.flag("--config-dir").map(|folder| host_path(root, folder)) {
        for path in drop_ins_of(&folder)? {
            drop_ins.insert(path.strip_prefix(&folder)?.display().to_string(), as_json(&path)?);
        }
    }
    let config =
        process.flag("--config").map(|path| as_json(&host_path(root, path))).transpose()?;
    let base = Base { config, drop_ins, ..base_without_files(process, root) };
    let size = serde_json::to_string(&base)?.len();
    ensure!(
        size <= MAX_BASE_BYTES,
        "the kubelet's configuration is over {} KiB",
        MAX_BASE_BYTES >> 10
    );
    Ok(base)
}

/// The drop-ins other than poolkeeper's. A folder that cannot be listed is an error, and not empty.
fn drop_ins_of(folder: &Path) -> Result<Vec<PathBuf>> {
    fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))?;
    let mut files = files_in(folder, MAX_DEPTH);
    files.retain(|path| *path != folder.join(DROP_IN));
    Ok(files)
}

/// The files that the hardening controls are about, under `root` and with links followed. A role
/// whose files cannot all be seen has none, so that its controls are left to a person.
pub fn kubelet_files(
    base: &Base,
    (layers, target): (&Layers, Target),
    root: &Path,
) -> Vec<(Role, PathBuf)> {
    let process = Process { arguments: base.arguments.clone(), ..Process::default() };
    let flag = |name| process.flag(name).map(|path| host_path(root, path));
    let values = resolve(layers, target).values();
    let authority =
        values.get("authentication.x509.clientCAFile").map(|path| host_path(root, path.shown()));
    let units = kubelet_unit_file(root).map(|unit| {
        [vec![unit], systemd_drop_ins(root, &format!("systemd/system/{KUBELET_UNIT}.d"))].concat()
    });
    let drop_ins = flag("--config-dir").map_or(Ok(Vec::new()), |folder| drop_ins_of(&folder));
    let configs = drop_ins.ok().map(|all| [Vec::from_iter(flag("--config")), all].concat());
    let roles = [
        (Role::Unit, units),
        (Role::Kubeconfig, flag("--kubeconfig").map(|path| vec![path])),
        (Role::ClientCa, authority.map(|path| vec![path])),
        (Role::Config, configs),
    ];
    let real = |(role, paths): (Role, Option<Vec<PathBuf>>)| -> Option<Vec<_>> {
        paths?.iter().map(|path| Some((role, path.canonicalize().ok()?))).collect()
    };
    roles.into_iter().filter_map(real).flatten().collect()
}

pub fn kubelet_unit_file(root: &Path) -> Option<PathBuf> {
    let paths =
        PREFIXES.map(|prefix| host_path(root, prefix).join("systemd/system").join(KUBELET_UNIT));
    paths.into_iter().find(|path| path.exists())
}

/// The *.conf files that systemd reads from the folders of this name, in its order.
fn systemd_drop_ins(root: &Path, folder: &str) -> Vec<PathBuf> {
    let folders = PREFIXES.iter().rev().map(|prefix| host_path(root, prefix).join(folder));
    let paths = folders.flat_map(|folder| files_in(&folder, 0));
    let by_name = paths.map(|path| (path.file_name().map(|name| name.to_owned()), path));
    BTreeMap::from_iter(by_name).into_values().collect()
}

fn read(path: &Path, sources: &mut Sources) -> Result<FileId> {
    let input = Input { path: path.to_owned(), is_named: true };
    let (text, encoding) =
        input.text().with_context(|| format!("cannot read {}", path.display()))?;
    Ok(sources.add(path, text, encoding))
}

fn as_json(path: &Path) -> Result<String> {
    let mut sources = Sources::default();
    let file = read(path, &mut sources)?;
    let mut json = Document::of_file(&sources[file]).root.to_json();
    let fields = json.as_object_mut();
    fields
        .with_context(|| format!("{} is not a kubelet configuration", path.display()))?
        .remove(SECRET_FIELD);
    Ok(json.to_string())
}

fn files_in(folder: &Path, depth: usize) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let below = |path: PathBuf| match path.is_dir() {
        true if depth > 0 => files_in(&path, depth - 1),
        false if path.extension().is_some_and(|extension| extension == "conf") => vec![path],
        _ => Vec::new(),
    };
    paths.flat_map(below).collect()
}

/// The sysctls that the host sets at boot. Under another root poolkeeper's file counts too, since
/// an agent that only observes knows of no revision.
fn boot_sysctls(root: &Path) -> BTreeMap<String, String> {
    let (mut sysctls, mut sources) = (Sysctls::default(), Sources::default());
    let line = fs::read_to_string(host_path(root, "/proc/cmdline")).unwrap_or_default();
    let id = sources.add("", line, Encoding::Utf8);
    for argument in sources[id].text.split_whitespace() {
        sysctls.read_kernel_argument(argument, sources[id].span(0..0));
    }
    for path in
        systemd_drop_ins(root, "sysctl.d").iter().filter(|path| *path != Path::new(SYSCTL_FILE))
    {
        if let Ok(file) = read(path, &mut sources) {
            sysctls.read(&sources[file], &path.to_string_lossy());
        }
    }
    sysctls.values().map(|(name, value, _)| (name.to_owned(), value.to_owned())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_stay_on_the_node() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("config.yaml");
        fs::write(&path, "\u{feff}maxPods: 9\r\nstaticPodURLHeader: {A: [secret]}\r\n").unwrap();
        assert_eq!(as_json(&path).unwrap(), r#"{"maxPods":9}"#);
    }

    #[test]
    fn drop_ins_count_among_the_kubelets_files() {
        let root = tempfile::tempdir().unwrap();
        let root = &root.path().canonicalize().unwrap();
        let wanted = [
            (Role::Unit, "usr/lib/systemd/system/kubelet.service"),
            (Role::Unit, "etc/systemd/system/kubelet.service.d/10.conf"),
            (Role::Config, "k/config.yaml"),
            (Role::Config, "k/d/deeper/10.conf"),
        ]
        .map(|(role, path)| (role, root.join(path)));
        let shadowed = root.join("usr/lib/systemd/system/kubelet.service.d/10.conf");
        for path in wanted.iter().map(|file| &file.1).chain([&shadowed]) {
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, "").unwrap();
        }
        let arguments = ["--config=/k/config.yaml", "--config-dir=/k/d"].map(String::from).into();
        let base = Base { arguments, ..Base::default() };
        assert_eq!(kubelet_files(&base, (&Layers::default(), Target::default()), root), wanted);
    }
}
