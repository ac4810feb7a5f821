//! Judges a configuration for the kubelet that will read it, however little we know of that.

use std::collections::HashSet;

use poolkeeper_source::{SourceFile, Span};

use crate::settings::Settings;
use crate::table::{TABLES, Table};
use crate::{Document, Form, Impact, Problem, Topic, Version, decode, document, rules};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Distribution {
    #[default]
    Upstream,
    OpenShift,
}

/// The kubelet that will read a configuration.
#[derive(Debug, Clone, Copy, Default)]
pub struct Target {
    pub version: Option<Version>,
    pub distribution: Distribution,
}

impl Target {
    /// What cannot be checked for this target.
    pub fn blind_spot(&self) -> Option<String> {
        let version = self.version?;
        match Table::of(version) {
            None => Some(format!(
                "there is no table for kubelet {version}, so only what holds for every known \
                 version was checked"
            )),
            Some(table) if table.gates.is_empty() => Some(format!(
                "there is no list of feature gates for kubelet {version}, so they were not checked"
            )),
            Some(_) => None,
        }
    }
}

/// Judges a file that the kubelet is given as its `--config`.
pub fn assess_file(file: &SourceFile, target: Target) -> Vec<Problem> {
    match document::parse(file) {
        Ok(root) => assess(&Document { root: &root, form: Form::of(file) }, target),
        Err(problem) => vec![*problem],
    }
}

pub fn assess(document: &Document, target: Target) -> Vec<Problem> {
    let distribution = match document.form {
        Form::OpenShiftOverlay => Distribution::OpenShift,
        _ => target.distribution,
    };
    let mut problems = document.header_problems();
    problems.extend(match target.version.and_then(Table::of) {
        Some(table) => problems_in(table, document, distribution),
        None => across_versions(document, distribution, target.version.is_some()),
    });
    let version = target.version;
    problems.retain(|problem| {
        problem.topic != Topic::KernelDefaults || !rules::presets_sysctls(distribution, version)
    });
    problems.sort_by_key(|problem| problem.span);
    problems
}

fn problems_in(table: &Table, document: &Document, distribution: Distribution) -> Vec<Problem> {
    let (root, mut problems) = decode::decode(document, table);
    problems.extend(rules::apply(&Settings {
        root: &root,
        table,
        form: document.form,
        distribution,
    }));
    problems
}

/// With no table to go by, only what every known release refuses is a refusal.
fn across_versions(
    document: &Document,
    distribution: Distribution,
    is_version_given: bool,
) -> Vec<Problem> {
    let verdicts: Vec<_> =
        TABLES.iter().map(|it| problems_in(it, document, distribution)).collect();
    let keys: Vec<HashSet<(Span, Impact)>> = verdicts
        .iter()
        .map(|problems| problems.iter().map(|problem| (problem.span, problem.impact)).collect())
        .collect();
    let fully_known = TABLES.iter().filter(|table| !table.gates.is_empty()).count();

    let weigh = |mut problem: Problem| {
        let key = (problem.span, problem.impact);
        let agreeing = keys.iter().rev().take_while(|keys| keys.contains(&key)).count();
        if agreeing == TABLES.len() || problem.topic == Topic::IgnoredKey && !is_version_given {
            return Some(problem);
        }
        let (oldest, newest) =
            (TABLES.get(TABLES.len() - agreeing)?.version, TABLES.last()?.version);
        let versions =
            if agreeing == 1 { newest.to_string() } else { format!("{oldest} to {newest}") };
        let ceiling = if agreeing >= fully_known { Impact::Risk } else { Impact::Remark };
        problem.impact = problem.impact.min(ceiling);
        problem.caveat = Some(format!("That holds for kubelet {versions}."));
        (!is_version_given).then_some(problem)
    };
    verdicts.into_iter().next_back().into_iter().flatten().filter_map(weigh).collect()
}
