//! Judging a kubelet by what can be seen on its own host.

use poolkeeper_cluster::Order;

use super::journal::Watch;
use crate::host::KubeletState;

/// Right after a restart, one exit may be bad luck.
const EXITS_AFTER_RESTART: usize = 2;
/// At boot the kubelet may come before its network or its disks.
pub const EXITS_AFTER_BOOT: usize = 3;
pub const SECONDS_TO_BOOT: u64 = 180;

#[derive(Debug, PartialEq)]
pub enum Verdict {
    Steady,
    Undecided,
    Failed(String),
}

impl Watch {
    pub fn starting(now: u64) -> Watch {
        Watch { since: now, ..Watch::default() }
    }

    pub fn observe(&mut self, kubelet: &KubeletState, now: u64) {
        let (KubeletState::Exited(run)
        | KubeletState::Unresponsive(run)
        | KubeletState::Healthy(run)) = kubelet
        else {
            // The kubelet was stopped on purpose or has not been started, so this run does not
            // count as an exit.
            self.runs.retain(|_, is_over| *is_over);
            (self.healthy, self.unresponsive_since) = (None, None);
            return;
        };
        self.runs.values_mut().for_each(|is_over| *is_over = true);
        self.runs.insert(run.clone(), matches!(kubelet, KubeletState::Exited(_)));
        let healthy = self.healthy.take().filter(|(healthy_run, _)| healthy_run == run);
        if let KubeletState::Healthy(_) = kubelet {
            self.healthy = healthy.or(Some((run.clone(), now)));
            self.unresponsive_since = None;
        } else {
            self.unresponsive_since.get_or_insert(now);
        }
    }

    pub fn exits(&self) -> usize {
        self.runs.values().filter(|is_over| **is_over).count()
    }

    /// Judges a kubelet that has not been steady yet.
    pub fn verdict(&self, order: &Order, has_booted: bool, now: u64) -> Verdict {
        let exits = if has_booted { EXITS_AFTER_BOOT } else { EXITS_AFTER_RESTART };
        let timeout = order.health_timeout.0 + if has_booted { SECONDS_TO_BOOT } else { 0 };
        match self.healthy {
            Some((_, since)) if now.saturating_sub(since) >= order.steady_for.0 => Verdict::Steady,
            _ if self.exits() >= exits => {
                Verdict::Failed(format!("the kubelet exited {exits} times"))
            }
            None if now.saturating_sub(self.since) >= timeout => {
                Verdict::Failed(format!("the kubelet was not healthy after {timeout} s"))
            }
            _ => Verdict::Undecided,
        }
    }

    /// Why a kubelet that has been steady fails its soak. A stop or a single restart is no failure.
    pub fn soak_failure(&self, order: &Order, now: u64) -> Option<String> {
        let timeout = order.health_timeout.0;
        if self.exits() > EXITS_AFTER_RESTART {
            Some(format!("the kubelet exited {} times during the soak period", self.exits()))
        } else if self.unresponsive_since.is_some_and(|since| now.saturating_sub(since) >= timeout)
        {
            Some(format!("the kubelet was not healthy for {timeout} s during the soak period"))
        } else {
            None
        }
    }
}
