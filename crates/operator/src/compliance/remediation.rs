//! When a proposal is written, and what becomes of it.

use poolkeeper_cluster::{
    Disruption, Proposal, Remediation, RemediationMode, RemediationPolicy,
    RemediationState as State,
};

const RETRY_HINT: &str =
    "The operator writes no new remediation until you change spec.remediation.retry";

/// The state of the NodeConfig that is named after the scan.
#[derive(Debug, Clone, PartialEq)]
pub enum Fragment {
    Absent,
    /// The scan wrote it. This is the id of the proposal that it holds.
    Ours(String),
    /// Someone else created or edited it.
    Theirs,
}

/// How far the pools have come with the fragment.
#[derive(Debug, Clone, PartialEq)]
pub enum Progress {
    Done,
    Waiting(String),
    Failed(String),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Action {
    Write,
    /// Puts back what the fragment held before, or deletes it.
    Withdraw,
}

pub struct Inputs<'a> {
    pub name: &'a str,
    pub policy: &'a RemediationPolicy,
    pub fragment: Fragment,
    pub progress: Progress,
    /// A pool that still remembers the proposal's revision as failed.
    pub failed_in: Option<String>,
}

pub fn decide(remediation: &mut Remediation, inputs: Inputs) -> Option<Action> {
    let Inputs { name, policy, fragment, progress, failed_in } = inputs;
    let is_held = matches!(remediation.state, State::Failed | State::Undone);
    let is_asked = std::mem::replace(&mut remediation.retry, policy.retry) != policy.retry;
    if is_held && !is_asked {
        // A failed fragment that stayed would be part of the pool's next revision.
        let is_failed =
            remediation.written.clone().is_some_and(|id| fragment == Fragment::Ours(id));
        return (remediation.state == State::Failed && is_failed).then_some(Action::Withdraw);
    }
    let before = remediation.written.take().filter(|_| !is_held);
    let mut action = None;
    (remediation.state, remediation.message) = match fragment {
        Fragment::Theirs => {
            let message = format!(
                "someone else created or edited NodeConfig {name}, so the operator does not \
                 change it"
            );
            remediation.written = before;
            (State::Blocked, message)
        }
        Fragment::Absent if before.is_some() => {
            remediation.applied = None;
            (State::Undone, format!("NodeConfig {name} was deleted. {RETRY_HINT}"))
        }
        fragment => {
            remediation.written = if let Fragment::Ours(id) = fragment { Some(id) } else { None };
            if progress == Progress::Done {
                remediation.applied = remediation.written.clone();
            }
            let is_open =
                remediation.written.is_some() && remediation.written != remediation.applied;
            let new = remediation.proposal.as_ref().map(|proposal| proposal.id.clone());
            let new = new.filter(|id| remediation.written.as_ref() != Some(id));
            let is_allowed = policy.mode == RemediationMode::Automatic || policy.approved == new;
            match (progress, new, failed_in) {
                (Progress::Failed(why), ..) if is_open => (
                    State::Failed,
                    format!("The remediation failed and is rolled back. {RETRY_HINT}. {why}"),
                ),
                (_, Some(_), Some(pool)) if is_allowed => (
                    State::Blocked,
                    format!(
                        "this remediation has failed before; to try it again, run `poolkeeper \
                         rollout retry {pool}`"
                    ),
                ),
                (_, Some(id), _) if is_allowed => {
                    (remediation.written, action) = (Some(id), Some(Action::Write));
                    (State::RollingOut, format!("the operator has written NodeConfig {name}"))
                }
                (_, Some(id), _) => {
                    let effects = remediation.proposal.as_ref().map(effects).unwrap_or_default();
                    (
                        State::AwaitingApproval,
                        format!(
                            "to approve the remediation, set spec.remediation.approved to \
                             {id}{effects}"
                        ),
                    )
                }
                (Progress::Waiting(why), ..) if is_open => (State::RollingOut, why),
                _ => idle_state(remediation, name),
            }
        }
    };
    action
}

