# The vpc-endpoints module of terraform-aws-modules/vpc, versions 3 to 6.

variable "create" { default = true }
variable "endpoints" { default = {} }
variable "tags" { default = {} }
variable "security_group_tags" { default = {} }

resource "aws_vpc_endpoint" "this" {
  for_each     = { for key, endpoint in var.endpoints : key => endpoint if var.create && try(endpoint.create, true) }
  vpc_id       = var.vpc_id
  service_name = try(each.value.service_endpoint, each.value.service_name, "com.amazonaws.region.${each.value.service}")
}

resource "aws_security_group" "this" {
  count   = var.create && var.create_security_group == true ? 1 : 0
  tags    = merge(var.tags, var.security_group_tags, { Name = local.not_known })
  ingress = local.not_known
  egress  = local.not_known
}

output "security_group_id" { value = aws_security_group.this[0].id }
