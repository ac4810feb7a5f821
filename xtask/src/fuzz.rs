//! `cargo xtask fuzz`: cargo-fuzz on each parser, from seeds that the tests' own files give.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use poolkeeper_lab::Run;
use poolkeeper_source::{Input, data_url};
use regex::Regex;

use crate::cargo::{self, REPOSITORY};

const TARGETS: [&str; 10] = [
    "archives",
    "data_urls",
    "durations",
    "fault_files",
    "hcl",
    "log_lines",
    "quantities",
    "repositories",
    "secrets",
    "yaml_typing",
];
/// Our code has no `unsafe`, so a sanitizer would only slow it down, and need a nightly compiler.
const BUILD: [&str; 3] = ["--sanitizer=none", "--release", "--debug-assertions"];
const LINES_PER_SEED: usize = 6;
const SHORTEST_LITERAL: usize = 24;

#[derive(clap::Args)]
pub struct Args {
    /// [default: all]
    #[arg(value_parser = TARGETS)]
    targets: Vec<String>,
    /// For each target
    #[arg(long, default_value_t = 600)]
    seconds: u32,
}

pub fn run(args: &Args) -> Result<()> {
    let mut failed = Vec::new();
    for target in TARGETS.into_iter().filter(|target| {
        args.targets.is_empty() || args.targets.iter().any(|chosen| chosen == target)
    }) {
        let corpus = Path::new(REPOSITORY).join("fuzz/corpus").join(target);
        fs::create_dir_all(&corpus)?;
        for (number, seed) in seeds(target)?.into_iter().enumerate() {
            fs::write(corpus.join(format!("seed-{number}")), seed)?;
        }
        let mut fuzz = cargo::command();
        fuzz.envs([("CARGO_PROFILE_RELEASE_LTO", "off"), ("CARGO_PROFILE_RELEASE_STRIP", "false")]);
        fuzz.args(["fuzz", "run"]).args(BUILD).args([target, "--", "-max_len=8192", "-timeout=20"]);
        if !fuzz.arg(format!("-max_total_time={}", args.seconds)).status()?.success() {
            failed.push(target);
        }
    }
    ensure!(failed.is_empty(), "{} failed; see fuzz/artifacts", failed.join(", "));
    Ok(())
}

fn seeds(target: &str) -> Result<Vec<Vec<u8>>> {
    let words = |text: &str| Vec::from_iter(text.split(' ').map(Vec::from));
    Ok(match target {
        "archives" => archives()?,
        "data_urls" => words(&format!(
            "{} data:;base64,YTogMQo= H4sIAAAAAAAAA0u0UjDkAgDCTCxbBQAAAA==",
            data_url::encode("a: 1\n")
        )),
        "durations" => words("1h30m 0 -1.5s 2d3h 300ms"),
        "quantities" => words("500Mi 100m 1e8 -1.5Gi +0.5"),
        "hcl" => {
            let rows = texts(&["crates/terraform/tests"], &["tsv"]).concat();
            let expressions = rows.lines().filter_map(|row| row.split('\t').next()).map(Vec::from);
            expressions.chain(texts(&["examples"], &["tf"]).into_iter().map(Vec::from)).collect()
        }
        "fault_files" => {
            texts(&["crates/faults/catalog"], &["toml"]).into_iter().map(Vec::from).collect()
        }
        "log_lines" => {
            let logs = texts(
                &["crates/faults/catalog", "crates/poolkeeper/tests/recorded", "examples"],
                &["toml", "log", "txt", "json", "yaml"],
            );
            pieces([logs, literals(&["crates/diagnose", "crates/poolkeeper/tests/cli"])?].concat())
        }
        "repositories" => repositories()?,
        "secrets" => pieces(literals(&["crates/source"])?),
        _ => pieces(texts(&["crates/cluster/manifests", "examples"], &["yaml"])),
    })
}

fn texts(folders: &[&str], extensions: &[&str]) -> Vec<String> {
    let inputs = folders
        .iter()
        .flat_map(|folder| Input::expand(&Path::new(REPOSITORY).join(folder)))
        .flatten();
    let wanted = inputs.filter(|input| {
        input
            .path
            .extension()
            .is_some_and(|extension| extensions.iter().any(|known| extension == *known))
    });
    wanted.filter_map(|input| Some(input.text().ok()?.0)).collect()
}

/// The long strings in the Rust files, most of which are the tests' inputs.
fn literals(folders: &[&str]) -> Result<Vec<String>> {
    let literal = Regex::new(r##"(?s)r#"(.*?)"#|"((?:[^"\\]|\\.)*)""##)?;
    let sources = texts(folders, &["rs"]);
    let found = sources.iter().flat_map(|source| literal.captures_iter(source)).map(|found| {
        let (_, [text]) = found.extract();
        text.replace("\\n", "\n").replace("\\\"", "\"")
    });
    Ok(found.filter(|text| text.len() > SHORTEST_LITERAL).collect())
}

/// Each seed holds three neighbouring inputs of the tests, in the form that the target describes.
fn repositories() -> Result<Vec<Vec<u8>>> {
    let tests = ["crates/check", "crates/poolkeeper/tests/cli", "crates/terraform/tests"];
    let files = [texts(&["examples"], &["tf", "yaml"]), literals(&tests)?].concat();
    let marks = [
        ("[check", 6),
        ("inputs =", 2),
        ("resource \"", 0),
        ("module \"", 0),
        ("format_version", 4),
        ("kind:", 1),
        (" = ", 3),
    ];
    let named = Vec::from_iter(files.iter().filter_map(|text| {
        let (_, digit) = marks.iter().find(|(mark, _)| text.contains(mark))?;
        Some(format!("\x0c{digit}{text}"))
    }));
    Ok(named.windows(3).map(|files| files.concat().into_bytes()).collect())
}

fn pieces(texts: Vec<String>) -> Vec<Vec<u8>> {
    let lines = Vec::from_iter(texts.iter().flat_map(|text| text.split_inclusive('\n')));
    lines.chunks(LINES_PER_SEED).map(|chunk| chunk.concat().into_bytes()).collect()
}

/// Each kind holds a log, and a small archive of the kind before it.
fn archives() -> Result<Vec<Vec<u8>>> {
    let scratch = tempfile::tempdir()?;
    let (mut all, mut last) = (Vec::new(), PathBuf::from("a.log"));
    fs::write(scratch.path().join(&last), "one line\n")?;
    for (name, packer) in [
        ("a.tar", "tar -b1 -cf"),
        ("a.tar.gz", "tar -acf"),
        ("a.zip", "python3 -m zipfile -c"),
        ("a.tar.xz", "tar -acf"),
        ("a.tar.zst", "tar -acf"),
    ] {
        let script = format!("{packer} {name} a.log {}", last.display());
        Command::new("sh").args(["-c", &script]).current_dir(scratch.path()).run()?;
        all.push(fs::read(scratch.path().join(name))?);
        last = name.into();
    }
    Ok(all)
}
