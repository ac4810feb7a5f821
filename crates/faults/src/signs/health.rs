//! Signs that something works.

use poolkeeper_model::evidence::{Role, Sign, Wording};

pub(super) static ALL: &[&Sign] =
    &[&REGISTERED, &BECAME_READY, &READY, &LEASE_RENEWED, &KUBELET_UP, &RUNTIME_UP];

/// A boot's usual errors are harmless if they stop about when one of these is seen.
pub static NODE_IS_UP: &[&Sign] = &[&REGISTERED, &BECAME_READY, &READY];

pub(crate) static REGISTERED: Sign = Sign {
    name: "node registered",
    role: Role::Health,
    wordings: &[
        Wording::new("Successfully registered node"),
        Wording::new("was previously registered"),
        Wording::new("event: Registered Node "),
    ],
};

pub(crate) static BECAME_READY: Sign = Sign {
    name: "node became Ready",
    role: Role::Health,
    wordings: &[
        Wording::new("as it just became ready"),
        Wording::new("status is now: NodeReady"),
        Wording::new("event=\"NodeReady\""),
    ],
};

pub(crate) static READY: Sign = Sign {
    name: "node is Ready",
    role: Role::Health,
    wordings: &[Wording::new("kubelet is posting ready status").matching(r"^Ready +True ")],
};

pub(crate) static LEASE_RENEWED: Sign =
    Sign { name: "Lease renewed", role: Role::Health, wordings: &[Wording::new("RenewTime: ")] };

/// "Started kubelet" comes before the listeners and the container manager, and proves nothing.
pub(crate) static KUBELET_UP: Sign = Sign {
    name: "kubelet is up",
    role: Role::Health,
    wordings: &[Wording::new("Starting Kubelet Plugin Manager")],
};

pub(crate) static RUNTIME_UP: Sign = Sign {
    name: "runtime is up",
    role: Role::Health,
    wordings: &[
        Wording::new("containerd successfully booted"),
        Wording::new("Container runtime initialized"),
    ],
};
