//! Kubernetes manifests: workloads, and the service accounts and network policies around them.

mod candidates;
mod fields;
mod identity;
mod location;
mod network_policy;
mod pod;
mod selector;

use std::collections::HashMap;
use std::path::PathBuf;

use poolkeeper_model::k8s::CloudIdentity;
use poolkeeper_model::{Platform, WorkloadPlacement};
use poolkeeper_source::{Node, Span};

use crate::content::Content;
use crate::objects::{Fields, Object};
pub(crate) use candidates::Candidates;
use fields::{at, text};
pub(crate) use identity::IdentityScheme;
use location::{ByLocation, Location};
use network_policy::NetworkPolicy;
use pod::Template;

const SERVICE_ACCOUNT: &str = "ServiceAccount";
const NETWORK_POLICY: &str = "NetworkPolicy";
/// Each kind of workload, with the path to its pod template.
const WORKLOADS: [(&str, &str); 9] = [
    ("CronJob", "spec.jobTemplate.spec.template"),
    ("DaemonSet", "spec.template"),
    ("Deployment", "spec.template"),
    ("Job", "spec.template"),
    ("Pod", ""),
    ("ReplicaSet", "spec.template"),
    ("ReplicationController", "spec.template"),
    ("Rollout", "spec.template"),
    ("StatefulSet", "spec.template"),
];

pub(crate) struct Manifests {
    identity_schemes: Vec<&'static IdentityScheme>,
    pub templates: Vec<Template>,
    /// The service accounts by their names.
    accounts: HashMap<String, ByLocation<Account>>,
    policies: ByLocation<NetworkPolicy>,
}

struct Account {
    /// The annotation that gives the account a cloud identity.
    identity: Option<(Platform, Span)>,
    has_pull_secret: bool,
}

pub(crate) fn is_mentioned(text: &str) -> bool {
    text.contains("apiVersion")
        && ["containers", SERVICE_ACCOUNT, NETWORK_POLICY].iter().any(|mark| text.contains(mark))
}

/// Whether a file that may not parse has the `kind` line of an object that is read here.
pub(crate) fn declares_one(text: &str) -> bool {
    // A whole file may be indented, as in a ticket.
    let margin = &text[..text.len() - text.trim_start_matches(' ').len()];
    let kinds = text.lines().filter_map(|line| {
        let top = line.strip_prefix(margin).unwrap_or(line);
        top.strip_prefix("kind:").or(line.trim_start().strip_prefix("\"kind\":"))
    });
    let mut kinds = kinds.filter_map(|rest| {
        rest.split(|c: char| !c.is_alphanumeric()).find(|word| !word.is_empty())
    });
    kinds.any(|kind| {
        [SERVICE_ACCOUNT, NETWORK_POLICY].contains(&kind)
            || WORKLOADS.iter().any(|(known, _)| *known == kind)
    })
}

impl Manifests {
    pub fn new(identity_schemes: Vec<&'static IdentityScheme>) -> Manifests {
        Manifests {
            identity_schemes,
            templates: Vec::new(),
            accounts: HashMap::new(),
            policies: ByLocation::default(),
        }
    }

    pub fn add(&mut self, typed: &Object, folder: PathBuf) -> Content {
        let (object, kind, version) = (&typed.root, typed.kind.as_str(), &typed.api_version);
        let location =
            Location { namespace: text(object, "metadata.namespace").map(String::from), folder };
        match kind {
            SERVICE_ACCOUNT if version == "v1" => {
                let account = self.account(object);
                let name = object.text("metadata.name").to_owned();
                self.accounts.entry(name).or_default().add(location, account);
            }
            NETWORK_POLICY if version.starts_with("networking.k8s.io/") => {
                if let Some(policy) = NetworkPolicy::read(object) {
                    self.policies.add(location, policy);
                }
            }
            _ => {
                let pod =
                    WORKLOADS.iter().find(|(known, _)| *known == kind).and_then(|(_, path)| {
                        if path.is_empty() { Some(object) } else { at(object, path) }
                    });
                let Some(pod) = pod else { return Content::Nothing };
                let Some(template) = pod::read(typed, pod, location, &self.identity_schemes) else {
                    return Content::Unusable(
                        "it has no image, so it is treated as a patch; pipe in the output of \
                        `kustomize build`",
                    );
                };
                self.templates.push(template);
                return Content::Checkable;
            }
        }
        Content::Supporting
    }

    /// Completes a workload with its service account, its identity and its network policies.
    pub fn placement(&self, template: &Template, candidates: &Candidates) -> WorkloadPlacement {
        let Template { location, labels, account: name, .. } = template;
        let mut workload = template.workload.clone();
        // One object may be in several files, as a base and its patches.
        let accounts =
            self.accounts.get(name).map_or(Vec::new(), |named| named.in_namespace_of(location));
        workload.has_pull_secret |= accounts.iter().any(|account| account.has_pull_secret);
        let annotation = accounts.iter().find_map(|account| account.identity);
        let identity =
            annotation.or_else(|| candidates.binding(name, location.namespace.as_deref()));
        workload.identity = identity.map(|(platform, span)| CloudIdentity {
            platform,
            span,
            is_awaited: template.awaited_tokens.contains(&platform),
        });
        for policy in self.policies.in_namespace_of(location) {
            if policy.selector.matches(labels) {
                workload.egress_policies.push(policy.span);
                workload.egress.extend(policy.allowed.iter().cloned());
            }
        }
        WorkloadPlacement { workload, clusters: candidates.clusters.clone() }
    }

    fn account(&self, object: &Node) -> Account {
        let identity = self.identity_schemes.iter().find_map(|scheme| {
            Some((
                scheme.platform,
                at(object, "metadata.annotations")?.entry(scheme.annotation)?.span(),
            ))
        });
        Account { identity, has_pull_secret: !object.list("imagePullSecrets").is_empty() }
    }
}
