//! Judges a configuration for the kubelet that will read it, even if its version is not known.

use std::collections::HashSet;

use poolkeeper_source::Span;

use crate::table::Table;
use crate::{
    Distribution, Effective, Impact, Layers, Main, Problem, Target, Topic, Version,
    kernel_defaults, rules,
};

/// With no version given, a refusal by all releases from this one on is worth a warning.
const OLDEST_CURRENT: Version = Version { minor: 29 };

/// The values that the kubelet would run with. A release with no table uses the nearest table.
pub fn resolve(layers: &Layers, target: Target) -> Effective {
    layers.merge(Table::nearest(target.version), distribution_of(layers, target), &mut Vec::new())
}

/// Every problem that would stop the kubelet or surprise its owner, in order of position.
pub fn assess(layers: &Layers, target: Target) -> Vec<Problem> {
    let target = Target { distribution: distribution_of(layers, target), ..target };
    let own = target.version.and_then(Table::of);
    let mut problems = match (own, target.version) {
        (Some(table), _) => problems_in(table, layers, target),
        (None, Some(version)) => without_a_table(version, layers, target),
        (None, None) => across_versions(layers, target),
    };
    if own.is_some() || target.version.is_none() {
        problems.iter_mut().for_each(|problem| problem.may_be_accepted = false);
    }
    problems.sort_by(|a, b| (a.span, &a.message).cmp(&(b.span, &b.message)));
    problems.dedup();
    problems
}

fn distribution_of(layers: &Layers, target: Target) -> Distribution {
    if matches!(layers.main, Main::OpenShift(_)) {
        Distribution::OpenShift
    } else {
        target.distribution
    }
}

fn problems_in(table: &'static Table, layers: &Layers, target: Target) -> Vec<Problem> {
    let mut problems = Vec::new();
    let mut effective = layers.merge(table, target.distribution, &mut problems);
    effective.release = target.version.unwrap_or(table.version);
    problems.extend(rules::apply(&effective));
    problems.extend(kernel_defaults::problem(&effective, layers, target));
    for problem in problems.iter_mut().filter(|_| !effective.is_main_seen) {
        problem.downgrade_if_incomplete(
            "The main configuration file is not in the input, and may have the missing settings.",
        );
    }
    problems
}

/// A release past the newest table is judged by that table, and one between two tables by both.
fn without_a_table(version: Version, layers: &Layers, target: Target) -> Vec<Problem> {
    let before = Table::all().rfind(|table| table.version < version);
    let after = Table::all().find(|table| table.version > version);
    let mut problems = match (before, after) {
        (Some(newest), None) => problems_in(newest, layers, target),
        (Some(before), Some(after)) if can_read(before, layers) => {
            let earlier =
                HashSet::<Key>::from_iter(problems_in(before, layers, target).iter().map(key));
            let later = problems_in(after, layers, target).into_iter();
            later.filter(|problem| earlier.contains(&key(problem))).collect()
        }
        _ => across_versions(layers, target),
    };
    let caveat =
        format!("poolkeeper has no data for kubelet {version}, which may accept this setting.");
    for problem in problems.iter_mut().filter(|problem| problem.may_be_accepted) {
        problem.downgrade(Impact::Risk, &caveat);
    }
    problems
}

/// The identity of a problem across two releases, whose messages may differ.
type Key = (Option<Span>, Impact, Option<String>);

fn key(problem: &Problem) -> Key {
    (problem.span, problem.impact, problem.gate.clone())
}

fn can_read(table: &Table, layers: &Layers) -> bool {
    layers.drop_ins.is_empty() || table.flags.contains_key("config-dir")
}

/// With no table to go by, only what every known release refuses is a refusal.
fn across_versions(layers: &Layers, target: Target) -> Vec<Problem> {
    let tables: Vec<_> = Table::all().rev().filter(|table| can_read(table, layers)).collect();
    let verdicts: Vec<_> = tables.iter().map(|table| problems_in(table, layers, target)).collect();
    let keys: Vec<HashSet<Key>> =
        verdicts.iter().map(|problems| problems.iter().map(key).collect()).collect();

    let weigh = |mut problem: Problem| {
        let agreeing = keys.iter().take_while(|keys| keys.contains(&key(&problem))).count();
        if agreeing == tables.len() && !problem.is_version_bound {
            return Some(problem);
        }
        if target.version.is_some() {
            return None;
        }
        if problem.topic != Topic::Ignored {
            let (oldest, newest) = (tables[agreeing - 1].version, tables[0].version);
            let versions =
                if agreeing == 1 { newest.to_string() } else { format!("{oldest} to {newest}") };
            let max_impact = if oldest <= OLDEST_CURRENT { Impact::Risk } else { Impact::Remark };
            let caveat = format!(
                "This applies to kubelet {versions}. Pass --kubelet-version for a definite answer."
            );
            problem.downgrade(max_impact, &caveat);
        }
        Some(problem)
    };
    verdicts.into_iter().next().into_iter().flatten().filter_map(weigh).collect()
}
