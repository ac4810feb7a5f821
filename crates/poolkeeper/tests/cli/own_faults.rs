//! The user's own faults.

use crate::harness::{NONE, Run, as_saved, example, run};
use crate::pages::blocks;

const FILE: &str = "faults/vault.toml";
const DIAGNOSE: &str = "diagnose journal.log --format json";
const FOUND: [&str; 1] = ["site/vault-denies-node certain"];

fn fault() -> String {
    example("own-fault/faults/vault-denies-node.toml")
}

fn journal() -> String {
    example("own-fault/journal.log")
}

fn with_fault(args: &str, fault: &str) -> Run {
    run(args, &[(FILE, fault), ("journal.log", &journal())])
}

#[test]
fn faults_at_the_end_of_the_configuration_file_are_sent_to_its_top() {
    let config = "[check]\nfail-on = \"error\"\nfaults = [\"faults\"]\n";
    let run = run("explain", &[("poolkeeper.toml", config)]);
    assert!(run.status == 2 && run.stderr.contains(":3: `faults` must be at the top"), "{run:?}");
}

#[test]
fn the_manuals_blocks_make_one_fault_that_passes() {
    let mut parts = blocks("docs/guides/own-faults.md".as_ref(), "toml");
    assert_eq!(parts[0], fault());
    parts.retain(|part| !part.starts_with("faults ="));
    let run = with_fault("test-faults faults", &parts.join("\n"));
    assert!(run.status == 0 && run.stdout.contains("3 examples"), "{run:?}");
}

#[test]
fn a_fault_is_named_only_once_it_is_added() {
    assert_eq!(with_fault(DIAGNOSE, &fault()).causes(), NONE);
    let run = with_fault(&format!("{DIAGNOSE} --faults faults"), &fault());
    assert_eq!((run.status, run.causes()), (1, FOUND.map(String::from).to_vec()));
    assert!(run.rows("causes", &["message"])[0].contains("gpu-workers"), "{run:?}");
}

#[test]
fn a_fault_file_is_read_however_it_was_saved() {
    for saved in as_saved(&fault()) {
        let files = [(FILE, saved), ("journal.log", journal().into_bytes())];
        assert_eq!(run(&format!("{DIAGNOSE} --faults faults"), &files).causes(), FOUND);
    }
}

#[test]
fn poolkeeper_toml_adds_faults_but_not_from_inside_the_input() {
    let (fault, journal, config) = (fault(), journal(), "faults = ['faults']");
    let own = [(FILE, &*fault), ("journal.log", &journal), ("poolkeeper.toml", config)];
    assert_eq!(run(DIAGNOSE, &own).causes(), FOUND);
    assert_eq!(run(&format!("{DIAGNOSE} --faults faults"), &own).causes(), FOUND);
    assert_eq!(run(&format!("{DIAGNOSE} --no-config"), &own).causes(), NONE);
    assert_eq!(run("test-faults", &own).status, 0);
    assert!(run("explain site", &own).stdout.starts_with("site/vault-denies-node"));

    let sent = [
        ("bundle/faults/vault.toml", &*fault),
        ("bundle/journal.log", &journal),
        ("bundle/poolkeeper.toml", config),
    ];
    assert_eq!(run("diagnose bundle --format json", &sent).causes(), NONE);
}

#[test]
fn a_mistake_is_reported_at_its_line() {
    for (right, wrong, line, words) in [
        ("version = 1", "version = 2", 1, "of version 1, not 2"),
        ("version = 1", "", 1, "must begin with `version = 1`"),
        ("site/vault-denies-node", "Vault", 2, "AREA/NAME"),
        ("summary =", "sumary =", 3, "unknown field `sumary`"),
        ("set-up-fails", "setup-fails", 4, "did you mean `set-up-fails`"),
        ("\"journalctl -u node-certs\"", "journalctl", 6, "quoted"),
        ("\"certain\"", "\"sure\"", 10, "unknown variant `sure`"),
        ("confidence = \"certain\"", "", 8, "needs both `confidence` and `message`"),
        ("\"vault login failed\"", "\"vault\"", 14, "at least 11 characters"),
        ("(\\S+)", "(\\S+", 15, "unclosed group"),
    ] {
        for command in ["test-faults faults", "diagnose journal.log --faults faults"] {
            let run = with_fault(command, &fault().replace(right, wrong));
            let is_clear =
                run.stderr.contains(&format!("{FILE}:{line}: ")) && run.stderr.contains(words);
            assert!(run.status == 2 && is_clear, "{wrong}: {run:?}");
        }
    }
}

#[test]
fn a_failing_or_missing_example_is_reported_at_its_line() {
    for (right, wrong, line, words) in [
        ("workers: permission denied", "workers: denied", 16, "does not match"),
        ("connection reset", "permission denied", 17, "should ignore"),
        ("matches =", "# matches =", 13, "has no example"),
    ] {
        let run = with_fault("test-faults faults", &fault().replace(right, wrong));
        let is_clear =
            run.stdout.contains(&format!("{FILE}:{line}: ")) && run.stdout.contains(words);
        assert!(run.status == 1 && is_clear, "{wrong}: {run:?}");
    }
}

#[test]
fn no_faults_and_a_repeated_id_are_errors() {
    let run = |args| run(args, &[("a/1.toml", fault()), ("a/2.toml", fault()), ("b/c", fault())]);
    for (args, words) in [
        ("test-faults", "name a directory"),
        ("test-faults b", "contains no fault files"),
        ("test-faults a", "a/2.toml:2: a/1.toml already uses this id"),
    ] {
        let run = run(args);
        assert!(run.status == 2 && run.stderr.contains(words), "{args}: {run:?}");
    }
}

/// A message's meaning is cached for messages that differ only in their ids.
#[test]
fn a_pattern_tells_numbers_apart() {
    let fault = fault().replace(": permission denied'", " code 40317702'");
    let line =
        |code| format!("Mar 05 10:00:02 n1 certs[8]: vault login failed role=a code {code}\n");
    for (codes, count) in [([50317702, 40317702, 50317702], "1"), ([40317702, 1, 40317702], "2")] {
        let files = [(FILE, fault.clone()), ("journal.log", codes.map(line).concat())];
        let run = run(&format!("{DIAGNOSE} --faults faults"), &files);
        assert_eq!(run.rows("causes", &["evidence/0/count"]), [count], "{run:?}");
    }
}

#[test]
fn a_faults_texts_stay_text_in_reports() {
    let marked = fault()
        .replace("Add the pool's", "<script>a</script> [b](c)")
        .replace("Vault does not", "<script>d</script>");
    for format in ["html", "markdown"] {
        let run =
            with_fault(&format!("diagnose journal.log --faults faults --format {format}"), &marked);
        // Markdown shows markup as code.
        let text = run.stdout.replace("`<script", "");
        assert!(run.status == 1 && !text.contains("<script"), "{run:?}");
    }
    let coloured = fault().replace("Add the", "\\u001b[31m");
    assert!(with_fault("test-faults faults", &coloured).stderr.contains("control character"));
}
