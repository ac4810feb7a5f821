# What all the cluster modules share. The resource stands in standard.tf or autopilot.tf.

variable "regional" { default = true }
variable "zones" { default = [] }
variable "network_project_id" { default = "" }
variable "kubernetes_version" { default = "latest" }
variable "create_service_account" { default = true }
variable "service_account" { default = "" }
variable "service_account_name" { default = "" }
variable "grant_registry_access" { default = false }
variable "registry_project_ids" { default = [] }
variable "add_cluster_firewall_rules" { default = false }
variable "network_tags" { default = [] }
variable "enable_private_nodes" { default = RELEASE >= 3300 }
variable "release_channel" {
  default  = RELEASE >= 2600 ? "REGULAR" : null
  nullable = true
}
variable "identity_namespace" {
  default  = "enabled"
  nullable = true
}
variable "master_ipv4_cidr_block" {
  default  = RELEASE >= (IS_AUTOPILOT ? 3003 : 3500) ? null : "10.0.0.0/28"
  nullable = true
}

locals {
  cluster  = google_container_cluster.primary
  location = var.regional ? var.region : var.zones[0]
  region   = var.regional ? var.region : regex("^[^-]*-[^-]*", var.zones[0])
  zones    = [for index, zone in var.zones : zone if var.regional || index > 0]
  host     = var.network_project_id == "" ? var.project_id : var.network_project_id
  network  = "projects/${local.host}/global/networks/${var.network}"
  subnet   = "projects/${local.host}/regions/${local.region}/subnetworks/${var.subnetwork}"
  tag      = "gke-${var.name}"

  has_channel = var.release_channel != null && var.release_channel != "UNSPECIFIED"
  pinned      = (RELEASE < 2201 ? var.release_channel != null : local.has_channel) && RELEASE < 2700 ? null : var.kubernetes_version
  version     = var.kubernetes_version != "latest" ? local.pinned : local.has_channel ? null : local.latest_version

  has_identity  = var.identity_namespace != null && var.identity_namespace != "null"
  workload_pool = !local.has_identity ? null : var.identity_namespace == "enabled" ? "${var.project_id}.svc.id.goog" : var.identity_namespace

  uses_own_account = var.create_service_account && contains(["", "create"], var.service_account)
  account          = local.uses_own_account ? google_service_account.cluster_service_account[0].email : var.service_account
  member           = "serviceAccount:${google_service_account.cluster_service_account[0].email}"
  registries       = length(var.registry_project_ids) > 0 ? var.registry_project_ids : [var.project_id]

  automatic_tags = concat(var.network_tags, var.add_cluster_firewall_rules ? [local.tag] : [])
  ranges = {
    cluster_secondary_range_name  = var.ip_range_pods
    services_secondary_range_name = var.ip_range_services
    additional_pod_ranges_config  = { pod_range_names = var.additional_ip_range_pods }
    additional_ip_ranges_config   = var.additional_ip_ranges_config
  }
  privacy = !IS_PRIVATE ? null : !var.enable_private_nodes ? null : {
    enable_private_nodes   = var.enable_private_nodes
    master_ipv4_cidr_block = var.private_endpoint_subnetwork == null ? var.master_ipv4_cidr_block : null
  }
}

resource "google_service_account" "cluster_service_account" {
  count      = var.create_service_account ? 1 : 0
  project    = var.project_id
  account_id = var.service_account_name == "" ? "tf-gke-${substr(var.name, 0, 15)}-${local.random_suffix}" : var.service_account_name
}

# Every release lets the account write logs and metrics, though by different roles.
resource "google_project_iam_member" "nodes" {
  count   = var.create_service_account ? 1 : 0
  project = var.project_id
  role    = "roles/container.defaultNodeServiceAccount"
  member  = local.member
}

resource "google_project_iam_member" "pulls" {
  count   = var.create_service_account && var.grant_registry_access ? length(local.registries) : 0
  project = local.registries[count.index]
  role    = "roles/artifactregistry.reader"
  member  = local.member
}

resource "google_compute_firewall" "intra_egress" {
  count              = var.add_cluster_firewall_rules ? 1 : 0
  network            = var.network
  direction          = "EGRESS"
  priority           = var.firewall_priority
  target_tags        = [local.tag]
  destination_ranges = local.cluster_ranges
  allow              = [{ protocol = "tcp" }]
}

output "name" { value = local.cluster.name }
output "cluster_id" { value = local.cluster.id }
output "location" { value = local.location }
output "region" { value = local.region }
output "service_account" { value = local.account }
output "identity_namespace" { value = local.workload_pool }
output "min_master_version" { value = local.cluster.min_master_version }
