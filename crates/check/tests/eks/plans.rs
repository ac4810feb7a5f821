//! What `terraform show -json` prints.

use crate::harness::{changed, expect};

const STATE: &str = r#"{"format_version": "1.0", "terraform_version": "1.9.0", "values": {"root_module": {"resources": [
{"address": "aws_eks_cluster.main", "mode": "managed", "type": "aws_eks_cluster", "values": {"id": "shop", "name": "shop", "version": "1.32"}},
{"address": "aws_iam_role.nodes", "mode": "managed", "type": "aws_iam_role", "values": {"id": "nodes", "name": "nodes", "managed_policy_arns": [
  "arn:aws:iam::aws:policy/AmazonEKSWorkerNodePolicy", "arn:aws:iam::aws:policy/AmazonEKS_CNI_Policy", "arn:aws:iam::aws:policy/AmazonEC2ContainerRegistryReadOnly"]}},
{"address": "aws_eks_node_group.web", "mode": "managed", "type": "aws_eks_node_group", "values": {"cluster_name": "shop", "version": "1.32",
  "ami_type": "AL2_x86_64", "disk_size": 0, "launch_template": [{"id": "lt-1"}], "node_role_arn": "arn:aws:iam::1:role/team/nodes"}}
]}}}"#;

const PLAN: &str = r#"{"format_version": "1.2", "terraform_version": "1.9.0", "resource_changes": [
{"address": "aws_subnet.nodes[0]", "mode": "managed", "type": "aws_subnet", "name": "nodes", "change": {"actions": ["create"],
  "after": {"cidr_block": "10.0.0.0/28"}, "after_unknown": {"id": true}}},
{"address": "aws_eks_cluster.main", "mode": "managed", "type": "aws_eks_cluster", "name": "main", "change": {"actions": ["create"],
  "after": {"name": "shop", "version": "1.34"}}},
{"address": "aws_eks_node_group.web", "mode": "managed", "type": "aws_eks_node_group", "name": "web", "change": {"actions": ["create"],
  "after": {"cluster_name": "shop", "instance_types": ["m7i.large"], "scaling_config": [{"min_size": 1, "max_size": 3}]},
  "after_unknown": {"ami_type": true, "disk_size": true, "subnet_ids": true, "version": true}}}
], "configuration": {"root_module": {"resources": [
{"mode": "managed", "type": "aws_eks_node_group", "name": "web", "expressions": {"subnet_ids": {"references": ["aws_subnet.nodes"]}}}
]}}}"#;

#[test]
fn a_state_is_joined_by_names_and_arns() {
    expect(
        &[("state.json", STATE)],
        &[
            ("", &[]),
            (
                "pull/role-missing warning",
                &[("AmazonEC2ContainerRegistryReadOnly", "AmazonS3FullAccess")],
            ),
        ],
    );
}

