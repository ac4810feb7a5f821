//! The pre-commit hook and the GitHub Action, against releases on a loopback server.

#![cfg(target_os = "linux")]

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use crate::harness::{Run, example, folder_with, repository};

/// Lays out a small checkout, and publishes it with the real scripts. The released binary only
/// hands over to the one under test, since compressing a debug build takes many seconds.
const SET_UP: &str = r#"
mkdir -p ours/{crates,docs,examples} bin
cp -r "$REPOSITORY"/{deploy,Cargo.toml,Cargo.lock,CHANGELOG.md,CONTRIBUTING.md,LICENSE,README.md} ours
echo source >ours/crates/main.rs
git -C ours init --quiet
git -C ours remote add origin "$SERVER/owner/poolkeeper.git"
printf '#!/bin/sh\nexec "%s" "$@"\n' "$POOLKEEPER" >released
printf '#!/bin/sh\necho cargo was run; exit 9\n' >bin/cargo
chmod +x released bin/cargo
ours/deploy/archive ./released "$RELEASE"
ours/deploy/source-hash >"$RELEASE/SOURCE_HASH"
cd "$RELEASE" && sha256sum poolkeeper-* >SHA256SUMS
"#;

/// Holds our checkout in `ours`, a user's repository in `theirs`, and what the server offers in `served`.
struct World {
    folder: TempDir,
    server: String,
}

impl World {
    fn new() -> World {
        let folder = folder_with(&[("theirs/my infra/main.tf", example("pool-scopes/main.tf"))]);
        let world = World { server: serve(folder.path().join("served")), folder };
        world.sh(SET_UP);
        world
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn sh(&self, script: &str) {
        let release =
            format!("served/owner/poolkeeper/releases/download/v{}", env!("CARGO_PKG_VERSION"));
        let mut bash = Command::new("bash");
        bash.args(["-ec", script]).current_dir(self.folder.path());
        bash.env("REPOSITORY", repository()).env("POOLKEEPER", env!("CARGO_BIN_EXE_poolkeeper"));
        bash.env("SERVER", &self.server).env("RELEASE", self.path(&release));
        let run = Run::of(bash, "");
        assert_eq!(run.status, 0, "{run:?}");
    }

    fn as_user(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        let path = format!("{}:{}", self.path("bin").display(), env!("PATH"));
        command.current_dir(self.path("theirs")).env_clear().env("PATH", path);
        command
    }

    fn hook(&self) -> Run {
        let entry = definition(".pre-commit-hooks.yaml")[0]["entry"].take();
        let (script, args) =
            entry.as_str().and_then(|entry| entry.split_once(' ')).expect("an entry");
        let mut hook = self.as_user(&self.path("ours").join(script));
        hook.arg(args).env("GIT_DIR", self.path("theirs/.git"));
        Run::of(hook, "")
    }

    /// Runs the action's two scripts, and passes the first one's output on as a runner does.
    fn action(&self, paths: &str, args: &str) -> Run {
        let steps = definition("action.yml")["runs"]["steps"].take();
        let step = |at: usize| {
            let mut bash = self.as_user("bash".as_ref());
            bash.args(["-eo", "pipefail", "-c", steps[at]["run"].as_str().expect("a script")]);
            bash.env("GITHUB_ACTION_PATH", self.path("ours"));
            bash
        };
        let mut first = step(0);
        first.env("GITHUB_SERVER_URL", &self.server).env("OWN_REPOSITORY", "owner/poolkeeper");
        first.env("GITHUB_OUTPUT", self.path("outputs"));
        assert_eq!(Run::of(first, "").status, 0);
        let outputs = fs::read_to_string(self.path("outputs")).expect("outputs");
        let releases = outputs.lines().find_map(|line| line.strip_prefix("releases="));
        let mut last = step(2);
        last.env("OWN_RELEASES", releases.expect("an address"))
            .env("PATHS", paths)
            .env("ARGS", args);
        Run::of(last, "")
    }
}

/// Serves the files under `root` until the tests end, and gives the server's address.
fn serve(root: PathBuf) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").expect("a port");
    let address = format!("http://{}", listener.local_addr().expect("an address"));
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let request = Vec::from_iter(lines.take_while(|line| !line.is_empty()));
            let path = request[0].split(' ').nth(1).expect("a path");
            let (status, body) =
                fs::read(root.join(&path[1..])).map_or((404, Vec::new()), |body| (200, body));
            let head = format!("HTTP/1.0 {status} -\r\nContent-Length: {}\r\n\r\n", body.len());
            stream.write_all(&[head.into_bytes(), body].concat()).expect("a client");
        }
    });
    address
}

fn definition(file: &str) -> Value {
    serde_saphyr::from_str(&fs::read_to_string(repository().join(file)).expect("a file"))
        .expect("YAML")
}

#[test]
fn the_hook_downloads_its_release_once_and_fails_a_commit() {
    let world = World::new();
    for _ in 0..2 {
        let run = world.hook();
        assert!(run.status == 1 && run.stdout.contains("pull/scope-missing"), "{run:?}");
        world.sh("rm -rf served");
    }
}

#[test]
fn a_release_that_is_damaged_or_incomplete_is_neither_run_nor_replaced_by_a_build() {
    for (damage, why) in [
        (r#"echo >>"$RELEASE/$(ours/deploy/release-name).tar.gz""#, "does not match its checksum"),
        (r#"rm "$RELEASE"/*.tar.gz"#, "cannot download poolkeeper-"),
        (r#"rm "$RELEASE/SHA256SUMS""#, "cannot download the checksums"),
    ] {
        let world = World::new();
        world.sh(damage);
        let run = world.hook();
        assert!(
            run.status == 2 && run.stderr.contains(why) && !run.stderr.contains("cargo"),
            "{run:?}"
        );
        assert!(!world.path("ours/target/installed/bin/poolkeeper").exists());
    }
}

#[test]
fn source_that_has_no_release_for_this_machine_is_built() {
    for change in [
        "echo later >>ours/crates/main.rs",
        "git -C ours remote set-url origin /a/local/clone",
        r#"git -C ours remote set-url origin "${SERVER/\/\//\/\/user:hunter2@}/owner/fork""#,
        r#"sed -i 's/-linux/-macos/' "$RELEASE/SHA256SUMS""#,
    ] {
        let world = World::new();
        world.sh(change);
        let run = world.hook();
        assert!(run.status == 2 && run.stderr.contains("cargo was run"), "{change}: {run:?}");
        assert!(!run.stderr.contains("hunter2"));
    }
}

#[test]
fn the_action_downloads_its_release_annotates_and_takes_its_inputs_as_text() {
    let world = World::new();
    world.sh("rm -rf ours/.git");
    let found = world.action("my infra\n", "");
    assert!(
        found.status == 1 && found.stdout.starts_with("::warning file=my infra/main.tf"),
        "{found:?}"
    );
    assert_eq!(world.action(".", "--fail-on\nerror\n").status, 0);
    assert!(world.action("$(echo .)", "").stderr.contains("$(echo .): no such file"));
}
