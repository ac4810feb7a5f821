//! What a finished scan proposes.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use k8s_openapi::api::core::v1::Node;
use kube::{Api, ResourceExt};
use poolkeeper_check::hardening::Change;
use poolkeeper_cluster::api::call;
use poolkeeper_cluster::status::clipped;
use poolkeeper_cluster::{ComplianceScan, Mode, RuleFinding, RuleOutcome, ScanStatus};
use poolkeeper_kubelet::hardening::Policy;

use super::context::Controller;
use super::scan_remediation::fragment_name;
use super::scan_target::ScanTarget;
use crate::compliance::kubelet::Kubelet;
use crate::compliance::proposal::{Inputs, propose};
use crate::compliance::tally::Answer;
use crate::membership::{Member, Selections};

impl Controller {
    /// A proposal for the nodes that we manage, and instructions for the others.
    pub(super) async fn propose_remediation(
        &self,
        scan: &ComplianceScan,
        policy: &Policy,
        status: &mut ScanStatus,
        (targets, answers): (&[ScanTarget<'_>], &[Answer<'_>]),
        selections: &Selections<'_>,
    ) {
        let (mut pools, mut failing) = (BTreeMap::<_, Vec<_>>::new(), BTreeSet::new());
        let mut observed = BTreeMap::new();
        for (target, (_, findings)) in targets.iter().zip(answers) {
            let fails = |finding: &&RuleFinding| finding.outcome == RuleOutcome::Fail;
            let mut failed =
                findings.unwrap_or_default().iter().filter(fails).map(|finding| &*finding.id);
            let member = Member::new(
                target.node,
                target.state,
                target.pool,
                &selections[&*target.node.name],
            );
            if member.is_manageable() && self.pools.objects[target.pool].spec.mode == Mode::Manage {
                let sized = member.report.base.iter().map(|base| (base, target.node.capacity));
                pools.entry(target.pool.to_owned()).or_default().extend(sized);
                failing.extend(failed);
            } else if failed.next().is_some() {
                observed.entry(target.pool).or_insert(target);
            }
        }
        let name = fragment_name(scan);
        let earlier = self.configs.objects.get(&name).map(|config| &config.spec);
        // A pool that has scaled to zero keeps its fixes, for the nodes to come.
        for pool in earlier
            .iter()
            .flat_map(|spec| &spec.pools)
            .filter(|pool| scan.spec.pools.contains(pool))
        {
            pools.entry(pool.clone()).or_default();
        }
        let remediation = &mut status.remediation;
        if !failing.is_empty() {
            match propose(Inputs {
                policy,
                pools: pools.into_iter().collect(),
                fragments: self
                    .configs
                    .objects
                    .values()
                    .filter(|config| config.name_any() != name)
                    .collect(),
                earlier: earlier.map(|spec| &spec.content),
                failing,
            }) {
                Ok(proposed) => (remediation.proposal, remediation.left_out) = proposed,
                Err(why) => remediation.obstacle = Some(clipped(&why)),
            }
        }
        if let Some(proposal) = &mut remediation.proposal {
            let pools =
                proposal.node_config.pools.iter().filter_map(|name| self.pools.objects.get(name));
            let least = pools.map(|pool| pool.spec.rollout.minimum_disruption).max();
            proposal.disruption = proposal.disruption.max(least);
        }
        for (pool, target) in observed {
            let text = match self.platform_change(target, policy).await {
                Ok(change) => instructions(&target.node.name, &change),
                Err(error) => clipped(&format!("# No change can be printed: {error:#}")),
            };
            remediation.instructions.insert(pool.to_owned(), text);
        }
    }

    async fn platform_change(&self, target: &ScanTarget<'_>, policy: &Policy) -> Result<Change> {
        let node = call(Api::<Node>::all(self.client.clone()).get(&target.node.name)).await?;
        let configz = target.report().and_then(|report| report.configz.as_deref());
        let configz = configz.ok_or(anyhow::anyhow!("/configz could not be read"))?;
        Kubelet::from(node).change(&self.client, configz, policy, None).await
    }
}

fn instructions(node: &str, change: &Change) -> String {
    let fixed = Vec::from_iter(change.remedy.fixed.iter().map(|control| control.id));
    let mut lines = vec![match fixed.is_empty() {
        true => format!("Based on the node {node}, no failing control can be fixed safely."),
        false => format!("Based on the node {node}, this change fixes {}.", fixed.join(", ")),
    }];
    let left_out = change.remedy.left_out.iter();
    lines.extend(
        left_out.map(|omitted| {
            format!("Not fixed: {}, because {}.", omitted.control.id, omitted.reason)
        }),
    );
    lines.extend(change.instructions.iter().cloned());
    let files = change.files.iter().map(|file| format!("# File {}:\n{}", file.name, file.text));
    lines.iter().map(|line| format!("# {line}\n")).chain(files).collect()
}
