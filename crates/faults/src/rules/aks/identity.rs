//! Roles that a cluster's identities lack, and pods that get no identity of their own.

use poolkeeper_model::aks::{Credentials, OPT_IN_LABEL, is_opted_in};
use poolkeeper_model::k8s::Workload;
use poolkeeper_model::pools::Cluster;
use poolkeeper_model::{
    BlockPath, Change, Finding, Fix, Inventory, Label, NewValue, Platform, Severity,
};

use super::each::{each_cluster, each_placement};

const WEBHOOK_IMAGE: &str = "workload-identity/webhook";

pub(super) fn role_missing(inventory: &Inventory) -> Vec<Finding> {
    each_placement(inventory, |workload, cluster, aks| {
        let image =
            workload.images.iter().find(|image| aks.may_pull(workload, image) == Some(false))?;
        let registry = aks.registry_of(image)?;
        let message = format!("{} cannot pull its image on {}", workload.name, cluster.name);
        let place = Label::new(image.span, "the nodes are not allowed to pull this image");
        let why = "The registry answers 401, unless the role is granted elsewhere.";
        let lack =
            format!("the kubelet identity does not have the role {} here", registry.pull_role);
        let misdirected = registry.control_plane_grants.iter();
        let finding = Finding::new(Severity::Warning, message, place, why)
            .see([Label::new(registry.span, lack)])
            .see(misdirected.map(|&span| {
                Label::new(
                    span,
                    "this role goes to the control plane's identity, which does not pull images",
                )
            }));
        Some(finding)
    })
}

pub(super) fn cluster_role_missing(inventory: &Inventory) -> Vec<Finding> {
    each_cluster(inventory, |cluster, aks| {
        aks.missing_roles.iter().map(|missing| {
            let (role, target) = (missing.role, &missing.target);
            let message =
                format!("the identity of {} has no role on its {}", cluster.name, target.value);
            let why = "AKS fails to create the cluster, unless the role is granted elsewhere.";
            Finding::at(Severity::Warning, message, (target, format!("needs {role}")), why)
                .see([Label::new(missing.identity, "the cluster's identity")])
                .cure(format!(
                    "Grant {role} on the {} to the cluster's identity, and list that role \
                    assignment in the cluster's `depends_on`.",
                    target.value
                ))
        })
    })
}

/// The webhook works alike on every cluster, so this needs none in the input.
pub(super) fn pod_not_opted_in(inventory: &Inventory) -> Vec<Finding> {
    let finding = |workload: &Workload| {
        let identity = workload.identity_on(Platform::Aks)?;
        // A label with the value `false` is a choice.
        let label = workload.pod.labels.get(OPT_IN_LABEL);
        let is_opted_out = label.is_some_and(|label| label.value.as_deref() == Some("false"));
        if !Credentials::lacks_opt_in(workload) || is_opted_out {
            return None;
        }
        let message =
            format!("the pods of {} get no token for their workload identity", workload.name);
        let place = Label::new(
            workload.span,
            format!("its pods do not have the label {OPT_IN_LABEL}: \"true\""),
        );
        let why = "The workload identity webhook skips these pods, so they either fail to log in \
            or use the node's identity.";
        let misplaced = workload.pod.owner_labels.get(OPT_IN_LABEL).filter(|_| label.is_none());
        let finding = Finding::new(Severity::Warning, message, place, why)
            .see([Label::new(identity.span, "their Kubernetes service account has a client id")])
            .see(misplaced.map(|label| Label::new(label.span, "pods do not inherit this label")))
            .on(Platform::Aks);
        Some(Finding { fix: opt_in(workload), ..finding })
    };
    inventory.workloads.iter().filter_map(|placement| finding(&placement.workload)).collect()
}

