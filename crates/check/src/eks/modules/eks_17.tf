# terraform-aws-modules/eks, version 17, for a call that has only managed groups.

variable "create_eks" { default = true }
variable "cluster_endpoint_private_access" { default = false }
variable "manage_worker_iam_resources" { default = true }
variable "attach_worker_cni_policy" { default = true }
variable "workers_additional_policies" { default = [] }
variable "node_groups" { default = {} }
variable "node_groups_defaults" { default = {} }
variable "fargate_profiles" { default = {} }

locals {
  cluster = aws_eks_cluster.this[0]
  defaults = {
    min_capacity           = 1
    max_capacity           = 3
    desired_capacity       = 1
    instance_types         = ["m4.large"]
    subnets                = var.subnets
    iam_role_arn           = var.manage_worker_iam_resources ? aws_iam_role.workers[0].arn : local.not_known
    create_launch_template = false
    launch_template_id     = null
    public_ip              = false
    taints                 = []
  }
  groups = { for name, group in var.node_groups : name => merge(local.defaults, var.node_groups_defaults, group) if var.create_eks }
}

resource "aws_eks_cluster" "this" {
  count   = var.create_eks ? 1 : 0
  name    = var.cluster_name
  version = var.cluster_version

  kubernetes_network_config {
    service_ipv4_cidr = var.cluster_service_ipv4_cidr
  }
  vpc_config {
    subnet_ids              = var.subnets
    security_group_ids      = local.not_known
    endpoint_private_access = var.cluster_endpoint_private_access
    public_access_cidrs     = var.cluster_endpoint_public_access_cidrs
  }
}

resource "aws_security_group" "workers" {
  count   = var.create_eks ? 1 : 0
  tags    = local.not_known
  ingress = local.not_known
  egress  = local.not_known
}

resource "aws_iam_openid_connect_provider" "oidc_provider" {
  count = var.create_eks && var.enable_irsa == true ? 1 : 0
}

resource "kubernetes_config_map" "aws_auth" {
  data = local.not_known

  metadata {
    name = "aws-auth"
  }
}

resource "aws_eks_fargate_profile" "this" {
  for_each     = var.fargate_profiles
  cluster_name = local.cluster.name
}

resource "aws_iam_role" "workers" {
  count = var.create_eks && var.manage_worker_iam_resources ? 1 : 0
  name  = var.workers_role_name
  managed_policy_arns = concat([
    "arn:aws:iam::aws:policy/AmazonEKSWorkerNodePolicy",
    "arn:aws:iam::aws:policy/AmazonEC2ContainerRegistryReadOnly",
    var.attach_worker_cni_policy ? "arn:aws:iam::aws:policy/AmazonEKS_CNI_Policy" : null,
  ], var.workers_additional_policies)
}

resource "aws_launch_template" "workers" {
  for_each               = { for name, group in local.groups : name => group if group.create_launch_template }
  declared_at            = var.node_groups[each.key]
  image_id               = lookup(each.value, "ami_id", null)
  user_data              = local.not_known
  vpc_security_group_ids = local.not_known
  network_interfaces     = [{ associate_public_ip_address = each.value.public_ip }]

  metadata_options {
    http_tokens                 = lookup(each.value, "metadata_http_tokens", null)
    http_put_response_hop_limit = lookup(each.value, "metadata_http_put_response_hop_limit", null)
  }
}

resource "aws_eks_node_group" "workers" {
  for_each       = local.groups
  declared_at    = var.node_groups[each.key]
  cluster_name   = local.cluster.name
  node_role_arn  = each.value.iam_role_arn
  subnet_ids     = each.value.subnets
  version        = lookup(each.value, "version", null)
  ami_type       = lookup(each.value, "ami_type", null)
  instance_types = each.value.instance_types
  capacity_type  = lookup(each.value, "capacity_type", null)
  labels         = merge(lookup(var.node_groups_defaults, "k8s_labels", {}), lookup(each.value, "k8s_labels", {}))
  taint          = each.value.taints
  launch_template = (
    each.value.launch_template_id != null
    ? { id = each.value.launch_template_id }
    : each.value.create_launch_template ? { id = aws_launch_template.workers[each.key].id } : null
  )

  scaling_config {
    min_size     = each.value.min_capacity
    max_size     = each.value.max_capacity
    desired_size = each.value.desired_capacity
  }
  lifecycle {
    ignore_changes = [scaling_config[0].desired_size]
  }
}

output "cluster_id" { value = local.cluster.id }
output "cluster_version" { value = local.cluster.version }
output "worker_iam_role_arn" { value = aws_iam_role.workers[0].arn }
output "worker_iam_role_name" { value = aws_iam_role.workers[0].name }
