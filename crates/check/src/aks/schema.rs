//! The azurerm provider's resource types, and which of them belong to which.

use poolkeeper_model::Platform;

use crate::resources::Schema;

pub(super) const CLUSTER: &str = "azurerm_kubernetes_cluster";
pub(super) const NODE_POOL: &str = "azurerm_kubernetes_cluster_node_pool";
pub(super) const GROUP: &str = "azurerm_resource_group";
pub(super) const NETWORK: &str = "azurerm_virtual_network";
pub(super) const SUBNET: &str = "azurerm_subnet";
pub(super) const DNS_SERVERS: &str = "azurerm_virtual_network_dns_servers";
pub(super) const ZONE: &str = "azurerm_private_dns_zone";
pub(super) const ZONE_LINK: &str = "azurerm_private_dns_zone_virtual_network_link";
pub(super) const ROUTE_TABLE: &str = "azurerm_route_table";
pub(super) const ROUTE: &str = "azurerm_route";
pub(super) const SUBNET_ROUTES: &str = "azurerm_subnet_route_table_association";
pub(super) const SECURITY_GROUP: &str = "azurerm_network_security_group";
pub(super) const SECURITY_RULE: &str = "azurerm_network_security_rule";
pub(super) const SUBNET_SECURITY: &str = "azurerm_subnet_network_security_group_association";
pub(super) const NAT: &str = "azurerm_nat_gateway";
pub(super) const SUBNET_NAT: &str = "azurerm_subnet_nat_gateway_association";
pub(super) const NAT_ADDRESS: &str = "azurerm_nat_gateway_public_ip_association";
pub(super) const NAT_PREFIX: &str = "azurerm_nat_gateway_public_ip_prefix_association";
pub(super) const PUBLIC_ADDRESS: &str = "azurerm_public_ip";
pub(super) const PUBLIC_PREFIX: &str = "azurerm_public_ip_prefix";
pub(super) const FIREWALL: &str = "azurerm_firewall";
pub(super) const IDENTITY: &str = "azurerm_user_assigned_identity";
pub(super) const ASSIGNMENT: &str = "azurerm_role_assignment";
pub(super) const CREDENTIAL: &str = "azurerm_federated_identity_credential";
pub(super) const APP_CREDENTIAL: &str = "azuread_application_federated_identity_credential";
pub(super) const REGISTRY: &str = "azurerm_container_registry";
pub(super) const HELM_RELEASE: &str = "helm_release";
/// These make or change any Azure resource, in a form that is not read here.
pub(super) const RAW_TYPES: [&str; 2] = ["azapi_resource", "azapi_update_resource"];

/// Each type that belongs to another, with the argument that names the other, and the other's type.
pub(super) const PARENTS: &[(&str, &str, &str)] = &[
    (NODE_POOL, "kubernetes_cluster_id", CLUSTER),
    (SUBNET, "virtual_network_name", NETWORK),
    (DNS_SERVERS, "virtual_network_id", NETWORK),
    (ZONE_LINK, "private_dns_zone_name", ZONE),
    (ROUTE, "route_table_name", ROUTE_TABLE),
    (SECURITY_RULE, "network_security_group_name", SECURITY_GROUP),
    (SUBNET_ROUTES, "subnet_id", SUBNET),
    (SUBNET_SECURITY, "subnet_id", SUBNET),
    (SUBNET_NAT, "subnet_id", SUBNET),
    (NAT_ADDRESS, "nat_gateway_id", NAT),
    (NAT_PREFIX, "nat_gateway_id", NAT),
];
const OTHER_TYPES: &[&str] = &[
    GROUP,
    PUBLIC_ADDRESS,
    PUBLIC_PREFIX,
    FIREWALL,
    IDENTITY,
    ASSIGNMENT,
    CREDENTIAL,
    APP_CREDENTIAL,
    REGISTRY,
    HELM_RELEASE,
];

pub(super) const SCHEMA: Schema = Schema {
    platform: Platform::Aks,
    cluster_types: &[CLUSTER],
    pool_types: &[NODE_POOL],
    is_relevant,
    data_types: &[GROUP, REGISTRY, SUBNET],
    maps: &["node_labels", "tags"],
    inherited: |_| &[],
    identifying: &["name", "resource_group_name", "kubernetes_cluster_id"],
};

fn is_relevant(kind: &str) -> bool {
    PARENTS.iter().any(|&(child, _, parent)| kind == child || kind == parent)
        || OTHER_TYPES.contains(&kind)
        || RAW_TYPES.contains(&kind)
}
