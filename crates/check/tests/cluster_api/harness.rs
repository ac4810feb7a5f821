use poolkeeper_check::{Options, Report};
use tempfile::TempDir;

/// A healthy cluster in v1beta2. Each `#NAME` marks a place to add to.
pub const BASE: &str = "
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: shop, namespace: fleet, labels: {tier: prod}}
spec:
  controlPlaneRef: {kind: KubeadmControlPlane, name: control}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
metadata: {name: control, namespace: fleet}
spec: {version: v1.34.2}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata:
  name: web
  namespace: fleet
  annotations:
    #ANNOTATIONS
spec:
  clusterName: shop
  template:
    metadata: {labels: {node-role.kubernetes.io/web: ''}}
    spec:
      version: v1.34.5
      bootstrap: {configRef: {kind: KubeadmConfigTemplate, name: join}}
      infrastructureRef: {kind: AWSMachineTemplate, name: large}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata: {name: join, namespace: fleet}
spec:
  template:
    spec:
      joinConfiguration:
        nodeRegistration:
          kubeletExtraArgs: [{name: cloud-provider, value: external}]
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSMachineTemplate
metadata: {namespace: fleet, name: large}
#TOP
";

pub fn changed(text: &str, changes: &[(&str, &str)]) -> String {
    changes.iter().fold(text.to_owned(), |text, (place, change)| {
        assert!(text.contains(place), "{place}");
        text.replacen(place, change, 1)
    })
}

fn saved(text: &str) -> TempDir {
    let folder = TempDir::new().expect("a temporary folder");
    std::fs::write(folder.path().join("cluster.yaml"), text).expect("a file");
    folder
}

pub fn report(text: &str) -> Report {
    let report = poolkeeper_check::run(&[saved(text).path().into()], &Options::default());
    assert_eq!(report.reading.failed, []);
    report
}

/// `id severity`, for each finding, with commas between them.
pub fn verdict(text: &str) -> String {
    let each = report(text).findings.into_iter();
    let each = each.map(|found| format!("{} {:?}", found.fault.id, found.finding.severity));
    Vec::from_iter(each).join(", ").to_lowercase()
}

/// The text after `--fix`.
pub fn fixed(text: &str, takes_risks: bool) -> String {
    let folder = saved(text);
    let outcome =
        poolkeeper_check::fix_all(&[folder.path().into()], &Options::default(), takes_risks);
    outcome.changes.iter().for_each(|change| change.save().expect("a saved file"));
    std::fs::read_to_string(folder.path().join("cluster.yaml")).expect("a file")
}

#[track_caller]
pub fn finds(expected: &str, changes: &[(&str, &str)]) {
    assert_eq!(verdict(&changed(BASE, changes)), expected, "{changes:?}");
}
