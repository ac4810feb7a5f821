//! Writes a scan's proposal as a NodeConfig, follows its rollout, and takes it back if it fails.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use kube::api::{DeleteParams, PostParams, Preconditions};
use kube::{Api, ResourceExt};
use poolkeeper_cluster::api::{call, list};
use poolkeeper_cluster::status::clipped;
use poolkeeper_cluster::{
    ComplianceScan, Failure, Mode, NodeConfig, NodeConfigSpec, Pool, Remediation,
};

use super::context::Controller;
use crate::compliance::proposal::id_of;
use crate::compliance::remediation::{Action, Fragment, Inputs, Progress, decide};
use crate::render::render;

/// The annotation with the proposal's id. An edited spec no longer matches it.
const PROPOSAL: &str = "poolkeeper.dev/proposal";
/// The annotation with the spec that last reached every node, as JSON.
const PREVIOUS: &str = "poolkeeper.dev/previous";
const LONGEST_PREFIX: usize = 240;

pub fn fragment_name(scan: &ComplianceScan) -> String {
    let name = scan.name_any();
    format!("{}-remediation", name[..name.len().min(LONGEST_PREFIX)].trim_end_matches('.'))
}

impl Controller {
    pub(super) async fn remediate(
        &self,
        scan: &ComplianceScan,
        remediation: &mut Remediation,
    ) -> Result<()> {
        let name = fragment_name(scan);
        let (mut preview, cached) =
            (remediation.clone(), Vec::from_iter(self.configs.objects.values()));
        if self.judge(scan, &mut preview, &cached).is_none() && preview == *remediation {
            return Ok(());
        }
        // The cache may not show our own last write, which would look like a deletion.
        let configs = list::<NodeConfig, NodeConfig>(&self.client).await?;
        let old = configs.iter().find(|config| config.name_any() == name);
        let previous = old.and_then(|config| config.annotations().get(PREVIOUS)).cloned();
        match (self.judge(scan, remediation, &Vec::from_iter(&configs)), old) {
            (Some(Action::Write), _) => {
                let good = old.filter(|old| remediation.applied == Some(id_of(&old.spec)));
                let previous = good
                    .map(|config| serde_json::to_string(&config.spec))
                    .transpose()?
                    .or(previous);
                let spec =
                    remediation.proposal.clone().context("there is no proposal")?.node_config;
                self.store_fragment(&name, old, spec, previous).await
            }
            (Some(Action::Withdraw), Some(old)) => match previous {
                Some(spec) => {
                    self.store_fragment(&name, Some(old), serde_json::from_str(&spec)?, None).await
                }
                None => {
                    let same =
                        Preconditions { uid: old.uid(), resource_version: old.resource_version() };
                    let params = DeleteParams::default().preconditions(same);
                    call(Api::<NodeConfig>::all(self.client.clone()).delete(&name, &params))
                        .await
                        .map(drop)
                }
            },
            _ => Ok(()),
        }
    }

    fn judge(
        &self,
        scan: &ComplianceScan,
        remediation: &mut Remediation,
        configs: &[&NodeConfig],
    ) -> Option<Action> {
        let name = fragment_name(scan);
        let own = configs.iter().copied().find(|config| config.name_any() == name);
        let fragment =
            match own.map(|config| (id_of(&config.spec), config.annotations().get(PROPOSAL))) {
                None => Fragment::Absent,
                Some((id, Some(noted))) if id == *noted => Fragment::Ours(id),
                Some(_) => Fragment::Theirs,
            };
        let failed_in = remediation.proposal.as_ref().and_then(|proposal| {
            let new = NodeConfig::new(&name, proposal.node_config.clone());
            let others = configs.iter().copied().filter(|config| config.name_any() != name);
            let after = Vec::from_iter(others.chain([&new]));
            self.managed(&new.spec.pools)
                .find(|pool| failure(pool, &after).is_some())
                .map(|pool| pool.name_any())
        });
        let progress = own.map_or(Progress::Done, |own| self.progress(own, configs));
        let policy = &scan.spec.remediation;
        let action =
            decide(remediation, Inputs { name: &name, policy, fragment, progress, failed_in });
        remediation.message = clipped(&remediation.message);
        action
    }

