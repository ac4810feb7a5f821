use crate::harness::{Tree, terraform, verdict};

/// What OpenTofu 1.11.5 and the Google provider 7.33.0 plan for `planned/`, less the
/// host in the provider's name.
const PLAN: &str = include_str!("planned/plan.json");

fn of(name: &str, text: &str) -> String {
    verdict(&Tree::of(&[(name, text)]).check())
}

fn shown(section: &str) -> String {
    format!(r#"{{"format_version": "1.0", "terraform_version": "1.11.5", {section}}}"#)
}

#[test]
fn a_plan_has_the_faults_of_its_configuration() {
    let files = [
        ("main.tf", include_str!("planned/main.tf")),
        ("pool/main.tf", include_str!("planned/pool/main.tf")),
    ];
    let expected = "identity/auto-provisioning-default-account warning, identity/node-role-missing warning, \
        identity/workload-pool-missing error, network/pod-range-exhausted error, pull/scope-missing warning";
    assert_eq!(verdict(&Tree::of(&files).check()), expected);
    assert_eq!(of("plan.json", PLAN), expected);
}

#[test]
fn a_plan_that_deletes_first_is_warned_of() {
    let change = |kind: &str, actions: &str, values: &str| {
        format!(
            r#"{{"address": "{kind}.a", "mode": "managed", "type": "{kind}", "name": "a",
            "change": {{"actions": [{actions}], "before": {values}, "after": {values}}}}}"#
        )
    };
    let pool = |actions| {
        change(
            "google_container_node_pool",
            actions,
            r#"{"node_config": [{"service_account": "n@p.iam.gserviceaccount.com"}]}"#,
        )
    };
    let plan = |changes: &[String]| {
        of("plan.json", &shown(&format!(r#""resource_changes": [{}]"#, changes.join(","))))
    };
    assert_eq!(plan(&[pool(r#""delete", "create""#)]), "rollout/pool-replaced warning");
    assert_eq!(plan(&[pool(r#""create", "delete""#)]), "");
    let account = change(
        "google_service_account",
        r#""delete""#,
        r#"{"email": "n@p.iam.gserviceaccount.com"}"#,
    );
    assert_eq!(plan(&[pool(r#""no-op""#), account]), "identity/node-account-disabled error");
}

#[test]
fn the_state_repeats_pools_and_holds_what_gke_filled_in() {
    let web = r#""name": "web", "node_count": 1, "initial_node_count": 1, "node_config": [{
        "service_account": "n@p.iam.gserviceaccount.com", "oauth_scopes": ["https://www.googleapis.com/auth/cloud-platform"],
        "labels": {"sandbox.gke.io/runtime": "gvisor"}, "sandbox_config": [{"type": "GVISOR"}],
        "kubelet_config": [{"pod_pids_limit": 0}]}]"#;
    let state = shown(&format!(
        r#""values": {{"root_module": {{"child_modules": [{{"resources": [
        {{"address": "c", "mode": "managed", "type": "google_container_cluster", "values": {{"name": "main",
          "cluster_autoscaling": [{{"enabled": true, "resource_limits": [{{"resource_type": "cpu", "maximum": 99}}, {{"resource_type": "memory", "maximum": 99}}],
            "auto_provisioning_defaults": [{{"service_account": "n@p.iam.gserviceaccount.com", "oauth_scopes": ["https://www.googleapis.com/auth/cloud-platform"]}}]}}],
          "node_pool": [{{{web}}}, {{"name": "nap-1", "node_config": [{{"service_account": "default"}}]}}]}}}},
        {{"address": "p", "mode": "managed", "type": "google_container_node_pool", "values": {{{web}, "cluster": "projects/p/locations/l/clusters/main"}}}}
        ]}}]}}}}"#
    ));
    let report = Tree::of(&[("state.json", state)]).check();
    assert_eq!(verdict(&report), "identity/auto-provisioning-default-account warning");
    let names = report.reading.inventory.pools().map(|pool| pool.short_name.as_deref());
    assert_eq!(Vec::from_iter(names), [Some("nap-1"), Some("web"), None]);
}

#[test]
fn gcloud_describes_clusters_alone_or_in_a_list() {
    let cluster = r#"{"name": "main", "location": "us-east1", "currentMasterVersion": "1.34.1-gke.1",
        "clusterIpv4Cidr": "10.0.0.0/14", "ipAllocationPolicy": {"useRoutes": true, "servicesIpv4CidrBlock": "10.3.240.0/20"},
        "nodePools": [{"name": "old", "networkConfig": {"podRange": "a", "podIpv4CidrBlock": "10.0.0.0/14"}, "version": "1.31.0-gke.1", "maxPodsConstraint": {"maxPodsPerNode": "110"}}]}"#;
    assert_eq!(of("cluster.json", cluster), "rollout/version-skew warning");
    assert_eq!(of("clusters.json", &format!("[{cluster}]")), "rollout/version-skew warning");
}

#[test]
fn json_syntax_is_read_like_native_syntax() {
    let pool = r#"{"resource": {"google_container_node_pool": {"p": {"cluster": "c", "node_config": {
        "labels": {"node-role.kubernetes.io/${\"a\"}": "x"}, "kubelet_config": [{"pod_pids_limit": 5}]}}}}}"#;
    assert_eq!(
        of("main.tf.json", pool),
        "join/label-forbidden error, kubelet/config-invalid error"
    );
}

#[test]
fn a_broken_or_runaway_manifest_is_named_and_the_rest_is_checked() {
    let bomb: String =
        (1..30).map(|n| format!("k{n}: &a{n} [*a{0}, *a{0}, *a{0}]\n", n - 1)).collect();
    let head = "apiVersion: v1\nkind: Pod\ncontainers: &a0 x\n";
    for (rest, reason) in [
        ("spec: [\n", "line 4 is not valid YAML or JSON: unclosed"),
        (&bomb, "limits: the YAML aliases"),
    ] {
        let files = [
            ("main.tf", terraform(&[("#POOL", "max_pods_per_node = 7")])),
            ("pod.yaml", [head, rest].concat()),
        ];
        let report = Tree::of(&files).check();
        assert_eq!((report.findings.len(), report.reading.failed.len()), (1, 1));
        assert!(report.reading.failed[0].reason.contains(reason), "{:?}", report.reading.failed);
    }
}

#[test]
fn a_helm_template_is_skipped_with_advice() {
    let template =
        "apiVersion: v1\nkind: Pod\nspec:\n  containers:\n  - image: \"{{ .Values.image }}\"\n";
    let report =
        Tree::of(&[("main.tf", terraform(&[])), ("chart/pod.yaml", template.into())]).check();
    assert_eq!(verdict(&report), "");
    assert!(
        report.reading.blind_spots[0].contains("`helm template"),
        "{:?}",
        report.reading.blind_spots
    );
}
