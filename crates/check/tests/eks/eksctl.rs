use crate::harness::{changed, expect, verdict};

const CONFIG: &str = "
apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata: {name: shop, region: eu-west-1, version: '1.34'}
#TOP
managedNodeGroups:
  - name: web
    instanceType: m7g.large
    privateNetworking: true
#GROUP
";

#[test]
fn a_config_is_judged_with_the_defaults_of_eksctl() {
    let policies = (
        "#GROUP",
        "    iam: {attachPolicyARNs: ['arn:aws:iam::aws:policy/AmazonEKSWorkerNodePolicy']}",
    );
    let (oidc, dense) = (("#TOP", "iam: {withOIDC: true}"), ("#GROUP", "    maxPodsPerNode: 110"));
    let prefixes = (
        "#TOP",
        r#"addons: [{name: vpc-cni, configurationValues: '{"env": {"ENABLE_PREFIX_DELEGATION": "true"}}'}]"#,
    );
    expect(
        &[("cluster.yaml", CONFIG)],
        &[
            ("", &[]),
            ("identity/cni-role-missing warning, pull/role-missing warning", &[policies]),
            ("", &[policies, oidc, ("managedNodeGroups", "nodeGroups")]),
            ("network/node-pod-block-full warning", &[dense]),
            ("", &[dense, prefixes]),
            ("runtime/removed-in-version error", &[("#GROUP", "    amiFamily: AmazonLinux2")]),
            (
                "join/label-forbidden error",
                &[("#GROUP", "    labels: {node-role.kubernetes.io/web: ''}")],
            ),
            (
                "scale/bounds-invalid error",
                &[("#GROUP", "    minSize: 3\n    desiredCapacity: 2\n    maxSize: 4")],
            ),
            ("", &[("#GROUP", "    minSize: 3")]),
            ("network/no-egress warning", &[("#TOP", "vpc: {nat: {gateway: Disable}}")]),
            ("", &[("#TOP", "privateCluster: {enabled: true}")]),
            (
                "network/api-unreachable warning",
                &[("#TOP", "vpc: {publicAccessCIDRs: [198.51.100.0/24]}")],
            ),
            (
                "network/cni-not-installed warning",
                &[("#TOP", "addonsConfig: {disableDefaultAddons: true}")],
            ),
        ],
    );
}

#[test]
fn a_group_is_judged_as_eksctl_completes_it() {
    let script = (
        "#GROUP",
        "    overrideBootstrapCommand: |\n      #!/bin/bash\n      /etc/eks/bootstrap.sh shop",
    );
    let own_image = ("#GROUP", "    ami: ami-1\n    amiFamily: AmazonLinux2023");
    let self_managed = ("managedNodeGroups", "nodeGroups");
    let settings = |text: &str| format!("    kubeletExtraConfig: {{{text}}}");
    let taint = ("#GROUP", "    taints: [{key: team, effect: NoSchedule}]");
    let (driver, one_hop) =
        (("#TOP", "addons: [{name: aws-ebs-csi-driver}]"), ("#GROUP", "    disablePodIMDS: true"));
    let accounts = ("#TOP", "iam: {serviceAccounts: [{metadata: {name: web}}]}");
    expect(
        &[("cluster.yaml", CONFIG)],
        &[
            ("kubelet/bootstrap-mismatch error", &[script, own_image]),
            ("", &[script, own_image, ("AmazonLinux2023", "AmazonLinux2")]),
            ("kubelet/bootstrap-mismatch error", &[script]),
            ("", &[script, ("1.34", "1.31")]),
            (
                "node/image-arch-mismatch error",
                &[("instanceType: m7g.large", "instanceTypes: [m7g.large, m7i.large]")],
            ),
            ("", &[("instanceType: m7g.large", "instanceTypes: [m7g.large, c7g.large]")]),
            ("scale/bounds-invalid error", &[("#GROUP", "    maxSize: 1")]),
            ("", &[("#GROUP", "    maxSize: 1\n    desiredCapacity: 1")]),
            (
                "",
                &[
                    self_managed,
                    ("#GROUP", &settings("containerLogMaxSize: '1048576', maxPods: 20")),
                ],
            ),
            (
                "network/node-pod-block-full warning",
                &[self_managed, ("#GROUP", &settings("maxPods: 110"))],
            ),
            ("", &[taint]),
            ("scale/no-pool-fits warning", &[taint, driver]),
            ("", &[taint, driver, ("team", "CriticalAddonsOnly")]),
            ("identity/metadata-blocked warning", &[driver, one_hop]),
            ("", &[driver, one_hop, ("#TOP", "iam: {withOIDC: true}")]),
            ("identity/workload-pool-missing warning", &[accounts]),
            ("", &[accounts, ("iam: {", "iam: {withOIDC: true, ")]),
        ],
    );
    let wrong =
        changed(CONFIG, &[self_managed, ("#GROUP", &settings("imageGCHighThresholdPercent: 120"))]);
    assert!(verdict(&[("cluster.yaml", &wrong)]).starts_with("kubelet/"));
}

#[test]
fn what_eksctl_refuses_is_no_clean_bill() {
    let refused = "scale/request-invalid error";
    let zones = ("#TOP", "availabilityZones: [eu-west-1a, eu-west-1b]");
    expect(
        &[("cluster.yaml", CONFIG)],
        &[
            (refused, &[("#GROUP", "    minSize: two")]),
            (refused, &[("#GROUP", "    minSize: -1")]),
            ("", &[("#GROUP", "    minSize: ${SIZE}")]),
            (refused, &[("#GROUP", "    maxsize: 3")]),
            ("", &[("instanceType: m7g.large", "instanceName: web")]),
            (refused, &[("managedNodeGroups", "managedNodegroups")]),
            (refused, &[("#GROUP", "    kubeletExtraConfig: {maxPods: 20}")]),
            ("", &[zones, ("#GROUP", "    availabilityZones: [eu-west-1a]")]),
            (
                "scale/request-invalid warning",
                &[zones, ("#GROUP", "    availabilityZones: [eu-west-1c]")],
            ),
        ],
    );
}
