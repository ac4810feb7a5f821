//! What many different faults lead to. The loudest line in a log is usually one of these.

use poolkeeper_model::evidence::{Role, Sign, Wording};

pub(super) static ALL: &[&Sign] = &[
    &NODE_NOT_FOUND,
    &REGISTERING,
    &NO_CLIENT_CERTIFICATE,
    &ANONYMOUS,
    &NETWORK_NOT_READY,
    &NOT_READY,
    &KUBELET_EXITED,
    &SANDBOX_CLEAN_UP,
    &PULL_BACK_OFF,
    &UNSCHEDULABLE,
];

pub(crate) static NODE_NOT_FOUND: Sign = Sign {
    name: "node not found",
    role: Role::BootSymptom,
    wordings: &[Wording::new("\" not found").matching(r#"\bnodes? "[^"]+" not found"#)],
};

pub(crate) static REGISTERING: Sign = Sign {
    name: "attempts to register",
    role: Role::BootSymptom,
    wordings: &[Wording::new("Attempting to register node")],
};

pub(crate) static NO_CLIENT_CERTIFICATE: Sign = Sign {
    name: "no client certificate",
    role: Role::BootSymptom,
    wordings: &[
        Wording::new("failed reading existing private key"),
        Wording::new("getting credentials: exec"),
        Wording::new("unable to read existing bootstrap client config"),
        Wording::new("still unable to rotate certs"),
        Wording::new("unable to load bootstrap kubeconfig"),
    ],
};

pub(crate) static ANONYMOUS: Sign = Sign {
    name: "requests refused as anonymous",
    role: Role::BootSymptom,
    wordings: &[Wording::new("is forbidden: User \"system:anonymous\"")],
};

pub(crate) static NETWORK_NOT_READY: Sign = Sign {
    name: "pod network not ready",
    role: Role::BootSymptom,
    wordings: &[
        Wording::new("cni plugin not initialized"),
        Wording::new("cni config uninitialized"),
        Wording::new("no network config found in"),
    ],
};

/// A row of `kubectl describe node`.
pub(crate) static NOT_READY: Sign = Sign {
    name: "node not Ready",
    role: Role::Symptom,
    wordings: &[Wording::new("Ready  ").matching(r"^Ready +(False|Unknown) +[A-Z][a-z]{2}, .*")],
};

pub(crate) static KUBELET_EXITED: Sign = Sign {
    name: "kubelet exited",
    role: Role::BootSymptom,
    wordings: &[
        Wording::new("kubelet.service: Main process exited"),
        Wording::new("kubelet.service: Failed with result"),
    ],
};

pub(crate) static SANDBOX_CLEAN_UP: Sign = Sign {
    name: "sandbox could not be cleaned up",
    role: Role::Symptom,
    wordings: &[
        Wording::new("StopPodSandbox").matching("StopPodSandbox.* failed"),
        Wording::new("Failed to stop sandbox"),
        Wording::new("Failed to delete sandbox container"),
        Wording::new("cleaning up failed sandbox"),
        Wording::new("KillPodSandbox"),
    ],
};

pub(crate) static PULL_BACK_OFF: Sign = Sign {
    name: "pull back-off",
    role: Role::Symptom,
    wordings: &[
        Wording::new("Back-off pulling image").matching(r#"Back-off pulling image(?: "([^"]+)")?"#),
        Wording::new("ImagePullBackOff"),
        Wording::new("ErrImagePull"),
    ],
};

pub(crate) static UNSCHEDULABLE: Sign = Sign {
    name: "pod kept off by a taint",
    role: Role::Symptom,
    wordings: &[Wording::new("untolerated taint")],
};
