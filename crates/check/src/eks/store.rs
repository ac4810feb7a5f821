//! Adds what was read to the inventories, and withdraws the warnings about pools that are now judged.

use std::collections::{HashMap, HashSet};

use poolkeeper_model::pools::{Cluster, ClusterDetails, Pool, PoolDetails};
use poolkeeper_model::{Unchecked, eks};
use poolkeeper_source::Span;

use super::account::Account;
use super::manifests::Manifest;
use super::schema::AUTOSCALING_GROUP;
use crate::reader::KubeletTexts;
use crate::reading::Reading;

/// The clusters and lone pools of one inventory.
#[derive(Default)]
pub(super) struct Found {
    pub clusters: Vec<Cluster>,
    pub lone_pools: Vec<Pool>,
    pub kubelets: Vec<KubeletTexts>,
}

pub(super) fn store(
    found: HashMap<Option<usize>, Found>,
    judged: &HashSet<Span>,
    reading: &mut Reading,
) -> Vec<(Option<usize>, KubeletTexts)> {
    let inventories =
        reading.roots.iter_mut().map(|root| &mut root.inventory).chain([&mut reading.inventory]);
    inventories.for_each(|inventory| {
        inventory
            .unchecked
            .retain(|unchecked| unchecked.is_kubelet || !judged.contains(&unchecked.span))
    });
    let has_strays = !reading.inventory.unchecked.is_empty()
        || found.values().any(|own| !own.lone_pools.is_empty());
    let mut found = Vec::from_iter(found);
    found.sort_by_key(|(root, _)| *root);
    let mut kubelets = Vec::new();
    for (root, mut own) in found {
        let inventory =
            root.map_or(&mut reading.inventory, |index| &mut reading.roots[index].inventory);
        let lists = own.clusters.iter_mut().map(|cluster| &mut cluster.pools);
        for pools in lists.chain([&mut own.lone_pools]) {
            inventory.unchecked.extend(pools.extract_if(.., |pool| is_blank(pool)).map(|pool| {
                let message =
                    "the node groups of this module were not checked: their inputs are not known";
                Unchecked::new(
                    pool.span,
                    message,
                    "Pass the variables with `--var-file`, or check a Terraform plan.",
                )
            }));
        }
        forbid_shared_edits(
            own.clusters
                .iter_mut()
                .flat_map(|cluster| &mut cluster.pools)
                .chain(&mut own.lone_pools)
                .collect(),
        );
        for mut cluster in own.clusters {
            // A pool that is not tied to any cluster may be this one's.
            let is_open = has_strays || !inventory.unchecked.is_empty();
            cluster.has_unseen_pools |= is_open;
            if let ClusterDetails::Eks(details) = &mut cluster.details {
                details.has_unseen_groups |=
                    is_open || cluster.pools.iter().any(|pool| !pool.is_certain);
            }
            inventory.clusters.push(cluster.into());
        }
        inventory.lone_pools.extend(own.lone_pools);
        kubelets.extend(own.kubelets.into_iter().map(|texts| (root, texts)));
    }
    kubelets
}

/// Whether a pool stands for a module's groups of which nothing at all is known.
fn is_blank(pool: &Pool) -> bool {
    let is_blank = |own: &eks::Pool| {
        own.is_from_module && own.machines.is_unknown() && own.images.is_unknown()
    };
    !pool.size.is_known && pool.labels.is_unknown() && pool.eks().is_some_and(is_blank)
}

/// Says why a pool of a kind that has rules is not judged, where that turns out to be so.
pub(super) fn explain_unjudged(
    accounts: &[Account],
    manifests: &[Manifest],
    reading: &mut Reading,
) {
    let groups = accounts.iter().flat_map(|account| account.all(AUTOSCALING_GROUP)).map(|group| {
        let why = "the input does not show which launch template it uses";
        (
            group.body.span,
            (why, "Check a Terraform plan: `terraform show -json PLAN | poolkeeper check -`."),
        )
    });
    let is_partial = |own: &&Manifest| {
        own.is("karpenter.sh", "NodePool") && own.at("spec.template.spec.nodeClassRef").is_absent()
    };
    let pools = manifests.iter().filter(is_partial).map(|pool| {
        let cure =
            "Give the NodePool a `nodeClassRef`. If it is a Kustomize patch, pipe in the output of \
            `kustomize build`.";
        (pool.span, ("it does not refer to a node class", cure))
    });
    let reasons = HashMap::<_, _>::from_iter(groups.chain(pools));
    let inventories =
        reading.roots.iter_mut().map(|root| &mut root.inventory).chain([&mut reading.inventory]);
    for unchecked in inventories.flat_map(|inventory| &mut inventory.unchecked) {
        if let Some((why, cure)) = reasons.get(&unchecked.span).filter(|_| !unchecked.is_kubelet)
            && let Some((what, _)) = unchecked.message.rsplit_once(": ")
        {
            (unchecked.message, unchecked.cure) = (format!("{what}: {why}"), (*cure).to_owned());
        }
    }
}

/// A fix for one pool must not change a block that makes others too.
fn forbid_shared_edits(pools: Vec<&mut Pool>) {
    let mut uses = HashMap::<_, usize>::new();
    pools.iter().for_each(|pool| *uses.entry(pool.span).or_default() += 1);
    for pool in pools {
        if let PoolDetails::Eks(details) = &mut pool.details {
            details.editable.take_if(|_| uses[&pool.span] > 1);
        }
    }
}
