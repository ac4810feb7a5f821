//! Network policies that limit egress.

use std::ops::RangeInclusive;

use ipnet::Ipv4Net;
use poolkeeper_model::k8s::{Egress, Selector};
use poolkeeper_source::{Node, Span};

use super::fields::{at, is_placeholder, scalar, text};
use super::selector;
use crate::objects::Fields;

const EVERY_PORT: RangeInclusive<u16> = 0..=u16::MAX;

pub(super) struct NetworkPolicy {
    pub span: Span,
    pub selector: Selector,
    pub allowed: Vec<Egress>,
}

impl NetworkPolicy {
    /// `None` if the policy limits only ingress.
    pub fn read(object: &Node) -> Option<NetworkPolicy> {
        let (types, rules) = (object.list("spec.policyTypes"), object.list("spec.egress"));
        let limits_egress = types.iter().any(|direction| direction.as_str() == Some("Egress"))
            || types.is_empty() && !rules.is_empty();
        let requirements = at(object, "spec.podSelector").into_iter().flat_map(selector::of_term);
        Some(NetworkPolicy {
            span: object.entry("kind").or(object.entry("spec")).filter(|_| limits_egress)?.span(),
            selector: Selector(requirements.map(|(requirement, _)| requirement).collect()),
            allowed: rules.iter().flat_map(allowed_by).collect(),
        })
    }
}

/// A rule that names no peers or no ports allows them all.
fn allowed_by(rule: &Node) -> Vec<Egress> {
    let blocks = match rule.list("to") {
        [] => vec![(Ipv4Net::default(), Vec::new())],
        peers => peers.iter().filter_map(|peer| block(peer.get("ipBlock")?)).collect(),
    };
    let ports = match rule.list("ports") {
        [] => vec![EVERY_PORT],
        ports => ports.iter().filter_map(tcp_ports).collect(),
    };
    let each = blocks.iter().flat_map(|(block, except)| {
        ports.iter().map(|ports| Egress {
            block: *block,
            except: except.clone(),
            ports: ports.clone(),
        })
    });
    each.collect()
}

/// A placeholder may be any block.
fn block(block: &Node) -> Option<(Ipv4Net, Vec<Ipv4Net>)> {
    let cidr = text(block, "cidr")?;
    let cidr = if is_placeholder(cidr) { Ipv4Net::default() } else { cidr.parse().ok()? };
    Some((
        cidr,
        block.list("except").iter().filter_map(|except| except.as_str()?.parse().ok()).collect(),
    ))
}

fn tcp_ports(port: &Node) -> Option<RangeInclusive<u16>> {
    let number = |key| at(port, key).and_then(scalar);
    match number("port") {
        _ if text(port, "protocol").is_some_and(|protocol| protocol != "TCP") => None,
        Some(first) if !is_placeholder(&first) => {
            Some(first.parse().ok()?..=number("endPort").unwrap_or(first).parse().ok()?)
        }
        _ => Some(EVERY_PORT),
    }
}
