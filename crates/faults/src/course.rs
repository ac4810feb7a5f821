//! The few ways in which faults play out. Faults that share a course share its symptoms.

use std::time::Duration;

use poolkeeper_model::evidence::Sign;

use crate::Fault;
use crate::catalog::join::csr_unapproved;
use crate::catalog::network::{api_refused, cni_not_installed};
use crate::signs::health::{
    BECAME_READY, KUBELET_UP, LEASE_RENEWED, READY, REGISTERED, RUNTIME_UP,
};
use crate::signs::symptoms::*;

pub struct Course {
    /// What people notice, with `{}` for the node.
    pub headline: &'static str,
    pub symptoms: &'static [&'static Sign],
    /// Faults that a node on this course seems to have as well.
    pub masks: &'static [&'static Fault],
    /// Any of these, after the last failure, shows that the fault is over.
    pub ended_by: &'static [&'static Sign],
    /// A fault that lasts is reported again within this time. If the program that reported it
    /// goes on writing for longer without doing so, the fault has gone quiet.
    pub recurs_within: Option<Duration>,
    /// The fault ends the program, so its later lines may be a new start that has yet to fail.
    pub is_fatal: bool,
}

/// The kubelet and systemd retry every 10 to 15 seconds.
const RETRY: Option<Duration> = Some(Duration::from_mins(2));
/// Pulls back off to one in five minutes.
const BACK_OFF: Option<Duration> = Some(Duration::from_mins(15));

const NO_API_ACCESS: &[&Sign] = &[
    &NODE_NOT_FOUND,
    &REGISTERING,
    &NO_CLIENT_CERTIFICATE,
    &ANONYMOUS,
    &NETWORK_NOT_READY,
    &NOT_READY,
    &KUBELET_EXITED,
];

pub(crate) static CUT_OFF: Course = Course {
    headline: "{} cannot reach its control plane",
    symptoms: NO_API_ACCESS,
    masks: &[&cni_not_installed::FAULT, &csr_unapproved::FAULT],
    ended_by: &[&REGISTERED, &BECAME_READY, &READY, &LEASE_RENEWED],
    recurs_within: RETRY,
    is_fatal: false,
};

pub(crate) static NOT_ADMITTED: Course = Course {
    headline: "{} cannot authenticate with its control plane",
    recurs_within: BACK_OFF,
    ..CUT_OFF
};

pub(crate) static KUBELET_EXITS: Course = Course {
    headline: "the kubelet on {} does not start",
    symptoms: NO_API_ACCESS,
    // On a control-plane node, the API server is one of the kubelet's own pods.
    masks: &[&cni_not_installed::FAULT, &csr_unapproved::FAULT, &api_refused::FAULT],
    ended_by: &[&KUBELET_UP, &REGISTERED, &BECAME_READY, &READY],
    recurs_within: RETRY,
    is_fatal: true,
};

/// A kubelet that dies late may register and renew its Lease on every attempt.
pub(crate) static KUBELET_EXITS_LATE: Course =
    Course { ended_by: &[&KUBELET_UP, &BECAME_READY, &READY], ..KUBELET_EXITS };

pub(crate) static NO_RUNTIME: Course = Course {
    headline: "{} has no container runtime",
    ended_by: &[&RUNTIME_UP, &BECAME_READY, &READY],
    ..KUBELET_EXITS
};

pub(crate) static STAYS_NOT_READY: Course = Course {
    headline: "{} does not become Ready",
    symptoms: &[&NOT_READY, &UNSCHEDULABLE],
    masks: &[],
    ended_by: &[&BECAME_READY, &READY],
    recurs_within: RETRY,
    is_fatal: false,
};

pub(crate) static NO_PODS: Course = Course {
    headline: "pods on {} do not start",
    symptoms: &[&SANDBOX_CLEAN_UP],
    masks: &[&api_refused::FAULT],
    ended_by: &[],
    recurs_within: RETRY,
    is_fatal: false,
};

pub(crate) static SOME_PODS: Course =
    Course { headline: "some pods on {} do not start", masks: &[], ..NO_PODS };

pub(crate) static PULL_FAILS: Course = Course {
    headline: "{} cannot pull an image",
    symptoms: &[&PULL_BACK_OFF],
    masks: &[],
    ended_by: &[],
    recurs_within: BACK_OFF,
    is_fatal: false,
};
