//! What a drain does with each pod. The drain itself and `rollout plan` both ask here.

use jiff::Timestamp;
use k8s_openapi::api::core::v1::{Pod, Volume};
use kube::ResourceExt;
use poolkeeper_cluster::RolloutPolicy;
use poolkeeper_cluster::api::parse_duration;
use poolkeeper_cluster::install::LABEL;

const DO_NOT_DISRUPT: &str = "karpenter.sh/do-not-disrupt";
const SAFE_TO_EVICT: &str = "cluster-autoscaler.kubernetes.io/safe-to-evict";
const SAFE_VOLUMES: &str = "cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes";

#[derive(Debug, Clone, PartialEq)]
pub enum DrainAction {
    /// The pod is left running, and the drain goes on.
    Skip,
    Evict,
    /// The pod blocks the drain. The text has each reason, and the setting that overrides it.
    Block(String),
}

/// poolkeeper's own pods are skipped: an operator with nowhere to run could not lift its taint.
pub fn drain_action(
    pod: &Pod,
    policy: &RolloutPolicy,
    own_namespace: &str,
    now: Timestamp,
) -> DrainAction {
    let is_ours = pod.metadata.namespace.as_deref() == Some(own_namespace)
        && pod.labels().get(LABEL.0).is_some_and(|name| name == LABEL.1);
    if is_ours
        || pod.owner_references().iter().any(|owner| owner.kind == "DaemonSet")
        || pod.annotations().contains_key("kubernetes.io/config.mirror")
    {
        return DrainAction::Skip;
    }
    let mut reasons = Vec::new();
    let has_controller = pod.owner_references().iter().any(|owner| owner.controller == Some(true));
    if !has_controller && !policy.evict_unmanaged_pods {
        reasons.push(
            "no controller would recreate the pod; to evict it, set evictUnmanagedPods".to_owned(),
        );
    }
    let mut volumes = pod.spec.iter().flat_map(|spec| spec.volumes.iter().flatten());
    if let Some(volume) = volumes.find(|volume| volume.empty_dir.is_some())
        && !policy.delete_empty_dir_data
    {
        reasons.push(format!(
            "the data in emptyDir {} would be lost; to evict the pod, set deleteEmptyDirData",
            volume.name
        ));
    }
    if let Some(mark) = protection(pod, now).filter(|_| !policy.evict_protected_pods) {
        let value = &pod.annotations()[mark];
        reasons.push(format!(
            "the pod has the annotation {mark}={value}; to evict it, set evictProtectedPods"
        ));
    }
    if let Some(volume) = host_data(pod).filter(|_| !policy.evict_protected_pods) {
        let name = &volume.name;
        reasons.push(format!(
            "the data in hostPath {name} would stay on the node; to evict the pod, set \
             evictProtectedPods"
        ));
    }
    match reasons.is_empty() || pod.metadata.deletion_timestamp.is_some() {
        true => DrainAction::Evict,
        false => DrainAction::Block(reasons.join("; ")),
    }
}

/// The annotation that protects the pod now. Karpenter's may be a duration from the pod's start.
fn protection(pod: &Pod, now: Timestamp) -> Option<&'static str> {
    let value = |key| pod.annotations().get(key).map_or("", String::as_str);
    let started = pod.status.as_ref().and_then(|status| status.start_time.as_ref());
    let is_young = parse_duration(value(DO_NOT_DISRUPT)).is_ok_and(|protected| {
        started
            .is_none_or(|start| now.duration_since(start.0).as_secs_f64() < protected.as_secs_f64())
    });
    if value(DO_NOT_DISRUPT) == "true" || is_young {
        Some(DO_NOT_DISRUPT)
    } else {
        (value(SAFE_TO_EVICT) == "false").then_some(SAFE_TO_EVICT)
    }
}

/// A hostPath volume that would keep cluster-autoscaler from evicting the pod.
fn host_data(pod: &Pod) -> Option<&Volume> {
    let value = |key| pod.annotations().get(key).map_or("", String::as_str);
    let is_safe = |volume: &Volume| {
        value(SAFE_TO_EVICT) == "true"
            || value(SAFE_VOLUMES).split(',').any(|name| name == volume.name)
    };
    let mut volumes = pod.spec.as_ref()?.volumes.iter().flatten();
    volumes.find(|volume| volume.host_path.is_some() && !is_safe(volume))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::fixtures::at;

    fn action_for(owner: &str, annotations: Value, volume: Value, policy: Value) -> DrainAction {
        let owner = json!({"apiVersion": "v1", "kind": owner, "name": "o", "uid": "u",
                           "controller": !owner.is_empty()});
        let pod = json!({"metadata": {"annotations": annotations, "ownerReferences": [owner]},
            "spec": {"containers": [], "volumes": [volume]}, "status": {"startTime": at(0).to_string()}});
        let policy = serde_json::from_value(policy).unwrap();
        drain_action(&serde_json::from_value(pod).unwrap(), &policy, "ours", at(600))
    }

    #[test]
    fn each_kind_of_spared_pod_blocks_until_its_own_setting_is_on() {
        let (plain, scratch) = (json!({"name": "v"}), json!({"name": "v", "emptyDir": {}}));
        let local = json!({"name": "v", "hostPath": {"path": "/data"}});
        let settings = ["evictUnmanagedPods", "deleteEmptyDirData", "evictProtectedPods"];
        for (owner, annotations, volume, setting) in [
            ("", json!({}), &plain, settings[0]),
            ("Job", json!({}), &scratch, settings[1]),
            ("Job", json!({SAFE_TO_EVICT: "true"}), &scratch, settings[1]),
            ("Job", json!({SAFE_TO_EVICT: "false"}), &plain, settings[2]),
            ("Job", json!({DO_NOT_DISRUPT: "true"}), &plain, settings[2]),
            ("Job", json!({DO_NOT_DISRUPT: "11m"}), &plain, settings[2]),
            ("Job", json!({SAFE_VOLUMES: "other"}), &local, settings[2]),
        ] {
            for on in settings {
                match action_for(owner, annotations.clone(), volume.clone(), json!({on: true})) {
                    DrainAction::Block(why) => {
                        assert!(on != setting && why.ends_with(setting), "{why}")
                    }
                    drain_action => assert_eq!((drain_action, on), (DrainAction::Evict, setting)),
                }
            }
        }
        for value in ["false", "10m", "soon"] {
            let drain_action =
                action_for("Job", json!({DO_NOT_DISRUPT: value}), plain.clone(), json!({}));
            assert_eq!(drain_action, DrainAction::Evict, "{value}");
        }
        for mark in [json!({SAFE_TO_EVICT: "true"}), json!({SAFE_VOLUMES: "other,v"})] {
            assert_eq!(action_for("Job", mark, local.clone(), json!({})), DrainAction::Evict);
        }
        assert_eq!(action_for("DaemonSet", json!({}), scratch, json!({})), DrainAction::Skip);
    }
}
