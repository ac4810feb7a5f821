//! Calls of the modules of terraform-aws-modules.

use crate::harness::{changed, check, expect, fixed, verdict};

pub const BASE: &str = r#"
variable "unknown" {}
module "vpc" {
  source             = "terraform-aws-modules/vpc/aws"
  version            = "~> 6.0"
  name               = "shop"
  azs                = ["a", "b"]
  private_subnets    = ["10.0.0.0/20", "10.0.16.0/20"]
  public_subnets     = ["10.0.32.0/24", "10.0.33.0/24"]
  enable_nat_gateway = true
  private_subnet_tags = { discovery = "shop" }
}
module "eks" {
  source             = "terraform-aws-modules/eks/aws"
  version            = "~> 21.0"
  name               = "shop"
  kubernetes_version = "1.34"
  subnet_ids         = module.vpc.private_subnets
  node_security_group_tags = { discovery = "shop" }
  addons = {
    coredns = {}
    vpc-cni = { before_compute = true }
    #ADDONS
  }
  eks_managed_node_groups = {
    web = {
      #GROUP
    }
  }
  #CLUSTER
}
#TOP
"#;
const FILES: &[(&str, &str)] = &[("main.tf", BASE)];
const V20: (&str, &str) = ("~> 21.0", "20.37.2");
const LATE_CNI: (&str, &str) = ("{ before_compute = true }", "{}");

pub fn release(chart: &str, rest: &str) -> String {
    format!("resource \"helm_release\" \"own\" {{\nchart = \"{chart}\"\n{rest}\n}}")
}

#[test]
fn each_major_version_has_its_own_defaults() {
    let no_cni = ("vpc-cni = { before_compute = true }", "");
    let controller = release("aws-load-balancer-controller", "");
    expect(
        FILES,
        &[
            ("", &[]),
            ("input/not-checked warning", &[("~> 21.0", "~> 22.0")]),
            ("network/cni-not-installed warning", &[LATE_CNI]),
            ("network/cni-not-installed warning", &[no_cni]),
            ("", &[no_cni, ("#TOP", &release("cilium", ""))]),
            ("", &[no_cni, V20]),
            ("identity/metadata-blocked warning", &[("#TOP", &controller)]),
            ("", &[("#TOP", &controller), V20]),
            ("", &[("#TOP", &release("aws-load-balancer-controller", "values = [var.unknown]"))]),
            ("identity/metadata-blocked warning", &[("#ADDONS", "aws-ebs-csi-driver = {}")]),
            ("", &[("#ADDONS", "aws-ebs-csi-driver = { service_account_role_arn = var.unknown }")]),
            (
                "node/image-arch-mismatch error",
                &[
                    V20,
                    (
                        "#CLUSTER",
                        r#"eks_managed_node_group_defaults = { instance_types = ["t4g.large"] }"#,
                    ),
                ],
            ),
            (
                "runtime/removed-in-version error",
                &[V20, ("#CLUSTER", "self_managed_node_groups = { own = {} }")],
            ),
            ("", &[("#CLUSTER", "self_managed_node_groups = { own = {} }")]),
            (
                "join/node-unauthorized warning",
                &[(
                    "#CLUSTER",
                    "self_managed_node_groups = { own = { create_access_entry = false } }",
                )],
            ),
        ],
    );
}

#[test]
fn a_commit_is_known_by_the_release_in_its_comment() {
    let registry = "\"terraform-aws-modules/eks/aws\"\n  version            = \"~> 21.0\"";
    let git = |end: &str| {
        format!("\"git::https://github.com/terraform-aws-modules/terraform-aws-eks.git?ref={end}")
    };
    expect(
        FILES,
        &[
            ("", &[(registry, &git("v21.3.0\""))]),
            ("", &[(registry, &git("0123abcd\" # v21.3.0"))]),
            ("input/not-checked warning", &[(registry, &git("0123abcd\""))]),
            ("input/not-checked warning", &[(registry, &git("main\" # v21.3.0"))]),
        ],
    );
}

