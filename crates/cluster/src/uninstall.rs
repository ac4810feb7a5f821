//! Takes poolkeeper out of a cluster and off its hosts. It can be stopped and run again.

use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::core::v1::{Namespace, Node, Pod};
use k8s_openapi::api::rbac::v1::ClusterRole;
use kube::api::{
    ApiResource, DeleteParams, DynamicObject, GroupVersionKind, ListParams, Patch, PatchParams,
};
use kube::{Api, Client, ResourceExt};
use serde_json::json;

use crate::api::{call, is_conflict, is_not_found, list};
use crate::install::{LABEL, OPERATOR, how_to_manage};
use crate::status::some_of;
use crate::{NodeState, NodeSummary, Pool, STARTUP_TAINT, is_gated, lift_startup_taint};

/// The kinds in order of removal. The policies go after the permissions that they limit.
const KINDS: &[(&str, &str)] = &[
    ("admissionregistration.k8s.io", "ValidatingWebhookConfiguration"),
    ("admissionregistration.k8s.io", "MutatingWebhookConfiguration"),
    ("rbac.authorization.k8s.io", "ClusterRoleBinding"),
    ("rbac.authorization.k8s.io", "ClusterRole"),
    ("", "Namespace"),
    ("apiextensions.k8s.io", "CustomResourceDefinition"),
    ("admissionregistration.k8s.io", "ValidatingAdmissionPolicyBinding"),
    ("admissionregistration.k8s.io", "ValidatingAdmissionPolicy"),
];

pub struct Options<'a> {
    /// The time limit of each wait.
    pub timeout: Duration,
    /// Whether to go on without the hosts whose agents do not answer.
    pub force: bool,
    pub progress: &'a dyn Fn(&str),
}

/// Fails if Helm installed poolkeeper. Helm would still count the release as installed, and the
/// release's namespace is not ours to delete.
pub async fn refuse_if_helm_release(client: &Client) -> Result<()> {
    let roles = call(Api::<ClusterRole>::all(client.clone()).list(&ours())).await?;
    for annotations in roles.iter().map(ResourceExt::annotations) {
        if let Some(release) = annotations.get("meta.helm.sh/release-name")
            && let Some(namespace) = annotations.get("meta.helm.sh/release-namespace")
        {
            bail!(
                "poolkeeper was installed with Helm, so run `helm uninstall {release} --namespace \
                 {namespace}`"
            );
        }
    }
    Ok(())
}

/// Fails if our namespace holds other pods, which would be deleted with it.
pub async fn refuse_if_namespace_shared(client: &Client) -> Result<()> {
    let others = ListParams::default().labels(&format!("{}!={}", LABEL.0, LABEL.1));
    for namespace in call(Api::<Namespace>::all(client.clone()).list(&ours())).await? {
        let name = namespace.name_any();
        let pods =
            call(Api::<Pod>::namespaced(client.clone(), &name).list_metadata(&others)).await?;
        ensure!(
            pods.items.is_empty(),
            "uninstalling deletes the namespace {name}, which also contains other pods: {}. Move \
             those pods, or pass --force",
            some_of(pods.iter().map(ResourceExt::name_any))
        );
    }
    Ok(())
}

/// Fails if a host has our units and only the observing agent, which cannot remove them.
pub async fn refuse_without_managing_agents(client: &Client) -> Result<()> {
    let is_stuck = |state: &NodeState| {
        state.status.as_ref().is_some_and(|status| status.observes_only && status.has_host_units)
    };
    let stuck = node_states(client).await?.into_iter().filter(is_stuck);
    let stuck = some_of(stuck.map(|state| state.name_any()));
    ensure!(
        stuck.is_empty(),
        "poolkeeper's systemd units are installed on {stuck}, and only the managing agent can \
         remove them. First {}. Or pass --force to leave the units on those hosts",
        how_to_manage()
    );
    Ok(())
}

/// A kind whose definition is already deleted has no objects.
fn or_empty<T>(listed: Result<Vec<T>>) -> Result<Vec<T>> {
    listed.or_else(|error| if is_not_found(&error) { Ok(Vec::new()) } else { Err(error) })
}

async fn node_states(client: &Client) -> Result<Vec<NodeState>> {
    or_empty(list::<NodeState, _>(client).await)
}

