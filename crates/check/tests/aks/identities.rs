use crate::harness::{Change, Tree, finds, is_clean};

const REGISTRY: Change = (
    "#TOP",
    r#"resource "azurerm_container_registry" "main" { name = "Images"; resource_group_name = "shop"; #REGISTRY }"#,
);
const KUBELET: &str = "azurerm_kubernetes_cluster.main.kubelet_identity[0].object_id";
const CONTROL_PLANE: &str = "azurerm_user_assigned_identity.cluster.principal_id";
const CLIENT_ID: Change = ("#ACCOUNT", "annotations: {azure.workload.identity/client-id: a}");
const OPTED_IN: Change = ("#LABELS", r#"azure.workload.identity/use: "true""#);
const ENABLED: Change = ("#CLUSTER", "workload_identity_enabled = true");

fn grant(role: &str, principal: &str, scope: &str) -> String {
    format!(
        r#"resource "azurerm_role_assignment" "a" {{ role_definition_name = "{role}"; principal_id = {principal}; scope = {scope} }}"#
    )
}

#[test]
fn nodes_pull_as_the_kubelet_identity() {
    const MISSING: &str = "pull/role-missing warning";
    let registry = "azurerm_container_registry.main.id";
    let with = |role, principal, scope, expected| {
        finds(expected, &[REGISTRY, ("#TOP", &grant(role, principal, scope))])
    };
    finds(MISSING, &[REGISTRY]);
    with("AcrPull", KUBELET, registry, "");
    with("AcrPull", KUBELET, "azurerm_resource_group.main.id", "");
    with("AcrPull", KUBELET, "var.unknown", "");
    with("AcrPull", "var.unknown", registry, "");
    with("Our own role", KUBELET, registry, "");
    with("AcrPull", CONTROL_PLANE, registry, MISSING);
    with("AcrPull", "azurerm_kubernetes_cluster.main.identity[0].principal_id", registry, MISSING);
    with("AcrDelete", KUBELET, registry, MISSING);
    with("Contributor", KUBELET, "azurerm_subnet.nodes.id", MISSING);
    is_clean(&[REGISTRY, ("#REGISTRY", "anonymous_pull_enabled = true")]);
    is_clean(&[REGISTRY, ("#POD", "imagePullSecrets: [{name: a}]")]);

    let principal = |id| format!("service_principal {{ client_id = {id} }}");
    let application = ("#TOP", r#"resource "azuread_application" "a" {}"#);
    is_clean(&[REGISTRY, ("#CLUSTER", &principal("var.unknown"))]);
    finds(
        MISSING,
        &[REGISTRY, application, ("#CLUSTER", &principal("azuread_application.a.client_id"))],
    );

    let abac = ("#REGISTRY", r#"role_assignment_mode = "AbacRepositoryPermissions""#);
    finds(MISSING, &[REGISTRY, abac, ("#TOP", &grant("AcrPull", KUBELET, registry))]);
    is_clean(&[
        REGISTRY,
        abac,
        ("#TOP", &grant("Container Registry Repository Reader", KUBELET, registry)),
    ]);
}

#[test]
fn the_control_plane_needs_roles_on_its_kubelet_identity_and_its_zone() {
    let kubelet = [
        ("#TOP", r#"resource "azurerm_user_assigned_identity" "nodes" { name = "nodes" }"#),
        (
            "#CLUSTER",
            "kubelet_identity { user_assigned_identity_id = azurerm_user_assigned_identity.nodes.id }",
        ),
    ];
    let zone = [
        ("#TOP", r#"resource "azurerm_private_dns_zone" "main" { name = "a" }"#),
        ("#CLUSTER", "private_dns_zone_id = azurerm_private_dns_zone.main.id"),
    ];
    for (changes, role, scope) in [
        (kubelet, "Managed Identity Operator", "azurerm_user_assigned_identity.nodes.id"),
        (zone, "Private DNS Zone Contributor", "azurerm_private_dns_zone.main.id"),
    ] {
        let with = |role, expected| {
            finds(expected, &[changes[0], changes[1], ("#TOP", &grant(role, CONTROL_PLANE, scope))])
        };
        with(role, "");
        with("Contributor", "");
        with("Reader", "identity/cluster-role-missing warning");
    }
}

#[test]
fn a_pod_must_opt_in() {
    const NOT_OPTED_IN: &str = "identity/pod-not-opted-in warning";
    finds(NOT_OPTED_IN, &[ENABLED, CLIENT_ID]);
    is_clean(&[ENABLED, CLIENT_ID, OPTED_IN]);
    is_clean(&[
        ENABLED,
        CLIENT_ID,
        ("#POD", "volumes: [{csi: {driver: secrets-store.csi.k8s.io}}]"),
    ]);

    let tree = Tree::with(&[ENABLED, CLIENT_ID]);
    assert_eq!((tree.fix(false), tree.fix(true), tree.verdict()), (0, 1, String::new()));
    assert!(
        tree.text("app.yaml")
            .contains("        azure.workload.identity/use: \"true\"\n        app: orders\n")
    );
    // A selector may share the map, and cannot be changed.
    let shared = Tree::with(&[ENABLED, CLIENT_ID, ("      labels:", "      labels: &labels")]);
    assert_eq!((shared.fix(true), shared.verdict()), (0, NOT_OPTED_IN.to_owned()));
}

#[test]
fn the_cluster_must_run_the_webhook() {
    let tree = Tree::with(&[CLIENT_ID, OPTED_IN]);
    assert_eq!(tree.verdict(), "identity/workload-pool-missing warning");
    assert_eq!((tree.fix(true), tree.verdict()), (1, String::new()));
    is_clean(&[
        CLIENT_ID,
        OPTED_IN,
        ("#TOP", r#"resource "helm_release" "a" { chart = "workload-identity-webhook" }"#),
    ]);
}

#[test]
fn a_declared_subject_must_name_the_service_account() {
    let with = |issuer: &str, subject: &str, expected| {
        let credential = format!(
            r#"resource "azurerm_federated_identity_credential" "a" {{ issuer = {issuer}; subject = "system:serviceaccount:{subject}" }}"#
        );
        finds(expected, &[ENABLED, CLIENT_ID, OPTED_IN, ("#TOP", &credential)]);
    };
    let own = "azurerm_kubernetes_cluster.main.oidc_issuer_url";
    with(own, "shop:orders", "");
    with(own, "${var.unknown}:orders", "");
    with(own, "default:orders", "identity/binding-missing warning");
    with(own, "${var.unknown}:billing", "identity/binding-missing warning");
    with(r#""https://token.actions.githubusercontent.com""#, "default:orders", "");
}

#[test]
fn the_credentials_of_add_ons_say_little_about_an_application() {
    let credential = |name: &str, subject: &str| {
        format!(
            r#"resource "azurerm_federated_identity_credential" "{name}" {{ issuer = azurerm_kubernetes_cluster.main.oidc_issuer_url; subject = "system:serviceaccount:{subject}" }}"#
        )
    };
    let beside = |subject, expected| {
        let both = credential("a", "dns:external-dns") + "\n" + &credential("b", subject);
        finds(expected, &[ENABLED, CLIENT_ID, OPTED_IN, ("#TOP", &both)]);
    };
    beside("flux:source", "identity/binding-missing note");
    beside("shop:billing", "identity/binding-missing warning");
    beside("web:orders-api", "identity/binding-missing warning");
}

#[test]
fn a_registry_that_is_only_read_is_judged_if_a_role_on_it_is_attempted() {
    let read = |label: &str, name: &str| {
        format!(r#"data "azurerm_container_registry" "{label}" {{ name = {name} }}"#) + "\n"
    };
    let images = read("main", r#""images""#);
    let wrong = grant("AcrPull", CONTROL_PLANE, "data.azurerm_container_registry.main.id");
    let right = |principal, scope| grant("AcrPull", principal, scope).replace(r#""a""#, r#""b""#);
    is_clean(&[("#TOP", &images)]);
    let mistake = [("#TOP", images.as_str()), ("#TOP", &wrong)];
    finds("pull/role-missing warning", &mistake);
    for (name, expected) in
        [(r#""Images""#, ""), ("var.unknown", ""), (r#""charts""#, "pull/role-missing warning")]
    {
        let other =
            read("other", name) + &right(KUBELET, "data.azurerm_container_registry.other.id");
        finds(expected, &[mistake[0], mistake[1], ("#TOP", &other)]);
    }
    // This data source may read the identity that AKS makes for the nodes.
    let found = r#"data "azurerm_user_assigned_identity" "identity" { name = "main-agentpool" }"#;
    let to_found = right(
        "data.azurerm_user_assigned_identity.identity.principal_id",
        "azurerm_container_registry.main.id",
    );
    is_clean(&[REGISTRY, ("#TOP", found), ("#TOP", &to_found)]);
}
