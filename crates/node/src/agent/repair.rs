//! The repairs that the operator orders: restarting the kubelet or the runtime.

use anyhow::Result;
use poolkeeper_cluster::{NodeStateStatus, Repair, RepairStep};

use crate::command::systemctl;
use crate::installation::{KUBELET_UNIT, RuntimeInstallation};

/// Accepts a new order, and gives its step if the fault that it is for is still there. The caller
/// must store the status first, so that no order is carried out twice.
pub fn accept(order: Option<&Repair>, status: &mut NodeStateStatus) -> Option<RepairStep> {
    let order = order.filter(|order| status.repaired.as_ref() != Some(&order.at))?;
    status.repaired = Some(order.at.clone());
    let stands = match &status.diagnosis {
        Some(diagnosis) => diagnosis.cause.id == order.reason,
        None => order.step == RepairStep::RestartKubelet && status.is_kubelet_failing(),
    };
    stands.then_some(order.step)
}

pub fn run(step: RepairStep, runtime: &RuntimeInstallation) -> Result<()> {
    let unit = match step {
        RepairStep::RestartKubelet => KUBELET_UNIT,
        RepairStep::RestartRuntime => &runtime.unit,
        RepairStep::MarkForReplacement => return Ok(()),
    };
    tracing::info!(unit, "restarting a systemd unit to repair the node");
    // A unit that has hit its start limit would refuse.
    systemctl(&["reset-failed", unit]).ok();
    systemctl(&["--no-block", "restart", unit]).map(drop)
}
