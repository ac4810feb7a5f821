//! What `az aks` prints, cut down to the fields that are read.

use serde_json::{Value, json};

use crate::harness::{MANIFESTS, Tree};

fn pool(name: &str, mode: &str, more: Value) -> Value {
    let mut pool = json!({
        "name": name, "mode": mode, "vmSize": "Standard_D4s_v5", "count": 2, "maxPods": 250,
        "enableAutoScaling": false, "minCount": null, "maxCount": null, "nodeTaints": null,
        "currentOrchestratorVersion": "1.34.2", "nodeImageVersion": "AKSUbuntu-2204",
        "provisioningState": "Succeeded", "vnetSubnetId": null,
    });
    for (key, value) in more.as_object().expect("a map") {
        pool[key] = value.clone();
    }
    pool
}

fn cluster(user_pool: Value) -> Value {
    let system =
        pool("system", "System", json!({"nodeTaints": ["CriticalAddonsOnly=true:NoSchedule"]}));
    json!({
        "name": "shop", "type": "Microsoft.ContainerService/ManagedClusters",
        "provisioningState": "Succeeded", "currentKubernetesVersion": "1.34.2",
        "agentPoolProfiles": [pool("web", "User", user_pool), system],
        "networkProfile": {"networkPlugin": "azure", "networkPluginMode": "overlay", "podCidr": "10.244.0.0/20"},
        "servicePrincipalProfile": {"clientId": "msi"},
    })
}

fn verdict(description: &Value) -> String {
    Tree::of(&[("aks.json", &format!("{description:#}")), ("app.yaml", MANIFESTS)]).verdict()
}

#[test]
fn a_clusters_description_is_judged_with_its_pools() {
    assert_eq!(verdict(&cluster(json!({}))), "");
    let growing = cluster(json!({"enableAutoScaling": true, "minCount": 1, "maxCount": 15}));
    assert_eq!(verdict(&growing), "scale/max-exceeds-range warning");
    assert_eq!(verdict(&json!([growing])), "scale/max-exceeds-range warning");
    assert_eq!(
        verdict(&json!({"name": "shop", "properties": growing})),
        "scale/max-exceeds-range warning"
    );
    assert_eq!(
        verdict(&cluster(json!({"scaleSetPriority": "Spot"}))),
        "scale/no-pool-fits warning"
    );
    let old = cluster(json!({"currentOrchestratorVersion": "1.30.9"}));
    assert_eq!(verdict(&old), "rollout/version-skew warning");
}

#[test]
fn a_pools_description_is_judged_and_a_template_is_not() {
    let kind = "Microsoft.ContainerService/managedClusters/agentPools";
    let own = |pods: u32| pool("web", "User", json!({"type": kind, "maxPods": pods}));
    assert_eq!(verdict(&own(30)), "");
    assert_eq!(verdict(&json!([own(10)])), "node/too-few-pods warning");
    let exported =
        json!({"type": kind, "apiVersion": "2025-01-01", "name": "web", "properties": own(30)});
    assert!(verdict(&json!({"resources": [exported]})).starts_with("input/not-checked warning"));
}
