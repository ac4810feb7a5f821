# The cluster of the beta-autopilot-* modules.

resource "google_container_cluster" "primary" {
  name                     = var.name
  resource_labels          = var.cluster_resource_labels
  project                  = var.project_id
  location                 = local.location
  node_locations           = local.zones
  network                  = local.network
  subnetwork               = local.subnet
  min_master_version       = local.version
  enable_autopilot         = true
  ip_allocation_policy     = local.ranges
  private_cluster_config   = local.privacy
  workload_identity_config = { workload_pool = local.workload_pool }
  cluster_autoscaling = {
    auto_provisioning_defaults = { service_account = RELEASE >= 2500 ? local.account : null }
  }
  node_pool_auto_config = {
    network_tags      = { tags = local.automatic_tags }
    linux_node_config = { cgroup_mode = var.node_pools_cgroup_mode }
  }
}
