//! Values that are written out, and cannot be what their argument needs.
//!
//! A pipeline may fill in a token such as `#{count}#` or `__CIDR__`, so only plain slips count.

use ipnet::Ipv4Net;
use poolkeeper_model::Given;

use super::context::{ClusterContext, PoolSpec};
use crate::resources::Item;

const NUMBERS: [&str; 5] = ["node_count", "min_count", "max_count", "max_pods", "os_disk_size_gb"];

pub(super) fn not_numbers(spec: &PoolSpec) -> Vec<Given<&'static str>> {
    let is_word =
        |item: &&Item| item.known().is_some_and(|text| text.chars().all(char::is_lowercase));
    let word = |name| Some(spec.at(name).item().filter(is_word)?.given(name));
    NUMBERS.into_iter().filter_map(word).collect()
}

/// The cluster's own ranges, and those of its nodes' subnets, that are no ranges.
pub(super) fn not_ranges(context: &ClusterContext) -> Vec<Given<()>> {
    let is_malformed = |text: &str| {
        let is_numeric = text.chars().all(|c| c.is_ascii_digit() || "./".contains(c));
        is_numeric && text.parse::<Ipv4Net>().is_err()
    };
    let own = ["pod_cidr", "service_cidr"].map(|name| context.network_profile(name).item());
    let subnets =
        context.node_subnets().into_iter().flat_map(|own| own.at("address_prefixes").each());
    let ranges = own.into_iter().flatten().chain(subnets);
    ranges
        .filter(|range| range.known().is_some_and(is_malformed))
        .map(|range| range.given(()))
        .collect()
}
