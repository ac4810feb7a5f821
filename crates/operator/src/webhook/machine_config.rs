//! Refuses to unpause an OpenShift pool onto a bad render, and invalid KubeletConfigs for live
//! pools.

use anyhow::Result;
use kube::Client;
use poolkeeper_check::admission::{self, SourceVerdict, TargetVerdict};
use poolkeeper_cluster::status::some_of;
use poolkeeper_cluster::webhook::OVERRIDE;
use serde_json::{Value, json};

use super::review::{Request, Verdict};
use crate::openshift::{self, is_settled, target_of};

pub fn is_paused(pool: &Value) -> bool {
    pool["spec"]["paused"] == true
}

/// A pool's override names one render, so that a forgotten annotation does not excuse the next.
pub fn is_overridden(pool: &Value) -> bool {
    target_of(pool).is_some_and(|target| pool["metadata"]["annotations"][OVERRIDE] == target)
}

pub async fn judge_target(client: &Client, pool: &Value) -> Result<TargetVerdict> {
    let objects = openshift::objects(client, Some(pool), target_of(pool)).await?;
    Ok(admission::target(objects, pool["metadata"]["name"].as_str().unwrap_or_default()))
}

pub async fn review_pool(client: Client, request: Request) -> Result<Verdict> {
    if !is_paused(&request.old_object) || is_paused(&request.object) {
        return Ok(Verdict::default());
    }
    Ok(unpause(&request, judge_target(&client, &request.object).await?))
}

fn unpause(Request { name, object: pool, .. }: &Request, target: TargetVerdict) -> Verdict {
    let Some(refusal) = target.refusal else { return Verdict::warn(target.warnings) };
    // If the pool's nodes already run the render, unpausing is a rollback and is always allowed.
    if is_overridden(pool) || is_settled(pool) && !target.is_partial {
        return Verdict::warn([refusal]);
    }
    let cure = match target.is_partial {
        true => "Try again when the pool has a newer rendered MachineConfig",
        false => {
            "Fix the KubeletConfig or MachineConfig that causes this, and try again when the pool \
             has a newer rendered MachineConfig"
        }
    };
    Verdict::refuse(format!(
        "pool {name} must stay paused: {refusal}. {cure}. To unpause it anyway, run: oc annotate \
         --overwrite mcp/{name} {OVERRIDE}={}",
        target_of(pool).unwrap_or_default()
    ))
}

pub async fn review_source(client: Client, request: Request) -> Result<Verdict> {
    if request.keeps_spec() {
        return Ok(Verdict::default());
    }
    let stored = openshift::objects(&client, None, None).await?;
    // A name that is yet to be generated is empty.
    let name = Some(request.name.as_str()).filter(|name| !name.is_empty()).unwrap_or("new");
    let judge = |object: &Value| {
        let manifest = json!({"apiVersion": object["apiVersion"], "kind": object["kind"],
            "metadata": {"name": name}, "spec": object["spec"]});
        admission::source([&stored[..], &[manifest.to_string()]].concat(), name)
    };
    let old = request.old_object.is_object().then(|| judge(&request.old_object));
    Ok(edit(judge(&request.object), &old.unwrap_or_default()).unless_overridden(&request))
}

fn edit(new: SourceVerdict, old: &SourceVerdict) -> Verdict {
    let is_no_worse = new.errors.iter().all(|error| old.errors.contains(error))
        && new.live_pools.iter().all(|pool| old.live_pools.contains(pool));
    if new.errors.is_empty() || new.live_pools.is_empty() || is_no_worse {
        let errors = new
            .errors
            .iter()
            .map(|error| format!("this configuration is currently invalid: {error}"));
        return Verdict::warn(errors.chain(new.warnings));
    }
    Verdict::refuse(format!(
        "this configuration is invalid, and would be rolled out to {}: {}. To make a change in \
         several steps, pause the pool first",
        some_of(&new.live_pools),
        some_of(&new.errors),
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_new_error_or_a_new_live_pool_is_refused() {
        let verdict = |errors: &str, pools: &str| SourceVerdict {
            errors: errors.chars().map(String::from).collect(),
            live_pools: pools.chars().map(String::from).collect(),
            warnings: Vec::new(),
        };
        let is_refused = |new, old| edit(new, &old).refusal.is_some();
        assert!(is_refused(verdict("a", "w"), verdict("", "w")));
        assert!(is_refused(verdict("a", "w"), verdict("a", "")));
        assert!(!is_refused(verdict("a", "w"), verdict("ab", "w")));
        assert!(!is_refused(verdict("a", ""), verdict("", "")));
    }

    #[test]
    fn going_back_to_the_render_that_every_node_runs_is_never_refused() {
        let is_refused = |baseline: &str, is_partial| {
            let object = json!({"spec": {"configuration": {"name": "r"}},
                "status": {"configuration": {"name": baseline}, "machineCount": 2}});
            let target =
                TargetVerdict { refusal: Some("bad".into()), is_partial, ..Default::default() };
            unpause(&Request { object, ..Request::default() }, target).refusal.is_some()
        };
        assert_eq!(
            [is_refused("r", false), is_refused("r", true), is_refused("q", false)],
            [false, true, true]
        );
    }
}
