//! What `check` read, skipped and found, in a few lines.

use std::collections::BTreeSet;

use poolkeeper_check::{Report, ReportedFinding, RootModule};
use poolkeeper_model::{Inventory, Severity};
use poolkeeper_source::abbreviated_list;
use poolkeeper_source::printable::safe;

use super::text::count;
use super::{path, severity_name};

/// How many environments a finding names in text. JSON and SARIF's properties have them all.
const MAX_ENVIRONMENTS: usize = 20;

/// Whether the results come from more than one root module, or from one and other files.
pub fn has_several_roots(report: &Report) -> bool {
    report.reading.inventories().filter(|inventory| !inventory.is_empty()).count() > 1
}

/// The title above the findings of a root module, or of those that are in none.
pub fn heading(root: Option<&RootModule>) -> String {
    match root {
        Some(root) if root.environment.as_ref().is_some_and(|own| own.is_unit()) => {
            format!("Terragrunt unit {}", path(&root.folder))
        }
        Some(root) => format!("Root module {}", path(&root.folder)),
        None => "Outside Terraform".to_owned(),
    }
}

/// "environments dev.tfvars, prod.tfvars", if the finding is in any.
pub fn environments(report: &Report, found: &ReportedFinding) -> Option<String> {
    let names = report.environments_of(found);
    let noun = if names.len() == 1 { "environment" } else { "environments" };
    (!names.is_empty())
        .then(|| safe(&format!("{noun} {}", abbreviated_list(names, MAX_ENVIRONMENTS))))
}

/// The findings of each root module. One that environments share counts in each.
pub fn findings_by_root(report: &Report) -> Vec<Vec<&ReportedFinding>> {
    let mut all = vec![Vec::new(); report.reading.roots.len()];
    for found in &report.findings {
        let others = found.environments.iter().copied().skip(1);
        found.root.into_iter().chain(others).for_each(|root| all[root].push(found));
    }
    all
}

/// A line for each root module and environment that holds something to check.
pub fn by_root(report: &Report) -> String {
    let roots = report.reading.roots.iter().zip(findings_by_root(report));
    let rows =
        Vec::from_iter(roots.filter(|(root, _)| !root.inventory.is_empty()).map(|(root, own)| {
            let found = found(own.into_iter());
            let checked = checked(&[&root.inventory])
                .map(|checked| format!(" in {checked}"))
                .unwrap_or_default();
            let caveat =
                if root.blind_spots.is_empty() { "" } else { "; some of it could not be checked" };
            (
                root.distinct_environment().map_or(path(&root.folder), |name| {
                    format!("{} with {}", path(&root.folder), safe(name))
                }),
                format!("{}{checked}{caveat}", found.as_deref().unwrap_or("no known fault")),
            )
        }));
    let width = rows.iter().map(|(name, _)| name.chars().count()).max().unwrap_or(0);
    rows.iter().map(|(name, result)| format!("  {name:width$}  {result}\n")).collect()
}

/// Each file by name, with what became of it, and each finding that was ignored.
pub fn details(report: &Report) -> String {
    let reading = &report.reading;
    let read = reading.read.iter().map(|file| format!("read     {}\n", path(file)));
    let skipped = reading
        .skipped
        .iter()
        .map(|unread| format!("skipped  {}: {}\n", path(&unread.path), safe(&unread.reason)));
    let ignored = report.ignored.iter().map(|(found, reason)| {
        let span = found.finding.place.span;
        let (file, id) = (&reading.sources[span.file], found.fault.id);
        format!(
            "ignored  {id} at {}:{}: {}\n",
            path(&file.path),
            file.position(span.start).line,
            safe(reason)
        )
    });
    read.chain(skipped).chain(ignored).collect()
}

pub fn total(report: &Report) -> String {
    let reading = &report.reading;
    let mut line =
        match (found(report.findings.iter()), checked(&Vec::from_iter(reading.inventories()))) {
            (Some(found), Some(checked)) => format!("Found {found} in {checked}."),
            (Some(found), None) => format!("Found {found}."),
            (None, Some(checked)) if reading.failed.is_empty() => {
                format!("Found no known fault in {checked}.")
            }
            (None, _) => "Found no known fault in the part that could be read.".to_owned(),
        };
    if !report.ignored.is_empty() {
        line += &format!(" Ignored {}.", count(report.ignored.len(), "finding"));
    }
    line += &format!(" Read {}", count(reading.read.len(), "file"));
    let called: BTreeSet<_> = reading.roots.iter().flat_map(|root| &root.modules).collect();
    let roots = BTreeSet::from_iter(reading.roots.iter().map(|root| &root.folder)).len();
    let environments = reading
        .roots
        .iter()
        .filter(|root| root.distinct_environment().is_some() && !root.inventory.is_empty())
        .count();
    if roots + called.len() + environments > 1 {
        let modules = listed([
            (roots, "root module"),
            (environments, "environment"),
            (called.len(), "called module"),
        ]);
        line += &format!(", with {}", modules.unwrap_or_default());
    }
    line += ".";
    if !reading.skipped.is_empty() {
        line += &format!(" Skipped {}.", count(reading.skipped.len(), "other file"));
    }
    line + "\n"
}

fn found<'a>(findings: impl Iterator<Item = &'a ReportedFinding> + Clone) -> Option<String> {
    let of_severity = |severity| {
        (
            findings.clone().filter(|found| found.finding.severity == severity).count(),
            severity_name(severity),
        )
    };
    listed([Severity::Error, Severity::Warning, Severity::Note].map(of_severity))
}

fn checked(inventories: &[&Inventory]) -> Option<String> {
    let sum = |of: fn(&Inventory) -> usize| inventories.iter().copied().map(of).sum();
    listed([
        (sum(|inventory| inventory.clusters.len()), "cluster"),
        (sum(|inventory| inventory.pools().count() + inventory.machine_pools.len()), "pool"),
        (sum(|inventory| inventory.workloads.len()), "workload"),
        (sum(|inventory| inventory.kubelets.len()), "kubelet configuration"),
    ])
}

/// "1 cluster and 2 pools", without the things of which there are none.
fn listed<const N: usize>(things: [(usize, &str); N]) -> Option<String> {
    let parts: Vec<_> =
        things.iter().filter(|(n, _)| *n > 0).map(|&(n, noun)| count(n, noun)).collect();
    match parts.split_last()? {
        (only, []) => Some(only.clone()),
        (last, others) => Some(format!("{} and {last}", others.join(", "))),
    }
}