/// Stops the operator, and removes poolkeeper's changes from the Nodes and their hosts.
pub async fn release_nodes(client: &Client, options: &Options<'_>) -> Result<()> {
    warn_of_rollouts(client, options).await?;
    (options.progress)("stopping the operator");
    stop_operator(client, options).await?;
    (options.progress)("removing poolkeeper's systemd units from the hosts");
    let cleaned = clean_hosts(client, options).await;
    (options.progress)(
        "removing poolkeeper's own taints, annotations and conditions from the Nodes",
    );
    withdraw_conditions(client).await?;
    wait(options, "these Nodes to stop changing", async || lift_holds(client).await).await?;
    wait(options, "these Nodes to stop changing", async || lift_taints(client).await).await?;
    match cleaned {
        Err(error) if options.force => {
            (options.progress)(&format!("continuing because of --force: {error:#}"))
        }
        Err(error) => bail!(
            "{error:#}. The operator is stopped. Run this command again when those agents are \
             running, or pass --force to leave the systemd units on their hosts"
        ),
        Ok(()) => {}
    }
    Ok(())
}

async fn warn_of_rollouts(client: &Client, options: &Options<'_>) -> Result<()> {
    for pool in or_empty(list::<Pool, Pool>(client).await)? {
        if let Some(status) = pool.status.as_ref().filter(|status| status.rollout.is_in_progress())
        {
            (options.progress)(&format!(
                "warning: the Pool {} has a rollout in progress, with {} of {} nodes on {}. Each \
                 node keeps its current revision, so the nodes may stay different from each other",
                pool.name_any(),
                status.updated_nodes,
                status.nodes,
                status.rollout.target(),
            ));
        }
    }
    Ok(())
}

/// Returns the number of objects deleted.
pub async fn delete_objects(client: &Client, options: &Options<'_>) -> Result<usize> {
    (options.progress)("deleting the custom resources, the agents and the RBAC objects");
    let mut deleted = 0;
    for (group, kind) in KINDS {
        let resource = ApiResource::from_gvk(&GroupVersionKind::gvk(group, "v1", kind));
        let api = Api::<DynamicObject>::all_with(client.clone(), &resource);
        for object in call(api.list(&ours())).await? {
            if object.metadata.deletion_timestamp.is_none() {
                call(api.delete(&object.name_any(), &DeleteParams::default())).await?;
                deleted += 1;
            }
        }
        // A pod on a node that is down keeps its namespace from being deleted.
        if !options.force {
            let left = async || {
                Ok(call(api.list(&ours())).await?.iter().map(|object| object.name_any()).collect())
            };
            wait(options, &format!("these {kind} objects to be deleted"), left).await?;
        }
    }
    Ok(deleted)
}

fn ours() -> ListParams {
    ListParams::default().labels(&format!("{}={}", LABEL.0, LABEL.1))
}

pub async fn refuse_while_gating(client: &Client) -> Result<()> {
    let pools = match list::<Pool, Pool>(client).await {
        Err(error) if is_not_found(&error) => return Ok(()),
        pools => pools?,
    };
    match why_taint_is_needed(&pools, &list::<Node, NodeSummary>(client).await?) {
        None => Ok(()),
        Some(why) => bail!(
            "{why}, and nothing would remove that taint after the uninstall. Remove the taint \
             from the pool's node template and delete the Pool, or pass --force to remove the \
             taint from the current nodes and continue"
        ),
    }
}

/// Why new nodes would stay tainted with no operator, if they would. A pool's node template cannot
/// be read, so its gates and its newest node are checked instead.
fn why_taint_is_needed(pools: &[Pool], nodes: &[NodeSummary]) -> Option<String> {
    let registers_tainted = |pool: &&Pool| {
        let selects = pool.spec.selector().ok();
        let own = nodes.iter().filter(|node| selects.as_ref().is_some_and(|selects| selects(node)));
        pool.spec.gates.as_ref().is_some_and(|gates| !gates.dry_run)
            || own
                .max_by_key(|node| node.created)
                .is_some_and(|newest| !newest.gate_conditions.is_empty())
    };
    let pools = some_of(pools.iter().filter(registers_tainted).map(|pool| pool.name_any()));
    let gated = some_of(nodes.iter().filter(|node| node.is_gated).map(|node| &node.name));
    match (pools.is_empty(), gated.is_empty()) {
        (false, _) => {
            Some(format!("the nodes of the Pool {pools} register with the taint {STARTUP_TAINT}"))
        }
        (true, false) => Some(format!("the taint {STARTUP_TAINT} is still on {gated}")),
        (true, true) => None,
    }
}

