use poolkeeper_model::gke::{self, AccountLoss, Credentials, GrantTarget, Metadata, REFUSED};
use poolkeeper_model::k8s::{CloudIdentity, Workload};
use poolkeeper_model::pools::{Cluster, Pool, PoolKind};
use poolkeeper_model::{Finding, Inventory, Label, Platform, Severity};

use super::each::{each_cluster, each_identity, each_placement, each_pool, pools_fitting};
use super::provisioning_fix;
use crate::rules::each;
use crate::rules::wording::pool_names;

pub(crate) fn auto_provisioning_default_account(inventory: &Inventory) -> Vec<Finding> {
    each_cluster(inventory, |cluster, _| {
        let having = |kinds: &[PoolKind], is_default| {
            Vec::from_iter(cluster.pools.iter().filter(|pool| {
                kinds.contains(&pool.kind)
                    && pool.gke().and_then(gke::Pool::has_default_account) == Some(is_default)
            }))
        };
        let custom = having(&[PoolKind::Declared, PoolKind::Temporary], false);
        let future = having(&[PoolKind::AutoProvisioned], true);
        let existing = having(&[PoolKind::Provisioned], true);
        let (message, place) = match (future.first(), existing.first()) {
            _ if custom.is_empty() => return None,
            (Some(pools), _) => (
                format!("{} will run as the default service account", pools.name),
                account_label(pools, "these pools get the Compute Engine default service account"),
            ),
            (None, Some(pool)) => (
                format!(
                    "auto-provisioning created {} with the default service account",
                    pool_names(&existing)
                ),
                account_label(pool, "new defaults do not apply to this existing pool"),
            ),
            (None, None) => return None,
        };
        let why = "These nodes do not have the roles of your own service account, so image pulls \
            and logging fail on some nodes only.";
        let finding = Finding::new(Severity::Warning, message, place, why)
            .see(
                custom
                    .iter()
                    .map(|pool| account_label(pool, "this service account is not inherited")),
            )
            .see(existing.iter().map(|pool| {
                account_label(pool, "this pool already uses the default service account")
            }));
        if cluster.pools.iter().filter_map(Pool::gke).any(|pool| pool.has_module_access) {
            return Some(finding.cure(
                "Set the module's top-level service_account, which is the one that \
                auto-provisioning uses. Then delete the existing auto-provisioned pools.",
            ));
        }
        Some(Finding { fix: future.first().and(provisioning_fix::of(cluster)), ..finding })
    })
}

pub(crate) fn node_account_disabled(inventory: &Inventory) -> Vec<Finding> {
    each_pool(inventory, |pool, gke| {
        let (severity, state, span, label) = match gke.account.value()?.loss? {
            AccountLoss::Disabled(span) => (Severity::Error, "is disabled", span, "disabled here"),
            AccountLoss::Destroyed(span) => {
                (Severity::Error, "is destroyed by this plan", span, "destroyed")
            }
            AccountLoss::Retired(span) => (
                Severity::Warning,
                "is the default service account, which is being taken out of use",
                span,
                "this applies to the Compute Engine default service account",
            ),
        };
        let message = format!("the Google service account of {} {state}", pool.name);
        let why = "The pool's nodes cannot pull images or write logs, and new nodes never join.";
        let finding = Finding::new(severity, message, Label::new(span, label), why);
        Some(finding.see([account_label(pool, "these nodes use that service account")]))
    })
}

pub(crate) fn node_role_missing(inventory: &Inventory) -> Vec<Finding> {
    const BOTH: [&str; 4] =
        ["container.defaultNodeServiceAccount", "container.nodeServiceAccount", "editor", "owner"];
    const LOGS: [&str; 2] = ["logging.logWriter", "logging.admin"];
    const METRICS: [&str; 3] = ["monitoring.metricWriter", "monitoring.editor", "monitoring.admin"];
    each::each_pool(inventory, |pool, cluster| {
        let account = pool.gke()?.account.given().filter(|_| pool.kind != PoolKind::Temporary)?;
        let lacks = |roles: &[&str], is_sent: Option<bool>| {
            let is_project = |target: &GrantTarget| Some(matches!(target, GrantTarget::Project(_)));
            is_sent != Some(false)
                && account.value.has_role(&[roles, &BOTH].concat(), is_project) == Some(false)
        };
        let cluster = cluster.and_then(Cluster::gke);
        let lacks_logs = lacks(&LOGS, cluster.and_then(|cluster| cluster.sends_logs));
        let lacks_metrics = lacks(&METRICS, cluster.and_then(|cluster| cluster.sends_metrics));
        let what = match (lacks_logs, lacks_metrics) {
            (true, true) => "logs or metrics",
            (true, false) => "logs",
            (false, true) => "metrics",
            (false, false) => return None,
        };
        let message =
            format!("nodes run as a Google service account that has no role to write {what}");
        let place = Label::new(account.value.declared?, "created here, without such a role");
        let why = "The data that the nodes send is lost, unless the role is granted elsewhere.";
        let finding = Finding::new(Severity::Warning, message, place, why);
        Some(finding.see([Label::new(account.span, "used here")]))
    })
}