fn opt_in(workload: &Workload) -> Option<Fix> {
    let beside = workload.pod.labels.values().map(|label| label.span).min()?;
    Some(Fix {
        title: format!("Put the label `{OPT_IN_LABEL}` on the pod template."),
        risk: Some("it grants new access, and replaces the pods".to_owned()),
        reminder: None,
        changes: vec![Change::AddEntries {
            beside,
            within: Vec::new(),
            entries: vec![(OPT_IN_LABEL.into(), "true".into())],
        }],
    })
}

pub(super) fn workload_pool_missing(inventory: &Inventory) -> Vec<Finding> {
    let mut images = inventory.workloads.iter().flat_map(|placement| &placement.workload.images);
    if images.any(|image| image.name.contains(WEBHOOK_IMAGE)) {
        return Vec::new();
    }
    each_placement(inventory, |workload, cluster, aks| {
        if aks.credentials(workload) != Credentials::NoWebhook {
            return None;
        }
        let label = workload.pod.labels.get(OPT_IN_LABEL)?;
        let message = format!(
            "{} needs workload identity, which is not enabled on {}",
            workload.name, cluster.name
        );
        let why = "The pods get no token, unless the workload identity webhook is installed some \
            other way.";
        let switch = aks.workload_identity.span().unwrap_or(cluster.span);
        let finding =
            Finding::at(Severity::Warning, message, (label, "needs workload identity"), why)
                .see([Label::new(switch, "`workload_identity_enabled` is off")]);
        Some(Finding { fix: turn_on(cluster).filter(|_| !aks.is_from_module), ..finding })
    })
}

fn turn_on(cluster: &Cluster) -> Option<Fix> {
    let start =
        cluster.pools.iter().find(|pool| pool.aks().is_some_and(|aks| aks.is_default))?.span;
    let switches = ["oidc_issuer_enabled", "workload_identity_enabled"];
    Some(Fix {
        title: "Turn on workload identity.".to_owned(),
        risk: Some("the OIDC issuer cannot be turned off again".to_owned()),
        reminder: Some("Recreate the pods, so that they get their tokens."),
        changes: vec![Change::Set {
            at: BlockPath { start, up: 0, down: Vec::new() },
            settings: switches.map(|name| (name.to_owned(), NewValue::Switch(true))).into(),
        }],
    })
}

pub(super) fn binding_missing(inventory: &Inventory) -> Vec<Finding> {
    const NAMED: usize = 4;
    let workloads = inventory.workloads.iter().map(|placement| &placement.workload);
    let asking = workloads.filter(|workload| workload.identity_on(Platform::Aks).is_some()).count();
    each_placement(inventory, |workload, _, aks| {
        let identity = workload.identity_on(Platform::Aks).map(|identity| identity.span);
        let label =
            workload.pod.labels.get(OPT_IN_LABEL).filter(|_| is_opted_in(workload) == Some(true));
        let span = identity.or(label.map(|label| label.span))?;
        if aks.trusts(workload)? {
            return None;
        }
        let namespace = workload.pod.namespace.as_deref().unwrap_or("NAMESPACE");
        let subject = format!("system:serviceaccount:{namespace}:{}", workload.pod.service_account);
        let message = format!(
            "no federated credential trusts the Kubernetes service account of {}",
            workload.name
        );
        let why = "Entra ID rejects the pod's token with AADSTS70021, unless a federated \
            credential is defined elsewhere.";
        // A cluster's root module often holds the credentials of its add-ons, and not those of its
        // applications. So only a subject that seems meant for this workload makes a warning.
        let is_only_pair = aks.subjects.len() == 1 && asking <= 1;
        let meant = aks.subjects.iter().filter(|own| is_only_pair || own.resembles(workload));
        let others = Vec::from_iter(
            meant
                .take(NAMED)
                .map(|own| Label::new(own.span, "this credential has a different subject")),
        );
        let severity = if others.is_empty() { Severity::Note } else { Severity::Warning };
        let place = Label::new(span, format!("needs the subject {subject}"));
        Some(Finding::new(severity, message, place, why).see(others))
    })
}
