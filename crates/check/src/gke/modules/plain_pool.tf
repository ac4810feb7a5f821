# gke-node-pool, whose variables are shaped like the resource's blocks.

variable "node_count" {
  default  = 1
  nullable = true
}
variable "autoscaling" {
  default  = { min_node_count = 1, max_node_count = 100 }
  nullable = true
}
variable "node_config" {
  default  = { disk_type = "pd-standard", workload_metadata_config = { mode = "GKE_METADATA" } }
  nullable = true
}

locals {
  total_min = try(var.autoscaling.total_min_node_count, null)
  total_max = try(var.autoscaling.total_max_node_count, null)
}

resource "google_container_node_pool" "main" {
  name               = var.name
  name_prefix        = var.name_prefix
  cluster            = var.cluster
  location           = var.location
  node_locations     = var.node_locations
  version            = var.kubernetes_version
  node_count         = var.node_count
  initial_node_count = var.initial_node_count
  max_pods_per_node  = var.max_pods_per_node
  node_config        = var.node_config
  network_config     = var.network_config
  upgrade_settings   = var.upgrade_settings
  autoscaling = var.autoscaling == null ? null : {
    min_node_count       = local.total_min == null ? try(var.autoscaling.min_node_count, null) : null
    max_node_count       = local.total_max == null ? try(var.autoscaling.max_node_count, null) : null
    total_min_node_count = local.total_min
    total_max_node_count = local.total_max
  }
}

output "name" { value = google_container_node_pool.main.name }
