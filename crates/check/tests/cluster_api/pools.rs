use crate::harness::finds;

const SIZE: &str = "cluster.x-k8s.io/cluster-api-autoscaler-node-group";

#[test]
fn a_deployment_must_have_the_control_planes_minor_version() {
    let skips =
        ("#ANNOTATIONS", "machineset.cluster.x-k8s.io/skip-preflight-checks: KubeadmVersionSkew");
    let (ahead, behind) = (("v1.34.5", "v1.35.0"), ("v1.34.5", "v1.33.0"));
    finds("", &[]);
    finds("rollout/version-skew error", &[ahead]);
    finds("rollout/version-skew error", &[ahead, skips]);
    finds("rollout/version-skew warning", &[behind]);
    finds("", &[behind, skips]);
    finds("", &[behind, ("MachineDeployment", "MachinePool")]);
    finds("rollout/version-skew warning", &[("v1.34.5", "v1.30.0"), skips]);
    finds("", &[ahead, ("v1.34.2", "'${VERSION}'")]);
}

#[test]
fn a_reference_must_match_a_template_of_its_kind() {
    const MISSING: &str = "scale/template-missing warning";
    let template = "namespace: fleet, name: large";
    finds(MISSING, &[(template, "namespace: fleet, name: large-v2")]);
    finds(MISSING, &[(template, "namespace: other, name: large")]);
    finds("", &[(template, "name: large")]);
    finds("", &[(template, "namespace: fleet, name: '${SIZE}'")]);
    finds("", &[("kind: AWSMachineTemplate, name", "kind: GCPMachineTemplate, name")]);
}

#[test]
fn the_autoscaler_needs_both_bounds_in_order() {
    const INVALID: &str = "scale/bounds-invalid warning";
    let both = |min, max| format!("{SIZE}-min-size: '{min}'\n    {SIZE}-max-size: '{max}'");
    finds("", &[("#ANNOTATIONS", &both("2", "10"))]);
    finds("", &[("#ANNOTATIONS", &both("2", "${MAX}"))]);
    finds(INVALID, &[("#ANNOTATIONS", &both("10", "2"))]);
    finds(INVALID, &[("#ANNOTATIONS", &format!("{SIZE}-max-size: '4'"))]);
}

#[test]
fn a_topology_takes_bounds_and_templates_from_its_class() {
    let objects = |inherited: &str, template: &str| {
        format!(
            "---
apiVersion: cluster.x-k8s.io/v1beta1
kind: ClusterClass
metadata: {{name: base}}
spec:
  workers:
    machineDeployments:
    - class: plain
      template:
        metadata: {{annotations: {{{inherited}}}}}
        bootstrap: {{ref: {{kind: KubeadmConfigTemplate, name: join}}}}
        infrastructure: {{ref: {{kind: AWSMachineTemplate, name: {template}}}}}
---
apiVersion: cluster.x-k8s.io/v1beta1
kind: Cluster
metadata: {{name: lab}}
spec:
  topology:
    class: base
    version: v1.34.1
    workers:
      machineDeployments:
      - {{class: plain, name: a, metadata: {{annotations: {{{SIZE}-max-size: '4'}}}}}}
"
        )
    };
    let minimum = format!("{SIZE}-min-size: '1'");
    finds("", &[("#TOP", &objects(&minimum, "large"))]);
    finds("scale/bounds-invalid warning", &[("#TOP", &objects("", "large"))]);
    finds("scale/template-missing warning", &[("#TOP", &objects(&minimum, "small"))]);
}

#[test]
fn add_ons_must_hold_a_cloud_controller_manager() {
    const UNINITIALIZED: &str = "join/cloud-provider-uninitialized warning";
    let add_on = |kind: &str, tier: &str, rest: &str| {
        format!(
            "---\napiVersion: addons.cluster.x-k8s.io/v1beta2\nkind: {kind}\nmetadata: {{name: a}}\n\
            spec: {{clusterSelector: {{matchLabels: {{tier: {tier}}}}}, {rest}}}\n#TOP"
        )
    };
    let chart = |tier, name| add_on("HelmChartProxy", tier, &format!("chartName: {name}"));
    let set =
        |name| add_on("ClusterResourceSet", "prod", &format!("resources: [{{name: {name}}}]"));
    let cilium = chart("prod", "cilium");
    let beside = |other: &str, expected| finds(expected, &[("#TOP", &cilium), ("#TOP", other)]);
    beside("", UNINITIALIZED);
    beside("# Add the cloud-controller-manager.", UNINITIALIZED);
    beside(&chart("prod", "aws-cloud-controller-manager"), "");
    beside(&chart("test", "aws-cloud-controller-manager"), UNINITIALIZED);
    beside(&chart("prod", "argo-cd"), "");
    beside(&set("ebs-csi"), UNINITIALIZED);
    beside(&set("base"), "");
    beside("---\nkind: HelmRelease\nspec: {chart: cloud-provider-azure}", "");
    let flag = "[{name: cloud-provider, value: external}]";
    finds("", &[("#TOP", &cilium), (flag, "[]")]);
    finds(UNINITIALIZED, &[("#TOP", &cilium), (flag, "{cloud-provider: external}")]);
}

#[test]
fn a_clusters_name_is_doubted_only_beside_a_cluster_with_no_pool() {
    let (other, ahead) = (("clusterName: shop", "clusterName: other"), ("v1.34.5", "v1.35.0"));
    finds("scale/template-missing warning", &[other, ahead]);
    finds("", &[("clusterName: shop", "clusterName: '${NAME}'")]);
    let second = "---\napiVersion: cluster.x-k8s.io/v1beta2\nkind: MachineDeployment\nspec: {clusterName: shop, \
        template: {spec: {bootstrap: {configRef: {kind: KubeadmConfigTemplate, name: join}}}}}";
    finds("", &[other, ahead, ("#TOP", second)]);
}

#[test]
fn what_the_management_cluster_refuses_is_found() {
    let with = |field: &str, expected| {
        finds(expected, &[("clusterName: shop", &format!("clusterName: shop\n  {field}"))])
    };
    for replicas in ["two", "'2'"] {
        with(&format!("replicas: {replicas}"), "scale/request-invalid error");
    }
    for replicas in ["2", "${COUNT}", "WORKER_COUNT"] {
        with(&format!("replicas: {replicas}"), "");
    }
    finds("scale/request-invalid error", &[("v1.34.5", "1.34")]);
    with("selector: {matchLabels: {pool: web}}", "scale/request-invalid warning");
    with(
        "selector: {matchLabels: {node-role.kubernetes.io/web: a}}",
        "scale/request-invalid warning",
    );
    with(
        "selector: {matchLabels: {node-role.kubernetes.io/web: '', cluster.x-k8s.io/cluster-name: shop}}",
        "",
    );
}
