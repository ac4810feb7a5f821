# gke-standard-cluster and gke-autopilot-cluster, whose variables are shaped like the resource's blocks.

variable "project_id" { default = var.project }
variable "node_pool" { default = [] }
variable "remove_default_node_pool" { default = true }
variable "default_max_pods_per_node" { default = 110 }
variable "private_cluster_config" {
  default  = { enable_private_nodes = true }
  nullable = true
}

resource "google_container_cluster" "main" {
  name                      = var.name
  resource_labels           = var.resource_labels
  project                   = var.project_id
  location                  = var.location
  node_locations            = var.node_locations
  network                   = var.network
  subnetwork                = var.subnetwork
  enable_autopilot          = IS_AUTOPILOT
  min_master_version        = var.min_master_version
  node_version              = var.node_version
  initial_node_count        = var.initial_node_count
  remove_default_node_pool  = var.remove_default_node_pool
  default_max_pods_per_node = var.default_max_pods_per_node
  ip_allocation_policy      = var.ip_allocation_policy
  private_cluster_config    = var.private_cluster_config
  workload_identity_config  = var.workload_identity_config
  datapath_provider         = var.datapath_provider
  network_policy            = var.network_policy
  logging_service           = var.logging_service
  logging_config            = var.logging_config
  monitoring_service        = var.monitoring_service
  monitoring_config         = var.monitoring_config
  cluster_autoscaling       = var.cluster_autoscaling
  node_pool_auto_config     = var.node_pool_auto_config
  node_config               = var.node_config
  node_pool                 = [for pool in var.node_pool : merge(pool, try(pool.node_count, null) == null ? { node_count = 1 } : {})]
}

output "cluster_id" { value = google_container_cluster.main.id }
output "cluster_name" { value = google_container_cluster.main.name }
output "location" { value = google_container_cluster.main.location }
output "node_locations" { value = google_container_cluster.main.node_locations }
output "min_master_version" { value = google_container_cluster.main.min_master_version }