fn effects(proposal: &Proposal) -> String {
    let work = match proposal.disruption {
        None => "",
        Some(Disruption::Restart) => ". It restarts each kubelet, and pods keep running",
        Some(Disruption::Drain) => ". It drains each node",
        Some(Disruption::Reboot) => ". It drains and reboots each node",
    };
    match proposal.loosens.is_empty() {
        true => work.to_owned(),
        false => {
            format!("{work}. It makes these settings less strict: {}", proposal.loosens.join(", "))
        }
    }
}

fn idle_state(remediation: &Remediation, name: &str) -> (State, String) {
    match (&remediation.obstacle, &remediation.written) {
        (Some(why), _) => (State::Blocked, why.clone()),
        (None, Some(_)) => (
            State::Applied,
            format!("the remediation is applied; to undo it, delete NodeConfig {name}"),
        ),
        (None, None) if remediation.instructions.is_empty() => (
            State::None,
            "no rule needs a fix, or no failing rule can be fixed automatically".to_owned(),
        ),
        (None, None) => {
            (State::None, "apply the change in status.remediation.instructions yourself".to_owned())
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Scenario(Remediation, RemediationPolicy);

    impl Scenario {
        fn new(mode: RemediationMode) -> Scenario {
            let proposal = Proposal { id: "a".into(), ..Default::default() };
            let remediation = Remediation { proposal: Some(proposal), ..Default::default() };
            Scenario(remediation, RemediationPolicy { mode, ..Default::default() })
        }

        fn step(&mut self, fragment: Fragment, progress: Progress) -> (State, Option<Action>) {
            let inputs = Inputs { name: "n", policy: &self.1, fragment, progress, failed_in: None };
            let action = decide(&mut self.0, inputs);
            (self.0.state, action)
        }

        fn without(&mut self) -> (State, Option<Action>) {
            self.step(Fragment::Absent, Progress::Done)
        }

        fn with(&mut self, progress: Progress) -> (State, Option<Action>) {
            self.step(Fragment::Ours("a".into()), progress)
        }
    }

    const WRITTEN: (State, Option<Action>) = (State::RollingOut, Some(Action::Write));

    #[test]
    fn only_the_approved_proposal_is_written_and_a_deleted_one_stays_deleted() {
        let mut scenario = Scenario::new(RemediationMode::Manual);
        scenario.1.approved = Some("older".into());
        assert_eq!(scenario.without(), (State::AwaitingApproval, None));
        scenario.1.approved = Some("a".into());
        assert_eq!(scenario.without(), WRITTEN);
        assert_eq!(scenario.with(Progress::Waiting("paused".into())), (State::RollingOut, None));
        assert_eq!(scenario.with(Progress::Done), (State::Applied, None));
        assert_eq!(
            scenario.with(Progress::Failed("a later revision".into())),
            (State::Applied, None)
        );
        assert_eq!([scenario.without(), scenario.without()], [(State::Undone, None); 2]);
        scenario.1.retry = 1;
        assert_eq!(scenario.without(), WRITTEN);
    }

    #[test]
    fn a_failure_is_stored_then_withdrawn_and_not_tried_again_unasked() {
        let mut scenario = Scenario::new(RemediationMode::Automatic);
        assert_eq!(scenario.without(), WRITTEN);
        assert_eq!(scenario.with(Progress::Failed("dead".into())), (State::Failed, None));
        assert_eq!(scenario.with(Progress::Done), (State::Failed, Some(Action::Withdraw)));
        assert_eq!(scenario.without(), (State::Failed, None));
        scenario.1.retry = 1;
        assert_eq!(scenario.without(), WRITTEN);
    }

    #[test]
    fn an_edited_fragment_is_left_alone_even_once_it_is_deleted() {
        let mut scenario = Scenario::new(RemediationMode::Automatic);
        assert_eq!(scenario.without(), WRITTEN);
        assert_eq!(scenario.step(Fragment::Theirs, Progress::Done), (State::Blocked, None));
        assert_eq!(scenario.without(), (State::Undone, None));
    }
}
