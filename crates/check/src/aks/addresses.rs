//! A cluster's ranges, and what each node takes from them.

use std::collections::HashMap;
use std::net::Ipv4Addr;

use ipnet::Ipv4Net;
use poolkeeper_model::aks::{DefaultRange, NetworkMode};
use poolkeeper_model::pools::{
    AddressDemand, AddressRange, AddressSpace, Block, InputKind, Pool, Purpose,
};
use poolkeeper_model::{Given, Setting};

use super::context::{ClusterContext, PoolSpec, ipv4_ranges, subnet_ranges};
use super::names::is_in_same_network;
use super::profile::AKS;
use super::schema::SUBNET;
use crate::resources::Field;

const DEFAULT_SERVICES: Ipv4Net = Ipv4Net::new_assert(Ipv4Addr::new(10, 0, 0, 0), 16);
const DEFAULT_PODS: Ipv4Net = Ipv4Net::new_assert(Ipv4Addr::new(10, 244, 0, 0), 16);
/// The subnet of the network that AKS builds for a cluster that names none.
const DEFAULT_NODES: Ipv4Net = Ipv4Net::new_assert(Ipv4Addr::new(10, 224, 0, 0), 16);
const RESERVED_IN_A_SUBNET: i64 = 5;
const POD_CIDR_BLOCK: i64 = 256;
/// A node takes addresses from a pod subnet in batches, and starts with one.
const POD_SUBNET_BATCH: i64 = 16;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum SpaceKey {
    Subnet(usize),
    BuiltByAks,
    PodCidr,
}

pub(super) struct Addresses<'a, 'g> {
    context: &'a ClusterContext<'a, 'g>,
    indices: HashMap<SpaceKey, usize>,
    ranges: Ranges,
}

#[derive(Default)]
pub(super) struct Ranges {
    pub spaces: Vec<AddressSpace>,
    pub written: Vec<AddressRange>,
    pub virtual_ranges: Vec<Given<Ipv4Net>>,
    /// The Service range, if it is written.
    pub services: Option<Given<Ipv4Net>>,
    pub defaults: Vec<DefaultRange>,
}

impl<'a, 'g> Addresses<'a, 'g> {
    pub fn of(context: &'a ClusterContext<'a, 'g>) -> Addresses<'a, 'g> {
        Addresses { context, indices: HashMap::new(), ranges: Ranges::default() }
    }

    pub fn add_pool(&mut self, spec: &PoolSpec<'g>, pool: &Pool) -> Vec<AddressDemand> {
        let mode = pool.aks().and_then(|details| details.network.value().copied());
        let per_node = match mode {
            Some(NetworkMode::NodeSubnet) => {
                pool.max_pods.value().map(|&pods| 1 + pods.clamp(0, u16::MAX.into()))
            }
            Some(_) => Some(1),
            None => None,
        };
        let subnet = self.context.subnet_of(spec);
        let nodes = match subnet.is_absent() {
            true => Some(self.space(SpaceKey::BuiltByAks, || AddressSpace {
                purpose: Purpose::Nodes,
                blocks: vec![Setting::Default(Block::At(DEFAULT_NODES), AKS)],
                reserved: RESERVED_IN_A_SUBNET,
            })),
            false => self.subnet_space(subnet, Purpose::Nodes),
        };
        let pods = match mode {
            Some(NetworkMode::PodSubnet) => self
                .subnet_space(spec.at("pod_subnet_id"), Purpose::Pods)
                .zip(Some(POD_SUBNET_BATCH)),
            Some(mode) if mode.uses_pod_cidr() => Some((self.pod_cidr_space(), POD_CIDR_BLOCK)),
            _ => None,
        };
        let nodes = nodes.map(|space| AddressDemand { space, per_node });
        let pods = pods.map(|(space, block)| AddressDemand { space, per_node: Some(block) });
        nodes.into_iter().chain(pods).collect()
    }

