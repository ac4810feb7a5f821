//! OpenShift rollouts that are doing harm, each with its cause and the steps that undo it.

mod steps;

use poolkeeper_kubelet::Topic;
use poolkeeper_model::Inventory;
use poolkeeper_model::evidence::{Confidence, RecoveryStep};
use poolkeeper_model::openshift::{AssignedNode, MachinePool, Render};

use crate::Fault;
use crate::catalog::{built_in, of_topic};
use crate::rules::openshift::partial_render_message;
use crate::shared::renders::is_refused;

use steps::{PARTIAL_RENDER, dead_nodes};

#[derive(Debug)]
pub struct BadRollout<'a> {
    pub fault: &'static Fault,
    pub pool: &'a MachinePool,
    pub render: &'a Render,
    /// What is wrong with the render, in sentences.
    pub message: String,
    pub recovery_steps: Vec<RecoveryStep>,
}

impl BadRollout<'_> {
    /// The nodes that the render has probably killed, with the confidence of that. It is never
    /// certain, since a node without a log may have died of anything.
    pub fn dead_nodes(&self) -> impl Iterator<Item = (&AssignedNode, Confidence)> {
        let confidence =
            if is_refused(self.render) { Confidence::Likely } else { Confidence::Possible };
        dead_nodes(self.render).map(move |node| (node, confidence))
    }
}

pub fn bad_rollouts(inventory: &Inventory) -> Vec<BadRollout<'_>> {
    let per_pool = inventory.machine_pools.iter().flat_map(|pool| {
        let is_moving = pool.paused.is_none() && pool.waiting.is_some();
        pool.renders
            .iter()
            .filter_map(move |render| judge(pool, render, render.is_target && is_moving))
    });
    per_pool.collect()
}

/// What is wrong with a pool's target, were it rolled out now.
pub fn bad_target(pool: &MachinePool) -> Option<BadRollout<'_>> {
    judge(pool, pool.renders.iter().find(|render| render.is_target)?, true)
}

fn judge<'a>(
    pool: &'a MachinePool,
    render: &'a Render,
    is_rolling_out: bool,
) -> Option<BadRollout<'a>> {
    let worst_problem = render
        .worst_problem
        .as_ref()
        .filter(|_| is_refused(render) || dead_nodes(render).next().is_some());
    let source = pool.source.as_ref().filter(|_| !render.lacks.is_empty());
    let verb = if is_refused(render) { "rejects" } else { "may reject" };
    let (fault, message) = match (worst_problem, source) {
        // Missing sysctls are no part of a KubeletConfig, so a complete render would fail too.
        (Some(worst_problem), Some(source))
            if source.is_valid && worst_problem.topic != Topic::KernelDefaults =>
        {
            let partial = partial_render_message(source, render);
            (
                built_in(PARTIAL_RENDER),
                format!(
                    "{partial}. The kubelet {verb} the incomplete configuration: {}.",
                    worst_problem.message
                ),
            )
        }
        (Some(worst_problem), _) => {
            let fault = of_topic(worst_problem.topic);
            (fault, format!("The kubelet {verb} {}: {}.", render.name, worst_problem.message))
        }
        (None, Some(source)) if is_rolling_out => {
            (built_in(PARTIAL_RENDER), partial_render_message(source, render) + ".")
        }
        (None, _) => return None,
    };
    Some(BadRollout {
        fault,
        pool,
        render,
        message,
        recovery_steps: steps::of(pool, render, fault),
    })
}
