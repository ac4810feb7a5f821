//! Karpenter's objects, alone and joined to Terraform.

use crate::harness::{changed, check, expect, verdict};
use crate::modules;

const OBJECTS: &str = "
apiVersion: karpenter.k8s.aws/v1
kind: EC2NodeClass
metadata: {name: main}
spec:
  role: shop-nodes
  amiSelectorTerms: [{alias: al2023@latest}]
  subnetSelectorTerms: [{tags: {discovery: shop}}]
  securityGroupSelectorTerms: [{tags: {discovery: sh*}}]
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: general}
spec:
  template:
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: main}
      requirements:
        - {key: kubernetes.io/arch, operator: In, values: [arm64]}
        - {key: karpenter.k8s.aws/instance-generation, operator: Gt, values: ['5']}
        - {key: karpenter.k8s.aws/instance-family, operator: In, values: [m5, m7g]}
";
const MODULE: &str = r#"module "karpenter" {
  source                        = "terraform-aws-modules/eks/aws//modules/karpenter"
  version                       = "21.3.0"
  cluster_name                  = module.eks.cluster_name
  node_iam_role_name            = "shop-nodes"
  node_iam_role_use_name_prefix = false
}"#;
const AGENT: &str = "eks-pod-identity-agent = {}";

fn terraform() -> String {
    changed(modules::BASE, &[("#TOP", MODULE), ("#ADDONS", AGENT)])
}

#[test]
fn manifests_alone_are_judged_by_what_they_show() {
    expect(
        &[("karpenter.yaml", OBJECTS)],
        &[
            ("", &[]),
            ("scale/requirements-unsatisfiable error", &[("m7g", "m7i")]),
            ("scale/requirements-unsatisfiable error", &[("'5'", "'7'")]),
            ("", &[("m7g", "'${FAMILY}'")]),
            (
                "node/image-arch-mismatch error",
                &[("alias: al2023@latest", "name: amazon-eks-node-al2023-x86_64-*")],
            ),
            ("", &[("alias: al2023@latest", "id: ami-1")]),
            ("scale/template-missing warning", &[("{name: main}", "{name: other}")]),
            (
                "node/user-data-invalid error",
                &[("al2023@", "bottlerocket@"), ("role:", "userData: echo hello\n  role:")],
            ),
            ("input/not-checked warning", &[("kind: EC2NodeClass, ", "kind: AKSNodeClass, ")]),
        ],
    );
}

#[test]
fn a_class_is_joined_to_its_cluster() {
    let terraform = terraform();
    expect(
        &[("karpenter.yaml", OBJECTS), ("main.tf", &terraform)],
        &[
            ("", &[]),
            ("scale/selector-matches-nothing warning", &[("discovery: shop", "discovery: store")]),
            ("scale/selector-matches-nothing warning", &[("discovery: sh*", "discovery: st*")]),
            ("", &[("discovery: shop", "Name: shop-private-*")]),
            ("", &[("discovery: sh*", "'aws:eks:cluster-name': shop")]),
            (
                "",
                &[
                    ("discovery: shop", "discovery: store"),
                    ("sh*", "store"),
                    ("shop-nodes", "store-nodes"),
                ],
            ),
            ("runtime/removed-in-version error", &[("al2023@", "al2@")]),
        ],
    );
    expect(
        &[("main.tf", &terraform), ("karpenter.yaml", OBJECTS)],
        &[
            (
                "identity/node-account-disabled warning",
                &[("node_iam_role_use_name_prefix = false", "")],
            ),
            (
                "join/node-unauthorized warning",
                &[("version                       =", "create_access_entry = false\nversion =")],
            ),
            ("identity/workload-pool-missing warning", &[(AGENT, "")]),
        ],
    );
}

