//! What a cluster's identities may do, and how its pods get identities of their own.

use poolkeeper_source::Span;

use crate::k8s::Workload;
use crate::{Given, Platform};

/// The webhook gives a token only to a pod that has this label, with the value `true`.
pub const OPT_IN_LABEL: &str = "azure.workload.identity/use";
/// These drivers exchange the service account's token themselves.
const TOKEN_DRIVERS: [&str; 3] =
    ["secrets-store.csi.k8s.io", "blob.csi.azure.com", "file.csi.azure.com"];
const TOKEN_AUDIENCE: &str = "api://AzureADTokenExchange";

/// A role that the control plane's identity needs, and that no declared assignment gives it.
#[derive(Debug)]
pub struct MissingRole {
    pub role: &'static str,
    /// What the role is needed on, in a message's words, at the setting that names it.
    pub target: Given<&'static str>,
    pub identity: Span,
}

#[derive(Debug)]
pub struct Registry {
    /// The registry's name, in small letters.
    pub name: String,
    pub span: Span,
    /// Whether the cluster's nodes may pull from it.
    pub is_readable: Option<bool>,
    /// The least role that allows pulls from this registry.
    pub pull_role: &'static str,
    /// The assignments that let the control plane's identity pull, which nodes never use.
    pub control_plane_grants: Vec<Span>,
}

/// The `subject` of a federated credential, as far as it is known.
#[derive(Debug)]
pub struct FederatedSubject {
    pub span: Span,
    pub start: String,
    /// What follows the unknown middle. `None` if `start` is the whole subject.
    pub end: Option<String>,
}

/// Whether a workload gets a token for its own identity.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Credentials {
    NotAsked,
    Own,
    Unknown,
    NotOptedIn,
    NoWebhook,
    NoSubject,
}

/// Whether the pod has the webhook's label, or `None` if a placeholder hides that.
pub fn is_opted_in(workload: &Workload) -> Option<bool> {
    match workload.pod.labels.get(OPT_IN_LABEL) {
        Some(label) => Some(label.value.as_deref()?.eq_ignore_ascii_case("true")),
        None => Some(false),
    }
}

impl Credentials {
    /// Whether the pod's service account has a client id that nothing in the pod can use.
    pub fn lacks_opt_in(workload: &Workload) -> bool {
        let pod = &workload.pod;
        workload.identity_on(Platform::Aks).is_some()
            && is_opted_in(workload) == Some(false)
            && !pod.csi_drivers.iter().any(|driver| TOKEN_DRIVERS.contains(&driver.as_str()))
            && !pod.token_audiences.iter().any(|audience| audience.starts_with(TOKEN_AUDIENCE))
    }
}

impl FederatedSubject {
    /// Whether the subject has the workload's namespace or its account's name, as a slip would.
    pub fn resembles(&self, workload: &Workload) -> bool {
        let account = workload.pod.service_account.as_str();
        let parts = self.start.split(':').chain(self.end.iter().flat_map(|end| end.split(':')));
        let mut names = parts.filter(|part| !["", "system", "serviceaccount"].contains(part));
        names.any(|name| {
            Some(name) == workload.pod.namespace.as_deref()
                || name.contains(account)
                || account.contains(name)
        })
    }

    pub(super) fn names(&self, workload: &Workload) -> Option<bool> {
        const PREFIX: &str = "system:serviceaccount:";
        let is_plain = |name: &&str| {
            name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || "-.".contains(c))
        };
        let account = Some(workload.pod.service_account.as_str()).filter(is_plain)?;
        let Some(namespace) = workload.pod.namespace.as_deref().filter(is_plain) else {
            let is_other = self.end.is_none() && !self.start.ends_with(&format!(":{account}"));
            return is_other.then_some(false);
        };
        let wanted = format!("{PREFIX}{namespace}:{account}");
        match &self.end {
            None => Some(wanted == self.start),
            Some(end) if wanted.starts_with(&self.start) && wanted.ends_with(end) => None,
            Some(_) => Some(false),
        }
    }
}
