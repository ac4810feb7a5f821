//! Node pools in YAML, JSON and Bicep that belong to tools which we have no rules for.

use std::ops::Range;
use std::sync::LazyLock;

use poolkeeper_model::Unchecked;
use poolkeeper_source::SourceFile;
use regex::{Match, Regex};

use super::{Declares, prefer_pools, without_rules};
use crate::objects::Object;
use crate::pattern::Pattern;
use crate::reading::Reading;

pub(super) const AKS_TYPE: &str = "Microsoft.ContainerService/managedClusters";
const MACHINE_SET: &str = "MachineSet";

/// Each kind, with the start of its API group. An empty one stands for any group.
const KINDS: &[(&str, &str, Declares)] = &[
    ("NodePool", "", Declares::Pool),
    ("Provisioner", "karpenter.sh", Declares::Pool),
    ("EC2NodeClass", "karpenter.", Declares::ClusterOrClass),
    ("AKSNodeClass", "karpenter.", Declares::ClusterOrClass),
    ("GCENodeClass", "karpenter.", Declares::ClusterOrClass),
    ("AWSNodeTemplate", "karpenter.", Declares::ClusterOrClass),
    ("NodeClass", "eks.amazonaws.com", Declares::ClusterOrClass),
    ("ComputeClass", "cloud.google.com", Declares::Pool),
    ("ClusterConfig", "eksctl.io", Declares::Pool),
    ("NodeGroup", "eks.", Declares::Pool),
    ("Nodegroup", "eks.", Declares::Pool),
    ("Cluster", "eks.", Declares::ClusterOrClass),
    ("ManagedCluster", "containerservice.", Declares::Pool),
    ("ManagedClustersAgentPool", "containerservice.", Declares::Pool),
    ("KubernetesCluster", "containerservice.", Declares::Pool),
    ("KubernetesClusterNodePool", "containerservice.", Declares::Pool),
    ("ContainerNodePool", "container.", Declares::Pool),
    ("ContainerCluster", "container.", Declares::ClusterOrClass),
    ("Cluster", "container.gcp.", Declares::ClusterOrClass),
    ("Cluster", "provisioning.cattle.io", Declares::Pool),
    ("InstanceGroup", "kops", Declares::Pool),
    ("MachinePool", "hive.openshift.io", Declares::Pool),
    ("MachineDeployment", "cluster.k8s.io", Declares::Pool),
    (MACHINE_SET, "machine.openshift.io", Declares::Pool),
    ("Shoot", "core.gardener.cloud", Declares::Pool),
];
/// A part of each kind's name or group, and of each declaration below.
const MARKS: &[&str] = &[
    MACHINE_SET,
    "ComputeClass",
    "eks.amazonaws.com/v1",
    "eks.aws.",
    "eks.services.",
    "container.gcp.",
    "provisioning.cattle.io",
    "NodePool",
    "karpenter.",
    "eksctl.io",
    "NodeGroup",
    "odegroup",
    "containerservice.",
    "ContainerCluster",
    "InstanceGroup",
    "hive.openshift.io",
    "cluster.k8s.io",
    "cluster.x-k8s.io",
    "Shoot",
    AKS_TYPE,
];

