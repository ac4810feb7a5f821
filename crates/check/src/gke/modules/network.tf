# terraform-google-modules/network.

variable "subnets" { default = [] }
variable "secondary_ranges" { default = {} }
variable "routes" { default = [] }
variable "firewall_rules" { default = [] }
variable "egress_rules" { default = [] }
variable "shared_vpc_host" { default = false }

locals {
  network = google_compute_network.network
  subnets = google_compute_subnetwork.subnetwork
  # The older list of rules switches the newer one off.
  egress = [
    for rule in concat(var.firewall_rules, [for newer in var.egress_rules : newer if length(var.firewall_rules) == 0]) : rule
    if length(var.firewall_rules) == 0 || try(rule.direction, "") == "EGRESS"
  ]
}

resource "google_compute_network" "network" {
  name                            = var.network_name
  project                         = var.project_id
  delete_default_routes_on_create = var.delete_default_internet_gateway_routes
}

resource "google_compute_shared_vpc_host_project" "host" {
  count = var.shared_vpc_host ? 1 : 0
}

resource "google_compute_subnetwork" "subnetwork" {
  for_each = {
    for subnet in var.subnets : "${var.subnets_region == null ? subnet.subnet_region : var.subnets_region}/${subnet.subnet_name}" => subnet
  }
  declared_at = each.value

  name                     = each.value.subnet_name
  project                  = var.project_id
  region                   = var.subnets_region == null ? each.value.subnet_region : var.subnets_region
  network                  = local.network.name
  ip_cidr_range            = each.value.subnet_ip
  secondary_ip_range       = try(var.secondary_ranges[each.value.subnet_name], [])
  private_ip_google_access = coalesce(lookup(each.value, "subnet_private_access", null), false)
}

resource "google_compute_route" "route" {
  count            = length(var.routes)
  network          = local.network.name
  dest_range       = var.routes[count.index].destination_range
  next_hop_gateway = try(tobool(var.routes[count.index].next_hop_internet), false) == true ? "default-internet-gateway" : try(var.routes[count.index].next_hop_gateway, null)
}

resource "google_compute_firewall" "egress" {
  for_each    = { for rule in local.egress : rule.name => rule }
  declared_at = each.value

  network                 = local.network.name
  direction               = "EGRESS"
  disabled                = try(each.value.disabled, null)
  priority                = try(each.value.priority, null)
  destination_ranges      = try(each.value.ranges, each.value.destination_ranges, null)
  target_tags             = try(each.value.target_tags, null)
  target_service_accounts = try(each.value.target_service_accounts, null)
  allow                   = try(each.value.allow, null)
  deny                    = try(each.value.deny, null)
}

output "project_id" { value = var.project_id }
output "network_name" { value = local.network.name }
output "network_id" { value = local.network.id }
output "network_self_link" { value = local.network.self_link }
output "subnets" { value = local.subnets }
output "subnets_names" { value = values(local.subnets)[*].name }
output "subnets_ids" { value = values(local.subnets)[*].id }
output "subnets_self_links" { value = values(local.subnets)[*].self_link }
output "subnets_ips" { value = values(local.subnets)[*].ip_cidr_range }
output "subnets_regions" { value = values(local.subnets)[*].region }
output "subnets_secondary_ranges" { value = values(local.subnets)[*].secondary_ip_range }