#[test]
fn a_file_that_terraform_applies_is_judged_once() {
    let (class, pool) = OBJECTS.split_once("---").expect("two objects");
    let applying = |name: &str, body: &str| {
        format!("resource \"kubectl_manifest\" \"{name}\" {{ yaml_body = {body} }}\n")
    };
    let terraform = terraform()
        + &applying("class", r#"file("./class.yaml")"#)
        + &applying("pool", r#"templatefile("./pool.tftpl", { family = "m7i" })"#);
    let (class, pool) =
        (class.replace("discovery: shop", "discovery: store"), pool.replace("m7g", "${family}"));
    let report = check(&[("main.tf", &terraform), ("class.yaml", &class), ("pool.tftpl", &pool)]);
    let found = Vec::from_iter(report.findings.iter().map(|found| found.fault.id));
    assert_eq!(found, ["scale/selector-matches-nothing", "scale/requirements-unsatisfiable"]);
}

#[test]
fn objects_inside_terraform_keep_their_references() {
    let objects =
        OBJECTS.replace("role: shop-nodes", "role: ${module.karpenter.node_iam_role_name}");
    let resource = |(at, object)| {
        format!(
            "resource \"kubectl_manifest\" \"object{at}\" {{\nyaml_body = <<END\n{object}\nEND\n}}\n"
        )
    };
    let terraform =
        terraform() + &String::from_iter(objects.split("---").enumerate().map(resource));
    let prefixed = ("node_iam_role_use_name_prefix = false", "");
    expect(
        &[("main.tf", &terraform)],
        &[
            ("", &[prefixed]),
            (
                "identity/cni-role-missing warning",
                &[(prefixed.0, "node_iam_role_attach_cni_policy = false")],
            ),
            ("scale/requirements-unsatisfiable error", &[("m7g", "m7i")]),
            ("", &[("m7g", "${var.unknown}")]),
        ],
    );
}

const FAMILIES: &str = "instance-family, operator: In, values: [m5, m7g]}";

/// The text that puts other requirements in place of the one on families.
fn instead(requirements: &[&str]) -> String {
    requirements.join("}\n        - {key: karpenter.k8s.aws/") + "}"
}

#[test]
fn requirements_are_held_against_each_other() {
    let none = "scale/requirements-unsatisfiable error";
    let gpus = "instance-gpu-count, operator: Gt, values: ['0']";
    let cpus = "instance-cpu, operator: In, values: ['8', '16']";
    let limit = |cpus: &str| format!("  limits: {{cpu: {cpus}}}\n  template:");
    expect(
        &[("karpenter.yaml", OBJECTS)],
        &[
            (none, &[("[arm64]", "[aarch64]")]),
            ("", &[("[arm64]", "[aarch64, arm64]")]),
            (
                none,
                &[(
                    "kubernetes.io/arch, operator: In, values: [arm64]",
                    "karpenter.sh/capacity-type, operator: In, values: [ondemand]",
                )],
            ),
            (
                none,
                &[(FAMILIES, &instead(&["instance-category, operator: In, values: [c, m]", gpus]))],
            ),
            (
                "",
                &[(FAMILIES, &instead(&["instance-category, operator: In, values: [c, g]", gpus]))],
            ),
            (
                none,
                &[(FAMILIES, &instead(&["instance-size, operator: In, values: [large]", cpus]))],
            ),
            (
                "",
                &[(FAMILIES, &instead(&["instance-size, operator: In, values: [2xlarge]", cpus]))],
            ),
            (
                none,
                &[(
                    FAMILIES,
                    &instead(&["instance-cpu-manufacturer, operator: In, values: [amd]"]),
                )],
            ),
            (
                "",
                &[(
                    FAMILIES,
                    &instead(&["instance-cpu-manufacturer, operator: In, values: [aws]"]),
                )],
            ),
            (none, &[(FAMILIES, &instead(&[cpus])), ("  template:", &limit("4"))]),
            ("", &[(FAMILIES, &instead(&[cpus])), ("  template:", &limit("8"))]),
            ("", &[(FAMILIES, &instead(&[cpus])), ("  template:", &limit("0"))]),
            (
                none,
                &[(
                    "  template:",
                    "  template:\n    metadata: {labels: {kubernetes.io/arch: amd64}}",
                )],
            ),
        ],
    );
}

#[test]
fn what_the_api_refuses_is_no_clean_bill() {
    let refused = "scale/request-invalid error";
    let volume =
        |size: &str| format!("blockDeviceMappings: [{{ebs: {{volumeSize: {size}}}}}]\n  role:");
    let policy =
        ("  template:", "  disruption: {consolidationPolicy: WhenUnderutilized}\n  template:");
    expect(
        &[("karpenter.yaml", OBJECTS)],
        &[
            (refused, &[("operator: In", "operator: in")]),
            (refused, &[("operator: In, ", "")]),
            (refused, &[("[arm64]", "arm64")]),
            ("", &[("[arm64]", "'${ARCHITECTURES}'")]),
            ("scale/request-invalid warning", &[("requirements:", "requirement:")]),
            (
                "scale/request-invalid warning",
                &[("requirements:", "kubelet: {maxPods: 20}\n      requirements:")],
            ),
            (refused, &[policy]),
            ("", &[policy, ("karpenter.sh/v1", "karpenter.sh/v1beta1")]),
            (refused, &[("role:", &volume("100"))]),
            ("", &[("role:", &volume("100Gi"))]),
            (
                "scale/request-invalid warning",
                &[("amiSelectorTerms: [{alias: al2023@latest}]", "")],
            ),
        ],
    );
}

#[test]
fn a_class_must_suit_its_pool() {
    let (terraform, dense) = (
        terraform().replace(r#"["a", "b"]"#, r#"["eu-west-1a", "eu-west-1b"]"#),
        ("role:", "kubelet: {maxPods: 110}\n  role:"),
    );
    let zone = |name: &str| format!("topology.kubernetes.io/zone, operator: In, values: [{name}]");
    let architecture = "kubernetes.io/arch, operator: In, values: [arm64]";
    let image = ("alias: al2023@latest", "name: amazon-eks-node-al2023-arm64-*");
    expect(
        &[("karpenter.yaml", OBJECTS), ("main.tf", &terraform)],
        &[
            ("network/node-pod-block-full warning", &[dense]),
            ("", &[dense, (FAMILIES, &instead(&["instance-cpu, operator: Gt, values: ['8']"]))]),
            (
                "",
                &[
                    dense,
                    (FAMILIES, &instead(&["instance-memory, operator: Gt, values: ['65536']"])),
                ],
            ),
            ("", &[(architecture, &zone("eu-west-1a"))]),
            ("scale/selector-matches-nothing warning", &[(architecture, &zone("eu-west-1c"))]),
            ("kubelet/bootstrap-mismatch error", &[image, ("role:", "amiFamily: AL2\n  role:")]),
            ("", &[image, ("role:", "amiFamily: AL2023\n  role:")]),
        ],
    );
}

#[test]
fn kubelet_settings_are_judged_alike_in_a_file_and_in_terraform() {
    for (settings, is_wrong) in [
        ("{maxPods: 20, kubeReserved: {cpu: '1'}, cpuCFSQuota: false}", false),
        ("{evictionSoft: {memory.available: 5%}}", true),
        ("{imageGCHighThresholdPercent: 50, imageGCLowThresholdPercent: 60}", true),
    ] {
        let objects = OBJECTS.replace("role:", &format!("kubelet: {settings}\n  role:"));
        let expected = verdict(&[("karpenter.yaml", &objects)]);
        assert_eq!(expected.starts_with("kubelet/"), is_wrong, "{settings}");
        for (kind, argument, function) in
            [("kubectl", "yaml_body", "chomp"), ("kubernetes", "manifest", "yamldecode")]
        {
            let resource = |(at, object)| {
                format!(
                    "resource \"{kind}_manifest\" \"object{at}\" {{\n{argument} = {function}(<<END\n{object}\nEND\n)\n}}\n"
                )
            };
            let terraform = String::from_iter(objects.split("---").enumerate().map(resource));
            assert_eq!(verdict(&[("main.tf", &terraform)]), expected, "{kind} {settings}");
        }
    }
}

#[test]
fn a_node_config_in_base64_is_found_in_a_folder() {
    // The part is a NodeConfig whose kubelet gets `--container-runtime=remote`.
    let part = "YXBpVmVyc2lvbjogbm9kZS5la3MuYXdzL3YxYWxwaGExCmtpbmQ6IE5vZGVDb25maWcKc3BlYzoge2t1YmVsZXQ6IHtmbGFnczogWy0tY29udGFpbmVyLXJ1bnRpbWU9cmVtb3RlXX19Cg==";
    let text = format!(
        "MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=B\n\n--B\nContent-Type: application/node.eks.aws\nContent-Transfer-Encoding: base64\n\n{part}\n--B--\n"
    );
    assert!(verdict(&[("user-data", &text)]).starts_with("kubelet/flag-removed"));
}
