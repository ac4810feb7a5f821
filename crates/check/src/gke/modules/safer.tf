# The safer-cluster modules, which call a private cluster's module and fix some of its settings.

variable "compute_engine_service_account" { default = "" }
variable "datapath_provider" { default = "ADVANCED_DATAPATH" }
variable "grant_registry_access" { default = true }
variable "initial_node_count" { default = 0 }
variable "release_channel" {
  default  = "REGULAR"
  nullable = true
}
variable "master_ipv4_cidr_block" {
  default  = "10.0.0.0/28"
  nullable = true
}

module "gke" {
  source  = "terraform-google-modules/kubernetes-engine/google//modules/CALLED_MODULE"
  version = "OWN_VERSION"

  enable_private_nodes     = true
  remove_default_node_pool = true
  initial_node_count       = var.initial_node_count == 0 ? 1 : var.initial_node_count
  network_policy           = var.datapath_provider != "ADVANCED_DATAPATH"
  service_account          = var.compute_engine_service_account
  create_service_account   = var.create_service_account != false && var.compute_engine_service_account == ""

  project_id                 = var.project_id
  name                       = var.name
  regional                   = var.regional
  region                     = var.region
  zones                      = var.zones
  network                    = var.network
  network_project_id         = var.network_project_id
  subnetwork                 = var.subnetwork
  ip_range_pods              = var.ip_range_pods
  ip_range_services          = var.ip_range_services
  kubernetes_version         = var.kubernetes_version
  release_channel            = var.release_channel
  master_ipv4_cidr_block     = var.master_ipv4_cidr_block
  private_endpoint_subnetwork = var.private_endpoint_subnetwork
  add_cluster_firewall_rules = var.add_cluster_firewall_rules
  firewall_priority          = var.firewall_priority
  datapath_provider          = var.datapath_provider
  default_max_pods_per_node  = var.default_max_pods_per_node
  cluster_autoscaling        = var.cluster_autoscaling
  sandbox_enabled            = var.sandbox_enabled
  logging_service            = var.logging_service
  monitoring_service         = var.monitoring_service
  grant_registry_access      = var.grant_registry_access
  registry_project_ids       = var.registry_project_ids
  node_pools                 = var.node_pools
  windows_node_pools         = var.windows_node_pools
  node_pools_labels          = var.node_pools_labels
  node_pools_resource_labels = var.node_pools_resource_labels
  cluster_resource_labels    = var.cluster_resource_labels
  node_pools_metadata        = var.node_pools_metadata
  node_pools_taints          = var.node_pools_taints
  node_pools_tags            = var.node_pools_tags
  node_pools_oauth_scopes    = var.node_pools_oauth_scopes
}

output "name" { value = module.gke.name }
output "cluster_id" { value = module.gke.cluster_id }
output "location" { value = module.gke.location }
output "region" { value = module.gke.region }
output "service_account" { value = module.gke.service_account }
output "identity_namespace" { value = module.gke.identity_namespace }
output "min_master_version" { value = module.gke.min_master_version }
