//! The Kubernetes objects that bear on EKS's nodes, from files and from Terraform.

use std::path::PathBuf;

use poolkeeper_source::{Node, Sources, Span};

use super::account::Account;
use super::documents;
use super::schema::MANIFESTS;
use crate::objects::Object;
use crate::policy::absolute;
use crate::resources::{Field, Item};

/// A file with one of these may hold a wanted object that no other reader would have it parsed for.
pub(crate) const MARKS: [&str; 8] = [
    "aws-auth",
    "karpenter",
    "WebhookConfiguration",
    "targetPort",
    "cilium",
    "calico",
    "tigera",
    PREFIXES,
];
/// The VPC CNI's variable that makes it give nodes whole prefixes.
pub(super) const PREFIXES: &str = "ENABLE_PREFIX_DELEGATION";
/// Objects of these kinds may install a program.
pub(super) const INSTALLERS: [&str; 6] =
    ["Application", "ApplicationSet", "DaemonSet", "HelmChart", "HelmRelease", "Installation"];
pub(super) const WEBHOOKS: [&str; 2] =
    ["MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"];
const OTHER_KINDS: [&str; 7] = [
    "ClusterConfig",
    "Deployment",
    "EC2NodeClass",
    "NodeClass",
    "NodePool",
    "Service",
    "ServiceAccount",
];

pub(super) struct Manifest {
    pub kind: String,
    pub body: Item,
    /// A ClusterConfig as it is written, since an item does not tell numbers from strings.
    pub written: Option<Node>,
    /// The object's name in a file, or else its Terraform resource.
    pub span: Span,
    pub folder: PathBuf,
    /// The index of the account whose Terraform applies the object.
    pub account: Option<usize>,
}

pub(crate) fn is_wanted(object: &Object) -> bool {
    let kind = object.kind.as_str();
    [&INSTALLERS[..], &WEBHOOKS, &OTHER_KINDS].iter().any(|kinds| kinds.contains(&kind))
        || kind == "ConfigMap" && object.name() == "aws-auth"
        || only_names_charts(object)
}

/// Flux's source of a chart, a Chart.yaml or a kustomization. Only Karpenter's release is read there.
fn only_names_charts(object: &Object) -> bool {
    match object.kind.as_str() {
        "" | "Kustomization" | "Component" => {
            ["dependencies", "helmCharts"].iter().any(|key| object.root.get(key).is_some())
        }
        kind => kind == "OCIRepository",
    }
}

impl Manifest {
    pub fn of_object(object: &Object, sources: &Sources) -> Option<Manifest> {
        if only_names_charts(object) {
            return None;
        }
        let (span, file) = (object.span(), &sources[object.span().file].path);
        let (body, folder) =
            (documents::of_node(&object.root, span)?, absolute(file.parent().unwrap_or(file)));
        let written = (object.kind == "ClusterConfig").then(|| object.root.clone());
        Some(Manifest { kind: object.kind.clone(), body, written, span, folder, account: None })
    }

    /// The objects that Terraform applies. One whose content is unknown has no kind.
    pub fn of_account(
        index: usize,
        account: &Account,
        folder: &std::path::Path,
        sources: &mut Sources,
    ) -> Vec<Manifest> {
        let mut found = Vec::new();
        for resource in account.graph.resources.iter().filter(|resource| !resource.is_data) {
            let mut add = |kind: &str, body| {
                found.push(Manifest {
                    kind: kind.to_owned(),
                    body,
                    written: None,
                    span: resource.body.span,
                    folder: folder.to_owned(),
                    account: Some(index),
                });
            };
            if resource.kind.starts_with("kubernetes_service_account") {
                add("ServiceAccount", resource.body.clone());
            } else if resource.kind.starts_with("kubernetes_config_map") {
                add("ConfigMap", resource.body.clone());
            } else if MANIFESTS.contains(&resource.kind.as_str()) {
                let bodies =
                    resource.at("yaml_body").or(resource.at("manifest")).item().and_then(|value| {
                        match value.fields() {
                            Some(_) => Some(vec![value.clone()]),
                            None => documents::parse_in_place(value, account.graph, sources),
                        }
                    });
                for body in bodies.unwrap_or_else(|| vec![resource.body.clone()]) {
                    let kind = body.at("kind").known().unwrap_or_default().to_owned();
                    add(&kind, body);
                }
            }
        }
        found
    }

    pub fn at(&self, path: &str) -> Field<'_> {
        self.body.at(path)
    }

    pub fn name(&self) -> Option<&str> {
        self.at("metadata.name").known()
    }

    pub fn is_v1(&self) -> bool {
        self.at("apiVersion").known().is_some_and(|version| version.ends_with("/v1"))
    }

    pub fn is(&self, group: &str, kind: &str) -> bool {
        self.kind == kind
            && self
                .at("apiVersion")
                .known()
                .and_then(|version| version.split_once('/'))
                .is_some_and(|(own, _)| own == group)
    }
}
