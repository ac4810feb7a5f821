//! Whether a module that cannot be read makes node pools, going by the names around its call.

/// Each of these words in a name shows by itself that the module is a cluster.
const PLATFORMS: &[&str] = &[
    "aks",
    "autopilot",
    "doks",
    "eks",
    "gke",
    "k0s",
    "k3s",
    "kapsule",
    "kops",
    "kubeadm",
    "kubespray",
    "lke",
    "managedcluster",
    "oke",
    "openshift",
    "rke",
    "rke2",
    "rosa",
    "talos",
];
/// These words show a cluster only beside one of [`MACHINES`], or as the last word.
const VAGUE_PLATFORMS: &[&str] = &["container", "k8s", "kube", "kubernetes"];
const MACHINES: &[&str] =
    &["cluster", "clusters", "engine", "node", "nodes", "pool", "pools", "worker", "workers"];
/// The products' full names end in a word that would otherwise mark a companion.
const FULL_NAMES: [&str; 2] = ["azurekubernetesservice", "elastickubernetesservice"];
/// These words may stand beside "cluster" without making it a cluster of something else.
const FILLERS: &[&str] = &[
    "aws",
    "azure",
    "azurerm",
    "gcp",
    "google",
    "infra",
    "infrastructure",
    "module",
    "modules",
    "platform",
    "private",
    "regional",
    "terraform",
    "tf",
    "zonal",
];
/// These words tell one form of a module from another, and do not say what it makes.
const VARIANTS: &[&str] = &[
    "advanced",
    "base",
    "basic",
    "beta",
    "common",
    "complete",
    "core",
    "default",
    "dev",
    "full",
    "latest",
    "main",
    "managed",
    "prod",
    "production",
    "public",
    "simple",
    "src",
    "staging",
    "standard",
    "test",
    "this",
    "wrapper",
    "wrappers",
];
/// A module with one of these in its name serves a cluster, and makes none.
const COMPANIONS: &[&str] = &[
    "account",
    "accounts",
    "acm",
    "addon",
    "addons",
    "agent",
    "alb",
    "app",
    "application",
    "argocd",
    "asm",
    "auth",
    "authorization",
    "autoscaler",
    "backup",
    "bastion",
    "binding",
    "bucket",
    "cache",
    "capability",
    "cert",
    "chart",
    "controller",
    "csi",
    "dashboard",
    "data",
    "database",
    "deployment",
    "dns",
    "fargate",
    "firewall",
    "fleet",
    "flux",
    "group",
    "helm",
    "hub",
    "iam",
    "identity",
    "idp",
    "ingress",
    "irsa",
    "issuer",
    "karpenter",
    "key",
    "kms",
    "kubeconfig",
    "label",
    "logging",
    "mesh",
    "monitoring",
    "mysql",
    "namespace",
    "nat",
    "network",
    "observability",
    "oidc",
    "ons",
    "operator",
    "policy",
    "postgres",
    "postgresql",
    "project",
    "rbac",
    "redis",
    "registry",
    "role",
    "roles",
    "sa",
    "secret",
    "secrets",
    "service",
    "services",
    "sg",
    "sql",
    "storage",
    "subnet",
    "subnets",
    "sync",
    "teams",
    "vault",
    "velero",
    "vnet",
    "vpc",
    "workload",
];
const POOLS: [&str; 5] = ["nodepool", "nodegroup", "agentpool", "machinepool", "workergroup"];
/// The endings of arguments that count a cache's node groups, which are not pools.
const COUNTS: [&str; 2] = ["numnodegroups", "pernodegroup"];
/// Only the call of a cluster, or of its add-ons, has these arguments.
const CLUSTER_ARGUMENTS: &[&str] = &[
    "cluster_endpoint_public_access",
    "enable_private_nodes",
    "ip_range_pods",
    "k8s_version",
    "kubelet_config",
    "kubelet_extra_args",
    "kubernetes_version",
    "master_ipv4_cidr_block",
    "max_pods",
    "max_pods_per_node",
    "min_master_version",
    "release_channel",
];
/// These arguments show that a module which is merely called "cluster" has Kubernetes nodes.
const NODE_ARGUMENTS: &[&str] =
    &["ami_type", "node_labels", "node_taints", "node_version", "taints"];

/// A call with one of these names is the main thing that its root module makes.
const CALL_NAMES: &[&str] = &["", "cluster", "default", "main", "this"];
/// A call with one of these arguments makes nodes, whatever else its module's name says it makes.
const POOL_ARGUMENTS: &[&str] = &["agents_size", "max_pods", "network_plugin", "node_count"];
/// The call of a cluster says where its machines go or what they are, in arguments with these words.
const MACHINE_WORDS: &[&str] = &[
    "agents",
    "instance",
    "instances",
    "machine",
    "network",
    "node",
    "nodes",
    "pool",
    "pools",
    "subnet",
    "subnets",
    "subnetwork",
    "vm",
    "vnet",
    "vpc",
    "worker",
    "workers",
];
/// Each of these arguments may hold all of a cluster's settings.
const WHOLE_ARGUMENTS: &[&str] =
    &["cluster", "cluster_config", "cluster_version", "clusters", "config", "settings", "sku_tier"];

