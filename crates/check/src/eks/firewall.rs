//! What a pool's own security groups allow.

use std::ops::RangeInclusive;

use poolkeeper_model::eks::Firewall;
use poolkeeper_source::Span;

use super::account::{Account, Target, elements};
use super::schema::{CLUSTER, SECURITY_GROUP};
use crate::resources::{Field, Item, Resource};

const RULE_TYPES: [&str; 3] = [
    "aws_security_group_rule",
    "aws_vpc_security_group_egress_rule",
    "aws_vpc_security_group_ingress_rule",
];

struct Rule<'g> {
    body: &'g Item,
    /// `None` if it may be either.
    is_egress: Option<bool>,
    /// `None` for the group that EKS makes for the cluster.
    group: Option<&'g Resource>,
}

/// `groups` are all the pool's groups, and none of them is the one that EKS makes for the cluster.
pub(super) fn read<'g>(
    groups: &[&'g Resource],
    span: Span,
    cluster: Option<&Resource>,
    account: &Account<'g>,
) -> Option<Firewall> {
    if account.may_hide(&["create_sg"]) {
        return None;
    }
    let own = rules(groups, account)?;
    let cluster_groups =
        cluster.and_then(|cluster| resolve(cluster.at("vpc_config.security_group_ids"), account));
    let is_kept_from_api = || {
        let admitting = rules(cluster_groups.as_ref()?, account)?;
        let separate = RULE_TYPES.iter().flat_map(|kind| account.all(kind));
        let on_primary = separate
            .filter(|rule| account.find(SECURITY_GROUP, rule.at("security_group_id")).is_none())
            .map(|rule| Rule::separate(rule, None));
        let admits = |rule: Rule| {
            rule.is_egress != Some(true)
                && rule.ports().is_some_and(|ports| ports.contains(&443))
                && rule.may_admit(groups, account)
        };
        Some(
            cluster?.at("vpc_config.endpoint_private_access").is_on()?
                && !admitting.into_iter().chain(on_primary).any(admits),
        )
    };
    let ingress = own.iter().filter(|rule| rule.is_egress != Some(true));
    let from_cluster = ingress.filter(|rule| {
        cluster_groups.as_ref().is_none_or(|sources| rule.may_admit(sources, account))
    });
    Some(Firewall {
        span,
        has_egress: own.iter().any(|rule| rule.is_egress != Some(false)),
        is_kept_from_api: is_kept_from_api() == Some(true),
        open_ports: from_cluster.filter_map(Rule::ports).collect(),
    })
}

/// `None` unless every group of a list is declared in the input.
pub(super) fn resolve<'g>(list: Field, account: &Account<'g>) -> Option<Vec<&'g Resource>> {
    // A plan shows a list with any new group in it as one unknown value, with what it refers to.
    if let Some(unknown) = list.item().filter(|list| list.text().is_some()) {
        let is_plain = unknown.references.iter().all(|own| own.starts_with("aws_security_group."));
        let is_planned = is_plain && !unknown.references.is_empty() && !unknown.links.is_empty();
        return is_planned.then(|| account.linked(unknown).collect());
    }
    list.all()?.iter().map(|id| account.find(SECURITY_GROUP, Field::Present(id))).collect()
}

fn rules<'g>(groups: &[&'g Resource], account: &Account<'g>) -> Option<Vec<Rule<'g>>> {
    let mut rules = Vec::new();
    for &group in groups {
        for (name, is_egress) in [("ingress", Some(false)), ("egress", Some(true))] {
            rules.extend(elements(group.at(name)).iter().map(|body| Rule {
                body,
                is_egress,
                group: Some(group),
            }));
        }
        for kind in RULE_TYPES {
            let (separate, is_all) =
                account.referring((kind, "security_group_id", SECURITY_GROUP), group);
            let is_placed = |rule: &Resource| {
                rule.at("security_group_id").item().is_some_and(|id| {
                    account.linked(id).any(|linked| linked.kind == CLUSTER)
                        || !matches!(account.target(SECURITY_GROUP, id), Target::Unknown)
                })
            };
            if !is_all && !account.all(kind).all(is_placed) {
                return None;
            }
            rules.extend(separate.into_iter().map(|rule| Rule::separate(rule, Some(group))));
        }
    }
    Some(rules)
}

impl<'g> Rule<'g> {
    fn separate(rule: &'g Resource, group: Option<&'g Resource>) -> Rule<'g> {
        let is_egress = if rule.kind == RULE_TYPES[0] {
            rule.at("type").is("egress")
        } else {
            Some(rule.kind == RULE_TYPES[1])
        };
        Rule { body: &rule.body, is_egress, group }
    }

    /// The TCP ports that the rule may cover.
    fn ports(&self) -> Option<RangeInclusive<u16>> {
        let protocol =
            self.body.at("protocol").or(self.body.at("ip_protocol")).known().map(str::to_lowercase);
        let [from, to] = ["from_port", "to_port"]
            .map(|name| self.body.at(name).known().and_then(|port| port.parse().ok()));
        match (protocol.as_deref(), from.zip(to)) {
            (Some("udp" | "17" | "icmp" | "1" | "icmpv6"), _) => None,
            (Some("tcp" | "6"), Some((from, to))) => Some(from..=to),
            _ => Some(0..=u16::MAX),
        }
    }

    /// A range of addresses is taken to hold any source.
    fn may_admit(&self, sources: &[&Resource], account: &Account) -> bool {
        let is_source = |group: &Resource| sources.iter().any(|source| source.id == group.id);
        let ranges = [
            "cidr_blocks",
            "cidr_ipv4",
            "cidr_ipv6",
            "ipv6_cidr_blocks",
            "prefix_list_id",
            "prefix_list_ids",
        ];
        let mut named =
            ["security_groups", "source_security_group_id", "referenced_security_group_id"]
                .into_iter()
                .flat_map(|name| elements(self.body.at(name)));
        ranges.iter().any(|name| !self.body.at(name).is_absent())
            || self.body.at("self").is_on() != Some(false) && self.group.is_some_and(is_source)
            || named.any(|id| match account.target(SECURITY_GROUP, id) {
                Target::Found(group) => is_source(group),
                _ => true,
            })
    }
}
