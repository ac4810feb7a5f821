//! The AWS provider's own resources.

use crate::harness::{changed, check, expect, fixed, verdict};

const BASE: &str = r#"
provider "aws" { region = "eu-west-1" }
variable "unknown" {}
resource "aws_vpc" "main" { cidr_block = "10.0.0.0/16" }
resource "aws_internet_gateway" "main" {}
resource "aws_eip" "nat" {}
resource "aws_nat_gateway" "main" { allocation_id = aws_eip.nat.id }
resource "aws_subnet" "nodes" {
  vpc_id     = aws_vpc.main.id
  cidr_block = "10.0.0.0/24"
  #SUBNET
}
resource "aws_route_table" "nodes" {}
resource "aws_route_table_association" "nodes" {
  subnet_id      = aws_subnet.nodes.id
  route_table_id = aws_route_table.nodes.id
}
resource "aws_route" "out" {
  route_table_id         = aws_route_table.nodes.id
  destination_cidr_block = "0.0.0.0/0"
  nat_gateway_id = aws_nat_gateway.main.id
}
resource "aws_iam_role" "nodes" { name = "nodes" }
resource "aws_iam_role_policy_attachment" "nodes" {
  for_each   = toset(["AmazonEKSWorkerNodePolicy", "AmazonEKS_CNI_Policy", "AmazonEC2ContainerRegistryReadOnly"])
  role       = aws_iam_role.nodes.name
  policy_arn = "arn:aws:iam::aws:policy/${each.key}"
}
resource "aws_eks_cluster" "main" {
  name    = "shop"
  version = "1.34"
  vpc_config {
    subnet_ids = [aws_subnet.nodes.id]
    #ENDPOINT
  }
  #CLUSTER
}
resource "aws_security_group" "own" {
  #FIREWALL
}
resource "aws_kms_key" "disks" {
  #KEY
}
data "aws_ssm_parameter" "image" {
  name = "/aws/service/eks/optimized-ami/1.34/amazon-linux-2023/x86_64/standard/recommended/image_id"
}
resource "aws_launch_template" "web" {
  #TEMPLATE
}
resource "aws_eks_node_group" "web" {
  cluster_name  = aws_eks_cluster.main.name
  node_role_arn = aws_iam_role.nodes.arn
  subnet_ids    = [aws_subnet.nodes.id]
  launch_template { id = aws_launch_template.web.id }
  scaling_config {
    min_size     = 1
    max_size     = 3
    desired_size = 2
  }
  #GROUP
}
#TOP
"#;
const FILES: &[(&str, &str)] = &[("main.tf", BASE)];
const NAT: &str = "nat_gateway_id = aws_nat_gateway.main.id";
const NO_ROUTE: (&str, &str) = ("0.0.0.0/0", "172.16.0.0/16");
const ENDPOINTS: (&str, &str) = (
    "#TOP",
    r#"resource "aws_vpc_endpoint" "all" {
  for_each     = toset(["ec2", "ecr.api", "ecr.dkr", "s3"])
  vpc_id       = aws_vpc.main.id
  service_name = "com.amazonaws.${var.unknown}.${each.key}"
}"#,
);
const OWN_IMAGE: (&str, &str) = ("#TEMPLATE", "image_id = data.aws_ssm_parameter.image.value");

fn node_config(spec: &str) -> String {
    let head = "MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=B\n\n--B\nContent-Type: application/node.eks.aws";
    format!(
        "user_data = base64encode(<<END\n{head}\n\napiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\nspec:\n  {spec}\n--B--\nEND\n)"
    )
}

