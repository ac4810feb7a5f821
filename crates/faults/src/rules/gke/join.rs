use ipnet::Ipv4Net;
use poolkeeper_model::gke::{self, EgressRule};
use poolkeeper_model::pools::overlap;
use poolkeeper_model::{Finding, Inventory, Label, Severity};

use super::each::{each_cluster, private_nodes};
use crate::rules::wording::pool_names;

pub(crate) fn egress_denied(inventory: &Inventory) -> Vec<Finding> {
    each_cluster(inventory, |cluster, gke| {
        let mut cut_off =
            cluster.pools.iter().filter_map(|pool| Some((pool, denial(pool.gke()?, gke)?)));
        let (first, (deny, what)) = cut_off.next()?;
        let alike = cut_off.filter(|(_, (rule, lost))| rule.span == deny.span && *lost == what);
        let pools = Vec::from_iter([first].into_iter().chain(alike.map(|(pool, _)| pool)));
        let message = format!("a firewall rule blocks {} from reaching {what}", pool_names(&pools));
        let place = Label::new(deny.span, "no allow rule in the input has a higher priority");
        let why = "The nodes never register or never become Ready, unless an allow rule is defined \
            elsewhere.";
        Some(Finding::new(Severity::Warning, message, place, why))
    })
}

/// The rule that cuts a pool off, and from what.
fn denial<'a>(
    pool: &'a gke::Pool,
    cluster: &gke::Cluster,
) -> Option<(&'a EgressRule, &'static str)> {
    let denies_all = |rule: &&EgressRule| {
        rule.denies
            && rule.is_certain
            && rule.priority.is_some()
            && rule.destinations.iter().flatten().any(|block| block.prefix_len() == 0)
    };
    let deny = pool.egress.iter().filter(denies_all).min_by_key(|rule| rule.priority)?;
    let may_allow = |reaches: &dyn Fn(&Ipv4Net) -> bool| {
        let mut prior =
            pool.egress.iter().filter(|rule| !rule.denies && rule.priority < deny.priority);
        prior.any(|rule| rule.destinations.as_ref().is_none_or(|all| all.iter().any(reaches)))
    };
    let range = cluster.network.control_plane.value();
    let control_plane = may_allow(&|block| range.is_none_or(|&range| overlap(*block, range)));
    // A private endpoint for the APIs may be at any single address.
    let apis = may_allow(&|block| {
        !block.addr().is_private()
            || block.prefix_len() == 32 && range.is_none_or(|range| !range.contains(block))
    });
    match (control_plane, apis) {
        (true, true) => None,
        (true, false) => Some((deny, "Google's APIs")),
        (false, true) => Some((deny, "the control plane")),
        (false, false) => Some((deny, "the control plane and Google's APIs")),
    }
}

pub(crate) fn google_apis_unreachable(inventory: &Inventory) -> Vec<Finding> {
    each_cluster(inventory, |cluster, gke::Cluster { network, .. }| {
        let private = cluster.pools.iter().find_map(private_nodes)?;
        let place = match (network.without_default_route, network.without_nat) {
            (Some(deleted), _) => Label::new(
                deleted,
                "the default route is deleted, and no route in the input replaces it",
            ),
            (None, Some(_)) => Label::new(
                network.google_access_off?,
                "Private Google Access is off, and no Cloud NAT in the input serves the subnet",
            ),
            (None, None) => return None,
        };
        let message = format!("the private nodes of {} cannot reach Google's APIs", cluster.name);
        let why = "The nodes cannot pull their system images and never become Ready, unless a \
            Cloud NAT or a route is defined elsewhere.";
        let finding = Finding::new(Severity::Warning, message, place, why);
        Some(finding.see([Label::new(private, "these nodes have no public IP address")]))
    })
}
