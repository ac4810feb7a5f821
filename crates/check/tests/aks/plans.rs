//! Plans and state, cut down to the fields that are read.

use serde_json::{Value, json};

use crate::harness::{MANIFESTS, Tree};

const GROUP: &str = "/subscriptions/s/resourceGroups/shop";

fn resource(kind: &str, values: Value) -> Value {
    let kind = format!("azurerm_{kind}");
    json!({"address": format!("{kind}.main"), "mode": "managed", "type": kind, "name": "main", "values": values})
}

fn state(nodes: u32, principal: &str) -> String {
    let subnet = format!("{GROUP}/providers/Microsoft.Network/virtualNetworks/main/subnets/nodes");
    let resources = [
        resource(
            "subnet",
            json!({"id": subnet, "name": "nodes", "address_prefixes": ["10.40.0.0/24"]}),
        ),
        resource(
            "kubernetes_cluster",
            json!({
                "id": format!("{GROUP}/managedClusters/main"),
                "default_node_pool": [{"name": "system", "node_count": nodes, "max_pods": 30, "pod_subnet_id": "", "vnet_subnet_id": subnet.to_lowercase()}],
                "network_profile": [{"network_plugin": "azure", "network_plugin_mode": "", "pod_cidr": "", "service_cidr": "10.0.0.0/16"}],
                "identity": [{"principal_id": "control-plane"}],
                "kubelet_identity": [{"object_id": "kubelet"}],
            }),
        ),
        resource(
            "container_registry",
            json!({"id": format!("{GROUP}/registries/images"), "name": "images"}),
        ),
        resource(
            "role_assignment",
            json!({"scope": GROUP, "role_definition_name": "AcrPull", "principal_id": principal}),
        ),
    ];
    let values = json!({"root_module": {"resources": resources}});
    json!({"format_version": "1.0", "terraform_version": "1.11.5", "values": values}).to_string()
}

#[test]
fn a_state_is_joined_by_ids() {
    let verdict =
        |state: String| Tree::of(&[("state.json", &state), ("app.yaml", MANIFESTS)]).verdict();
    assert_eq!(verdict(state(3, "kubelet")), "");
    assert_eq!(verdict(state(8, "kubelet")), "rollout/no-surge-room warning");
    assert_eq!(verdict(state(3, "control-plane")), "pull/role-missing warning");
    assert_eq!(verdict(state(3, "some-group")), "");
}

fn plan(range: &str, actions: &[&str]) -> String {
    let change = |kind: &str, actions: &[&str], after: Value, unknown: Value| {
        let mut entry = resource(kind, Value::Null);
        entry["change"] = json!({"actions": actions, "after": after, "after_unknown": unknown});
        entry
    };
    let written = |kind: &str, expressions: Value| {
        let mut entry = resource(kind, Value::Null);
        entry["expressions"] = expressions;
        entry
    };
    let changes = [
        change("subnet", &["create"], json!({"address_prefixes": [range]}), json!({"id": true})),
        change(
            "kubernetes_cluster",
            actions,
            json!({"default_node_pool": [{"name": "system", "node_count": 2}]}),
            json!({"network_profile": true, "default_node_pool": [{"vnet_subnet_id": true, "max_pods": true}]}),
        ),
    ];
    let subnet = json!({"references": ["azurerm_subnet.main.id", "azurerm_subnet.main"]});
    let cluster =
        written("kubernetes_cluster", json!({"default_node_pool": [{"vnet_subnet_id": subnet}]}));
    json!({
        "format_version": "1.2",
        "terraform_version": "1.11.5",
        "resource_changes": changes,
        "configuration": {"root_module": {"resources": [cluster]}},
    })
    .to_string()
}

#[test]
fn a_plan_is_joined_by_references() {
    let verdict = |plan: String| Tree::of(&[("plan.json", &plan)]).verdict();
    assert_eq!(verdict(plan("10.40.0.0/24", &["create"])), "");
    assert_eq!(verdict(plan("10.0.0.0/24", &["create"])), "network/ranges-overlap error");
    assert_eq!(
        verdict(plan("10.40.0.0/24", &["delete", "create"])),
        "rollout/pool-replaced warning"
    );
}

/// A plan that creates a cluster in a subnet that it reads, a registry, and one role on that.
fn plan_with_role(principal: &[&str], range: &str) -> String {
    let new = |kind: &str, after: Value, unknown: Value, expressions: Value| {
        let mut entry = resource(kind, Value::Null);
        entry["change"] = json!({"actions": ["create"], "after": after, "after_unknown": unknown});
        entry["expressions"] = expressions;
        entry
    };
    let pool = json!({"name": "system", "node_count": 2, "vnet_subnet_id": "/subnets/nodes"});
    let scope = ["azurerm_container_registry.main.id", "azurerm_container_registry.main"];
    let resources = [
        new(
            "kubernetes_cluster",
            json!({"default_node_pool": [pool]}),
            json!({"kubelet_identity": true}),
            json!({}),
        ),
        new("container_registry", json!({"name": "images"}), json!({"id": true}), json!({})),
        new(
            "role_assignment",
            json!({"role_definition_name": "AcrPull"}),
            json!({"scope": true, "principal_id": true}),
            json!({"scope": {"references": scope}, "principal_id": {"references": principal}}),
        ),
    ];
    let subnet = json!({
        "address": "data.azurerm_subnet.nodes", "mode": "data", "type": "azurerm_subnet",
        "values": {"id": "/subnets/nodes", "address_prefixes": [range]},
    });
    json!({
        "format_version": "1.2",
        "terraform_version": "1.11.5",
        "resource_changes": resources,
        "prior_state": {"values": {"root_module": {"resources": [subnet]}}},
        "configuration": {"root_module": {"resources": resources}},
    })
    .to_string()
}

#[test]
fn a_plan_shows_who_gets_a_role_and_what_its_data_sources_read() {
    let verdict = |principal: &[&str], range| {
        let plan = plan_with_role(principal, range);
        Tree::of(&[("plan.json", &plan), ("app.yaml", MANIFESTS)]).verdict()
    };
    let cluster = "azurerm_kubernetes_cluster.main";
    let kubelet = &format!("{cluster}.kubelet_identity[0].object_id");
    let control_plane = &format!("{cluster}.identity[0].principal_id");
    assert_eq!(verdict(&[kubelet, cluster], "10.40.0.0/24"), "");
    assert_eq!(verdict(&[control_plane, cluster], "10.40.0.0/24"), "pull/role-missing warning");
    assert_eq!(verdict(&[control_plane, kubelet, cluster], "10.40.0.0/24"), "");
    assert_eq!(verdict(&[control_plane, cluster, "local.who"], "10.40.0.0/24"), "");
    assert_eq!(verdict(&[kubelet, cluster], "10.0.0.0/24"), "network/ranges-overlap error");
}
