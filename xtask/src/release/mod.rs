//! `cargo xtask release`: the archive, the image and the chart, with their checksums.

use std::env::consts::ARCH;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use object::Object;
use poolkeeper_lab::{Image, Run, pack};

use crate::cargo::{self, REPOSITORY};

const VERSION: &str = env!("CARGO_PKG_VERSION");

pub fn run() -> Result<()> {
    let (binary, folder) = (build()?, cargo::target_folder()?.join("dist"));
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    fs::create_dir(&folder)?;
    let name = format!("poolkeeper-{VERSION}-{ARCH}-linux");
    let files = [
        format!("{name}.tar.gz"),
        format!("{name}-image.tar"),
        format!("poolkeeper-{VERSION}.tgz"),
    ];
    let [_, image, chart] = files.each_ref().map(|file| folder.join(file));

    script("archive").arg(&binary).arg(&folder).run()?;
    Image::of_program(&binary)?.save(&format!("localhost/poolkeeper:{VERSION}"), &image)?;
    pack_chart(&binary, &chart)?;
    fs::write(folder.join("SOURCE_HASH"), script("source-hash").run()?)?;
    let sums = Command::new("sha256sum").args(&files).current_dir(&folder).run()?;
    fs::write(folder.join("SHA256SUMS"), &sums)?;
    print!("In {}:\n{sums}", folder.display());
    Ok(())
}

/// Builds a static binary, since the agent copies it to the host, whose libraries may be older.
fn build() -> Result<PathBuf> {
    let target = cargo::target_folder()?;
    let mut args = vec!["rustc", "--release", "--locked", "-ppoolkeeper", "--bin=poolkeeper", "--"];
    let lookups = target.join("built_in_lookups.o");
    let link_lookups = format!("-Clink-arg={}", lookups.display());
    if cfg!(target_env = "gnu") {
        let mut compile = Command::new("cc");
        compile.args(["-xc", "-fPIE", "-c", "-", "-o"]).arg(&lookups);
        compile.run_with_input(include_bytes!("built_in_lookups.c"))?;
        args.extend(["-Ctarget-feature=+crt-static", &link_lookups]);
    }
    cargo::run(&args)?;
    let binary = target.join("release/poolkeeper");
    let bytes = fs::read(&binary)?;
    ensure!(object::File::parse(&*bytes)?.section_by_name(".interp").is_none(), "it is not static");
    Ok(binary)
}

fn pack_chart(binary: &Path, archive: &Path) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    Command::new(binary)
        .args(["install", "--chart"])
        .arg(scratch.path().join("poolkeeper"))
        .run()?;
    pack(scratch.path(), archive)
}

/// Runs a script in `deploy`. Those also run on macOS and Windows, where xtask does not.
fn script(name: &str) -> Command {
    Command::new(Path::new(REPOSITORY).join("deploy").join(name))
}
