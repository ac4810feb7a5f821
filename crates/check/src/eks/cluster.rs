//! An `aws_eks_cluster`, and the cluster model that eksctl's clusters share with it.

use std::collections::HashMap;
use std::net::Ipv4Addr;

use ipnet::Ipv4Net;
use poolkeeper_model::eks::{self, Manager};
use poolkeeper_model::k8s::Taint;
use poolkeeper_model::pools::{
    AddressDemand, AddressRange, AddressSpace, Block, Cluster, ClusterDetails, InputKind, Pool,
    PoolDetails, Purpose, Scale,
};
use poolkeeper_model::{Given, Setting};
use poolkeeper_source::Span;

use super::account::{Account, shown_name};
use super::context::Context;
use super::pool::{self, Draft};
use super::profile::{EKS, PROFILE};
use super::schema::{FARGATE_PROFILE, NODE_GROUP, VPC};
use super::{addons, pod_identity, programs, subnets};
use crate::reader::KubeletTexts;
use crate::resources::{Item, Resource};

/// AWS keeps this many addresses of each subnet.
const RESERVED_ADDRESSES: i64 = 5;

pub(super) fn new(name: String, span: Span, details: eks::Cluster) -> Cluster {
    Cluster {
        name,
        span,
        profile: &PROFILE,
        input_kind: InputKind::Written,
        location: Setting::Omitted,
        version: Setting::Omitted,
        max_minors_behind: 3,
        ranges: Vec::new(),
        address_spaces: Vec::new(),
        pools: Vec::new(),
        has_unseen_pools: details.has_unseen_groups,
        bound_accounts: Vec::new(),
        details: ClusterDetails::Eks(details),
    }
}

/// The cluster without its pools.
pub(super) fn read(resource: &Resource, context: &Context) -> Cluster {
    let (account, mut details) = (context.account, eks::Cluster::default());
    addons::read_cni(resource, &mut details, context);
    let bound_accounts = pod_identity::read(resource, &mut details, context);
    let (subnets, _) = subnets::resolve(resource.at("vpc_config.subnet_ids"), account);
    details.closed_endpoint = closed_endpoint(resource, account);
    details.metadata_users = programs::metadata_users(context);
    details.system_pods = programs::system_pods(resource, context);
    details.webhooks = programs::webhooks(context);
    let (fargate, has_all_profiles) = context.parts(FARGATE_PROFILE);
    let has_other_groups = !context.parts(NODE_GROUP).1
        || !resource.at("remote_network_config").is_absent()
        || addons::is_auto_mode(resource).is_none()
        || resource.at("compute_config.node_pools").all().is_none()
        || account.may_hide(&["node-group", "node_group", "/autoscaling/"]);
    details.has_unseen_groups = has_other_groups
        || !fargate.is_empty()
        || !has_all_profiles
        || account.may_hide(&["fargate"]);
    details.has_only_fargate_unseen =
        !fargate.is_empty() && !has_other_groups && !context.may_install(&["karpenter"]);
    Cluster {
        input_kind: resource.input_kind,
        location: resource.at("region").string(),
        version: pool::version(resource.at("version")),
        ranges: Vec::from_iter(
            resource
                .at("kubernetes_network_config.service_ipv4_cidr")
                .placed()
                .map(|cidr| service_range(cidr, vpc_ranges(&subnets, account))),
        ),
        bound_accounts,
        ..new(shown_name(resource), resource.body.span, details)
    }
}

pub(super) fn service_range(cidr: Given<Ipv4Net>, neighbours: Vec<Given<Ipv4Net>>) -> AddressRange {
    AddressRange { purpose: Purpose::Services, cidr, neighbours }
}

fn vpc_ranges(subnets: &[&Resource], account: &Account) -> Vec<Given<Ipv4Net>> {
    let Some(vpc) =
        subnets.first().and_then(|subnet| account.find_from(subnet, VPC, subnet.at("vpc_id")))
    else {
        return Vec::new();
    };
    let (secondary, _) =
        account.referring(("aws_vpc_ipv4_cidr_block_association", "vpc_id", VPC), vpc);
    [vpc].into_iter().chain(secondary).filter_map(|own| own.at("cidr_block").placed()).collect()
}

/// The list of allowed addresses, if nodes have to use the public endpoint and are not in it.
fn closed_endpoint(cluster: &Resource, account: &Account) -> Option<Span> {
    let list = cluster.at("vpc_config.public_access_cidrs");
    let allowed = list.list(|cidr| cidr.known()?.parse::<Ipv4Net>().ok());
    let allowed =
        allowed.given().filter(|allowed| allowed.value.iter().all(|net| net.prefix_len() >= 16))?;
    // An address that Terraform has yet to allocate cannot be in a list that is written out.
    let is_outside = |gateway: &Resource| {
        let address = account.find("aws_eip", gateway.at("allocation_id")).map(|address| {
            address.at("public_ip").known().and_then(|ip| ip.parse::<Ipv4Addr>().ok())
        });
        address.is_some_and(|address| {
            address.is_none_or(|ip| !allowed.value.iter().any(|net| net.contains(&ip)))
        })
    };
    let is_closed = !cluster.at("vpc_config.endpoint_private_access").is_on()?
        && account.all("aws_nat_gateway").all(is_outside);
    is_closed.then_some(allowed.span)
}

