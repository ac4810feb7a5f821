# One list of pools: `node_pools` or `windows_node_pools`.

resource "google_container_node_pool" "POOL_RESOURCE" {
  for_each    = { for pool in var.POOL_LIST : pool.name => pool }
  declared_at = each.value

  node_locations_text = lookup(each.value, "node_locations", null)

  name              = IS_UPDATE_VARIANT ? "${each.value.name}-${local.random_suffix}" : each.value.name
  cluster           = local.cluster.name
  location          = local.location
  node_locations    = compact(split(",", lookup(each.value, "node_locations", "")))
  version           = lookup(each.value, "auto_upgrade", RELEASE >= 2102 && local.auto_upgrades) ? null : lookup(each.value, "version", local.cluster.min_master_version)
  max_pods_per_node = lookup(each.value, "max_pods_per_node", null)

  node_count         = lookup(each.value, "autoscaling", true) ? null : lookup(each.value, "node_count", 1)
  initial_node_count = !lookup(each.value, "autoscaling", true) ? null : try(each.value.initial_node_count, each.value.min_count, 1)
  autoscaling = !lookup(each.value, "autoscaling", true) ? null : {
    min_node_count       = RELEASE >= 2600 && contains(keys(each.value), "total_min_count") ? null : lookup(each.value, "min_count", 1)
    max_node_count       = RELEASE >= 2600 && contains(keys(each.value), "total_max_count") ? null : lookup(each.value, "max_count", 100)
    total_min_node_count = RELEASE >= 2400 ? lookup(each.value, "total_min_count", null) : null
    total_max_node_count = RELEASE >= 2400 ? lookup(each.value, "total_max_count", null) : null
  }

  upgrade_settings = !IS_BETA && RELEASE < 2200 ? null : RELEASE >= 2600 && lookup(each.value, "strategy", "SURGE") != "SURGE" ? {
    strategy        = each.value.strategy
    max_surge       = null
    max_unavailable = null
    } : {
    strategy        = null
    max_surge       = lookup(each.value, "max_surge", 1)
    max_unavailable = lookup(each.value, "max_unavailable", 0)
  }

  network_config {
    pod_range            = IS_BETA || RELEASE >= 3000 ? lookup(each.value, "pod_range", null) : null
    enable_private_nodes = RELEASE >= 3601 ? lookup(each.value, "enable_private_nodes", null) : null
  }

  node_config {
    machine_type    = lookup(each.value, "machine_type", "e2-medium")
    image_type      = lookup(each.value, "image_type", "COS_CONTAINERD")
    disk_type       = lookup(each.value, "disk_type", "pd-standard")
    disk_size_gb    = lookup(each.value, "disk_size_gb", 100)
    spot            = IS_BETA || RELEASE >= 2200 ? lookup(each.value, "spot", null) : null
    preemptible     = lookup(each.value, "preemptible", null)
    service_account = lookup(each.value, "service_account", local.account)
    oauth_scopes    = concat(local.scopes, try(var.node_pools_oauth_scopes[each.key], []))
    taint           = concat(try(var.node_pools_taints.all, []), try(var.node_pools_taints[each.key], []))
    metadata        = merge(try(var.node_pools_metadata.all, {}), try(var.node_pools_metadata[each.key], {}))
    resource_labels = RELEASE < 2500 ? null : merge(
      try(var.node_pools_resource_labels.all, {}),
      try(var.node_pools_resource_labels[each.key], {}),
    )
    tags = concat(
      [local.tag, "${local.tag}-${each.key}"],
      try(var.node_pools_tags.all, []),
      try(var.node_pools_tags[each.key], []),
    )
    labels = merge(
      {
        cluster_name = try(var.node_pools_labels.default_values.cluster_name, true) ? var.name : null
        node_pool    = try(var.node_pools_labels.default_values.node_pool, true) ? each.value.name : null
      },
      try(var.node_pools_labels.all, {}),
      try(var.node_pools_labels[each.key], {}),
    )

    workload_metadata_config = var.node_metadata == "UNSPECIFIED" ? null : {
      mode = lookup(each.value, "node_metadata", var.node_metadata)
    }
    guest_accelerator = lookup(each.value, "accelerator_count", 0) <= 0 ? null : {
      type  = lookup(each.value, "accelerator_type", null)
      count = each.value.accelerator_count
    }
    ephemeral_storage_local_ssd_config = try(each.value.local_ssd_ephemeral_storage_count, each.value.local_ssd_ephemeral_count, 0) > 0 ? {} : null
    kubelet_config = {
      for key, value in each.value : key => key == "allowed_unsafe_sysctls" ? regexall("[^, ]+", value) : value
      if contains(local.kubelet_keys, key)
    }
    linux_node_config = IS_WINDOWS || !IS_BETA && RELEASE < 2500 ? null : {
      sysctls = merge(
        try(var.node_pools_linux_node_configs_sysctls.all, {}),
        try(var.node_pools_linux_node_configs_sysctls[each.key], {}),
      )
      cgroup_mode = try(var.node_pools_cgroup_mode[each.key], "") != "" ? var.node_pools_cgroup_mode[each.key] : RELEASE >= 3600 ? local.cgroup_mode : null
    }
    dynamic "sandbox_config" {
      for_each = !IS_BETA ? [] : lookup(each.value, "sandbox_enabled", var.sandbox_enabled) ? [1] : []
      content { type = "gvisor" }
    }
  }
}
