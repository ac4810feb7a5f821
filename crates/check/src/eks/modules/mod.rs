//! Stand-ins for the modules of terraform-aws-modules, so that their calls need no download.
//!
//! Each `.tf` file here declares what its module makes that matters to nodes, under the module's
//! own addresses. Its words in capitals, such as `SINCE(21.0)`, are filled in for each call.

mod releases;

use poolkeeper_terraform::StandIn;

use releases::{Inputs, Majors, Releases};

const NODE_GROUP: &str = include_str!("node_group.tf");

const EKS: Majors = Majors {
    known: 17..=21,
    oldest_in_use: 19,
    inputs: &[
        Inputs(0..=17, &["map_", "node_groups", "subnets", "worker", "write_kubeconfig"]),
        Inputs(18..=21, &["eks_managed_", "self_managed_", "subnet_ids"]),
        Inputs(18..=19, &["aws_auth_", "create_aws_auth_", "manage_aws_auth_"]),
        Inputs(0..=20, &["cluster_addons", "cluster_endpoint_", "cluster_name", "cluster_version"]),
        Inputs(19..=21, &["dataplane_wait_", "node_security_group_enable_"]),
        Inputs(
            20..=20,
            &["bootstrap_self_", "cluster_compute_", "cluster_upgrade_", "enable_efa_"],
        ),
        Inputs(20..=21, &["access_entries", "authentication_mode", "enable_cluster_creator_"]),
        Inputs(21..=21, &["addons", "endpoint_", "kubernetes_version", "name"]),
    ],
};
const GROUP: Majors = Majors {
    known: 18..=21,
    oldest_in_use: 19,
    inputs: &[
        Inputs(18..=20, &["cluster_version", "platform"]),
        Inputs(20..=21, &["cloudinit_", "cluster_service_cidr", "create_access_entry"]),
        Inputs(21..=21, &["kubernetes_version"]),
    ],
};
const KARPENTER: Majors = Majors {
    known: 20..=21,
    oldest_in_use: 20,
    inputs: &[
        Inputs(0..=19, &["create_irsa", "iam_role_additional_", "iam_role_arn", "irsa_use_name_"]),
        Inputs(0..=20, &["irsa_"]),
        Inputs(20..=20, &["enable_irsa", "enable_pod_identity", "enable_v1_permissions"]),
        Inputs(21..=21, &["enable_inline_policy", "region"]),
    ],
};
const VPC: Majors = Majors { known: 3..=6, oldest_in_use: 4, inputs: &[] };
const IAM_5: Majors = Majors { known: 5..=5, oldest_in_use: 5, inputs: &[] };
const IAM_6: Majors = Majors { known: 6..=6, oldest_in_use: 6, inputs: &[] };

pub(crate) fn stand_in(source: &str, version: Option<&str>, arguments: &[&str]) -> Option<StandIn> {
    let (address, tag) = source.split_once("?ref=").unzip();
    let (host, path) = address.unwrap_or(source).split_once("terraform-aws-modules/")?;
    let hosts = ["registry.terraform.io/", "registry.opentofu.org/", "github.com/", "github.com:"];
    if !host.is_empty() && !hosts.iter().any(|known| host.ends_with(known)) {
        return None;
    }
    let (package, folder) = path.split_once("//").unwrap_or((path, ""));
    let package = package
        .trim_start_matches("terraform-aws-")
        .trim_end_matches(".git")
        .trim_end_matches("/aws");
    let folder = folder.trim_end_matches('/');
    let (majors, text) = match (package, folder.trim_start_matches("modules/")) {
        ("eks", "") => (EKS, include_str!("eks.tf")),
        ("eks", "eks-managed-node-group" | "self-managed-node-group") => (GROUP, NODE_GROUP),
        ("eks", "karpenter") => (KARPENTER, include_str!("karpenter.tf")),
        ("iam", "iam-role-for-service-accounts-eks") => (IAM_5, include_str!("pod_role.tf")),
        ("iam", "iam-role-for-service-accounts") => (IAM_6, include_str!("pod_role.tf")),
        ("vpc", "") => (VPC, include_str!("vpc.tf")),
        ("vpc", "vpc-endpoints") => (VPC, include_str!("vpc_endpoints.tf")),
        _ => return None,
    };
    let is_commit = |tag: &&str| tag.len() >= 7 && tag.bytes().all(|byte| byte.is_ascii_hexdigit());
    let constraint = match tag {
        Some(tag) if is_commit(&tag) => version?,
        _ => tag.or(version).unwrap_or(">= 0"),
    };
    let releases = Releases::of(constraint, arguments, &majors)?;
    let text = match (package, releases.are_since((18, 0))) {
        ("eks", Some(false)) => of_version_17(arguments)?,
        ("eks", None) => return None,
        _ => text,
    };
    let is_managed = folder.ends_with("eks-managed-node-group");
    Some(StandIn {
        name: format!("<terraform-aws-modules/{package}/{folder} {releases}>"),
        text: releases.fill_in(text).replace("IS_MANAGED", &is_managed.to_string()),
    })
}

/// Version 18 was a rewrite. Of the version before it, only the managed groups are known.
fn of_version_17(arguments: &[&str]) -> Option<&'static str> {
    let has_workers =
        |name: &&str| name.starts_with("worker_groups") || name.starts_with("workers_group");
    (!arguments.iter().any(has_workers)).then_some(include_str!("eks_17.tf"))
}
