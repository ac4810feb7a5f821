//! Input past each limit gets a message that says so, within a cap on memory and on CPU time.
//!
//! The inputs are large, so `cargo test` leaves these out, and `.ci/run` asks for them.

#![cfg(target_os = "linux")]

use std::process::Command;

use crate::bundles::{gzip, tar};
use crate::diagnose::kubelet;
use crate::harness::{Run, folder_with};
use crate::openshift_objects::{dump, machine_config, rollout, soft, soft_with_grace};

const KUBELET: &str = "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n";
/// KiB of address space, and seconds of CPU for a debug build. Both only catch a runaway.
const CAPS: &str = "ulimit -v 3000000 -t 600";

#[track_caller]
fn assert_says(command: &str, files: &[(&str, impl AsRef<[u8]>)], words: &str) {
    let (folder, mut shell) = (folder_with(files), Command::new("bash"));
    shell.args([
        "-c",
        &format!("{CAPS}; exec \"$0\" {command} ."),
        env!("CARGO_BIN_EXE_poolkeeper"),
    ]);
    shell.current_dir(folder.path());
    let run = Run::of(shell, "");
    let said = Vec::from_iter(run.stdout.split_whitespace().chain(run.stderr.split_whitespace()))
        .join(" ");
    let end = &said[said.floor_char_boundary(said.len().saturating_sub(600))..];
    assert!(run.status <= 2 && said.contains(words), "{words}: {end}");
    assert!(!said.contains("error["), "a limit of ours is no error of the user's: {end}");
}

fn each(count: usize, text: impl Fn(usize) -> String) -> String {
    (0..count).map(text).collect()
}

