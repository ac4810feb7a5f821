//! `scan --cluster`: each kubelet's /configz, through the API server.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use futures::StreamExt;
use k8s_openapi::api::core::v1::Node;
use kube::Client;
use poolkeeper_check::Reading;
use poolkeeper_check::hardening::{Change, Form};
use poolkeeper_cluster::Capacity;
use poolkeeper_cluster::api::list_labelled;
use poolkeeper_cluster::status::some_of;
use poolkeeper_kubelet::hardening::{self, Policy};
use poolkeeper_revision::Reservations;

use super::kubelet::{Kubelet, configz};

const NODES_AT_ONCE: usize = 16;
const BLIND_SPOT: &str = "the Kubernetes API does not show file modes, file owners, the kubelet's \
    command line or sysctls. The controls that need them are marked manual, and kernel-defaults \
    checks only the kubelet setting. A ComplianceScan can check all of them";

pub struct ClusterScan {
    pub reading: Reading,
    /// Each node that gave no answer, with the reason.
    pub unscanned: Vec<(String, String)>,
    /// The nodes, each with its /configz, in the order of the reading's kubelets.
    nodes: Vec<(Kubelet, String)>,
    least_capacity: Capacity,
}

impl ClusterScan {
    pub async fn of(
        client: &Client,
        selector: Option<&str>,
        only: Option<&str>,
    ) -> Result<ClusterScan> {
        let mut nodes =
            list_labelled::<Node, Kubelet>(client, selector.unwrap_or_default()).await?;
        nodes.retain(|node| only.is_none_or(|name| node.machine.name == name));
        ensure!(!nodes.is_empty(), "no node in the cluster matches");
        let capacities = nodes.iter().map(|node| node.machine.capacity);
        let least_capacity = capacities.fold(Capacity::default(), Capacity::least);
        let ask = async |node: Kubelet| (configz(client, &node.machine.name).await, node);
        let mut answers =
            std::pin::pin!(futures::stream::iter(nodes).map(ask).buffered(NODES_AT_ONCE));
        let mut cluster_scan = ClusterScan {
            reading: Reading::default(),
            unscanned: Vec::new(),
            nodes: Vec::new(),
            least_capacity,
        };
        cluster_scan.reading.blind_spots.push(BLIND_SPOT.to_owned());
        while let Some((answer, node)) = answers.next().await {
            match answer {
                Ok(text) => {
                    let mut setup = node.setup(&text, &mut cluster_scan.reading.sources);
                    // The kubelet is running, so any predicted failure to start is wrong.
                    setup.problems.clear();
                    cluster_scan.reading.inventory.kubelets.push(setup);
                    cluster_scan.nodes.push((node, text));
                }
                Err(error) => {
                    cluster_scan.unscanned.push((node.machine.name, format!("/configz: {error:#}")))
                }
            }
        }
        Ok(cluster_scan)
    }

    /// Merges nodes with the same results into one entry that is named after all of them.
    pub fn fold(&mut self, policy: &Policy) {
        let mut sets = BTreeMap::<_, Vec<_>>::new();
        let setups = self.reading.inventory.kubelets.drain(..);
        for (setup, node) in setups.zip(self.nodes.drain(..)) {
            let outcomes = hardening::scan(&setup.layers, setup.target, policy).into_iter();
            let results = Vec::from_iter(outcomes.map(|outcome| (outcome.number, outcome.detail)));
            sets.entry((node.0.pool.clone(), results)).or_default().push((setup, node));
        }
        for mut set in sets.into_values() {
            let name = some_of(set.iter().map(|(setup, _)| &setup.name));
            let (mut setup, node) = set.swap_remove(0);
            setup.name = name;
            self.reading.inventory.kubelets.push(setup);
            self.nodes.push(node);
        }
    }

    /// The change that fixes the nodes. Call [`Self::fold`] first.
    pub async fn change(
        &self,
        client: &Client,
        policy: &Policy,
        form: Option<Form>,
    ) -> Result<Change> {
        ensure!(
            self.nodes.len() <= 1,
            "the nodes have {} different configurations, but --remediate works on one; choose a \
             pool with --selector, or a node with --only",
            self.nodes.len()
        );
        let (node, configz) = self.nodes.first().context("no node's /configz could be read")?;
        let change = node.change(client, configz, policy, form).await?;
        let reservations = Reservations::of_settings(&change.remedy.settings.to_json());
        match reservations.exceeding(&self.least_capacity).pop() {
            Some(why) => bail!("the change would break a node: {why}"),
            None => Ok(change),
        }
    }
}
