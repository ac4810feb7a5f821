# The eks-managed-node-group and self-managed-node-group modules of terraform-aws-modules/eks.

variable "create" { default = true }
variable "has_cluster" { default = true }
variable "kubernetes_version" { default = var.cluster_version }
variable "cluster_version" { default = var.version_of_cluster }
variable "min_size" { default = SINCE(21.0) || IS_MANAGED && var.inputs != null ? 1 : 0 }
variable "max_size" { default = 3 }
variable "desired_size" { default = 1 }
variable "ami_type" { default = SINCE(21.0) ? "AL2023_x86_64_STANDARD" : IS_MANAGED ? null : "AL2_x86_64" }
variable "use_latest_ami_release_version" { default = SINCE(21.0) }
variable "instance_type" { default = IS_MANAGED ? null : "m6i.large" }
variable "platform" { default = "linux" }
variable "enable_bootstrap_user_data" { default = !IS_MANAGED }
variable "pre_bootstrap_user_data" { default = "" }
variable "post_bootstrap_user_data" { default = "" }
variable "bootstrap_extra_args" { default = "" }
variable "user_data_template_path" { default = "" }
variable "cloudinit_pre_nodeadm" { default = [] }
variable "cloudinit_post_nodeadm" { default = [] }
variable "create_launch_template" { default = true }
variable "use_custom_launch_template" { default = SINCE(19.0) || var.create_launch_template || var.launch_template_name != "" }
variable "create_autoscaling_group" { default = true }
variable "metadata_options" { default = { http_tokens = "required", http_put_response_hop_limit = SINCE(21.0) ? 1 : 2 } }
variable "block_device_mappings" { default = {} }
variable "vpc_security_group_ids" { default = [] }
variable "attach_cluster_primary_security_group" { default = false }
variable "cluster_primary_security_group_id" { default = var.attach_cluster_primary_security_group ? var.primary_group_id : null }
variable "create_iam_role" { default = IS_MANAGED || var.create_iam_instance_profile }
variable "create_iam_instance_profile" { default = true }
variable "iam_role_attach_cni_policy" { default = true }
variable "iam_role_additional_policies" { default = {} }
variable "create_access_entry" { default = SINCE(20.0) }
variable "taints" { default = {} }

locals {
  create       = var.create && var.has_cluster
  has_template = !IS_MANAGED || var.use_custom_launch_template
  template_id  = var.create_launch_template ? aws_launch_template.this[0].id : SINCE(19.0) ? var.launch_template_id : var.launch_template_name
  role_arn     = var.create_iam_role ? aws_iam_role.this[0].arn : var.iam_role_arn

  # The format of the user data follows `ami_type`, and not the image that `ami_id` names.
  formats = { AL2 = "linux", AL2023 = "al2023", BOTTLEROCKET = "bottlerocket", WINDOWS = "windows" }
  format = (
    !SINCE(20.9) || var.ami_type == null || !SINCE(21.0) && var.platform != "linux"
    ? var.platform
    : lookup(local.formats, split("_", var.ami_type)[0], SINCE(21.0) ? "own" : var.platform)
  )
  node_config = <<-END
    apiVersion: node.eks.aws/v1alpha1
    kind: NodeConfig
    spec:
      cluster: { name: given, apiServerEndpoint: given, certificateAuthority: given, cidr: given }
  END
  nodeadm_parts = (
    var.enable_bootstrap_user_data
    ? concat(var.cloudinit_pre_nodeadm, [{ content_type = "application/node.eks.aws", content = local.node_config }], var.cloudinit_post_nodeadm)
    : var.cloudinit_pre_nodeadm
  )
  script = "#!/bin/bash\n${var.pre_bootstrap_user_data}\n/etc/eks/bootstrap.sh ${var.bootstrap_extra_args}\n${var.post_bootstrap_user_data}"
  table  = "[settings.kubernetes]\ncluster-name = 'given'\napi-server = 'given'\ncluster-certificate = 'given'\n"
  user_data = {
    al2023       = length(local.nodeadm_parts) > 0 ? data.cloudinit_config.nodeadm.rendered : null
    bottlerocket = base64encode("${var.enable_bootstrap_user_data ? local.table : ""}${var.bootstrap_extra_args}")
    linux = (
      var.enable_bootstrap_user_data
      ? base64encode(local.script)
      : var.pre_bootstrap_user_data != "" ? data.cloudinit_config.script.rendered : null
    )
  }
  has_more_groups = var.enable_efa_support == true || var.security_group_rules != null || var.security_group_ingress_rules != null || var.security_group_egress_rules != null

  # Defaults that all groups share may be meant for the groups of another family.
  is_meant_for_nodeadm = var.ami_type == null ? IS_MANAGED : startswith(var.ami_type, "AL2023")
  ignored = {
    al2023 = {
      pre_bootstrap_user_data  = var.pre_bootstrap_user_data
      post_bootstrap_user_data = var.post_bootstrap_user_data
      bootstrap_extra_args     = var.bootstrap_extra_args
      cloudinit_post_nodeadm   = var.enable_bootstrap_user_data ? null : var.cloudinit_post_nodeadm
    }
    linux = { cloudinit_pre_nodeadm = local.is_meant_for_nodeadm ? var.cloudinit_pre_nodeadm : null }
  }
}