/// `name` is the call's, or the folder's of a Terragrunt unit.
pub(crate) fn makes_pools(name: &str, source: &str, arguments: &[String]) -> bool {
    let (package, submodule) = names_in(source);
    let own = submodule.unwrap_or(package);
    let has_platform = [own, package].into_iter().any(names_cluster);
    if arguments.iter().any(|argument| names_pools(argument))
        || has_platform && has_any(arguments, POOL_ARGUMENTS)
    {
        return true;
    }
    if is_companion(own) {
        return false;
    }
    let is_plain_cluster = says_only(own, &["cluster"]) && says_only(package, &["", "cluster"]);
    // "aks//postgres" and "aks-module-genesis" only mention a platform, so their calls must agree.
    let is_just_cluster = ends_in_cluster(own) || is_variant(own) || says_only(name, CALL_NAMES);
    let is_one =
        is_plain_cluster || has_platform && (is_just_cluster || may_describe_machines(arguments));
    let is_called_as_one = names_cluster(name)
        || has_any(arguments, CLUSTER_ARGUMENTS)
        || arguments.iter().any(|argument| argument.starts_with("node_pool"))
        || has_any(arguments, NODE_ARGUMENTS)
            && [name, own].iter().any(|name| has_any(&words(name), MACHINES));
    is_one || is_called_as_one && !is_companion(name)
}

/// A Terragrunt unit may have all its inputs from elsewhere, so a lack of arguments shows nothing.
fn may_describe_machines(arguments: &[String]) -> bool {
    arguments.is_empty()
        || has_any(arguments, WHOLE_ARGUMENTS)
        || arguments.iter().any(|argument| has_any(&words(argument), MACHINE_WORDS))
}

/// Whether a name has no word that says what else than a cluster a module makes.
fn is_variant(name: &str) -> bool {
    words(name).iter().all(|word| is_vague(word) || MACHINES.contains(&word.as_str()))
}

/// Whether the last word that says anything names a platform or its machines.
fn ends_in_cluster(name: &str) -> bool {
    let words = words(name);
    let last = words.iter().rfind(|word| !is_vague(word)).map_or("", String::as_str);
    [PLATFORMS, VAGUE_PLATFORMS, MACHINES].iter().any(|known| known.contains(&last))
        || names_pools(name)
        || is_full_name(&words)
}

fn is_vague(word: &str) -> bool {
    let is_version = word.trim_start_matches('v').parse::<u32>().is_ok();
    is_version || FILLERS.contains(&word) || VARIANTS.contains(&word)
}

/// Whether a name comes to one of `wanted` without its fillers.
fn says_only(name: &str, wanted: &[&str]) -> bool {
    let rest = words(name).into_iter().filter(|word| !FILLERS.contains(&word.as_str()));
    wanted.contains(&String::from_iter(rest).as_str())
}

/// The name of a source's package, and of the folder within it.
fn names_in(source: &str) -> (&str, Option<&str>) {
    let address = source.split('?').next().unwrap_or(source);
    let address = address.split_once("://").map_or(address, |(_, rest)| rest);
    let (package, folder) = address.split_once("//").unwrap_or((address, ""));
    let parts = Vec::from_iter(package.split('/').filter(|part| !part.is_empty()));
    // A registry's address ends in a provider, after a namespace and a name.
    let name = match parts[..] {
        [namespace, name, _] if !namespace.contains(['.', '*']) => name,
        [host, _, name, _] if host.contains("terraform") || host.contains("registry") => name,
        _ => parts.last().copied().unwrap_or_default(),
    };
    let name = name.trim_end_matches(".git");
    (name, folder.rsplit('/').find(|part| part.contains(char::is_alphanumeric)))
}

fn words(name: &str) -> Vec<String> {
    let words = name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.map(str::to_lowercase).collect()
}

fn has_any(words: &[String], wanted: &[&str]) -> bool {
    words.iter().any(|word| wanted.contains(&word.as_str()))
}

/// Whether a name means pools. "node_pools" and "eks-managed-node-group" do, and
/// "node_group_role_arn" does not.
fn names_pools(name: &str) -> bool {
    let joined = words(name).concat();
    POOLS.iter().any(|pool| joined.trim_end_matches('s').ends_with(pool))
        && !COUNTS.iter().any(|count| joined.ends_with(count))
}

