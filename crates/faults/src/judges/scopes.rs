//! Pulls that a GKE pool's access scopes do not allow.

use poolkeeper_model::Scope;
use poolkeeper_model::evidence::{
    Confidence, Evidence, Hypothesis, NodeEvidence, PullFailure, ScopeList,
};
use poolkeeper_model::k8s::Image;

use super::pulls;
use crate::Fault;
use crate::shared::listed;

pub(super) fn judge<'a>(_: &Fault, node: &'a NodeEvidence) -> Vec<Hypothesis<'a>> {
    let node_name = node.subject.node().unwrap_or_default();
    let lists = lists_for(node_name, node);
    let allows_pulls = |list: &ScopeList| list.scopes.iter().any(Scope::allows_pulls);
    let (fine, lacking): (Vec<_>, Vec<_>) =
        lists.into_iter().partition(|(_, list)| allows_pulls(list));
    let is_auto_provisioned = node_name.starts_with("gke-") && node_name.contains("-nap-");

    let scopes = lacking.iter().flat_map(|(_, list)| &list.scopes).map(Scope::name);
    let (confidence, reason) = match (fine.is_empty(), lacking.is_empty()) {
        (true, false) => (
            Confidence::Likely,
            format!("Its access scopes ({}) do not allow reading from storage.", listed(scopes)),
        ),
        (false, false) => (
            Confidence::Possible,
            "The access scopes of some pools do not allow reading from storage.".into(),
        ),
        (true, true) if is_auto_provisioned => {
            (Confidence::Possible, "Its access scopes are not in the input.".into())
        }
        (_, true) => return Vec::new(),
    };
    let origin = if is_auto_provisioned {
        "This node was auto-provisioned, so it does not inherit access scopes from other pools."
    } else {
        "The node pulls images with its own Google service account."
    };

    let mut images = pulls::failing(node, PullFailure::Unauthorized);
    images.extend(pulls::failing(node, PullFailure::Forbidden));
    images.retain(|image| image.name.is_none_or(is_in_google_registry));
    let mut hypotheses = pulls::hypotheses_for(images, confidence, |image| {
        format!("The registry rejects the pull of {image}. {origin} {reason}")
    });
    for hypothesis in &mut hypotheses {
        hypothesis.support.extend(lacking.iter().map(|&(evidence, _)| evidence));
    }
    hypotheses
}

/// The lists of the node's own pool if its name shows which that is, and else all of them.
fn lists_for<'a>(node_name: &str, node: &'a NodeEvidence) -> Vec<(&'a Evidence, &'a ScopeList)> {
    let is_own = |(_, list): &(_, &ScopeList)| {
        list.pool.as_ref().is_some_and(|pool| is_in_pool(node_name, pool))
    };
    let own: Vec<_> = node.scope_lists().filter(is_own).collect();
    if own.is_empty() { node.scope_lists().collect() } else { own }
}

/// GKE names a node gke-CLUSTER-POOL-HASH-ID, and cuts long cluster and pool names short.
fn is_in_pool(node: &str, pool: &str) -> bool {
    const SHORTEST_CUT: usize = 12;
    let stem = node.rsplitn(3, '-').nth(2).unwrap_or_default();
    let mut cuts = (SHORTEST_CUT.min(pool.len())..=pool.len()).filter_map(|end| pool.get(..end));
    cuts.any(|cut| stem.strip_suffix(cut).is_some_and(|before| before.ends_with('-')))
}

fn is_in_google_registry(image: &str) -> bool {
    let host = image.split('/').next().unwrap_or_default();
    Image::is_google_host(host)
}
