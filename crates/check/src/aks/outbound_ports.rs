//! How many nodes the load balancer has outbound ports for.

use poolkeeper_model::aks::OutboundPorts;

use super::context::ClusterContext;
use super::schema::PUBLIC_PREFIX;
use crate::resources::Field;

const PORTS_PER_ADDRESS: i64 = 64_000;
const DEFAULT_PREFIX_LENGTH: u8 = 28;

/// `None` unless each node gets a fixed number. Otherwise Azure shares the ports out as nodes come.
pub(super) fn read(context: &ClusterContext) -> Option<OutboundPorts> {
    let outbound = context.network_profile("outbound_type");
    let uses_load_balancer = outbound.is_absent() || outbound.is("loadBalancer")?;
    let profile = context.network_profile("load_balancer_profile");
    let per_node = profile.at("outbound_ports_allocated").placed::<u16>()?;
    let addresses = addresses(profile, context).filter(|_| uses_load_balancer)?;
    let nodes = (addresses * PORTS_PER_ADDRESS).checked_div(per_node.value.into())?;
    Some(OutboundPorts { per_node, addresses, nodes })
}

fn addresses(profile: Field, context: &ClusterContext) -> Option<i64> {
    let mut total = i64::try_from(profile.at("outbound_ip_address_ids").all()?.len()).ok()?;
    for id in profile.at("outbound_ip_prefix_ids").all()? {
        let length = context.lookup.find(PUBLIC_PREFIX, Field::Present(id))?.at("prefix_length");
        let length =
            if length.is_absent() { DEFAULT_PREFIX_LENGTH } else { length.placed()?.value };
        total += 1 << 32u8.checked_sub(length).filter(|&bits| bits <= 16)?;
    }
    let managed = profile.at("managed_outbound_ip_count");
    let managed = if managed.is_absent() { 0 } else { managed.placed::<u16>()?.value };
    Some((total + i64::from(managed)).max(1))
}