fn names_cluster(name: &str) -> bool {
    let words = words(name);
    let is_last =
        |word: &&str| *word != "container" && words.last().is_some_and(|last| last == word);
    names_pools(name)
        || has_any(&words, PLATFORMS)
        || has_any(&words, VAGUE_PLATFORMS) && has_any(&words, MACHINES)
        || is_full_name(&words)
        || VAGUE_PLATFORMS.iter().any(is_last)
}

/// The end of a name says what the module is, so "shared-vpc-gke-cluster" is a cluster.
fn is_companion(name: &str) -> bool {
    let words = words(name);
    let is_cluster = words.last().is_some_and(|last| last == "cluster");
    has_any(&words, COMPANIONS) && !is_cluster && !names_pools(name) && !is_full_name(&words)
}

fn is_full_name(words: &[String]) -> bool {
    FULL_NAMES.iter().any(|name| words.concat().ends_with(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn verdict((name, source, argument): (&str, &str, &str)) -> bool {
        makes_pools(name, source, &[argument.to_owned()])
    }

    #[test]
    fn a_cluster_shows_in_the_source_the_name_or_the_arguments() {
        for call in [
            ("a", "terraform-google-modules/kubernetes-engine/google", ""),
            ("a", "terraform-google-modules/kubernetes-engine/google//modules/private-cluster", ""),
            ("a", "terraform-aws-modules/eks/aws//modules/self-managed-node-group", ""),
            ("a", "tfr:///terraform-aws-modules/eks/aws?version=20.0.0", ""),
            ("a", "Azure/aks/azurerm", ""),
            ("a", "git::https://example.com/modules.git//gcp/shared-vpc-gke-cluster?ref=v1", ""),
            ("a", "git@example.com:platform/kubernetes.git", ""),
            ("a", "git::https://example.com/terraform-modules.git//gcp/cluster?ref=v1", ""),
            ("a", "app.terraform.io/example/cluster/google", ""),
            ("a", "Azure/avm-res-containerservice-managedcluster/azurerm", ""),
            ("a", "example/elastic-kubernetes-service/aws", ""),
            ("a", "example/k8s-workers/aws", ""),
            ("workers", "example.com/platform/base", "node_taints"),
            ("a", "example.com/platform/base", "node_pool_machine_type"),
            ("gke_prod", "example.com/platform/base", ""),
            ("a", "example.com/platform/base", "extra_node_pools"),
            ("a", "example.com/platform/base", "kubernetes_version"),
            ("a", "./vendor/modules/aks//aks/cluster", "name"),
            ("a", "git::https://example.com/terraform-aks.git//modules/standard", "name"),
            ("a", "git::https://example.com/terraform-aks-v2.git", "name"),
            ("a", "git::https://example.com/aks-module-kubernetes.git", "name"),
            ("a", "git::https://example.com/terraform-aks.git//modules/hardened", "subnet_id"),
            ("a", "git::https://example.com/eks-acme.git", "config"),
            ("this", "git::https://example.com/eks-acme.git", "name"),
            ("a", "git::https://example.com/aks-with-vnet.git", "node_count"),
        ] {
            assert!(verdict(call), "{call:?}");
        }
    }

    #[test]
    fn what_only_serves_a_cluster_makes_no_pools() {
        for call in [
            ("gke", "terraform-google-modules/network/google", ""),
            (
                "a",
                "terraform-google-modules/kubernetes-engine/google//modules/workload-identity",
                "",
            ),
            ("a", "terraform-aws-modules/iam/aws//modules/iam-role-for-service-accounts-eks", ""),
            ("a", "aws-ia/eks-blueprints-addons/aws", "kubernetes_version"),
            ("a", "terraform-aws-modules/eks/aws//modules/capability", ""),
            ("aws_eks_addons", "example/eks-add-ons/aws", ""),
            ("a", "terraform-aws-modules/eks/aws//modules/aws-auth", "node_group_role_arn"),
            ("cluster", "terraform-aws-modules/rds-aurora/aws", ""),
            ("a", "terraform-aws-modules/elasticache/aws", "num_node_groups"),
            ("cluster", "terraform-aws-modules/ecs/aws//modules/cluster", ""),
            ("a", "cloudposse/rds-cluster/aws", "cluster_size"),
            ("a", "example/redis/kubernetes", ""),
            ("gke_bastion", "example.com/platform/vm", ""),
            ("db", "./vendor/modules/aks//aks/postgres", "subnet_id"),
            ("alerts", "./vendor/modules/aks//monitoring/statuscake", "uptime_urls"),
            ("worker", "./vendor/modules/aks//aks/application", "replicas"),
            ("cron", "./vendor/modules/aks//aks/job_configuration", "namespace"),
            ("genesis", "git::https://example.com/aks-module-genesis.git", "environment"),
            ("users", "terraform-redhat/rosa-hcp/rhcs//modules/idp", "cluster_id"),
        ] {
            assert!(!verdict(call), "{call:?}");
        }
    }
}