data "cloudinit_config" "nodeadm" {
  gzip = false
  part = local.nodeadm_parts
}

data "cloudinit_config" "script" {
  gzip = false
  part = [{ content_type = "text/x-shellscript", content = var.pre_bootstrap_user_data }]
}

resource "aws_launch_template" "this" {
  count         = local.create && local.has_template && var.create_launch_template ? 1 : 0
  declared_at   = var.inputs
  image_id      = var.ami_id
  instance_type = IS_MANAGED ? null : var.instance_type
  user_data     = var.user_data_template_path == "" ? lookup(local.user_data, local.format, local.not_known) : local.not_known

  network_interfaces      = var.network_interfaces
  instance_requirements   = var.instance_requirements
  instance_market_options = var.instance_market_options
  block_device_mappings   = [for mapping in var.block_device_mappings : mapping]
  vpc_security_group_ids = concat(
    [var.node_security_group_id, var.cluster_primary_security_group_id, local.has_more_groups ? local.not_known : null],
    var.vpc_security_group_ids,
  )
  metadata_options {
    http_endpoint               = try(var.metadata_options.http_endpoint, null)
    http_tokens                 = try(var.metadata_options.http_tokens, SINCE(21.0) ? "required" : null)
    http_put_response_hop_limit = try(var.metadata_options.http_put_response_hop_limit, SINCE(21.0) ? 1 : null)
  }
  iam_instance_profile = IS_MANAGED ? null : { arn = var.create_iam_instance_profile ? aws_iam_instance_profile.this[0].arn : var.iam_instance_profile_arn }

  # These are no arguments of the provider. They tell the reader what the caller wrote.
  module_ami_type   = IS_MANAGED || var.platform != "linux" ? null : SINCE(20.9) ? var.ami_type : "AL2_x86_64"
  module_version    = var.kubernetes_version
  module_extra_args = local.format == "al2023" ? null : var.bootstrap_extra_args
  module_ignores    = var.user_data_template_path == "" ? lookup(local.ignored, local.format, null) : null
}

resource "aws_eks_node_group" "this" {
  count           = IS_MANAGED && local.create ? 1 : 0
  declared_at     = var.inputs
  cluster_name    = var.cluster_name
  node_group_name = var.name
  node_role_arn   = local.role_arn
  subnet_ids      = var.subnet_ids
  version         = var.kubernetes_version
  release_version = var.use_latest_ami_release_version ? null : var.ami_release_version
  ami_type        = var.ami_type
  instance_types  = var.instance_types
  capacity_type   = var.capacity_type
  labels          = var.labels
  taint           = [for taint in var.taints : taint]
  launch_template = local.has_template ? { id = local.template_id } : null
  remote_access   = var.remote_access == {} ? null : var.remote_access

  scaling_config {
    min_size     = var.min_size
    max_size     = var.max_size
    desired_size = var.desired_size
  }
  lifecycle {
    ignore_changes = [scaling_config[0].desired_size]
  }
}

resource "aws_autoscaling_group" "this" {
  count                  = !IS_MANAGED && local.create && var.create_autoscaling_group ? 1 : 0
  declared_at            = var.inputs
  name                   = var.name
  cluster_name           = var.cluster_name
  vpc_zone_identifier    = var.subnet_ids
  min_size               = var.min_size
  max_size               = var.max_size
  desired_capacity       = var.desired_size
  launch_template        = { id = local.template_id }
  mixed_instances_policy = var.use_mixed_instances_policy == true ? {
    launch_template = { override = SINCE(21.0) ? var.mixed_instances_policy.launch_template.override : try(var.mixed_instances_policy.override, null) }
  } : null

  lifecycle {
    ignore_changes = [desired_capacity]
  }
}

resource "aws_iam_role" "this" {
  count       = local.create && var.create_iam_role ? 1 : 0
  declared_at = var.inputs
  name        = var.iam_role_use_name_prefix == false ? var.iam_role_name : null
  managed_policy_arns = concat([
    "arn:aws:iam::aws:policy/AmazonEKSWorkerNodePolicy",
    "arn:aws:iam::aws:policy/AmazonEC2ContainerRegistryReadOnly",
    var.iam_role_attach_cni_policy ? (var.cluster_ip_family == "ipv6" ? local.not_known : "arn:aws:iam::aws:policy/AmazonEKS_CNI_Policy") : null,
    var.iam_role_policy_statements == null ? null : local.not_known,
  ], [for arn in var.iam_role_additional_policies : arn])
}

resource "aws_iam_instance_profile" "this" {
  count = !IS_MANAGED && local.create && var.create_iam_instance_profile ? 1 : 0
  role  = aws_iam_role.this[0].arn
}

resource "aws_eks_access_entry" "this" {
  count         = !IS_MANAGED && local.create && var.create_access_entry ? 1 : 0
  cluster_name  = var.cluster_name
  principal_arn = local.role_arn
  type          = "EC2_LINUX"
}

output "iam_role_arn" { value = local.role_arn }
output "iam_role_name" { value = aws_iam_role.this[0].name }
output "launch_template_id" { value = aws_launch_template.this[0].id }
