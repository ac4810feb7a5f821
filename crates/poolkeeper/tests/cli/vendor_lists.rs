//! Every entry of docs/reference/vendor-lists.md ends as that page says.

use std::fs;

use poolkeeper_diagnose::{Cause, Investigation, Options};
use poolkeeper_faults::Specificity;

use crate::harness::repository;

fn first_cause(line: &str) -> Option<Cause> {
    let mut investigation = Investigation::new(Options { names_steps: true, ..Options::default() });
    investigation.read("paste".as_ref(), format!("{line}\n").as_bytes());
    investigation.into_report().diagnosis.causes.into_iter().next()
}

/// The outcome as the page's second column begins.
fn outcome(line: &str) -> String {
    match first_cause(line).map(|cause| cause.fault) {
        Some(fault) if fault.specificity == Specificity::Step => format!("Step: `{}`", fault.id),
        Some(fault) => format!("`{}`", fault.id),
        None => "No fault.".to_owned(),
    }
}

#[test]
fn every_entry_ends_as_its_row_says() {
    let page = fs::read_to_string(repository().join("docs/reference/vendor-lists.md")).unwrap();
    let (mut template, mut tried, mut misses) = ("", 0, String::new());
    for row in page.lines() {
        if let Some(comment) = row.strip_prefix("<!-- line: ") {
            template = comment.trim_end_matches(" -->");
        }
        let Some((entries, expected)) = row.strip_prefix("| `").and_then(|r| r.split_once("` | "))
        else {
            continue;
        };
        for entry in entries.split("`, `") {
            // The page lists an event as `Reason: message`.
            let line = match entry.split_once(':') {
                Some((reason, message)) if template == "event" => {
                    format!(
                        "  Warning  {reason}  2m (x9 over 12m)  controller  {message} the details"
                    )
                }
                _ => template.replacen("{}", entry, 1),
            };
            let found = outcome(&line);
            tried += 1;
            if !expected.starts_with(&found) {
                misses += &format!("{found}, not {expected}\n  {line}\n");
            }
        }
    }
    assert!(tried > 500 && misses.is_empty(), "{tried} tried\n{misses}");
}

/// The codes of one table in the catalog's glossaries, each with its meaning.
fn glossary(name: &str) -> Vec<(String, String)> {
    let text = fs::read_to_string(repository().join("crates/faults/common/glossaries.toml"));
    let text = text.expect("the glossaries");
    let lines = text.lines().skip_while(|line| *line != format!("[glossary.{name}]")).skip(1);
    let entries = lines.map_while(|line| line.split_once(" = "));
    entries.map(|(code, words)| (code.to_owned(), words.trim_matches('"').to_owned())).collect()
}

#[test]
fn every_aks_exit_code_names_its_step() {
    let codes = glossary("aks-exit-codes");
    assert!(codes.len() >= 125, "{}", codes.len());
    for (code, step) in codes {
        let line = "Enable failed: failed to execute command: command terminated with exit status=";
        let cause = first_cause(&format!("{line}{code}")).expect(&code);
        assert!(cause.message.contains(&step), "{code}: {}", cause.message);
    }
}

#[test]
fn every_exit_status_of_systemds_own_names_its_step() {
    let statuses = glossary("systemd-statuses");
    assert!(statuses.len() > 40, "{}", statuses.len());
    for (status, step) in statuses {
        let exited = "kubelet.service: Main process exited, code=exited";
        let line = format!("Mar 05 10:00:01 n1 systemd[1]: {exited}, status={status}/NAME");
        let cause = first_cause(&line).expect(&status);
        assert_eq!(cause.fault.id, "kubelet/unit-cannot-start");
        assert!(cause.message.contains(&step), "{status}: {}", cause.message);
    }
}
