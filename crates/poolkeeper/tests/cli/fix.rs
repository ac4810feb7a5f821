use std::fs;

use crate::harness::{NONE, Run, command, example, repository, run, run_in};

#[test]
fn a_diff_says_what_is_left_to_do_and_changes_nothing() {
    let before = example("pool-scopes/main.tf");
    let run = run_in(&repository(), "check examples/pool-scopes/main.tf --diff");
    assert_eq!((run.status, example("pool-scopes/main.tf")), (1, before));
    insta::assert_snapshot!("diff", run.stdout);
}

#[test]
fn a_fix_is_reported_and_is_idempotent() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("main.tf"), example("pool-scopes/main.tf")).unwrap();
    let first = run_in(folder.path(), "check --fix --format json");
    assert_eq!((first.status, first.findings()), (0, Vec::new()));
    assert_eq!(first.rows("fixed", &["path", "fix/safe"]), ["main.tf true"]);
    assert_eq!(run_in(folder.path(), "check --fix --format json").rows("fixed", &["path"]), NONE);
}

#[test]
fn an_unsafe_fix_waits_for_its_flag() {
    let files = [("k.yaml", example("half-applied-kubelet-config/kubeletconfig.yaml"))];
    let cautious = run("check --fix", &files);
    assert!(cautious.status == 1 && cautious.stdout.contains("--unsafe-fixes"), "{cautious:?}");
    let bold = run("check --fix --unsafe-fixes", &files);
    let unwrapped = bold.stdout.replace("\n  ", " ");
    assert!(bold.status == 0 && unwrapped.contains("unsafe because it chooses"), "{bold:?}");
    assert_eq!(run("check --unsafe-fixes", &files).status, 2);
}

#[test]
fn a_stream_cannot_be_fixed() {
    let run = Run::of(command(&repository(), "check - --diff"), "");
    assert_eq!(
        (run.status, run.stderr.as_str()),
        (2, "error: <stdin>: only regular files can be fixed; save this input to a file first\n")
    );
}