    fn progress(&self, own: &NodeConfig, configs: &[&NodeConfig]) -> Progress {
        let mut progress = Progress::Done;
        for pool in self.managed(&own.spec.pools).filter(|pool| !self.has_run(pool, own)) {
            let name = pool.name_any();
            if let Some(Failure { node, message, .. }) = failure(pool, configs) {
                return Progress::Failed(format!("In Pool {name}, on {node}: {message}"));
            }
            if settled(pool, configs).is_none() {
                progress = Progress::Waiting(match (&pool.spec.pinned_revision, &pool.status) {
                    _ if pool.spec.paused => format!(
                        "Pool {name} is paused, so the remediation waits until you resume the Pool"
                    ),
                    (Some(_), _) => format!(
                        "Pool {name} is pinned to a revision, so the remediation waits until you \
                         unpin the Pool"
                    ),
                    (None, Some(remediation)) if remediation.needs_attention() => {
                        format!("Pool {name}: {}", remediation.message)
                    }
                    (None, _) => format!("Pool {name} is rolling out the remediation"),
                });
            }
        }
        progress
    }

    /// Whether the pool's last good revision has this fragment. A later failure is then not its
    /// fault.
    fn has_run(&self, pool: &Pool, own: &NodeConfig) -> bool {
        let good = pool.status.as_ref().and_then(|status| status.rollout.last_good.as_ref());
        let sources = good
            .and_then(|name| self.revisions.objects.get(name))
            .map(|revision| &revision.spec.sources);
        let version = own.uid().zip(own.metadata.generation);
        sources
            .into_iter()
            .flatten()
            .any(|source| Some((source.uid.clone(), source.generation)) == version)
    }

    /// Each managed pool's revision, unless one of them has yet to finish a rollout.
    pub(super) fn settled_revisions(
        &self,
        scan: &ComplianceScan,
    ) -> Option<BTreeMap<String, String>> {
        let configs = Vec::from_iter(self.configs.objects.values());
        self.managed(&scan.spec.pools)
            .map(|pool| Some((pool.name_any(), settled(pool, &configs)?)))
            .collect()
    }

    fn managed<'a>(&'a self, names: &'a [String]) -> impl Iterator<Item = &'a Pool> {
        let pools = names.iter().filter_map(|name| self.pools.objects.get(name));
        pools.filter(|pool| {
            pool.spec.mode == Mode::Manage
                && pool.status.as_ref().is_none_or(|status| status.nodes > 0)
        })
    }

    async fn store_fragment(
        &self,
        name: &str,
        old: Option<&NodeConfig>,
        spec: NodeConfigSpec,
        previous: Option<String>,
    ) -> Result<()> {
        // The NodeConfig has no owner, because deleting a scan must not reboot a pool.
        let mut new = old.cloned().unwrap_or_else(|| NodeConfig::new(name, spec.clone()));
        let annotations = new.annotations_mut();
        annotations.insert(PROPOSAL.to_owned(), id_of(&spec));
        annotations.remove(PREVIOUS);
        annotations.extend(previous.map(|spec| (PREVIOUS.to_owned(), spec)));
        new.spec = spec;
        let (api, params) = (Api::<NodeConfig>::all(self.client.clone()), PostParams::default());
        match old {
            Some(_) => call(api.replace(name, &params, &new)).await.map(drop),
            None => call(api.create(&params, &new)).await.map(drop),
        }
    }
}

fn wanted(pool: &Pool, configs: &[&NodeConfig]) -> Option<String> {
    Some(render(&pool.name_any(), configs.iter().copied()).ok()?.name_any())
}

/// The revision that the fragments add up to, if every node runs it.
fn settled(pool: &Pool, configs: &[&NodeConfig]) -> Option<String> {
    let status = pool.status.as_ref().filter(|status| status.state == "Updated")?;
    wanted(pool, configs).filter(|revision| revision == status.rollout.target())
}

fn failure<'a>(pool: &'a Pool, configs: &[&NodeConfig]) -> Option<&'a Failure> {
    let failure = pool.status.as_ref()?.rollout.failure_of(&wanted(pool, configs)?)?;
    (failure.retry == pool.spec.retry).then_some(failure)
}
