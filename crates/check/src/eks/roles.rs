//! What an IAM role's policies allow its nodes.

use poolkeeper_model::eks::Role;

use super::account::{Account, Target, elements};
use super::policy::{any, statements};
use super::schema::{INSTANCE_PROFILE, POLICY, ROLE};
use crate::resources::{Field, Item, Resource};

/// Something that nodes must be allowed.
pub(super) struct Need {
    /// The starts of the names of AWS's policies that are meant for it.
    policies: &'static [&'static str],
    /// A policy of the user's own is taken to serve if it allows this.
    action: &'static str,
}

pub(super) const WORKER: Need =
    Need { policies: &["AmazonEKSWorkerNodePolicy"], action: "ec2:DescribeInstances" };
pub(super) const ECR: Need =
    Need { policies: &["AmazonEC2ContainerRegistry"], action: "ecr:BatchGetImage" };
pub(super) const CNI: Need =
    Need { policies: &["AmazonEKS_CNI_Policy"], action: "ec2:AssignPrivateIpAddresses" };
const CNI_IPV6: Need = Need { policies: &[], action: "ec2:AssignIpv6Addresses" };
/// AWS's policies with these in their names allow so much that they may serve any need.
const BROAD: [&str; 8] = [
    "Administrator",
    "/PowerUser",
    "/ReadOnlyAccess",
    "EC2FullAccess",
    "EC2ReadOnly",
    "VPCFull",
    "ContainerService",
    "WorkerNodeMinimal",
];

pub(super) fn cni_need(cluster: Option<&Resource>) -> &'static Need {
    let is_ipv6 =
        cluster.and_then(|cluster| cluster.at("kubernetes_network_config.ip_family").is("ipv6"));
    if is_ipv6 == Some(true) { &CNI_IPV6 } else { &CNI }
}

pub(super) fn read(role: &Resource, cluster: Option<&Resource>, account: &Account) -> Role {
    Role {
        name: role
            .name
            .strip_suffix(".aws_iam_role.this[0]")
            .map_or(role.name.clone(), |module| format!("the role of {module}")),
        span: role.body.span,
        trust_without_ec2: role
            .at("assume_role_policy")
            .item()
            .filter(|trust| trusts_ec2(trust, account) == Some(false))
            .map(|trust| trust.span),
        is_worker: has(role, &WORKER, account),
        reads_ecr: has(role, &ECR, account),
        manages_interfaces: has(role, cni_need(cluster), account),
    }
}

fn trusts_ec2(trust: &Item, account: &Account) -> Option<bool> {
    let is_ec2 = |principal: &Item| {
        let start = Some(principal.text()?.known_start()).filter(|start| start.len() >= 4)?;
        Some(start.starts_with("ec2."))
    };
    let allowing = statements(trust, account)?;
    let principals = Vec::from_iter(allowing.iter().flat_map(|statement| &statement.principals));
    principals.first()?;
    any(principals.into_iter().map(is_ec2))
}

pub(super) fn of_profile<'g>(profile: Field, account: &Account<'g>) -> Option<&'g Resource> {
    account.find(ROLE, account.find(INSTANCE_PROFILE, profile)?.at("role"))
}

pub(super) fn has(role: &Resource, need: &Need, account: &Account) -> Option<bool> {
    let mut facts = Vec::from_iter(
        account.may_hide(&["role_attach", "attach_to", "attached_to"]).then_some(None),
    );
    let mut attached = |kind, argument| {
        let (found, is_all) = account.referring((kind, argument, ROLE), role);
        facts.extend((!is_all).then_some(None));
        found
    };
    let arns = [
        (attached("aws_iam_role_policy_attachment", "role"), "policy_arn"),
        (attached("aws_iam_policy_attachment", "roles"), "policy_arn"),
        (attached("aws_iam_role_policy_attachments_exclusive", "role_name"), "policy_arns"),
        (vec![role], "managed_policy_arns"),
    ];
    let inline = attached("aws_iam_role_policy", "role");
    for (resources, argument) in arns {
        let is_unknown_list =
            |own: &&Resource| argument.ends_with("arns") && own.at(argument).all().is_none();
        facts.extend(resources.iter().any(is_unknown_list).then_some(None));
        facts.extend(
            resources
                .iter()
                .flat_map(|own| elements(own.at(argument)))
                .map(|arn| serves(arn, need, account)),
        );
    }
    let documents = inline.iter().map(|own| &own.body).chain(elements(role.at("inline_policy")));
    facts.extend(documents.map(|own| allows(own.at("policy"), need, account)));
    any(facts)
}

/// Whether the policy with this ARN serves a need.
pub(super) fn serves(arn: &Item, need: &Need, account: &Account) -> Option<bool> {
    if let Target::Found(own) = account.target(POLICY, arn) {
        return allows(own.at("policy"), need, account);
    }
    let looked_up = account
        .linked(arn)
        .find(|linked| linked.kind == POLICY)
        .and_then(|policy| policy.at("name").known());
    let path =
        looked_up.or(arn.text()?.known_end().split_once(":aws:policy").map(|(_, path)| path))?;
    let name = path.rsplit('/').next()?;
    if need.policies.iter().any(|start| name.starts_with(start)) {
        return Some(true);
    }
    let is_amazons = looked_up.is_none() || name.starts_with("Amazon");
    (is_amazons && !BROAD.iter().any(|word| path.contains(word))).then_some(false)
}

fn allows(policy: Field, need: &Need, account: &Account) -> Option<bool> {
    any(statements(policy.item()?, account)?.iter().map(|statement| statement.allows(need.action)))
}
