//! The flags that have no field.

use super::common::apply_all;
use crate::{Distribution, Effective, Impact, Problem, Topic, Tree, Value, go};

/// The labels in Kubernetes' own namespaces that a node may give itself.
const OWN_LABELS: &[&str] = &[
    "beta.kubernetes.io/arch",
    "beta.kubernetes.io/instance-type",
    "beta.kubernetes.io/os",
    "failure-domain.beta.kubernetes.io/region",
    "failure-domain.beta.kubernetes.io/zone",
    "kubernetes.io/arch",
    "kubernetes.io/hostname",
    "kubernetes.io/os",
    "topology.kubernetes.io/region",
    "topology.kubernetes.io/zone",
];
const OPEN_NAMESPACES: &[&str] = &["kubelet.kubernetes.io", "node.kubernetes.io"];
const CLOSED_NAMESPACES: &[&str] = &["kubernetes.io", "k8s.io"];
const FIRST_MINOR_VALIDATING_LABELS: u16 = 24;
/// Before this release, some clouds' providers were built in, and which depends on the build and
/// its gates.
const FIRST_MINOR_WITHOUT_PROVIDERS: u16 = 31;

pub(super) fn check(config: &Effective) -> Vec<Problem> {
    let labels = config.flag("node-labels").into_iter().flat_map(|flag| flag.value.entries());
    let labels = labels.filter_map(|(key, value)| label(key, value, config));
    labels
        .chain(apply_all(&[node_addresses, cloud_provider, lock_file, root_folder], config))
        .collect()
}

/// Whether an upstream kubelet refuses to give its node this label.
pub fn is_reserved_label(key: &str) -> bool {
    let namespace = key.split_once('/').map_or("", |(namespace, _)| namespace);
    let is_in = |all: &[&str]| {
        all.iter().any(|domain| namespace == *domain || namespace.ends_with(&format!(".{domain}")))
    };
    is_in(CLOSED_NAMESPACES) && !is_in(OPEN_NAMESPACES) && !OWN_LABELS.contains(&key)
}

fn label(key: &str, value: &Tree, config: &Effective) -> Option<Problem> {
    // OpenShift's kubelet may give its node a role.
    let is_role = config.distribution == Distribution::OpenShift
        && key.starts_with("node-role.kubernetes.io/");
    if is_reserved_label(key) && !is_role {
        let problem = Problem::refusal(
            value.span,
            format!("a kubelet is not allowed to set the node label {key}"),
            "forbidden",
        );
        return Some(problem.about(Topic::NodeLabel, Impact::Refusal));
    }
    let is_valid = go::is_qualified_name(key) && value.as_str().is_none_or(go::is_label_value);
    let problem =
        Problem::refusal(value.span, format!("the node label {key} is not valid"), "invalid");
    (!is_valid && config.minor() >= FIRST_MINOR_VALIDATING_LABELS).then(|| {
        problem.cure("Use up to 63 letters, digits, '-', '_' and '.' in the key and in the value.")
    })
}

fn text<'a>(config: &'a Effective, name: &str) -> Option<(&'a str, &'a Tree)> {
    let tree = &config.flag(name)?.value;
    Some((tree.as_str()?, tree))
}

fn node_addresses(config: &Effective) -> Option<Problem> {
    let (list, tree) = text(config, "node-ip")?;
    // The kubelet skips an item that is not an address.
    let addresses =
        Vec::from_iter(list.split(',').filter_map(|address| go::parse_ip(address.trim())));
    let is_valid = match addresses[..] {
        [] | [_] => true,
        [one, other] => {
            one.is_ipv4() != other.is_ipv4() && !one.is_unspecified() && !other.is_unspecified()
        }
        _ => false,
    };
    let message = "--node-ip accepts one address, or one IPv4 and one IPv6 address";
    (!is_valid).then(|| Problem::refusal(tree.span, message, "too many addresses"))
}

fn cloud_provider(config: &Effective) -> Option<Problem> {
    let (name, tree) = text(config, "cloud-provider")?;
    let was_built_in = config.minor() < FIRST_MINOR_WITHOUT_PROVIDERS
        && matches!(name, "aws" | "azure" | "gce" | "openstack" | "vsphere");
    let problem = Problem::refusal(
        tree.span,
        format!("kubelet {} has no cloud provider \"{name}\"", config.table.version),
        "unknown",
    );
    (!matches!(name, "" | "external") && !was_built_in).then(|| {
        problem.cure("Write `--cloud-provider=external`, and run the cloud's controller manager.")
    })
}

fn lock_file(config: &Effective) -> Option<Problem> {
    let exits = &config.flag("exit-on-lock-contention")?.value;
    let has_file = config.flag("lock-file").is_some_and(|flag| flag.value.as_str() != Some(""));
    let problem = Problem::refusal(
        exits.span,
        "--exit-on-lock-contention needs --lock-file",
        "no lock file is set",
    );
    (matches!(exits.value, Value::Bool(true)) && !has_file && config.are_flags_complete)
        .then_some(problem)
}

fn root_folder(config: &Effective) -> Option<Problem> {
    let (_, tree) = text(config, "root-dir").filter(|(path, _)| path.is_empty())?;
    Some(Problem::refusal(tree.span, "--root-dir cannot be empty", "empty"))
}
