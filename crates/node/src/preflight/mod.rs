//! Whether this machine will become a node. The probes here only read. The catalog's host rules
//! judge the facts that they gather, and `diagnose` ranks the findings.

mod api_server;
mod connection;
mod credentials;
mod join_config;
mod kubelet;
mod machine;
mod membership;
mod probe;
mod proxy;
mod report;
mod runtime;

use std::time::Duration;

use anyhow::{Context, Result};
use poolkeeper_diagnose::{Investigation, Report};
use poolkeeper_model::host::HostFacts;
use tokio::time::timeout;

pub use self::credentials::{CaCertHash, Token};
use self::join_config::ClusterAccess;
pub use self::join_config::{DEFAULT_CRI_SOCKET, JoinConfig};
use self::probe::Unchecked;
use crate::http::block_on;

/// The limit for all probes that use the network. The later ones only read files.
const TIMEOUT: Duration = Duration::from_secs(9);

pub fn run(join_config: &JoinConfig) -> Result<Report> {
    block_on(check(join_config, Investigation::new(Default::default())))?
}

/// Probes the machine, and weighs the findings together with whatever `investigation` holds.
pub(crate) async fn check(
    join_config: &JoinConfig,
    investigation: Investigation,
) -> Result<Report> {
    let unchecked = Unchecked::default();
    let facts = gather(join_config, &unchecked).await?;
    let mut report = report::of_facts(&facts, &join_config.node(), investigation);
    report.reading.blind_spots.extend(unchecked.into_lines());
    Ok(report)
}

/// The probes that run side by side fill their facts in as they go, since they may be cut short.
async fn gather(join_config: &JoinConfig, unchecked: &Unchecked) -> Result<HostFacts> {
    let (access, node) = (ClusterAccess::of(join_config)?, join_config.node());
    let mut facts = HostFacts { membership: membership::probe(&node), ..HostFacts::default() };
    facts.machine.forwarding = machine::forwarding(&access.server);
    let (mut discovery, mut kubelet) = (api_server::Discovery::default(), None);
    let all = async {
        tokio::join!(
            api_server::probe(&access, &node, &mut facts.api_server, &mut discovery, unchecked),
            async {
                facts.membership.own_node_denial = membership::own_node_denial(join_config).await
            },
            runtime::probe(&join_config.cri_socket, &mut facts.runtime, unchecked),
            async { kubelet = Some(kubelet::find().await) },
        )
    };
    if timeout(TIMEOUT, all).await.is_err() {
        unchecked.add("everything", format!("some checks did not end within {TIMEOUT:?}"));
    }
    facts.membership.has_foreign_ca =
        discovery.authorities.is_some_and(|authorities| membership::has_foreign_ca(&authorities));
    match kubelet.context("the kubelet did not answer").flatten() {
        Ok(kubelet) => {
            let cluster_config = discovery.kubelet_config.as_deref();
            kubelet::probe(kubelet, join_config, cluster_config, &mut facts, unchecked);
        }
        Err(error) => unchecked.add("the kubelet", error),
    }
    Ok(facts)
}
