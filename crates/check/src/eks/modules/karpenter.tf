# The karpenter module of terraform-aws-modules/eks, versions 20 and 21.

variable "create" { default = true }
variable "create_iam_role" { default = true }
variable "create_pod_identity_association" { default = SINCE(21.0) }
variable "enable_pod_identity" { default = true }
variable "namespace" { default = "kube-system" }
variable "service_account" { default = "karpenter" }
variable "create_node_iam_role" { default = true }
variable "node_iam_role_name" { default = "Karpenter-${var.cluster_name}" }
variable "node_iam_role_use_name_prefix" { default = true }
variable "node_iam_role_attach_cni_policy" { default = true }
variable "node_iam_role_additional_policies" { default = {} }
variable "create_access_entry" { default = true }
variable "access_entry_type" { default = "EC2_LINUX" }
variable "create_instance_profile" { default = false }

locals {
  role_arn = var.create_node_iam_role ? aws_iam_role.node[0].arn : var.node_iam_role_arn
}

resource "aws_iam_role" "controller" {
  count              = var.create && var.create_iam_role ? 1 : 0
  assume_role_policy = local.not_known
}

resource "aws_eks_pod_identity_association" "karpenter" {
  count           = var.create && var.create_iam_role && var.enable_pod_identity && var.create_pod_identity_association ? 1 : 0
  cluster_name    = var.cluster_name
  namespace       = var.namespace
  service_account = var.service_account
}

resource "aws_iam_role" "node" {
  count       = var.create && var.create_node_iam_role ? 1 : 0
  name        = var.node_iam_role_use_name_prefix ? null : var.node_iam_role_name
  name_prefix = var.node_iam_role_use_name_prefix ? "${var.node_iam_role_name}-" : null
  managed_policy_arns = concat([
    "arn:aws:iam::aws:policy/AmazonEKSWorkerNodePolicy",
    "arn:aws:iam::aws:policy/AmazonEC2ContainerRegistryPullOnly",
    var.node_iam_role_attach_cni_policy ? (var.cluster_ip_family == "ipv6" ? local.not_known : "arn:aws:iam::aws:policy/AmazonEKS_CNI_Policy") : null,
  ], [for arn in var.node_iam_role_additional_policies : arn])
}

resource "aws_iam_instance_profile" "this" {
  count = var.create && var.create_instance_profile ? 1 : 0
  role  = local.role_arn
}

resource "aws_eks_access_entry" "node" {
  count         = var.create && var.create_access_entry ? 1 : 0
  cluster_name  = var.cluster_name
  principal_arn = local.role_arn
  type          = var.access_entry_type
}

output "iam_role_arn" { value = aws_iam_role.controller[0].arn }
output "node_iam_role_arn" { value = local.role_arn }
output "node_iam_role_name" { value = aws_iam_role.node[0].name }
output "instance_profile_name" { value = aws_iam_instance_profile.this[0].name }
output "namespace" { value = var.namespace }
output "service_account" { value = var.service_account }
