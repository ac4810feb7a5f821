use std::fs;

use crate::harness::{repository, run_in};

#[test]
fn each_example_reads_as_it_should() {
    for (command, example) in [
        ("diagnose", "half-applied-kubelet-config"),
        ("diagnose", "metadata-race"),
        ("diagnose", "pool-scopes"),
        ("check", "control-plane-range"),
        ("check", "pool-scopes"),
    ] {
        let run = run_in(&repository(), &format!("{command} examples/{example}"));
        assert_eq!((run.status, run.stderr.as_str()), (1, ""));
        insta::assert_snapshot!(format!("{command}-{example}"), run.stdout);
    }
}

#[test]
fn the_json_contract_holds() {
    for command in ["diagnose", "check"] {
        let run =
            run_in(&repository(), &format!("{command} examples/control-plane-range --format json"));
        insta::assert_snapshot!(format!("{command}-json"), run.stdout);
    }
}

#[test]
fn the_readme_shows_real_output() {
    let readme = fs::read_to_string(repository().join("README.md")).unwrap();
    let transcripts: Vec<_> = readme.split("$ cargo run -q -- ").skip(1).collect();
    assert!(!transcripts.is_empty());
    for transcript in transcripts {
        let (args, output) = transcript.split("```").next().unwrap().split_once('\n').unwrap();
        assert_eq!(run_in(&repository(), args).stdout, output);
    }
}
