//! The patches of a ClusterClass.

use crate::harness::{changed, report, verdict};

/// A healthy cluster whose class has one patch. Each `#NAME` marks a place to add to.
const BASE: &str = r#"
apiVersion: cluster.x-k8s.io/v1beta1
kind: ClusterClass
metadata: {name: base}
spec:
  workers:
    machineDeployments:
    - class: plain
      template:
        bootstrap: {ref: {kind: KubeadmConfigTemplate, name: join}}
        infrastructure: {ref: {kind: AWSMachineTemplate, name: any}}
  variables:
  - {name: size, schema: {openAPIV3Schema: {default: m6i.large}}}
  - {name: labels, schema: {openAPIV3Schema: {type: string}}}
  - name: node
    schema: {openAPIV3Schema: {default: {}, properties: {role: {default: web}}}}
  patches:
  - definitions:
    - selector:
        apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
        kind: AWSMachineTemplate
        matchResources: {machineDeploymentClass: {names: ["*"]}}
      jsonPatches:
      - {op: replace, path: /spec/template/spec/instanceType, valueFrom: {variable: size}}
  - name: flags
    #CONDITION
    definitions:
    - selector:
        apiVersion: bootstrap.cluster.x-k8s.io/v1beta1
        kind: KubeadmConfigTemplate
        matchResources: {machineDeploymentClass: {names: [pla*]}}
      jsonPatches:
      - op: add
        path: /spec/template/spec/joinConfiguration/nodeRegistration/kubeletExtraArgs/node-labels
        value: a=b
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta1
kind: KubeadmConfigTemplate
metadata: {name: join}
spec: {template: {spec: {joinConfiguration: {nodeRegistration: {kubeletExtraArgs: {v: "2"}}}}}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSMachineTemplate
metadata: {name: any}
spec: {template: {spec: {instanceType: REPLACEME}}}
---
apiVersion: cluster.x-k8s.io/v1beta1
kind: Cluster
metadata: {name: shop}
spec:
  topology:
    class: base
    version: v1.34.1
    #VARIABLES
    workers:
      machineDeployments:
      - {class: plain, name: a}
      #POOL
"#;
const FORBIDDEN: &str = "join/label-forbidden error";
const ROLE: (&str, &str) = ("value: a=b", "value: node-role.kubernetes.io/web=");

#[track_caller]
fn finds(expected: &str, changes: &[(&str, &str)]) {
    assert_eq!(verdict(&changed(BASE, changes)), expected, "{changes:?}");
}

#[test]
fn a_patch_applies_only_where_its_selector_and_its_condition_say() {
    finds("", &[]);
    finds(FORBIDDEN, &[ROLE]);
    finds("", &[ROLE, ("[pla*]", "[other]")]);
    finds("", &[ROLE, ("machineDeploymentClass: {names: [pla*]}", "controlPlane: true")]);
    let when = |condition, expected| {
        finds(expected, &[ROLE, ("#CONDITION", &format!("enabledIf: '{{{{ {condition} }}}}'"))])
    };
    when(r#"eq .node.role "web""#, FORBIDDEN);
    when("not (empty .labels)", "");
    when(".builtin.cluster.network.ipFamily", "");
}

#[test]
fn a_value_comes_from_the_pool_the_cluster_or_the_default() {
    let from_variable = ("value: a=b", "valueFrom: {variable: labels}");
    let set = |value| format!("variables: [{{name: labels, value: '{value}'}}]");
    finds("", &[from_variable]);
    finds("", &[from_variable, ("#VARIABLES", &set("node-role.kubernetes.io/${ROLE}="))]);
    finds(FORBIDDEN, &[from_variable, ("#VARIABLES", &set("node-role.kubernetes.io/a="))]);
    let second =
        "- {class: plain, name: b, variables: {overrides: [{name: labels, value: k8s.io/a=b}]}}";
    finds(FORBIDDEN, &[from_variable, ("#VARIABLES", &set("a=b")), ("#POOL", second)]);
    let template = |text| format!("valueFrom: {{template: '{text}'}}");
    finds(FORBIDDEN, &[("value: a=b", &template("node-role.kubernetes.io/{{ .node.role }}=a"))]);
    finds("", &[("value: a=b", &template("a={{ .node.role | sha256sum }}"))]);
}

#[test]
fn a_patch_may_take_a_flag_off_for_the_versions_that_lack_it() {
    let when = |condition, expected| {
        let removal = [
            (r#"v: "2""#, "cloud-config: /a.json"),
            ("op: add", "op: remove"),
            ("node-labels\n        value: a=b", "cloud-config"),
            ("#CONDITION", &format!("enabledIf: '{{{{ {condition} }}}}'")),
        ];
        finds(expected, &removal)
    };
    when(r#"semverCompare ">= 1.34" .builtin.machineDeployment.version"#, "");
    when(
        r#"semverCompare ">= 1.35" .builtin.machineDeployment.version"#,
        "kubelet/flag-removed error",
    );
    when(r#"regexMatch "a" .size"#, "");
}

#[test]
fn a_pools_machines_are_those_of_the_patched_template() {
    let size = |changes: &[(&str, &str)]| {
        let report = report(&changed(BASE, changes));
        let pool =
            report.reading.inventory.clusters[0].pools[0].cluster_api().expect("its details");
        pool.machine.size.value().cloned()
    };
    assert_eq!(size(&[]).as_deref(), Some("m6i.large"));
    assert_eq!(
        size(&[("#VARIABLES", "variables: [{name: size, value: c7g.xlarge}]")]).as_deref(),
        Some("c7g.xlarge")
    );
    assert_eq!(size(&[("#CONDITION", "external: {generateExtension: a}")]), None);
}