#[test]
fn a_group_is_judged_by_its_inputs() {
    let bottlerocket = (
        "#GROUP",
        "ami_type = \"BOTTLEROCKET_x86_64\"\nbootstrap_extra_args = \"[settings.kubernetes]\"",
    );
    let taint = ("#GROUP", r#"taints = { own = { key = "team", effect = "NO_SCHEDULE" } }"#);
    let istio = release("istiod", "");
    let open = (
        "#CLUSTER",
        "node_security_group_additional_rules = { istio = { from_port = 15017, to_port = 15017, source_cluster_security_group = true } }",
    );
    expect(
        FILES,
        &[
            ("scale/bounds-invalid warning", &[("#GROUP", "min_size = 2")]),
            ("", &[("#GROUP", "disk_size = 50")]),
            (
                "",
                &[(
                    "#GROUP",
                    "instance_types = var.unknown\nami_type = var.unknown\nmin_size = var.unknown",
                )],
            ),
            (
                "input/not-checked warning",
                &[("#CLUSTER", "self_managed_node_groups = var.unknown")],
            ),
            ("input/not-checked warning", &[("groups = {", "groups = var.unknown ? {} : {")]),
            (
                "node/user-data-ignored warning",
                &[("#GROUP", r#"pre_bootstrap_user_data = "echo""#)],
            ),
            ("", &[bottlerocket]),
            (
                "node/user-data-invalid error",
                &[
                    bottlerocket,
                    ("#GROUP", "ami_id = \"ami-1\"\nenable_bootstrap_user_data = true"),
                ],
            ),
            ("scale/no-pool-fits warning", &[taint]),
            ("", &[taint, ("\"team\"", "\"CriticalAddonsOnly\"")]),
            ("", &[taint, ("#CLUSTER", "fargate_profiles = { system = {} }")]),
            ("network/control-plane-to-node-blocked warning", &[("#TOP", &istio)]),
            ("", &[("#TOP", &istio), open]),
            ("", &[("#TOP", &istio), ("#GROUP", "attach_cluster_primary_security_group = true")]),
        ],
    );
}

#[test]
fn subnets_are_judged_even_if_their_number_is_unknown() {
    let (no_nat, unknown) =
        (("enable_nat_gateway = true", ""), (r#"["10.0.0.0/20", "10.0.16.0/20"]"#, "var.unknown"));
    expect(
        FILES,
        &[
            ("network/no-egress warning", &[no_nat]),
            ("network/no-egress warning", &[no_nat, unknown]),
            ("", &[unknown]),
            ("", &[("enable_nat_gateway = true", "enable_nat_gateway = var.unknown")]),
        ],
    );
}

#[test]
fn findings_point_at_the_call_and_keep_its_secrets() {
    let secret = ("#TOP", "variable \"secret\" {\nsensitive = true\ndefault = \"m7g.large\"\n}");
    assert_eq!(
        verdict(&[(
            "main.tf",
            &changed(BASE, &[secret, ("#GROUP", "instance_types = [var.secret]")])
        )]),
        ""
    );
    let text = changed(
        BASE,
        &[
            LATE_CNI,
            ("#GROUP", "min_size = 2\nami_id = \"ami-1\""),
            ("module.vpc.private_subnets", "module.vpc.public_subnets"),
        ],
    );
    let report = check(&[("main.tf", &text)]);
    assert_eq!(report.findings.len(), 4);
    for found in &report.findings {
        for label in found.finding.related.iter().chain([&found.finding.place]) {
            assert!(report.reading.sources[label.span.file].path.ends_with("main.tf"), "{label:?}");
        }
    }
}

#[test]
fn fixes_add_to_the_objects_of_a_call() {
    let text = changed(
        BASE,
        &[
            LATE_CNI,
            ("#GROUP", r#"instance_types = ["m7g.large"]"#),
            ("module.vpc.private_subnets", "module.vpc.public_subnets"),
        ],
    );
    assert_eq!(
        verdict(&[("main.tf", &fixed(&text, false))]),
        "network/cni-not-installed warning, network/public-ip-missing error"
    );
    assert_eq!(verdict(&[("main.tf", &fixed(&text, true))]), "");
}

#[test]
fn bootstrap_data_is_switched_on_only_if_its_format_is_known_to_suit() {
    let image = ("#GROUP", "ami_id = \"ami-1\"");
    let untyped = changed(BASE, &[image]);
    assert_eq!(fixed(&untyped, true), untyped);
    let typed = changed(BASE, &[image, ("#GROUP", "ami_type = \"AL2023_x86_64_STANDARD\"")]);
    assert_eq!(verdict(&[("main.tf", &fixed(&typed, false))]), "join/bootstrap-missing warning");
    let mended = fixed(&typed, true);
    assert!(mended.contains("enable_bootstrap_user_data = true"), "{mended}");
    assert_eq!(verdict(&[("main.tf", &mended)]), "");
}

#[test]
fn user_data_must_reach_the_nodes_and_suit_them() {
    let parts = |name: &str| format!("{name} = [{{ content = \"echo\" }}]");
    let (before, after) = (parts("cloudinit_pre_nodeadm"), parts("cloudinit_post_nodeadm"));
    let labels = (
        "#GROUP",
        "ami_type = \"BOTTLEROCKET_x86_64\"\nbootstrap_extra_args = \"[settings.kubernetes.node-labels]\\n'example.com/web' = 'true'\"",
    );
    expect(
        FILES,
        &[
            ("", &[("#GROUP", &before)]),
            ("node/user-data-ignored warning", &[("#GROUP", &after)]),
            ("node/user-data-ignored warning", &[V20, ("#GROUP", &before)]),
            ("", &[V20, ("#GROUP", &before), ("#GROUP", "ami_type = \"AL2023_x86_64_STANDARD\"")]),
            ("", &[labels]),
            ("join/label-forbidden error", &[labels, ("example.com", "node-role.kubernetes.io")]),
            (
                "node/launch-template-conflict error",
                &[("#GROUP", "remote_access = { ec2_ssh_key = \"a\" }")],
            ),
            (
                "",
                &[(
                    "#GROUP",
                    "remote_access = { ec2_ssh_key = \"a\" }\nuse_custom_launch_template = false",
                )],
            ),
            (
                "scale/request-invalid error",
                &[(
                    "#GROUP",
                    r#"taints = { own = { key = "CriticalAddonsOnly", effect = "NoSchedule" } }"#,
                )],
            ),
        ],
    );
}

#[test]
fn a_private_network_needs_every_endpoint() {
    let endpoints = (
        "#TOP",
        r#"module "endpoints" {
  source    = "terraform-aws-modules/vpc/aws//modules/vpc-endpoints"
  vpc_id    = module.vpc.vpc_id
  endpoints = { for name in ["ec2", "ecr.api", "ecr.dkr", "s3"] : name => { service = name } }
}"#,
    );
    let no_nat = ("enable_nat_gateway = true", "");
    expect(
        FILES,
        &[
            ("", &[no_nat, endpoints]),
            ("network/no-egress warning", &[no_nat, endpoints, ("\"ec2\", ", "")]),
            ("", &[no_nat, endpoints, ("\"ec2\"", "var.unknown")]),
        ],
    );
}

#[test]
fn subnets_are_counted_from_a_slice_of_unknown_zones() {
    let ranges = r#"[for at, _ in slice(var.unknown, 0, 2) : cidrsubnet("10.0.0.0/16", 12, at)]"#;
    let small = (r#"["10.0.0.0/20", "10.0.16.0/20"]"#, ranges);
    expect(
        FILES,
        &[
            ("", &[small]),
            ("scale/max-exceeds-range warning", &[small, ("#GROUP", "max_size = 30")]),
        ],
    );
}

#[test]
fn the_role_module_is_known_by_the_accounts_that_it_trusts() {
    let role = (
        "#TOP",
        r#"module "role" {
  source         = "terraform-aws-modules/iam/aws//modules/iam-role-for-service-accounts"
  name           = "vpc-cni"
  oidc_providers = { own = { namespace_service_accounts = ["kube-system:ebs-csi-controller-sa"] } }
}"#,
    );
    let driver = ("#ADDONS", "aws-ebs-csi-driver = { service_account_role_arn = module.role.arn }");
    let chart = release(
        "shop",
        "namespace = \"kube-system\"\nvalues = [yamlencode({ serviceAccount = { name = \"shop\", annotations = { \"eks.amazonaws.com/role-arn\" = module.role.arn } } })]",
    );
    let star = ("ebs-csi-controller-sa", "*");
    expect(
        FILES,
        &[
            ("", &[role, driver]),
            ("identity/binding-missing warning", &[role, driver, ("kube-system:", "storage:")]),
            ("identity/binding-missing warning", &[role, driver, star]),
            (
                "",
                &[
                    role,
                    driver,
                    star,
                    ("oidc_providers", "trust_condition_test = \"StringLike\"\noidc_providers"),
                ],
            ),
            ("identity/binding-missing warning", &[role, ("#TOP", &chart)]),
            ("", &[role, ("#TOP", &chart), ("ebs-csi-controller-sa", "shop")]),
            ("", &[role, ("#ADDONS", "aws-ebs-csi-driver = {}")]),
        ],
    );
}

#[test]
fn only_what_can_install_a_plugin_excuses_its_absence() {
    let no_cni = ("vpc-cni = { before_compute = true }", "");
    let module =
        |source: &str| format!("module \"own\" {{\nsource = \"{source}\"\nname = \"vpc-cni\"\n}}");
    let script = "resource \"terraform_data\" \"own\" {\n#SCRIPT\n}";
    let missing = "network/cni-not-installed warning";
    expect(
        FILES,
        &[
            (missing, &[no_cni, ("#TOP", &module("terraform-aws-modules/kms/aws"))]),
            (missing, &[no_cni, ("#TOP", &module("cloudposse/label/null"))]),
            ("", &[no_cni, ("#TOP", &module("aws-ia/eks-blueprints-addon/aws"))]),
            (missing, &[no_cni, ("#TOP", script)]),
            ("", &[no_cni, ("#TOP", script), ("#SCRIPT", "provisioner \"local-exec\" {}")]),
            (
                "",
                &[
                    no_cni,
                    (
                        "#GROUP",
                        r#"taints = { own = { key = "node.cilium.io/agent-not-ready", effect = "NO_EXECUTE" } }"#,
                    ),
                ],
            ),
        ],
    );
}

#[test]
fn written_tolerations_replace_the_default_ones() {
    let taint =
        ("#GROUP", r#"taints = { own = { key = "team", value = "a", effect = "NO_SCHEDULE" } }"#);
    let dns = (
        "coredns = {}",
        r#"coredns = { configuration_values = jsonencode({ tolerations = [{ key = "team", value = "a" }] }) }"#,
    );
    let karpenter = |key: &str| {
        release(
            "karpenter",
            &format!("values = [\"tolerations: [{{key: {key}, operator: Exists}}]\"]"),
        )
    };
    expect(
        FILES,
        &[
            ("", &[taint, dns]),
            ("scale/no-pool-fits warning", &[taint, dns, ("value = \"a\" }]", "value = \"b\" }]")]),
            ("", &[taint, dns, ("#TOP", &karpenter("team"))]),
            ("scale/no-pool-fits warning", &[taint, dns, ("#TOP", &karpenter("other"))]),
        ],
    );
}