async fn lift_taints(client: &Client) -> Result<Vec<String>> {
    let (nodes, mut left) = (Api::<Node>::all(client.clone()), Vec::new());
    for NodeSummary { name, .. } in
        list::<Node, NodeSummary>(client).await?.into_iter().filter(|node| node.is_gated)
    {
        let Some(node) = call(nodes.get_opt(&name)).await?.filter(is_gated) else { continue };
        match call(lift_startup_taint(client, &node)).await {
            Err(error) if is_conflict(&error) || is_not_found(&error) => left.push(name),
            lifted => lifted?,
        }
    }
    Ok(left)
}

async fn stop_operator(client: &Client, options: &Options<'_>) -> Result<()> {
    let params = ours().fields(&format!("metadata.name={OPERATOR}"));
    let stopped = wait(options, "the operator to stop in these namespaces", async || {
        let mut left = Vec::new();
        for deployment in call(Api::<Deployment>::all(client.clone()).list(&params)).await? {
            let namespace = deployment.namespace().unwrap_or_default();
            if deployment.metadata.deletion_timestamp.is_none() {
                let api = Api::<Deployment>::namespaced(client.clone(), &namespace);
                call(api.delete(OPERATOR, &DeleteParams::foreground())).await?;
            }
            left.push(namespace);
        }
        Ok(left)
    });
    stopped.await.or_else(|error| if options.force { Ok(()) } else { Err(error) })
}

async fn clean_hosts(client: &Client, options: &Options<'_>) -> Result<()> {
    let api = Api::<NodeState>::all(client.clone());
    wait(options, "the agents of these nodes", async || {
        let mut left = Vec::new();
        for state in node_states(client).await? {
            let status = state.status.clone().unwrap_or_default();
            let is_untouched = state.spec.order.is_none() && !status.has_host_units;
            if status.uninstalled || status.observes_only || is_untouched {
                continue;
            }
            if !state.spec.uninstall {
                let patch = Patch::Merge(json!({"spec": {"uninstall": true}}));
                call(api.patch(&state.name_any(), &PatchParams::default(), &patch)).await?;
            }
            left.push(state.name_any());
        }
        Ok(left)
    })
    .await
}

async fn lift_holds(client: &Client) -> Result<Vec<String>> {
    let mut left = Vec::new();
    for node in list::<Node, NodeSummary>(client).await?.iter().filter(|node| node.hold.is_some()) {
        let clean = NodeSummary { hold: None, ..node.released(0) };
        match call(node.change_to(&clean, client)).await {
            Err(error) if is_conflict(&error) || is_not_found(&error) => {
                left.push(node.name.clone())
            }
            changed => drop(changed?),
        }
    }
    Ok(left)
}

/// Removes poolkeeper's conditions from every Node, once the operator is stopped.
async fn withdraw_conditions(client: &Client) -> Result<()> {
    let nodes = Api::<Node>::all(client.clone());
    for node in list::<Node, NodeSummary>(client).await? {
        let kinds = node.health.own_conditions.iter().map(|condition| &condition.type_);
        let kinds = kinds.chain(node.gate_conditions.iter().map(|condition| &condition.type_));
        let gone = Vec::from_iter(kinds.map(|kind| json!({"type": kind, "$patch": "delete"})));
        if !gone.is_empty() {
            let patch = Patch::Strategic(json!({"status": {"conditions": gone}}));
            match call(nodes.patch_status(&node.name, &PatchParams::default(), &patch)).await {
                Err(error) if !is_not_found(&error) => return Err(error),
                _ => {}
            }
        }
    }
    Ok(())
}

async fn wait(
    options: &Options<'_>,
    what: &str,
    left: impl AsyncFn() -> Result<Vec<String>>,
) -> Result<()> {
    let start = Instant::now();
    loop {
        let left = left().await?;
        if left.is_empty() {
            return Ok(());
        }
        if start.elapsed() > options.timeout {
            bail!(
                "timed out after {:?} while waiting for {what}: {}",
                options.timeout,
                some_of(left)
            );
        }
        tokio::time::sleep(Duration::from_millis(500)).await;
    }
}
