//! Every node's findings as one status, whose size does not grow with the pool.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use poolkeeper_cluster::status::{clipped, some_of};
use poolkeeper_cluster::{NodeGroup, RuleFinding, RuleOutcome, RuleResult, ScanResult, ScanStatus};
use poolkeeper_kubelet::hardening::controls;

const NAMED_NODES: usize = 10;
const REASONS: usize = 5;

/// A node's name, with its findings or the reason why it has none.
pub type Answer<'a> = (&'a str, Result<&'a [RuleFinding], &'a str>);

pub fn tally(status: &mut ScanStatus, answers: &[Answer]) {
    let failures = answers.iter().filter_map(|&(node, findings)| Some((node, findings.err()?)));
    status.unscanned = grouped(failures.map(|(node, why)| (why, node, RuleOutcome::Unknown, why)));
    status.unscanned.truncate(REASONS);
    status.nodes = answers.len() as u32;
    status.scanned_nodes = answers.iter().filter(|(_, findings)| findings.is_ok()).count() as u32;
    let missing = status.nodes - status.scanned_nodes;
    status.rules =
        controls().filter_map(|control| rule(control.id, answers, missing > 0)).collect();

    let fails =
        |rule: &&RuleResult| rule.groups.iter().any(|group| group.outcome == RuleOutcome::Fail);
    let failing = Vec::from_iter(status.rules.iter().filter(fails));
    let manual = status.rules.iter().filter(|rule| rule.outcome == RuleOutcome::Manual).count();
    let found = match failing.len() {
        0 => format!("no rule fails; rules that need a manual check: {manual}"),
        _ => format!("these rules fail: {}", some_of(failing.iter().map(|rule| &rule.id))),
    };
    let (result, message) = if answers.is_empty() {
        (ScanResult::Error, "the Pools have no nodes".to_owned())
    } else if missing > 0 {
        let unscanned = format!("{missing} of {} nodes could not be scanned", status.nodes);
        (ScanResult::Error, if failing.is_empty() { unscanned } else { unscanned + "; " + &found })
    } else if failing.iter().any(|rule| rule.outcome == RuleOutcome::Inconsistent) {
        (ScanResult::Inconsistent, found)
    } else if failing.is_empty() {
        (ScanResult::Compliant, found)
    } else {
        (ScanResult::NonCompliant, found)
    };
    (status.result, status.message) = (Some(result), message);
}

fn rule(id: &str, answers: &[Answer], lacks_nodes: bool) -> Option<RuleResult> {
    let mut groups = grouped(answers.iter().filter_map(|&(node, findings)| {
        let finding = findings.ok()?.iter().find(|finding| finding.id == id)?;
        Some((finding.outcome, node, finding.outcome, finding.detail.as_str()))
    }));
    let outcome = match &mut groups[..] {
        [] => return None,
        [all] => {
            all.nodes.clear();
            let is_open = lacks_nodes && all.outcome == RuleOutcome::Pass;
            if is_open { RuleOutcome::Unknown } else { all.outcome }
        }
        _ => RuleOutcome::Inconsistent,
    };
    Some(RuleResult { id: id.to_owned(), outcome, groups })
}

/// Groups the nodes by key. Each item is a key, a node, its outcome and its detail.
fn grouped<'a, K: Ord>(
    nodes: impl Iterator<Item = (K, &'a str, RuleOutcome, &'a str)>,
) -> Vec<NodeGroup> {
    let mut groups = BTreeMap::new();
    for (key, node, outcome, detail) in nodes {
        let new = || NodeGroup { outcome, count: 0, nodes: Vec::new(), detail: clipped(detail) };
        let group = groups.entry(key).or_insert_with(new);
        group.count += 1;
        if group.nodes.len() < NAMED_NODES {
            group.nodes.push(node.to_owned());
        }
    }
    let mut groups = Vec::from_iter(groups.into_values());
    groups.sort_by_key(|group| Reverse(group.count));
    groups
}

#[cfg(test)]
mod tests {
    use super::*;

    fn all(outcome: RuleOutcome) -> Vec<RuleFinding> {
        let finding = |id: &str| RuleFinding { id: id.into(), outcome, detail: "d".repeat(80) };
        controls().map(|control| finding(control.id)).collect()
    }

    fn tallied(answers: &[Answer]) -> ScanStatus {
        let mut status = ScanStatus::default();
        tally(&mut status, answers);
        status
    }

    #[test]
    fn a_node_that_was_not_scanned_is_never_a_pass() {
        let good = all(RuleOutcome::Pass);
        assert_eq!(tallied(&[("a", Ok(&good))]).result, Some(ScanResult::Compliant));
        assert_eq!(tallied(&[]).result, Some(ScanResult::Error));
        let status = tallied(&[("a", Ok(&good)), ("b", Err("down"))]);
        assert_eq!(status.result, Some(ScanResult::Error));
        assert_eq!(status.unscanned[0].nodes, ["b"]);
        assert!(status.rules.iter().all(|rule| rule.outcome == RuleOutcome::Unknown));
    }

    #[test]
    fn the_odd_node_is_named_and_five_thousand_stay_small() {
        let (good, bad) = (all(RuleOutcome::Pass), all(RuleOutcome::Fail));
        let names = Vec::from_iter((0..5000).map(|number| format!("{number:063}")));
        let split = |odd: fn(usize) -> bool| {
            let findings = |at| Ok(if odd(at) { &bad[..] } else { &good[..] });
            tallied(&Vec::from_iter(
                names.iter().enumerate().map(|(at, name)| (&**name, findings(at))),
            ))
        };
        let status = split(|at| at == 4321);
        assert_eq!(status.result, Some(ScanResult::Inconsistent));
        assert_eq!(status.rules[0].groups[1].nodes, [names[4321].clone()]);
        assert!(serde_json::to_string(&split(|at| at % 2 == 0)).unwrap().len() < 64 << 10);
    }
}
