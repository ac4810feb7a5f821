//! The manual's commands, transcripts and links.

#![cfg(target_os = "linux")]

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::json;
use tempfile::TempDir;

use crate::harness::{Run, example, folder_with, repository};
use crate::openshift_objects::{NEW, dump, rollout, soft, soft_with_grace};
use crate::pages::{blocks, pages};

const KUBELET: &str = "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n";

/// The files that the manual's commands name.
fn folder_for_examples() -> TempDir {
    let [(_, objects)] = dump(&rollout("4.10.6", soft_with_grace(), soft(), false));
    let objects = objects.replace(NEW, "rendered-worker-e42b");
    let pod = "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\nspec: {containers: [{name: a, image: a}]}\n";
    let cluster = json!({"address": "google_container_cluster.c", "mode": "managed",
        "type": "google_container_cluster", "name": "c", "values": {"name": "c"}});
    let plan = json!({"format_version": "1.2", "terraform_version": "1.9.0",
        "values": {"root_module": {"resources": [cluster]}}});
    let mut files = vec![
        ("infra/main.tf", example("pool-scopes/main.tf")),
        ("prod.tfvars", "# none".to_owned()),
        ("plan.json", plan.to_string()),
        ("k8s/pod.yaml", pod.to_owned()),
        ("new-config.yaml", example("half-applied-kubelet-config/kubeletconfig.yaml")),
        ("cluster.yaml", objects.clone()),
        ("must-gather/objects.yaml", objects),
        ("root/etc/sysctl.d/a.conf", "vm.overcommit_memory = 1".to_owned()),
    ];
    let journals = ["must-gather.tar.gz", "bundle.tar.gz", "serial.log"];
    files.extend(journals.map(|name| (name, example("control-plane-range/journal.log"))));
    let kubelets = [
        "config.yaml",
        "old.yaml",
        "new.yaml",
        "drop-ins/a.conf",
        "node-a/config.yaml",
        "node-b/config.yaml",
        "root/var/lib/kubelet/config.yaml",
        "root/etc/kubernetes/kubelet.conf.d/a.conf",
    ];
    files.extend(kubelets.map(|name| (name, KUBELET.to_owned())));
    let folder = folder_with(&files);
    let mut copy = Command::new("cp");
    assert!(
        copy.arg("-r")
            .arg(repository().join("examples"))
            .arg(folder.path())
            .status()
            .expect("cp")
            .success()
    );
    folder
}

#[test]
fn every_command_parses_and_those_that_read_files_run() {
    let mut calls = 0;
    for (page, block) in pages()
        .iter()
        .flat_map(|page| blocks(page, "sh").into_iter().map(move |block| (page, block)))
    {
        let folder = folder_for_examples();
        let block = block
            .replace(" /var/", " root/var/")
            .replace(" /etc/", " root/etc/")
            .replace("/opt/poolkeeper/", "");
        let script = format!("exec 3>failed; PATH=\n{}\n{block}", include_str!("stand_ins.sh"));
        let mut bash = Command::new("bash");
        bash.args(["-c", &script]).current_dir(folder.path());
        bash.env("POOLKEEPER", env!("CARGO_BIN_EXE_poolkeeper")).env("CALLS", "calls");
        let run = Run::of(bash, "");
        let noted = |name| fs::read_to_string(folder.path().join(name)).unwrap_or_default();
        let is_well =
            run.status == 0 && noted("failed").is_empty() && !run.stderr.contains("bash:");
        assert!(is_well, "{page:?}:\n{block}\n{}{}", noted("failed"), run.stderr);
        for call in noted("calls").lines() {
            let words = ["poolkeeper"].into_iter().chain(call.split_terminator('\x1f'));
            let error = poolkeeper::command_line().try_get_matches_from(words).err();
            assert!(
                error.as_ref().is_none_or(|error| error.exit_code() == 0),
                "{page:?}: {}",
                error.unwrap()
            );
            calls += 1;
        }
    }
    assert!(calls > 50, "{calls}");
}

#[test]
fn every_transcript_shows_real_output() {
    let transcripts = Vec::from_iter(pages().iter().flat_map(|page| blocks(page, "console")));
    assert!(transcripts.len() > 2);
    for transcript in transcripts {
        let (command, output) = transcript.split_once('\n').unwrap();
        let args = ["$ cargo run -q -- ", "$ poolkeeper "]
            .iter()
            .find_map(|prompt| command.strip_prefix(prompt));
        let printed = crate::harness::run_in(&repository(), args.unwrap()).stdout;
        assert!(printed.starts_with(output), "{command}\n{printed}");
    }
}

fn anchors(page: &Path) -> Vec<String> {
    let anchor = |title: &str| {
        let kept = title.chars().filter(|c| c.is_alphanumeric() || " -".contains(*c));
        String::from_iter(kept).trim().to_lowercase().replace(' ', "-")
    };
    fs::read_to_string(page)
        .expect("a page")
        .lines()
        .filter(|line| line.starts_with('#'))
        .map(anchor)
        .collect()
}

#[test]
fn every_link_leads_somewhere_and_the_readme_lists_every_page() {
    let readme = fs::read_to_string(repository().join("README.md")).unwrap();
    for page in pages() {
        let name = page.strip_prefix(crate::pages::repository()).unwrap().to_str().unwrap();
        // The pages of the areas are listed by their own generated index.
        let needs_no_entry = name == "README.md" || name.starts_with("docs/reference/faults/");
        assert!(needs_no_entry || readme.contains(&format!("({name})")), "{name} is not listed");
        for link in fs::read_to_string(&page).unwrap().split("](").skip(1) {
            let link = link.split(')').next().unwrap();
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let is_there =
                target.exists() && (anchor.is_empty() || anchors(&target).contains(&anchor.into()));
            assert!(is_there, "{page:?} links to {link}");
        }
    }
}
