module "eks" {
  source  = "terraform-aws-modules/eks/aws"
  version = "20.37.1"

  cluster_name    = "shop"
  cluster_version = "1.32"
  vpc_id          = var.vpc_id
  subnet_ids      = var.subnet_ids

  eks_managed_node_groups = {
    web   = { ami_type = "AL2023_x86_64_STANDARD" }
    batch = { ami_type = "AL2_x86_64" }
  }
}

resource "helm_release" "karpenter" {
  name       = "karpenter"
  repository = "oci://public.ecr.aws/karpenter"
  chart      = "karpenter"
  version    = "1.6.2"
}

variable "vpc_id" {}
variable "subnet_ids" {}
