//! Finding the programs that the lab runs, and installing those that are missing.

use std::env;
use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::{Run, debian};

const KUBERNETES: &str = "1.34";
const EARLIER_KUBERNETES: &str = "1.33";
/// The first Debian release with containerd 2. Its package runs on Debian 12 too.
const CONTAINERD_2_RELEASE: &str = "forky";
const CONTAINERD_PROGRAMS: &[&str] = &["containerd", "containerd-shim-runc-v2", "ctr"];
const CACHE: &str = "/var/cache/poolkeeper-lab";

const CLUSTER_PROGRAMS: &[&str] = &[
    "etcd",
    "kube-apiserver",
    "kube-controller-manager",
    "kube-proxy",
    "kube-scheduler",
    "kubeadm",
    "kubectl",
    "kubelet",
];

/// Each Debian package, with a file that shows that it is there. Hosts see the machine's `/usr`.
const PACKAGES: &[(&str, &str)] = &[
    ("attr", "/usr/bin/setfattr"),
    ("binutils", "/usr/bin/strip"),
    ("busybox", "/bin/busybox"),
    ("containerd", "/usr/bin/containerd"),
    ("containernetworking-plugins", "/usr/lib/cni/bridge"),
    ("curl", "/usr/bin/curl"),
    ("dbus", "/usr/lib/systemd/system/dbus.service"),
    ("docker-registry", "/usr/bin/docker-registry"),
    ("iproute2", "/bin/ip"),
    ("iptables", "/usr/sbin/iptables"),
    ("netbase", "/etc/protocols"),
    ("nftables", "/usr/sbin/nft"),
    ("procps", "/sbin/sysctl"),
    ("systemd", "/usr/lib/systemd/systemd"),
];

/// The packages that the machine needs as well for an emulated host.
const EMULATOR_PACKAGES: &[(&str, &str)] = &[
    ("e2fsprogs", "/sbin/mke2fs"),
    ("mmdebstrap", "/usr/bin/mmdebstrap"),
    ("openssh-client", "/usr/bin/ssh"),
    ("qemu-system-x86", "/usr/bin/qemu-system-x86_64"),
];

/// The packages inside an emulated host.
const GUEST_PACKAGES: &[&str] = &[
    "busybox-static",
    "containerd",
    "containernetworking-plugins",
    "curl",
    "dbus",
    "dropbear-bin",
    "e2fsprogs",
    "iproute2",
    "iptables",
    "kmod",
    "linux-image-cloud-amd64",
    "mount",
    "netbase",
    "nftables",
    "procps",
    "runc",
    "systemd",
    "systemd-sysv",
    // The kernel's package needs some maker of an initrd, and this is the quickest.
    "tiny-initramfs",
    // This package has systemd-modules-load. udev itself is not started.
    "udev",
];

/// Installs what is missing, and gives Kubernetes' programs, etcd and containerd 2.
pub fn provide() -> Result<Vec<PathBuf>> {
    let _lock = lock_cache()?;
    install_missing(PACKAGES)?;
    let [server, client] =
        ["server", "client"].map(|package| format!("kubernetes-{package}={KUBERNETES}"));
    let folder = format!("kubernetes-{KUBERNETES}");
    Ok([find(CLUSTER_PROGRAMS, &folder, &[&server, &client, "etcd"])?, containerd_2()?].concat())
}

/// Installs the emulator, and gives the root folder from which an emulated host's disk is made.
pub fn emulated_root() -> Result<PathBuf> {
    let _lock = lock_cache()?;
    install_missing(EMULATOR_PACKAGES)?;
    // Another list of packages gets another folder.
    let mut hasher = DefaultHasher::new();
    GUEST_PACKAGES.hash(&mut hasher);
    let name = format!("root-{CONTAINERD_2_RELEASE}-{:016x}", hasher.finish());
    let folder = Path::new(CACHE).join(name);
    if !folder.exists() {
        debian::bootstrap(GUEST_PACKAGES, CONTAINERD_2_RELEASE, &folder)?;
    }
    Ok(folder)
}

/// The kubelet of the release before the lab's, to upgrade from.
pub fn earlier_kubelet() -> Result<PathBuf> {
    let _lock = lock_cache()?;
    let (folder, package) =
        (format!("kubelet-{EARLIER_KUBERNETES}"), format!("kubernetes-node={EARLIER_KUBERNETES}"));
    from_conda(&["kubelet"], &folder, &[&package])?.pop().context("there is no kubelet")
}

pub fn helm() -> Result<PathBuf> {
    let _lock = lock_cache()?;
    find(&["helm"], "helm", &["kubernetes-helm"])?.pop().context("there is no Helm")
}

/// Labs that start together must not install together.
fn lock_cache() -> Result<File> {
    std::fs::create_dir_all(CACHE)?;
    let lock = File::open(CACHE)?;
    lock.lock()?;
    Ok(lock)
}

fn install_missing(packages: &[(&str, &str)]) -> Result<()> {
    let missing = packages.iter().filter(|(_, file)| !Path::new(file).exists());
    let missing: Vec<_> = missing.map(|(package, _)| *package).collect();
    if missing.is_empty() {
        return Ok(());
    }
    debian::install(&missing)
}

fn containerd_2() -> Result<Vec<PathBuf>> {
    let folder = Path::new(CACHE).join(format!("containerd-{CONTAINERD_2_RELEASE}"));
    if !folder.exists() {
        debian::unpack("containerd", CONTAINERD_2_RELEASE, &folder)?;
    }
    Ok(CONTAINERD_PROGRAMS.iter().map(|name| folder.join("usr/bin").join(name)).collect())
}

/// Finds programs on PATH if all of them are there, and otherwise installs them from conda-forge
/// into a folder of the cache.
fn find(names: &[&str], folder: &str, packages: &[&str]) -> Result<Vec<PathBuf>> {
    let found: Option<_> = names.iter().map(|name| on_path(name)).collect();
    found.map_or_else(|| from_conda(names, folder, packages), Ok)
}

fn from_conda(names: &[&str], folder: &str, packages: &[&str]) -> Result<Vec<PathBuf>> {
    let prefix = Path::new(CACHE).join(folder);
    let programs: Vec<_> = names.iter().map(|name| prefix.join("bin").join(name)).collect();
    if !programs.iter().all(|program| program.exists()) {
        let conda = ["micromamba", "mamba", "conda"].into_iter().find_map(on_path);
        let conda = conda.with_context(|| {
            format!("the lab needs micromamba, or these on PATH: {}", names.join(", "))
        })?;
        eprintln!("lab: installing {} in {}", packages.join(", "), prefix.display());
        if prefix.exists() {
            std::fs::remove_dir_all(&prefix)?;
        }
        Command::new(conda)
            .args(["create", "--yes", "--override-channels", "--channel=conda-forge", "--prefix"])
            .arg(&prefix)
            .args(packages)
            .run()?;
    }
    Ok(programs)
}

fn on_path(name: &str) -> Option<PathBuf> {
    let path = env::var_os("PATH")?;
    let found = env::split_paths(&path).map(|folder| folder.join(name)).find(|path| path.is_file());
    std::path::absolute(found?).ok()
}
