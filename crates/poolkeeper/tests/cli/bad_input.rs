use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::harness::{example, run};

#[test]
fn unusable_input_gets_one_line_and_status_2() {
    let binary: Vec<u8> = (0..=255).cycle().take(4096).collect();
    let files: [(&str, &[u8]); 9] = [
        ("empty", b""),
        ("empty.tf", b""),
        ("blank", b"\n \n"),
        ("binary", &binary),
        ("packed", b"\x1f\x8b\x08\0\0\0\0\0"),
        ("prose/notes.txt", b"Remember to water the plants.\n"),
        ("prose/photo", &binary),
        ("other/main.tf", b"resource \"aws_vpc\" \"main\" {}\n"),
        ("routes", b"172.17.0.0/16 dev docker0\n"),
    ];
    for command in ["check", "diagnose", "check --format json", "diagnose --format json"] {
        for (path, reason) in [
            ("missing", "no such file"),
            ("missing.tf", "no such file"),
            ("empty", "empty"),
            ("empty.tf", "empty"),
            ("binary", "binary"),
            ("packed", if command.starts_with("check") { "gzip" } else { "truncated" }),
            ("blank", ""),
            ("prose", ""),
            ("prose/notes.txt", ""),
            ("other", ""),
            ("routes", ""),
        ] {
            let run = run(&format!("{command} {path}"), &files);
            assert_eq!(
                (run.status, run.stdout.as_str(), run.stderr.lines().count()),
                (2, "", 1),
                "{command} {path}: {run:?}"
            );
            let cause = run.stderr.strip_prefix(&format!("error: {path}: ")).unwrap();
            assert!(cause.contains(reason), "{run:?}");
        }
    }
}

#[test]
fn one_bad_path_costs_the_status_but_not_the_other_results() {
    let files = [
        ("main.tf", example("pool-scopes/main.tf")),
        ("app.log", example("metadata-race/app.log")),
    ];
    for (args, id) in
        [("check main.tf", "pull/scope-missing"), ("diagnose app.log", "metadata-not-ready")]
    {
        let run = run(&format!("{args} missing"), &files);
        assert_eq!(
            (run.status, run.stderr.as_str()),
            (2, "error: missing: no such file or directory\n")
        );
        assert!(run.stdout.contains(id));
    }
}

#[test]
fn wrong_usage_is_status_2() {
    for args in
        ["", "mend", "check --kubelet-version 4.13", "check --as pie", "diagnose --format xml"]
    {
        let run = run(args, &[("main.tf", example("pool-scopes/main.tf"))]);
        assert_eq!((run.status, run.stdout.as_str()), (2, ""), "{args}");
    }
}

#[test]
fn a_limit_that_is_met_is_reported() {
    let word =
        |n: u32| String::from_iter(n.to_string().bytes().map(|digit| char::from(digit + 49)));
    let errors: String = (0..1100).map(|n| format!("ERROR {}\n", word(n))).collect();
    let log = format!("{}\n{errors}{}", "x".repeat(70_000), example("metadata-race/app.log"));
    let run = run("diagnose app.log", &[("app.log", log)]);
    for expected in ["identity/metadata-not-ready", "64 KiB", "100 lines left out"] {
        assert!(run.stdout.contains(expected), "{}", run.stdout);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn damaged_files_never_cause_a_panic(
        (command, path) in prop::sample::select(vec![
            ("check", "pool-scopes/main.tf"),
            ("check", "half-applied-kubelet-config/kubeletconfig.yaml"),
            ("diagnose", "pool-scopes/describe-pod.txt"),
        ]),
        damage in prop::collection::vec((any::<prop::sample::Index>(), any::<u8>()), 1..6),
    ) {
        let mut bytes = example(path).into_bytes();
        for (index, byte) in damage {
            *index.get_mut(&mut bytes) = byte;
        }
        let run = run(&format!("{command} {path}"), &[(path, bytes)]);
        prop_assert!(run.status <= 2, "{run:?}");
    }
}