pub(crate) fn workload_pool_missing(inventory: &Inventory) -> Vec<Finding> {
    each::each_pool(inventory, |pool, cluster| {
        let cluster = cluster?;
        let mode = pool.gke()?.metadata_server.requested(pool.span);
        let mode = &mode.filter(|mode| mode.value == Metadata::Gke)?;
        let message = format!(
            "{} uses GKE_METADATA, but its cluster has no Workload Identity pool",
            pool.name
        );
        cluster.gke()?.workload_pool.is_omitted().then(|| {
            Finding::at(Severity::Error, message, (mode, "needs Workload Identity"), REFUSED)
                .see([Label::new(cluster.span, "no `workload_identity_config` here")])
        })
    })
}

pub(crate) fn pool_without_metadata_server(inventory: &Inventory) -> Vec<Finding> {
    each_placement(inventory, |workload, cluster, gke| {
        let identity = identity_label(workload.identity_on(Platform::Gke)?);
        let pools = pools_fitting(workload, cluster, |pool| {
            gke.credentials(workload, pool) == Credentials::NoMetadataServer
        });
        let details = pools.iter().filter_map(|pool| pool.gke());
        let modes = details.map(|pool| match pool.metadata_server.span() {
            Some(span) => Label::new(span, "no GKE metadata server"),
            None => Label::new(cluster.span, "this cluster has no Workload Identity"),
        });
        let names = pool_names(&pools);
        let message = format!(
            "{} can be scheduled on {names}, where Workload Identity is off",
            workload.name
        );
        let place = Label::new(workload.span, "nothing keeps it off those nodes");
        let why =
            "On those nodes, the pod gets the node's Google service account instead of its own.";
        let finding = Finding::new(Severity::Warning, message, place, why);
        (!pools.is_empty()).then(|| finding.see([identity]).see(modes))
    })
}

pub(crate) fn host_network_bypass(inventory: &Inventory) -> Vec<Finding> {
    each_identity(inventory, |workload, identity| {
        let place = Label::new(workload.host_network?, "this bypasses the GKE metadata server");
        let message = format!(
            "{} uses the host network, where Workload Identity does not apply",
            workload.name
        );
        let why = "The pod gets the node's Google service account instead of its own.";
        Some(Finding::new(Severity::Warning, message, place, why).see([identity_label(identity)]))
    })
}

/// The finding is only a note, since a manifest cannot show whether the application retries.
pub(crate) fn metadata_not_ready(inventory: &Inventory) -> Vec<Finding> {
    each_identity(inventory, |workload, identity| {
        let message =
            format!("{} does not wait for the metadata server to be ready", workload.name);
        let place = Label::new(workload.span, "no init container waits for a token");
        let why = "Requests for credentials can fail in the first seconds after a pod starts. This \
            is harmless if the application retries.";
        (!identity.is_awaited && workload.host_network.is_none()).then(|| {
            Finding::new(Severity::Note, message, place, why).see([identity_label(identity)])
        })
    })
}

pub(crate) fn metadata_blocked(inventory: &Inventory) -> Vec<Finding> {
    let findings = inventory.workloads.iter().filter_map(|placement| {
        if placement.clusters.is_empty() {
            return Some(blocked_by_policies(&placement.workload, None)?.on(Platform::Gke));
        }
        each::on_every_cluster(placement, |workload, cluster| {
            blocked_by_policies(workload, Some(cluster.gke()?))
        })
    });
    findings.collect()
}

fn blocked_by_policies(workload: &Workload, cluster: Option<&gke::Cluster>) -> Option<Finding> {
    let identity = identity_label(workload.identity_on(Platform::Gke)?);
    if workload.host_network.is_some() || gke::may_reach_metadata_server(workload, cluster) {
        return None;
    }
    let addresses = gke::metadata_addresses(cluster).iter();
    let wanted = Vec::from_iter(addresses.map(|(address, port)| format!("{address}:{port}")));
    let label = format!("does not allow {}", wanted.join(" or "));
    let mut policies = workload.egress_policies.iter().map(|&span| Label::new(span, &label));
    let (severity, why) = match cluster.and_then(|cluster| cluster.enforces_network_policies) {
        Some(false) => (
            Severity::Note,
            "The cluster does not enforce network policies. If you turn enforcement on, the pod \
            gets no credentials.",
        ),
        _ => (
            Severity::Warning,
            "The pod gets no credentials, unless a network policy that is defined elsewhere allows \
            this traffic.",
        ),
    };
    let message =
        format!("network policies block {} from reaching the metadata server", workload.name);
    Some(Finding::new(severity, message, policies.next()?, why).see(policies).see([identity]))
}

/// Points at a pool's account, or at the pool if it sets none.
fn account_label(pool: &Pool, text: &str) -> Label {
    Label::new(pool.gke().and_then(|gke| gke.account.span()).unwrap_or(pool.span), text)
}

fn identity_label(identity: CloudIdentity) -> Label {
    Label::new(identity.span, "this gives the workload a Google identity")
}
