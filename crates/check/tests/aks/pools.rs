use crate::harness::{Tree, finds, is_clean};

const EPHEMERAL: &str = r#"os_disk_type = "Ephemeral""#;

#[test]
fn an_ephemeral_disk_must_fit_the_machine() {
    const UNSUPPORTED: &str = "node/disk-type-unsupported error";
    finds(UNSUPPORTED, &[("#POOL", EPHEMERAL)]);
    is_clean(&[("#SYSTEM", EPHEMERAL)]);
    is_clean(&[("#SYSTEM", EPHEMERAL), ("#SYSTEM", "os_disk_size_gb = 150")]);
    finds(UNSUPPORTED, &[("#SYSTEM", EPHEMERAL), ("#SYSTEM", "os_disk_size_gb = 151")]);
    is_clean(&[("#POOL", EPHEMERAL), (r#""Standard_D8s_v5""#, "var.unknown")]);

    let tree = Tree::with(&[("#POOL", EPHEMERAL)]);
    assert_eq!((tree.fix(false), tree.fix(true), tree.verdict()), (0, 1, String::new()));
}

#[test]
fn only_a_system_pool_needs_two_cpus() {
    const SMALL: &str = "node/machine-too-small error";
    finds(SMALL, &[("Standard_D4ds_v5", "Standard_B2ats_v2")]);
    is_clean(&[("Standard_D4ds_v5", "Standard_B2s")]);
    is_clean(&[("Standard_D8s_v5", "Standard_DS1_v2")]);
    finds(SMALL, &[("Standard_D8s_v5", "Standard_DS1_v2"), ("#POOL", r#"mode = "System""#)]);
}

#[test]
fn reserved_labels_are_refused() {
    let with = |key| format!(r#"node_labels = {{ "{key}" = "spot" }}"#);
    for key in ["kubernetes.azure.com/team", "kubernetes.io/os", "node-role.kubernetes.io/web"] {
        finds("join/label-forbidden error", &[("#POOL", &with(key))]);
    }
    for key in ["kubernetes.azure.com/scalesetpriority", "node.kubernetes.io/team", "team"] {
        is_clean(&[("#POOL", &with(key))]);
    }
}

#[test]
fn bounds_go_with_autoscaling() {
    const INVALID: &str = "scale/bounds-invalid error";
    let on = "auto_scaling_enabled = true";
    finds(INVALID, &[("#POOL", "min_count = 1; max_count = 3")]);
    is_clean(&[("#POOL", "min_count = 0; max_count = 0")]);
    is_clean(&[("#POOL", "auto_scaling_enabled = var.unknown; min_count = 1; max_count = 3")]);
    finds(INVALID, &[("#POOL", on), ("#POOL", "min_count = 3; max_count = 2")]);
    finds(INVALID, &[("#SYSTEM", on), ("#SYSTEM", "max_count = 3")]);
    is_clean(&[("#POOL", on), ("#POOL", "max_count = 3")]);
    let above = [("#SYSTEM", on), ("#SYSTEM", "min_count = 3; max_count = 3")];
    finds("scale/bounds-invalid warning", &above);
    is_clean(&[
        above[0],
        above[1],
        ("#CLUSTER", "lifecycle { ignore_changes = [default_node_pool[0].node_count] }"),
    ]);
}

#[test]
fn versions_and_images_must_go_together() {
    const REMOVED: &str = "runtime/removed-in-version error";
    finds("rollout/version-skew warning", &[("#POOL", r#"orchestrator_version = "1.36""#)]);
    is_clean(&[("#POOL", r#"orchestrator_version = "1.32.4""#)]);
    let windows = ("#POOL", r#"os_sku = "Windows2019""#);
    finds(REMOVED, &[windows]);
    is_clean(&[windows, ("#POOL", r#"orchestrator_version = "1.32""#)]);
    let ubuntu = ("#POOL", r#"os_sku = "Ubuntu2404""#);
    finds(REMOVED, &[ubuntu, ("1.35", "1.31")]);
    is_clean(&[ubuntu, (r#""1.35""#, "var.unknown")]);
}

#[test]
fn a_pod_must_tolerate_the_taints_that_aks_adds() {
    let system = ("#SYSTEM", "only_critical_addons_enabled = true");
    let spot = ("#POOL", r#"priority = "Spot""#);
    finds("scale/no-pool-fits warning", &[system, spot]);
    is_clean(&[system]);
    is_clean(&[system, spot, ("#CLUSTER", r#"node_provisioning_profile { mode = "Auto" }"#)]);
    is_clean(&[
        system,
        spot,
        ("#POD", "tolerations: [{key: kubernetes.azure.com/scalesetpriority, value: spot}]"),
    ]);
    is_clean(&[("#POD", "nodeSelector: {agentpool: web}")]);
    finds("scale/no-pool-fits warning", &[("#POD", "nodeSelector: {agentpool: batch}")]);
}

#[test]
fn the_thresholds_for_images_must_be_in_order() {
    finds(
        "kubelet/config-invalid error",
        &[("#POOL", "kubelet_config { image_gc_high_threshold = 70 }")],
    );
    is_clean(&[(
        "#POOL",
        "kubelet_config { image_gc_high_threshold = 70; image_gc_low_threshold = 60 }",
    )]);
}

#[test]
fn a_misplaced_block_is_moved() {
    let surge = r#"upgrade_settings { max_surge = "1" }"#;
    is_clean(&[
        ("#SYSTEM", surge),
        ("#POOL", "linux_os_config { sysctl_config { fs_file_max = 9000 } }"),
    ]);
    for change in [("#CLUSTER", surge), ("#POOL", "sysctl_config { fs_file_max = 9000 }")] {
        let tree = Tree::with(&[change]);
        assert_eq!(tree.verdict(), "terraform/block-misplaced error");
        assert_eq!((tree.fix(true), tree.verdict()), (1, String::new()));
    }
}

#[test]
fn a_default_pool_that_cannot_be_worked_out_is_not_checked() {
    let dynamic =
        r#"dynamic "default_node_pool" { for_each = var.unknown; content { name = "a" } }"#;
    finds(
        "input/not-checked warning",
        &[("default_node_pool {", "unused {"), ("#CLUSTER", dynamic)],
    );
}

#[test]
fn spot_pools_and_windows_pools_have_limits_of_their_own() {
    const INVALID: &str = "scale/request-invalid error";
    let (spot, windows) = (("#POOL", r#"priority = "Spot""#), ("#POOL", r#"os_type = "Windows""#));
    let (surge, system) =
        (("#POOL", r#"upgrade_settings { max_surge = "1" }"#), ("#POOL", r#"mode = "System""#));
    let long = (r#"= "web""#, r#"= "windows""#);
    let kubenet = (r#""azure""#, r#""kubenet""#);
    for (kind, setting) in
        [(spot, surge), (spot, system), (windows, system), (windows, long), (windows, kubenet)]
    {
        finds(INVALID, &[kind, setting]);
        is_clean(&[kind]);
        is_clean(&[setting]);
    }
}

#[test]
fn a_malformed_value_is_an_error_and_a_pipelines_token_is_not() {
    const INVALID: &str = "scale/request-invalid error";
    finds(INVALID, &[("= 3", r#"= "three""#)]);
    is_clean(&[("= 3", r#"= "__COUNT__""#)]);
    finds(INVALID, &[("10.40.0.0/24", "10.40.0.0/33")]);
    is_clean(&[("10.40.0.0/24", "__CIDR__")]);
}