#[test]
fn a_list_of_new_security_groups_is_known_if_it_refers_to_nothing_else() {
    let created = r#""resource_changes": [
{"address": "aws_security_group.own", "mode": "managed", "type": "aws_security_group", "change": {"actions": ["create"], "after": {"egress": []}}},
{"address": "aws_launch_template.web", "mode": "managed", "type": "aws_launch_template", "name": "web", "change": {"actions": ["create"],
  "after": {"name": "web"}, "after_unknown": {"vpc_security_group_ids": true}}},"#;
    let written = r#""resources": [{"mode": "managed", "type": "aws_launch_template", "name": "web",
  "expressions": {"vpc_security_group_ids": {"references": ["aws_security_group.own"]}}},"#;
    let template = r#""launch_template": [{"name": "web"}], "instance_types""#;
    let plan = changed(
        PLAN,
        &[
            ("\"resource_changes\": [", created),
            ("\"resources\": [", written),
            ("\"instance_types\"", template),
        ],
    );
    let egress = (r#""egress": []"#, r#""egress": [{"protocol": "-1"}]"#);
    let private = (r#""version": "1.34""#, r#""vpc_config": [{"endpoint_private_access": true}]"#);
    expect(
        &[("plan.json", &plan)],
        &[
            ("join/egress-denied warning", &[]),
            ("", &[egress]),
            ("network/api-unreachable warning", &[egress, private]),
            (
                "",
                &[(r#"["aws_security_group.own"]"#, r#"["aws_security_group.own", "local.more"]"#)],
            ),
        ],
    );
}

/// The parts of a plan of the EKS and VPC modules that pass their values through locals.
const MODULES: &str = r#"{"format_version": "1.2", "terraform_version": "1.9.0", "resource_changes": [
{"address": "module.vpc.aws_vpc.this[0]", "module_address": "module.vpc", "mode": "managed", "type": "aws_vpc", "name": "this", "change": {"actions": ["create"]}},
{"address": "module.vpc.aws_subnet.private[0]", "module_address": "module.vpc", "mode": "managed", "type": "aws_subnet", "name": "private",
  "change": {"actions": ["create"], "after": {"cidr_block": "10.0.0.0/28"}, "after_unknown": {"vpc_id": true}}},
{"address": "module.vpc.aws_subnet.private[1]", "module_address": "module.vpc", "mode": "managed", "type": "aws_subnet", "name": "private",
  "change": {"actions": ["create"], "after": {"cidr_block": "10.0.0.16/28"}, "after_unknown": {"vpc_id": true}}},
{"address": "module.vpc.aws_default_route_table.default[0]", "mode": "managed", "type": "aws_default_route_table", "change": {"actions": ["create"]}},
{"address": "module.eks.aws_eks_cluster.this[0]", "mode": "managed", "type": "aws_eks_cluster", "change": {"actions": ["create"],
  "after": {"name": "shop", "bootstrap_self_managed_addons": false}}},
{"address": "module.eks.aws_eks_addon.before_compute[\"vpc-cni\"]", "module_address": "module.eks", "mode": "managed", "type": "aws_eks_addon", "name": "before_compute",
  "change": {"actions": ["create"], "after": {"addon_name": "vpc-cni", "cluster_name": "shop"}}},
{"address": "module.eks.module.eks_managed_node_group[\"web\"].aws_launch_template.this[0]", "mode": "managed", "type": "aws_launch_template",
  "change": {"actions": ["create"], "after": {"image_id": null}}},
{"address": "module.eks.module.eks_managed_node_group[\"web\"].aws_eks_node_group.this[0]", "module_address": "module.eks.module.eks_managed_node_group[\"web\"]",
  "mode": "managed", "type": "aws_eks_node_group", "name": "this", "change": {"actions": ["create"],
  "after": {"launch_template": [{}], "scaling_config": [{"min_size": 1, "max_size": 20}]},
  "after_unknown": {"cluster_name": true, "subnet_ids": true, "launch_template": [{"id": true}]}}}
], "configuration": {"root_module": {"module_calls": {
"vpc": {"module": {"outputs": {"private_subnets": {"expression": {"references": ["aws_subnet.private"]}}},
  "resources": [{"mode": "managed", "type": "aws_subnet", "name": "private", "expressions": {"vpc_id": {"references": ["local.vpc_id"]}}}]}},
"eks": {"expressions": {"subnet_ids": {"references": ["module.vpc.private_subnets"]}, "eks_managed_node_groups": {"references": []}}, "module": {
  "resources": [{"mode": "managed", "type": "aws_eks_addon", "name": "this", "depends_on": ["module.eks_managed_node_group"]}],
  "module_calls": {"eks_managed_node_group": {"for_each_expression": {"references": ["var.eks_managed_node_groups"]},
    "expressions": {"subnet_ids": {"references": ["each.value.subnet_ids", "var.subnet_ids"]}},
    "module": {"resources": [{"mode": "managed", "type": "aws_eks_node_group", "name": "this",
      "expressions": {"cluster_name": {"references": ["var.cluster_name"]}, "subnet_ids": {"references": ["var.subnet_ids"]}}}]}}}}}
}}}}"#;

#[test]
fn a_plan_of_the_modules_is_joined_by_their_addresses() {
    let larger = ("\"max_size\": 20", "\"max_size\": 30");
    expect(
        &[("plan.json", MODULES)],
        &[
            ("", &[]),
            (
                "network/cni-not-installed warning",
                &[("addon.before_compute", "addon.this"), ("\"before_compute\"", "\"this\"")],
            ),
            (
                "join/bootstrap-missing warning",
                &[("\"image_id\": null", "\"image_id\": \"ami-1\"")],
            ),
            ("network/no-egress warning", &[("\"aws_default_route_table\"", "\"aws_flow_log\"")]),
            ("scale/max-exceeds-range warning", &[larger]),
            ("", &[larger, ("\"references\": []", "\"references\": [\"local.other_subnets\"]")]),
        ],
    );
}

#[test]
fn a_plan_has_the_defaults_of_what_is_not_written() {
    expect(
        &[("plan.json", PLAN)],
        &[
            ("", &[]),
            ("node/image-arch-mismatch error", &[("m7i", "m7g")]),
            ("scale/max-exceeds-range warning", &[("\"max_size\": 3", "\"max_size\": 30")]),
            (
                "rollout/pool-replaced warning",
                &[(
                    "\"web\", \"change\": {\"actions\": [\"create\"]",
                    "\"web\", \"change\": {\"actions\": [\"delete\", \"create\"]",
                )],
            ),
        ],
    );
}
