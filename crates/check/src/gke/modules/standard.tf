# The cluster of the modules that have node pools. Its default pool is shaped like the first of them.

variable "node_pools" { default = [{ name = "default-node-pool" }] }
variable "windows_node_pools" { default = [] }
variable "node_pools_labels" { default = {} }
variable "node_pools_resource_labels" { default = {} }
variable "node_pools_metadata" { default = {} }
variable "node_pools_taints" { default = {} }
variable "node_pools_tags" { default = {} }
variable "node_pools_oauth_scopes" { default = {} }
variable "node_pools_linux_node_configs_sysctls" { default = {} }
variable "node_pools_cgroup_mode" { default = {} }
variable "cluster_autoscaling" { default = { enabled = false } }
variable "default_max_pods_per_node" { default = 110 }
variable "node_metadata" { default = "GKE_METADATA" }
variable "sandbox_enabled" { default = false }

locals {
  first         = length(var.node_pools) == 0 ? {} : var.node_pools[0]
  scopes        = try(var.node_pools_oauth_scopes.all, ["https://www.googleapis.com/auth/cloud-platform"])
  cgroup_mode   = try(var.node_pools_cgroup_mode.all, "")
  limits        = var.cluster_autoscaling
  auto_upgrades = var.regional || (IS_BETA || RELEASE >= 2600) && local.has_channel

  # A release ignores the keys of a pool that it does not know yet.
  kubelet_keys = concat(
    IS_BETA || RELEASE >= 3200 ? ["cpu_manager_policy", "cpu_cfs_quota", "cpu_cfs_quota_period"] : [],
    RELEASE >= (IS_BETA ? 3101 : 3200) ? ["pod_pids_limit"] : [],
    RELEASE < 3700 ? [] : [
      "allowed_unsafe_sysctls",
      "container_log_max_files",
      "container_log_max_size",
      "image_gc_high_threshold_percent",
      "image_gc_low_threshold_percent",
      "image_maximum_gc_age",
      "image_minimum_gc_age",
    ],
  )
}

resource "google_container_cluster" "primary" {
  name                      = var.name
  project                   = var.project_id
  resource_labels           = var.cluster_resource_labels
  location                  = local.location
  node_locations            = local.zones
  network                   = local.network
  subnetwork                = local.subnet
  min_master_version        = local.version
  cluster_ipv4_cidr         = var.cluster_ipv4_cidr
  ip_allocation_policy      = local.ranges
  private_cluster_config    = local.privacy
  workload_identity_config  = { workload_pool = local.workload_pool }
  default_max_pods_per_node = var.default_max_pods_per_node
  datapath_provider         = var.datapath_provider
  network_policy            = { enabled = var.network_policy }
  logging_service           = var.logging_service
  monitoring_service        = var.monitoring_service
  remove_default_node_pool  = var.remove_default_node_pool

  node_pool_auto_config = {
    network_tags      = { tags = local.automatic_tags }
    linux_node_config = { cgroup_mode = RELEASE >= 3900 ? local.cgroup_mode : null }
  }

  cluster_autoscaling {
    enabled                       = local.limits.enabled
    default_compute_class_enabled = try(local.limits.enable_default_compute_class, var.default_compute_class_enabled)
    resource_limits = [
      { resource_type = "cpu", minimum = try(local.limits.min_cpu_cores, null), maximum = try(local.limits.max_cpu_cores, null) },
      { resource_type = "memory", minimum = try(local.limits.min_memory_gb, null), maximum = try(local.limits.max_memory_gb, null) },
    ]
    auto_provisioning_defaults {
      has_module_access = true

      service_account = local.account
      oauth_scopes    = local.scopes
      disk_size       = try(local.limits.disk_size, null)
      disk_type       = try(local.limits.disk_type, null)
      image_type      = try(local.limits.image_type, null)
    }
  }

  node_pool {
    name               = "default-pool"
    initial_node_count = var.initial_node_count
    node_config {
      machine_type             = lookup(local.first, "machine_type", "e2-medium")
      image_type               = lookup(local.first, "image_type", "COS_CONTAINERD")
      disk_type                = RELEASE >= 3602 ? lookup(local.first, "disk_type", null) : null
      service_account          = lookup(local.first, "service_account", local.account)
      metadata                 = try(var.node_pools_metadata.all, null)
      workload_metadata_config = { mode = var.node_metadata }
      tags = concat(
        [local.tag, "${local.tag}-default-pool"],
        try(var.node_pools_tags.all, []),
        try(var.node_pools_tags[local.first.name], []),
      )
      dynamic "sandbox_config" {
        for_each = !IS_BETA ? [] : lookup(local.first, "sandbox_enabled", var.sandbox_enabled) ? [1] : []
        content { type = "gvisor" }
      }
    }
  }
}
