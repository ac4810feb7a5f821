//! Calls of the registry's module Azure/aks/azurerm, which is not on disk.

use crate::harness::{MANIFESTS, Tree};

fn tree(version: &str, inputs: &str, more: &str) -> Tree {
    let terraform = format!(
        r#"
variable "unknown" {{}}
resource "azurerm_subnet" "nodes" {{
  address_prefixes = ["10.40.0.0/24"]
}}
module "aks" {{
  source  = "Azure/aks/azurerm"
  version = "{version}"
  {}
}}
{more}
"#,
        inputs.replace("; ", "\n")
    );
    Tree::of(&[("main.tf", &terraform), ("app.yaml", MANIFESTS)])
}

#[track_caller]
fn finds(expected: &str, version: &str, inputs: &str) {
    assert_eq!(tree(version, inputs, "").verdict(), expected, "{version}: {inputs}");
}

#[test]
fn only_known_versions_are_read() {
    for version in ["7.5.0", "~> 9.4", "11.0.0"] {
        finds("", version, "");
    }
    for version in ["6.8.0", ">= 9.0", "12.0.0"] {
        finds("input/not-checked warning", version, "");
    }
}

#[test]
fn each_version_has_its_own_names_for_the_subnet_and_for_autoscaling() {
    let (id, object) = (
        "vnet_subnet_id = azurerm_subnet.nodes.id",
        "vnet_subnet = { id = azurerm_subnet.nodes.id }",
    );
    for (version, subnet, switch) in [
        ("9.4.1", id, "enable_auto_scaling"),
        ("10.2.0", object, "enable_auto_scaling"),
        ("11.5.0", object, "auto_scaling_enabled"),
    ] {
        let flat = format!(r#"network_plugin = "azure"; {subnet}"#);
        let growing = |most| {
            format!("{flat}; {switch} = true; agents_min_count = 1; agents_max_count = {most}")
        };
        finds("", version, &growing(8));
        finds("scale/max-exceeds-range warning", version, &growing(9));
        finds("", version, &format!("{flat}; agents_max_count = 9"));
        let pool = |nodes| {
            format!(
                r#"{flat}; node_pools = {{ a = {{ name = "a", node_count = {nodes}, {subnet} }} }}"#
            )
        };
        finds("", version, &pool("3"));
        finds("", version, &pool("var.unknown"));
        finds("network/node-range-exhausted error", version, &pool("7"));
    }
}

#[test]
fn a_role_may_come_from_the_module_or_from_its_outputs() {
    let registry = "resource \"azurerm_container_registry\" \"main\" {\n name = \"images\"\n}\n";
    let verdict =
        |inputs, more: &str| tree("11.5.0", inputs, &format!("{registry}{more}")).verdict();
    let grant = |principal: &str| {
        format!(
            "resource \"azurerm_role_assignment\" \"a\" {{\n role_definition_name = \"AcrPull\"
            scope = azurerm_container_registry.main.id\n principal_id = module.aks.{principal}\n}}"
        )
    };
    assert_eq!(verdict("", ""), "pull/role-missing warning");
    assert_eq!(verdict("attached_acr_id_map = { a = azurerm_container_registry.main.id }", ""), "");
    assert_eq!(verdict("attached_acr_id_map = var.unknown", ""), "");
    assert_eq!(verdict("", &grant("kubelet_identity[0].object_id")), "");
    assert_eq!(verdict("", &grant("cluster_identity.principal_id")), "pull/role-missing warning");
}

#[test]
fn a_call_is_judged_and_not_edited() {
    let call = tree("11.5.0", r#"agents_size = "Standard_D4s_v5"; os_disk_type = "Ephemeral""#, "");
    assert_eq!((call.fix(true), call.verdict().as_str()), (0, "node/disk-type-unsupported error"));
    finds("scale/no-pool-fits warning", "11.5.0", "only_critical_addons_enabled = true");
    let unknown = "only_critical_addons_enabled = true; node_pools = var.unknown";
    finds("input/not-checked warning", "11.5.0", unknown);
}
