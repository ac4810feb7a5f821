//! Verdicts on changes to an OpenShift cluster, from its objects as JSON texts.

use std::path::PathBuf;

use poolkeeper_faults::bad_target;
use poolkeeper_kubelet::{Impact, Problem, Target};

use crate::load::read_objects;
use crate::reading::Reading;

/// What would happen if a pool's nodes were sent to its target render.
#[derive(Debug, Default)]
pub struct TargetVerdict {
    /// Why the nodes must not be sent there, with the fault's id.
    pub refusal: Option<String>,
    /// The render lacks settings of the KubeletConfig that wins.
    pub is_partial: bool,
    /// No kubelet starts on the render.
    pub is_fatal: bool,
    /// What may go wrong, and what could not be checked.
    pub warnings: Vec<String>,
}

/// What one KubeletConfig would do.
#[derive(Debug, Default)]
pub struct SourceVerdict {
    /// Why a kubelet or the operator would refuse the KubeletConfig.
    pub errors: Vec<String>,
    pub warnings: Vec<String>,
    /// The pools that are not paused, and whose kubelet.conf the KubeletConfig writes.
    pub live_pools: Vec<String>,
}

pub fn read(objects: Vec<String>) -> Reading {
    let named = objects.into_iter().map(|text| (PathBuf::from("object.json"), text));
    read_objects(named, Target::default())
}

pub fn target(objects: Vec<String>, pool: &str) -> TargetVerdict {
    let reading = read(objects);
    let mut warnings =
        Vec::from_iter(reading.failed.iter().map(|unread| unread.reason.to_string()));
    let model = reading.inventory.machine_pools.iter().find(|candidate| candidate.name == pool);
    let Some((model, render)) = model
        .and_then(|model| Some((model, model.renders.iter().find(|render| render.is_target)?)))
    else {
        warnings.push(format!("pool {pool} has no target rendered MachineConfig to check"));
        return TargetVerdict { warnings, ..TargetVerdict::default() };
    };
    let (fatal, risk) = match &render.worst_problem {
        Some(worst_problem) if worst_problem.impact == Impact::Refusal => {
            (Some(worst_problem), None)
        }
        risk => (None, risk.as_ref()),
    };
    warnings.extend(risk.map(|problem| format!("{}: {}", render.name, with_cure(problem))));
    TargetVerdict {
        refusal: bad_target(model)
            .map(|refusal| format!("{} ({})", refusal.message, refusal.fault.id)),
        is_partial: !render.lacks.is_empty(),
        is_fatal: fatal.is_some(),
        warnings,
    }
}

/// An object without a uid takes the place of the stored object of the same name.
pub fn source(objects: Vec<String>, name: &str) -> SourceVerdict {
    let inventory = read(objects).inventory;
    let setup = inventory.kubelets.iter().find(|setup| setup.name == name);
    let of_impact = |impact| {
        let problems = setup.into_iter().flat_map(|setup| &setup.problems);
        problems.filter(|problem| problem.impact == impact).map(with_cure).collect()
    };
    let live = inventory.machine_pools.iter().filter(|pool| {
        let wins =
            pool.source.iter().any(|source| source.kind == "KubeletConfig" && source.name == name);
        wins && pool.paused.is_none()
    });
    SourceVerdict {
        errors: of_impact(Impact::Refusal),
        warnings: of_impact(Impact::Risk),
        live_pools: live.map(|pool| pool.name.clone()).collect(),
    }
}

fn with_cure(problem: &Problem) -> String {
    match &problem.cure {
        Some(cure) => format!("{}. {}", problem.message, cure.trim_end_matches('.')),
        None => problem.message.clone(),
    }
}
