//! The roles that a cluster's two identities need: the kubelet's to pull, and the control plane's.

use poolkeeper_model::aks::{MissingRole, Registry};
use poolkeeper_model::pools::InputKind;

use super::context::ClusterContext;
use super::grants::{Grants, Principal, Target};
use super::names::same;
use super::schema::{IDENTITY, REGISTRY, ZONE};
use crate::resources::{Resource, Text};

const PULL_ROLES: &[&str] = &["acrpull", "acrpush", "reader", "contributor", "owner"];
/// A registry with permissions by repository honours only these.
const REPOSITORY_ROLES: &[&str] = &[
    "container registry repository reader",
    "container registry repository writer",
    "container registry repository contributor",
];
const ASSIGN_ROLES: &[&str] = &["managed identity operator", "contributor", "owner"];
const ZONE_ROLES: &[&str] =
    &["private dns zone contributor", "network contributor", "contributor", "owner"];

pub(super) fn registries(context: &ClusterContext, grants: &Grants) -> Vec<Registry> {
    let kubelet = kubelet(context, grants);
    let control_plane = Vec::from_iter(
        [Principal::ControlPlaneOf(context.cluster.id)]
            .into_iter()
            .chain(control_plane_identity(context).map(|own| Principal::Identity(own.id))),
    );
    let registry = |&resource: &&Resource| {
        let name = resource.at("name").known()?.to_lowercase();
        let target = Target { id: resource.at("id"), resource: Some(resource) };
        let by_repository = resource.at("role_assignment_mode").is("AbacRepositoryPermissions");
        let roles = &match by_repository {
            Some(true) => REPOSITORY_ROLES.to_vec(),
            _ if resource.is_data => [PULL_ROLES, REPOSITORY_ROLES].concat(),
            _ => PULL_ROLES.to_vec(),
        };
        // `azapi` is the only way to set the mode with older providers.
        let is_mode_known = by_repository.is_some() && !context.lookup.has_raw("/registries");
        let has_role = kubelet.as_ref().filter(|_| is_mode_known);
        let has_role = has_role.and_then(|kubelet| grants.any_gives(kubelet, roles, target));
        let misdirected = grants.all.iter().filter(|grant| {
            has_role == Some(false)
                && grants.gives(grant, &control_plane, roles, target) == Some(true)
        });
        let control_plane_grants = Vec::from_iter(misdirected.map(|grant| grant.span));
        // The roles on a registry that is only read are kept with it, unless one is attempted here.
        let has_role = has_role
            .filter(|&has_role| has_role || !resource.is_data || !control_plane_grants.is_empty());
        Some(Registry {
            name,
            span: resource.body.span,
            is_readable: match resource.at("anonymous_pull_enabled").is_on() {
                Some(true) => Some(true),
                Some(false) => has_role,
                None => has_role.filter(|&has_role| has_role),
            },
            pull_role: match by_repository {
                Some(true) => "Container Registry Repository Reader",
                _ => "AcrPull",
            },
            control_plane_grants,
        })
    };
    context.lookup.all(REGISTRY).iter().filter_map(registry).collect()
}

/// The names that the nodes' identity has in grants, or `None` if it is kept somewhere else.
fn kubelet(context: &ClusterContext, grants: &Grants) -> Option<Vec<Principal>> {
    let cluster = context.cluster;
    let own = Principal::KubeletOf(cluster.id);
    let object_id = cluster.at("kubelet_identity.object_id");
    match grants.principal(object_id) {
        // A service principal's own grants count as unknown, so only their absence shows.
        _ if !cluster.at("service_principal").is_absent() => {
            let client = cluster.at("service_principal.client_id").text()?.with_placeholders();
            (client.contains("azuread_") && !client.contains("data.")).then(Vec::new)
        }
        _ if object_id.is_absent() => Some(vec![own]),
        Principal::Unknown | Principal::Other => None,
        named => Some(vec![own, named]),
    }
}

fn control_plane_identity<'g>(context: &ClusterContext<'_, 'g>) -> Option<&'g Resource> {
    context.lookup.find_only(IDENTITY, context.cluster.at("identity.identity_ids"))
}

/// An identity that is declared somewhere else has its roles there, so only a declared one is judged.
pub(super) fn missing_for_control_plane(
    context: &ClusterContext,
    grants: &Grants,
) -> Vec<MissingRole> {
    let cluster = context.cluster;
    let is_new = cluster.input_kind == InputKind::Written;
    let Some(identity) = control_plane_identity(context).filter(|_| is_new) else {
        return Vec::new();
    };
    let needs = [
        (
            "kubelet_identity.user_assigned_identity_id",
            IDENTITY,
            ASSIGN_ROLES,
            "Managed Identity Operator",
            "kubelet identity",
        ),
        (
            "private_dns_zone_id",
            ZONE,
            ZONE_ROLES,
            "Private DNS Zone Contributor",
            "private DNS zone",
        ),
    ];
    let missing = needs.into_iter().filter_map(|(argument, kind, roles, role, noun)| {
        let id = cluster.at(argument);
        let (item, resource) = (id.item()?, context.lookup.find(kind, id));
        // An id may be null or a keyword if it is unknown, and AKS owns what is in the nodes' group.
        let is_needed = match resource {
            Some(resource) => !is_in_node_group(resource, cluster),
            None => kind == ZONE && is_zone_id(item.text()?),
        };
        let has_role = grants.any_gives(
            &[Principal::Identity(identity.id)],
            roles,
            Target { id, resource },
        )?;
        (is_needed && !has_role).then(|| MissingRole {
            role,
            target: item.given(noun),
            identity: identity.body.span,
        })
    });
    missing.collect()
}

fn is_zone_id(text: &Text) -> bool {
    text.is_attribute_of(ZONE, "id") || text.known_start().starts_with('/')
}

fn is_in_node_group(resource: &Resource, cluster: &Resource) -> bool {
    let groups =
        resource.at("resource_group_name").text().zip(cluster.at("node_resource_group").text());
    groups.is_some_and(|(own, nodes)| same(own, nodes) == Some(true))
}