/// Auto Mode's own pools, which launch machines in the cluster's subnets.
pub(super) fn built_in_pools<'a>(
    resource: &Resource,
    name: &str,
    account: &Account<'a>,
) -> Vec<Draft<'a>> {
    let names = resource.at("compute_config.node_pools").each().iter();
    let drafts = names
        .filter(|_| addons::is_auto_mode(resource) == Some(true))
        .filter_map(|own| built_in_pool(own, name));
    let with_subnets = |mut draft: Draft<'a>| {
        draft.set_subnets(resource.at("vpc_config.subnet_ids"), account);
        draft
    };
    drafts.map(with_subnets).collect()
}

/// A pool that Auto Mode makes by itself.
pub(super) fn built_in_pool<'a>(name: &Item, cluster: &str) -> Option<Draft<'a>> {
    let short_name = name.known()?;
    let mut draft = Draft::new(
        format!("Auto Mode's pool {short_name} of {cluster}"),
        name.span,
        Manager::AutoMode,
    );
    draft.short_name = Some(short_name.to_owned());
    draft.details.capacity = Setting::Default("on-demand".into(), EKS);
    if short_name == "system" {
        draft.taints = Setting::Default(
            vec![Taint {
                key: "CriticalAddonsOnly".into(),
                value: String::new(),
                effect: "NoSchedule",
            }],
            EKS,
        );
    }
    Some(draft)
}

/// Pools in the same subnets share an address space.
pub(super) fn add_pools(
    cluster: &mut Cluster,
    drafts: Vec<Draft>,
    kubelets: &mut Vec<KubeletTexts>,
) {
    let ClusterDetails::Eks(details) = &mut cluster.details else { return };
    // Only Cilium lifts this taint, so it is installed in a way that the input does not show.
    let mut taints = drafts.iter().filter_map(|draft| draft.taints.value()).flatten();
    if taints.any(|taint| taint.key.starts_with("node.cilium.io/")) {
        (details.cni, details.has_plain_addresses, details.cni_has_role) = Default::default();
    }
    let has_prefixes = details.has_plain_addresses == Some(false);
    let mut spaces = HashMap::new();
    for mut draft in drafts {
        draft.has_prefixes = has_prefixes;
        let mut subnets = draft.subnets.clone();
        subnets.sort_by_key(|subnet| subnet.id);
        subnets.dedup_by_key(|subnet| subnet.id);
        let mut pool = draft.finish(&cluster.version, kubelets);
        if !subnets.is_empty() && subnets.iter().all(|subnet| subnet.is_certain) {
            let space = *spaces
                .entry(Vec::from_iter(subnets.iter().map(|subnet| subnet.id)))
                .or_insert_with(|| {
                    let blocks = subnets.iter().map(|subnet| {
                        subnet.at("cidr_block").read(|cidr| Block::parse(cidr.known()?))
                    });
                    cluster.address_spaces.push(AddressSpace {
                        purpose: Purpose::Nodes,
                        blocks: blocks.collect(),
                        reserved: RESERVED_ADDRESSES * subnets.len() as i64,
                    });
                    cluster.address_spaces.len() - 1
                });
            pool.addresses.push(AddressDemand { space, per_node: Some(1) });
        }
        cluster.has_unseen_pools |= !pool.is_certain;
        cluster.pools.push(pool);
    }
    add_room(cluster);
}

/// Pods take their addresses from the node's subnet, so a node is counted with all its pods.
fn add_room(cluster: &mut Cluster) {
    // Two of a node's pods are on the host's network, and the node has an address of its own.
    let addresses =
        |pool: &Pool| pool.max_pods.value().map_or(1, |pods| pods.saturating_sub(1).max(1));
    let mut spare = HashMap::new();
    for budget in cluster.address_budgets() {
        let pods = budget
            .pools
            .iter()
            .map(|pool| pool.nodes_at(Scale::Min).saturating_mul(addresses(pool) - 1));
        let left = pods.fold(budget.spare(Scale::Min), i64::saturating_sub).max(0);
        spare.extend(
            budget.pools.iter().flat_map(|pool| &pool.addresses).map(|own| (own.space, left)),
        );
    }
    for pool in &mut cluster.pools {
        let left = pool.addresses.first().and_then(|own| spare.get(&own.space));
        let room = left.map(|left| left / addresses(pool));
        if let PoolDetails::Eks(details) = &mut pool.details {
            details.room = room;
        }
    }
}
