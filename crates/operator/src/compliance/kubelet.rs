//! Kubelets as the API server shows them, and a change in the form that their platform takes.

use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use k8s_openapi::api::core::v1::Node;
use kube::core::Request;
use kube::{Client, ResourceExt};
use poolkeeper_check::admission;
use poolkeeper_check::hardening::{self, Change, Form};
use poolkeeper_cluster::api::call;
use poolkeeper_cluster::{KubeletOwner, NodeSummary};
use poolkeeper_kubelet::hardening::{Policy, running};
use poolkeeper_kubelet::{Distribution, Layers, Target, Version};
use poolkeeper_model::openshift::{DESIRED_CONFIG, pool_of_render};
use poolkeeper_model::{KubeletSetup, Platform};
use poolkeeper_revision::running_settings;
use poolkeeper_source::{Encoding, Sources};

use crate::openshift;

/// This limits the wait for a kubelet that drops its packets.
const CONFIGZ_TIMEOUT: Duration = Duration::from_secs(5);

/// What a scan needs of a Node.
pub struct Kubelet {
    pub machine: NodeSummary,
    version: Option<Version>,
    /// The node's MachineConfigPool.
    pub pool: Option<String>,
}

impl From<Node> for Kubelet {
    fn from(node: Node) -> Kubelet {
        let info = node.status.as_ref().and_then(|status| status.node_info.as_ref());
        let pool = node.annotations().get(DESIRED_CONFIG).and_then(|render| pool_of_render(render));
        Kubelet {
            version: info.and_then(|info| info.kubelet_version.parse().ok()),
            pool: pool.map(String::from),
            machine: node.into(),
        }
    }
}

pub(crate) fn form_of(node: &NodeSummary) -> Form {
    match node.kubelet_owner {
        Some(KubeletOwner::Platform(Platform::OpenShift)) => Form::OpenShift,
        Some(KubeletOwner::Platform(Platform::Gke)) => Form::Gke,
        _ => Form::DropIn,
    }
}

/// Reads the running settings, with the user's own permission for `nodes/proxy`.
pub async fn configz(client: &Client, node: &str) -> Result<String> {
    let request = Request::new("/api/v1/nodes").get_subresource("proxy/configz", node)?;
    let answer = tokio::time::timeout(CONFIGZ_TIMEOUT, call(client.request(request)));
    running_settings(answer.await.context("the kubelet did not answer")??)
        .map_err(|why| anyhow!(why))
}

impl Kubelet {
    pub fn setup(&self, configz: &str, sources: &mut Sources) -> KubeletSetup {
        let distribution = match form_of(&self.machine) {
            Form::OpenShift => Distribution::OpenShift,
            Form::Gke | Form::DropIn => Distribution::Upstream,
        };
        let file = sources.add(
            format!("configz/{}.json", self.machine.name),
            configz.to_owned(),
            Encoding::Utf8,
        );
        let layers = Layers::of(running(&sources[file]));
        let target = Target { version: self.version, distribution };
        KubeletSetup::new(&self.machine.name, sources[file].span(0..0), layers, target)
    }

    /// Without a `form`, the node's platform decides.
    pub async fn change(
        &self,
        client: &Client,
        configz: &str,
        policy: &Policy,
        form: Option<Form>,
    ) -> Result<Change> {
        let form = form.unwrap_or(form_of(&self.machine));
        let change = if form == Form::OpenShift {
            // A new KubeletConfig would replace the pool's own, so the change starts from that.
            let name = self.pool.as_deref().context("the node is not in any MachineConfigPool")?;
            let pools = openshift::all(client, "MachineConfigPool").await?;
            let pool = pools.iter().find(|pool| pool["metadata"]["name"] == name);
            let render = pool.and_then(openshift::target_of);
            let reading = admission::read(openshift::objects(client, None, render).await?);
            let setup =
                reading.inventory.kubelets.iter().find(|setup| Some(&*setup.name) == render);
            let setup = setup.with_context(|| {
                format!("the MachineConfigPool {name} has no rendered MachineConfig as its target")
            })?;
            hardening::change(setup, policy, Some(form), Some(name), &reading.sources)
        } else {
            let mut sources = Sources::default();
            let setup = self.setup(configz, &mut sources);
            hardening::change(&setup, policy, Some(form), None, &sources)
        };
        let mut change = change.map_err(|why| anyhow!(why))?;
        if let Some(owner) = self.machine.kubelet_owner.filter(|_| form == Form::DropIn) {
            change.instructions.insert(0, format!("Do not edit the node. {}.", owner.advice()));
        }
        Ok(change)
    }
}
