use crate::harness::{NONE, Run, run};

const JSON: &str = "check --format json";
const REMOVED: &str = "kubelet/flag-removed error";
/// A flag that kubelet 1.35 removed.
const OLD_FLAG: &str = "pod-infra-container-image: pause";

fn template(args: &str, more: &str) -> String {
    format!(
        "apiVersion: bootstrap.cluster.x-k8s.io/v1beta1
kind: KubeadmConfigTemplate
metadata: {{name: workers}}
spec:
  template:
    spec:
      joinConfiguration:
        patches: {{directory: /etc/patches}}
        nodeRegistration:
          kubeletExtraArgs: {{{args}}}
      {more}
"
    )
}

fn deployment(name: &str, version: &str) -> String {
    format!(
        "---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata: {{name: {name}}}
spec:
  template:
    spec:
      version: {version}
      bootstrap: {{configRef: {{kind: KubeadmConfigTemplate, name: workers}}}}
"
    )
}

fn status(run: &Run, id: &str) -> String {
    let results = run.json()["subjects"][0]["results"].take();
    let found = results.as_array().expect("a list").iter().find(|result| result["id"] == id);
    found.and_then(|result| result["status"].as_str()).expect("a result").to_owned()
}

#[test]
fn a_template_is_judged_at_the_version_of_each_user() {
    let with = |pools: String| run(JSON, &[("t.yaml", template(OLD_FLAG, "")), ("p.yaml", pools)]);
    assert_eq!(with(deployment("a", "v1.34.2")).findings(), NONE);
    let both = with(deployment("a", "v1.34.2") + &deployment("b", "v1.35.0"));
    assert_eq!(both.findings(), [REMOVED]);
    assert_eq!(
        both.rows("findings", &["related/0/message"]),
        ["MachineDeployment b runs this version"]
    );
    assert_eq!(with(deployment("a", "${VERSION}")).findings(), ["kubelet/flag-removed note"]);
}

#[test]
fn environments_that_share_names_are_kept_apart() {
    let files = [
        ("old/t.yaml", template(OLD_FLAG, "")),
        ("old/p.yaml", deployment("a", "v1.34.2")),
        ("new/t.yaml", template("", "")),
        ("new/p.yaml", deployment("a", "v1.36.0")),
    ];
    assert_eq!(run(JSON, &files).findings(), NONE);
}

#[test]
fn a_cluster_gives_its_version_to_the_templates_of_its_class() {
    let with = |patches: &str| {
        let objects = format!(
            "apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata: {{name: base}}
spec:
  workers:
    machineDeployments:
    - {{class: plain, bootstrap: {{templateRef: {{kind: KubeadmConfigTemplate, name: workers}}}}}}
  patches: [{patches}]
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {{name: shop}}
spec:
  topology:
    classRef: {{name: base}}
    version: v1.35.1
    workers: {{machineDeployments: [{{class: plain, name: a}}]}}
"
        );
        run(JSON, &[("t.yaml", template(OLD_FLAG, "")), ("c.yaml", objects)]).findings()
    };
    assert_eq!(with(""), [REMOVED]);
    assert_eq!(with("{external: {generatePatchesExtension: a}}"), ["kubelet/flag-removed note"]);
}

#[test]
fn a_pool_whose_template_is_missing_or_foreign_is_not_checked() {
    let missing = deployment("a", "v1.34.2");
    for text in [missing.replace("Kubeadm", "RKE2"), missing] {
        assert_eq!(run(JSON, &[("p.yaml", text)]).findings(), ["input/not-checked warning"]);
    }
    let patch =
        "apiVersion: cluster.x-k8s.io/v1beta2\nkind: MachineDeployment\nspec: {replicas: 3}";
    assert_eq!(run(JSON, &[("p.yaml", patch)]).status, 2);
}

#[test]
fn scan_judges_kubeadms_defaults_under_the_templates_patches() {
    let scan = |more: &str| run("scan --format json", &[("t.yaml", template("", more))]);
    let plain = scan("");
    assert_eq!(["client-ca", "pod-pid-limit"].map(|id| status(&plain, id)), ["pass", "fail"]);
    let file = |rest| format!("files: [{{path: /etc/patches/kubeletconfiguration0.yaml, {rest}}}]");
    assert_eq!(status(&scan(&file("content: 'podPidsLimit: 99'")), "pod-pid-limit"), "pass");
    let hidden = scan(&file("contentFrom: {secret: {name: a}}"));
    assert_eq!((hidden.status, status(&hidden, "pod-pid-limit")), (2, "manual".into()));
}

#[test]
fn two_subjects_of_one_name_can_be_told_apart() {
    let pools = deployment("a", "v1.33.0") + &deployment("b", "v1.34.0");
    let files = [("a.yaml", template("", "") + &pools), ("b.yaml", template("", ""))];
    let names = run("scan --format json", &files).rows("subjects", &["name"]);
    assert_eq!(names, ["workers@a.yaml:7@1.33", "workers@a.yaml:7@1.34", "workers@b.yaml:7"]);
    for name in names {
        let one = run(&format!("scan --format json --remediate --only {name}"), &files);
        assert_eq!(one.rows("subjects", &["name"]), [name]);
    }
}
