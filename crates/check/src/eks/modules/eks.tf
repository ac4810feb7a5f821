# terraform-aws-modules/eks, versions 18 to 21. Version 21 dropped `cluster_` from many names.

variable "create" { default = true }
variable "name" { default = var.cluster_name }
variable "kubernetes_version" { default = var.cluster_version }
variable "addons" { default = var.cluster_addons }
variable "cluster_addons" { default = {} }
variable "compute_config" { default = var.cluster_compute_config }
variable "ip_family" { default = var.cluster_ip_family }
variable "service_ipv4_cidr" { default = var.cluster_service_ipv4_cidr }
variable "remote_network_config" { default = var.cluster_remote_network_config }
variable "endpoint_private_access" { default = var.cluster_endpoint_private_access }
variable "cluster_endpoint_private_access" { default = SINCE(19.0) }
variable "endpoint_public_access_cidrs" { default = var.cluster_endpoint_public_access_cidrs }
variable "authentication_mode" { default = SINCE(20.0) ? "API_AND_CONFIG_MAP" : "CONFIG_MAP" }
variable "access_entries" { default = {} }
variable "control_plane_subnet_ids" { default = [] }
variable "enable_irsa" { default = true }
variable "tags" { default = {} }
variable "cluster_tags" { default = {} }
variable "create_security_group" { default = var.create_cluster_security_group }
variable "create_cluster_security_group" { default = true }
variable "security_group_id" { default = var.cluster_security_group_id }
variable "security_group_tags" { default = var.cluster_security_group_tags }
variable "cluster_security_group_tags" { default = {} }
variable "security_group_additional_rules" { default = var.cluster_security_group_additional_rules }
variable "cluster_security_group_additional_rules" { default = {} }
variable "additional_security_group_ids" { default = var.cluster_additional_security_group_ids }
variable "cluster_additional_security_group_ids" { default = [] }
variable "create_node_security_group" { default = true }
variable "node_security_group_name" { default = "${var.name}-node" }
variable "node_security_group_tags" { default = {} }
variable "node_security_group_additional_rules" { default = {} }
variable "node_security_group_enable_recommended_rules" { default = true }
variable "eks_managed_node_groups" { default = {} }
variable "self_managed_node_groups" { default = {} }
variable "create_primary_security_group_tags" { default = var.create_cluster_primary_security_group_tags }
variable "create_cluster_primary_security_group_tags" { default = true }
variable "fargate_profiles" { default = {} }

locals {
  cluster       = aws_eks_cluster.this[0]
  primary_group = local.cluster.vpc_config[0].cluster_security_group_id
  cluster_group = var.create_security_group ? aws_security_group.cluster[0].id : var.security_group_id
  node_group    = var.create_node_security_group ? aws_security_group.node[0].id : var.node_security_group_id
  webhook_ports = concat(SINCE(19.0) ? [4443, 6443, 8443, 9443] : [], SINCE(21.7) ? [10251] : [])
  open_ports    = concat([443, 10250], var.node_security_group_enable_recommended_rules ? local.webhook_ports : [])
}

resource "aws_eks_cluster" "this" {
  count                         = var.create ? 1 : 0
  name                          = var.name
  version                       = var.kubernetes_version
  region                        = var.region
  bootstrap_self_managed_addons = SINCE(21.0) ? false : var.bootstrap_self_managed_addons
  compute_config                = var.compute_config
  remote_network_config         = var.remote_network_config
  outpost_config                = var.outpost_config

  access_config {
    authentication_mode = var.authentication_mode
  }
  kubernetes_network_config {
    ip_family         = var.ip_family
    service_ipv4_cidr = var.service_ipv4_cidr
  }
  vpc_config {
    subnet_ids              = length(var.control_plane_subnet_ids) > 0 ? var.control_plane_subnet_ids : var.subnet_ids
    security_group_ids      = concat([local.cluster_group], var.additional_security_group_ids)
    endpoint_private_access = var.endpoint_private_access
    public_access_cidrs     = var.endpoint_public_access_cidrs
  }
}

resource "aws_ec2_tag" "cluster_primary_security_group" {
  for_each    = var.create_primary_security_group_tags ? merge(var.tags, var.cluster_tags) : {}
  resource_id = local.primary_group
  key         = each.key
  value       = each.value
}

resource "aws_security_group" "cluster" {
  count = var.create && var.create_security_group ? 1 : 0
  tags  = merge(var.tags, { Name = "${var.name}-cluster" }, var.security_group_tags)

  ingress {
    protocol        = "tcp"
    from_port       = 443
    to_port         = 443
    security_groups = [local.node_group]
  }
  dynamic "ingress" {
    for_each = [for rule in var.security_group_additional_rules : rule if try(rule.type, null) != "egress"]
    content {
      protocol    = try(ingress.value.protocol, "tcp")
      from_port   = ingress.value.from_port
      to_port     = ingress.value.to_port
      cidr_blocks = local.not_known
    }
  }
}

