# The module of terraform-aws-modules/iam for a service account's role, versions 5 and 6.

variable "create" { default = var.create_role }
variable "create_role" { default = true }
variable "use_name_prefix" { default = true }
variable "oidc_providers" { default = {} }
variable "trust_condition_test" { default = var.assume_role_condition_test }
variable "assume_role_condition_test" { default = "StringEquals" }

resource "aws_iam_role" "this" {
  count               = var.create ? 1 : 0
  name                = SINCE(6.0) ? (var.use_name_prefix ? null : var.name) : var.role_name
  managed_policy_arns = [var.attach_vpc_cni_policy == true && var.vpc_cni_enable_ipv4 == true ? "arn:aws:iam::aws:policy/AmazonEKS_CNI_Policy" : null, local.not_known]
  assume_role_policy = jsonencode({
    Statement = [for provider in var.oidc_providers : {
      Action    = "sts:AssumeRoleWithWebIdentity"
      Condition = { (var.trust_condition_test) = { "issuer:sub" = [for name in provider.namespace_service_accounts : "system:serviceaccount:${name}"] } }
    }]
  })
}

output "arn" { value = aws_iam_role.this[0].arn }
output "name" { value = aws_iam_role.this[0].name }
output "iam_role_arn" { value = aws_iam_role.this[0].arn }
output "iam_role_name" { value = aws_iam_role.this[0].name }