/// Matches `kind` at the top of a document, in block style, in flow style or in JSON.
static KIND: LazyLock<Regex> =
    LazyLock::new(|| regex(r#"(?m)^(?:\{(?:[^{}\n]*,)? ?"?| {0,2}")?kind"?: *["']?([[:word:]]+)"#));

/// Matches a pool's type in CloudFormation, ARM or Bicep, or in what `aws` prints.
static DECLARATION: Pattern = Pattern::new(
    &["AWS::EKS::Nodegroup", AKS_TYPE, "nodegroup"],
    concat!(
        r#"(?m-u)(?:^[ \t-]*|[{,][ \t]*)"?[Tt]ype"?: *["']?(AWS::EKS::Nodegroup|"#,
        r#"Microsoft\.ContainerService/managedClusters(?:/agentPools)?)(?:["',}]|[ \r]*$| +[#}])"#,
        r#"|^ *resource \w+ '(Microsoft\.ContainerService/managedClusters(?:/agentPools)?)@[\w-]*' *="#,
        r#"|^\{?\s*"?(nodegroup)"?:\s*\{?\s*"?(?:nodegroupName|amiType)"?:"#,
    ),
);

/// Matches the state at the top of what `az aks` prints, which AKS's reader takes.
static AZ_STATE: LazyLock<Regex> =
    LazyLock::new(|| regex(r#"(?m)^ {0,4}"?provisioningState"?:|^\[?\{.*"typePropertiesType""#));

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("a tested constant")
}

/// A cheap test that spares most files the parser.
pub(crate) fn is_mentioned(text: &str) -> bool {
    MARKS.iter().any(|mark| text.contains(mark))
}

/// Where a text that may not parse names the kind of a pool, Cluster API's included.
pub(crate) fn pool_kind_in(text: &str) -> Option<Range<usize>> {
    let of_cluster_api =
        ["MachineDeployment", "MachinePool"].map(|kind| (kind, "cluster.x-k8s.io", Declares::Pool));
    let pools = KINDS.iter().chain(&of_cluster_api).filter(|kind| kind.2 == Declares::Pool);
    let possible = Vec::from_iter(pools.filter(|(_, group, _)| text.contains(group)));
    let mut kinds = KIND.captures_iter(text).filter_map(|found| found.get(1));
    kinds
        .find(|kind| possible.iter().any(|known| known.0 == kind.as_str()))
        .map(|kind| kind.range())
}

/// Where a text gives the type of a pool that is no Kubernetes object.
pub(super) fn declarations(text: &str) -> impl Iterator<Item = Match<'_>> {
    let matches =
        DECLARATION.for_text(text).into_iter().flat_map(|regex| regex.captures_iter(text));
    matches.filter_map(|found| found.iter().skip(1).flatten().next())
}

#[derive(Default)]
pub(crate) struct ForeignPools {
    found: Vec<(Declares, Unchecked)>,
    machine_sets: Vec<(Declares, Unchecked)>,
}

impl ForeignPools {
    /// Gives whether the object declares a pool, a cluster or a node class.
    pub fn add_object(&mut self, object: &Object) -> bool {
        let is_match = |(kind, group, _): &&(&str, &str, _)| {
            object.kind == *kind && object.group().starts_with(group) && !object.group().is_empty()
        };
        let Some(&(kind, _, declares)) = KINDS.iter().find(is_match) else { return false };
        if kind == MACHINE_SET {
            let unchecked = Unchecked::new(
                object.span(),
                format!(
                    "{kind} {} was not checked: the input does not show which settings its \
                    MachineConfigPool gives the nodes",
                    object.name()
                ),
                "Add the cluster's MachineConfigPools and MachineConfigs to the input. They \
                contain the nodes' settings.",
            );
            self.machine_sets.push((declares, unchecked));
            return true;
        }
        let what = format!("{kind} {}", object.name());
        self.found.push((declares, without_rules(object.span(), what.trim_end())));
        true
    }

    /// Takes the pools that are not Kubernetes objects. Gives whether there are any.
    pub fn add_declarations(&mut self, file: &SourceFile) -> bool {
        let has = |key| file.text.contains(key);
        if has("nodeImageVersion") && !has("apiVersion") && AZ_STATE.is_match(&file.text) {
            return false;
        }
        let before = self.found.len();
        for kind in declarations(&file.text) {
            let what = format!("this {}", kind.as_str());
            self.found.push((Declares::Pool, without_rules(file.span(kind.range()), &what)));
        }
        self.found.len() > before
    }

    /// A node class whose kubelet settings were judged is not reported as unchecked.
    pub fn finish(mut self, reading: &mut Reading) {
        let judged = &reading.inventory.kubelets;
        self.found.retain(|(declares, unchecked)| {
            *declares == Declares::Pool || judged.iter().all(|setup| setup.span != unchecked.span)
        });
        // OpenShift's nodes are judged by their MachineConfigPool.
        if reading.inventory.machine_pools.is_empty() {
            self.found.append(&mut self.machine_sets);
        }
        reading.inventory.unchecked.extend(prefer_pools(self.found));
    }
}