resource "aws_security_group" "node" {
  count       = var.create && var.create_node_security_group ? 1 : 0
  tags        = merge(var.tags, { Name = var.node_security_group_name }, var.node_security_group_tags)
  module_tags = { "kubernetes.io/cluster/${var.name}" = "owned" }

  dynamic "ingress" {
    for_each = local.open_ports
    content {
      protocol        = "tcp"
      from_port       = ingress.value
      to_port         = ingress.value
      security_groups = [local.cluster_group]
    }
  }
  dynamic "egress" {
    for_each = var.node_security_group_enable_recommended_rules ? [1] : []
    content {
      protocol    = "-1"
      cidr_blocks = ["0.0.0.0/0"]
    }
  }
}

resource "aws_security_group_rule" "node" {
  for_each                 = { for name, rule in var.node_security_group_additional_rules : name => rule if var.create_node_security_group }
  security_group_id        = aws_security_group.node[0].id
  type                     = try(each.value.type, "ingress")
  protocol                 = try(each.value.protocol, "tcp")
  from_port                = each.value.from_port
  to_port                  = each.value.to_port
  self                     = try(each.value.self, null)
  cidr_blocks              = try(each.value.cidr_blocks, null)
  ipv6_cidr_blocks         = try(each.value.ipv6_cidr_blocks, null)
  prefix_list_ids          = try(each.value.prefix_list_ids, null)
  source_security_group_id = try(each.value.source_cluster_security_group, false) == true ? local.cluster_group : try(each.value.source_security_group_id, null)
}

resource "aws_iam_openid_connect_provider" "oidc_provider" {
  count = var.create && var.enable_irsa ? 1 : 0
}

resource "aws_eks_access_entry" "this" {
  for_each      = var.access_entries
  declared_at   = each.value
  cluster_name  = local.cluster.name
  principal_arn = each.value.principal_arn
  type          = try(each.value.type, null)
}

resource "kubernetes_config_map" "aws_auth" {
  count = var.manage_aws_auth_configmap == true || var.create_aws_auth_configmap == true ? 1 : 0
  data  = local.not_known

  metadata {
    name = "aws-auth"
  }
}

resource "aws_eks_addon" "this" {
  for_each                 = var.addons
  declared_at              = each.value
  cluster_name             = local.cluster.name
  addon_name               = coalesce(try(each.value.name, null), each.key)
  addon_version            = try(each.value.addon_version, null)
  configuration_values     = try(each.value.configuration_values, null)
  service_account_role_arn = try(each.value.service_account_role_arn, null)
  pod_identity_association = try(each.value.pod_identity_association, null)
  # The module has two resources, and only the one for this switch is not held back by the groups.
  before_compute = try(each.value.before_compute, null)

  depends_on = [module.eks_managed_node_group]
}

resource "aws_eks_fargate_profile" "this" {
  for_each     = var.fargate_profiles
  cluster_name = local.cluster.name
}

module "eks_managed_node_group" {
  source   = "terraform-aws-modules/eks/aws//modules/eks-managed-node-group"
  version  = "OWN_VERSION"
  for_each = var.eks_managed_node_groups

  inputs                 = each.value
  default_inputs         = SINCE(21.0) ? null : var.eks_managed_node_group_defaults
  name                   = each.key
  has_cluster            = var.create
  cluster_name           = local.cluster.name
  version_of_cluster     = var.kubernetes_version
  cluster_ip_family      = var.ip_family
  subnet_ids             = var.subnet_ids
  node_security_group_id = local.node_group
  primary_group_id       = local.primary_group
}

module "self_managed_node_group" {
  source   = "terraform-aws-modules/eks/aws//modules/self-managed-node-group"
  version  = "OWN_VERSION"
  for_each = var.self_managed_node_groups

  inputs                 = each.value
  default_inputs         = SINCE(21.0) ? null : var.self_managed_node_group_defaults
  name                   = each.key
  has_cluster            = var.create
  cluster_name           = local.cluster.name
  version_of_cluster     = var.kubernetes_version
  cluster_ip_family      = var.ip_family
  subnet_ids             = var.subnet_ids
  node_security_group_id = local.node_group
  primary_group_id       = local.primary_group
}

output "cluster_name" { value = local.cluster.name }
output "cluster_id" { value = local.cluster.id }
output "cluster_arn" { value = local.cluster.arn }
output "cluster_version" { value = local.cluster.version }
output "cluster_endpoint" { value = local.cluster.endpoint }
output "cluster_primary_security_group_id" { value = local.primary_group }
output "cluster_security_group_id" { value = local.cluster_group }
output "node_security_group_id" { value = local.node_group }
output "oidc_provider_arn" { value = aws_iam_openid_connect_provider.oidc_provider[0].arn }
output "eks_managed_node_groups" { value = module.eks_managed_node_group }
output "self_managed_node_groups" { value = module.self_managed_node_group }
