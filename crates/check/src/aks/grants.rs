//! Role assignments: who holds which role, and on what.

use std::collections::HashMap;

use poolkeeper_source::Span;

use super::lookup::Lookup;
use super::names::{is_same_resource, same};
use super::schema::{ASSIGNMENT, CLUSTER, GROUP, IDENTITY, RAW_TYPES};
use crate::resources::{Field, Item, Resource};

/// Built-in roles have these beginnings. Any other name may be a custom role, which may allow anything.
const BUILT_IN: &[&str] = &[
    "acr",
    "azure kubernetes service",
    "container registry",
    "contributor",
    "dns zone contributor",
    "key vault",
    "log analytics",
    "managed identity",
    "monitoring",
    "network contributor",
    "owner",
    "private dns zone contributor",
    "reader",
    "storage",
    "virtual machine",
];

/// Each number is a resource's index in the graph.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Principal {
    /// The identity that a cluster's nodes use.
    KubeletOf(usize),
    /// The system-assigned identity of a cluster's control plane.
    ControlPlaneOf(usize),
    Identity(usize),
    /// Someone who is known to be neither a cluster's identity nor a group.
    Other,
    Unknown,
}

pub(super) struct Grant<'g> {
    pub span: Span,
    principal: Principal,
    /// The name of a built-in role, in small letters.
    role: Option<String>,
    scope: Field<'g>,
}

pub(super) struct Grants<'a, 'g> {
    lookup: &'a Lookup<'g>,
    /// The principals whose ids are known, as they are in a state.
    by_id: HashMap<&'g str, Principal>,
    pub all: Vec<Grant<'g>>,
}

/// What a role is needed on. `resource` is its declaration, if the input has that.
#[derive(Clone, Copy)]
pub(super) struct Target<'g> {
    pub id: Field<'g>,
    pub resource: Option<&'g Resource>,
}

impl<'a, 'g> Grants<'a, 'g> {
    pub fn of(lookup: &'a Lookup<'g>) -> Grants<'a, 'g> {
        let of_clusters = lookup.all(CLUSTER).iter().flat_map(|&cluster| {
            [
                (cluster.at("kubelet_identity.object_id"), Principal::KubeletOf(cluster.id)),
                (cluster.at("identity.principal_id"), Principal::ControlPlaneOf(cluster.id)),
            ]
        });
        let identities = lookup.all(IDENTITY).iter();
        let identities =
            identities.map(|&own| (own.at("principal_id"), Principal::Identity(own.id)));
        let by_id = of_clusters.chain(identities).filter_map(|(id, who)| Some((id.known()?, who)));
        let mut grants = Grants { lookup, by_id: by_id.collect(), all: Vec::new() };
        let grant = |&assignment: &&'g Resource| Grant {
            span: assignment.body.span,
            principal: grants.principal(assignment.at("principal_id")),
            role: assignment
                .at("role_definition_name")
                .known()
                .map(str::to_lowercase)
                .filter(|role| BUILT_IN.iter().any(|start| role.starts_with(start))),
            scope: assignment.at("scope"),
        };
        grants.all = lookup.all(ASSIGNMENT).iter().map(grant).collect();
        grants
    }

    pub fn principal(&self, id: Field) -> Principal {
        id.item().and_then(|id| self.known_principal(id)).unwrap_or(Principal::Unknown)
    }

    fn known_principal(&self, id: &Item) -> Option<Principal> {
        if let Some(id) = id.known() {
            return self.by_id.get(id).copied();
        }
        // A plan does not show what a local holds, so the value may come from there.
        if id.references.iter().any(|reference| reference.starts_with("local.")) {
            return None;
        }
        let name = id.text()?.with_placeholders() + &id.references.join(" ");
        let is_kubelets = name.contains(".kubelet_identity");
        let is_system_assigned = (name.contains(".identity[") || name.contains(".identity."))
            && !name.contains(IDENTITY);
        match (self.lookup.any(id), is_kubelets, is_system_assigned) {
            (Some(identity), ..) if identity.kind == IDENTITY => {
                Some(Principal::Identity(identity.id))
            }
            (Some(cluster), true, false) if cluster.kind == CLUSTER => {
                Some(Principal::KubeletOf(cluster.id))
            }
            (Some(cluster), false, true) if cluster.kind == CLUSTER => {
                Some(Principal::ControlPlaneOf(cluster.id))
            }
            (_, false, true) if name.contains("azurerm_") => Some(Principal::Other),
            _ if !id.references.is_empty() => None,
            _ => name.contains("data.azurerm_client_config.").then_some(Principal::Other),
        }
    }

    /// Whether a grant gives one of `roles` on `target` to a holder with any of these names.
    pub fn gives(
        &self,
        grant: &Grant,
        holder: &[Principal],
        roles: &[&str],
        target: Target,
    ) -> Option<bool> {
        let is_holder =
            (grant.principal != Principal::Unknown).then(|| holder.contains(&grant.principal));
        let is_role = grant.role.as_deref().map(|role| roles.contains(&role));
        if is_holder == Some(false) || is_role == Some(false) {
            return Some(false);
        }
        if self.covers(grant.scope, target)? { is_holder.and(is_role) } else { Some(false) }
    }

    /// Whether any grant does. A part of the input that is missing may hold one.
    pub fn any_gives(&self, holder: &[Principal], roles: &[&str], target: Target) -> Option<bool> {
        let mut is_sure = self.lookup.graph.is_complete && !self.lookup.has_raw("/roleassignments");
        for grant in &self.all {
            match self.gives(grant, holder, roles, target) {
                Some(true) => return Some(true),
                verdict => is_sure &= verdict.is_some(),
            }
        }
        is_sure.then_some(false)
    }

    /// A role on a subscription or a resource group holds for all that is in it.
    fn covers(&self, scope: Field, target: Target) -> Option<bool> {
        let text = scope.text()?;
        if let Some((scope, id)) = text.known().zip(target.id.known()) {
            let [scope, id] =
                [scope, id].map(|id| format!("{}/", id.trim_end_matches('/').to_lowercase()));
            return (!scope.contains("/managementgroups/")).then(|| id.starts_with(&scope));
        }
        if target.id.text().is_some_and(|id| same(id, text) == Some(true)) {
            return Some(true);
        }
        match (self.lookup.any(scope.item()?), target.resource) {
            (Some(group), resource) if group.kind == GROUP => {
                same(group.at("name").text()?, resource?.at("resource_group_name").text()?)
            }
            (Some(raw), _) if RAW_TYPES.contains(&raw.kind.as_str()) => None,
            (Some(read), Some(resource)) if read.is_data && read.kind == resource.kind => {
                if read.id == resource.id { Some(true) } else { is_same_resource(read, resource) }
            }
            (Some(declared), Some(resource)) => Some(declared.id == resource.id),
            _ => None,
        }
    }
}
