//! `--format json`. It is a public contract: fields may be added, never changed or removed.

use std::path::Path;

use poolkeeper_diagnose::{Cause, Unexplained};
use poolkeeper_faults::Fault;
use poolkeeper_model::evidence::Evidence;
use poolkeeper_model::{Finding, Label};
use poolkeeper_source::printable::safe;
use poolkeeper_source::{Sources, Unread};
use serde_json::{Map, Value, json};

use super::explain::found_by;
use super::{confidence_name, severity_name, subject};

const SCHEMA: u32 = 1;

pub fn check(report: &poolkeeper_check::Report) -> String {
    let reading = &report.reading;
    let findings = report.findings.iter().map(|(fault, it)| finding(fault, it, &reading.sources));
    document(json!({
        "schema": SCHEMA,
        "findings": Value::from_iter(findings),
        "checked": {
            "clusters": reading.inventory.clusters.len(),
            "pools": reading.inventory.pools().count(),
            "kubelet_configurations": reading.inventory.kubelets.len(),
        },
        "blind_spots": Value::from_iter(reading.blind_spots.iter().map(|it| safe(it))),
        "skipped": unread(&reading.skipped),
        "failed": unread(&reading.failed),
    }))
}

fn finding(fault: &Fault, finding: &Finding, sources: &Sources) -> Value {
    let location = |label: &Label| {
        let file = &sources[label.span.file];
        let position = file.position(label.span.start);
        json!({"path": path(&file.path), "line": position.line, "column": position.column})
    };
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
    })
}

pub fn diagnose(report: &poolkeeper_diagnose::Report) -> String {
    let poolkeeper_diagnose::Report { reading, diagnosis } = report;
    document(json!({
        "schema": SCHEMA,
        "causes": Value::from_iter(diagnosis.causes.iter().map(cause)),
        "recovered": Value::from_iter(diagnosis.recovered.iter().map(cause)),
        "unexplained": Value::from_iter(diagnosis.unexplained.iter().map(unexplained)),
        "read": {"files": reading.files, "lines": reading.lines},
        "blind_spots": Value::from_iter(reading.blind_spots.iter().map(|it| safe(it))),
        "skipped": unread(&reading.skipped),
        "failed": unread(&reading.failed),
    }))
}

fn cause(cause: &Cause) -> Value {
    let symptoms = cause.explains.iter().map(|it| json!({"symptom": it.name, "count": it.count}));
    json!({
        "id": cause.fault.id,
        "confidence": confidence_name(cause.confidence),
        "subject": subject(&cause.subject),
        "message": safe(&cause.message),
        "evidence": Value::from_iter(cause.evidence.iter().map(evidence)),
        "explains": Value::from_iter(symptoms),
        "cure": cause.cure,
        "confirm": safe(&cause.confirm),
    })
}

fn unexplained(error: &Unexplained) -> Value {
    let mut value = evidence(&error.evidence);
    value["subject"] = subject(&error.subject).into();
    value
}

fn evidence(evidence: &Evidence) -> Value {
    json!({
        "path": path(&evidence.quote.path),
        "line": evidence.quote.line,
        "text": evidence.quote.text,
        "speaker": evidence.speaker.as_deref().map(safe),
        "count": evidence.count,
    })
}

pub fn explain(faults: &[&Fault]) -> String {
    let describe = |fault: &&Fault| {
        let cures =
            fault.platform_cures.iter().map(|&(on, cure)| (on.name().to_lowercase(), cure.into()));
        json!({
            "id": fault.id,
            "summary": fault.summary,
            "description": fault.description,
            "cure": fault.cure,
            "platform_cures": Map::from_iter(cures),
            "confirm": fault.confirm,
            "found_by": found_by(fault),
        })
    };
    document(json!({"schema": SCHEMA, "faults": Value::from_iter(faults.iter().map(describe))}))
}

fn unread(inputs: &[Unread]) -> Value {
    inputs.iter().map(|it| json!({"path": path(&it.path), "reason": safe(&it.reason)})).collect()
}

/// Exactly as it can be opened; JSON's own escapes keep it harmless.
fn path(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

fn document(value: Value) -> String {
    format!("{value:#}\n")
}
