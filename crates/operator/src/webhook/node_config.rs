//! Refuses a NodeConfig that makes a revision invalid. The operator checks again on every node.

use std::collections::BTreeSet;

use anyhow::Result;
use futures::future::try_join_all;
use k8s_openapi::api::core::v1::Node;
use kube::api::ListParams;
use kube::core::Selector;
use kube::{Api, Client};
use poolkeeper_cluster::api::{call, list};
use poolkeeper_cluster::status::some_of;
use poolkeeper_cluster::{Base, Capacity, Content, NodeConfig, NodeState, NodeSummary, Pool};
use poolkeeper_kubelet::KERNEL_DEFAULTS;
use poolkeeper_revision::{change, merge};

use super::review::{Request, Verdict};
use crate::render::render;

const SAMPLED_NODES: u32 = 16;

pub async fn review(client: Client, request: Request) -> Result<Verdict> {
    if request.keeps_spec() {
        return Ok(Verdict::default());
    }
    let new: NodeConfig = serde_json::from_value(request.object.clone())?;
    let before = list::<NodeConfig, NodeConfig>(&client).await?;
    let others = before.iter().filter(|config| config.metadata.name != new.metadata.name);
    let after = Vec::from_iter(others.chain([&new]).cloned());
    let own = BTreeSet::from_iter(merge(&[&new]).err().into_iter().flatten());

    let (mut refusals, mut warnings) = (BTreeSet::new(), Vec::new());
    for name in &new.spec.pools {
        let pool = call(Api::<Pool>::all(client.clone()).get_opt(name)).await?;
        warnings.extend(pool.is_none().then(|| format!("there is no Pool {name}")));
        let is_paused = pool.as_ref().is_some_and(|pool| pool.spec.paused);
        let bases = bases(&client, pool.as_ref()).await?;
        let known = errors(name, &before, &bases);
        // Ending a conflict may reveal the errors behind it, and is still allowed.
        let ends_conflict = render(name, &before).is_err() && render(name, &after).is_ok();
        for error in errors(name, &after, &bases) {
            if known.contains(&error) || ends_conflict || is_paused && !own.contains(&error) {
                warnings.push(format!(
                    "the configuration of Pool {name} is currently invalid: {error}"
                ));
            } else {
                refusals.insert(format!("in Pool {name}, {error}"));
            }
        }
    }
    let refusal = (!refusals.is_empty()).then(|| {
        format!(
            "{}. To change several NodeConfigs together, pause the Pool first",
            some_of(&refusals)
        )
    });
    Ok(Verdict { refusal, ..Verdict::warn(warnings) }.unless_overridden(&request))
}

fn errors(pool: &str, configs: &[NodeConfig], bases: &[(Base, Capacity)]) -> BTreeSet<String> {
    match render(pool, configs) {
        Err(errors) => errors.into_iter().collect(),
        Ok(revision) => {
            let judge = |(base, capacity): &(Base, Capacity)| {
                let change = change(base, &Content::default(), &revision.spec.content);
                change
                    .map_or_else(|errors| errors, |change| change.reservations.exceeding(capacity))
            };
            bases.iter().flat_map(judge).collect()
        }
    }
}

/// The bases of a few of the pool's nodes. If none has reported, the base is a kubelet of any
/// version with the default settings.
async fn bases(client: &Client, pool: Option<&Pool>) -> Result<Vec<(Base, Capacity)>> {
    let (mut bases, mut least) = (Vec::new(), Capacity::default());
    if let Some((pool, Ok(is_selected))) = pool.map(|pool| (pool, pool.spec.selector())) {
        let selector = Selector::try_from(pool.spec.node_selector.clone())?;
        let params = ListParams::default().labels_from(&selector).limit(SAMPLED_NODES);
        let nodes = call(Api::<Node>::all(client.clone()).list(&params)).await?;
        let nodes = Vec::from_iter(nodes.into_iter().map(NodeSummary::from).filter(is_selected));
        let states = Api::<NodeState>::all(client.clone());
        let states =
            try_join_all(nodes.iter().map(|node| call(states.get_opt(&node.name)))).await?;
        let sized = states.into_iter().zip(&nodes);
        bases.extend(sized.filter_map(|(state, node)| Some((state?.status?.base?, node.capacity))));
        least = nodes.iter().map(|node| node.capacity).fold(least, Capacity::least);
    }
    if bases.is_empty() {
        let sysctls =
            KERNEL_DEFAULTS.iter().map(|&(name, value)| (name.to_owned(), value.to_string()));
        let config = Some("{}".to_owned());
        bases.push((Base { config, boot_sysctls: sysctls.collect(), ..Base::default() }, least));
    }
    Ok(bases)
}
