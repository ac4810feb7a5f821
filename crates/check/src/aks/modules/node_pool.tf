# The entries of `node_pools` in Azure/aks/azurerm.

resource "azurerm_kubernetes_cluster_node_pool" "RESOURCE_NAME" {
  for_each              = { for key, pool in var.node_pools : key => pool if IS_OF_THIS_KIND }
  declared_at           = each.value
  kubernetes_cluster_id = azurerm_kubernetes_cluster.main.id
  name                  = "${each.value.name}NAME_ENDING"
  auto_scaling_enabled  = try(each.value.auto_scaling_enabled, each.value.enable_auto_scaling, null)
  vnet_subnet_id        = try(each.value.vnet_subnet.id, each.value.vnet_subnet_id, null)
  pod_subnet_id         = try(each.value.pod_subnet.id, each.value.pod_subnet_id, null)
  vm_size               = try(each.value.vm_size, null)
  mode                  = try(each.value.mode, null)
  priority              = try(each.value.priority, null)
  node_count            = try(each.value.node_count, null)
  min_count             = try(each.value.min_count, null)
  max_count             = try(each.value.max_count, null)
  max_pods              = try(each.value.max_pods, null)
  node_labels           = try(each.value.node_labels, null)
  node_taints           = try(each.value.node_taints, null)
  orchestrator_version  = try(each.value.orchestrator_version, null)
  os_disk_size_gb       = try(each.value.os_disk_size_gb, null)
  os_disk_type          = try(each.value.os_disk_type, null)
  os_sku                = try(each.value.os_sku, null)
  os_type               = try(each.value.os_type, null)
  zones                 = try(each.value.zones, null)
  kubelet_config        = try(each.value.kubelet_config, null)
  upgrade_settings      = try(each.value.upgrade_settings, null)
}
