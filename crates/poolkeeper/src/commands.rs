//! Each command, from its arguments to what it prints and how it exits.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use poolkeeper_check as check;
use poolkeeper_faults as faults;
use poolkeeper_kubelet::{self as kubelet, Target};
use poolkeeper_model::Severity;
use poolkeeper_source::Unread;

use crate::args::{CheckArgs, DiagnoseArgs, Distribution, ExplainArgs, FailOn, Format, Kind};
use crate::output::{self, Outcome};

pub fn check(args: &CheckArgs) -> Outcome {
    let distribution = match args.distribution {
        Distribution::Upstream => kubelet::Distribution::Upstream,
        Distribution::Openshift => kubelet::Distribution::OpenShift,
    };
    let kind = args.kind.map(|kind| match kind {
        Kind::Terraform => check::Kind::Terraform,
        Kind::KubeletConfig => check::Kind::KubeletConfig,
    });
    let kubelet = Target { version: args.kubelet_version, distribution };
    let report = check::run(&args.paths, check::Options { kind, kubelet });

    let errors = complaints(&report.reading.failed);
    if report.reading.inventory.is_empty() {
        return Outcome::failure(errors);
    }
    let threshold = match args.fail_on {
        FailOn::Note => Some(Severity::Note),
        FailOn::Warning => Some(Severity::Warning),
        FailOn::Error => Some(Severity::Error),
        FailOn::Never => None,
    };
    let worst = report.findings.iter().map(|(_, finding)| finding.severity).max();
    let result = match args.output.format {
        Format::Text => output::check::text(&report),
        Format::Json => output::json::check(&report),
    };
    Outcome { result, errors, has_found: threshold.is_some() && worst >= threshold }
}

pub fn diagnose(args: &DiagnoseArgs) -> Outcome {
    if args.paths.is_empty() && io::stdin().is_terminal() {
        let advice = "name a log file or a folder, or pipe a log in; use - to paste one here";
        return Outcome::failure(vec![advice.to_owned()]);
    }
    let stdin = [PathBuf::from("-")];
    let report = poolkeeper_diagnose::run(if args.paths.is_empty() { &stdin } else { &args.paths });

    let errors = complaints(&report.reading.failed);
    if report.reading.files == 0 {
        return Outcome::failure(errors);
    }
    let result = match args.output.format {
        Format::Text => output::diagnose::text(&report),
        Format::Json => output::json::diagnose(&report),
    };
    Outcome { result, errors, has_found: !report.diagnosis.causes.is_empty() }
}

pub fn explain(args: &ExplainArgs) -> Outcome {
    let chosen = match args.id.as_deref().map(|id| faults::find(id).ok_or(id)).transpose() {
        Ok(chosen) => chosen,
        Err(id) => {
            let advice = match faults::suggest(id).join(" or ") {
                none if none.is_empty() => "`poolkeeper explain` lists them all".to_owned(),
                nearest => format!("did you mean {nearest}?"),
            };
            return Outcome::failure(vec![format!("there is no fault \"{id}\"; {advice}")]);
        }
    };
    let result = match (args.output.format, chosen) {
        (Format::Text, Some(fault)) => output::explain::one(fault),
        (Format::Text, None) => output::explain::list(faults::all()),
        (Format::Json, Some(fault)) => output::json::explain(&[fault]),
        (Format::Json, None) => output::json::explain(faults::all()),
    };
    Outcome { result, errors: Vec::new(), has_found: false }
}

fn complaints(failed: &[Unread]) -> Vec<String> {
    let mut lines: Vec<_> =
        failed.iter().map(|it| format!("{}: {}", output::path(&it.path), it.reason)).collect();
    lines.dedup();
    lines
}
