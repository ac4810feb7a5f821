use poolkeeper_check::{AppliedFix, Report, ReportedFinding, Upgrade};
use poolkeeper_faults::BadRollout;
use poolkeeper_model::{Fix, Inventory, Label};
use poolkeeper_source::printable::safe;
use serde_json::{Value, json};

use super::{SCHEMA, document, path, safe_strings, steps, unread};
use crate::output::{severity_name, summary};

pub fn report(report: &Report, upgrade: Option<&Upgrade>, applied: &[AppliedFix]) -> String {
    let reading = &report.reading;
    let ignored = report.ignored.iter().map(|(found, reason)| {
        let mut item = finding(found, report);
        item["reason"] = safe(reason).into();
        item
    });
    let roots = reading.roots.iter().zip(summary::findings_by_root(report)).map(|(root, findings)| {
        json!({
            "path": path(&root.folder),
            "environment": root.environment.as_ref().map(|environment| safe(&environment.name)),
            "findings": findings.len(),
            "checked": checked(&[&root.inventory]),
            "modules": Value::from_iter(root.modules.iter().map(|module| path(if module == "" { ".".as_ref() } else { module }))),
            "blind_spots": safe_strings(&root.blind_spots),
        })
    });
    let mut whole = json!({
        "schema": SCHEMA,
        "findings": Value::from_iter(report.findings.iter().map(|found| finding(found, report))),
        "ways_back": Value::from_iter(poolkeeper_faults::bad_rollouts(&reading.inventory).iter().map(recovery_steps)),
        "fixed": Value::from_iter(applied.iter().map(|applied| json!({"id": applied.id, "path": path(&applied.path), "fix": fix(&applied.fix)}))),
        "ignored": Value::from_iter(ignored),
        "checked": checked(&Vec::from_iter(reading.inventories())),
        "roots": Value::from_iter(roots),
        "blind_spots": safe_strings(&reading.blind_spots),
        "files": Value::from_iter(reading.read.iter().map(|file| path(file))),
        "skipped": unread(&reading.skipped),
        "failed": unread(&reading.failed),
    });
    if let Some(upgrade) = upgrade {
        whole["upgrade"] = super::upgrade::of_check(upgrade, report);
    }
    document(whole)
}

fn checked(inventories: &[&Inventory]) -> Value {
    let sum = |of: fn(&Inventory) -> usize| inventories.iter().copied().map(of).sum::<usize>();
    json!({
        "clusters": sum(|inventory| inventory.clusters.len()),
        "pools": sum(|inventory| inventory.pools().count()),
        "workloads": sum(|inventory| inventory.workloads.len()),
        "kubelet_configurations": sum(|inventory| inventory.kubelets.len()),
        "machine_config_pools": sum(|inventory| inventory.machine_pools.len()),
    })
}

fn finding(found: &ReportedFinding, report: &Report) -> Value {
    let ReportedFinding { fault, finding, .. } = found;
    let location = |label: &Label| super::location(label.span, &report.reading.sources);
    let related =
        |label: &Label| json!({"message": safe(&label.text), "location": location(label)});
    json!({
        "id": fault.id,
        "severity": severity_name(finding.severity),
        "message": safe(&finding.message),
        "location": location(&finding.place),
        "label": safe(&finding.place.text),
        "related": Value::from_iter(finding.related.iter().map(related)),
        "why": safe(&finding.why),
        "cure": safe(fault.cure_for(finding)),
        "fix": finding.fix.as_ref().map(fix),
        "snippet": fault.snippet().map(|(_, lines)| lines),
        "since": finding.since.map(|version| version.to_string()),
        "root": report.root_of(found).map(|root| path(&root.folder)),
        "environments": Value::from_iter(report.environments_of(found).into_iter().map(safe)),
    })
}

fn fix(fix: &Fix) -> Value {
    json!({"title": safe(&fix.title), "safe": fix.risk.is_none(), "risk": fix.risk, "reminder": fix.reminder})
}

fn recovery_steps(rollout: &BadRollout) -> Value {
    json!({
        "id": rollout.fault.id,
        "pool": safe(&rollout.pool.name),
        "render": safe(&rollout.render.name),
        "nodes": Value::from_iter(rollout.render.nodes.iter().map(|node| safe(&node.name))),
        "steps": steps(&rollout.recovery_steps),
    })
}