#[test]
fn nodes_need_a_way_out() {
    let public = (NAT, "gateway_id = aws_internet_gateway.main.id");
    let offices = ("#ENDPOINT", r#"public_access_cidrs = ["198.51.100.0/24"]"#);
    let private = ("#ENDPOINT", "endpoint_private_access = true");
    let own = ("#TEMPLATE", "vpc_security_group_ids = [aws_security_group.own.id]");
    let egress = ("#FIREWALL", r#"egress { protocol = "-1" }"#);
    let admit = (
        "#TOP",
        "resource \"aws_vpc_security_group_ingress_rule\" \"api\" {\nsecurity_group_id = aws_eks_cluster.main.vpc_config[0].cluster_security_group_id\nreferenced_security_group_id = aws_security_group.own.id\n}",
    );
    expect(
        FILES,
        &[
            ("", &[]),
            ("network/no-egress warning", &[NO_ROUTE]),
            ("", &[NO_ROUTE, ENDPOINTS]),
            (
                "",
                &[
                    NO_ROUTE,
                    ("#TOP", r#"module "routes" { source = "example.com/net/routes/aws" }"#),
                ],
            ),
            ("", &[(NAT, r#"transit_gateway_id = "tgw-1""#)]),
            ("network/public-ip-missing error", &[public]),
            ("", &[public, ("#SUBNET", "map_public_ip_on_launch = true")]),
            ("", &[public, ("#SUBNET", "map_public_ip_on_launch = var.unknown")]),
            ("network/api-unreachable warning", &[offices]),
            ("", &[offices, private]),
            ("", &[("#ENDPOINT", r#"public_access_cidrs = ["${aws_eip.nat.public_ip}/32"]"#)]),
            ("join/egress-denied warning", &[own]),
            ("", &[own, egress]),
            ("network/api-unreachable warning", &[own, egress, private]),
            ("", &[own, egress, private, admit]),
            (
                "network/ranges-overlap error",
                &[(
                    "#CLUSTER",
                    r#"kubernetes_network_config { service_ipv4_cidr = "10.0.128.0/20" }"#,
                )],
            ),
        ],
    );
}

#[test]
fn isolated_nodes_pull_only_from_their_own_region() {
    let terraform = changed(BASE, &[NO_ROUTE, ENDPOINTS]);
    let pod = "apiVersion: v1\nkind: Pod\nmetadata: {name: web}\nspec: {containers: [{name: web, image: 1.dkr.ecr.eu-west-1.amazonaws.com/web}]}";
    expect(
        &[("pod.yaml", pod), ("main.tf", &terraform)],
        &[("", &[]), ("pull/no-internet-route warning", &[("eu-west-1", "us-east-1")])],
    );
}

#[test]
fn the_node_role_needs_three_policies_or_their_like() {
    let inline = (
        "#TOP",
        "resource \"aws_iam_role_policy\" \"own\" {\nrole = \"nodes\"\npolicy = jsonencode({ Statement = [{ Action = \"ecr:*\", Resource = var.unknown }] })\n}",
    );
    let no_ecr = ("AmazonEC2ContainerRegistryReadOnly", "AmazonS3ReadOnlyAccess");
    expect(
        FILES,
        &[
            (
                "identity/node-role-missing warning",
                &[("AmazonEKSWorkerNodePolicy", "AmazonSSMManagedInstanceCore")],
            ),
            (
                "identity/cni-role-missing warning",
                &[("AmazonEKS_CNI_Policy", "AmazonSSMManagedInstanceCore")],
            ),
            ("pull/role-missing warning", &[no_ecr]),
            ("", &[no_ecr, inline]),
        ],
    );
}

#[test]
fn a_template_and_its_group_must_agree() {
    let key =
        ("#TEMPLATE", "block_device_mappings {\nebs { kms_key_id = aws_kms_key.disks.arn }\n}");
    let policy = (
        "#KEY",
        r#"policy = jsonencode({ Statement = [{ Action = "kms:*", Principal = { AWS = "arn:aws:iam::${var.unknown}:role/AWSServiceRoleForAutoScaling" } }] })"#,
    );
    expect(
        FILES,
        &[
            ("node/launch-template-conflict error", &[("#GROUP", "disk_size = 50")]),
            ("", &[("#GROUP", "disk_size = var.unknown")]),
            ("", &[("#GROUP", "disk_size = var.unknown ? null : 50")]),
            (
                "node/launch-template-conflict error",
                &[
                    ("#GROUP", r#"instance_types = ["m6i.large"]"#),
                    ("#TEMPLATE", r#"instance_type = "m6i.large""#),
                ],
            ),
            ("node/image-arch-mismatch error", &[("#TEMPLATE", r#"instance_type = "m7g.large""#)]),
            (
                "node/image-arch-mismatch error",
                &[("#GROUP", r#"ami_type = "AL2023_ARM_64_STANDARD""#)],
            ),
            ("", &[("#GROUP", r#"instance_types = ["g5.xlarge"]"#)]),
            ("node/too-few-pods warning", &[("#GROUP", r#"instance_types = ["t3.micro"]"#)]),
            ("runtime/removed-in-version error", &[("#GROUP", r#"ami_type = "AL2_x86_64""#)]),
            ("", &[("#GROUP", "ami_type = \"AL2_x86_64\"\nversion = \"1.32\"")]),
            ("rollout/version-skew warning", &[("#GROUP", r#"version = "1.35""#)]),
            ("scale/bounds-invalid error", &[("desired_size = 2", "desired_size = 4")]),
            ("scale/disk-key-unusable warning", &[key]),
            ("", &[key, policy]),
        ],
    );
}

#[test]
fn user_data_must_suit_the_image() {
    let script = (
        "#TEMPLATE",
        r##"user_data = base64encode("#!/bin/bash\n/etc/eks/bootstrap.sh ${var.unknown}")"##,
    );
    let whole = node_config(
        "cluster: {name: a, apiServerEndpoint: '${aws_eks_cluster.main.endpoint}', certificateAuthority: c, cidr: d}",
    );
    let dense = node_config("kubelet: {config: {maxPods: 110}}");
    expect(
        FILES,
        &[
            ("node/user-data-invalid error", &[script]),
            ("kubelet/bootstrap-mismatch error", &[script, OWN_IMAGE]),
            ("join/bootstrap-missing error", &[OWN_IMAGE]),
            ("join/bootstrap-missing warning", &[("#TEMPLATE", r#"image_id = "ami-1""#)]),
            ("", &[("#TEMPLATE", "image_id = var.unknown")]),
            ("", &[OWN_IMAGE, ("#TEMPLATE", "user_data = var.unknown")]),
            ("", &[OWN_IMAGE, ("#TEMPLATE", &whole)]),
            (
                "join/bootstrap-missing error",
                &[OWN_IMAGE, ("#TEMPLATE", &whole.replace(", cidr: d", ""))],
            ),
            ("network/node-pod-block-full warning", &[("#TEMPLATE", &dense)]),
            (
                "join/label-forbidden error",
                &[(
                    "#TEMPLATE",
                    &node_config(
                        "kubelet: {flags: [--node-labels=node-role.kubernetes.io/web=true]}",
                    ),
                )],
            ),
            (
                "kubelet/flag-removed error",
                &[("#TEMPLATE", &node_config("kubelet: {flags: [--container-runtime=remote]}"))],
            ),
        ],
    );
}

#[test]
fn a_role_must_trust_the_account_that_names_it() {
    let role = (
        "#TOP",
        r#"resource "aws_iam_role" "orders" {
  name = "orders"
  assume_role_policy = jsonencode({ Statement = [{
    Action    = "sts:AssumeRoleWithWebIdentity"
    Condition = { StringLike = { "${var.unknown}:sub" = "system:serviceaccount:shop:*" } }
  }] })
}
resource "aws_iam_openid_connect_provider" "main" {}"#,
    );
    let account = "apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: orders, namespace: shop, annotations: {eks.amazonaws.com/role-arn: 'arn:aws:iam::1:role/orders'}}";
    expect(
        &[("main.tf", BASE), ("account.yaml", account)],
        &[
            ("", &[role]),
            ("identity/binding-missing warning", &[role, ("shop:*", "store:*")]),
            ("identity/workload-pool-missing warning", &[]),
        ],
    );
}

#[test]
fn arm_machines_get_the_arm_image_unless_the_block_makes_other_groups() {
    let arm = changed(BASE, &[("#GROUP", r#"instance_types = ["m7g.large"]"#)]);
    assert_eq!(verdict(&[("main.tf", &fixed(&arm, false))]), "");
    let both = changed(
        BASE,
        &[(
            "#GROUP",
            "for_each = toset([\"m7g.large\", \"m7i.large\"])\ninstance_types = [each.key]",
        )],
    );
    assert_eq!(fixed(&both, true), both);
}

#[test]
fn a_nat_gateway_needs_a_way_out_of_its_own() {
    let home =
        |subnet: &str| format!("{{\nallocation_id = aws_eip.nat.id\nsubnet_id = {subnet}\n}}");
    let gateway = "{ allocation_id = aws_eip.nat.id }";
    let edge = ("#TOP", "resource \"aws_subnet\" \"edge\" { vpc_id = aws_vpc.main.id }");
    let route = (
        "#TOP",
        "resource \"aws_route_table\" \"edge\" {\nroute {\ncidr_block = \"0.0.0.0/0\"\ngateway_id = aws_internet_gateway.main.id\n}\n}\nresource \"aws_route_table_association\" \"edge\" {\nsubnet_id = aws_subnet.edge.id\nroute_table_id = aws_route_table.edge.id\n}",
    );
    expect(
        FILES,
        &[
            ("network/no-egress warning", &[(gateway, &home("aws_subnet.nodes.id"))]),
            ("network/no-egress warning", &[(gateway, &home("aws_subnet.edge.id")), edge]),
            ("", &[(gateway, &home("aws_subnet.edge.id")), edge, route]),
            ("", &[(gateway, &home("var.unknown"))]),
        ],
    );
}

#[test]
fn the_node_role_must_trust_ec2() {
    let trust = (
        "{ name = \"nodes\" }",
        r#"{ assume_role_policy = jsonencode({ Statement = [{ Action = "sts:AssumeRole", Principal = { Service = "ec2.amazonaws.com" } }] }) }"#,
    );
    expect(
        FILES,
        &[
            ("", &[trust]),
            ("identity/node-role-missing error", &[trust, ("ec2.", "eks.")]),
            ("", &[trust, ("ec2.amazonaws.com", "ec2.${var.unknown}")]),
            ("", &[trust, ("ec2.amazonaws.com", "${var.unknown}")]),
        ],
    );
}

#[test]
fn a_script_is_judged_by_what_is_certain() {
    let script = |lines: &str| format!("user_data = base64encode(\"#!/bin/bash\\n{lines}\")");
    let either =
        script("if which nodeadm; then nodeadm init; else\\n/etc/eks/bootstrap.sh shop\\nfi");
    expect(
        FILES,
        &[
            ("", &[OWN_IMAGE, ("#TEMPLATE", &either)]),
            (
                "node/user-data-invalid error",
                &[("#TEMPLATE", &script("echo")), ("\"1.34\"", "var.unknown")],
            ),
        ],
    );
}

#[test]
fn the_overrides_of_a_mixed_group_are_its_machines() {
    let group = (
        "#TOP",
        r#"resource "aws_launch_template" "own" {
  image_id  = data.aws_ssm_parameter.image.value
  user_data = var.unknown
}
resource "aws_autoscaling_group" "own" {
  tag { key = "kubernetes.io/cluster/shop" }
  mixed_instances_policy {
    launch_template {
      launch_template_specification { launch_template_id = aws_launch_template.own.id }
      override { instance_type = "m7i.large" }
    }
  }
}"#,
    );
    expect(
        FILES,
        &[
            ("", &[group]),
            ("node/image-arch-mismatch error", &[group, ("m7i", "m7g")]),
            ("input/not-checked warning", &[group, ("aws_launch_template.own.id", "var.unknown")]),
        ],
    );
}

#[test]
fn every_public_subnet_of_a_group_is_mended() {
    let second = "resource \"aws_subnet\" \"more\" { vpc_id = aws_vpc.main.id }\nresource \"aws_route_table_association\" \"more\" {\nsubnet_id = aws_subnet.more.id\nroute_table_id = aws_route_table.nodes.id\n}";
    let text = changed(
        BASE,
        &[
            (NAT, "gateway_id = aws_internet_gateway.main.id"),
            ("#TOP", second),
            ("subnet_ids    = [", "subnet_ids = [aws_subnet.more.id, "),
        ],
    );
    assert_eq!(verdict(&[("main.tf", &fixed(&text, true))]), "");
}

#[test]
fn a_managed_group_has_a_cap_on_pods_and_its_subnets_room_for_full_nodes() {
    let limits = |machine: &str| {
        let text = changed(BASE, &[("#GROUP", &format!("instance_types = [\"{machine}\"]"))]);
        let report = check(&[("main.tf", &text)]);
        let pool = &report.reading.roots[0].inventory.clusters[0].pools[0];
        (pool.max_pods.value().copied(), pool.eks().and_then(|eks| eks.room))
    };
    // The subnet has 251 addresses, and the one node that is always there takes its share.
    assert_eq!(limits("m5.large"), (Some(29), Some(7)));
    assert_eq!(limits("m5.4xlarge"), (Some(110), Some(1)));
    assert_eq!(limits("m5.16xlarge"), (Some(250), Some(0)));
}

#[test]
fn a_subject_is_known_by_its_value_where_the_issuer_hides_its_name() {
    let role = (
        "#TOP",
        r#"data "aws_iam_policy_document" "trust" {
  statement {
    actions = ["sts:AssumeRoleWithWebIdentity"]
    condition {
      test     = "StringEquals"
      variable = var.unknown
      values   = ["system:serviceaccount:kube-system:aws-node"]
    }
  }
}
resource "aws_iam_role" "plugin" { assume_role_policy = data.aws_iam_policy_document.trust.json }
resource "aws_iam_openid_connect_provider" "main" {}
resource "aws_eks_addon" "plugin" {
  cluster_name             = "shop"
  addon_name               = "vpc-cni"
  service_account_role_arn = aws_iam_role.plugin.arn
}"#,
    );
    expect(
        FILES,
        &[("", &[role]), ("identity/binding-missing warning", &[role, (":aws-node", ":vpc-cni")])],
    );
}