#[test]
#[ignore = "large"]
fn yaml_and_json() {
    let aliases = each(5, |n| format!("a{}: &a{0} [{}]\n", n + 1, format!("*a{n},").repeat(10)));
    for (text, words) in [
        (format!("#{}", "x".repeat(65 << 20)), "64 MiB"),
        (format!("x: {}{}", "[".repeat(200), "]".repeat(200)), "128 levels deep"),
        (format!("a0: &a0 x\n{aliases}"), "aliases expand"),
        (format!("x:\n{}", "- \"a\"# c\n".repeat(3)) + &"#".repeat(20 << 20), "too many comments"),
    ] {
        assert_says("check", &[("k.yaml", KUBELET.to_owned() + &text)], words);
    }
    let dense =
        format!(r#"{{"kind": "KubeletConfiguration", "x": [{}0]}}"#, "0,".repeat(5_000_000));
    assert_says("check", &[("k.json", dense)], "4000000 keys and values");

    let packed = poolkeeper_source::data_url::encode(&"#".repeat(2 << 20));
    let file =
        serde_json::json!({"path": "/etc/kubernetes/kubelet.conf", "contents": {"source": packed}});
    assert_says("check", &dump(&[machine_config("m", &[file])]), "1 MiB");
}

/// A cluster whose name is this expression.
fn cluster(name: &str) -> String {
    format!("resource \"google_container_cluster\" \"c\" {{\n name = {name}\n}}\n")
}

#[test]
#[ignore = "large"]
fn terraform() {
    let chain = |count, link: &str| {
        let links = each(count, |n| {
            format!("l{} = {}\n", n + 1, link.replace('_', &format!("local.l{n}")))
        });
        format!("locals {{\nl0 = \"x\"\n{links}}}\n{}", cluster(&format!("local.l{count}")))
    };
    let members =
        |n| format!("resource \"google_project_iam_member\" \"p{n}\" {{\n count = 1000\n}}\n");
    let pools = |n| {
        format!(
            "resource \"google_container_node_pool\" \"p{n}\" {{\n count = 1000\n cluster = google_container_cluster.c.id\n}}\n"
        )
    };
    let splits = each(60, |_| "length(split(\"\", format(\"%1000000s\", \"x\"))),".into());
    let loops =
        "[for a in range(1000) : length([for b in range(1000) : length([for c in range(9) : c])])]";
    for (text, words) in [
        (cluster("\"c\"\n count = 1000000000"), "1000 repeats"),
        (cluster("\"c\"") + &each(200, members), "100000 instances"),
        (cluster("\"c\"") + &each(20, pools), "exceed the limit of 2000"),
        (cluster(loops), "5000000 steps"),
        (cluster(&format!("[{splits}]")), "5000000 steps"),
        (cluster(&format!("{}1{}", "(".repeat(100_000), ")".repeat(100_000))), "limit of 100"),
        (cluster(&format!("[{}]", "0,".repeat(3_000_000))), "2000000 expressions"),
        (chain(10_000, "_"), "256 nested"),
        (chain(60, "\"${_}${_}\""), "4000000 elements"),
        (chain(30, "[[[[[_]]]]]"), "128 levels"),
        (cluster("1e999999999"), "64 bits"),
    ] {
        assert_says("check", &[("main.tf", text)], words);
    }
    let large = [("main.tf", cluster("file(\"big\")")), ("big", "x".repeat(2 << 20))];
    assert_says("check", &large, "1 MiB");

    let owned = |files: Vec<(String, String)>, words| {
        assert_says(
            "check",
            &Vec::from_iter(files.iter().map(|(name, text)| (&**name, text))),
            words,
        );
    };
    let many = (0..20_001).map(|n| (format!("d/{n}.txt"), String::new()));
    owned(
        many.chain([("main.tf".into(), cluster("length(fileset(\"d\", \"*\"))"))]).collect(),
        "20000 files",
    );
    let calls = |count| {
        cluster("\"c\"") + &each(count, |n| format!("module \"m{n}\" {{ source = \"./a\" }}\n"))
    };
    owned(
        (0..20).map(|n| ("a/".repeat(n) + "main.tf", calls(usize::from(n < 19)))).collect(),
        "16 nested modules",
    );
    let wide = [calls(200), calls(200).replace(&cluster("\"c\""), ""), "locals {}".into()];
    owned(
        (0..).zip(wide).map(|(n, text)| ("a/".repeat(n) + "main.tf", text)).collect(),
        "10000 module calls",
    );
}

#[test]
#[ignore = "large"]
fn logs_and_archives() {
    let word =
        |n: usize| String::from_iter(n.to_string().bytes().map(|digit| char::from(digit + 49)));
    let error = |node: usize, n: usize| {
        kubelet(&format!("n{node}"), "10:00:00", &format!("E {} failed", word(n)))
    };
    let pod = |n| format!("1m  Normal  Scheduled  pod/p{n}  Successfully assigned a/p{n} to n1\n");
    let [(_, objects)] = dump(&rollout("4.10.6", soft_with_grace(), soft(), false));
    for (text, words) in [
        (error(0, 0) + &"x".repeat(20 << 20), "64 KiB"),
        (each(20_100, |n| error(n, 0)), "20000"),
        (each(100_100, pod), "100000"),
        (each(1_100, |n| error(0, n)), "1000"),
        (each(55_000, |n| error(n / 900, n)), "50000"),
        (objects + &format!("#{}\n", "x".repeat(1022)).repeat(65 << 10), "64 MiB for one file"),
    ] {
        assert_says("diagnose", &[("log", text)], words);
    }
    let log = error(0, 0).into_bytes();
    let layers = (0..9).fold(log.clone(), |inner, _| gzip(&inner));
    assert_says("diagnose", &[("a", layers), ("log", log.clone())], "8 levels");
    let zip = [b"PK\x03\x04".as_slice(), &vec![0; 65 << 20]].concat();
    assert_says(
        "diagnose",
        &[("a", tar(&[("log", log), ("zip", zip)]))],
        "64 MiB of a piped or nested zip",
    );
}
