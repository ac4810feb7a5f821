# terraform-aws-modules/vpc, versions 3 to 6. One route table here stands for all of a tier's tables.

variable "create_vpc" { default = true }
variable "name" { default = "" }
variable "cidr" { default = "10.0.0.0/16" }
variable "azs" { default = [] }
variable "secondary_cidr_blocks" { default = [] }
variable "tags" { default = {} }
variable "create_igw" { default = true }
variable "enable_nat_gateway" { default = false }
variable "create_private_nat_gateway_route" { default = true }
variable "nat_gateway_destination_cidr_block" { default = "0.0.0.0/0" }
variable "reuse_nat_ips" { default = false }
variable "map_public_ip_on_launch" { default = !SINCE(4.0) }
variable "use_ipam_pool" { default = false }
variable "enable_ipv6" { default = false }
variable "public_subnets" { default = [] }
variable "public_subnet_suffix" { default = "public" }
variable "public_subnet_names" { default = [] }
variable "public_subnet_tags" { default = {} }
variable "private_subnets" { default = [] }
variable "private_subnet_suffix" { default = "private" }
variable "private_subnet_names" { default = [] }
variable "private_subnet_tags" { default = {} }
variable "intra_subnets" { default = [] }
variable "intra_subnet_suffix" { default = "intra" }
variable "intra_subnet_names" { default = [] }
variable "intra_subnet_tags" { default = {} }
variable "public_subnet_tags_per_az" { default = {} }
variable "private_subnet_tags_per_az" { default = {} }

resource "aws_vpc" "this" {
  count      = var.create_vpc ? 1 : 0
  cidr_block = var.use_ipam_pool ? null : var.cidr
}

resource "aws_vpc_ipv4_cidr_block_association" "this" {
  count      = length(var.secondary_cidr_blocks)
  vpc_id     = aws_vpc.this[0].id
  cidr_block = var.secondary_cidr_blocks[count.index]
}

resource "aws_internet_gateway" "this" {
  count = var.create_vpc && var.create_igw ? 1 : 0
}

resource "aws_eip" "nat" {
  count = var.create_vpc && var.enable_nat_gateway && !var.reuse_nat_ips ? 1 : 0
}

resource "aws_nat_gateway" "this" {
  count         = var.create_vpc && var.enable_nat_gateway ? 1 : 0
  allocation_id = var.reuse_nat_ips ? local.not_known : aws_eip.nat[0].id
}

resource "aws_route" "public_internet_gateway" {
  count                  = var.create_vpc && var.create_igw ? 1 : 0
  route_table_id         = aws_route_table.public.id
  destination_cidr_block = "0.0.0.0/0"
  gateway_id             = aws_internet_gateway.this[0].id
}

resource "aws_route" "private_nat_gateway" {
  count                  = var.create_vpc && var.enable_nat_gateway && var.create_private_nat_gateway_route ? 1 : 0
  route_table_id         = aws_route_table.private.id
  destination_cidr_block = var.nat_gateway_destination_cidr_block
  nat_gateway_id         = aws_nat_gateway.this[0].id
}

resource "aws_route" "private_ipv6_egress" {
  count                       = var.create_vpc && var.enable_ipv6 ? 1 : 0
  route_table_id              = aws_route_table.private.id
  destination_ipv6_cidr_block = "::/0"
}

resource "aws_subnet" "public" {
  count      = var.create_vpc ? length(var.public_subnets) : 0
  vpc_id     = aws_vpc.this[0].id
  cidr_block = var.public_subnets[count.index]

  availability_zone = element(var.azs, count.index)
  tags = merge(
    { Name = length(var.public_subnet_names) > 0 ? var.public_subnet_names[count.index] : "${var.name}-${var.public_subnet_suffix}-${element(var.azs, count.index)}" },
    var.tags,
    var.public_subnet_tags,
    length(var.public_subnet_tags_per_az) > 0 ? lookup(var.public_subnet_tags_per_az, element(var.azs, count.index), {}) : {},
  )
  map_public_ip_on_launch = var.map_public_ip_on_launch
}

resource "aws_route_table" "public" {}

resource "aws_route_table_association" "public" {
  count          = var.create_vpc ? length(var.public_subnets) : 0
  subnet_id      = aws_subnet.public[count.index].id
  route_table_id = aws_route_table.public.id
}

output "public_subnets" { value = aws_subnet.public[*].id }
output "public_subnets_cidr_blocks" { value = var.public_subnets }
output "public_route_table_ids" { value = [aws_route_table.public.id] }

resource "aws_subnet" "private" {
  count      = var.create_vpc ? length(var.private_subnets) : 0
  vpc_id     = aws_vpc.this[0].id
  cidr_block = var.private_subnets[count.index]

  availability_zone = element(var.azs, count.index)
  tags = merge(
    { Name = length(var.private_subnet_names) > 0 ? var.private_subnet_names[count.index] : "${var.name}-${var.private_subnet_suffix}-${element(var.azs, count.index)}" },
    var.tags,
    var.private_subnet_tags,
    length(var.private_subnet_tags_per_az) > 0 ? lookup(var.private_subnet_tags_per_az, element(var.azs, count.index), {}) : {},
  )
}

resource "aws_route_table" "private" {}

resource "aws_route_table_association" "private" {
  count          = var.create_vpc ? length(var.private_subnets) : 0
  subnet_id      = aws_subnet.private[count.index].id
  route_table_id = aws_route_table.private.id
}

output "private_subnets" { value = aws_subnet.private[*].id }
output "private_subnets_cidr_blocks" { value = var.private_subnets }
output "private_route_table_ids" { value = [aws_route_table.private.id] }

resource "aws_subnet" "intra" {
  count      = var.create_vpc ? length(var.intra_subnets) : 0
  vpc_id     = aws_vpc.this[0].id
  cidr_block = var.intra_subnets[count.index]

  availability_zone = element(var.azs, count.index)
  tags = merge(
    { Name = length(var.intra_subnet_names) > 0 ? var.intra_subnet_names[count.index] : "${var.name}-${var.intra_subnet_suffix}-${element(var.azs, count.index)}" },
    var.tags,
    var.intra_subnet_tags,
  )
}

resource "aws_route_table" "intra" {}

resource "aws_route_table_association" "intra" {
  count          = var.create_vpc ? length(var.intra_subnets) : 0
  subnet_id      = aws_subnet.intra[count.index].id
  route_table_id = aws_route_table.intra.id
}

output "intra_subnets" { value = aws_subnet.intra[*].id }
output "intra_subnets_cidr_blocks" { value = var.intra_subnets }
output "intra_route_table_ids" { value = [aws_route_table.intra.id] }

output "vpc_id" { value = aws_vpc.this[0].id }
output "vpc_cidr_block" { value = aws_vpc.this[0].cidr_block }
output "azs" { value = var.azs }
output "name" { value = var.name }
