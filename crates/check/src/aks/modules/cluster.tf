# Azure/aks/azurerm, versions 7 to 11. An input that was renamed is read under both of its names.

variable "prefix" { default = "" }
variable "agents_pool_name" { default = "nodepool" }
variable "agents_size" { default = "Standard_D2s_v3" }
variable "agents_count" { default = 2 }
variable "agents_pool_max_surge" { default = MAJOR >= 9 ? "10%" : null }
variable "agents_pool_kubelet_configs" { default = [] }
variable "enable_auto_scaling" { default = false }
variable "auto_scaling_enabled" { default = var.enable_auto_scaling }
variable "os_disk_size_gb" { default = 50 }
variable "network_plugin" { default = "kubenet" }
variable "identity_type" { default = "SystemAssigned" }
variable "client_id" { default = "" }
variable "aci_connector_linux_enabled" { default = false }
variable "attached_acr_id_map" { default = {} }
variable "network_contributor_role_assigned_subnet_ids" { default = {} }
variable "node_pools" { default = {} }

resource "azurerm_kubernetes_cluster" "main" {
  name                          = var.cluster_name != null ? var.cluster_name : "${var.prefix}-aks"
  location                      = var.location
  resource_group_name           = var.resource_group_name
  node_resource_group           = var.node_resource_group
  kubernetes_version            = var.kubernetes_version
  automatic_upgrade_channel     = var.automatic_channel_upgrade
  private_cluster_enabled       = var.private_cluster_enabled
  private_dns_zone_id           = var.private_dns_zone_id
  workload_identity_enabled     = var.workload_identity_enabled
  ai_toolchain_operator_enabled = var.ai_toolchain_operator_enabled
  http_proxy_config             = var.http_proxy_config
  node_provisioning_profile     = var.node_provisioning_profile
  aci_connector_linux           = var.aci_connector_linux_enabled ? [{ subnet_name = var.aci_connector_linux_subnet_name }] : []

  default_node_pool {
    name                         = var.agents_pool_name
    vm_size                      = var.agents_size
    auto_scaling_enabled         = var.auto_scaling_enabled
    node_count                   = var.auto_scaling_enabled ? null : var.agents_count
    min_count                    = var.auto_scaling_enabled ? var.agents_min_count : null
    max_count                    = var.auto_scaling_enabled ? var.agents_max_count : null
    max_pods                     = var.agents_max_pods
    node_labels                  = var.agents_labels
    node_taints                  = var.agents_taints
    only_critical_addons_enabled = var.only_critical_addons_enabled
    orchestrator_version         = var.orchestrator_version
    os_disk_size_gb              = var.os_disk_size_gb
    os_disk_type                 = var.os_disk_type
    os_sku                       = var.os_sku
    vnet_subnet_id               = MAJOR >= 10 ? try(var.vnet_subnet.id, null) : var.vnet_subnet_id
    pod_subnet_id                = MAJOR >= 10 ? try(var.pod_subnet.id, null) : var.pod_subnet_id
    zones                        = var.agents_availability_zones
    kubelet_config               = var.agents_pool_kubelet_configs

    upgrade_settings {
      max_surge = var.agents_pool_max_surge
    }
  }

  network_profile {
    network_plugin      = var.network_plugin
    network_plugin_mode = var.network_plugin_mode
    outbound_type       = var.net_profile_outbound_type
    pod_cidr            = var.net_profile_pod_cidr
    pod_cidrs           = var.net_profile_pod_cidrs
    service_cidr        = var.net_profile_service_cidr
    service_cidrs       = var.net_profile_service_cidrs
    dns_service_ip      = var.net_profile_dns_service_ip

    load_balancer_profile {
      outbound_ports_allocated  = var.load_balancer_profile_enabled == true ? var.load_balancer_profile_outbound_ports_allocated : null
      managed_outbound_ip_count = var.load_balancer_profile_managed_outbound_ip_count
      outbound_ip_address_ids   = var.load_balancer_profile_outbound_ip_address_ids
      outbound_ip_prefix_ids    = var.load_balancer_profile_outbound_ip_prefix_ids
    }
  }

  api_server_access_profile {
    authorized_ip_ranges                = var.api_server_authorized_ip_ranges
    virtual_network_integration_enabled = var.api_server_subnet_id != null
  }

  dynamic "identity" {
    for_each = var.client_id == "" ? [var.identity_type] : []
    content {
      type         = identity.value
      identity_ids = var.identity_ids
    }
  }

  dynamic "service_principal" {
    for_each = var.client_id == "" ? [] : [var.client_id]
    content {
      client_id = service_principal.value
    }
  }

  dynamic "kubelet_identity" {
    for_each = var.kubelet_identity == null ? [] : [var.kubelet_identity]
    content {
      object_id                 = try(kubelet_identity.value.object_id, null)
      user_assigned_identity_id = try(kubelet_identity.value.user_assigned_identity_id, null)
    }
  }
}

resource "azurerm_role_assignment" "acr" {
  for_each             = var.attached_acr_id_map
  role_definition_name = "AcrPull"
  principal_id         = azurerm_kubernetes_cluster.main.kubelet_identity[0].object_id
  scope                = each.value
}

resource "azurerm_role_assignment" "network_contributor_on_subnet" {
  for_each             = var.network_contributor_role_assigned_subnet_ids
  role_definition_name = "Network Contributor"
  principal_id         = local.not_known
  scope                = each.value
}

output "aks_id" { value = azurerm_kubernetes_cluster.main.id }
output "aks_name" { value = azurerm_kubernetes_cluster.main.name }
output "cluster_identity" { value = azurerm_kubernetes_cluster.main.identity[0] }
output "kubelet_identity" { value = azurerm_kubernetes_cluster.main.kubelet_identity }
output "oidc_issuer_url" { value = azurerm_kubernetes_cluster.main.oidc_issuer_url }
