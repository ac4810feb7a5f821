//! Answers the operator's requests for a scan, with the rules of `poolkeeper scan`.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, anyhow};
use poolkeeper_cluster::status::clipped;
use poolkeeper_cluster::{Base, Content, RuleFinding, RuleOutcome, ScanReport, ScanRequest};
use poolkeeper_kubelet::hardening::{self, NodeFile, Policy, Status};
use poolkeeper_kubelet::{Distribution, Layers, Target};
use poolkeeper_revision::layers;
use poolkeeper_source::{Encoding, Sources};

use crate::base::kubelet_files;
use crate::host::Access;

/// What an agent knows about its kubelet, besides /configz.
pub struct ScanInput<'a> {
    pub root: &'a Path,
    pub base: Option<Base>,
    pub content: Content,
    /// The base and the content are all that a running kubelet has read.
    pub is_complete: bool,
}

pub fn run(request: &ScanRequest, scan_input: &ScanInput, configz: Result<String>) -> ScanReport {
    let configz = configz.context(
        "the agent can read neither the running kubelet's configuration files nor its /configz",
    );
    let evaluated = match &configz {
        Err(error) if !scan_input.is_complete => Err(anyhow!("{error:#}")),
        configz => evaluate(request, scan_input, configz.as_ref().ok()),
    };
    let (findings, error) = match evaluated {
        Ok(findings) => (findings, None),
        Err(error) => (Vec::new(), Some(clipped(&format!("{error:#}")))),
    };
    ScanReport { id: request.id.clone(), error, findings, configz: configz.ok() }
}

fn evaluate(
    request: &ScanRequest,
    scan_input: &ScanInput,
    configz: Option<&String>,
) -> Result<Vec<RuleFinding>> {
    let policy = Policy::of_json(&request.policy).map_err(|why| anyhow!(why))?;
    let (mut layers, mut target): (Layers, Target) =
        scan_input.base.as_ref().map(|base| layers(base, &scan_input.content)).unwrap_or_default();
    if let Some(configz) = configz {
        let mut sources = Sources::default();
        let file = sources.add("", configz.clone(), Encoding::Utf8);
        (layers.main, layers.drop_ins) = (hardening::running(&sources[file]), Vec::new());
    }
    if request.is_openshift {
        target.distribution = Distribution::OpenShift;
    }
    let mut files = Vec::new();
    let paths = |base| kubelet_files(base, (&layers, target), scan_input.root);
    for (role, path) in scan_input.base.iter().flat_map(paths) {
        let metadata =
            fs::metadata(&path).with_context(|| format!("cannot read {}", path.display()))?;
        let Access { mode, owner } = Access::from(&metadata);
        let path = Path::new("/").join(path.strip_prefix(scan_input.root).unwrap_or(&path));
        files.push(NodeFile { role, path: path.display().to_string(), mode, owner });
    }
    let finding = |outcome: hardening::Outcome| RuleFinding {
        id: outcome.control.id.to_owned(),
        outcome: match outcome.status {
            Status::Pass => RuleOutcome::Pass,
            Status::Fail => RuleOutcome::Fail,
            Status::Manual => RuleOutcome::Manual,
            Status::NotApplicable => RuleOutcome::NotApplicable,
        },
        detail: clipped(&outcome.detail),
    };
    Ok(hardening::scan_node(&layers, target, &policy, &files).into_iter().map(finding).collect())
}
