//! Whether a cluster takes a role's machines as nodes.

use poolkeeper_model::eks::Access;

use super::context::Context;
use super::documents::mentions;
use super::schema::{ACCESS_ENTRY, CLUSTER, NODE_GROUP, ROLE};
use crate::resources::{Item, Resource};

pub(super) fn read(role: &Resource, context: &Context) -> Access {
    let Some(cluster) = context.cluster else { return Access::Unknown };
    let account = context.account;
    let (groups, has_all_groups) = account.referring((NODE_GROUP, "node_role_arn", ROLE), role);
    let (entries, has_all_entries) = account.referring((ACCESS_ENTRY, "principal_arn", ROLE), role);
    let is_for_nodes =
        |entry: &&Resource| entry.at("type").known().is_some_and(|kind| kind.starts_with("EC2"));
    if !groups.is_empty() || entries.iter().any(is_for_nodes) {
        return Access::Granted;
    }
    let is_api_only = cluster.at("access_config.authentication_mode").is("API") == Some(true);
    if !is_api_only && may_be_mapped(role, context) {
        return Access::Unknown;
    }
    let is_standard = |entry: &&&Resource| {
        entry.at("type").is_absent() || entry.at("type").is("STANDARD") == Some(true)
    };
    if let Some(entry) = entries.iter().find(is_standard) {
        return Access::Standard {
            entry: entry.body.span,
            is_decisive: is_api_only && account.all(CLUSTER).count() == 1,
        };
    }
    // An entry for an unknown principal matters only if it may be a node's.
    let may_be_its_own = |entry: &Resource| {
        !is_standard(&&entry) && account.find(ROLE, entry.at("principal_arn")).is_none()
    };
    let is_open = !has_all_groups
        || !entries.is_empty()
        || !has_all_entries && account.all(ACCESS_ENTRY).any(may_be_its_own);
    if is_open || account.may_hide_in_cluster(&["karpenter", "node-group", "access_entr"]) {
        Access::Unknown
    } else {
        Access::Missing
    }
}

/// Whether the `aws-auth` ConfigMap may name the role.
fn may_be_mapped(role: &Resource, context: &Context) -> bool {
    let named = context.near_of_kind("ConfigMap").filter(|map| map.name() == Some("aws-auth"));
    let mut maps = context.near_of_kind("").chain(named);
    let may_name_it = |roles: &Item| {
        let is_plain = roles.known().is_some_and(|text| !text.contains("${"));
        !is_plain || role.at("name").known().is_none_or(|name| mentions(roles, &[name]))
    };
    context.account.may_hide_in_cluster(&["auth"])
        || context.account.runs_commands
        || maps.any(|map| map.at("data.mapRoles").item().is_none_or(may_name_it))
}
