//! Debian's packages: installing those of the machine's release, and unpacking those of a later one.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

use crate::Run;

const KEYRING: &str = "/usr/share/keyrings/debian-archive-keyring.gpg";

fn apt() -> Command {
    let mut apt = Command::new("apt-get");
    apt.env("DEBIAN_FRONTEND", "noninteractive").args(["-o", "DPkg::Lock::Timeout=300"]);
    apt
}

pub fn install(packages: &[&str]) -> Result<()> {
    eprintln!("lab: installing {}", packages.join(", "));
    // One unreachable source fails an update, and need not fail the install.
    if let Err(error) = apt().arg("update").run() {
        eprintln!("lab: {error:#}");
    }
    let options = ["install", "--yes", "--no-install-recommends", "--no-remove"];
    let installed = apt().args(options).args(packages).run();
    installed.map(drop).with_context(|| format!("the lab needs Debian's {}", packages.join(", ")))
}

/// Unpacks a package into a new folder. The machine's own sources and packages stay as they are.
pub fn unpack(package: &str, release: &str, folder: &Path) -> Result<()> {
    eprintln!("lab: unpacking {package} of Debian {release} in {}", folder.display());
    let work = tempfile::tempdir_in(folder.with_file_name(""))?;
    let work = work.path();
    fs::write(work.join("sources.list"), source(release)?)?;
    fs::write(work.join("status"), "")?;
    fs::create_dir(work.join("sources.list.d"))?;
    fs::create_dir_all(work.join("lists/partial"))?;
    let places = [
        ("Etc::SourceList", "sources.list"),
        ("Etc::SourceParts", "sources.list.d"),
        ("State::Lists", "lists"),
        ("State::status", "status"),
        ("Cache", ""),
    ];
    let options = places.map(|(name, path)| format!("-oDir::{name}={}", work.join(path).display()));
    apt().args(&options).arg("update").run()?;
    apt().args(&options).args(["download", package]).current_dir(work).run()?;
    let unpack = format!("dpkg-deb --extract {package}_*.deb unpacked");
    Command::new("sh").args(["-c", &unpack]).current_dir(work).run()?;
    Ok(fs::rename(work.join("unpacked"), folder)?)
}

/// Installs a whole system with these packages in a new folder.
pub fn bootstrap(packages: &[&str], release: &str, folder: &Path) -> Result<()> {
    eprintln!("lab: installing Debian {release} in {}", folder.display());
    let work = tempfile::tempdir_in(folder.with_file_name(""))?;
    let root = work.path().join("root");
    let unneeded = ["doc", "locale", "man"];
    // It mounts /proc and /dev in the folder. If it is killed, those mounts must go with it.
    Command::new("unshare")
        .args(["--mount", "mmdebstrap", "--variant=essential"])
        .args(unneeded.map(|name| format!("--dpkgopt=path-exclude=/usr/share/{name}/*")))
        .arg(format!("--include={}", packages.join(",")))
        .arg(release)
        .arg(&root)
        .arg(source(release)?)
        .run()?;
    Ok(fs::rename(root, folder)?)
}

/// A mirror's copy of a release in testing may be older than a week. Its signature is checked.
fn source(release: &str) -> Result<String> {
    Ok(format!("deb [signed-by={KEYRING} check-valid-until=no] {} {release} main", mirror()?))
}

/// The mirror from which the machine gets its own release.
fn mirror() -> Result<String> {
    let script = r#". /etc/os-release; apt-get indextargets --no-release-info \
        --format '$(REPO_URI)' "Release: $VERSION_CODENAME" "Component: main""#;
    let mirrors = Command::new("sh").args(["-ec", script]).run()?;
    mirrors.lines().next().map(String::from).context("apt has no source for this Debian release")
}