    fn space(&mut self, key: SpaceKey, make: impl FnOnce() -> AddressSpace) -> usize {
        *self.indices.entry(key).or_insert_with(|| {
            self.ranges.spaces.push(make());
            self.ranges.spaces.len() - 1
        })
    }

    fn subnet_space(&mut self, id: Field, purpose: Purpose) -> Option<usize> {
        let subnet = self.context.lookup.find(SUBNET, id)?;
        let key = SpaceKey::Subnet(subnet.id);
        if let Some(&index) = self.indices.get(&key) {
            return Some(index);
        }
        let cidrs = subnet_ranges(&subnet.body).filter(|cidrs| !cidrs.is_empty())?;
        let blocks = cidrs.iter().map(|cidr| Setting::Given(cidr.with(Block::At(cidr.value))));
        let index = self.space(key, || AddressSpace {
            purpose,
            blocks: blocks.collect(),
            reserved: cidrs.iter().map(|_| RESERVED_IN_A_SUBNET).sum(),
        });
        let range = |cidr| AddressRange { purpose, cidr, neighbours: Vec::new() };
        self.ranges.written.extend(cidrs.into_iter().map(range));
        Some(index)
    }

    fn pod_cidr_space(&mut self) -> usize {
        let cidr = self.virtual_range("pod_cidr").or_default(DEFAULT_PODS, AKS);
        let block = cidr.and_then(|cidr| Some(Block::At(cidr)));
        let space = || AddressSpace { purpose: Purpose::Pods, blocks: vec![block], reserved: 0 };
        self.space(SpaceKey::PodCidr, space)
    }

    /// A dual-stack cluster has a list, under the name's plural.
    fn virtual_range(&self, name: &str) -> Setting<Ipv4Net> {
        let [one, list] =
            [name, &format!("{name}s")].map(|name| self.context.network_profile(name));
        one.parsed().or(list.read(|_| Some(ipv4_ranges(list)?.first()?.value)))
    }

    /// Adds the pod and Service ranges, now that the subnets are known.
    pub fn finish(mut self) -> Ranges {
        let cluster = self.context.cluster;
        self.ranges.services = self.virtual_range("service_cidr").given().cloned();
        let has_pod_cidr = self.indices.contains_key(&SpaceKey::PodCidr);
        let pods = has_pod_cidr.then_some((Purpose::Pods, "pod_cidr", DEFAULT_PODS));
        let services = (Purpose::Services, "service_cidr", DEFAULT_SERVICES);
        let span = cluster.at("network_profile").block().item().unwrap_or(&cluster.body).span;
        for (purpose, name, default) in pods.into_iter().chain([services]) {
            // AKS compares only the Service range with the subnets that the cluster does not use.
            let is_for_services = purpose == Purpose::Services;
            let neighbours = if is_for_services { self.network_subnets() } else { Vec::new() };
            match self.virtual_range(name) {
                Setting::Given(cidr) => {
                    self.ranges.virtual_ranges.push(cidr.clone());
                    self.ranges.written.push(AddressRange { purpose, cidr, neighbours });
                }
                Setting::Omitted if cluster.input_kind == InputKind::Written => self
                    .ranges
                    .defaults
                    .push(DefaultRange { is_for_services, cidr: default, span, neighbours }),
                _ => {}
            }
        }
        self.ranges
    }

    /// The subnets of the cluster's network. AKS looks at them when it creates the cluster.
    fn network_subnets(&self) -> Vec<Given<Ipv4Net>> {
        let context = self.context;
        if context.cluster.input_kind != InputKind::Written {
            return Vec::new();
        }
        let declared = context.network().into_iter();
        let members = declared.flat_map(|own| context.lookup.members(own, "subnet", SUBNET).found);
        // The network itself is often declared elsewhere.
        let own = context.node_subnets().first().copied();
        let siblings = context.lookup.all(SUBNET).iter().filter(|other| {
            other.is_certain && own.and_then(|own| is_in_same_network(own, other)) == Some(true)
        });
        members
            .chain(siblings.map(|other| &other.body))
            .filter_map(subnet_ranges)
            .flatten()
            .collect()
    }
}
