use std::collections::HashSet;
use std::path::Path;

use poolkeeper_faults::{Fault, FaultFile, all, areas, search, suggest};
use regex::Regex;

fn files() -> Vec<FaultFile> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("catalog");
    FaultFile::read_all(&folder).into_iter().map(Result::unwrap).collect()
}

#[test]
fn each_file_is_named_for_its_fault_and_lies_in_a_known_area() {
    assert!(all().is_sorted_by(|a, b| a.id < b.id));
    assert_eq!(files().len(), all().len());
    for file in files() {
        assert!(file.path().ends_with(format!("{}.toml", file.id())), "{:?}", file.path());
    }
    let used = HashSet::<&str>::from_iter(all().iter().map(|fault| fault.area()));
    assert_eq!(used, areas().iter().map(|area| area.name.as_str()).collect());
}

#[test]
fn every_fault_is_described_and_can_be_found() {
    for fault in all() {
        let cures = fault.advice.iter().filter_map(|advice| advice.cure);
        for sentence in [fault.summary, fault.description, fault.cure].into_iter().chain(cures) {
            assert!(sentence.ends_with('.'), "{fault:?}: {sentence}");
        }
        assert!(!fault.rules.is_empty() || fault.is_recognised(), "{fault:?}");
    }
}

#[test]
fn a_fault_says_when_check_reports_it_exactly_if_it_has_a_rule() {
    let misfits = all().iter().filter(|fault| fault.rules.is_empty() != fault.checked.is_empty());
    assert_eq!(Vec::from_iter(misfits.map(|fault| fault.id)), [""; 0]);
}

#[test]
fn every_pattern_says_who_prints_it() {
    for file in files() {
        let text = std::fs::read_to_string(file.path()).unwrap();
        let count = |start: &str| text.lines().filter(|line| line.starts_with(start)).count();
        assert_eq!(count("[[signal.pattern]]"), count("source = "), "{}", file.id());
    }
}

/// Whoever sees the general advice may be on any platform, unless the evidence says which.
#[test]
fn general_advice_names_no_tool_of_another_platform() {
    let tools = [
        ("gcloud ", &["gke", "gcp"][..]),
        ("aws [a-z]", &["eks", "aws"]),
        ("az [a-z]", &["aks", "azure"]),
        ("oc [a-z]", &["openshift"]),
        ("kubeadm [a-z]", &["kubeadm"]),
    ];
    // Only GKE has this fault, and its judge looks for GKE's names.
    let is_gkes = |fault: &Fault| fault.id == "pull/scope-missing";
    let mut misfits = Vec::new();
    for fault in all().iter().filter(|fault| fault.is_recognised() && !is_gkes(fault)) {
        for (tool, environments) in tools {
            let uses_tool = Regex::new(&format!(r"(?:^|[`;|] ?){tool}")).unwrap();
            let is_only_there = !fault.signals.is_empty()
                && fault.signals.iter().all(|signal| {
                    signal.role != poolkeeper_model::evidence::Role::Telling
                        || signal.shows.iter().any(|environment| environments.contains(environment))
                });
            if !is_only_there
                && [fault.cure, fault.confirm].iter().any(|text| uses_tool.is_match(text))
            {
                misfits.push((fault.id, tool));
            }
        }
    }
    assert_eq!(misfits, []);
}

#[test]
fn a_search_finds_words_of_texts_and_of_patterns() {
    let found =
        |words: &str| Vec::from_iter(search(&[words.to_owned()]).iter().map(|fault| fault.id));
    assert_eq!(found("SWAP kubelet").first(), Some(&"kubelet/swap-enabled"));
    assert_eq!(found("AADSTS7000222"), ["identity/cluster-credentials-expired"]);
    assert_eq!(found("swap zzzz"), [""; 0]);
}

#[test]
fn an_unknown_id_suggests_the_nearest() {
    assert_eq!(suggest("pull/scope-mising"), ["pull/scope-missing"]);
    assert_eq!(suggest("network/scope-missing"), ["pull/scope-missing"]);
    assert_eq!(suggest("metadata-not-ready"), ["identity/metadata-not-ready"]);
    assert_eq!(suggest("shadowed").first(), Some(&"network/control-plane-range-shadowed"));
    assert_eq!(suggest("zzzz"), [""; 0]);
}
